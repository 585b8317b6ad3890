// The remedies that several causes share: what to do, and what to type.
#include <algorithm>
#include <stdexcept>

#include "report/wording/words.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

// CUDA's vector of so many bytes of an element type, or else one of plain words.
std::string vector_type(const Declaration& declaration, int64_t bytes) {
  constexpr std::array kHaveVectors = {"char",      "unsigned char",      "short", "unsigned short",
                                       "int",       "unsigned int",       "long",  "unsigned long",
                                       "long long", "unsigned long long", "float", "double"};
  const std::string type = declaration.type == "signed char" ? "char" : declaration.type;
  const int64_t count = declaration.element_bytes == 0 ? 0 : bytes / declaration.element_bytes;
  if (std::ranges::count(kHaveVectors, type) != 0 && count <= 4) {
    return format("{}{}", replace_all(replace_all(type, "unsigned", "u"), " ", ""), count);
  }
  if (count == 2 && declaration.type == "__half") return "half2";
  if (count == 2 && declaration.type == "__nv_bfloat16") return "__nv_bfloat162";
  return bytes == 16 ? "uint4" : bytes == 8 ? "uint2" : bytes == 4 ? "unsigned" : "unsigned short";
}

Advice lanes_along_row(const Context& c) {
  if (c.is(Language::warp)) {
    return {
        format("The last index of wp.tid() changes from lane to lane. Use it as the last index of {}, and "
               "reorder the launch's dim to match.",
               c.buffers)};
  }
  const int64_t run = c.situation.run_bytes;
  if (run > c.situation.width_bytes && c.situation.index &&
      c.situation.index->step(c.situation.row_axis.value_or(checks::Axis::block_x)) == run) {
    return {
        format("Make each block's tile of {} wider and less tall, so that at least {} neighbouring lanes "
               "take neighbouring elements.",
               c.buffers, kSectorBytes / c.situation.width_bytes)};
  }
  const char* now = c.situation.row_axis == checks::Axis::thread_x
                        ? "the warp's number"
                        : axis_name(c.situation.row_axis.value_or(checks::Axis::block_x));
  return {
      format("Put the lanes along the rows of {}: let threadIdx.x pick what {} picks now, and give what it "
             "picks now to the blocks or to a loop.",
             c.buffers, now)};
}

Advice warp_for_each_run(const Context& c) {
  if (c.is(Language::numba)) {
    return {
        .text = format("Give each thread's run of {} to a whole warp: launch 32 times the threads, let the "
                       "lanes take its elements in turn, and combine any sums with cuda.shfl_down_sync.",
                       c.buffers),
        .python_code = "row = cuda.grid(1) // 32\nfor j in range(cuda.laneid, length, 32):"};
  }
  if (c.is(Language::warp)) {
    return {
        format("Give each thread's run of {} to many threads: add a last dimension to the launch's dim, or "
               "load the run with wp.tile_load under wp.launch_tiled.",
               c.buffers)};
  }
  if (c.situation.index && !c.situation.index->x_spans_blocks && c.situation.grid.x > 1 &&
      c.situation.block.x > kWarpSize) {
    return {
        format(
            "If the elements of a thread's run of {} can be taken in any order, let the block's warps take "
            "its runs in turn, with the lanes along each, and combine any sums with __shfl_down_sync.",
            c.buffers),
        "for (int row = threadIdx.x / 32; row < rows; row += blockDim.x / 32)  // was threadIdx.x\n"
        "  for (int j = threadIdx.x % 32; j < length; j += 32) …"};
  }
  return {format("If the elements of a thread's run of {} can be taken in any order, give the run to a whole "
                 "warp: launch 32 times the threads, let the lanes take its elements in turn, and combine "
                 "any sums with __shfl_down_sync.",
                 c.buffers),
          format("const size_t row = (size_t(blockIdx.x) * blockDim.{0} + threadIdx.{0}) / 32;\nfor (int j = "
                 "threadIdx.{0} % 32; j < length; j += 32) …",
                 lanes_axis(c))};
}

