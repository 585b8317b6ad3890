#include "launch/kernel/compile_commands.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"

namespace coalcheck::launch {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxDatabaseBytes = 512 << 20;

struct Entry {
  fs::path folder;
  fs::path file;
  std::vector<std::string> words;

  // The compiler may follow a launcher, such as ccache.
  bool runs_nvcc() const {
    return std::any_of(words.begin(), words.begin() + std::min<size_t>(words.size(), 2),
                       [](const fs::path& word) { return word.filename().string().starts_with("nvcc"); });
  }
  bool is_cuda() const { return runs_nvcc() || extension_of(file) == ".cu"; }
};

std::vector<Entry> read_entries(const fs::path& database) {
  const std::string text = read_text(database, kMaxDatabaseBytes);
  std::vector<Entry> entries;
  try {
    for (const nlohmann::json& item : nlohmann::json::parse(text)) {
      const fs::path folder = fs::absolute(database).parent_path() / item.at("directory").get<std::string>();
      entries.push_back({folder, (folder / item.at("file").get<std::string>()).lexically_normal(),
                         item.contains("arguments") ? item.at("arguments").get<std::vector<std::string>>()
                                                    : shell_words(item.at("command").get<std::string>())});
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string_view what = error.what();
    throw BadInput("'{}' is not a compilation database: {}", database.string(),
                   what.substr(what.find("] ") + 2));
  }
  return entries;
}

const Entry* nearest_cuda_entry(const std::vector<Entry>& entries, const fs::path& file) {
  std::error_code ignored;
  // The most folders in common, and then the same name but for its extension.
  const fs::path real = fs::weakly_canonical(fs::absolute(file), ignored);
  const auto nearness = [&](const Entry& entry) {
    const fs::path other = fs::weakly_canonical(entry.file, ignored);
    const auto differs = std::mismatch(real.begin(), real.end(), other.begin(), other.end()).first;
    return std::tuple(entry.is_cuda(), std::distance(real.begin(), differs), other.stem() == real.stem());
  };
  const auto nearest = std::ranges::max_element(entries, {}, nearness);
  return nearest != entries.end() && nearest->is_cuda() ? &*nearest : nullptr;
}

// A file that is compiled both as CUDA and as C++ has device code only as the first.
std::vector<Entry> entries_of(const std::vector<Entry>& entries, const fs::path& file) {
  std::vector<Entry> own;
  std::ranges::copy_if(entries, std::back_inserter(own), [&](const Entry& entry) {
    std::error_code ignored;
    return entry.file == file || fs::equivalent(entry.file, file, ignored);
  });
  if (std::ranges::any_of(own, &Entry::is_cuda)) std::erase_if(own, std::not_fn(&Entry::is_cuda));
  return own;
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// The flag as nvcc should get it, or nothing if it is about outputs, warnings, linking or another compiler.
std::optional<Flag> for_device_code(const Flag& flag, bool runs_nvcc) {
  if (is_among(flag.name, {"-I", "-isystem", "-include", "-D", "-U"})) return flag;
  if (flag.name == "-std") return Flag{flag.name, "c++" + flag.value->substr(flag.value->rfind('+') + 1)};
  const std::string name = flag.name.substr(0, flag.name.find('='));
  if (name != flag.name && is_among(name, {"--cuda-gpu-arch", "--offload-arch"})) {  // Clang's.
    return Flag{"-arch", flag.name.substr(name.size() + 1)};
  }
  if (!runs_nvcc || !name.starts_with('-')) return std::nullopt;
  const std::string word = name.substr(name.starts_with("--") ? 2 : 1);
  if (word == "dc" || word == "device-c") return Flag{"-rdc", "true"};
  // nvcc forwards these to the host compiler, where they define macros.
  if (is_among(word, {"fopenmp", "pthread", "march"}) || word.starts_with("mavx")) {
    return Flag{"-Xcompiler", flag.name};
  }
  const bool is_kept =
      is_among(word, {"arch", "gencode", "ccbin", "rdc", "maxrregcount", "Xcompiler", "Xptxas", "Xcicc", "G",
                      "device-debug", "use_fast_math", "restrict", "extended-lambda", "expt-extended-lambda",
                      "allow-unsupported-compiler", "extra-device-vectorization"});
  const bool is_setting =
      name != flag.name && is_among(word, {"ftz", "fmad", "prec-div", "prec-sqrt", "dopt"});
  return is_kept || is_setting ? std::optional(flag) : std::nullopt;
}

fs::path database_in(const std::string& build) {
  std::error_code ignored;
  fs::path database =
      fs::is_regular_file(build, ignored) ? fs::path(build) : fs::path(build) / "compile_commands.json";
  if (!fs::exists(database, ignored)) {
    throw BadInput(
        "there is no '{}'. CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and for make, `bear -- "
        "make` does",
        database.string());
  }
  return database;
}

}  // namespace

std::vector<std::string> files_in_database(const std::string& build) {
  std::set<std::string> files;
  for (const Entry& entry : read_entries(database_in(build))) files.insert(entry.file);
  return {files.begin(), files.end()};
}

std::vector<std::string> cuda_files_in_database(const std::string& build) {
  std::set<std::string> files;
  for (const Entry& entry : read_entries(database_in(build))) {
    if (entry.is_cuda()) files.insert(entry.file);
  }
  return {files.begin(), files.end()};
}

std::vector<NvccFlags> flags_from_database(const std::string& build, const std::string& file) {
  const fs::path database = database_in(build);
  const std::vector<Entry> entries = read_entries(database);
  std::vector<Entry> found = entries_of(entries, file);
  if (found.empty() && extension_of(file) != ".cu") {
    if (const Entry* nearest = nearest_cuda_entry(entries, file)) found = entries_of(entries, nearest->file);
  }
  if (found.empty()) {
    throw BadInput("'{}' has no entry for '{}'. Configure the build again, or give its flags by hand",
                   database.string(), file);
  }
  std::vector<NvccFlags> all;
  for (const Entry& entry : found) {
    NvccFlags& kept = all.emplace_back();
    for (const Flag& flag : NvccFlags(entry.words, entry.folder).flags) {
      if (auto wanted = for_device_code(flag, entry.runs_nvcc())) kept.flags.push_back(std::move(*wanted));
    }
  }
  return all;
}

}  // namespace coalcheck::launch
