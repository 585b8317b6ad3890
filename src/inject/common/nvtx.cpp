#include "inject/common/nvtx.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <string>

namespace coalcheck::inject {
namespace {

// Without a destructor, as programs launch kernels from their own. Deeper ranges and longer paths are cut.
struct Ranges {
  std::array<char, 256> path;
  std::array<uint16_t, 16> lengths;  // Of the path at each depth.
  size_t depth;

  uint16_t length() const { return lengths[std::min(depth, lengths.size() - 1)]; }
};

thread_local Ranges ranges;

int push(const char* name) {
  size_t length = ranges.length();
  if (++ranges.depth < ranges.lengths.size()) {
    const std::string_view text = name != nullptr ? name : "(unnamed)";
    if (length > 0 && length < ranges.path.size()) ranges.path[length++] = '/';
    length += text.copy(ranges.path.data() + length, ranges.path.size() - length);
    ranges.lengths[ranges.depth] = length;
  }
  return static_cast<int>(ranges.depth) - 1;
}

int pop() { return ranges.depth > 0 ? static_cast<int>(--ranges.depth) : -1; }

int push_wide(const wchar_t* /*name*/) { return push(nullptr); }

int push_event(const nvtxEventAttributes_t* event) {
  switch (event != nullptr ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII: return push(event->message.ascii);
    case NVTX_MESSAGE_TYPE_REGISTERED: return push(reinterpret_cast<const char*>(event->message.registered));
    default: return push(nullptr);
  }
}

int push_in_domain(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  return push_event(event);
}

int pop_in_domain(nvtxDomainHandle_t /*domain*/) { return pop(); }

// NVTX has no call that ends a registered string's life, so each text is kept once, until the process ends.
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const char* text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  if (text == nullptr) return nullptr;
  const std::lock_guard lock(mutex);
  return reinterpret_cast<nvtxStringHandle_t>(const_cast<char*>(texts->emplace(text).first->c_str()));
}

// The payload extension's, with which NCCL ends its ranges. Its header came with CUDA 13, so this repeats
// what is needed of it.
struct Extension {
  struct Segment {
    size_t id;
    size_t slot_count;
    intptr_t* slots;
  };
  static constexpr uint16_t kPayloads = 2;
  static constexpr size_t kPush = 3;
  static constexpr size_t kPop = 4;

  uint16_t version;
  uint16_t size_bytes;
  uint16_t id;
  uint16_t compatibility;
  size_t segment_count;
  Segment* segments;
};

int push_payloads(nvtxDomainHandle_t /*domain*/, const void* /*payloads*/, size_t /*count*/) {
  return push(nullptr);
}

int pop_payloads(nvtxDomainHandle_t /*domain*/, const void* /*payloads*/, size_t /*count*/) { return pop(); }

template <class Function>
void install(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module, unsigned id,
             Function* function) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks.GetModuleFunctionTable(module, &table, &size) == 0 || id >= size) return;
  *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
}

}  // namespace

std::string_view current_range() { return {ranges.path.data(), ranges.length()}; }

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  install(*callbacks, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, push);
  install(*callbacks, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, push_wide);
  install(*callbacks, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx, push_event);
  install(*callbacks, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, pop);
  install(*callbacks, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, push_in_domain);
  install(*callbacks, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, pop_in_domain);
  install(*callbacks, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
  return 1;
}

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* info) {
  const auto& extension = *static_cast<const Extension*>(info);
  if (extension.id != Extension::kPayloads || extension.segment_count == 0) return 0;
  const Extension::Segment& functions = *extension.segments;
  if (functions.slot_count <= Extension::kPop) return 0;
  functions.slots[Extension::kPush] = reinterpret_cast<intptr_t>(push_payloads);
  functions.slots[Extension::kPop] = reinterpret_cast<intptr_t>(pop_payloads);
  return 1;
}

}  // namespace coalcheck::inject
