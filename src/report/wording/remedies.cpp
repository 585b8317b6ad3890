// What to do, and what to type. A remedy's numbers come from its edits, so the words say what was tried.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "report/wording/findings.h"
#include "report/wording/formulas.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

using fmt::format;
using enum RemedyKind;

constexpr bool kKeepsLayout = false;
constexpr bool kChangesLayout = true;

// CUDA's vector of so many bytes of an element type, or else one of plain words.
std::string vector_type(const Declaration& declaration, int64_t bytes) {
  static const std::map<std::string_view, std::string_view> kStems = {{"char", "char"},
                                                                      {"signed char", "char"},
                                                                      {"unsigned char", "uchar"},
                                                                      {"short", "short"},
                                                                      {"unsigned short", "ushort"},
                                                                      {"int", "int"},
                                                                      {"unsigned int", "uint"},
                                                                      {"long", "long"},
                                                                      {"unsigned long", "ulong"},
                                                                      {"long long", "longlong"},
                                                                      {"unsigned long long", "ulonglong"},
                                                                      {"float", "float"},
                                                                      {"double", "double"}};
  const int64_t count = declaration.element_bytes == 0 ? 0 : bytes / declaration.element_bytes;
  const auto stem = kStems.find(declaration.type);
  if (stem != kStems.end() && count <= 4) return format("{}{}", stem->second, count);
  if (count == 2 && declaration.type == "__half") return "half2";
  if (count == 2 && declaration.type == "__nv_bfloat16") return "__nv_bfloat162";
  return bytes == 16 ? "uint4" : bytes == 8 ? "uint2" : bytes == 4 ? "unsigned" : "unsigned short";
}

class Writer {
 public:
  Writer(const Proposal& proposal, const Situation& situation)
      : proposal_(proposal),
        situation_(situation),
        name_(identifier(situation)),
        buffers_(buffers_of(situation)),
        type_(element_type(situation)),
        unit_(element_bytes(situation)),
        size_(situation.stretch_bytes) {}

