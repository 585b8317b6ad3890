#include "checks/findings.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "checks/group.h"
#include "checks/thresholds.h"
#include "report/wording/findings.h"
#include "support/lists.h"

namespace coalcheck::checks {
namespace {

// Rows of different families never need the same change.
enum class Family {
  crossed_axes,
  gaps,
  placement,
  idle_gaps,
  scattered,
  old_rule,
  split_sectors,
  banks,
  one_word,
  wide_broadcast,
  unseen
};

Family family_of(const Judged& judged) {
  if (judged.verdict == Verdict::conflict_free) return Family::wide_broadcast;
  if (!judged.explanation) return Family::unseen;
  const Evidence& seen = judged.explanation->evidence;
  if (const auto* queued = std::get_if<evidence::Queued>(&seen)) {
    return queued->why == evidence::Queued::Why::same_word ? Family::one_word : Family::banks;
  }
  if (stretch_of(judged).step_bytes != 0) return Family::gaps;
  if (const auto* placed = std::get_if<evidence::BadlyPlaced>(&seen)) {
    return placed->why == evidence::BadlyPlaced::Why::gaps_by_branch ? Family::idle_gaps : Family::placement;
  }
  if (std::holds_alternative<evidence::Scattered>(seen)) return Family::scattered;
  return std::holds_alternative<evidence::OldRule>(seen) ? Family::old_rule : Family::split_sectors;
}

uint64_t excess_of(const Judged* judged) {
  const Traffic& traffic = judged->subject->access.traffic;
  return traffic.excess_bytes() + traffic.excess_wavefronts();
}

struct Diagnosed {
  Family family;
  Group group;
  Diagnosis diagnosis;
};

class Finder {
 public:
  Finder(std::span<const Judged> judged, std::vector<Access>& rows, const SourceFacts& source)
      : judged_(judged), rows_(rows), source_(source), crossing_(find_crossing(judged)) {}

  std::vector<Finding> find() {
    std::vector<Diagnosed> joined;
    for (Diagnosed& each : group_rows()) {
      diagnose(each);
      const auto like =
          std::ranges::find_if(joined, [&](const Diagnosed& known) { return one_change_mends(known, each); });
      if (like == joined.end()) {
        joined.push_back(std::move(each));
      } else {
        join(*like, each);
      }
    }
    std::vector<Finding> findings;
    findings.reserve(joined.size());
    for (const Diagnosed& each : joined) findings.push_back(to_finding(each));
    return findings;
  }

 private:
  uint32_t worst_of(const Access& row) const {
    return std::ranges::max(row.measured, {}, [&](uint32_t index) { return excess_of(&judged_[index]); });
  }

  bool needs_finding(const Access& row) const {
    if (row.verdict == Verdict::conflict_free) {
      return std::ranges::all_of(row.measured,
                                 [&](uint32_t index) { return gains_from_pairing(*judged_[index].subject); });
    }
    return row.verdict == Verdict::uncoalesced || row.verdict == Verdict::bank_conflict;
  }

  std::vector<Diagnosed> group_rows() const {
    // Accesses to an unknown buffer are taken to be to the same one only if they share a line.
    using Key = std::tuple<Space, std::string, SourceLine, bool, Family, Stretch>;
    std::map<Key, size_t> known;
    std::vector<Diagnosed> groups;
    for (uint32_t number = 0; number < rows_.size(); ++number) {
      const Access& row = rows_[number];
      if (!needs_finding(row)) continue;
      const uint32_t worst = worst_of(row);
      const Family family =
          crossing_ && crossing_->cured[worst] ? Family::crossed_axes : family_of(judged_[worst]);
      const Key key(row.space, row.buffer,
                    row.buffer.empty() ? SourceLine{row.source.file, row.source.line} : SourceLine{},
                    row.accepted.has_value(), family,
                    family == Family::gaps ? stretch_of(judged_[worst]) : Stretch{});
      const auto [entry, is_new] = known.try_emplace(key, groups.size());
      if (is_new) groups.push_back({family, {.members = {&judged_[worst]}}});
      Group& group = groups[entry->second].group;
      group.rows.push_back(number);
      for (const uint32_t index : row.measured) {
        if (!is_new || index != worst) group.members.push_back(&judged_[index]);
      }
    }
    return groups;
  }

  Situation facts_of(const Group& group) const {
    const MeasuredAccess& access = group.subject().access;
    const MeasuredLaunch& launch = group.subject().launch;
    Situation situation{.buffer = access.buffer,
                        .declaration = group.subject().declaration(),
                        .buffer_bytes = access.buffer_bytes,
                        .space = access.space,
                        .op = access.op,
                        .width_bytes = access.width_bytes,
                        .grid = launch.grid,
                        .block = launch.block};
    for (const uint32_t row : group.rows) {
      (rows_[row].op == Op::load ? situation.loads : situation.stores) = true;
    }
    return situation;
  }

