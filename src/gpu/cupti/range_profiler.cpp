#include "gpu/cupti/range_profiler.h"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

#include <algorithm>
#include <cmath>

#include "gpu/driver/driver.h"
#include "support/error.h"

namespace coalcheck::gpu {
namespace {

// Each range that a pass has room for takes a millisecond to set up, so large sweeps go in batches.
constexpr size_t kRangesPerPass = 128;

struct RangeApi {
  const SharedLibrary& library = cupti_library();
  COALCHECK_IMPORT(library, cuptiProfilerHostInitialize);
  COALCHECK_IMPORT(library, cuptiProfilerHostDeinitialize);
  COALCHECK_IMPORT(library, cuptiProfilerHostConfigAddMetrics);
  COALCHECK_IMPORT(library, cuptiProfilerHostGetConfigImageSize);
  COALCHECK_IMPORT(library, cuptiProfilerHostGetConfigImage);
  COALCHECK_IMPORT(library, cuptiProfilerHostEvaluateToGpuValues);
  COALCHECK_IMPORT(library, cuptiRangeProfilerEnable);
  COALCHECK_IMPORT(library, cuptiRangeProfilerDisable);
  COALCHECK_IMPORT(library, cuptiRangeProfilerGetCounterDataSize);
  COALCHECK_IMPORT(library, cuptiRangeProfilerCounterDataImageInitialize);
  COALCHECK_IMPORT(library, cuptiRangeProfilerSetConfig);
  COALCHECK_IMPORT(library, cuptiRangeProfilerStart);
  COALCHECK_IMPORT(library, cuptiRangeProfilerStop);
  COALCHECK_IMPORT(library, cuptiRangeProfilerDecodeData);
  COALCHECK_IMPORT(library, cuptiRangeProfilerGetCounterDataInfo);
};

const RangeApi& range_api() {
  static const RangeApi kApi;
  return kApi;
}

CUpti_Profiler_Host_Object* create_host(const std::string& chip) {
  auto create =
      COALCHECK_CUPTI_PARAMS(CUpti_Profiler_Host_Initialize_Params,
                             .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip.c_str());
  check(range_api().cuptiProfilerHostInitialize(&create), "describe the GPU's counters");
  return create.pHostObject;
}

void destroy_host(CUpti_Profiler_Host_Object* host) {
  auto destroy = COALCHECK_CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
  range_api().cuptiProfilerHostDeinitialize(&destroy);
}

// Holds a context's counters. Every kernel launched in a pass is a range.
class Session {
 public:
  explicit Session(CUcontext context) {
    auto enable = COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = context);
    check(range_api().cuptiRangeProfilerEnable(&enable), "enable the hardware counters");
    profiler_ = enable.pRangeProfilerObject;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    auto disable =
        COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = profiler_);
    if (!abandoned()) range_api().cuptiRangeProfilerDisable(&disable);
  }