  Remedy write() const {
    switch (proposal_.change) {
      case Change::shift: return shift_start();
      case Change::pad_rows: return pad_rows();
      case Change::pad_record: return pad_record();
      case Change::split_fields: return split();
      case Change::pack:
        return {pack, kChangesLayout,
                format("Store the elements of {} that are used side by side, so that neighbouring lanes are "
                       "{} B apart.",
                       buffers_, situation_.width_bytes)};
      case Change::store_transposed:
        if (situation_.kind == Situation::Kind::unused_gaps && !situation_.row_axis) {
          return {transpose, kChangesLayout,
                  format("These elements are one column of {}. Keep that column in an array of its own, or "
                         "store the whole transposed.",
                         buffers_)};
        }
        return {transpose, kChangesLayout,
                format("Store {} transposed, so that neighbouring threads take neighbouring elements.",
                       buffers_)};
      case Change::sort_indices:
        return {sort, kChangesLayout,
                format("If the order of the work is free, sort or bucket it by its index into {}, so that a "
                       "warp's lanes share 32 B sectors. Otherwise the waste is inherent.",
                       buffers_)};
      case Change::block_shape: return reshape();
      case Change::swap_axes: return swap();
      case Change::lanes_along_row: return lanes_along_row();
      case Change::interleave: return deal_out();
      case Change::warp_for_each_run: return warp_for_each_run();
      case Change::close_up_lanes:
        return situation_.space == Space::shared
                   ? Remedy{remap, kKeepsLayout, "Give the work to neighbouring threads."}
                   : Remedy{remap, kChangesLayout,
                            format("Give the work to neighbouring threads, and keep their elements of {} "
                                   "side by side.",
                                   buffers_)};
      case Change::keep_in_step:
        return {remap, kKeepsLayout,
                "Give all lanes the same number of iterations, and test the bound inside the loop. Or keep "
                "the loop from being unrolled.",
                "#pragma unroll 1"};
      case Change::whole_tiles:
        return {remap, kKeepsLayout,
                format("Make the tile, without its halo, a multiple of {} elements wide.",
                       kSectorBytes / situation_.width_bytes)};
      case Change::order_lanes: return order_lanes();
      case Change::pair_lanes:
        return {
            remap, kKeepsLayout,
            "Give each word to pairs of neighbouring lanes, so that they take words 0, 0, 1, 1 and so on.",
            format("const int which = threadIdx.x / 2 % {};", situation_.parts)};
      case Change::widen: return vectors();
      case Change::coarsen: return coarsen();
      case Change::combine_lanes:
        return {reduce_first, kKeepsLayout,
                "Combine the values of the lanes at one address within the warp, and let one of them update "
                "it. Or keep several copies of the counters."};
      case Change::stage_tile: return stage_tile();
      case Change::stage_records: return stage_records();
      case Change::stage_slices: return stage_slices();
      case Change::stage_runs:
        return {stage, kKeepsLayout,
                format("Stage {} through a tile in shared memory: let neighbouring lanes move whole rows "
                       "between it and global memory, and {} there{}.",
                       buffers_, situation_.op == Op::load ? "read the pieces from" : "write the pieces",
                       situation_.kind == Situation::Kind::fragment
                           ? (situation_.op == Op::load ? ", as with ldmatrix" : ", as with stmatrix")
                           : "")};
      case Change::stage_window:
        return {stage, kKeepsLayout,
                format("Load the block's window of {} into shared memory once, from a multiple of 32 B, and "
                       "slide over that.",
                       buffers_)};
      case Change::stage_words:
        return {stage, kKeepsLayout,
                format("Let lane k move word k of an aligned segment of {}, in words of at least 4 B, and "
                       "share the data out through shared memory.",
                       buffers_)};
      case Change::pad_tile: return pad_tile();
      case Change::swizzle_tile: return swizzle_tile();
      case Change::keep_sectors_whole: break;
    }
    return {swizzle, kKeepsLayout,
            "Keep a sector's halves together in shared memory: align the tile to 32 B, and swizzle its rows "
            "or pad them by a multiple of 32 B. Or copy with cp.async.ca, which goes through L1."};
  }

 private:
  template <class Kind>
  const Kind* find() const {
    for (const Edit& edit : proposal_.edits) {
      if (const Kind* found = std::get_if<Kind>(&edit)) return found;
    }
    return nullptr;
  }

  // "1024 B (256 elements)"
  std::string amount(int64_t bytes) const {
    if (situation_.declaration.element_bytes == 0 && situation_.declaration.is_struct()) {
      return format("{} B", bytes);
    }
    return bytes % unit_ != 0 || unit_ == 1
               ? format("{} B", bytes)
               : format("{} B ({} element{})", bytes, bytes / unit_, bytes == unit_ ? "" : "s");
  }

  std::optional<MemoryPrice> price_of(const edit::Pad& padding) const {
    const uint64_t before = situation_.buffer_bytes;
    if (before == 0) return std::nullopt;
    const uint64_t rows = (before + padding.row_bytes - 1) / padding.row_bytes;
    return MemoryPrice{situation_.space, rows * padding.row_bytes,
                       rows * (padding.row_bytes + padding.padding_bytes)};
  }

  // Adds the padding and the shift that go with a change.
  void add_placement(const char* verb, Remedy& remedy) const {
    if (const auto* padding = find<edit::Pad>()) {
      const auto pitch = static_cast<int64_t>(padding->row_bytes + padding->padding_bytes);
      remedy.text += format("{} each row of {} from {} B to a pitch of {}.", verb, buffers_,
                            padding->row_bytes, amount(pitch));
      if (pitch % unit_ == 0 && !situation_.declaration.is_struct()) {
        remedy.code += format("{}const int pitch = {};", remedy.code.empty() ? "" : "\n", pitch / unit_);
      }
      remedy.changes_layout = true;
      remedy.price = price_of(*padding);
    }
    if (const auto* move = find<edit::Shift>()) {
      remedy.text += format(" Also move the start up by {}.", amount(move->bytes));
      remedy.changes_layout = true;
    }
  }

