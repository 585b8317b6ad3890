// Every way to launch a kernel or a host function, and to make a stream write or await a value.
#include <atomic>

#include "runtime/capture.h"
#include "runtime/kernels.h"
#include "runtime/memory.h"
#include "runtime/operation.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

// For work that no graph node stands for here.
CUresult issue_directly(CUstream handle, bool needs_thread, const std::function<void(const Origin&)>& work) {
  return call([&] { issue(uncaptured_stream(handle), single_task({}, needs_thread, work)); });
}

template <class Word>
std::atomic_ref<Word> word_at(CUdeviceptr address) {
  require(address % sizeof(Word) == 0);
  return std::atomic_ref(*reinterpret_cast<Word*>(bytes_at(address, sizeof(Word), true)));
}

template <class Word>
CUresult on_word(CUstream stream, CUdeviceptr address, bool waits,
                 const std::function<void(const Origin&)>& work) {
  return call([&] {
    word_at<Word>(address);
    if (stream_of(stream).capture) refuse_call("cuStreamWaitValue or cuStreamWriteValue during a capture");
    check(issue_directly(stream, waits, work));
  });
}

template <class Word>
CUresult write_value(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  if (flags > CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER) return CUDA_ERROR_INVALID_VALUE;
  return on_word<Word>(stream, address, false, [=](const Origin&) { word_at<Word>(address) = value; });
}

template <class Word>
CUresult wait_for_value(CUstream stream, CUdeviceptr address, Word value, unsigned flags) {
  const unsigned test = flags & ~CU_STREAM_WAIT_VALUE_FLUSH;
  if (test > CU_STREAM_WAIT_VALUE_NOR) return CUDA_ERROR_INVALID_VALUE;
  const auto is_reached = [=](Word word) {
    switch (test) {
      case CU_STREAM_WAIT_VALUE_EQ: return word == value;
      case CU_STREAM_WAIT_VALUE_AND: return (word & value) != 0;
      case CU_STREAM_WAIT_VALUE_NOR: return ~(word | value) != 0;
      default: return static_cast<std::make_signed_t<Word>>(word - value) >= 0;
    }
  };
  return on_word<Word>(stream, address, true, [=](const Origin&) {
    while (!is_reached(word_at<Word>(address))) {
      the_runtime().queue.pause(fmt::format("a stream waits for a value at {:#x}", address));
    }
  });
}

}  // namespace

extern "C" {

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return call([&] {
    const LaunchAttributes attributes = attributes_of(at(config));
    const CUgraphNodeParams params = node_params(CUDA_KERNEL_NODE_PARAMS{
        function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX, config->blockDimY,
        config->blockDimZ, config->sharedMemBytes, arguments, extra});
    Stream& stream = stream_of(config->hStream);
    const Context* owner = checked(function).module.context;
    require(owner == nullptr || owner == stream.context, CUDA_ERROR_INVALID_HANDLE);
    issue(stream, operation_of(params, attributes), attributes);
    // These may fire while the kernel runs, and at the latest when it ends.
    for (const auto& [id, value] : attributes) {
      if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
        check(cuEventRecord(value.programmaticEvent.event, config->hStream));
      }
      if (id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
        check(cuEventRecord(value.launchCompletionEvent.event, config->hStream));
      }
    }
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared_bytes, CUstream stream, void** arguments) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  const CUlaunchConfig config{grid_x,  grid_y,       grid_z, block_x,      block_y,
                              block_z, shared_bytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call([&] {
    issue(stream_of(stream), operation_of(node_params(CUDA_HOST_NODE_PARAMS{function, data})));
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  if (callback == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return issue_directly(stream, true, [=](const Origin&) {
    the_runtime().console.flush();
    the_runtime().queue.call_program([&] { callback(stream, CUDA_SUCCESS, data); });
  });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return write_value(stream, address, value, flags);
}
CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return write_value(stream, address, value, flags);
}
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return wait_for_value(stream, address, value, flags);
}
CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return wait_for_value(stream, address, value, flags);
}

}  // extern "C"