Advice vectors(const Remedy& remedy, const Context& c) {
  const int64_t bytes = find_edit<edit::Vectorize>(remedy.edits)->width_bytes;
  const Declaration& declaration = c.situation.declaration;
  const std::string vector = vector_type(declaration, bytes);
  const int64_t count =
      std::max<int64_t>(1, (c.situation.parts * c.situation.width_bytes + bytes - 1) / bytes);
  const bool both = (c.situation.loads && c.situation.stores) || !c.situation.other_buffers.empty();
  const std::string what = both ? "access" : c.situation.loads ? "load" : "store";
  const bool one = count == 1 && c.situation.use_is_exact;
  const std::string number = !c.situation.use_is_exact ? "" : one ? "one " : format("{} ", count);
  // Where the code takes parts of elements, as through a cast to char, it counts in those.
  const int64_t part = std::min(c.unit, c.situation.width_bytes);
  const int64_t each = bytes / part;
  const std::string parts = part == c.unit ? "elements" : part == 1 ? "bytes" : format("{} B parts", part);
  const std::string accesses = one ? what : what + (both ? "es" : "s");
  return {format("Move each thread's elements of {} in {}{} {} of {} B. The pointer must be aligned to that.",
                 c.buffers, number, vector, accesses, bytes),
          format("reinterpret_cast<{}{}*>({})[i / {}]  // {} i to i + {}", c.situation.stores ? "" : "const ",
                 vector, c.name, each, parts, each - 1)};
}

Advice coarsen(const Remedy& remedy, const Context& c) {
  const uint32_t factor = find_edit<edit::Coarsen>(remedy.edits)->factor;
  return {format("Give each thread the work of {0} neighbouring ones, move its {1} B of {2} as {3} words, "
                 "and launch 1/{0} of the threads.",
                 factor, factor * c.situation.stretch_bytes, c.buffers, c.situation.parts),
          format("reinterpret_cast<{}unsigned*>({})[{} * t + j]  // j = 0 to {}",
                 c.situation.stores ? "" : "const ", c.name, c.situation.parts, c.situation.parts - 1)};
}

Advice stage_records(const Context& c) {
  const int64_t block_bytes = c.situation.block.x / c.situation.lanes_per_stretch * c.situation.stretch_bytes;
  const int64_t words = block_bytes / kBankBytes;
  const std::string loop = format("for (int word = threadIdx.x; word < {}; word += blockDim.x)", words);
  const std::string global = format("reinterpret_cast<{}int*>({})[size_t(blockIdx.x) * {} + word]",
                                    c.situation.stores ? "" : "const ", c.name, words);
  std::string code = format("__shared__ __align__(16) int words[{}];\n", words);
  // Bytes that aren't written must come back as they were.
  if (c.situation.loads || c.situation.used_bytes < c.situation.stretch_bytes) {
    code += format("{}\n  words[word] = {};\n__syncthreads();\n", loop, global);
  }
  code += format("{0}* staged = reinterpret_cast<{0}*>(words);  // the block's part of {1}", c.type, c.name);
  if (c.situation.stores) code += format("\n…\n__syncthreads();\n{}\n  {} = words[word];", loop, global);
  std::string text = format(
      "Stage each block's {} B of {} through shared memory as words, and let the threads take their parts "
      "there.",
      block_bytes, c.buffers);
  if (c.situation.buffer_bytes % block_bytes != 0) {
    text += " In the last block, stop at the end of the data, and let no thread return before a barrier.";
  }
  if (c.situation.declaration.kind == Declaration::Kind::library_record) {
    text += " The type is a library's, so it can't be split, but a smaller one may do.";
  }
  return {text, code, "", MemoryPrice{Space::shared, 0, static_cast<uint64_t>(block_bytes)}};
}