  Remedy shift_start() const {
    const int64_t bytes = find<edit::Shift>()->bytes;
    Remedy remedy{shift, kChangesLayout,
                  format("Move the start of {} up by {}, so that each warp's first element starts a sector.",
                         buffers_, amount(bytes))};
    if (bytes % unit_ == 0 && situation_.declaration.element_bytes != 0) {
      remedy.code = format("{} += {};  // after allocating that much more", name_, bytes / unit_);
      if (!situation_.other_buffers.empty()) remedy.code += ", and likewise for the others";
    }
    return remedy;
  }

  Remedy pad_rows() const {
    Remedy remedy{pad};
    add_placement("Pad", remedy);
    return remedy;
  }

  Remedy reshape() const {
    const Dim3 block = find<edit::Reshape>()->block;
    Remedy remedy{
        block_shape, kKeepsLayout,
        format(
            "Use blockDim.x = {}, so that the rows of a warp are whole sectors, and size the grid to match.",
            block.x),
        block.z > 1   ? format("dim3 block({}, {}, {});", block.x, block.y, block.z)
        : block.y > 1 ? format("dim3 block({}, {});", block.x, block.y)
                      : format("dim3 block({});", block.x)};
    add_placement(" Also pad", remedy);
    return remedy;
  }

  Remedy pad_record() const {
    const edit::Pad& padding = *find<edit::Pad>();
    const uint64_t padded = padding.row_bytes + padding.padding_bytes;
    Remedy remedy{
        pad, kChangesLayout,
        format("Pad the record from {0} to {1} B, and move it whole in one access. That is {2:.0f}% more "
               "traffic to DRAM on {3}",
               size_, padded, 100.0 * static_cast<double>(padding.padding_bytes) / static_cast<double>(size_),
               buffers_)};
    remedy.price = price_of(padding);
    remedy.text += remedy.price ? format(": {} and not {}.", format_bytes(remedy.price->after_bytes),
                                         format_bytes(remedy.price->before_bytes))
                                : ".";
    remedy.code = situation_.declaration.kind == Declaration::Kind::vector
                      ? format("{}4* {};", type_.substr(0, type_.size() - 1), name_)
                      : aligned_struct(padded);
    return remedy;
  }

  std::string aligned_struct(uint64_t bytes) const {
    const std::string bare = type_.substr(0, type_.find('<'));
    return format("struct alignas({}) {} {{ … }};", bytes, bare.substr(bare.rfind(':') + 1));
  }

  Remedy split() const {
    if (situation_.kind == Situation::Kind::own_elements) {
      return {split_fields, kChangesLayout,
              format("Store {} in planes: first every thread's first element, then every thread's second, "
                     "and so on.",
                     buffers_),
              format("{}[j * threads + t]  // element j of thread t", name_)};
    }
    return {
        split_fields, kChangesLayout,
        format("Keep an array for each field of {}, so that neighbouring threads take neighbouring elements.",
               buffers_)};
  }

  Remedy swap() const {
    const char* other = find<edit::SwapAxes>()->with_z ? "z" : "y";
    return {swap_axes, kKeepsLayout,
            format("Swap the axes: take the index that now comes from {0} from x, and the one that comes "
                   "from x from {0}. Keep the block's shape, and size the grid to match.",
                   other),
            format("column = blockIdx.x * blockDim.x + threadIdx.x;  // was from {0}\nrow = blockIdx.{0} * "
                   "blockDim.{0} + threadIdx.{0};  // was from x",
                   other)};
  }

