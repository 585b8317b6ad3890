#include "report/wording/messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "report/unjudged.h"
#include "report/wording/caveats.h"
#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

std::string opening(const Entry& entry) {
  if (entry.is_call()) return summary(entry) + ".";
  const std::string where = entry.source().line == 0 && entry.access != nullptr ? ", at " + place(entry) : "";
  const bool is_one_row = entry.accesses().size() == 1 && is_flagged(*entry.access) && !entry.gain();
  return fmt::format("{}{}: {}", title(*entry.result), where,
                     is_one_row ? statement(*entry.result, *entry.access) : summary(entry) + ".");
}

bool has_patch(const Entry& entry) { return entry.remedy() != nullptr && !entry.remedy()->patch.empty(); }

std::string gain_text(const Entry& entry) {
  const Result& result = *entry.result;
  if (has_patch(entry)) return "";
  if (!entry.gain() || !result.estimate) return "";
  const std::string gain = hedged(result, *entry.gain(), entry.gain_source());
  const std::string gpu = gpu_name(*result.estimate);
  if (entry.harmless) {
    return fmt::format("Harmless: mending it would gain {} on {}.", gain, gpu);
  }
  const bool tells_saving = in_program(result) && !totals({&result, 1}).is_test_sized();
  const std::string saving = rough_duration(entry.saved_ns) + (entry.finding->step_saved_ns ? " a step" : "");
  return fmt::format("Mended, the {} would be {} faster on {}{}.", entry.is_call() ? "calls" : "kernel", gain,
                     gpu, tells_saving ? ", which saves " + saving : "");
}

std::string fix_text(const Entry& entry) {
  if (entry.remedy() == nullptr) return last_resort(entry);
  const Remedy& best = *entry.remedy();
  // A patch has a gain of its own, which needs no estimate of the launch.
  const std::string more = has_patch(entry) ? outcome(entry, best) : best.code;
  // Code of many lines, as earlier releases saved, can't be read on one.
  return more.empty() || more.find('\n') != std::string::npos ? best.text : best.text + " " + more;
}

}  // namespace

std::string message(const Entry& entry) {
  std::vector<std::string> sentences = {opening(entry), gain_text(entry)};
  if (entry.accepted()) {
    sentences.push_back("Accepted: " + *entry.accepted());
  } else if (!entry.harmless || has_patch(entry)) {
    sentences.insert(sentences.end(), {evidence(entry), fix_text(entry)});
  }
  std::erase(sentences, "");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string short_message(const Entry& entry) {
  constexpr size_t kNameBytes = 40;
  const Result& result = *entry.result;
  std::string text = entry.is_call()
                         ? fmt::format("{}: {}", culprit(entry), cause_text(entry))
                         : fmt::format("{}: {}", shorten(title(result), kNameBytes), summary(entry));
  if (entry.source().line == 0 && !place(entry).empty()) text += ", at " + place(entry);
  if (entry.lacks_data() && !entry.access->missing_data.empty()) {
    return fmt::format("{}. Give {}", text, data_flags(entry.access->missing_data));
  }
  if (!entry.gain()) return text;
  text += fmt::format(". Mended: {} faster", hedged(result, *entry.gain(), entry.gain_source()));
  return entry.finding->step_saved_ns ? fmt::format("{}, {} a step", text, rough_duration(entry.saved_ns))
                                      : text;
}

std::vector<Remark> remarks(const Report& report, Detail detail) {
  std::vector<Remark> all;
  std::set<std::pair<SourceLine, std::string>> said;
  const auto add = [&](const SourceLine& source, const std::string& text) {
    if (!text.empty() && said.emplace(source, text).second) all.push_back({source, text});
  };
  const auto add_omission = [&](const char* lead, const Omission& omission) {
    if (detail == Detail::full) return add(omission.source, lead + statement(omission));
    if (may_hide_cost(omission)) add(omission.source, lead + omission.what);
  };
  for (const Result& result : report.results) {
    for (const Omission& omission : told_omissions(report, result, detail)) {
      add_omission("Not judged: ", omission);
    }
    for (const Omission& omission : result.unreached) add_omission("Never reached: ", omission);
    for (const std::string& caveat : caveats(result, detail)) add({}, result.name + ": " + caveat);
  }
  for (const std::string& caveat : caveats(report, detail)) add({}, caveat);
  if (detail == Detail::brief) return all;
  for (const std::string& caveat : estimate_caveats(report.results)) add({}, caveat);
  add({}, pointer_to_fix(report));
  add({}, provenance(report));
  return all;
}

}  // namespace coalcheck::report
