// Findings for lanes that follow no rule.
#include <algorithm>

#include "checks/group.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

bool is_sorted_already(const Subject& subject) {
  const auto is_long = [](const LaneMap& map) { return map.lanes.size() >= kLanesThatShowOrder; };
  const auto is_sorted = [](const LaneMap& map) {
    return std::ranges::is_sorted(map.lanes, {}, &LaneAddress::address);
  };
  return std::ranges::any_of(subject.maps, is_long) && std::ranges::all_of(subject.maps, is_sorted);
}

// An instruction may keep to one of a few tables that share a buffer.
uint64_t table_bytes(const Subject& subject) {
  if (subject.access.buffer_bytes > kMostTablesInBuffer * kLargestTableBytes) {
    return subject.access.buffer_bytes;
  }
  int64_t lowest = INT64_MAX;
  int64_t highest = 0;
  for (const LaneMap& map : subject.maps) {
    lowest = std::min(lowest, map.runs.front().start);
    highest = std::max(highest, map.runs.back().start + map.runs.back().size_bytes);
  }
  return highest - lowest;
}

// Lookups in a table have no order to choose, and sorted atomics on one would queue at one address. The
// finding about that queue has the remedy.
bool is_table(const Group& group) {
  const MeasuredAccess& access = group.subject().access;
  if (access.buffer_bytes == 0) return false;
  if (access.op == Op::atomic) return access.buffer_bytes <= kStaticSharedBytes;
  uint64_t read_bytes = 0;
  for (const Judged* member : group.members) read_bytes += member->subject->access.traffic.ideal_bytes;
  return access.op == Op::load && table_bytes(group.subject()) <= kLargestTableBytes &&
         read_bytes >= kPassesThatShowTable * access.buffer_bytes;
}

}  // namespace

void diagnose_scattered(const Group& group, Diagnosis& diagnosis) {
  Situation& situation = diagnosis.situation;
  if (is_table(group)) {
    situation.kind = Situation::Kind::table;
    return;
  }
  if (std::get<evidence::Scattered>(group.worst().explanation.value().evidence).own_runs) {
    diagnosis.propose(Change::warp_for_each_run, {edit::Regroup{}});
    if (!situation.stores) diagnosis.propose(Change::stage_runs, {edit::Regroup{true}});
  } else if (!is_sorted_already(group.subject())) {
    diagnosis.propose(Change::sort_indices, {edit::Pack{}});
  }
}

}  // namespace coalcheck::checks
