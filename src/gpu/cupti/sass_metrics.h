// Counts per machine instruction, which CUPTI takes by patching kernels as they are first launched.
//
// The process needs a CUPTI subscriber that has enabled the whole CUPTI_CB_DOMAIN_RESOURCE, such as a
// ResourceSubscriber. With single resource callbacks, or none, launches after the first silently go
// uncounted.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "gpu/cupti/cupti.h"
#include "gpu/cupti/instruction_counts.h"

struct CUpti_Subscriber_st;

namespace coalcheck::gpu {

// A do-nothing subscriber, for a process with no other. A process can have only one at a time.
class ResourceSubscriber {
 public:
  ResourceSubscriber();

 private:
  std::unique_ptr<CUpti_Subscriber_st, void (*)(CUpti_Subscriber_st*)> handle_;
};

// Selects the metrics for a GPU, one of whose contexts must be current. CUPTI refuses a second selection, so
// the first lasts until the process ends.
class SassConfig {
 public:
  using Ids = std::array<std::optional<uint64_t>, kMetricNames.size()>;

  explicit SassConfig(CUdevice ordinal);

  // The index in kMetricNames of the metric that CUPTI knows by `id`.
  size_t index_of(uint64_t id) const;

 private:
  Ids ids_;
};

// Counts the launches in a context while it lives. Launches from threads other than the one that created it
// can go uncounted. `config` must be for the context's GPU.
class SassMetrics {
 public:
  SassMetrics(const SassConfig& config, CUcontext context);
  SassMetrics(const SassMetrics&) = delete;
  SassMetrics& operator=(const SassMetrics&) = delete;
  ~SassMetrics();

  // The memory instructions executed since the last call, summed over the launches, which must have ended.
  // Sorted by cubin, function and offset.
  std::vector<InstructionCounts> take();

 private:
  SassConfig config_;
  CUcontext context_;
};

// The cubin's InstructionCounts::cubin_crc.
uint32_t cubin_crc(std::string_view cubin);

}  // namespace coalcheck::gpu
