// Uses CUDA in a random order that a seed fixes, and prints checksums of what its kernels computed. Several threads
// launch the same kernels directly and through graphs, which they also update and destroy, and load and unload
// modules. Usage: soak CUBIN SEED STEPS, where CUBIN is this file compiled with -cubin.
#include <cuda.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

constexpr int kBlock = 128, kMaxBlocks = 256, kWords = kMaxBlocks * kBlock;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Instrumenting a kernel changes the registers and the stack that it needs, so these differ in both.
extern "C" __global__ void few_registers(unsigned* out, const unsigned* in, int stride) {
  out[thread_index()] = 3 * out[thread_index()] + in[thread_index() * stride % kWords];
}

extern "C" __global__ void many_registers(unsigned* out, const unsigned* in, int stride) {
  constexpr int kLive = 96;
  unsigned values[kLive];
#pragma unroll
  for (int i = 0; i < kLive; ++i) values[i] = in[(thread_index() * stride + i * kBlock) % kWords];
  unsigned mixed = out[thread_index()];
  for (int round = 0; round < stride + 1; ++round) {
#pragma unroll
    for (int i = 0; i < kLive; ++i) mixed = values[i] = values[i] * mixed + i;
  }
  out[thread_index()] += mixed;
}

extern "C" __global__ void private_array(unsigned* out, const unsigned* in, int stride) {
  unsigned counts[64] = {};
  for (int i = 0; i < 8; ++i) ++counts[in[(thread_index() * stride + i) % kWords] % 64];
  out[thread_index()] = 5 * out[thread_index()] + counts[thread_index() % 64];
}

extern "C" __global__ void through_shared(unsigned* out, const unsigned* in, int stride) {
  __shared__ unsigned tile[kBlock];
  tile[threadIdx.x] = in[thread_index()] ^ out[thread_index()];
  __syncthreads();
  atomicAdd(&out[thread_index()], tile[threadIdx.x * stride % kBlock]);
}

namespace {

void check(int status, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "soak.cu:%d: CUDA error %d\n", line, status);
  std::_Exit(70);
}
#define CHECK(call) check(call, __LINE__)

// Calls the driver without linking it, so that this compiles where there is none.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}
#define DRIVER(name) driver_function<decltype(name)>(#name)

constexpr std::array kNames = {"few_registers", "many_registers", "private_array", "through_shared"};
const std::array kKernels = {few_registers, many_registers, private_array, through_shared};

class Worker {
 public:
  Worker(const char* cubin, unsigned seed) : cubin_(cubin), random_(seed) {
    std::vector<unsigned> words(kWords);
    for (unsigned& word : words) word = random_();
    for (cudaStream_t& stream : streams_) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    for (unsigned** buffer : {&in_, &out_[0], &out_[1]}) {
      CHECK(cudaMalloc(buffer, kWords * sizeof(unsigned)));
      CHECK(cudaMemcpyAsync(*buffer, words.data(), kWords * sizeof(unsigned), cudaMemcpyDefault, streams_[0]));
    }
    CHECK(cudaStreamSynchronize(streams_[0]));
  }

  void launch_directly() {
    const Launches launches = choose_launches();
    for (unsigned left = 1 + below(8); left > 0; --left) launch(launches);
  }

  void step() {
    const unsigned choice = below(16);
    Graph& graph = graphs_[below(graphs_.size())];
    if (choice < 4) {
      launch_directly();
    } else if (choice < 10) {
      if (graph.executable == nullptr) build(graph);
      for (unsigned left = 1 + below(24); left > 0; --left) CHECK(cudaGraphLaunch(graph.executable, streams_[0]));
    } else if (choice < 12) {
      if (graph.executable != nullptr) choice == 10 ? update(graph) : replace_a_kernel(graph);
    } else if (choice == 12) {
      destroy(graph);
    } else if (choice == 13) {
      if (below(4) == 0) reload();
    } else {
      CHECK(cudaStreamSynchronize(streams_[0]));
    }
  }

  unsigned long long checksum() const {
    unsigned long long sum = 0;
    std::vector<unsigned> words(kWords);
    for (const unsigned* out : out_) {
      CHECK(cudaMemcpyAsync(words.data(), out, kWords * sizeof(unsigned), cudaMemcpyDefault, streams_[0]));
      CHECK(cudaStreamSynchronize(streams_[0]));
      for (const unsigned word : words) sum = 31 * sum + word;
    }
    return sum;
  }

 private:
  struct Launch {
    CUfunction function;
    unsigned blocks;
    int stride;
    unsigned branch;  // Which stream it runs in, and which buffer it changes.
  };
  using Launches = std::vector<Launch>;