Advice stage_runs(const Context& c) {
  return {
      format("Stage {} through a tile in shared memory: let neighbouring lanes move whole rows between it "
             "and global memory, and {} there{}.",
             c.buffers, c.situation.op == Op::load ? "read the pieces from" : "write the pieces",
             std::holds_alternative<checks::Fragment>(c.diagnosis.seen)
                 ? (c.situation.op == Op::load ? ", as with ldmatrix" : ", as with stmatrix")
                 : "")};
}

Advice stage(const Remedy& remedy, const Context& c) {
  Advice advice = find_edit<edit::StageWords>(remedy.edits) != nullptr ? stage_records(c) : stage_runs(c);
  if (c.is(Language::numba)) {
    advice.text = format(
        "Copy each block's part of {} through a cuda.shared.array, with neighbouring threads on neighbouring "
        "elements, and let the threads take their own parts there.",
        c.buffers);
  }
  return advice;
}

}  // namespace

Advice common_advice(const Remedy& remedy, const Context& c) {
  switch (remedy.kind) {
    case RemedyKind::widen:
      return find_edit<edit::Vectorize>(remedy.edits) != nullptr ? vectors(remedy, c) : coarsen(remedy, c);
    case RemedyKind::stage: return stage(remedy, c);
    case RemedyKind::remap:
      return find_edit<edit::Pack>(remedy.edits) != nullptr ? lanes_along_row(c) : warp_for_each_run(c);
    case RemedyKind::split_fields:
      return {format(
          "Keep an array for each field of {}, so that neighbouring threads take neighbouring elements.",
          c.buffers)};
    case RemedyKind::pack:
      return {format(
          "Store the elements of {} that are used side by side, so that neighbouring lanes are {} B apart.",
          c.buffers, c.situation.width_bytes)};
    case RemedyKind::transpose:
      return {
          format("Store {} transposed, so that neighbouring threads take neighbouring elements.", c.buffers)};
    default: throw std::logic_error(format("the remedy '{}' has no wording", name_of(remedy.kind)));
  }
}

Advice stage_tile(const Context& c) {
  const int64_t length = kWarpSize + std::max<int64_t>(1, kBankBytes / c.unit);
  return {c.is(Language::warp)
              ? format("Move {} in tiles, with wp.tile_load, wp.tile_transpose and wp.tile_store under "
                       "wp.launch_tiled.",
                       c.buffers)
              : format("Stage the data through a tile in shared memory: write tile[y][x], synchronise, and "
                       "read tile[x][y], so that threadIdx.x walks along the rows of {} too.",
                       c.buffers),
          format("__shared__ {} tile[32][{}];", c.type, length),
          c.is(Language::numba) ? format("tile = cuda.shared.array((32, {}), numba.{})", length, c.type) : "",
          MemoryPrice{Space::shared, 0, static_cast<uint64_t>(kWarpSize * length * c.unit)}};
}

// Kokkos, for one, lays a block's threads along y.
char lanes_axis(const Context& c) { return c.situation.block.x == 1 && c.situation.block.y > 1 ? 'y' : 'x'; }

std::string aligned_struct(uint64_t bytes, const Context& c) {
  const std::string bare = c.type.substr(0, c.type.find('<'));
  return format("struct alignas({}) {} {{ … }};", bytes, bare.substr(bare.rfind(':') + 1));
}

std::string launch_in_python(Dim3 block, const Context& c) {
  if (c.is(Language::warp)) return format("wp.launch(..., block_dim={})", block.volume());
  if (!c.is(Language::numba)) return "";
  return format("kernel[blocks, {}](...)",
                block.y * block.z > 1 ? format("({})", extents(block)) : extents(block));
}

std::optional<MemoryPrice> price_of(const edit::Pad& padding, const Context& c) {
  const uint64_t before = c.situation.buffer_bytes;
  if (before == 0) return std::nullopt;
  const uint64_t rows = (before + padding.row_bytes - 1) / padding.row_bytes;
  return MemoryPrice{c.situation.space, rows * padding.row_bytes,
                     rows * (padding.row_bytes + padding.padding_bytes)};
}

}  // namespace coalcheck::report
