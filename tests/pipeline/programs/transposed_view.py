"""Adds a transposed view to a matrix, inside an NVTX range."""

import torch

a = torch.rand(1024, 1024, device="cuda")
b = torch.rand(1024, 1024, device="cuda")
with torch.cuda.nvtx.range("planted"):
    total = a + b.t()
assert torch.equal(total.cpu(), a.cpu() + b.cpu().t())
