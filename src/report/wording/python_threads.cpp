#include "report/wording/python_threads.h"

#include <fmt/format.h>

#include "report/wording/findings.h"
#include "report/wording/formulas.h"

namespace coalcheck::report {
namespace {

using fmt::format;
using python::Language;

std::string tuple_of(Dim3 block) {
  if (block.z > 1) return format("({}, {}, {})", block.x, block.y, block.z);
  return block.y > 1 ? format("({}, {})", block.x, block.y) : std::to_string(block.x);
}

// Those whose words name nothing of C++.
bool suits_any_language(Change change) {
  switch (change) {
    case Change::shift:
    case Change::pad_rows:
    case Change::split_fields:
    case Change::pack:
    case Change::store_transposed:
    case Change::sort_indices:
    case Change::close_up_lanes:
    case Change::whole_tiles:
    case Change::interleave: return true;
    default: return false;
  }
}

// Each of these two returns whether the language can express the change.
bool reword_for_numba(const Proposal& proposal, const Situation& situation, Remedy& remedy) {
  const std::string type = element_type(situation);
  const int64_t padded = kWarpSize + std::max<int64_t>(1, kBankBytes / element_bytes(situation));
  switch (proposal.change) {
    case Change::swap_axes:
      if (!std::get<edit::SwapAxes>(proposal.edits.front()).with_z) {
        remedy.code = "column, row = cuda.grid(2)  # was row, column";
      }
      return true;
    case Change::block_shape:
      remedy.code =
          format("kernel[blocks, {}](...)", tuple_of(std::get<edit::Reshape>(proposal.edits.front()).block));
      return true;
    case Change::interleave:
      remedy.code = format("for i in range(cuda.grid(1), {}.size, cuda.gridsize(1)):", identifier(situation));
      return true;
    case Change::warp_for_each_run:
      remedy.text = format(
          "Give each thread's run of {} to a whole warp: launch 32 times the threads, let the lanes take "
          "its elements in turn, and combine any sums with cuda.shfl_down_sync.",
          buffers_of(situation));
      remedy.code = "row = cuda.grid(1) // 32\nfor j in range(cuda.laneid, length, 32):";
      return true;
    case Change::stage_tile:
      remedy.code = format("tile = cuda.shared.array((32, {}), numba.{})", padded, type);
      return true;
    case Change::lanes_along_row:
    case Change::order_lanes:
    case Change::pair_lanes:
    case Change::combine_lanes:
    case Change::stage_slices:
    case Change::stage_window: return true;
    case Change::stage_records:
    case Change::stage_runs:
      remedy.text = format(
          "Copy each block's part of {} through a cuda.shared.array, with neighbouring threads on "
          "neighbouring elements, and let the threads take their own parts there.",
          buffers_of(situation));
      return true;
    case Change::pad_tile: {
      const auto& padding = std::get<edit::Pad>(proposal.edits.front());
      remedy.text = format("Lengthen each {} B row of this cuda.shared.array by {} B.", padding.row_bytes,
                           padding.padding_bytes);
      return true;
    }
    default: return suits_any_language(proposal.change);
  }
}

bool reword_for_warp(const Proposal& proposal, const Situation& situation, Remedy& remedy) {
  switch (proposal.change) {
    case Change::lanes_along_row:
      remedy.text = format(
          "The last index of wp.tid() changes from lane to lane. Use it as the last index of {}, and "
          "reorder the launch's dim to match.",
          buffers_of(situation));
      return true;
    case Change::warp_for_each_run:
      remedy.text = format(
          "Give each thread's run of {} to many threads: add a last dimension to the launch's dim, "
          "or load the run with wp.tile_load under wp.launch_tiled.",
          buffers_of(situation));
      return true;
    case Change::stage_tile:
      remedy.text = format(
          "Move {} in tiles, with wp.tile_load, wp.tile_transpose and wp.tile_store under "
          "wp.launch_tiled.",
          buffers_of(situation));
      return true;
    default: return situation.space == Space::global && suits_any_language(proposal.change);
  }
}

}  // namespace

void translate_for_threads(Language language, Situation situation, Finding& finding, std::span<Access> rows) {
  if (situation.space == Space::shared) {
    situation.buffer.clear();  // The compiler made that name up.
    finding.evidence = describe(situation, rows[finding.accesses.front()]);
  }
  finding.remedies.clear();
  for (const Proposal& proposal : situation.proposals) {
    Remedy remedy = to_remedy(proposal, situation);
    remedy.code.clear();
    if ((language == Language::numba ? reword_for_numba : reword_for_warp)(proposal, situation, remedy)) {
      finding.remedies.push_back(std::move(remedy));
    }
  }
  for (const uint32_t number : finding.accesses) {
    if (rows[number].verdict == Verdict::conflict_free) continue;
    rows[number].advice =
        finding.remedies.empty() ? no_remedy(situation, finding.cause) : finding.remedies.front().text;
  }
}

void reword_hidden_cost_for_threads(Language language, Finding& finding) {
  const bool is_numba = language == Language::numba;
  for (Remedy& remedy : finding.remedies) {
    if (finding.cause == Cause::narrow_access) {
      const uint32_t factor = std::get<edit::Coarsen>(remedy.edits.front()).factor;
      remedy.text = format(
          "Give each thread {0} neighbouring elements, by passing '{1}' as a view with a wider type, and "
          "launch 1/{0} of the threads.",
          factor, finding.buffer);
    } else if (finding.cause == Cause::same_address) {
      remedy.text =
          !is_numba ? "Sum each block's values first, with wp.tile and wp.tile_sum, and add the total with "
                      "wp.tile_atomic_add."
          : remedy.kind == RemedyKind::reduce_first
              ? "Combine the values of the lanes that share an address, as with cuda.shfl_down_sync, and let "
                "one of them update it."
              : "Gather the block's updates in a cuda.shared.array, and after cuda.syncthreads() apply each "
                "total once.";
    } else if (finding.cause == Cause::constant_divergence) {
      remedy.text = "Pass the table as an argument, so that L1 serves the lanes together.";
    } else if (finding.cause == Cause::local_memory) {
      remedy.text =
          "Keep fewer values in a thread, and index its own arrays only by constants, or in loops with "
          "constant bounds.";
    } else if (finding.cause != Cause::idle_lanes && finding.cause != Cause::low_occupancy) {
      continue;
    }
    if (remedy.kind == RemedyKind::more_warps && !remedy.code.empty()) {
      remedy.text =
          "Keep fewer values in a thread. The gain is that of a full SM, and so the most to hope for.";
    }
    const auto* shape = remedy.edits.empty() ? nullptr : std::get_if<edit::Reshape>(&remedy.edits.front());
    remedy.code = shape == nullptr ? ""
                  : is_numba       ? format("kernel[blocks, {}](...)", tuple_of(shape->block))
                                   : format("wp.launch(..., block_dim={})", shape->block.volume());
  }
  // Warp's two remedies for atomics are one.
  if (!is_numba && finding.cause == Cause::same_address && finding.remedies.size() > 1) {
    finding.remedies.resize(1);
  }
}

}  // namespace coalcheck::report
