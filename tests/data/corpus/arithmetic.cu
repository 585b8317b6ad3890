// Kernels whose time goes to arithmetic, or to the local memory that it needs.
#include <cuda_fp16.h>

#include "common.cuh"

// Hashes a counter again and again.
__global__ void hash_chain(unsigned* out, int rounds) {
  unsigned x = thread_id();
  for (int i = 0; i < rounds; ++i) x = mix(x + i);
  out[thread_id()] = x;
}

// A cipher of additions, rotations and exclusive ors, in counter mode.
__global__ void cipher(uint4* out, unsigned key, int rounds) {
  uint4 s = {thread_id(), key, ~key, 1};
  for (int i = 0; i < rounds; ++i) {
    s.x += s.y + i;
    s.z += s.w;
    s.y = __funnelshift_l(s.y, s.y, 7) ^ s.z;
    s.w = __funnelshift_l(s.w, s.w, 19) ^ s.x;
  }
  out[thread_id()] = s;
}

// Modular powers by squaring, with a modulus for each thread.
template <class T>
__global__ void power_mod(T* out, T modulus, unsigned exponent) {
  modulus += 2 * threadIdx.x;
  T base = mix(thread_id()) % modulus, result = 1;
  for (; exponent; exponent /= 2) {
    if (exponent & 1) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[thread_id()] = result;
}

// Euclid's algorithm, whose length differs by lane.
__global__ void common_divisor(unsigned* out) {
  unsigned a = mix(thread_id()), b = mix(~thread_id());
  while (b) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  out[thread_id()] = a;
}

// Sums damped waves from a row of sources.
template <class T>
__global__ void waves(T* out, const T* in, int sources) {
  const T x = in[thread_id()];
  T sum = 0;
  for (int s = 0; s < sources; ++s) {
    const T distance = sqrt((x - s) * (x - s) + 1);
    sum += exp(T(-0.1) * distance) * sin(distance) / distance;
  }
  out[thread_id()] = sum;
}

// The same with the fast intrinsics.
__global__ void waves_fast(float* out, const float* in, int sources) {
  const float x = in[thread_id()];
  float sum = 0;
  for (int s = 0; s < sources; ++s) {
    const float square = (x - s) * (x - s) + 1, inverse = rsqrtf(square), distance = square * inverse;
    sum += __expf(-0.1f * distance) * __sinf(distance) * inverse;
  }
  out[thread_id()] = sum;
}

// Iterates the logistic map on pairs of halves.
__global__ void logistic_pairs(__half2* out, int steps) {
  __half2 x = __floats2half2_rn(uniform(thread_id()), uniform(~thread_id()));
  const __half2 rate = __float2half2_rn(3.7f);
  for (int i = 0; i < steps; ++i) x = rate * __hfma2(-x, x, x);
  out[thread_id()] = x;
}

// The pull of all bodies on each, through shared tiles of 128.
template <class T>
__global__ void n_body(T* out, const T* bodies, int n) {
  __shared__ T tile[128][4];
  const T* own = &bodies[4 * thread_id()];
  const T x = own[0], y = own[1], z = own[2];
  T pull[3] = {};
  for (int base = 0; base < n; base += 128) {
    for (int k = 0; k < 4; ++k) tile[threadIdx.x][k] = bodies[4 * (base + threadIdx.x) + k];
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < 128; ++j) {
      const T d[3] = {tile[j][0] - x, tile[j][1] - y, tile[j][2] - z};
      const T inverse = rsqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + T(0.01));
      for (int k = 0; k < 3; ++k) pull[k] += d[k] * (tile[j][3] * inverse * inverse * inverse);
    }
    __syncthreads();
  }
  for (int k = 0; k < 3; ++k) out[3 * thread_id() + k] = pull[k];
}

// The Mandelbrot set's escape times.
template <class T>
__global__ void mandelbrot(int* out, int n, int limit) {
  const int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  const T cx = px * (T(3) / n) - 2, cy = py * (T(3) / n) - T(1.5);
  T x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y < 4; ++steps) {
    const T next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[py * n + px] = steps;
}

// The lengths of Collatz sequences.
__global__ void collatz(int* out) {
  unsigned long long x = thread_id() + 1;
  int steps = 0;
  for (; x != 1 && steps < 1000; ++steps) x = x & 1 ? 3 * x + 1 : x / 2;
  out[thread_id()] = steps;
}

// Integrates a stiff spring: one long chain of dependent steps.
template <class T>
__global__ void spring(T* out, T dt, int steps) {
  T x = uniform(thread_id()), v = 0;
  for (int i = 0; i < steps; ++i) {
    v -= dt * (x + x * x * x);
    x += dt * v;
  }
  out[thread_id()] = x;
}

// Steps a ring of 48 coupled cells a thread, which spills if many blocks must fit.
template <int Blocks>
__global__ void __launch_bounds__(256, Blocks) coupled_ring(float* state, int steps) {
  float cells[48];
#pragma unroll
  for (int k = 0; k < 48; ++k) cells[k] = state[k * thread_count() + thread_id()];
#pragma unroll 1
  for (int i = 0; i < steps; ++i) {
#pragma unroll
    for (int k = 0; k < 48; ++k)
      cells[k] = 0.5f * cells[k] + 0.4f * cells[(k + 1) % 48] * cells[(k + 17) % 48];
  }
#pragma unroll
  for (int k = 0; k < 48; ++k) state[k * thread_count() + thread_id()] = cells[k];
}

// The most frequent of a thread's random draws, counted in a private array.
template <int Bins>
__global__ void private_mode(int* out, int draws) {
  int counts[Bins] = {}, most = 0;
  for (int i = 0; i < draws; ++i) most = max(most, ++counts[mix(thread_id() * draws + i) % Bins]);
  out[thread_id()] = most;
}

// The median of a window, by insertion into a private array.
__global__ void running_median(float* out, const float* in, int window) {
  float sorted[32];
  for (int i = 0; i < window; ++i) {
    const float value = in[thread_id() + i];
    int j = i;
    for (; j > 0 && sorted[j - 1] > value; --j) sorted[j] = sorted[j - 1];
    sorted[j] = value;
  }
  out[thread_id()] = sorted[window / 2];
}
