#include "snapshot/folder.h"

#include <fmt/ranges.h>

#include "support/files.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::snapshot {
namespace {

namespace fs = std::filesystem;

// Questions and answers are fields, with a zero byte between each two. Empty if there is no such file.
std::vector<std::string> read_fields(const fs::path& file, size_t count) {
  const std::string text = read_start(file, 1 << 17);
  const std::vector<std::string_view> fields = split(text, '\0');
  return {fields.begin(), fields.size() == count ? fields.end() : fields.begin()};
}

void write_fields(const fs::path& file, const std::vector<std::string>& fields) {
  const std::string text = fmt::to_string(fmt::join(fields, std::string_view("\0", 1)));
  write_private_file(file, std::array{std::string_view(text)});
}

std::optional<Question> read_question(const fs::path& file) {
  const std::vector<std::string> fields = read_fields(file, 3);
  if (fields.empty()) return std::nullopt;
  return Question{fields[0], fields[1], {parse_number<uint32_t>(fields[2]).value_or(0)}};
}

}  // namespace

fs::path Folder::file_on(const std::string& symbol, const char* extension) const {
  return path / fmt::format("{:016x}{}", std::hash<std::string>{}(symbol), extension);
}

void Folder::ask(const Question& question) const {
  write_fields(file_on(question.symbol, ".question"),
               {question.symbol, question.binary, std::to_string(question.arch.sm)});
}

std::optional<Question> Folder::question_on(const std::string& symbol) const {
  return read_question(file_on(symbol, ".question"));
}

std::vector<Question> Folder::open_questions() const {
  std::vector<Question> questions;
  for (fs::path file : fs::directory_iterator(path)) {
    if (file.extension() != ".question" || fs::exists(fs::path(file).replace_extension(".answer"))) continue;
    if (const std::optional<Question> question = read_question(file)) questions.push_back(*question);
  }
  return questions;
}

void Folder::answer(const std::string& symbol, const Wanted& wanted) const {
  write_fields(file_on(symbol, ".answer"), {wanted.has_code ? "code" : "", wanted.everything ? "all" : "",
                                            fmt::to_string(fmt::join(wanted.pointers, " ")),
                                            fmt::to_string(fmt::join(wanted.variables, " "))});
}

std::optional<Wanted> Folder::answer_on(const std::string& symbol) const {
  const fs::path file = file_on(symbol, ".answer");
  const std::vector<std::string> fields = read_fields(file, 4);
  if (fields.empty()) return std::nullopt;
  Wanted wanted{!fields[0].empty(), !fields[1].empty()};
  for (const std::string_view word : split(fields[2], ' ')) {
    if (const auto offset = parse_number<uint32_t>(word)) wanted.pointers.insert(*offset);
  }
  for (const std::string_view word : split(fields[3], ' ')) {
    if (!word.empty()) wanted.variables.emplace(word);
  }
  return wanted;
}

fs::path Folder::file_of(const std::string& symbol, Dim3 grid, Dim3 block, size_t number) const {
  return file_on(stable_symbol(symbol), "") +=
         fmt::format("-{}.{}.{}-{}.{}.{}-{}", grid.x, grid.y, grid.z, block.x, block.y, block.z, number);
}

uint64_t Folder::used_bytes() const {
  uint64_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(path)) {
    std::error_code renamed;
    const uint64_t size_bytes = file.file_size(renamed);
    total += renamed ? 0 : size_bytes;
  }
  return total;
}

}  // namespace coalcheck::snapshot