  void diagnose(Diagnosed& each) const {
    auto& [family, group, diagnosis] = each;
    const MeasuredAccess& access = group.subject().access;
    for (const Judged& other : judged_) {
      const MeasuredAccess& theirs = other.subject->access;
      if (theirs.space == access.space && theirs.buffer == access.buffer && theirs.missing_data.empty()) {
        group.on_buffer.push_back(other.subject);
      }
    }
    diagnosis = {group.worst().cause().value_or(Cause::unknown), facts_of(group)};
    switch (family) {
      case Family::crossed_axes: return diagnose_crossed_axes(group, crossing_.value(), diagnosis);
      case Family::gaps: return diagnose_gaps(group, judged_, diagnosis);
      case Family::placement:
      case Family::idle_gaps: return diagnose_placement(group, diagnosis);
      case Family::banks:
      case Family::one_word: return diagnose_tile(group, diagnosis);
      case Family::wide_broadcast: return diagnose_wide_broadcast(group, diagnosis);
      case Family::split_sectors: return diagnosis.propose(Change::keep_sectors_whole, {edit::Regroup{}});
      case Family::old_rule: return diagnosis.propose(Change::stage_words, {edit::Regroup{true}});
      case Family::scattered: return diagnose_scattered(group, diagnosis);
      case Family::unseen:
        diagnosis.situation.kind = Situation::Kind::unseen;
        if (access.space == Space::shared) diagnosis.cause = Cause::bank_conflict;
    }
  }

  // Buffers that are indexed alike need the same change, and so do all that the launch's shape is to blame
  // for. Each array in shared memory has a declaration of its own to change.
  bool one_change_mends(const Diagnosed& one, const Diagnosed& other) const {
    const Situation& a = one.diagnosis.situation;
    const Situation& b = other.diagnosis.situation;
    if (one.family != other.family || one.diagnosis.cause != other.diagnosis.cause || a.kind != b.kind ||
        a.space != Space::global || b.space != Space::global ||
        rows_[one.group.rows.front()].accepted != rows_[other.group.rows.front()].accepted) {
      return false;
    }
    if (one.family == Family::crossed_axes) return !a.transposes || a.op == b.op;
    if (one.family == Family::unseen || a.proposals.empty() != b.proposals.empty()) return false;
    if (a.proposals.empty() ? a.kind != Situation::Kind::stencil
                            : a.proposals.front() != b.proposals.front()) {
      return false;
    }
    if (one.family == Family::scattered) return same_lanes(one.group.subject(), other.group.subject());
    return a.stretch_bytes * b.width_bytes == b.stretch_bytes * a.width_bytes &&
           a.lanes_per_stretch == b.lanes_per_stretch &&
           (!a.declaration.is_struct() || a.declaration == b.declaration);
  }

  // Whether two accesses of no rule use the same indices, as the arrays of a sparse matrix do.
  static bool same_lanes(const Subject& one, const Subject& other) {
    for (const LaneMap& a : one.maps) {
      for (const LaneMap& b : other.maps) {
        if (a.request->block != b.request->block || a.request->warp != b.request->warp ||
            !a.request->same_visit(*b.request)) {
          continue;
        }
        const auto same_element = [&](const LaneAddress& x, const LaneAddress& y) {
          return (x.address - a.lanes.front().address) / one.width ==
                 (y.address - b.lanes.front().address) / other.width;
        };
        if (a.lanes.size() >= kPlacesThatShowSpacing && std::ranges::equal(a.lanes, b.lanes, same_element)) {
          return true;
        }
      }
    }
    return false;
  }

  static void join(Diagnosed& sum, const Diagnosed& more) {
    Situation& situation = sum.diagnosis.situation;
    const Situation& other = more.diagnosis.situation;
    if (other.buffer != situation.buffer && !other.buffer.empty()) {
      add_if_new(situation.other_buffers, other.buffer);
    }
    if (sum.family != Family::crossed_axes) {
      std::erase_if(situation.proposals, [&](const Proposal& proposal) {
        return std::ranges::count(other.proposals, proposal) == 0;
      });
    }
    situation.buffer_bytes += other.buffer_bytes;
    add_each_new(sum.group.rows, more.group.rows);
    std::ranges::sort(sum.group.rows);
  }

  Finding to_finding(const Diagnosed& each) {
    const Situation& situation = each.diagnosis.situation;
    const Access& worst = rows_[each.group.rows.front()];
    Finding finding{.cause = each.diagnosis.cause,
                    .buffer = situation.buffer,
                    .other_buffers = situation.other_buffers,
                    .accesses = each.group.rows,
                    .source = worst.source,
                    .evidence = report::describe(situation, worst),
                    .accepted = worst.accepted};
    if (worst.source.line != 0) finding.stack = id_of(worst).stack;
    for (const Proposal& proposal : situation.proposals) {
      finding.remedies.push_back(report::to_remedy(proposal, situation));
    }
    for (const uint32_t number : finding.accesses) {
      Access& row = rows_[number];
      if (row.verdict == Verdict::conflict_free) continue;
      row.advice = finding.remedies.empty() ? report::no_remedy(situation, finding.cause)
                                            : finding.remedies.front().text;
      if (situation.kind == Situation::Kind::stencil) row.fix = {};
      if (!situation.proposals.empty() && situation.proposals.front().change == Change::pad_tile) {
        row.fix.padding_bytes = std::get<edit::Pad>(situation.proposals.front().edits.front()).padding_bytes;
      }
    }
    if (source_.translate) source_.translate(situation, finding, rows_);
    return finding;
  }

  std::span<const Judged> judged_;
  std::vector<Access>& rows_;
  const SourceFacts& source_;
  const std::optional<Crossing> crossing_;
};

}  // namespace

std::vector<Finding> findings_of(std::span<const Judged> judged, std::vector<Access>& rows,
                                 const SourceFacts& source) {
  return Finder(judged, rows, source).find();
}

}  // namespace coalcheck::checks
