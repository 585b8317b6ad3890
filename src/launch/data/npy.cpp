#include "launch/data/npy.h"

#include <cstring>

#include "launch/syntax/tokens.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 16;

// The header is a Python dictionary, whose tokens are close enough to C's.
class Header {
 public:
  Header(std::string_view text, const std::string& name) : tokens_(std::string(text), name), name_(name) {}

  Range value_of(const std::string& key) const {
    for (const Range entry : tokens_.split({1, tokens_.closer(0)})) {
      if (entry.end >= entry.begin + 3 && unquoted(entry.begin) == key) return {entry.begin + 2, entry.end};
    }
    throw BadInput("'{}' is a broken .npy file: its header has no '{}'", name_, key);
  }

  void read_dtype(NpyArray& array) const {
    const Range descr = value_of("descr");
    for (size_t index = descr.begin; index < descr.end; ++index) {
      const std::string_view code = unquoted(index);
      if (code.starts_with("|O")) throw BadInput("'{}' holds Python objects, not numbers", name_);
      if (code.starts_with('>')) {
        throw BadInput(
            "'{}' is big-endian, and a GPU is not. Save array.astype(array.dtype.newbyteorder('<'))", name_);
      }
    }
    array.kind = 'V';
    if (tokens_.is(descr.begin, "[")) return;
    const std::string_view code = unquoted(descr.begin);
    const auto size = code.size() > 2 ? parse_number<uint16_t>(code.substr(2)) : std::nullopt;
    if (size.value_or(0) == 0 || std::string_view("iufcbV").find(code[1]) == std::string_view::npos) {
      throw BadInput("'{}' has the dtype '{}', which is not a kind of number", name_, code);
    }
    array.kind = code[1];
    array.item_bytes = *size;
  }

  // Also refuses Fortran order, where it makes a difference.
  uint64_t read_count() const {
    const Range shape = value_of("shape");
    uint64_t count = 1;
    int long_axes = 0;
    for (const Range axis : tokens_.split({shape.begin + 1, shape.end - 1})) {
      if (axis.empty()) continue;
      const auto length = parse_number<uint64_t>(tokens_.text(axis));
      if (!length || __builtin_mul_overflow(count, *length, &count)) {
        throw BadInput("'{}' is a broken .npy file: its shape makes no sense", name_);
      }
      long_axes += *length > 1 ? 1 : 0;
    }
    if (long_axes > 1 && !tokens_.is(value_of("fortran_order").begin, "False")) {
      throw BadInput("'{}' is in Fortran order. Save numpy.ascontiguousarray(array)", name_);
    }
    return count;
  }

 private:
  std::string_view unquoted(size_t index) const {
    const std::string_view text = tokens_[index].text;
    return tokens_[index].kind == Token::Kind::quoted ? text.substr(1, text.size() - 2) : "";
  }

  Tokens tokens_;
  const std::string& name_;
};

}  // namespace

std::string NpyArray::dtype() const {
  if (kind == 'b' || kind == 'V') return kind == 'b' ? "bool" : "record";
  const char* stem = kind == 'i' ? "int" : kind == 'u' ? "uint" : kind == 'f' ? "float" : "complex";
  return fmt::format("{}{}", stem, 8 * item_bytes);
}

bool looks_like_npy(std::string_view content) { return content.starts_with(kMagic); }

NpyArray parse_npy(std::string_view content, const std::string& name) {
  if (!looks_like_npy(content) || content.size() < 12) throw BadInput("'{}' is not a .npy file", name);
  const int version = static_cast<unsigned char>(content[kMagic.size()]);
  if (version < 1 || version > 3) {
    throw BadInput("'{}' has version {} of the .npy format, which is unknown", name, version);
  }
  const size_t start = version == 1 ? 10 : 12;
  uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, &content[8], start - 8);
  if (header_bytes > kMaxHeaderBytes || start + header_bytes > content.size()) {
    throw BadInput("'{}' is a broken .npy file: its header is cut short, or longer than {}", name,
                   format_bytes(kMaxHeaderBytes));
  }
  const Header header(content.substr(start, header_bytes), name);
  NpyArray array{.data = content.substr(start + header_bytes)};
  header.read_dtype(array);
  const uint64_t count = header.read_count();
  if (array.item_bytes != 0
          ? array.data.size() / array.item_bytes != count || array.data.size() % array.item_bytes != 0
          : count != 0 && (array.data.empty() || array.data.size() % count != 0)) {
    throw BadInput("'{}' is a broken .npy file: it should hold {} elements, but has {} B of data", name,
                   count, array.data.size());
  }
  return array;
}

}  // namespace coalcheck::launch
