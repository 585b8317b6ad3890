#include "launch/syntax/bind.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "launch/contents.h"
#include "launch/shape.h"
#include "launch/syntax/pointer_use.h"
#include "launch/syntax/signature.h"
#include "support/error.h"
#include "support/numbers.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

// An argument that names a buffer.
struct Mention {
  size_t name;
  Range offset;  // Starts with its sign.
  std::optional<SpelledType> cast;
  std::optional<Texel> texture;
};

class Binder {
 public:
  Binder(Launch& launch, const Tokens& tokens, const Variables& variables)
      : launch_(launch), tokens_(tokens), variables_(variables) {}

  void bind(Range argument, uint32_t offset, const ptx::Variable& parameter, const SpelledType* declared) {
    if (const auto mention = find_mention(argument)) {
      const bool may_be_pointer = declared == nullptr || declared->is_pointer || mention->texture;
      if (parameter.size_bytes != 8 || parameter.type.is_float() || !may_be_pointer) {
        tokens_.fail(
            mention->name,
            "a bare name is a buffer, but this parameter is not a pointer. Write a number in its place");
      }
      return bind_buffer(*mention, offset, declared);
    }
    const size_t open = argument.begin + (tokens_.is_name(argument.begin) ? 1 : 0);
    if (tokens_.is(open, "{") && tokens_.closer(open) + 1 == argument.end) {
      bind_fields({open + 1, argument.end - 1}, offset, offset + parameter.size_bytes);
      return;
    }
    if (parameter.size_bytes == parameter.type.bytes() && parameter.size_bytes <= 8) {
      const bool typed = declared != nullptr && !declared->is_pointer && declared->element &&
                         declared->element->size_bytes == parameter.size_bytes;
      return bind_number(argument, offset, typed ? declared->element->scalar : parameter.type);
    }
    if (parameter.size_bytes == 2 && declared != nullptr && declared->element &&
        declared->element->scalar.is_float()) {
      return bind_number(argument, offset, declared->element->scalar);
    }
    tokens_.fail(argument.begin, fmt::format("this parameter is a struct of {} B: list its fields in braces",
                                             parameter.size_bytes));
  }

  std::vector<Pointee> pointees;

 private:
  std::optional<Mention> find_mention(Range range) const {
    Mention mention{range.begin};
    if (tokens_.is(range.begin, "texture") && tokens_.is(range.begin + 1, "<") &&
        tokens_.is(range.end - 3, "(")) {
      const auto type = find_element_type(tokens_.text({range.begin + 2, range.end - 4}));
      if (!type || type->size_bytes != type->scalar.bytes() ||
          (type->size_bytes != 1 && type->size_bytes != 4)) {
        tokens_.fail(range.begin + 2, "a texel is an unsigned char, an int or a float");
      }
      const Texel texel = type->size_bytes == 1     ? Texel::u8
                          : type->scalar.is_float() ? Texel::f32
                                                    : Texel::u32;
      return Mention{range.end - 2, {}, SpelledType(type->spelling + '*'), texel};
    }
    if (tokens_.is(range.begin, "(") && tokens_.is(tokens_.closer(range.begin) - 1, "*")) {
      mention.name = tokens_.closer(range.begin) + 1;
      mention.cast.emplace(tokens_.text({range.begin + 1, mention.name - 1}));
    }
    const std::string& name = tokens_[mention.name].text;
    mention.offset = {mention.name + 1, range.end};
    const bool ends_well =
        mention.offset.empty() || tokens_.is(mention.name + 1, "+") || tokens_.is(mention.name + 1, "-");
    const bool is_buffer = mention.name < range.end && tokens_.is_name(mention.name) &&
                           !variables_.contains(name) && !is_keyword_value(name);
    return is_buffer && ends_well ? std::optional(mention) : std::nullopt;
  }

