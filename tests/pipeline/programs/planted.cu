// Uses CUDA in the ways that real programs do, with an uncoalesced load planted in `gather`. Each scenario
// checks its own results. Usage: planted SCENARIO [LAUNCHES]
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

constexpr int kBlocks = 8, kBlock = 128, kThreads = kBlocks * kBlock, kStride = 8;

__global__ void gather(int* out, const int* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = __ldg(&in[i * stride]);  // planted
  out[i] += value;
}

__device__ __noinline__ int every_other(const int* in) {
  return in[2 * threadIdx.x];  // in a callee
}

__global__ void call(int* out, const int* in) { out[threadIdx.x] = every_other(in); }

__device__ int element(const int* in, int stride) { return in[threadIdx.x * stride]; }

__global__ void two_callers(int* out, const int* in, int near, int far) {
  out[threadIdx.x] = element(in, near);  // the near caller
  out[threadIdx.x] += element(in, far);  // the far caller
}

__global__ void await_flag(volatile int* flag, int value) {
  while (*flag != value) {
  }
}

__global__ void raise_flag(volatile int* flag, int value) { *flag = value; }

namespace {

int launches = 1;

void require(bool condition) {
  if (!condition) std::exit(70);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  require(status == cudaSuccess);
}

struct Work {
  int* out = nullptr;
  int* in = nullptr;
  int strides = 0;  // The sum over the launches, which `out[1]` must end as.

  explicit Work(bool pinned = false) {
    std::vector<int> iota(kThreads * kStride);
    std::iota(iota.begin(), iota.end(), 0);
    const size_t size_bytes = iota.size() * sizeof(int);
    check(cudaMalloc(&out, kThreads * sizeof(int)));
    check(pinned ? cudaMallocHost(&in, size_bytes) : cudaMalloc(&in, size_bytes));
    check(cudaMemset(out, 0, kThreads * sizeof(int)));
    check(cudaMemcpy(in, iota.data(), size_bytes, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }

  void launch(int stride = kStride, cudaStream_t stream = nullptr) {
    gather<<<kBlocks, kBlock, 0, stream>>>(out, in, stride);
    strides += stride;
  }

  void verify() const {
    std::vector<int> sums(kThreads);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(sums.data(), out, kThreads * sizeof(int), cudaMemcpyDeviceToHost));
    for (int i = 0; i < kThreads; ++i) require(sums[i] == i * strides);
  }
};

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void repeat(bool pinned) {
  Work work(pinned);
  for (int i = 0; i < launches; ++i) work.launch();
  work.verify();
}

void changed_layout() {
  Work work;
  for (int i = 0; i < launches; ++i) work.launch(i < launches / 2 ? 1 : kStride);
  work.verify();
}

void rare_layout() {
  Work work;
  for (int i = 0; i < launches; ++i) work.launch(i == launches - 7 ? kStride : 1);
  work.verify();
}

// Long enough for coalcheck to step aside. Then come launches that fail, a new layout, a new kernel, and no farewell.
void routine() {
  Work work;
  for (int i = 0; i < launches; ++i) work.launch(1);
  gather<<<kBlocks, kBlock, 1 << 30>>>(work.out, work.in, 1);
  require(cudaGetLastError() != cudaSuccess);
  work.launch();
  for (int i = 0; i < launches; ++i) work.launch(1);
  work.verify();
  call<<<1, kBlock>>>(work.out, work.in);
  check(cudaDeviceSynchronize());
  _exit(0);
}

void ranges() {
  Work work;
  nvtxRangePushA("step");
  work.launch(1);
  nvtxRangePushA("gather");
  work.launch();
  nvtxRangePop();
  nvtxRangePop();
  work.verify();
}

// Of a `gather` and a kernel that changes nothing.
cudaGraph_t capture(Work& work, cudaStream_t stream) {
  cudaGraph_t captured = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work.launch(kStride, stream);
  raise_flag<<<1, 1, 0, stream>>>(work.in, 0);
  check(cudaStreamEndCapture(stream, &captured));
  work.strides -= kStride;
  return captured;
}

void replay(cudaGraphExec_t executable, Work& work, cudaStream_t stream) {
  for (int i = 0; i < launches; ++i) check(cudaGraphLaunch(executable, stream));
  work.strides += launches * kStride;
}

// The graph is built after enough launches for the module's patch to have been taken out.
void graph() {
  Work work;
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 100; ++i) work.launch(1, stream);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, capture(work, stream)));
  replay(executable, work, stream);
  work.verify();
}

// The graph is updated once the patch is out. Then a new launch shape wants it in, before and after the graph's end.
void updated_graph() {
  Work work;
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, capture(work, stream)));
  replay(executable, work, stream);
  cudaGraphExecUpdateResultInfo result;
  check(cudaGraphExecUpdate(executable, capture(work, stream), &result));
  raise_flag<<<2, 1, 0, stream>>>(work.in, 0);
  replay(executable, work, stream);
  check(cudaGraphExecDestroy(executable));
  raise_flag<<<3, 1, 0, stream>>>(work.in, 0);
  work.verify();
}