  Remedy lanes_along_row() const {
    const int64_t run = situation_.run_bytes;
    if (run > situation_.width_bytes && situation_.index &&
        situation_.index->step(situation_.row_axis.value_or(Axis::block_x)) == run) {
      return {remap, kKeepsLayout,
              format("Make each block's tile of {} wider and less tall, so that at least {} neighbouring "
                     "lanes take neighbouring elements.",
                     buffers_, kSectorBytes / situation_.width_bytes)};
    }
    const char* now = situation_.row_axis == Axis::thread_x
                          ? "the warp's number"
                          : axis_name(situation_.row_axis.value_or(Axis::block_x));
    return {remap, kKeepsLayout,
            format("Put the lanes along the rows of {}: let threadIdx.x pick what {} picks now, and give "
                   "what it picks now to the blocks or to a loop.",
                   buffers_, now)};
  }

  Remedy order_lanes() const {
    const std::string text = format("Let neighbouring lanes take neighbouring words of {}.", buffers_);
    const bool has_own_row = situation_.index && situation_.index->step(Axis::visit).value_or(0) != 0;
    if (!has_own_row) {
      return {remap, kKeepsLayout,
              text + " In a reduction, that means adding element t + s to element t, as s halves."};
    }
    return {remap, kKeepsLayout, text + " If each thread has a row there, store the rows as columns.",
            format("{0}[j * threads + t]  // was {0}[t * length + j]", name_)};
  }

  // Kokkos, for one, lays a block's threads along y.
  char lanes_axis() const { return situation_.block.x == 1 && situation_.block.y > 1 ? 'y' : 'x'; }

  Remedy deal_out() const {
    return {interleave, kKeepsLayout,
            format("If any thread may take any element of {}, interleave the threads: in each step, let a "
                   "block's threads take neighbouring elements.",
                   buffers_),
            format("for (int j = 0; j < {0}; ++j) {{\n  const size_t i = (size_t(blockIdx.x) * {0} + j) * "
                   "blockDim.{1} + threadIdx.{1};  // was {0} * t + j",
                   size_ / situation_.width_bytes, lanes_axis())};
  }

  Remedy warp_for_each_run() const {
    if (situation_.index && !situation_.index->x_spans_blocks && situation_.grid.x > 1 &&
        situation_.block.x > kWarpSize) {
      return {
          remap, kKeepsLayout,
          format(
              "If the elements of a thread's run of {} can be taken in any order, let the block's warps take "
              "its runs in turn, with the lanes along each, and combine any sums with __shfl_down_sync.",
              buffers_),
          "for (int row = threadIdx.x / 32; row < rows; row += blockDim.x / 32)  // was threadIdx.x\n"
          "  for (int j = threadIdx.x % 32; j < length; j += 32) …"};
    }
    return {
        remap, kKeepsLayout,
        format("If the elements of a thread's run of {} can be taken in any order, give the run to a whole "
               "warp: launch 32 times the threads, let the lanes take its elements in turn, and combine any "
               "sums with __shfl_down_sync.",
               buffers_),
        format("const size_t row = (size_t(blockIdx.x) * blockDim.{0} + threadIdx.{0}) / 32;\nfor (int j = "
               "threadIdx.{0} % 32; j < length; j += 32) …",
               lanes_axis())};
  }

