#include "api/doctor.h"

#include <cupti_version.h>
#include <nvrtc.h>

#include "capture/program/injection.h"
#include "gpu/cupti/cupti.h"
#include "gpu/driver/device.h"
#include "launch/compile/nvcc.h"
#include "launch/compile/nvrtc.h"
#include "pipeline/analyse.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/text.h"
#include "support/toolkit.h"
#include "types/names.h"

namespace coalcheck::api {
namespace {

constexpr const char* kTrialKernel = "__global__ void trial(float* out) { out[2 * threadIdx.x] = 1; }\n";
constexpr uint64_t kTrialSectors = 8;

// Runs the trials of one purpose, and tells the caller of each as it ends.
struct Examiner {
  const OnCapability& on_capability;
  std::string_view purpose;

  // `attempt` returns what it found, or throws an Error that says why it failed.
  bool operator()(const std::string& name, const std::function<std::string()>& attempt) const {
    throw_if_interrupted();
    Capability outcome{purpose, name};
    try {
      outcome.found = attempt();
      outcome.works = true;
    } catch (const Error& error) {
      outcome.found = error.what();
    }
    on_capability(outcome);
    return outcome.works;
  }
};

std::vector<launch::Point> trial_points(const launch::Target& target) {
  const launch::Compiled compiled =
      launch::compile_with_nvrtc({"trial.cu", kTrialKernel}, {"trial"}, {}, target);
  return {{.name = "trial",
           .launch = {.code = compiled.code,
                      .symbol = compiled.symbols.at("trial"),
                      .block = {kWarpSize},
                      .parameters = std::vector<std::byte>(sizeof(float*)),
                      .buffer_arguments = {{}},
                      .buffers = {{.name = "out"}}}}};
}

Result trial(const capture::Settings& settings) {
  const Report report = pipeline::analyse(trial_points, settings);
  throw_if_interrupted();
  return report.results.at(0);
}

void require_trial_sectors(uint64_t sectors) {
  if (sectors != kTrialSectors) {
    throw CannotMeasure("a trial counted {} sectors, not {}", sectors, kTrialSectors);
  }
}

std::string try_nvrtc() {
  require_trial_sectors(trial({.via = Via::cpu}).global_traffic().sectors);
  const SharedLibrary library(require_in_toolkit(versioned_library("libnvrtc")));
  COALCHECK_IMPORT(library, nvrtcVersion);
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  return fmt::format("{}.{}, {}", major, minor, library.path());
}

std::string try_nvcc() {
  const std::string path = require_in_toolkit("nvcc");
  const launch::NvccOutput compiled = launch::compile_with_nvcc(kTrialKernel, launch::NvccFlags(), {});
  if (!compiled.ptx) throw CannotMeasure("{} can't compile: {}", path, trim(compiled.messages));
  const std::string banner = run_tool({path, "--version"}).output;
  const std::string_view release = std::string_view(banner).substr(banner.rfind(", V") + 3);
  return fmt::format("{}, {}", split(release, '\n').front(), path);
}

int driver_version() {
  int version = 0;
  gpu::check(gpu::driver().cuDriverGetVersion(&version), "give its version");
  return version;
}

// "12.6" for 12060.
std::string release_of(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string try_driver() {
  return fmt::format("for CUDA {}, {}", release_of(driver_version()), gpu::driver().library.path());
}

std::string try_cupti() {
  const SharedLibrary& library = gpu::cupti_library();
  COALCHECK_IMPORT(library, cuptiGetVersion);
  uint32_t version = 0;
  gpu::check(cuptiGetVersion(&version), "give its version");
  return fmt::format("API version {}, {}", version, library.path());
}

// The libraries can only be tried inside a program, so this checks all that they will need there.
std::string try_injection(Via via, int gpus, bool counters_work) {
  const capture::Injection injection = capture::find_injection(via, capture::executable_folder());
  if (gpus == 0) throw CannotMeasure("{} is installed, but there is no GPU", injection.library.string());
  if (via == Via::counters && !counters_work) {
    throw CannotMeasure("it needs SASS metrics, which failed above");
  }
  // An older driver runs the toolkit's programs within a major release, but nothing promises that for its
  // tools.
  if (via == Via::trace && driver_version() < CUDA_VERSION) {
    throw CannotMeasure(
        "the driver is for CUDA {0}, older than the toolkit's {1}, whose Compute Sanitizer API may not work "
        "with it. Update the driver, or build coalcheck with CUDA {0}",
        release_of(driver_version()), release_of(CUDA_VERSION));
  }
  if (via != Via::trace) return injection.library;
  return fmt::format("{}, with {}", injection.library.string(),
                     SharedLibrary(injection.sanitizer_library).path());
}

// Returns whether its SASS metrics work.
bool examine_gpu(const Examiner& examine, int index) {
  const bool opened = examine(fmt::format("GPU {}", index), [&] {
    const gpu::Gpu gpu = gpu::open_gpu(index);
    return fmt::format("{}, {}, {}", gpu.device.name, to_string(gpu.device.arch),
                       format_bytes(gpu.memory_bytes));
  });
  if (!opened) return false;
  const bool counts = examine("  SASS metrics", [&] {
    require_trial_sectors(
        trial({.via = Via::counters, .device = index, .quick = true}).global_traffic().sectors);
    return "counted a trial launch by instruction";
  });
  examine("  Range profiler", [&] {
    if (!counts) throw CannotMeasure("it is only used together with SASS metrics");
    require_trial_sectors(trial({.via = Via::counters, .device = index}).hardware.value().gst_transactions);
    return "read a trial launch's hardware totals";
  });
  examine("  Timing", [&] {
    const std::optional<Timing> timing = trial({.device = index}).timing;
    if (!timing) throw CannotMeasure("a trial launch didn't run");
    return fmt::format("timed a trial launch; the memory's peak is {:.0f} GB/s",
                       timing->peak_bytes_per_second / 1e9);
  });
  return counts;
}

}  // namespace

bool examine_machine(const OnCapability& on_capability) {
  Examiner examine{on_capability, "To analyse patterns and kernels"};
  const bool compiles_patterns = examine("NVRTC (patterns)", try_nvrtc);
  const bool compiles_kernels = examine("nvcc (kernel)", try_nvcc);

  examine.purpose = "To measure on a GPU";
  examine("CUPTI", try_cupti);
  int gpus = 0;
  bool counters_work = false;  // On any of them.
  if (examine("Driver", try_driver)) {
    examine("GPUs", [&] { return std::to_string(gpus = gpu::count_gpus()); });
  }
  for (int index = 0; index < gpus; ++index) counters_work |= examine_gpu(examine, index);

  examine.purpose = "To profile a program, on a GPU";
  for (const Via via : {Via::trace, Via::counters}) {
    examine(fmt::format("run --via {}", name_of(via)),
            [&] { return try_injection(via, gpus, counters_work); });
  }
  return compiles_patterns && compiles_kernels;
}

}  // namespace coalcheck::api
