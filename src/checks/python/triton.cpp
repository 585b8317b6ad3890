#include "checks/python/triton.h"

#include <algorithm>
#include <utility>

#include "checks/thresholds.h"
#include "support/lists.h"
#include "support/numbers.h"

namespace coalcheck::checks::triton {
namespace {

python::BlockAccess block_of(const python::Kernel& kernel, const Access& row) {
  const SourceLine& innermost = row.stack.empty() ? row.source : row.stack.front();
  python::BlockAccess found{.op = row.op};
  for (const python::BlockAccess& block : kernel.blocks) {
    if (block.op != row.op || block.source.line != innermost.line || block.source.file != innermost.file) {
      continue;
    }
    if (block.source.column == innermost.column) return block;
    found = block;
  }
  return found;
}

// The commonest distance from an active lane to the next.
int64_t lane_step_bytes(const Access& row) {
  if (row.samples.empty()) return 0;
  const Request& request = row.samples.front();
  std::map<int64_t, int> votes;
  for (const uint32_t lane : EachLane{request.active & request.active >> 1}) {
    ++votes[std::abs(static_cast<int64_t>(request.addresses[lane + 1] - request.addresses[lane]))];
  }
  return votes.empty()
             ? 0
             : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

std::vector<python::Integer> odd_integers(const python::Kernel& kernel,
                                          const std::vector<size_t>& positions) {
  std::vector<python::Integer> integers;
  for (const size_t position : positions) {
    if (position >= kernel.integers.size()) continue;
    if (const std::optional<python::Integer>& integer = kernel.integers[position]) {
      integers.push_back(*integer);
    }
  }
  return integers;
}

std::optional<size_t> dimension_with_stride(const python::Array& array, int64_t stride_bytes) {
  for (size_t dimension = 0; dimension < array.shape.size(); ++dimension) {
    if (array.shape[dimension] > 1 && std::abs(array.strides_bytes[dimension]) == stride_bytes) {
      return dimension;
    }
  }
  return std::nullopt;
}

Block facts_of(const python::Kernel& kernel, const Access& row, Dim3 threads) {
  const python::Array* array = kernel.array_in(row.buffer);
  Block seen{.array = array != nullptr ? *array
                                       : python::Array{.name = row.buffer, .element_bytes = row.width_bytes},
             .access = block_of(kernel, row),
             .width_bytes = row.width_bytes,
             .warps = static_cast<int64_t>(threads.volume() / kWarpSize)};
  Obstacles& obstacles = seen.obstacles;
  obstacles.bounds = odd_integers(kernel, seen.access.odd_in_mask);
  obstacles.strides = odd_integers(kernel, seen.access.odd_in_pointers);
  obstacles.odd_start = seen.array.offset_bytes % kKnownMultiple != 0;
  // Where one of them is a stride of the array, the others only choose the program's tile.
  const auto is_no_stride = [&](const python::Integer& integer) {
    return !dimension_with_stride(seen.array, integer.value * seen.array.element_bytes);
  };
  if (!std::ranges::all_of(obstacles.strides, is_no_stride)) std::erase_if(obstacles.strides, is_no_stride);
  obstacles.mask = !obstacles.bounds.empty() ||
                   (seen.access.masked_along && obstacles.strides.empty() && !obstacles.odd_start);
  return seen;
}

void propose_vectors(int64_t wide_bytes, std::vector<Edit> edits, Diagnosis& diagnosis) {
  const Block& block = diagnosis.triton.value();
  const Obstacles& obstacles = block.obstacles;
  Unvectorised seen{wide_bytes};
  const auto can_be_constants = [&](const std::vector<python::Integer>& integers) {
    const bool aligned = !integers.empty() && std::ranges::all_of(integers, [&](const auto& each) {
      return each.value * block.array.element_bytes % wide_bytes == 0;
    });
    if (aligned) add_each_new(seen.constants, integers);
    return aligned;
  };
  seen.pads_rows = !can_be_constants(obstacles.strides) && !obstacles.strides.empty();
  seen.changes_mask = !can_be_constants(obstacles.bounds) && obstacles.mask;
  seen.rounds_bound = seen.changes_mask && obstacles.bounds.size() == 1 &&
                      obstacles.bounds.front().value < block.access.extent();
  diagnosis.propose(RemedyKind::widen, std::move(edits)).changes_layout =
      seen.pads_rows || obstacles.odd_start || seen.rounds_bound;
  diagnosis.seen = std::move(seen);
}

class Translator {
 public:
  Translator(const python::Kernel& kernel, const Access& worst, Diagnosis& diagnosis)
      : kernel_(kernel),
        cuda_(diagnosis),
        situation_(cuda_.situation),
        diagnosis_(diagnosis),
        block_(diagnosis.triton.emplace(facts_of(kernel, worst, situation_.block))),
        unit_(block_.array.element_bytes),
        lane_step_bytes_(lane_step_bytes(worst)) {}

  void translate() {
    diagnosis_.proposed.clear();
    if (situation_.space == Space::shared) {
      diagnosis_.seen = SharedLayout{};
    } else if (is_split_vector()) {
      const int64_t bytes = std::min<int64_t>(block_.access.per_thread * unit_, kWidestAccessBytes);
      diagnosis_.cause = Cause::chunk_per_thread;
      propose_vectors(bytes, {edit::Vectorize{static_cast<uint32_t>(bytes)}}, diagnosis_);
    } else if (situation_.stretch_bytes == 0) {
      placement();
    } else if (situation_.width_bytes > unit_ ||
               (situation_.lanes_per_stretch > 1 && situation_.run_bytes > unit_)) {
      short_runs();
    } else {
      gaps();
    }
    block_.lost_remedies = diagnosis_.proposed.empty() && !cuda_.proposed.empty();
    if (block_.lost_remedies) diagnosis_.fix = Fix{};
  }

 private:
  void propose(RemedyKind kind, Edit edit) { diagnosis_.propose(kind, {edit}); }
  bool for_cuda(RemedyKind kind) const { return cuda_.find_proposed(kind) != nullptr; }

  // Whether Triton gave each thread neighbouring elements for a vector access, and then couldn't vectorise.
  bool is_split_vector() const {
    const int64_t own_bytes = block_.access.per_thread * unit_;
    if (situation_.op == Op::atomic ||
        situation_.width_bytes >= std::min<int64_t>(own_bytes, kWidestAccessBytes)) {
      return false;
    }
    if (block_.access.lanes_along > 1) return lane_step_bytes_ == own_bytes;
    return situation_.offsets_bytes.size() > 1 && situation_.offsets_bytes[1] == situation_.width_bytes;
  }

  void placement() {
    for (const Remedy& remedy : cuda_.proposed) {
      const bool takes_own_runs = remedy.kind == RemedyKind::remap && cuda_.cause == Cause::scattered;
      if (remedy.kind == RemedyKind::sort || remedy.kind == RemedyKind::shift || takes_own_runs) {
        diagnosis_.proposed.push_back(remedy);
      } else if (remedy.kind == RemedyKind::pad) {
        // A pitch that only fills sectors would still keep Triton from vectorising.
        const uint64_t row_bytes = find_edit<edit::Pad>(remedy.edits)->row_bytes;
        const auto multiple = std::max<uint64_t>(kSectorBytes, kKnownMultiple * unit_);
        propose(RemedyKind::pad, edit::Pad{row_bytes, round_up(row_bytes, multiple) - row_bytes});
      }
    }
  }

  void short_runs() {
    diagnosis_.cause = Cause::runs;
    diagnosis_.seen = ShortRuns{std::max(situation_.run_bytes, situation_.width_bytes)};
    if (std::holds_alternative<Fragment>(cuda_.seen)) return;
    if (situation_.row_axis || situation_.parts > 1) {
      propose(RemedyKind::remap, situation_.row_axis ? Edit(edit::Pack{}) : Edit(edit::Regroup{}));
    } else if (for_cuda(RemedyKind::pack) || for_cuda(RemedyKind::transpose)) {
      propose(RemedyKind::pack, edit::Pack{});
    }
  }

  // Sizes and strides are often equal, and the wrong name would mislead, so it must be the only candidate.
  std::optional<python::Integer> argument_equal_to(int64_t value) const {
    std::vector<python::Integer> candidates = odd_integers(kernel_, block_.access.odd_in_pointers);
    if (std::ranges::count(candidates, value, &python::Integer::value) == 0) {
      for (const std::optional<python::Integer>& integer : kernel_.integers) {
        if (integer) candidates.push_back(*integer);
      }
    }
    std::erase_if(candidates, [&](const python::Integer& integer) { return integer.value != value; });
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  }

  void gaps() {
    const int64_t stretch = situation_.stretch_bytes;
    const int64_t own = block_.access.lanes_along > 1 ? block_.access.per_thread : 1;
    Strided& seen = diagnosis_.seen.emplace<Strided>();
    seen.step_bytes = stretch % (own * unit_) == 0 ? stretch / own : stretch;
    seen.parts = situation_.parts * seen.step_bytes / stretch;
    seen.dimension = dimension_with_stride(block_.array, seen.step_bytes);
    seen.dense_dimension = dimension_with_stride(block_.array, unit_);
    seen.stride = argument_equal_to(seen.step_bytes / unit_);
    const bool block_has_rows =
        std::ranges::count_if(block_.access.shape, [](int64_t extent) { return extent > 1; }) > 1;
    const bool takes_pairs = seen.parts == 2 && seen.step_bytes == 2 * unit_ && situation_.op != Op::atomic;
    seen.interleaved = takes_pairs || (seen.parts > 1 && !block_has_rows);
    if (takes_pairs) {
      const bool fits_vector = stretch > unit_ && stretch <= kWidestAccessBytes;
      return propose(RemedyKind::widen, fits_vector ? Edit(edit::Vectorize{static_cast<uint32_t>(stretch)})
                                                    : Edit(edit::Regroup{}));
    }
    if (seen.parts > 1 ||
        situation_.row_axis == Axis::thread_x) {  // The same program takes the next element.
      propose(block_has_rows ? RemedyKind::swap_axes : RemedyKind::remap, edit::Regroup{});
    } else if (situation_.row_axis) {
      // Triton goes through shared memory by itself where another access needs the other axis.
      const bool transposes = cuda_.cause == Cause::strided && for_cuda(RemedyKind::stage);
      propose(RemedyKind::remap, transposes ? Edit(edit::Regroup{true}) : Edit(edit::Pack{}));
    }
    const bool is_column = seen.dimension && seen.dense_dimension;
    if (is_column || seen.parts <= 1) {
      propose(is_column ? RemedyKind::transpose : RemedyKind::pack, edit::Pack{});
    }
  }

  const python::Kernel& kernel_;
  const Diagnosis cuda_;  // As it was for CUDA.
  const Situation& situation_;
  Diagnosis& diagnosis_;
  Block& block_;
  const int64_t unit_;  // The bytes of an element.
  const int64_t lane_step_bytes_;
};

}  // namespace

void adapt_lane_check(const python::Kernel& kernel, const Access& worst, Diagnosis& diagnosis) {
  Translator(kernel, worst, diagnosis).translate();
}

void adapt_launch_check(const python::Kernel& kernel, const Access* worst, Dim3 threads,
                        Diagnosis& diagnosis) {
  if (kernel.language != Language::triton) return;
  if (diagnosis.cause == Cause::bank_conflict) {
    diagnosis.seen = SharedLayout{};
    diagnosis.proposed.clear();
  }
  const auto* narrow = std::get_if<NarrowAccess>(&diagnosis.seen);
  if (narrow == nullptr || worst == nullptr) return;
  const Block& block = diagnosis.triton.emplace(facts_of(kernel, *worst, threads));
  const int64_t wide_bytes = block.width_bytes * narrow->factor;
  if (block.access.elements() * block.array.element_bytes / (block.warps * kWarpSize) <= block.width_bytes) {
    diagnosis.seen = SmallBlock{wide_bytes};
  } else {
    propose_vectors(wide_bytes, std::exchange(diagnosis.proposed, {}).front().edits, diagnosis);
  }
}

std::map<uint32_t, Diagnosis> narrow_operands(const python::Kernel& kernel, const Result& result) {
  std::map<uint32_t, Diagnosis> operands;
  for (uint32_t number = 0; number < result.accesses.size() && !kernel.blocks.empty(); ++number) {
    const Access& row = result.accesses[number];
    if (row.space != Space::global || row.op != Op::load || row.width_bytes >= kBankBytes || row.accepted) {
      continue;
    }
    Block block = facts_of(kernel, row, result.block);
    if (block.access.shape.size() < 2 || std::ranges::min(block.access.shape) < kKnownMultiple) continue;
    Diagnosis& diagnosis = operands[number] = {
        .situation = {.buffer = row.buffer}, .language = Language::triton, .triton = std::move(block)};
    propose_vectors(kWidestAccessBytes, {}, diagnosis);
  }
  return operands;
}

}  // namespace coalcheck::checks::triton
