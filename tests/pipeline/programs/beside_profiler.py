"""Imports coalcheck, and uses PyTorch's profiler at the moment that its argument names."""

import coalcheck  # isort: skip
import sys

import pytest
import torch


def add():
    a, b = torch.ones(2, 2048, 2048, device="cuda")
    assert (a + b.t()).sum().item() == 2 * 2048 * 2048


moment = sys.argv[1]
if moment != "first":
    add()
if moment == "after_block":
    with coalcheck.profile(via="trace") as report:
        add()
    assert "aten::add" in [result.operator.name for result in report.results]

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
    add()
assert any("elementwise_kernel" in event.name for event in profiler.events())

with pytest.raises(coalcheck.CannotMeasure, match="profiler"), coalcheck.profile(via="trace"):
    pass
add()
print("finished")
