#include "launch/compile/flags.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

constexpr uint64_t kMaxOptionsFileBytes = 1 << 20;
constexpr int kMaxOptionsFileDepth = 8;

struct FlagWithValue {
  std::string_view name;
  std::string_view long_name;
  bool takes_paths = false;
};

constexpr std::array<FlagWithValue, 21> kFlagsWithValues = {{
    {"-I", "--include-path", true},
    {"-isystem", "--system-include", true},
    {"-include", "--pre-include"},
    {"-optf", "--options-file", true},
    {"-D", "--define-macro"},
    {"-U", "--undefine-macro"},
    {"-arch", "--gpu-architecture"},
    {"-code", "--gpu-code"},
    {"-gencode", "--generate-code"},
    {"-ccbin", "--compiler-bindir"},
    {"-std", "--std"},
    {"-rdc", "--relocatable-device-code"},
    {"-maxrregcount", "--maxrregcount"},
    {"-Xcompiler", "--compiler-options"},
    {"-Xptxas", "--ptxas-options"},
    {"-Xcudafe", "--cudafe-options"},
    {"-Xlinker", "--linker-options"},
    {"-Xarchive", "--archive-options"},
    {"-Xfatbin", "--fatbin-options"},
    {"-Xnvlink", "--nvlink-options"},
    {"-Xcicc", "--cicc-options"},
}};

bool names_arch(const Flag& flag) { return flag.name == "-arch" || flag.name == "-gencode"; }

std::string macro_of(const Flag& definition) {
  return definition.value->substr(0, definition.value->find('='));
}

class Reader {
 public:
  Reader(std::filesystem::path folder, std::vector<Flag>& flags)
      : folder_(std::move(folder)), flags_(flags) {}

  void read(const std::vector<std::string>& words, int depth) {
    for (size_t n = 0; n < words.size(); ++n) {
      const std::string& word = words[n];
      const std::string name = word.substr(0, word.find('='));
      const auto* known = std::ranges::find_if(kFlagsWithValues, [&](const FlagWithValue& flag) {
        return name == flag.name || name == flag.long_name ||
               (flag.name.size() == 2 && word.starts_with(flag.name));
      });
      if (known == kFlagsWithValues.end()) {
        flags_.push_back({word});
      } else if (name != known->name && name != known->long_name) {
        add(*known, word.substr(2), depth);
      } else if (name != word) {
        add(*known, word.substr(name.size() + 1), depth);
      } else if (++n < words.size()) {
        add(*known, words[n], depth);
      } else {
        throw BadInput("nvcc's {} needs a value", word);
      }
    }
  }

 private:
  void add(const FlagWithValue& flag, std::string value, int depth) {
    if (!flag.takes_paths) {
      // These two are looked for along search paths, unless the folder has them.
      const bool may_be_file = flag.name == "-include" || flag.name == "-ccbin";
      std::error_code ignored;
      if (may_be_file && std::filesystem::exists(folder_ / value, ignored)) value = folder_ / value;
      flags_.push_back({std::string(flag.name), std::move(value)});
      return;
    }
    for (const std::string_view path : split(value, ',')) {
      if (flag.name != "-optf") {
        flags_.push_back({std::string(flag.name), folder_ / path});
      } else if (depth < kMaxOptionsFileDepth) {
        read(shell_words(read_text(folder_ / path, kMaxOptionsFileBytes)), depth + 1);
      } else {
        throw BadInput("the options file '{}' includes itself", path);
      }
    }
  }

  std::filesystem::path folder_;
  std::vector<Flag>& flags_;
};

// Nothing for `native`, `all` and `all-major`, which leave the choice to us.
std::optional<CompilerArch> arch_in(const Flag& flag) {
  std::string_view name = *flag.value;
  if (flag.name == "-gencode") {
    constexpr std::string_view kKey = "arch=";
    const size_t key = name.find(kKey);
    if (key == std::string_view::npos) throw BadInput("-gencode {}: expected arch=compute_NN", name);
    name.remove_prefix(key + kKey.size());
    name = name.substr(0, name.find(','));
  }
  if (name == "native" || name.starts_with("all")) return std::nullopt;
  return parse_compiler_arch(name);
}

}  // namespace

