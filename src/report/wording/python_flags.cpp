#include "report/wording/python_flags.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace coalcheck::report {
namespace {

// In `flag`, a space stands for any white space, as lines are wrapped, and * for a name or a number. It has
// enough of its sentence to leave alone a flag in a line of the user's source.
struct Spelling {
  std::string_view flag;
  std::string_view python;
};
constexpr auto kSpellings = std::to_array<Spelling>({
    {"--data *=FILE --data", "a real array for '*' and --data"},
    {"--data *=FILE", "a real array for '*'"},
    {"--exact counts them all", "With real arrays, all are"},
    {"--exact gives their true", "a launch on real arrays gives their true"},
    {"were counted: give --exact", "were counted: launch on real arrays"},
    {"its blocks: try --exact", "its blocks: try real arrays"},
    {"--exact counts for longer", "exact=True counts for longer"},
    {"counted: give --launches all", "counted: give launches='all'"},
    {"--exact counts every", "exact=True counts every"},
    {"--budget sets", "budget= sets"},
    {"--top * lists all", "to_text(top=*) lists all"},
    {"--top * spells out", "to_text(top=*) spells out"},
    {"--verbose says what", "to_text(verbose=True) says what"},
    {"nothing. --verbose lists", "nothing. to_text(verbose=True) lists"},
    {"--html and --csv list", "to_html() and to_dict() list"},
    {"--launches all counts every", "launches='all' counts every"},
    {"--kernel * left out", "kernel=* left out"},
});

// Replaces the flag at `start`, if it is spelled so.
bool respell(std::string& text, size_t start, const Spelling& spelling) {
  if (text[start] != spelling.flag.front()) return false;
  size_t at = start;
  std::string word;
  for (const char wanted : spelling.flag) {
    size_t end = at + (at < text.size() && text[at] == wanted ? 1 : 0);
    if (wanted == ' ') end = std::min(text.find_first_not_of(" \n", at), text.size());
    if (wanted == '*') {
      end = std::min(text.find_first_of(" \n=\"", at), text.size());
      word = text.substr(at, end - at);
    }
    if (end == at) return false;
    at = end;
  }
  text.replace(start, at - start, replace_all(spelling.python, "*", word));
  return true;
}

}  // namespace

std::string with_flags_for_python(std::string_view text) {
  std::string respelled(text);
  for (size_t at = 0; at < respelled.size(); ++at) {
    for (const Spelling& spelling : kSpellings) {
      if (respell(respelled, at, spelling)) break;
    }
  }
  return respelled;
}

}  // namespace coalcheck::report
