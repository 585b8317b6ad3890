// Combines a block's atomic updates before they go to global memory, where their results are unused.
//
// Updates of one total are gathered in a register and then over the block. Those of a small array go to a
// copy in shared memory. A block gains more from either if it does the work of several. Any others are
// combined among the lanes of a warp that have one address.
#include <algorithm>

#include "mend/launches.h"
#include "mend/spelling.h"

namespace coalcheck::mend {
namespace {

using syntax::Kind;

constexpr const char* kRank = "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x";
constexpr const char* kThreads = "blockDim.x * blockDim.y * blockDim.z";

// {0} is the atomic, {1} combines `value` with `other`, {2} is the rank and {3} the number of threads.
constexpr const char* kBlockHelper =
    R"(// Makes one {0} for the whole block. All of its threads must call this.
template <typename Element>
__device__ void NAME(Element* total, Element value, Element neutral) {{
	__shared__ Element of_warp[32];
	const unsigned rank = {2};
	const unsigned threads = {3};
	for (int step = 16; step > 0; step /= 2) {{
		const Element other = __shfl_down_sync(0xffffffffu, value, step);
		if (rank + step < threads) {1};
	}}
	if (rank % 32 == 0) of_warp[rank / 32] = value;
	__syncthreads();
	if (rank == 0) {{
		for (unsigned warp = 1; warp * 32 < threads; ++warp) {{
			const Element other = of_warp[warp];
			{1};
		}}
		if (value != neutral) {0}(total, value);
	}}
	__syncthreads();
}})";

constexpr const char* kBinHelper =
    R"(// Adds to a block's copy of the array at `first`, or else to the array itself.
template <typename Element, int Count, typename Addend>
__device__ void NAME(Element (&copy)[Count], Element* first, Element* address, Addend value) {
	const size_t bin = address - first;
	if (bin < Count) {
		atomicAdd(&copy[bin], Element(value));
	} else {
		atomicAdd(address, Element(value));
	}
})";

constexpr const char* kWarpHelper =
    R"(// Makes one atomicAdd for all lanes of the warp that have the same address.
template <typename Element, typename Addend>
__device__ void NAME(Element* address, Addend value) {{
	const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(address));
	const unsigned lane = ({}) % 32;
	Element sum = value;
	// In each round, every other remaining lane takes over the sum of the next one.
	unsigned position = __popc(peers & ((1u << lane) - 1));
	const bool is_first = position == 0;
	for (unsigned later = peers & (0xfffffffeu << lane); __any_sync(peers, later != 0); position /= 2) {{
		const Element other = __shfl_sync(peers, sum, later != 0 ? __ffs(later) - 1 : lane);
		if (later != 0) sum += other;
		later &= ~__ballot_sync(peers, position % 2 != 0);
	}}
	if (is_first) atomicAdd(address, sum);
}})";

bool is_addition(const Access& update) { return update.atomic == "atomicAdd"; }

// The updates whose order doesn't matter, and that nothing else in the kernel could see.
std::vector<const Access*> updates_of(const Kernel& kernel) {
  std::vector<const Access*> updates;
  for (const Access& access : kernel.flow.accesses) {
    if (access.kind != Access::Kind::atomic || !is_global(access)) continue;
    const bool is_known =
        (is_addition(access) || access.atomic == "atomicMin" || access.atomic == "atomicMax") &&
        access.type->size_bytes >= 4 && !access.type->is(syntax::Type::Kind::record);
    const auto sees_it = [&](const Access& other) {
      return kernel.may_overlap(access, other) &&
             (other.kind != Access::Kind::atomic || other.atomic != access.atomic ||
              !syntax::is_statement(*other.operation)) &&
             kernel.claims.constant(other.address - access.address).value_or(0) == 0;
    };
    if (is_known && std::ranges::none_of(kernel.flow.accesses, sees_it)) updates.push_back(&access);
  }
  return updates;
}

class AtomicsWriter {
 public:
  AtomicsWriter(const Proposer& proposer, Proposal& proposal)
      : kernel_(proposer.kernel), axes_(proposer.axes), proposal_(proposal), edits_(proposal.edits) {}

