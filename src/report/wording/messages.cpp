#include "report/wording/messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"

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

std::vector<Remark> remarks(const Report& report) {
  std::vector<Remark> all;
  std::set<std::string> said;
  const auto add = [&](const SourceLine& source, const std::string& text) {
    if (!text.empty() && said.insert(text).second) all.push_back({source, text});
  };
  for (const Result& result : report.results) {
    for (const Omission& omission : result.not_judged) {
      add(omission.source, "Not judged: " + statement(omission));
    }
    for (const Omission& omission : result.unreached) {
      add(omission.source, "Never reached: " + statement(omission));
    }
    for (const std::string& caveat : caveats(result)) add({}, result.name + ": " + caveat);
  }
  for (const std::string& caveat : estimate_caveats(report.results)) add({}, caveat);
  for (const std::string& caveat : caveats(report)) add({}, caveat);
  add({}, provenance(report));
  return all;
}

}  // namespace coalcheck::report
