// The kernels of dense.cu, and the irregular timed pairs at a size for the CPU. This program
// times the one that its argument names, in the manner of those in tests/data/mend.
#include <functional>
#include <map>
#include <string>

#include "dense.cu"
#include "mend/harness.h"
#include "timed-pairs/irregular/kernels.cu"

int main(int, char** argv) {
  constexpr int n = 1 << 20;
  const auto ints_below = [](int end) { return upload(random_ints<int>(n, 0, end - 1, 1)); };
  float* out = device_zeros<float>(n);
  const float* in = upload(random_floats(n, 0, 1, 1));
  const int *wide = ints_below(n), *items = ints_below(200000), *index = ints_below(512);
  const int *steps = ints_below(64), *bins = ints_below(8), *zeros = ints_below(1);
  const auto halves = reinterpret_cast<__half*>(out);
  const auto words = reinterpret_cast<unsigned*>(out);
  const auto ints = reinterpret_cast<int*>(out);
  const auto no_halves = reinterpret_cast<const __half*>(zeros);
  const auto bits = reinterpret_cast<const unsigned*>(wide);
  const auto balls = reinterpret_cast<const float4*>(in);
  // No size of a matrix is a power of two, at which the scalar loops would thrash their caches.
  const std::map<std::string, std::function<void()>> launches = {
      {"matmul", [&] { matmul<<<dim3(7, 28), dim3(32, 8)>>>(out, in, in, 224); }},
      {"blur", [&] { blur<<<dim3(3, 12), dim3(32, 8)>>>(out, in, in, 96); }},
      {"runs-of-atomics/before", [&] { pull<false><<<4096, 256>>>(out, in); }},
      {"runs-of-atomics/after", [&] { pull<true><<<4096, 256>>>(out, in); }},
      {"half-atomics/before", [&] { deposit<false><<<256, 256>>>(halves, no_halves); }},
      {"half-atomics/after", [&] { deposit<true><<<1024, 256>>>(halves, no_halves); }},
      {"tile-gradients/before", [&] { tile_gradients<false><<<32, 256>>>(out, items, 32); }},
      {"tile-gradients/after", [&] { tile_gradients<true><<<32, 256>>>(out, items, 32); }},
      {"repeated-indices/before", [&] { scatter_rows<false><<<64, 256>>>(out, in, index); }},
      {"repeated-indices/after", [&] { scatter_rows<true><<<64, 256>>>(out, in, index); }},
      {"shared-float-atomics/before", [&] { shared_bins<1><<<256, 256>>>(out, bins); }},
      {"shared-float-atomics/after", [&] { shared_bins<32><<<256, 256>>>(out, bins); }},
      {"dependent-loads/before", [&] { chase<1><<<8, 64>>>(ints, wide); }},
      {"dependent-loads/after", [&] { chase<4><<<8, 64>>>(ints, wide); }},
      {"indirect-calls/before", [&] { nearest<true><<<32, 64>>>(out, balls, zeros); }},
      {"indirect-calls/after", [&] { nearest<false><<<64, 64>>>(out, balls, zeros); }},
      {"uneven-trips/before", [&] { iterate<1><<<64, 256>>>(out, steps); }},
      {"uneven-trips/after", [&] { iterate<32><<<64, 256>>>(out, steps); }},
      {"fused-logic/before", [&] { digest<false><<<32, 256>>>(words, bits); }},
      {"fused-logic/after", [&] { digest<true><<<32, 256>>>(words, bits); }},
      {"partial-stores/before", [&] { unpack<<<8192, 32>>>(halves, bits); }},
      {"partial-stores/after", [&] { unpack<<<1024, 256>>>(halves, bits); }},
      {"one-block/before", [&] { add<<<1, 256>>>(out, in, n); }},
      {"one-block/after", [&] { add<<<4096, 256>>>(out, in, n); }},
  };
  return report(true, launches.at(argv[1]));
}
