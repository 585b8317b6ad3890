#include "gpu/cupti/instruction_counts.h"

#include <algorithm>

#include "support/lists.h"
#include "types/omission_kind.h"

namespace coalcheck::gpu {
namespace {

struct Kind {
  Metric metric;
  Op op;
};

constexpr std::array kGlobalKinds = {Kind{Metric::async_copy, Op::load}, Kind{Metric::global_load, Op::load},
                                     Kind{Metric::global_store, Op::store},
                                     Kind{Metric::global_atomic, Op::atomic},
                                     Kind{Metric::global_reduction, Op::atomic}};
constexpr std::array kSharedKinds = {
    Kind{Metric::matrix_load, Op::load}, Kind{Metric::matrix_store, Op::store},
    Kind{Metric::shared_load, Op::load}, Kind{Metric::shared_store, Op::store},
    Kind{Metric::shared_atomic, Op::atomic}};

struct Unjudged {
  Metric metric;
  OmissionKind kind;
};

constexpr std::array kUnjudged = {
    Unjudged{Metric::texture, OmissionKind::texture_fetch},
    Unjudged{Metric::tma, OmissionKind::bulk_copy},
    Unjudged{Metric::local, OmissionKind::local_memory},
};

uint32_t width_bytes(const InstructionCounts& counts) {
  constexpr uint32_t kMatrixRowBytes = 16;  // Each lane of ldmatrix and stmatrix names a row.
  if (counts[Metric::matrix_load] != 0 || counts[Metric::matrix_store] != 0) return kMatrixRowBytes;
  uint32_t width = 1;
  for (const Metric metric :
       {Metric::width_1, Metric::width_2, Metric::width_4, Metric::width_8, Metric::width_16}) {
    if (counts[metric] != 0) return width;
    width *= 2;
  }
  return width;  // No metric counts the 32 B accesses of sm_100 and later.
}

Traffic traffic_in(Space space, uint64_t requests, const InstructionCounts& counts) {
  if (space == Space::global) {
    return Traffic::of_sectors(requests, counts[Metric::sectors],
                               std::min(counts[Metric::sectors], counts[Metric::ideal_sectors]));
  }
  return {.requests = requests,
          .wavefronts = counts[Metric::wavefronts],
          .ideal_wavefronts = std::min(counts[Metric::wavefronts], counts[Metric::ideal_wavefronts])};
}

}  // namespace

void add_instruction(const InstructionCounts& counts, const SourceLine& source, MeasuredLaunch& result) {
  const auto add_access = [&](Space space, const auto& kinds) {
    const auto kind = std::ranges::find_if(kinds, [&](Kind each) { return counts[each.metric] != 0; });
    if (kind == kinds.end()) return;
    result.accesses.push_back({.source = source,
                               .instruction_offset = counts.offset,
                               .op = kind->op,
                               .space = space,
                               .width_bytes = width_bytes(counts),
                               .traffic = traffic_in(space, counts[kind->metric], counts)});
  };
  if (counts[Metric::sectors] != 0) add_access(Space::global, kGlobalKinds);
  if (counts[Metric::wavefronts] != 0 && counts[Metric::async_copy] == 0) {
    add_access(Space::shared, kSharedKinds);
  }

  for (const Unjudged& each : kUnjudged) {
    if (counts[each.metric] != 0) add_if_new(result.not_judged, {source, each.kind});
  }
}

}  // namespace coalcheck::gpu
