#include "inject/pytorch/callers.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "support/hash.h"

namespace coalcheck::pytorch {
namespace {

constexpr size_t kMostKnown = 1 << 15;

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

uint64_t layout_hash(const Operator& op) {
  Hash hash{hash_of(op.name)};
  hash.add(op.dim);
  for (const Operand& operand : op.operands) {
    const auto alignment = [&](uint64_t count) {
      return operand.rank > 0 && count * operand.element_bytes() % kVectorBytes == 0 ? 1U : 0U;
    };
    hash.add(operand.type).add(alignment(operand.offset));
    for (uint32_t axis = 0; axis < operand.rank; ++axis) {
      const uint64_t stride = operand.steps[axis];
      hash.add(std::bit_width(operand.sizes[axis])).add(std::min<uint64_t>(stride, 2)).add(alignment(stride));
      hash.add(std::ranges::count_if(operand.strides(), [&](uint64_t other) { return other < stride; }));
    }
  }
  return hash.value;
}

// `make` may wait for Python, so it runs outside the lock.
template <class T, class Make>
const T* Callers::find(std::unordered_map<uint64_t, T>& known, uint64_t key, const T& if_full, Make make) {
  std::unique_lock lock(mutex_);
  if (const auto found = known.find(key); found != known.end()) return &found->second;
  if (known.size() >= kMostKnown) return &if_full;
  lock.unlock();
  T made = make();
  lock.lock();
  return &known.try_emplace(key, std::move(made)).first->second;
}

const Call* Callers::place(const PythonFrames& frames) {
  return find(calls_, frames.hash(), nowhere_, [&] { return frames.describe(); });
}

const Call* Callers::within(const Call* inner, const Call* outer) {
  return find(calls_, Hash{}.add(inner).add(outer).value, nowhere_, [&] {
    Call joined = *inner;
    joined.frames.insert(joined.frames.end(), outer->frames.begin(), outer->frames.end());
    return joined;
  });
}

const Call* Callers::call(const Call* place, const Operator& written) {
  return find(calls_, Hash{layout_hash(written)}.add(place).value, nowhere_, [&] {
    return Call{place->frames, place->module_path, place->module_class, written, place->is_tuning};
  });
}

const Caller* Callers::caller(const Call* call, std::string_view backward, const Operator& launching) {
  return find(callers_, Hash{layout_hash(launching)}.add(call).add(hash_of(backward)).value, nobody_, [&] {
    return Caller{*call, std::string(backward), launching};
  });
}

}  // namespace coalcheck::pytorch