  void configure(const std::vector<uint8_t>& config, std::vector<const char*> metrics, size_t ranges) {
    auto size = COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params,
                                       .pRangeProfilerObject = profiler_, .pMetricNames = metrics.data(),
                                       .numMetrics = metrics.size(), .maxNumOfRanges = ranges,
                                       .maxNumRangeTreeNodes = static_cast<uint32_t>(ranges));
    check(range_api().cuptiRangeProfilerGetCounterDataSize(&size), "size the counters' values");
    counters_.resize(size.counterDataSize);
    auto clear = COALCHECK_CUPTI_PARAMS(
        CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler_,
        .counterDataSize = counters_.size(), .pCounterData = counters_.data());
    check(range_api().cuptiRangeProfilerCounterDataImageInitialize(&clear), "clear the counters' values");
    auto set = COALCHECK_CUPTI_PARAMS(
        CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler_, .configSize = config.size(),
        .pConfig = config.data(), .counterDataImageSize = counters_.size(),
        .pCounterDataImage = counters_.data(), .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay,
        .maxRangesPerPass = ranges, .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0,
        .targetNestingLevel = 1);
    check(range_api().cuptiRangeProfilerSetConfig(&set), "configure the hardware counters");
  }

  void start_pass() {
    auto start = COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler_);
    check(range_api().cuptiRangeProfilerStart(&start), "start the hardware counters");
  }

  // Returns whether it was the last.
  bool end_pass() {
    auto stop = COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler_);
    check(range_api().cuptiRangeProfilerStop(&stop), "stop the hardware counters");
    return stop.isAllPassSubmitted != 0;
  }

  const std::vector<uint8_t>& decode(size_t ranges) {
    auto read =
        COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler_);
    check(range_api().cuptiRangeProfilerDecodeData(&read), "read the hardware counters");
    auto held = COALCHECK_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params,
                                       .pCounterDataImage = counters_.data(),
                                       .counterDataImageSize = counters_.size());
    check(range_api().cuptiRangeProfilerGetCounterDataInfo(&held), "read the hardware counters");
    if (read.numOfRangeDropped != 0 || held.numTotalRanges != ranges) {
      throw CannotMeasure("CUPTI kept the hardware counters of {} launches, not {}, and dropped {}",
                          held.numTotalRanges, ranges, read.numOfRangeDropped);
    }
    return counters_;
  }

 private:
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<uint8_t> counters_;
};

}  // namespace

std::array<const char*, 2> dram_metrics(std::string_view chip) {
  if (chip.starts_with("GB20")) return {"dram__bytes_op_read.sum", "dram__bytes_op_write.sum"};
  return {"dram__bytes_read.sum", "dram__bytes_write.sum"};
}

RangeConfig::RangeConfig(const std::string& chip, std::vector<const char*> metrics)
    : metrics_(std::move(metrics)), host_(create_host(chip), destroy_host) {
  auto add = COALCHECK_CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host_.get(),
                                    .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size());
  check(range_api().cuptiProfilerHostConfigAddMetrics(&add), "find the hardware counters");
  auto size =
      COALCHECK_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host_.get());
  check(range_api().cuptiProfilerHostGetConfigImageSize(&size), "plan the passes");
  image_.resize(size.configImageSize);
  auto get = COALCHECK_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host_.get(),
                                    .configImageSize = image_.size(), .pConfigImage = image_.data());
  check(range_api().cuptiProfilerHostGetConfigImage(&get), "plan the passes");
}

void RangeConfig::measure(CUcontext context, size_t count, const Launch& launch, const Measured& measured) {
  const size_t batch = std::min<size_t>(count, kRangesPerPass);
  Session session(context);
  for (size_t first = 0; first < count; first += batch) {
    const size_t size = std::min(batch, count - first);
    session.configure(image_, metrics_, batch);
    do {
      session.start_pass();
      for (size_t range = 0; range < size; ++range) launch(first + range);
    } while (!session.end_pass());
    const std::vector<uint8_t>& counters = session.decode(size);
    for (size_t range = 0; range < size; ++range) measured(first + range, evaluate(counters, range));
  }
}

std::vector<uint64_t> RangeConfig::evaluate(const std::vector<uint8_t>& counters, size_t range) {
  std::vector<double> values(metrics_.size());
  auto sum = COALCHECK_CUPTI_PARAMS(
      CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host_.get(),
      .pCounterDataImage = counters.data(), .counterDataImageSize = counters.size(), .rangeIndex = range,
      .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size(), .pMetricValues = values.data());
  check(range_api().cuptiProfilerHostEvaluateToGpuValues(&sum), "evaluate the hardware counters");
  std::vector<uint64_t> counts;
  for (const double value : values) {
    if (!std::isfinite(value)) throw CannotMeasure("CUPTI gave no value for {}", metrics_[counts.size()]);
    counts.push_back(std::llround(value));
  }
  return counts;
}

}  // namespace coalcheck::gpu
