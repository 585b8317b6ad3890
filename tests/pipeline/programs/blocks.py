"""Profiles blocks of its own on a GPU, and checks their reports."""

import coalcheck  # isort: skip
import subprocess
import sys

import numpy as np
import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def every_eighth(x, y):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(y + i, tl.load(x + 8 * i))


a, b = torch.rand(2, 4096, 4096, device="cuda")
every_eighth[(4096,)](a, b)
a * b.t()

with coalcheck.profile() as mixed:
    for _ in range(5):
        total = a + b.t()
    assert mixed.results, "within the block, the report is on the launches so far"
a - b.t()
print(mixed)
assert torch.equal(total.cpu(), a.cpu() + b.cpu().t())
assert [(result.operator.name, result.operator.strides) for result in mixed.results] == [
    ("aten::add", [[4096, 1], [1, 4096]])
]
assert [finding.cause for finding in mixed.findings] == ["mixed_layouts"]
with pytest.raises(AssertionError, match="slower than it need be"):
    mixed.check(fail_slowdown=1.2)
with pytest.raises(AssertionError, match="not counted: give launches='all'"):
    mixed.check(fail_slowdown=100)
mixed.check(fail_slowdown=100, accept_unjudged="launches")

with coalcheck.profile(via="trace", launches="all") as plain:
    a + b
plain.check()
assert plain.to_dict()["program"]["launches_seen"] == 1
assert len(mixed.findings) == 1, "a later block leaves an earlier report as it was"

with coalcheck.profile() as warmed_up:
    every_eighth[(4096,)](a, b)
assert (warmed_up.findings[0].cause, warmed_up.findings[0].line) == ("strided", 17)

x, y = np.arange(1024, dtype=np.float32), np.zeros(128, np.float32)
with coalcheck.profile() as on_host:
    every_eighth[(1,)](x, y)
assert (y == x[::8]).all()
assert on_host.to_dict()["results"][0]["via"] == "cpu"

LATE = "import torch; torch.cuda.init(); import coalcheck; coalcheck.profile(via='trace').__enter__()"
late = subprocess.run([sys.executable, "-c", LATE], capture_output=True, text=True)
assert "CUDA had started before `import coalcheck`" in late.stderr, late.stderr
print("finished")
