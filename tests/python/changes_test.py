"""Which changes are proposed for a step, and which calls each reaches. The CPU stands in for the GPU."""

import ctypes
import sys
from types import SimpleNamespace

import pytest
from coalcheck._command import built_file

try:
    import torch
    from torch import nn
    from torch.nn import functional
except ImportError:
    torch = None

pytestmark = [pytest.mark.skipif(torch is None, reason="no PyTorch"), pytest.mark.filterwarnings("ignore")]

VIEWS = b" t transpose permute view select slice detach flatten "


def next_line():
    return sys._getframe(1).f_lineno + 1


def tried(*steps, seconds=120):
    """By kind, after some set-up and a loop of five for each step."""
    probe = ctypes.CDLL(str(built_file("lib/coalcheck", "libpytorch-probe.so")))
    probe.try_changes.restype = ctypes.c_char_p
    probe.set_awake(True)
    torch.zeros(3, 33).sum()
    for step in steps:
        for _ in range(5):
            step()
    probe.set_awake(False)
    changes = {}
    for row in probe.try_changes(VIEWS, ctypes.c_uint64(seconds)).decode().splitlines():
        kind, role, padded, line, reached, broken_views, is_whole = row.split("|")
        assert is_whole == "true", row
        changes.setdefault(kind, []).append(
            SimpleNamespace(
                role=role,
                padded=int(padded),
                line=int(line),
                reached={name.removeprefix("aten::"): calls for name, calls in eval(reached).items()},
                broken_views=int(broken_views),
            )
        )
    return SimpleNamespace(**changes)


def test_channels_last_is_one_change_that_follows_the_layout_through_a_step():
    layers = [nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.Conv2d(8, 8, 3)]
    model, head, images = nn.Sequential(*layers), nn.Linear(128, 8), torch.rand(2, 8, 8, 8)
    optimizer = torch.optim.AdamW([*model.parameters(), *head.parameters()], foreach=True)

    def step():
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            head(model(images).view(2, 128)).sum().backward()
        optimizer.step()

    (change,) = tried(step).channels_last
    assert change.reached == {"conv2d": 2, "batch_norm": 1, "relu_": 1, "view": 1}
    assert change.broken_views == 1
    model.to(memory_format=torch.channels_last)
    assert list(vars(tried(lambda: model(images)))) == ["channels_first"]


def test_padding_needs_no_rule_for_an_operator():
    lstm, sequence = nn.LSTM(8, 35, 2), torch.rand(4, 2, 8)
    words, head, tokens = nn.Embedding(101, 8), nn.Linear(8, 101), torch.randint(101, (16,))
    queries, keys, mask = torch.rand(2, 2, 8, 8), torch.rand(2, 2, 77, 8), torch.rand(2, 2, 8, 77)
    left, right, out = torch.rand(8, 16), torch.rand(16, 53), torch.rand(8, 53)

    def step():
        lstm(sequence)[0].sum().backward()
        functional.cross_entropy(head(words(tokens)), tokens).backward()
        functional.scaled_dot_product_attention(queries, keys, keys, mask)
        functional.gelu(torch.mm(left, right, out=out), approximate="tanh")

    changes = {change.padded: change for change in tried(step).pad}
    roles = {padded: change.role for padded, change in changes.items()}
    assert roles == {40: "hidden", 104: "vocabulary", 80: "keys", 56: "other"}
    assert changes[40].reached["lstm"] == 1
    assert changes[104].reached == {"embedding": 1, "linear": 1, "cross_entropy_loss": 1}
    assert changes[56].reached == {"mm": 1, "gelu": 1}


def test_padding_pays_for_a_copy_where_a_reshape_makes_the_size():
    windows = torch.rand(2, 8, 7, 7)
    (change,) = tried(lambda: windows.view(2, 8, 49).softmax(2).view(2, 8, 7, 7).exp()).pad
    assert change.reached == {"view": 2, "softmax": 1}


def test_every_loop_is_tried():
    rows, columns = torch.rand(8, 33), torch.rand(8, 53)
    changes = tried(lambda: rows.sin().cos(), lambda: columns.exp().tan().abs())
    assert {change.padded for change in changes.pad} == {40, 56}


def test_the_line_that_makes_a_layout_is_blamed_and_not_its_users():
    a, b, records = torch.rand(32, 32), torch.rand(32, 32), torch.rand(64, 8)
    lines = {}

    def step():
        lines["transposed"] = next_line()
        x = (2 * a).t()
        (x.sin() + b).exp()
        lines["gaps"] = next_line()
        records[:, 3] * 2

    changes = tried(step)
    (copied,), (stored,) = changes.make_contiguous, changes.store
    assert {change.role: change.line for change in (copied, stored)} == lines
    assert copied.reached == {"t": 1, "sin": 1, "add": 1, "exp": 1}


def test_calls_that_only_move_data_get_their_cures():
    past, row = torch.rand(2, 64, 8), torch.rand(2, 1, 8)
    z, (i, j) = torch.rand(4, 8, 8, requires_grad=True), torch.tril_indices(8, 8)

    def step():
        torch.cat([past, row], 1).sum()
        torch.cat([past, past], 1).sum()
        z[:, i, j].sum().backward()
        past.cos().transpose(0, 1).contiguous().sin()

    changes = tried(step)
    assert [change.reached for change in changes.append] == [{"cat": 1, "sum": 1}]
    assert [change.reached for change in changes.index_select] == [{"index": 1}]
    assert [change.reached for change in changes.skip_copy] == [{"contiguous": 1, "sin": 1}]


def test_nothing_is_tried_without_time_and_the_programs_tensors_are_left_alone():
    weights = torch.rand(33, 33)
    before = weights.clone()
    assert vars(tried(lambda: weights.mul_(1), seconds=0)) == {}
    assert tried(lambda: weights.mul_(1)).pad[0].reached == {"mul_": 1}
    assert torch.equal(weights, before)