  void gather_total(const Access& update) {
    const Node& call = *update.operation;
    const std::string address = Expansion{kernel_.unit}(call[1]);
    const auto [entry, is_new] = totals_.try_emplace(
        update.atomic + address,
        name(totals_.empty() ? "partial" : fmt::format("partial_{}", totals_.size() + 1)));
    const std::string& partial = entry->second;
    const std::string type = element_type(kernel_.function, update);
    const char* choose = update.atomic == "atomicMin" ? "min" : "max";
    // `min` or `max` may be a macro.
    if (!is_addition(update) && !is_repeatable(call[2])) {
      throw Unfit("the value at {} can't be repeated", place_of(call));
    }
    const std::string value = edits_.take(span_of(call[2]));
    const bool converts = syntax::bare(call[2]).type->canonical != update.type->canonical &&
                          !syntax::bare(call[2]).is(Kind::constant);
    const std::string cast = fmt::format("({}){}", type, operand(value));
    edits_.replace(call, is_addition(update) ? fmt::format("{} += {}", partial, converts ? cast : value)
                                             : fmt::format("{0} = {1}({0}, {2})", partial, choose, cast));
    if (!is_new) return;
    shared_bytes_ += 32 * update.type->size_bytes;
    const std::string neutral =
        is_addition(update) ? "0" : extreme(*update.type, update.atomic == "atomicMin");
    const std::string helper = add_helper(
        kernel_.unit, kernel_.function, fmt::format("{}_for_block", is_addition(update) ? "add" : choose),
        fmt::format(kBlockHelper, update.atomic,
                    is_addition(update) ? "value += other" : fmt::format("value = {}(value, other)", choose),
                    kRank, kThreads),
        edits_);
    before_ += fmt::format("{} {} = {};\n", type, partial, neutral);
    after_ += fmt::format("\n{}<{}>({}, {}, {});", helper, type, address, partial, neutral);
  }

  void gather_bins(const Access& update, int64_t bins) {
    const Node& call = *update.operation;
    const std::string first = Expansion{kernel_.unit}(array_of(update));
    const auto [entry, is_new] = copies_.try_emplace(
        first, name(copies_.empty() ? "block_bins" : fmt::format("block_bins_{}", copies_.size() + 1)));
    const std::string& copy = entry->second;
    const std::string helper = add_helper(kernel_.unit, kernel_.function, "add_to_copy", kBinHelper, edits_);
    edits_.replace(
        call, fmt::format("{}({}, {}, {}, {})", helper, copy, first, text_of(call[1]), text_of(call[2])));
    if (!is_new) return;
    shared_bytes_ += bins * update.type->size_bytes;
    const bool is_flat = kernel_.claims.constant(flow::block_size(1) * flow::block_size(2)) == 1;
    const std::string bin = name("bin");
    const std::string loop =
        fmt::format("for (unsigned {0} = {1}; {0} < {2}; {0} += {3})", bin, is_flat ? "threadIdx.x" : kRank,
                    bins, is_flat ? "blockDim.x" : kThreads);
    before_ += fmt::format("__shared__ {} {}[{}];\n{}\n\t{}[{}] = 0;\n__syncthreads();\n",
                           element_type(kernel_.function, update), copy, bins, loop, copy, bin);
    after_ += fmt::format("\n__syncthreads();\n{0}\n\tif ({1}[{2}] != 0) atomicAdd(&{3}[{2}], {1}[{2}]);",
                          loop, copy, bin, operand(first));
  }

  // Each block does the work of `passes` blocks.
  void finish(int64_t passes) {
    kernel_.require_room(shared_bytes_);
    const Span body = inside_of(*syntax::body_of(kernel_.function));
    const auto returns = [&](const Node* node) {
      return node->is(Kind::exit, "return") && is_own(kernel_, node);
    };
    const bool has_return = std::ranges::any_of(syntax::descendants(kernel_.function), returns);
    if (has_return && (kernel_.flow.barrier != nullptr || kernel_.flow.exchange != nullptr)) {
      throw Unfit("threads that return would be waited for");
    }
    std::string work;
    if (passes > 1) {
      kernel_.require_independent_threads();
      const Axis& axis = axes_.require_elastic(0);
      proposal_.assumes = {axes_.cover(0)};
      if (axis.loop != nullptr) {
        work = edits_.take(body);
      } else {
        const std::string pass = name("pass");
        for (const Node* index : axis.indices) {
          replace_index(kernel_, *index, fmt::format("blockIdx.x * blockDim.x * {}", passes),
                        pass + " * blockDim.x + threadIdx.x", edits_);
        }
        work = fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{\n{2}\n}}", pass, passes,
                           indented(take_as_pass(kernel_, body, edits_)));
      }
    } else {
      work = edits_.take(body);
    }
    if (has_return && (passes == 1 || axes_.along[0].loop != nullptr)) {
      work = "[&] {  // A thread that returns must still take part below.\n" + indented(work) + "\n}();";
    }
    const bool spares_blocks = passes > 1 && !kernel_.why_sites_stay.empty();
    if (spares_blocks && axes_.along[0].loop != nullptr) {
      throw Unfit("its launch would have to change, and {}", kernel_.why_sites_stay);
    }
    if (passes > 1) divide_blocks(kernel_, passes, proposal_);
    edits_.replace(body, before_ + work + after_);
  }

 private:
  std::string name(const std::string& wanted) const {
    return free_name(kernel_.unit, kernel_.function, wanted);
  }

  static std::string extreme(const syntax::Type& type, bool is_largest) {
    const bool is_long = type.size_bytes == 8;
    if (!type.is_signed) return !is_largest ? "0" : is_long ? "~0ull" : "~0u";
    const std::string largest = is_long ? "0x7fffffffffffffffll" : "0x7fffffff";
    return is_largest ? largest : '-' + largest + " - 1";
  }

  // In `&counts[bin]` or `counts + bin`, the pointer that is the same for the whole block.
  const Node& array_of(const Access& update) const {
    for (const Node* part : syntax::descendants((*update.operation)[1])) {
      const auto value = kernel_.flow.values.find(part);
      if (value != kernel_.flow.values.end() && part->is_spelled && part->type->element != nullptr &&
          part->type->element->canonical == update.type->canonical && is_block_uniform(value->second)) {
        return *part;
      }
    }
    throw Unfit("the threads of a block don't share an array at {}", place_of(*update.operation));
  }

  const Kernel& kernel_;
  const Axes& axes_;
  Proposal& proposal_;
  Edits& edits_;
  std::map<std::string, std::string> totals_, copies_;
  std::string before_, after_;
  int64_t shared_bytes_ = 0;
};

