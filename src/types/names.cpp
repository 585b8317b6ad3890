#include "types/names.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "support/text.h"

namespace coalcheck {

std::string to_string(Arch arch) { return fmt::format("sm_{}", arch.sm); }

std::string to_string(Dim3 dim) { return fmt::format("({}, {}, {})", dim.x, dim.y, dim.z); }

std::string to_string(const ParameterValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const SourceLine& source) {
  return source.line == 0 ? "an unknown line" : fmt::format("{}:{}", source.file, source.line);
}

std::string data_flags(const std::vector<std::string>& buffers) {
  return buffers.empty() ? "--data NAME=FILE"
                         : fmt::format("--data {}=FILE", fmt::join(buffers, "=FILE --data "));
}

Arch parse_arch(std::string_view text) {
  constexpr std::array kReleased = {10U, 11U, 12U, 13U, 20U, 21U, 30U, 32U, 35U, 37U, 50U, 52U, 53U,
                                    60U, 61U, 62U, 70U, 72U, 75U, 80U, 86U, 87U, 88U, 89U, 90U};
  // What surrounds the digits differs between nvcc, CMake, PyTorch and NVIDIA's tables.
  std::string digits;
  for (const char c : trim(text)) digits += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const std::string_view prefix : {"sm", "compute", "_", "-"}) {
    if (digits.starts_with(prefix)) digits.erase(0, prefix.size());
  }
  for (const std::string_view suffix : {"-real", "-virtual", "+ptx"}) {
    if (digits.ends_with(suffix)) digits.resize(digits.size() - suffix.size());
  }
  if (digits.ends_with('a') || digits.ends_with('f')) digits.pop_back();
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const uint32_t sm = parse_number<uint32_t>(digits).value_or(0);
  // Three digits are left open, so that a GPU newer than this build gets the current rules.
  if (std::ranges::count(kReleased, sm) != 0 || (sm >= 100 && sm < 200)) return {sm};
  throw BadInput("unknown architecture '{}'. Name one from sm_10 on, such as sm_13, sm_35, sm_90 or sm_120",
                 text);
}

}  // namespace coalcheck
