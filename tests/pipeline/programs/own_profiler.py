"""Uses PyTorch's profiler, which wants CUPTI for itself."""

import torch

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
    total = torch.ones(1024, device="cuda").sum().item()
assert total == 1024
