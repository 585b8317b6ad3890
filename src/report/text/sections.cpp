#include "report/text/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "report/ranking.h"
#include "report/wording/caveats.h"
#include "report/wording/phrases.h"

namespace coalcheck::report {
namespace {

constexpr size_t kLimitColumns = 15;

// Texts in the order of their first appearance, with the results that they apply to.
class Remarks {
 public:
  void add(const std::string& text, const Result& result) {
    const auto [entry, is_new] = results_.try_emplace(text);
    if (is_new) order_.push_back(text);
    if (entry->second.empty() || entry->second.back() != &result) entry->second.push_back(&result);
  }

  void write(Page& page, std::string_view label, size_t total_results, size_t top) const {
    for (size_t i = 0; i < std::min(order_.size(), top); ++i) {
      const std::vector<const Result*>& results = results_.at(order_[i]);
      std::string scope = results.size() == total_results ? "" : title(*results[0]);
      if (!scope.empty()) {
        scope += results.size() > 1 ? fmt::format(" and {} more: ", results.size() - 1) : ": ";
      }
      page.labelled(i == 0 ? label : "", scope + order_[i], kLimitColumns);
    }
    if (order_.size() > top) {
      page.labelled("", fmt::format("and {} more", order_.size() - top), kLimitColumns);
    }
  }

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::vector<const Result*>> results_;
};

// A kernel may use local memory or a texture on dozens of lines. Those make one statement.
std::vector<std::string> statements_by_kind(const std::vector<Omission>& omissions) {
  std::vector<std::string> statements;
  for (const Omission& omission : omissions) {
    const auto is_alike = [&](const Omission& other) {
      return other.what == omission.what && other.reason == omission.reason;
    };
    if (&*std::ranges::find_if(omissions, is_alike) != &omission) continue;
    statements.push_back(statement(omission, std::ranges::count_if(omissions, is_alike) - 1));
  }
  return statements;
}

}  // namespace

Tone tone(Verdict verdict, double slowdown) {
  if (slowdown >= kNotableGain) return Tone::bad;
  if (verdict == Verdict::uncoalesced) return slowdown != 0 ? Tone::doubtful : Tone::bad;
  return verdict == Verdict::coalesced || verdict == Verdict::conflict_free ? Tone::good : Tone::doubtful;
}

void write_verdict(Page& page, Verdict verdict, double slowdown, std::string_view headline) {
  std::string loud = words(name_of(verdict));
  for (char& letter : loud) letter = static_cast<char>(std::toupper(letter));
  page.heading({loud, tone(verdict, slowdown)}, headline);
}

Cell verdict_cell(const Access& access) {
  if (access.accepted && is_flagged(access)) return {verdict_text(access) + " (accepted)"};
  return {verdict_text(access), tone(access.verdict)};
}

std::string access_label(const Access& access) {
  return fmt::format("{:<5} {}{}", name_of(access.op), access.buffer, access.pinned_host ? " (host)" : "");
}

void write_limits(Page& page, const Report& report, std::span<const Result> results, const TextStyle& style) {
  const size_t top = style.listed();
  Remarks not_judged, unreached, notes;
  for (const Result& result : results) {
    for (const std::string& text : statements_by_kind(told_omissions(report, result, style.detail))) {
      not_judged.add(text, result);
    }
    for (const Omission& omission : result.unreached) unreached.add(statement(omission), result);
    for (const std::string& caveat : caveats(result, style.detail)) notes.add(caveat, result);
  }
  page.gap();
  not_judged.write(page, "Not judged", results.size(), top);
  unreached.write(page, "Never reached", results.size(), top);
  notes.write(page, "Note", results.size(), top);
}

}  // namespace coalcheck::report
