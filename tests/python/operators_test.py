"""What the tracer learns of PyTorch's operators. It needs a PyTorch, though no GPU."""

import ctypes
import sys

import pytest
from coalcheck._command import built_file

try:
    import torch
except ImportError:
    torch = None

pytestmark = [pytest.mark.skipif(torch is None, reason="no PyTorch"), pytest.mark.filterwarnings("ignore")]


def next_line():
    return str(sys._getframe(1).f_lineno + 1)


@pytest.fixture
def probe():
    library = ctypes.CDLL(str(built_file("lib/coalcheck", "libpytorch-probe.so")))
    library.sight.restype = ctypes.c_char_p
    library.set_awake(True)
    yield library
    library.set_awake(False)


@pytest.fixture
def products(probe):
    """What each matrix product would be blamed on: its call, node, operator, module and innermost line."""
    seen = []

    def product(a, b):
        seen.append(probe.sight().decode().split("|"))
        return (a[:, :, None] * b[None]).sum(1)

    kernels = torch.library.Library("aten", "IMPL")
    kernels.impl("mm", product, "CPU")
    yield seen
    kernels._destroy()


def test_both_passes_are_blamed_on_the_forward_line_in_its_module(products):
    class Head(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.parts = torch.nn.ModuleList([torch.nn.Linear(4, 5, bias=False)])

        def forward(self, x):
            self.line = next_line()
            return self.parts[0](x)

    model = torch.nn.Sequential(Head())
    model(torch.rand(2, 3, 4)).sum().backward()
    call = "aten::linear float32[2, 3, 4][12, 4, 1] float32[5, 4][4, 1]"
    place = ["0.parts.0 Linear", model[0].line]
    assert products == [
        [call, "", "aten::mm float32[6, 4][4, 1] float32[4, 5][1, 4]", *place],
        [call, "MmBackward0", "aten::mm float32[5, 6][0, 0] float32[6, 4][4, 1]", *place],
    ]


def test_a_checkpoint_keeps_the_line_that_it_runs_again(products):
    from torch.utils.checkpoint import checkpoint

    x = torch.rand(2, 2, requires_grad=True)
    for reentrant in (True, False):
        line = next_line()
        checkpoint(lambda x: (x @ x).sin(), x, use_reentrant=reentrant).sum().backward()
    assert len(products) == 8
    assert {each[-1] for each in products} == {line}


def test_a_file_that_a_package_generates_is_not_the_users(products):
    space = {"__name__": "graphs.conv_propagate"}
    exec(compile("def square(x): x @ x", "/tmp/graphs.conv_propagate_k3x.py", "exec"), space)
    line = next_line()
    space["square"](torch.rand(2, 2))
    assert products[0][-1] == line


def test_while_asleep_only_the_line_is_known(probe, products):
    probe.set_awake(False)
    torch.rand(2, 2) @ torch.rand(2, 2)
    assert products[0][:3] == ["", "", ""]
    assert products[0][-1] != "0"
