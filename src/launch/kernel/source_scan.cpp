#include "launch/kernel/source_scan.h"

#include <algorithm>

#include "launch/compile/user_files.h"
#include "launch/syntax/tokens.h"
#include "support/lists.h"

namespace coalcheck::launch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxScannedFiles = 200;

std::vector<DeclaredKernel::Parameter> parameters_in(const Tokens& tokens, Range list) {
  std::vector<DeclaredKernel::Parameter> parameters;
  for (const Range whole : tokens.split(list, true)) {
    size_t end = whole.begin;
    while (end < whole.end && !tokens[end].is_any({"=", "["})) ++end;
    const bool named = end > whole.begin + 1 && tokens.is_name(end - 1);
    const std::string type =
        tokens.text({whole.begin, named ? end - 1 : end}) + (tokens.is(end, "[") ? "*" : "");
    if (type != "void") parameters.push_back({type, named ? tokens[end - 1].text : ""});
  }
  return parameters;
}

// Goes through the declarations at namespace scope.
class DeclarationScanner {
 public:
  DeclarationScanner(const Tokens& tokens, SourceScan& scan) : tokens_(tokens), scan_(scan) {}

  void run() {
    for (size_t index = 0; index < tokens_.size(); ++index) {
      const Token& token = tokens_[index];
      if (token.text == "{") {
        index = open_brace(index);
      } else if (token.text == "(") {
        index = open_bracket(index);
      } else if (token.text == "=" && tokens_.is_name(index - 1)) {
        note_constant(index - 1);
      } else if (token.text == "}" && !namespaces_.empty()) {
        namespaces_.pop_back();
      }
      if (token.kind == Token::Kind::directive || token.is_any({";", "{", "}"})) start_ = index + 1;
    }
  }

 private:
  bool mentions(size_t end, std::initializer_list<std::string_view> words) const {
    for (size_t index = std::max(start_, end - std::min<size_t>(end, 256)); index < end; ++index) {
      if (tokens_[index].is_any(words)) return true;
    }
    return false;
  }

  void note_constant(size_t name) {
    const bool is_pointer = tokens_.is(name - 1, "*") || tokens_.is(name - 2, "*");
    if (mentions(name, {"const", "constexpr"}) && !is_pointer && !mentions(name, {"template"})) {
      scan_.constants.insert(tokens_[name].text);
    }
  }

  // Returns the last token that it has dealt with.
  size_t open_brace(size_t open) {
    if (mentions(open, {"namespace"}) || tokens_[open - 1].kind == Token::Kind::quoted) {
      const size_t first = start_ + (tokens_.is(start_, "inline") ? 2 : 1);
      namespaces_.push_back(tokens_.is_name(first) ? tokens_.text({first, open}) + "::" : "");
      return open;
    }
    const size_t close = tokens_.closer(open);
    if (mentions(open, {"enum"}) && !mentions(open, {"class", "struct"})) {
      for (const Range enumerator : tokens_.split({open + 1, close})) {
        scan_.constants.insert(tokens_[enumerator.begin].text);
      }
    } else if (tokens_.is_name(open - 1)) {
      note_constant(open - 1);
    }
    return close;
  }

  size_t open_bracket(size_t open) {
    const size_t close = tokens_.closer(open);
    if (!tokens_.is_name(open - 1) || tokens_[open - 1].text.starts_with("__")) return close;
    if (!mentions(open, {"__global__"})) {
      if (tokens_[open + 1].kind == Token::Kind::number) {
        note_constant(open - 1);  // constexpr dim3 block(32, 8);
      }
      return close;
    }
    DeclaredKernel kernel{.parameters = parameters_in(tokens_, {open + 1, close})};
    for (const std::string& scope : namespaces_) kernel.name += scope;
    kernel.name += tokens_[open - 1].text;
    if (tokens_.is(start_, "template") && tokens_.is(start_ + 1, "<")) {
      size_t end = open;
      while (end > start_ + 2 && !tokens_[end].text.starts_with('>')) --end;
      kernel.template_parameters = parameters_in(tokens_, {start_ + 2, end});
    }
    scan_.kernels.push_back(std::move(kernel));
    return close;
  }

  const Tokens& tokens_;
  SourceScan& scan_;
  std::vector<std::string> namespaces_;
  size_t start_ = 0;  // Of the current declaration.
};

bool defines_function_macro(const Tokens& directive) {
  return directive.is(0, "define") && directive.is(2, "(") &&
         directive[2].offset == directive[1].offset + directive[1].text.size();
}

std::optional<fs::path> included_file(const Tokens& directive, std::vector<std::string> folders,
                                      const fs::path& from) {
  if (!directive.is(0, "include") || directive.size() < 2) return std::nullopt;
  const std::string spelled = directive.text({1, directive.size()});
  folders.insert(folders.begin(), from.parent_path());
  for (const fs::path folder : folders) {
    const fs::path candidate = (folder / spelled.substr(1, spelled.size() - 2)).lexically_normal();
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && !is_toolkit_source(candidate.string())) return candidate;
  }
  return std::nullopt;
}

}  // namespace

SourceScan::SourceScan(const std::string& path, const std::vector<std::string>& include_folders)
    : files{path} {
  for (size_t file = 0; file < files.size() && file < kMaxScannedFiles; ++file) {
    const Tokens tokens(read_text(files[file], kMaxSourceBytes), files[file]);
    DeclarationScanner(tokens, *this).run();
    for (size_t index = 0; index < tokens.size(); ++index) {
      if (tokens.is_name(index)) names.insert(tokens[index].text);
      const bool follows_type =
          tokens.is_name(index - 1) && !tokens[index - 1].is_any({"return", "case", "else"});
      if (tokens.is_name(index) && follows_type && tokens[index + 1].is_any({",", ")", "=", ";", ">"})) {
        declared.insert(tokens[index].text);
      }
      if (tokens[index].kind != Token::Kind::directive) continue;
      const Tokens directive(tokens[index].text.substr(1), files[file]);
      if (defines_function_macro(directive)) function_macros.insert(directive[1].text);
      const auto included = included_file(directive, include_folders, files[file]);
      if (included) add_if_new(files, included->string());
      for (size_t word = 1; word < directive.size() && !directive.is(0, "include"); ++word) {
        macro_names.insert(directive[word].text);
      }
    }
  }
}

}  // namespace coalcheck::launch
