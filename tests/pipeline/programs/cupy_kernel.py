"""A CuPy kernel, compiled by NVRTC, that reads one element past a sector's start."""

import cupy

shifted = cupy.RawKernel(
    """extern "C" __global__ void shifted(float* out, const float* in) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      out[i] = in[i + 1];
    }""",
    "shifted",
    options=("-lineinfo",),
)
source = cupy.arange(4097, dtype=cupy.float32)
out = cupy.empty(4096, dtype=cupy.float32)
shifted((32,), (128,), (out, source))
assert (out.get() == source.get()[1:]).all()