  Remedy vectors() const {
    const int64_t bytes = find<edit::Vectorize>()->width_bytes;
    const Declaration& declaration = situation_.declaration;
    if (declaration.kind == Declaration::Kind::record && situation_.kind == Situation::Kind::records) {
      return {widen, kKeepsLayout,
              format("Align the record of {1} to {0} B, which leaves its size as it is, and load or store it "
                     "whole, through a local variable. It then moves {0} B at a time.",
                     bytes, buffers_),
              aligned_struct(bytes)};
    }
    const std::string vector = vector_type(declaration, bytes);
    const int64_t count =
        std::max<int64_t>(1, (situation_.parts * situation_.width_bytes + bytes - 1) / bytes);
    const bool both = (situation_.loads && situation_.stores) || !situation_.other_buffers.empty();
    const char* what = both ? "access" : situation_.loads ? "load" : "store";
    const bool one = count == 1 && situation_.use_is_exact;
    const std::string number = !situation_.use_is_exact ? "" : one ? "one " : format("{} ", count);
    // Where the code takes parts of elements, as through a cast to char, it counts in those.
    const int64_t part = std::min(unit_, situation_.width_bytes);
    const int64_t each = bytes / part;
    const std::string parts = part == unit_ ? "elements" : part == 1 ? "bytes" : format("{} B parts", part);
    return {
        widen, kKeepsLayout,
        format("Move each thread's elements of {} in {}{} {}{} of {} B. The pointer must be aligned to that.",
               buffers_, number, vector, what,
               one    ? ""
               : both ? "es"
                      : "s",
               bytes),
        format("reinterpret_cast<{}{}*>({})[i / {}]  // {} i to i + {}", situation_.stores ? "" : "const ",
               vector, name_, each, parts, each - 1)};
  }

  Remedy coarsen() const {
    const uint32_t factor = find<edit::Coarsen>()->factor;
    return {widen, kKeepsLayout,
            format("Give each thread the work of {0} neighbouring ones, move its {1} B of {2} as {3} words, "
                   "and launch 1/{0} of the threads.",
                   factor, factor * size_, buffers_, situation_.parts),
            format("reinterpret_cast<{}unsigned*>({})[{} * t + j]  // j = 0 to {}",
                   situation_.stores ? "" : "const ", name_, situation_.parts, situation_.parts - 1)};
  }

  Remedy stage_tile() const {
    const int64_t padding = std::max<int64_t>(1, kBankBytes / unit_);
    return {stage, kKeepsLayout,
            format("Stage the data through a tile in shared memory: write tile[y][x], synchronise, and read "
                   "tile[x][y], so that threadIdx.x walks along the rows of {} too.",
                   buffers_),
            format("__shared__ {} tile[32][{}];", type_, 32 + padding),
            MemoryPrice{Space::shared, 0, static_cast<uint64_t>(32 * (32 + padding) * unit_)}};
  }

  Remedy stage_slices() const {
    const int64_t unit = situation_.declaration.element_bytes != 0 ? unit_ : situation_.width_bytes;
    const int64_t length = kWarpSize + std::max<int64_t>(1, kBankBytes / unit);
    const int64_t rows = situation_.block.x;
    return {
        stage, kKeepsLayout,
        format("Go through the block's rows of {} 32 elements at a time. Let the lanes of a warp move one "
               "row's 32 between global and shared memory, and let each thread work on its own row there.",
               buffers_),
        format("__shared__ {} slice[{}][{}];", situation_.declaration.element_bytes != 0 ? type_ : "T", rows,
               length),
        MemoryPrice{Space::shared, 0, static_cast<uint64_t>(rows * length * unit)}};
  }

  Remedy stage_records() const {
    const int64_t block_bytes = situation_.block.x / situation_.lanes_per_stretch * size_;
    const int64_t words = block_bytes / kBankBytes;
    const std::string loop = format("for (int word = threadIdx.x; word < {}; word += blockDim.x)", words);
    const std::string global = format("reinterpret_cast<{}int*>({})[size_t(blockIdx.x) * {} + word]",
                                      situation_.stores ? "" : "const ", name_, words);
    std::string code = format("__shared__ __align__(16) int words[{}];\n", words);
    // Bytes that aren't written must come back as they were.
    if (situation_.loads || situation_.used_bytes < size_) {
      code += format("{}\n  words[word] = {};\n__syncthreads();\n", loop, global);
    }
    code += format("{0}* staged = reinterpret_cast<{0}*>(words);  // the block's part of {1}", type_, name_);
    if (situation_.stores) code += format("\n…\n__syncthreads();\n{}\n  {} = words[word];", loop, global);
    std::string text = format(
        "Stage each block's {} B of {} through shared memory as words, and let the threads take their parts "
        "there.",
        block_bytes, buffers_);
    if (situation_.buffer_bytes % block_bytes != 0) {
      text += " In the last block, stop at the end of the data, and let no thread return before a barrier.";
    }
    if (situation_.declaration.kind == Declaration::Kind::library_record) {
      text += " The type is a library's, so it can't be split, but a smaller one may do.";
    }
    return {stage, kKeepsLayout, text, code,
            MemoryPrice{Space::shared, 0, static_cast<uint64_t>(block_bytes)}};
  }

