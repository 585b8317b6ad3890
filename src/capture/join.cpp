#include "capture/join.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "types/names.h"

namespace coalcheck::capture {
namespace {

constexpr size_t kMostDisagreements = 5;

struct LineAndOp {
  SourceLine source;  // Without its column.
  Op op;
  Space space;

  explicit LineAndOp(const MeasuredAccess& access)
      : source{access.source.file, access.source.line}, op(access.op), space(access.space) {}
  auto operator<=>(const LineAndOp&) const = default;
};

struct Partner {
  const MeasuredAccess* access;
  int64_t spare_requests;  // Those that no measured access has accounted for yet.
};

bool has_excess(const Traffic& traffic) { return traffic.excess_bytes() + traffic.excess_wavefronts() > 0; }

// In eighths of a sector or wavefront a request, so that unrolled copies with a few odd requests are alike.
int64_t ratio_distance(const Traffic& one, const Traffic& other) {
  const auto ratio = [](const Traffic& traffic) {
    return static_cast<double>(traffic.sectors + traffic.wavefronts) /
           static_cast<double>(std::max<uint64_t>(traffic.requests, 1));
  };
  return std::llround(8 * std::abs(ratio(one) - ratio(other)));
}

// A cubin has no columns.
bool same_line(const SourceLine& a, const SourceLine& b) { return a.file == b.file && a.line == b.line; }

// Less is more alike. Equally alike partners share the measured requests in proportion to their own. The
// counts weigh more than the callers, because ptxas gives an instruction that it has moved the callers of its
// neighbour.
auto unlikeness(const MeasuredAccess& measured, const Partner& partner) {
  const MeasuredAccess& computed = *partner.access;
  return std::tuple(
      std::abs(static_cast<int>(measured.width_bytes) - static_cast<int>(computed.width_bytes)),
      has_excess(measured.traffic) != has_excess(computed.traffic),
      ratio_distance(measured.traffic, computed.traffic),
      partner.spare_requests != static_cast<int64_t>(measured.traffic.requests), partner.spare_requests <= 0,
      !std::ranges::equal(measured.callers, computed.callers, same_line), -partner.spare_requests);
}

// Whether the CPU's addresses could be those behind the measured counts.
bool samples_fit(const MeasuredAccess& measured, const MeasuredAccess& computed) {
  if (measured.width_bytes > computed.width_bytes) return false;
  return measured.width_bytes < computed.width_bytes ||
         has_excess(measured.traffic) == has_excess(computed.traffic);
}

void pair_up(MeasuredAccess& measured, std::vector<Partner>& partners) {
  const auto partner =
      std::ranges::min_element(partners, {}, [&](const Partner& each) { return unlikeness(measured, each); });
  if (partner == partners.end()) return;
  partner->spare_requests -= static_cast<int64_t>(measured.traffic.requests);
  const MeasuredAccess& computed = *partner->access;
  measured.buffer = computed.buffer;
  measured.missing_data = computed.missing_data;
  measured.site = computed.site;
  measured.form = computed.form;
  measured.buffer_start = computed.buffer_start;
  measured.buffer_bytes = computed.buffer_bytes;
  measured.splits_sectors = computed.splits_sectors;
  if (measured.source.line == computed.source.line) {
    measured.source.column = computed.source.column;
    measured.callers = computed.callers;
  }
  if (samples_fit(measured, computed)) measured.samples = computed.samples;
}

struct Totals {
  Traffic measured;
  Traffic computed;
};

std::map<LineAndOp, Totals> totals_by_line(const MeasuredLaunch& measured, const MeasuredLaunch& computed) {
  std::map<LineAndOp, Totals> totals;
  for (const MeasuredAccess& access : measured.accesses) totals[LineAndOp(access)].measured += access.traffic;
  for (const MeasuredAccess& access : computed.accesses) totals[LineAndOp(access)].computed += access.traffic;
  return totals;
}

void pair_all(std::vector<MeasuredAccess>& measured, const MeasuredLaunch& computed,
              const std::map<LineAndOp, Totals>& totals) {
  std::map<LineAndOp, std::vector<Partner>> by_line;
  std::map<std::pair<Op, Space>, std::vector<Partner>> strays;  // ptxas may give an instruction another line.
  for (const MeasuredAccess& access : computed.accesses) {
    const LineAndOp line(access);
    (totals.at(line).measured.requests > 0 ? by_line[line] : strays[{access.op, access.space}])
        .push_back({&access,
                    std::llround(static_cast<double>(access.traffic.requests) * computed.coverage.scale())});
  }
  for (MeasuredAccess& access : measured) {
    const auto found = by_line.find(LineAndOp(access));
    pair_up(access, found != by_line.end() ? found->second : strays[{access.op, access.space}]);
  }
}

// ptxas often merges neighbouring shared loads, which changes no verdict. A sample's counts are only a part.
bool agree(const Totals& totals, Space space, bool sampled) {
  if (sampled) return has_excess(totals.measured) == has_excess(totals.computed);
  if (space == Space::shared) {
    return totals.measured.excess_wavefronts() == totals.computed.excess_wavefronts();
  }
  return totals.measured == totals.computed;
}

std::string describe(const Traffic& traffic, Space space) {
  const bool global = space == Space::global;
  return fmt::format("{} requests and {} {} (minimum {})", traffic.requests,
                     global ? traffic.sectors : traffic.wavefronts, global ? "sectors" : "wavefronts",
                     global ? traffic.ideal_sectors : traffic.ideal_wavefronts);
}

void note_disagreements(const std::map<LineAndOp, Totals>& totals, bool sampled,
                        std::vector<std::string>& notes) {
  size_t count = 0;
  for (const auto& [line, both] : totals) {
    if (agree(both, line.space, sampled) || ++count > kMostDisagreements) continue;
    notes.push_back(fmt::format(
        "The GPU and the CPU disagree on the {} {} at {}: the GPU measured {}, and the CPU computed {} from "
        "{}.",
        name_of(line.space), name_of(line.op), to_string(line.source), describe(both.measured, line.space),
        describe(both.computed, line.space), sampled ? "a sample of the blocks" : "the PTX"));
  }
  if (count > kMostDisagreements) {
    notes.push_back(fmt::format("They disagree on {} more accesses.", count - kMostDisagreements));
  }
}

}  // namespace

MeasuredLaunch join(MeasuredLaunch measured, MeasuredLaunch computed) {
  // Counters don't see constant memory, so its accesses stay as the CPU saw them.
  const auto is_constant = [](const MeasuredAccess& access) { return access.space == Space::constant; };
  std::vector<MeasuredAccess> constants;
  std::ranges::copy_if(computed.accesses, std::back_inserter(constants), is_constant);
  std::erase_if(computed.accesses, is_constant);
  const std::map<LineAndOp, Totals> totals = totals_by_line(measured, computed);
  const bool sampled = computed.coverage.sampled();
  pair_all(measured.accesses, computed, totals);
  note_disagreements(totals, sampled, computed.notes);
  // The GPU ran every block, and its counts stand for those that the CPU left out.
  std::erase_if(computed.unreached, [](const Unreached& access) { return access.outside_sample; });
  for (Omitted& omission : measured.not_judged) {
    const auto on_line = [&](const Omitted& known) { return same_line(known.source, omission.source); };
    if (std::ranges::none_of(computed.not_judged, on_line)) {
      computed.not_judged.push_back(std::move(omission));
    }
  }
  computed.accesses = std::move(measured.accesses);
  std::ranges::move(constants, std::back_inserter(computed.accesses));
  computed.coverage.counted = computed.coverage.total;
  computed.via = Via::counters;
  return computed;
}

}  // namespace coalcheck::capture