  void bind_buffer(const Mention& mention, uint32_t offset, const SpelledType* declared) {
    const std::string& name = tokens_[mention.name].text;
    const size_t buffer = std::ranges::find(launch_.buffers, name, &Buffer::name) - launch_.buffers.begin();
    const SpelledType* type = mention.cast ? &*mention.cast : declared;
    const std::optional<ElementType> element = type != nullptr ? type->element : std::nullopt;
    if (buffer == launch_.buffers.size()) {
      launch_.buffers.push_back({name});
      pointees.push_back(element ? Pointee{element->size_bytes, element->scalar} : Pointee{});
    }
    int64_t offset_bytes = 0;
    if (!mention.offset.empty()) {
      if (!element) {
        tokens_.fail(
            mention.name,
            fmt::format("the PTX doesn't say what this points to: write (float*){} + N, or the like", name));
      }
      offset_bytes =
          evaluate_integer(tokens_, mention.offset, variables_, -(int64_t{1} << 32), int64_t{1} << 32) *
          element->size_bytes;
    }
    launch_.buffer_arguments.push_back(
        {offset, static_cast<uint32_t>(buffer), offset_bytes, mention.texture});
  }

  void bind_number(Range argument, uint32_t offset, ptx::Type type) {
    const Number number = evaluate(tokens_, argument, variables_);
    // Compilers declare some floating-point parameters as plain bits.
    if (type.kind == ptx::Type::Kind::bits && number.index() == 1 && type.bits() >= 16) {
      type.kind = ptx::Type::Kind::ieee;
    }
    uint64_t bits = 0;
    if (type.is_float()) {
      bits = float_bits(as_real(number), type);
    } else {
      const int64_t most = type.bits() >= 64 ? INT64_MAX : (int64_t{1} << type.bits()) - 1;
      bits = evaluate_integer(tokens_, argument, variables_, type.bits() >= 64 ? INT64_MIN : -most / 2 - 1,
                              most);
    }
    std::memcpy(&launch_.parameters[offset], &bits, type.bytes());
  }

  // A field has the type of its cast, or of its first literal.
  ptx::Type field_type(Range field) const {
    if (tokens_.is(field.begin, "(")) {
      const auto cast = find_element_type(tokens_.text({field.begin + 1, tokens_.closer(field.begin)}));
      if (cast) return cast->scalar;
    }
    const char suffix = static_cast<char>(tokens_.text(field).back() | ' ');
    if (evaluate(tokens_, field, variables_).index() == 1) return suffix == 'f' ? ptx::kF32 : ptx::kF64;
    return suffix == 'l' || tokens_.is(field.begin, "nullptr") ? ptx::kU64 : ptx::kS32;
  }

  // Lays the fields out as C does, and returns where they end.
  uint64_t bind_fields(Range fields, uint64_t offset, uint64_t end) {
    for (const Range field : tokens_.split(fields)) {
      if (field.empty()) tokens_.fail(field.begin, "expected a value");
      if (tokens_.is(field.begin, "{") && tokens_.closer(field.begin) + 1 == field.end) {
        offset = bind_fields({field.begin + 1, field.end - 1}, offset, end);
        continue;
      }
      const auto mention = find_mention(field);
      const ptx::Type type = mention ? ptx::kU64 : field_type(field);
      offset = round_up(offset, type.bytes());
      if (offset + type.bytes() > end) tokens_.fail(field.begin, "the struct has ended before this field");
      if (mention) bind_buffer(*mention, offset, nullptr);
      if (!mention) bind_number(field, offset, type);
      offset += type.bytes();
    }
    return offset;
  }

  Launch& launch_;
  const Tokens& tokens_;
  const Variables& variables_;
};

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

[[noreturn]] void refuse_number(const LaunchLine& line, size_t position, size_t required) {
  const Range argument = line.tokens.split(line.arguments).at(position);
  line.tokens.fail(
      argument.begin,
      fmt::format(
          "the kernel expects a pointer here, and this gives it a number. {} The PTX has {} parameters to "
          "fill, which may be fewer than its source has: Triton drops constexprs, and integers that are 1",
          position < required ? "Write a buffer's name, or 0 for none." : "Leave it out.", required));
}

}  // namespace

size_t required_arguments(const ptx::Module& module, const ptx::Function& kernel) {
  const std::set<uint32_t> named = kernel.named_variables();
  const std::vector<uint32_t>& parameters = kernel.parameters;
  size_t count = parameters.size();
  while (count > 0 && module.variables[parameters[count - 1]].is_pointer &&
         !named.contains(parameters[count - 1])) {
    --count;
  }
  return count;
}