  struct Graph {
    Launches launches;
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t executable = nullptr;
  };

  unsigned below(size_t limit) { return random_() % limit; }

  // One of the program's own kernels, which all threads share, or one of this thread's module.
  CUfunction choose_kernel() {
    const unsigned kernel = below(kKernels.size());
    CUfunction function = nullptr;
    if (module_ != nullptr && below(2) == 0) {
      CHECK(DRIVER(cuModuleGetFunction)(&function, module_, kNames[kernel]));
    } else {
      CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(kKernels[kernel])));
    }
    return function;
  }

  Launches choose_launches() {
    Launches launches(1 + below(5));
    for (Launch& each : launches) {
      each = {choose_kernel(), unsigned{kMaxBlocks} >> 3 * below(3), 1 << below(3), below(2)};
    }
    return launches;
  }

  void order(cudaStream_t first, cudaStream_t second) {
    CHECK(cudaEventRecord(event_, first));
    CHECK(cudaStreamWaitEvent(second, event_));
  }

  void launch(const Launches& launches) {
    static const auto launch_kernel = DRIVER(cuLaunchKernel);
    order(streams_[0], streams_[1]);
    for (Launch each : launches) {
      void* arguments[] = {&out_[each.branch], &in_, &each.stride};
      CHECK(launch_kernel(each.function, each.blocks, 1, 1, kBlock, 1, 1, 0, streams_[each.branch], arguments,
                          nullptr));
    }
    order(streams_[1], streams_[0]);
  }

  cudaGraph_t capture(const Launches& launches) {
    cudaGraph_t captured = nullptr;
    CHECK(cudaStreamBeginCapture(streams_[0], cudaStreamCaptureModeThreadLocal));
    launch(launches);
    CHECK(cudaStreamEndCapture(streams_[0], &captured));
    return captured;
  }

  void build(Graph& graph) {
    graph.launches = choose_launches();
    graph.captured = capture(graph.launches);
    CHECK(cudaGraphInstantiate(&graph.executable, graph.captured));
    if (below(4) == 0) CHECK(cudaGraphUpload(graph.executable, streams_[0]));
  }

  void update(Graph& graph) {
    for (Launch& each : graph.launches) each.function = choose_kernel();
    cudaGraph_t changed = capture(graph.launches);
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(graph.executable, changed, &result));
    CHECK(cudaGraphDestroy(changed));
  }

  void replace_a_kernel(const Graph& graph) {
    size_t count = 1;
    cudaGraphNode_t node = nullptr;
    CHECK(cudaGraphGetNodes(graph.captured, &node, &count));
    CUDA_KERNEL_NODE_PARAMS parameters{};
    CHECK(DRIVER(cuGraphKernelNodeGetParams)(node, &parameters));
    parameters.func = choose_kernel();
    parameters.kern = nullptr;
    CHECK(DRIVER(cuGraphExecKernelNodeSetParams)(graph.executable, node, &parameters));
  }

  static void destroy(Graph& graph) {
    if (graph.executable == nullptr) return;
    CHECK(cudaGraphExecDestroy(graph.executable));
    CHECK(cudaGraphDestroy(graph.captured));
    graph = {};
  }

  void reload() {
    if (module_ != nullptr) {
      CHECK(cudaStreamSynchronize(streams_[0]));
      for (Graph& graph : graphs_) destroy(graph);
      CHECK(DRIVER(cuModuleUnload)(module_));
    }
    CHECK(DRIVER(cuModuleLoad)(&module_, cubin_));
  }

  const char* cubin_;
  std::mt19937 random_;
  std::array<cudaStream_t, 2> streams_{};
  cudaEvent_t event_ = nullptr;
  unsigned* in_ = nullptr;
  std::array<unsigned*, 2> out_{};
  CUmodule module_ = nullptr;
  std::array<Graph, 3> graphs_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const unsigned seed = std::stoul(argv[2]);
  const int steps = std::stoi(argv[3]);
  Worker(argv[1], seed).launch_directly();  // Busy threads may leave no moment in which to count.
  // One thread leaves the GPU idle often, so that code is changed often. Several race with each other.
  std::vector<unsigned long long> checksums(1 + seed % 4);
  std::vector<std::thread> threads;
  for (size_t index = 0; index < checksums.size(); ++index) {
    threads.emplace_back([&, index] {
      Worker worker(argv[1], 16 * seed + index);
      for (int step = 0; step < steps; ++step) worker.step();
      checksums[index] = worker.checksum();
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("checksums:");
  for (const unsigned long long checksum : checksums) std::printf(" %016llx", checksum);
  std::printf("\n");
}
