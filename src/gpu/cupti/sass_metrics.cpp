#include "gpu/cupti/sass_metrics.h"

#include <cupti_callbacks.h>
#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <tuple>

#include "gpu/driver/driver.h"
#include "support/error.h"

namespace coalcheck::gpu {
namespace {

struct SassApi {
  const SharedLibrary& library = cupti_library();
  COALCHECK_IMPORT(library, cuptiSubscribe);
  COALCHECK_IMPORT(library, cuptiUnsubscribe);
  COALCHECK_IMPORT(library, cuptiEnableDomain);
  COALCHECK_IMPORT(library, cuptiSassMetricsGetNumOfMetrics);
  COALCHECK_IMPORT(library, cuptiSassMetricsGetMetrics);
  COALCHECK_IMPORT(library, cuptiSassMetricsSetConfig);
  COALCHECK_IMPORT(library, cuptiSassMetricsEnable);
  COALCHECK_IMPORT(library, cuptiSassMetricsDisable);
  COALCHECK_IMPORT(library, cuptiSassMetricsGetDataProperties);
  COALCHECK_IMPORT(library, cuptiSassMetricsFlushData);
  COALCHECK_IMPORT(library, cuptiGetCubinCrc);
};

const SassApi& sass_api() {
  static const SassApi kApi;
  return kApi;
}

std::vector<CUpti_SassMetrics_MetricDetails> metrics_of(const std::string& chip) {
  auto count = COALCHECK_CUPTI_PARAMS(CUpti_SassMetrics_GetNumOfMetrics_Params, .pChipName = chip.c_str());
  check(sass_api().cuptiSassMetricsGetNumOfMetrics(&count), "list the SASS metrics");
  std::vector<CUpti_SassMetrics_MetricDetails> metrics(count.numOfMetrics);
  auto list = COALCHECK_CUPTI_PARAMS(CUpti_SassMetrics_GetMetrics_Params, .pChipName = chip.c_str(),
                                     .numOfMetrics = metrics.size(), .pMetricsList = metrics.data());
  check(sass_api().cuptiSassMetricsGetMetrics(&list), "list the SASS metrics");
  return metrics;
}

// A record for each patched instruction and metric.
struct Records {
  std::vector<CUpti_SassMetrics_InstanceValue> values;
  std::vector<CUpti_SassMetrics_Data> data;
  size_t instances = 0;
};

Records flush(CUcontext context) {
  auto size = COALCHECK_CUPTI_PARAMS(CUpti_SassMetricsGetDataProperties_Params, .ctx = context);
  check(sass_api().cuptiSassMetricsGetDataProperties(&size), "size the SASS metrics");
  Records records{.instances = size.numOfInstances};
  records.values.resize(size.numOfPatchedInstructionRecords * size.numOfInstances);
  for (size_t first = 0; first < records.values.size(); first += records.instances) {
    records.data.push_back(
        {.structSize = sizeof(CUpti_SassMetrics_Data), .pInstanceValues = &records.values[first]});
  }
  if (records.data.empty()) return records;
  auto read =
      COALCHECK_CUPTI_PARAMS(CUpti_SassMetricsFlushData_Params, .ctx = context,
                             .numOfPatchedInstructionRecords = records.data.size(),
                             .numOfInstances = records.instances, .pMetricsData = records.data.data());
  check(sass_api().cuptiSassMetricsFlushData(&read), "read the SASS metrics");
  return records;
}

// CUPTI allocates a name for each record, and leaves it to the caller. Records that share one don't own it.
void free_names(const std::vector<CUpti_SassMetrics_Data>& records) {
  std::set<const char*> names;
  for (const CUpti_SassMetrics_Data& record : records) names.insert(record.functionName);
  if (names.size() < records.size()) return;
  for (const char* name : names) std::free(const_cast<char*>(name));
}

SassConfig::Ids choose_metrics(CUdevice ordinal) {
  SassConfig::Ids ids;
  const std::string chip = start_profiling(ordinal);
  const std::vector<CUpti_SassMetrics_MetricDetails> offered = metrics_of(chip);
  std::vector<CUpti_SassMetrics_Config> chosen;
  for (size_t index = 0; index < kMetricNames.size(); ++index) {
    const std::string_view name = kMetricNames[index];
    const auto metric = std::ranges::find(offered, name, &CUpti_SassMetrics_MetricDetails::pMetricName);
    if (metric != offered.end()) {
      ids[index] = metric->metricId;
      chosen.push_back({metric->metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
    } else if (index < static_cast<size_t>(Metric::matrix_load)) {
      throw CannotMeasure("{} has no metric {} for {}. Use a newer toolkit", cupti_library().path(), name,
                          chip);
    }
  }
  auto set = COALCHECK_CUPTI_PARAMS(CUpti_SassMetricsSetConfig_Params, .numOfMetricConfig = chosen.size(),
                                    .pConfigs = chosen.data(), .deviceIndex = static_cast<uint32_t>(ordinal));
  check(sass_api().cuptiSassMetricsSetConfig(&set), "configure the SASS metrics");
  return ids;
}

CUpti_SubscriberHandle subscribe() {
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  CUpti_SubscriberHandle handle = nullptr;
  check(sass_api().cuptiSubscribe(&handle, ignore, nullptr), "attach to the driver");
  return handle;
}

void unsubscribe(CUpti_SubscriberHandle handle) {
  if (!abandoned()) sass_api().cuptiUnsubscribe(handle);
}

}  // namespace

ResourceSubscriber::ResourceSubscriber() : handle_(subscribe(), unsubscribe) {
  check(sass_api().cuptiEnableDomain(1, handle_.get(), CUPTI_CB_DOMAIN_RESOURCE), "attach to the driver");
}

SassConfig::SassConfig(CUdevice ordinal) {
  static std::mutex mutex;
  static std::map<CUdevice, Ids> chosen;
  const std::lock_guard lock(mutex);
  if (!chosen.contains(ordinal)) chosen.emplace(ordinal, choose_metrics(ordinal));
  ids_ = chosen.at(ordinal);
}

size_t SassConfig::index_of(uint64_t id) const {
  const auto found = std::ranges::find(ids_, std::optional(id));
  if (found == ids_.end()) throw CannotMeasure("CUPTI returned a SASS metric that wasn't asked for: {}", id);
  return found - ids_.begin();
}

SassMetrics::SassMetrics(const SassConfig& config, CUcontext context) : config_(config), context_(context) {
  auto enable =
      COALCHECK_CUPTI_PARAMS(CUpti_SassMetricsEnable_Params, .ctx = context, .enableLazyPatching = 1);
  check(sass_api().cuptiSassMetricsEnable(&enable), "enable the SASS metrics");
}

SassMetrics::~SassMetrics() {
  auto disable = COALCHECK_CUPTI_PARAMS(CUpti_SassMetricsDisable_Params, .ctx = context_);
  if (!abandoned()) sass_api().cuptiSassMetricsDisable(&disable);
}

std::vector<InstructionCounts> SassMetrics::take() {
  const Records records = flush(context_);
  // By name, as the records of a cubin's functions can share a functionIndex.
  std::map<std::tuple<uint32_t, std::string, uint32_t>, InstructionCounts> by_place;
  for (const CUpti_SassMetrics_Data& record : records.data) {
    for (const CUpti_SassMetrics_InstanceValue& instance :
         std::span(record.pInstanceValues, records.instances)) {
      if (instance.value == 0) continue;
      InstructionCounts& counts = by_place[{record.cubinCrc, record.functionName, record.pcOffset}];
      if (counts.function.empty()) counts = {record.cubinCrc, record.functionName, record.pcOffset};
      counts.values[config_.index_of(instance.metricId)] += instance.value;
    }
  }
  free_names(records.data);
  std::vector<InstructionCounts> instructions;
  instructions.reserve(by_place.size());
  for (auto& [place, counts] : by_place) instructions.push_back(std::move(counts));
  return instructions;
}

uint32_t cubin_crc(std::string_view cubin) {
  CUpti_GetCubinCrcParams sum{
      .size = CUpti_GetCubinCrcParamsSize, .cubinSize = cubin.size(), .cubin = cubin.data()};
  check(sass_api().cuptiGetCubinCrc(&sum), "identify a cubin");
  return static_cast<uint32_t>(sum.cubinCrc);
}

}  // namespace coalcheck::gpu