std::string find_kernel(const ptx::Module& module, const LaunchLine& line) {
  std::string wanted = without_spaces(line.tokens.text(line.kernel));
  std::vector<std::string> names;
  std::vector<const ptx::Function*> matches;
  for (const ptx::Function& kernel : module.functions) {
    if (!kernel.is_kernel || !kernel.defined) continue;
    if (kernel.name == wanted) return wanted;
    const std::string name = without_spaces(names.emplace_back(kernel_name(kernel.name)));
    if (name == wanted || name.substr(0, name.find('<')) == wanted) matches.push_back(&kernel);
  }
  if (matches.empty()) {
    line.tokens.fail(0, fmt::format("{} has no such kernel. {}", module.name, suggest(wanted, names)));
  }
  std::vector<std::string> symbols;
  for (const ptx::Function* kernel : matches) {
    if (matches.size() == 1 || kernel->parameters.size() == line.tokens.split(line.arguments).size()) {
      symbols.push_back(kernel->name);
    }
  }
  if (symbols.size() == 1) return symbols.front();
  for (const ptx::Function* kernel : matches) {
    names.push_back(fmt::format("\n  {}  for {}", kernel->name, demangle(kernel->name)));
  }
  throw BadInput("several kernels are called '{}'. Name one by its symbol:{}", wanted,
                 fmt::join(names.end() - matches.size(), names.end(), ""));
}

void bind_shape(Launch& launch, const LaunchLine& line, const Variables& variables) {
  launch.grid = evaluate_extent(line.tokens, line.configuration[0], variables);
  launch.block = evaluate_extent(line.tokens, line.configuration[1], variables);
  if (line.configuration.size() > 2) {
    launch.dynamic_shared_bytes =
        static_cast<uint32_t>(evaluate_integer(line.tokens, line.configuration[2], variables, 0, UINT32_MAX));
  }
  check_shape(launch.grid, launch.block);
}

std::vector<Pointee> bind_arguments(Launch& launch, const LaunchLine& line, const Variables& variables) {
  const ptx::Module& module = *launch.code->module;
  const ptx::Function& kernel = *module.find_function(launch.symbol);
  const std::vector<Range> arguments = line.tokens.split(line.arguments);
  const size_t least = required_arguments(module, kernel);
  if (arguments.size() < least || arguments.size() > kernel.parameters.size()) {
    line.tokens.fail(line.arguments.begin,
                     fmt::format("the kernel takes {} arguments, not {}", least, arguments.size()));
  }
  const std::vector<uint32_t> offsets = module.parameter_offsets(kernel);
  const std::vector<SpelledType> types = parameter_types(launch.symbol);
  launch.parameters.assign(offsets.back(), std::byte{});
  Binder binder(launch, line.tokens, variables);
  for (size_t n = 0; n < arguments.size(); ++n) {
    const ptx::Variable& parameter = module.variables[kernel.parameters[n]];
    const SpelledType* declared = types.size() == kernel.parameters.size() ? &types[n] : nullptr;
    binder.bind(arguments[n], offsets[n], parameter, declared);
    // A buffer's bytes stay zero here, as its address isn't known yet.
    const bool is_number =
        std::any_of(launch.parameters.begin() + offsets[n], launch.parameters.begin() + offsets[n + 1],
                    [](std::byte byte) { return byte != std::byte{}; });
    if (is_number && (parameter.is_pointer ||
                      (declared != nullptr && declared->is_pointer && parameter.size_bytes == 8))) {
      refuse_number(line, n, least);
    }
  }
  return std::move(binder.pointees);
}

std::pair<Launch, std::vector<Pointee>> bind_line(const std::shared_ptr<const Code>& code,
                                                  const LaunchLine& line) {
  const ptx::Module& module = *code->module;
  Launch launch{.code = code, .symbol = find_kernel(module, line)};
  bind_shape(launch, line, {});
  std::vector<Pointee> pointees = bind_arguments(launch, line, {});
  if (const auto position = number_used_as_pointer(launch)) {
    refuse_number(line, *position, required_arguments(module, *module.find_function(launch.symbol)));
  }
  return {std::move(launch), std::move(pointees)};
}

}  // namespace coalcheck::launch
