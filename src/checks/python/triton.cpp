#include "checks/python/triton.h"

#include <algorithm>
#include <map>

#include "checks/python/triton_facts.h"
#include "checks/thresholds.h"
#include "report/wording/formulas.h"
#include "report/wording/triton.h"
#include "support/lists.h"
#include "support/numbers.h"

namespace coalcheck::checks {
namespace {

using Seen = triton::Situation::Kind;
using triton::kKnownMultiple;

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

triton::Situation facts_of(const python::Kernel& kernel, const Access& row, Dim3 threads) {
  const python::Array* array = kernel.array_in(row.buffer);
  triton::Situation seen{.array = array != nullptr
                                      ? *array
                                      : python::Array{.name = row.buffer, .element_bytes = row.width_bytes},
                         .block = block_of(kernel, row),
                         .width_bytes = row.width_bytes,
                         .warps = static_cast<int64_t>(threads.volume() / kWarpSize)};
  triton::Obstacles& obstacles = seen.obstacles;
  obstacles.bounds = odd_integers(kernel, seen.block.odd_in_mask);
  obstacles.strides = odd_integers(kernel, seen.block.odd_in_pointers);
  obstacles.odd_start = seen.array.offset_bytes % kKnownMultiple != 0;
  // Where one of them is a stride of the array, the others only choose the program's tile.
  const auto is_no_stride = [&](const python::Integer& integer) {
    return !dimension_with_stride(seen.array, integer.value * seen.array.element_bytes);
  };
  if (!std::ranges::all_of(obstacles.strides, is_no_stride)) std::erase_if(obstacles.strides, is_no_stride);
  obstacles.mask = !obstacles.bounds.empty() ||
                   (seen.block.masked_along && obstacles.strides.empty() && !obstacles.odd_start);
  return seen;
}

class Translator {
 public:
  Translator(const python::Kernel& kernel, const Situation& situation, const Access& worst)
      : kernel_(kernel),
        cuda_(situation),
        seen_(facts_of(kernel, worst, situation.block)),
        unit_(seen_.array.element_bytes),
        lane_step_bytes_(lane_step_bytes(worst)) {
    seen_.buffers = report::buffers_of(situation);
  }

  triton::Situation translate() {
    using enum Situation::Kind;
    if (cuda_.space == Space::shared) {
      seen_.kind = Seen::shared_layout;
    } else if (is_split_vector()) {
      seen_.kind = Seen::not_vectorised;
      seen_.wide_bytes = std::min<int64_t>(seen_.block.per_thread * unit_, kWidestAccessBytes);
      propose(triton::Change::vectorise, edit::Vectorize{static_cast<uint32_t>(seen_.wide_bytes)});
    } else if (cuda_.stretch_bytes == 0) {
      placement();
    } else if (cuda_.width_bytes > unit_ || (cuda_.lanes_per_stretch > 1 && cuda_.run_bytes > unit_)) {
      short_runs();
    } else {
      gaps();
    }
    return std::move(seen_);
  }

 private:
  void propose(triton::Change change, Edit edit) { seen_.proposals.push_back({change, {edit}}); }

  const Proposal* for_cuda(Change change) const {
    const auto found = std::ranges::find(cuda_.proposals, change, &Proposal::change);
    return found == cuda_.proposals.end() ? nullptr : &*found;
  }

  // Triton dealt each thread neighbouring elements, to move at once, and then had to move them one by one.
  bool is_split_vector() const {
    const int64_t own_bytes = seen_.block.per_thread * unit_;
    if (cuda_.op == Op::atomic || cuda_.width_bytes >= std::min<int64_t>(own_bytes, kWidestAccessBytes)) {
      return false;
    }
    if (seen_.block.lanes_along > 1) return lane_step_bytes_ == own_bytes;
    return cuda_.offsets_bytes.size() > 1 && cuda_.offsets_bytes[1] == cuda_.width_bytes;
  }

