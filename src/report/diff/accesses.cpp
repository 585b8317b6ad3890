#include "report/diff/accesses.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "report/diff/pairing.h"
#include "report/ranking.h"
#include "report/unjudged.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/lists.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

using Kind = Change::Kind;
using Judgement = std::pair<Kind, std::string>;

// A launch's accesses of one kind to one buffer, on one line. They are compared as one, as the compiler may
// unroll a loop differently from one build to the next.
struct LineAccess {
  Access access;  // The worst of them, but with the traffic of all and the greatest width.
  Arch arch;
  std::string_view text;  // Of the line. Empty if the report doesn't have it.

  bool lacks_data() const { return access.verdict == Verdict::depends_on_data; }
  Cost per_request() const { return cost(access.traffic, access.space, arch); }
  // How many times its minimum it costs.
  double overhead() const { return 1 / per_request().efficiency(); }

  void add(const Access& other) {
    Traffic traffic = access.traffic;
    traffic += other.traffic;
    const uint32_t width_bytes = std::max(access.width_bytes, other.width_bytes);
    if (other.verdict > access.verdict || access.width_bytes == 0) access = other;
    access.traffic = traffic;
    access.width_bytes = width_bytes;
  }
};

// In the order of their lines.
std::vector<LineAccess> accesses_of(const Report& report, const std::vector<const Result*>& results) {
  std::map<std::tuple<std::string, uint32_t, std::string, Op, Space>, LineAccess> by_place;
  for (const Result* result : results) {
    for (const Access& access : result->accesses) {
      LineAccess& sum =
          by_place[{access.source.file, access.source.line, access.buffer, access.op, access.space}];
      sum.add(access);
      sum.arch = result->arch;
      sum.text = source_text(report, access.source);
    }
  }
  return transformed(by_place, [](auto& entry) { return std::move(entry.second); });
}

// Which of an access's properties must be equal for two to be taken as the same.
struct Sign {
  bool text = false;
  bool buffer = false;
  bool figures = false;
};

// The surest comes first.
constexpr auto kSigns = std::to_array<Sign>({{.text = true, .buffer = true},
                                             {.text = true},
                                             {.buffer = true, .figures = true},
                                             {.buffer = true},
                                             {.figures = true}});

// `across_buffers` allows for buffers that were renamed.
auto pair_accesses(const std::vector<LineAccess>& olds, const std::vector<LineAccess>& news,
                   bool across_buffers) {
  Pairing<LineAccess> pairing(olds, news);
  for (const Sign& sign : kSigns) {
    if (!sign.buffer && !across_buffers) continue;
    pairing.pair_by([&](const LineAccess& of) {
      const std::tuple key(
          of.access.op, of.access.space, sign.text ? of.text : "",
          sign.buffer ? std::string_view(of.access.buffer) : "",
          sign.figures ? std::pair(of.overhead(), of.access.width_bytes) : std::pair(0.0, 0U));
      return sign.text && of.text.empty() ? std::nullopt : std::optional(key);
    });
  }
  if (!across_buffers) return pairing.pairs();
  // Name, line and cost may all have changed. A new fault then takes the place of one that is gone.
  pairing.pair_by(
      [](const LineAccess& of) {
        const std::tuple key(of.access.op, of.access.space, of.lacks_data());
        return is_flagged(of.access) && !of.access.accepted ? std::optional(key) : std::nullopt;
      },
      [](const LineAccess& of) { return -of.overhead(); });
  return pairing.pairs();
}

// The same code on another problem may have a last warp that is partly idle, and weighs as one request.
double tolerance_for_tail(const LineAccess* before, const LineAccess* after) {
  if (before == nullptr || after == nullptr) return 0;
  const auto [fewer, more] = std::minmax(before->access.traffic.requests, after->access.traffic.requests);
  return fewer == more ? 0 : ratio(100.0, fewer);
}

Judgement judge_pair(const LineAccess& before, const LineAccess& after, double tolerance_percent) {
  const std::string verdict = verdict_text(after.access);
  if (after.lacks_data()) return {before.lacks_data() ? Kind::unknown : Kind::regressed, verdict};
  if (before.lacks_data()) return {is_flagged(after.access) ? Kind::regressed : Kind::improved, verdict};

  const int verdict_change =
      static_cast<int>(is_flagged(after.access)) - static_cast<int>(is_flagged(before.access));
  const double margin = 1 + tolerance_percent / 100;
  if (verdict_change > 0 || after.overhead() > before.overhead() * margin) return {Kind::regressed, verdict};
  if (verdict_change < 0 || before.overhead() > after.overhead() * margin) return {Kind::improved, verdict};

  const uint32_t from = before.access.width_bytes;
  const uint32_t to = after.access.width_bytes;
  if (from == to) return {Kind::unchanged, verdict};
  return {to < from ? Kind::regressed : Kind::improved,
          fmt::format("{} from {} B to {} B", to < from ? "narrowed" : "widened", from, to)};
}