// How many elements of its array the example used, if a block could hold them. Otherwise zero.
int64_t bins_of(const Kernel& kernel, const Access& update) {
  constexpr int64_t kMostBytes = 32 << 10;
  const std::string& buffer = flow::base_of(flow::substitute(update.base, kernel.example_values))->name;
  int64_t bytes = update.variable != nullptr ? update.variable->type->size_bytes : 0;
  if (buffer.starts_with("buffer ")) {
    const size_t index = std::stoul(buffer.substr(buffer.find(' ')));
    bytes = static_cast<int64_t>(
        kernel.example.launch.buffers[index].size_bytes.value_or(kernel.example.extents_bytes[index]));
  }
  return is_addition(update) && bytes <= kMostBytes ? (bytes / update.type->size_bytes + 31) / 32 * 32 : 0;
}

}  // namespace

void propose_fewer_atomics(Proposer& proposer) {
  const Kernel& kernel = proposer.kernel;
  if (!proposer.is_worth(kernel.promise({Cause::same_address}) > 1)) return;
  const std::vector<const Access*> updates = updates_of(kernel);
  if (updates.empty()) {
    return proposer.attempt(RemedyKind::reduce_first, "combine the atomics", [](Proposal&) {
      throw Unfit("only sums, minima and maxima in global memory can be, whose results go unused");
    });
  }
  const auto is_gathered = [&](const Access* update) {
    return is_block_uniform(update->address) || bins_of(kernel, *update) > 0;
  };
  const auto prepare = [&](const Access& update) {
    kernel.require_understood();
    if (!is_own(kernel, update.operation)) {
      throw Unfit("the atomic at {} is in a helper", place_of(*update.operation));
    }
  };
  for (const int64_t passes : {1, 4, 16}) {
    if (std::ranges::none_of(updates, is_gathered)) break;
    proposer.attempt(RemedyKind::reduce_first,
                     passes == 1 ? "combine each block's atomics"
                                 : fmt::format("combine each block's atomics, in 1/{} of the blocks", passes),
                     [&](Proposal& proposal) {
                       AtomicsWriter writer(proposer, proposal);
                       for (const Access* update : updates) {
                         if (!is_gathered(update)) continue;
                         prepare(*update);
                         is_block_uniform(update->address)
                             ? writer.gather_total(*update)
                             : writer.gather_bins(*update, bins_of(kernel, *update));
                       }
                       writer.finish(passes);
                     });
  }
  proposer.attempt(RemedyKind::reduce_first, "combine each warp's atomics", [&](Proposal& proposal) {
    kernel.require_understood();
    const std::string helper = add_helper(kernel.unit, kernel.function, "add_for_warp",
                                          fmt::format(kWarpHelper, kRank), proposal.edits);
    for (const Access* update : updates) {
      prepare(*update);
      const Node& call = *update->operation;
      if (!is_addition(*update)) throw Unfit("the atomic at {} is no addition", place_of(call));
      proposal.edits.replace(call, fmt::format("{}({}, {})", helper, text_of(call[1]), text_of(call[2])));
    }
  });
}

}  // namespace coalcheck::mend