CompilerArch parse_compiler_arch(std::string_view text) {
  CompilerArch parsed{parse_arch(text)};
  const std::string_view after_digits = text.substr(text.find_last_of("0123456789") + 1);
  const int letter = after_digits.empty() ? 0 : std::tolower(static_cast<unsigned char>(after_digits[0]));
  if (letter != 'a' && letter != 'f') return parsed;
  if (parsed.arch.sm < (letter == 'a' ? 90 : 100)) {
    throw BadInput("unknown architecture '{}'. The suffix a exists from sm_90 on, and f from sm_100 on",
                   text);
  }
  parsed.suffix = static_cast<char>(letter);
  return parsed;
}

NvccFlags::NvccFlags(const std::vector<std::string>& words, const std::string& folder) {
  Reader(folder, flags).read(words, 0);
  arch_for({});  // Refuses unknown architectures now.
}

void NvccFlags::append(const NvccFlags& more) {
  if (std::ranges::any_of(more.flags, names_arch)) std::erase_if(flags, names_arch);
  for (const Flag& flag : more.flags) {
    if (flag.name == "-D") drop_definition(macro_of(flag));
  }
  flags.insert(flags.end(), more.flags.begin(), more.flags.end());
}

void NvccFlags::drop_definition(const std::string& macro) {
  std::erase_if(flags, [&](const Flag& flag) { return flag.name == "-D" && macro_of(flag) == macro; });
}

bool NvccFlags::has(std::string_view name) const { return std::ranges::count(flags, name, &Flag::name) != 0; }

std::vector<std::string> NvccFlags::values_of(std::string_view name) const {
  std::vector<std::string> values;
  for (const Flag& flag : flags) {
    if (flag.name == name && flag.value) values.push_back(*flag.value);
  }
  return values;
}

std::vector<std::string> NvccFlags::words() const {
  std::vector<std::string> all;
  for (const Flag& flag : flags) {
    if (names_arch(flag) || flag.name == "-code") continue;
    all.push_back(flag.name);
    if (flag.value) all.push_back(*flag.value);
  }
  return all;
}

std::vector<std::string> NvccFlags::words_for_ptxas() const {
  NvccFlags given(shell_words(environment_variable("NVCC_PREPEND_FLAGS")));
  given.append(*this);
  given.append(NvccFlags(shell_words(environment_variable("NVCC_APPEND_FLAGS"))));
  std::vector<std::string> all;
  for (const std::string& count : given.values_of("-maxrregcount")) all = {"-maxrregcount=" + count};
  for (std::string list : given.values_of("-Xptxas")) {
    std::ranges::replace(list, ',', ' ');
    std::ranges::move(shell_words(list), std::back_inserter(all));
  }
  return NvccFlags(all).words();  // ptxas names its options files as nvcc does.
}

std::optional<CompilerArch> NvccFlags::arch_for(Arch gpu) const {
  const auto merit = [&](const CompilerArch& named) {
    const auto sm = static_cast<int>(named.arch.sm);
    return std::pair(named.arch <= gpu ? sm : -sm, !named.suffix.empty());
  };
  std::optional<CompilerArch> best;
  for (const Flag& flag : flags) {
    const std::optional<CompilerArch> named = names_arch(flag) ? arch_in(flag) : std::nullopt;
    if (named && (!best || merit(*named) > merit(*best))) best = named;
  }
  return best;
}

bool takes_next_word(std::string_view word) {
  return std::ranges::any_of(kFlagsWithValues, [&](const FlagWithValue& flag) {
    return word == flag.name || word == flag.long_name;
  });
}

std::vector<std::string> shell_words(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    const bool is_gap = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!is_gap && !in_word) words.emplace_back();
    in_word = !is_gap;
    if (is_gap) continue;
    const bool escapes =
        c == '\\' && at + 1 < command.size() && quote != '\'' &&
        (quote == 0 || std::string_view("\"\\$`").find(command[at + 1]) != std::string_view::npos);
    if (escapes) {
      words.back() += command[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

}  // namespace coalcheck::launch