  void placement() {
    for (const Proposal& proposal : cuda_.proposals) {
      if (proposal.change == Change::sort_indices) propose(triton::Change::sort_indices, edit::Pack{});
      if (proposal.change == Change::warp_for_each_run) {
        propose(triton::Change::add_row_axis, edit::Regroup{});
      }
      if (proposal.change == Change::shift) {
        seen_.proposals.push_back({triton::Change::shift, proposal.edits});
      }
      if (proposal.change != Change::pad_rows || proposal.edits.empty()) continue;
      // A pitch that only fills sectors would still keep Triton from vectorising.
      if (const auto* padding = std::get_if<edit::Pad>(&proposal.edits.front())) {
        const auto multiple = std::max<uint64_t>(kSectorBytes, kKnownMultiple * unit_);
        propose(triton::Change::pad_rows,
                edit::Pad{padding->row_bytes, round_up(padding->row_bytes, multiple) - padding->row_bytes});
      }
    }
  }

  void short_runs() {
    seen_.kind = Seen::short_runs;
    seen_.step_bytes = cuda_.stretch_bytes;
    seen_.run_bytes = std::max(cuda_.run_bytes, cuda_.width_bytes);
    if (cuda_.kind == Situation::Kind::fragment) return;
    if (cuda_.row_axis || cuda_.parts > 1) {
      propose(triton::Change::lengthen_runs, cuda_.row_axis ? Edit(edit::Pack{}) : Edit(edit::Regroup{}));
    } else if (for_cuda(Change::pack) != nullptr || for_cuda(Change::store_transposed) != nullptr) {
      propose(triton::Change::pack, edit::Pack{});
    }
  }

  // Sizes and strides are often equal, and the wrong name would mislead, so only one candidate will do.
  std::optional<python::Integer> argument_equal_to(int64_t value) const {
    std::vector<python::Integer> candidates = odd_integers(kernel_, seen_.block.odd_in_pointers);
    if (std::ranges::count(candidates, value, &python::Integer::value) == 0) {
      for (const std::optional<python::Integer>& integer : kernel_.integers) {
        if (integer) candidates.push_back(*integer);
      }
    }
    std::erase_if(candidates, [&](const python::Integer& integer) { return integer.value != value; });
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  }

  void gaps() {
    const int64_t own = seen_.block.lanes_along > 1 ? seen_.block.per_thread : 1;
    seen_.step_bytes =
        cuda_.stretch_bytes % (own * unit_) == 0 ? cuda_.stretch_bytes / own : cuda_.stretch_bytes;
    seen_.parts = cuda_.parts * seen_.step_bytes / cuda_.stretch_bytes;
    seen_.dimension = dimension_with_stride(seen_.array, seen_.step_bytes);
    seen_.dense_dimension = dimension_with_stride(seen_.array, unit_);
    seen_.stride = argument_equal_to(seen_.step_bytes / unit_);
    const bool block_has_rows =
        std::ranges::count_if(seen_.block.shape, [](int64_t extent) { return extent > 1; }) > 1;
    const bool own_program_goes_on = seen_.parts > 1 || cuda_.row_axis == Axis::thread_x;
    seen_.kind = seen_.parts > 1 && !block_has_rows ? Seen::interleaved : Seen::strided;
    if (seen_.parts == 2 && seen_.step_bytes == 2 * unit_ && cuda_.op != Op::atomic) {
      seen_.kind = Seen::interleaved;
      const int64_t bytes = std::min<int64_t>(cuda_.stretch_bytes, kWidestAccessBytes);
      return propose(triton::Change::move_once, bytes > unit_ && cuda_.stretch_bytes == bytes
                                                    ? Edit(edit::Vectorize{static_cast<uint32_t>(bytes)})
                                                    : Edit(edit::Regroup{}));
    }
    if (own_program_goes_on) {
      propose(block_has_rows ? triton::Change::show_axis : triton::Change::add_row_axis, edit::Regroup{});
    } else if (cuda_.row_axis) {
      // Triton goes through shared memory by itself where another access needs the other axis.
      propose(triton::Change::add_row_axis,
              for_cuda(Change::stage_tile) != nullptr ? Edit(edit::Regroup{true}) : Edit(edit::Pack{}));
    }
    const bool is_column = seen_.dimension && seen_.dense_dimension;
    if (is_column || seen_.parts <= 1) {
      propose(is_column ? triton::Change::transpose : triton::Change::pack, edit::Pack{});
    }
  }