Judgement judge(const LineAccess* before, const LineAccess* after, double tolerance_percent) {
  if (after == nullptr) return {Kind::gone, "removed, or it no longer ran"};
  if (before != nullptr) return judge_pair(*before, *after, tolerance_percent);
  return {is_flagged(after->access) ? Kind::regressed : Kind::unchanged,
          "new, " + verdict_text(after->access)};
}

std::string figures(const LineAccess* access) {
  if (access == nullptr) return "-";
  if (access->lacks_data()) return "?";
  return fmt::format("{}/{}", decimal(access->per_request().actual), decimal(access->per_request().minimum));
}

// An access that never ran, or one that no rule covers.
struct PlacedOmission {
  const Omission* omission;
  std::string_view text;
};

using Omissions = std::vector<Omission> Result::*;

std::vector<PlacedOmission> unjudged_of(const Report& report, const std::vector<const Result*>& results,
                                        Omissions omissions) {
  std::vector<PlacedOmission> all;
  std::set<std::pair<SourceLine, std::string_view>> seen;
  for (const Result* result : results) {
    for (const Omission& each : result->*omissions) {
      if (!may_hide_cost(each) || !seen.emplace(each.source, each.what).second) continue;
      all.push_back({&each, source_text(report, each.source)});
    }
  }
  return all;
}

// Such an access may be as bad as any, so one more of them is a regression. `state` says what it is.
std::vector<Change> compare_unjudged(const std::vector<PlacedOmission>& olds,
                                     const std::vector<PlacedOmission>& news, const std::string& state) {
  Pairing<PlacedOmission> pairing(olds, news);
  pairing.pair_by(
      [](const PlacedOmission& of) { return std::optional(std::pair(of.omission->what, of.text)); });
  pairing.pair_by([](const PlacedOmission& of) { return std::optional(of.omission->what); });
  std::vector<Change> changes;
  for (const auto& [before, after] : pairing.pairs()) {
    if (after == nullptr) continue;
    const bool is_new = before == nullptr;
    changes.push_back({.kind = is_new ? Kind::regressed : Kind::unknown,
                       .place = to_string(after->omission->source),
                       .subject = after->omission->what,
                       .before = is_new ? "-" : "?",
                       .after = "?",
                       .what = is_new ? state : state + ", as before"});
  }
  return changes;
}

}  // namespace

std::vector<Change> compare_accesses(const Report& before, const Report& after, const Counterparts& launch,
                                     double tolerance_percent) {
  const auto compare_omissions = [&](Omissions omissions, const std::string& state) {
    return compare_unjudged(unjudged_of(before, launch.before, omissions),
                            unjudged_of(after, launch.after, omissions), state);
  };
  std::vector<Change> changes = compare_omissions(&Result::unreached, "never reached");
  // What seems to have been mended or renamed may then just not have run.
  const bool ran_less = std::ranges::count(changes, Kind::regressed, &Change::kind) != 0;
  const bool ran_nothing =
      std::ranges::all_of(launch.after, [](const Result* of) { return of->accesses.empty(); });
  const bool same_code = launch.has_same_code().value_or(false);
  std::ranges::move(compare_omissions(&Result::not_judged, "not judged"), std::back_inserter(changes));

  const std::vector<LineAccess> olds = accesses_of(before, launch.before);
  const std::vector<LineAccess> news = accesses_of(after, launch.after);
  for (const auto& [old_access, new_access] : pair_accesses(olds, news, !ran_less)) {
    const double tail_percent = same_code ? tolerance_for_tail(old_access, new_access) : 0;
    auto [kind, what] = judge(old_access, new_access, std::max(tolerance_percent, tail_percent));
    if (kind == Kind::gone && (ran_less || ran_nothing)) {
      const bool ran_in_vain = ran_nothing && !launch.after.empty();
      std::tie(kind, what) = Judgement(ran_in_vain ? Kind::regressed : Kind::unknown, "no longer counted");
    }
    if (kind == Kind::improved && ran_less) {
      std::tie(kind, what) = Judgement(Kind::unknown, what + ", where it ran");
    }
    const Access& access = (new_access != nullptr ? new_access : old_access)->access;
    if (kind < Kind::accepted && new_access != nullptr && access.accepted) kind = Kind::accepted;
    changes.push_back({kind, "", place(access), subject(access), figures(old_access), figures(new_access),
                       what, new_access != nullptr && !new_access->lacks_data()});
  }
  const std::string kernel = title(*(launch.after.empty() ? launch.before : launch.after).front());
  for (Change& change : changes) change.kernel = kernel;
  return changes;
}

}  // namespace coalcheck::report
