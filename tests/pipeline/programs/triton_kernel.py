"""A Triton kernel that takes every eighth element."""

import torch
import triton
import triton.language as tl


@triton.jit
def every_eighth(out, source, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(source + i * 8)  # planted
    tl.store(out + i, value)


source = torch.arange(8 * 4096, device="cuda", dtype=torch.float32)
out = torch.empty(4096, device="cuda")
every_eighth[(32,)](out, source, BLOCK=128)
assert torch.equal(out.cpu(), source.cpu()[::8])