  Remedy pad_tile() const {
    const edit::Pad& padding = *find<edit::Pad>();
    const auto row = static_cast<int64_t>(padding.row_bytes);
    const auto extra = static_cast<int64_t>(padding.padding_bytes);
    Remedy remedy{pad, kKeepsLayout,
                  format("Pad each row of {} from {} B by {}.", buffers_, row, amount(extra)), "",
                  price_of(padding)};
    if (situation_.declaration.kind == Declaration::Kind::record) {
      remedy.text = format("Lengthen each {} B record of {} by {} B.", row, buffers_, extra);
      remedy.code = format("struct {} {{ … char padding[{}]; }};", type_, extra);
      return remedy;
    }
    std::vector<std::string> extents = situation_.declaration.extents;
    if (extra % unit_ != 0 || row % unit_ != 0) return remedy;
    if (extents.size() > 1) {
      const bool plain = extents.back().find_first_of("<>?&|^") == std::string::npos;
      extents.back() =
          format("{}{}{} + {}", plain ? "" : "(", extents.back(), plain ? "" : ")", extra / unit_);
      remedy.code = format("__shared__ {} {}[{}];", type_, name_, fmt::join(extents, "]["));
    } else {
      remedy.text =
          format("Leave {} unused after every {} of {}, in all its accesses, and lengthen it to match.",
                 amount(extra), amount(row), buffers_);
      remedy.code = format("{0}[i + i / {1}{2}]  // was {0}[i]", name_, row / unit_,
                           extra == unit_ ? "" : format(" * {}", extra / unit_));
    }
    return remedy;
  }

  Remedy swizzle_tile() const {
    const edit::Swizzle& edit = *find<edit::Swizzle>();
    const bool has_rows = situation_.declaration.extents.size() > 1;
    const int64_t unit = std::min<int64_t>(unit_, edit.piece_bytes);
    const int64_t divisor = int64_t{edit.rows_per_step} * (has_rows ? 1 : edit.row_bytes / unit);
    const std::string mask =
        format("{}{} % {}{}", has_rows ? "row" : "i", divisor == 1 ? "" : format(" / {}", divisor),
               edit.steps, edit.piece_bytes == unit ? "" : format(" * {}", edit.piece_bytes / unit));
    return {swizzle, kKeepsLayout,
            format("Swizzle the {} B pieces of each {} B row of {}, in all its accesses.{}", edit.piece_bytes,
                   edit.row_bytes, buffers_,
                   situation_.filled_past_l1
                       ? " Padding by 16 B would make the cp.async.cg that fills it uncoalesced."
                       : ""),
            has_rows ? format("{0}[row][column ^ ({1})]  // was {0}[row][column]", name_, mask)
                     : format("{0}[i ^ ({1})]  // was {0}[i]", name_, mask)};
  }

  const Proposal& proposal_;
  const Situation& situation_;
  const std::string name_;
  const std::string buffers_;
  const std::string type_;
  const int64_t unit_;  // The bytes of an element.
  const int64_t size_;  // The bytes of a stretch.
};

}  // namespace

Remedy to_remedy(const Proposal& proposal, const Situation& situation) {
  Remedy remedy = Writer(proposal, situation).write();
  remedy.edits = proposal.edits;
  return remedy;
}

}  // namespace coalcheck::report