// The graph's kernels are in a conditional node, and their module is patched when it is built.
void conditional_graph() {
  Work work;
  cudaStream_t stream = new_stream();
  work.launch(1, stream);
  cudaGraph_t outer = nullptr;
  check(cudaGraphCreate(&outer, 0));
  cudaGraphNodeParams branch{cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&branch.conditional.handle, outer, 1, cudaGraphCondAssignDefault));
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, outer, nullptr, nullptr, 0, &branch));
#else
  check(cudaGraphAddNode(&node, outer, nullptr, 0, &branch));
#endif
  check(cudaGraphAddChildGraphNode(&node, branch.conditional.phGraph_out[0], nullptr, 0, capture(work, stream)));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, outer));
  replay(executable, work, stream);
  raise_flag<<<2, 1, 0, stream>>>(work.in, 0);
  replay(executable, work, stream);
  check(cudaGraphExecDestroy(executable));
  raise_flag<<<3, 1, 0, stream>>>(work.in, 0);
  work.verify();
}

// Four independent nodes of one kernel, with strides of 8, 4, 2 and 1.
void branches() {
  std::vector<Work> works(4);
  cudaGraph_t built = nullptr;
  check(cudaGraphCreate(&built, 0));
  int stride = kStride;
  for (Work& work : works) {
    void* arguments[] = {&work.out, &work.in, &stride};
    const cudaKernelNodeParams launch{reinterpret_cast<void*>(gather), kBlocks, kBlock, 0, arguments};
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddKernelNode(&node, built, nullptr, 0, &launch));
    work.strides = launches * stride;
    stride /= 2;
  }
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, built));
  for (int i = 0; i < launches; ++i) check(cudaGraphLaunch(executable, nullptr));
  for (const Work& work : works) work.verify();
}

void together(bool first_apart) {
  Work work;
  cudaFuncAttributes loaded;  // Or CUDA's lazy loading would hang the pair by itself.
  check(cudaFuncGetAttributes(&loaded, raise_flag));
  if (first_apart) raise_flag<<<1, 1>>>(work.out, 0);
  check(cudaDeviceSynchronize());
  cudaStream_t waiting = new_stream();
  cudaStream_t raising = new_stream();
  for (int i = 1; i <= launches; ++i) {
    await_flag<<<1, 1, 0, waiting>>>(work.out, i);
    raise_flag<<<1, 1, 0, raising>>>(work.out, i);
    check(cudaDeviceSynchronize());
  }
}

void threads() {
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) {
    worker = std::thread([] {
      Work work;
      for (int i = 0; i < launches; ++i) work.launch(kStride, cudaStreamPerThread);
      work.verify();
    });
  }
  for (std::thread& worker : workers) worker.join();
}

// Three launches by different calls, the last in a new context, and left running at exit.
void other_calls() {
  Work work;
  int stride = kStride;
  void* arguments[] = {&work.out, &work.in, &stride};
  check(cudaLaunchCooperativeKernel(gather, kBlocks, kBlock, arguments));
  const cudaLaunchConfig_t config{kBlocks, kBlock};
  check(cudaLaunchKernelEx(&config, gather, work.out, work.in, stride));
  check(cudaDeviceReset());
  Work().launch();
}

void callee() {
  const Work work;
  call<<<1, 32>>>(work.out, work.in);
  check(cudaDeviceSynchronize());
}

void callers() {
  const Work work;
  two_callers<<<1, 32>>>(work.out, work.in, 1, kStride);
  check(cudaDeviceSynchronize());
}

void fault() {
  repeat(false);
  raise_flag<<<1, 1>>>(reinterpret_cast<int*>(256), 0);
  check(cudaDeviceSynchronize());
}

void large() {
  constexpr int kElements = 1 << 26;
  int* data = nullptr;
  check(cudaMalloc(&data, 2 * sizeof(int) * kElements));
  std::chrono::duration<double> last{};
  for (int i = 0; i < launches; ++i) {
    const auto start = std::chrono::steady_clock::now();
    gather<<<kElements / kBlock, kBlock>>>(data, data + kElements, 1);
    check(cudaDeviceSynchronize());
    last = std::chrono::steady_clock::now() - start;
  }
  std::printf("%g\n", last.count());
}

void memory() {
  repeat(false);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"plain", [] { repeat(false); }},
      {"pinned", [] { repeat(true); }},
      {"abort", [] { repeat(false), std::abort(); }},
      {"_exit", [] { repeat(false), _exit(0); }},
      {"changed-layout", changed_layout},
      {"rare-layout", rare_layout},
      {"routine", routine},
      {"ranges", ranges},
      {"graph", graph},
      {"updated-graph", updated_graph},
      {"conditional-graph", conditional_graph},
      {"branches", branches},
      {"together", [] { together(false); }},
      {"apart-then-together", [] { together(true); }},
      {"threads", threads},
      {"other-calls", other_calls},
      {"callee", callee},
      {"callers", callers},
      {"fault", fault},
      {"large", large},    // Prints the seconds of the last launch.
      {"memory", memory},  // Prints the peak resident size in KiB.
  };
  if (argc > 2) launches = std::stoi(argv[2]);
  scenarios.at(argv[1])();
}