  const python::Kernel& kernel_;
  const Situation& cuda_;
  triton::Situation seen_;
  const int64_t unit_;  // The bytes of an element.
  const int64_t lane_step_bytes_;
};

void translate_narrow_access(const python::Kernel& kernel, const Result& result, Finding& finding) {
  Remedy& remedy = finding.remedies.front();
  triton::Situation seen = facts_of(kernel, result.accesses[finding.accesses.front()], result.block);
  seen.buffers = report::buffers_of({.buffer = finding.buffer, .other_buffers = finding.other_buffers});
  seen.wide_bytes = seen.width_bytes * std::get<edit::Coarsen>(remedy.edits.front()).factor;
  const int64_t own_bytes = seen.block.elements() * seen.array.element_bytes / (seen.warps * kWarpSize);
  const bool is_small = own_bytes <= seen.width_bytes;
  seen.kind = is_small ? Seen::small_block : Seen::not_vectorised;
  const Remedy words =
      report::to_remedy({is_small ? triton::Change::more_per_warp : triton::Change::vectorise}, seen);
  std::tie(remedy.text, remedy.code, remedy.changes_layout) =
      std::tie(words.text, words.code, words.changes_layout);
  finding.evidence = report::describe(seen);
}

// Triton copies the operands of tl.dot ahead of their use only if it can move at least 4 B at a time. The
// estimate doesn't model that, so it would call such a load harmless.
void note_narrow_operands(const python::Kernel& kernel, Result& result) {
  for (const Access& row : result.accesses) {
    if (row.space != Space::global || row.op != Op::load || row.width_bytes >= kBankBytes || row.accepted) {
      continue;
    }
    triton::Situation seen = facts_of(kernel, row, result.block);
    if (seen.block.shape.size() < 2 || std::ranges::min(seen.block.shape) < kKnownMultiple) continue;
    seen.kind = Seen::not_vectorised;
    seen.buffers = report::buffers_of({.buffer = row.buffer});
    seen.wide_bytes = kWidestAccessBytes;
    add_if_new(result.notes, report::describe_narrow_operand(row, seen));
  }
}

}  // namespace

void translate_for_triton(const python::Kernel& kernel, const Situation& situation, Finding& finding,
                          std::span<Access> rows) {
  const triton::Situation seen = Translator(kernel, situation, rows[finding.accesses.front()]).translate();
  if (seen.kind != Seen::as_lanes_show) finding.evidence = report::describe(seen);
  if (seen.kind == Seen::not_vectorised) finding.cause = Cause::chunk_per_thread;
  if (seen.kind == Seen::short_runs) finding.cause = Cause::runs;
  finding.remedies.clear();
  for (const triton::Proposal& proposal : seen.proposals) {
    finding.remedies.push_back(report::to_remedy(proposal, seen));
  }
  for (const uint32_t number : finding.accesses) {
    Access& row = rows[number];
    if (row.verdict == Verdict::conflict_free) continue;
    // One access alone looks like that to a field of a struct, of which Triton has none.
    if (row.cause == Cause::struct_field) row.cause = Cause::chunk_per_thread;
    if (!finding.remedies.empty()) {
      row.advice = finding.remedies.front().text;
    } else if (seen.kind == Seen::shared_layout || !situation.proposals.empty()) {
      row.advice = report::no_remedy(seen);
      row.fix = {};
    }
  }
}

void translate_hidden_costs_for_triton(const python::Kernel& kernel, Result& result) {
  if (result.estimate && result.estimate->doubt == Doubt::tensor_cores) note_narrow_operands(kernel, result);
  for (Finding& finding : result.findings) {
    if (finding.cause == Cause::narrow_access && !finding.accesses.empty() && !finding.remedies.empty()) {
      translate_narrow_access(kernel, result, finding);
    } else if (finding.cause == Cause::bank_conflict) {
      finding.evidence = report::describe(triton::Situation{.kind = Seen::shared_layout});
      finding.remedies.clear();
    } else if (finding.cause == Cause::chunk_per_thread && finding.remedies.empty() && !finding.accepted) {
      // Triton dealt out those elements, so no author could guess the cure, and a limit on excess asks for
      // it.
      add_if_new(result.notes, report::cure_all_the_same(finding, result.accesses[finding.accesses.front()]));
    } else {
      report::reword_hidden_cost_for_triton(result, finding);
    }
  }
}

}  // namespace coalcheck::checks
