// The kernels that `coalcheck calibrate` times. Each keeps one part of the GPU busy and the others idle.
//
// All take the same arguments. `data` holds zeros, which the compiler can't know: a kernel keeps its loads
// alive by storing their sum if that is not zero. `rounds` is a multiple of 16.
#define BENCHMARK(name) \
  extern "C" __global__ void name(char* data, unsigned rounds, unsigned span, unsigned group, unsigned stride)

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ void keep(char* data, unsigned sum) {
  if (sum != 0) *data = 1;
}

__device__ unsigned mix(unsigned value) {
  value = (value ^ value >> 16) * 0x7feb352du;
  value = (value ^ value >> 15) * 0x846ca68bu;
  return value ^ value >> 16;
}

BENCHMARK(nothing) {}

// Streams: a block moves 4 vectors of 16 B for each of its threads. A copy's target is `span` bytes further on.

__device__ uint4* stream_piece(char* data, int piece) {
  return reinterpret_cast<uint4*>(data) + (blockIdx.x * 4 + piece) * blockDim.x + threadIdx.x;
}

BENCHMARK(read_stream) {
  unsigned sum = 0;
  for (int piece = 0; piece < 4; ++piece) {
    const uint4 value = *stream_piece(data, piece);
    sum |= value.x | value.y | value.z | value.w;
  }
  keep(data, sum);
}

BENCHMARK(write_stream) {
  for (int piece = 0; piece < 4; ++piece) *stream_piece(data, piece) = {};
}

BENCHMARK(copy_stream) {
  uint4 values[4];
  for (int piece = 0; piece < 4; ++piece) values[piece] = *stream_piece(data, piece);
  for (int piece = 0; piece < 4; ++piece) *stream_piece(data + span, piece) = values[piece];
}

// Scattered requests: in each round, every `group` lanes pick one of the first `span` lines of 128 B at
// random, and lie `stride` bytes apart in it.
template <class Visit>
__device__ void scatter(char* data, unsigned rounds, unsigned span, unsigned group, unsigned stride, Visit visit) {
  data += threadIdx.x % group * stride;
  unsigned state = mix(thread_index() / group + 1);
#pragma unroll 8
  for (unsigned round = 0; round < rounds; ++round) {
    state = state * 0x2c9277b5u + 0xac564b05u;
    visit(data + __umulhi(state, span) * 128ull);
  }
}

BENCHMARK(read_vectors) {
  unsigned sum = 0;
  scatter(data, rounds, span, group, stride, [&](char* at) {
    const uint4 value = __ldcg(reinterpret_cast<uint4*>(at));
    sum |= value.x | value.y | value.z | value.w;
  });
  keep(data, sum);
}

BENCHMARK(read_words) {
  unsigned sum = 0;
  scatter(data, rounds, span, group, stride, [&](char* at) { sum |= __ldcg(reinterpret_cast<unsigned*>(at)); });
  keep(data, sum);
}

BENCHMARK(write_words) {
  scatter(data, rounds, span, group, stride, [](char* at) { *reinterpret_cast<unsigned*>(at) = 0; });
}

BENCHMARK(update_floats) {
  scatter(data, rounds, span, group, stride, [](char* at) { atomicAdd(reinterpret_cast<float*>(at), 0.f); });
}

BENCHMARK(update_integers) {
  scatter(data, rounds, span, group, stride, [=](char* at) { atomicAdd(reinterpret_cast<unsigned*>(at), stride); });
}

// L1 and constant memory: lanes are `stride` words apart. Each of 16 loads is `Step` words further on, so that
// none needs arithmetic of its own, and the next 16 start `group` words further on.
template <unsigned Step>
__device__ void revisit(char* data, const unsigned* words, unsigned rounds, unsigned group, unsigned stride) {
  unsigned sum = 0;
  words += threadIdx.x % 32 * stride;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; round += 16, words += group) {
#pragma unroll
    for (unsigned load = 0; load < 16; ++load) sum |= words[load * Step];
  }
  keep(data, sum);
}

BENCHMARK(read_l1) { revisit<32>(data, reinterpret_cast<unsigned*>(data), rounds, group, stride); }

__constant__ unsigned constants[256];
BENCHMARK(read_constants) { revisit<3>(data, constants, rounds, group, stride); }

// Arithmetic: `Chains` independent chains, each with one instruction a round.
template <class T, int Chains, class Step>
__device__ void compute(char* data, unsigned rounds, Step step) {
  T values[Chains];
  for (int chain = 0; chain < Chains; ++chain) values[chain] = reinterpret_cast<T*>(data)[threadIdx.x + chain];
  const T operand = values[0];
#pragma unroll 1
  for (unsigned round = 0; round < rounds; round += 16) {
#pragma unroll
    for (int n = 0; n < 16 * Chains; ++n) values[n % Chains] = step(values[n % Chains], operand);
  }
  for (const T value : values) keep(data, value == T(3));
}

BENCHMARK(multiply_floats) {
  compute<float, 8>(data, rounds, [](float value, float operand) { return fmaf(value, value, operand); });
}

BENCHMARK(multiply_doubles) {
  compute<double, 8>(data, rounds, [](double value, double operand) { return fma(value, value, operand); });
}

BENCHMARK(shift_integers) {
  compute<unsigned, 8>(data, rounds,
                       [](unsigned value, unsigned operand) { return __funnelshift_l(value, operand, value); });
}

BENCHMARK(take_roots) {
  compute<float, 8>(data, rounds, [](float value, float) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  });
}

// Latencies: each step needs the one before.

BENCHMARK(chain_floats) {
  compute<float, 1>(data, rounds, [](float value, float operand) { return fmaf(value, value, operand); });
}

// Warps go through `span` lines, a power of two, `stride` lines at a time. With `group` zero they bypass L1.
BENCHMARK(chain_loads) {
  unsigned value = 0;
  unsigned line = mix(blockIdx.x) % span;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned* at = reinterpret_cast<unsigned*>(data + line * 128ull + value) + threadIdx.x;
    value = group == 0 ? __ldcg(at) : __ldca(at);
    line = (line + stride) & (span - 1);
  }
  keep(data, value);
}

// The target is `span` bytes further on. As far as the compiler knows it overlaps, so each load waits for a store.
BENCHMARK(chain_copies) {
  for (unsigned round = 0; round < rounds; ++round) {
    char* at = data + ((blockIdx.x * rounds + round) * blockDim.x + threadIdx.x) * sizeof(unsigned);
    *reinterpret_cast<unsigned*>(at + span) = *reinterpret_cast<unsigned*>(at);
  }
}
