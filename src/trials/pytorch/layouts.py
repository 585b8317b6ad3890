"""Proposes other layouts and sizes for a step's tensors. Only timing them tells whether they help."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from tape import Call, Op, Tensor, Value, mapped
from trial import Change, Edit, is_convolution, is_runnable

VECTOR_BYTES = 16
# A smaller size is a filter's, a picture's colours or the like, and so not the author's to choose.
LEAST_PADDED = 17


def source_of(value: Value, user: Op) -> tuple[Value, Op]:
    """The earliest form of a tensor that keeps its shape, and that form's user."""
    while (maker := value.maker) and maker.inputs and maker.inputs[0].tensor.shape == value.tensor.shape:
        value, user = maker.inputs[0], maker
    return value, user


def reorder(places: dict[int, Tensor], call: Call) -> Call:
    return call.with_tensors([places.get(index, each) for index, each in enumerate(call.tensors)])


def channels(ops: list[Op]) -> Iterator[Change]:
    """The weights and the input of all convolutions go into the order that they don't have."""
    for rank, last in ((4, torch.channels_last), (5, torch.channels_last_3d)):
        layers = [op for op in ops if is_convolution(op) and len(op.inputs[1].tensor.shape) == rank]
        weights = [op.inputs[1].tensor for op in layers]
        goes_back = any(not each.has_layout_of(each.laid_out()) for each in weights)
        order = torch.contiguous_format if goes_back else last
        places: dict[Op, dict[int, Tensor]] = defaultdict(dict)
        for op in layers:
            for operand in op.inputs[:2]:
                value, user = source_of(operand, op)
                if value.maker is None and len(value.tensor.shape) == rank:
                    places[user][user.inputs.index(value)] = value.tensor.laid_out(order)
        if places:
            facts = {"kind": "channels_first" if goes_back else "channels_last", "size": rank}
            edits = {op: partial(reorder, each) for op, each in places.items()}
            yield Change(facts, layers[0], dict(edits), 2 * sum(op.ns for op in layers))


def scaled(size: int, padded: int, number: Any) -> Any:
    if isinstance(number, Tensor):
        shape, strides = (mapped(each, int, partial(scaled, size, padded)) for each in number[1:3])
        return number._replace(shape=shape, strides=strides)
    if isinstance(number, bool) or number <= 0 or number % size != 0:
        return number
    return padded * scaled(size, padded, number // size)


def pad(size: int, padded: int, call: Call) -> Call:
    return call._replace(arguments=mapped(call.arguments, (Tensor, int), partial(scaled, size, padded)))


def tensors_of(op: Op) -> list[Tensor]:
    return [value.tensor for value in op.inputs + op.outputs]


def role_of(size: int, ops: list[Op]) -> str:
    """What else padding a size changes."""
    names = " ".join(op.call.name for op in ops)
    weights = [(op, v.tensor) for op in ops for v in op.inputs if v.maker is None and size in v.tensor.shape]
    if any(word in names for word in ("lstm", "gru", "rnn")):
        return "hidden"
    layers = [each for op, each in weights if op.call.name in ("aten::linear", "aten::embedding")]
    if any(each.shape[0] == size for each in layers):
        return "vocabulary" if "embedding" in names else "outputs"
    if layers:
        return "inputs"
    return "keys" if "attention" in names or "softmax" in names else "other"


def then_contiguous(operator: Any, *arguments: Any, **named: Any) -> torch.Tensor:
    return operator(*arguments, **named).clone(memory_format=torch.contiguous_format)


def and_copy(call: Call) -> Call:
    return call._replace(cure=then_contiguous)


def reshapes(size: int, op: Op) -> bool:
    """Whether it makes the size out of others, as 49 out of 7 by 7, or splits it into them."""
    if len(op.inputs) != 1 or len(op.outputs) != 1:
        return False
    before, after = tensors_of(op)
    has_it = [any(length % size == 0 for length in each.shape) for each in (before, after)]
    return before.elements == after.elements and has_it[0] != has_it[1] and size in before.shape + after.shape


def padding(ops: list[Op]) -> Iterator[Change]:
    """A size that leaves rows unaligned grows in every call that has it, and so do its multiples."""
    users: dict[int, list[Op]] = defaultdict(list)
    odd, spatial = set(), set()
    for op in ops:
        floats = [each for each in tensors_of(op) if each.dtype.is_floating_point and len(each.shape) > 1]
        if is_convolution(op):
            spatial |= {size for each in floats for size in each.shape[2:]}
        if op.ns == 0 or not is_runnable(op):
            continue
        for size in {size for each in floats for size in each.shape}:
            users[size].append(op)
        for each in floats:
            rows = each.shape[:2] if is_convolution(op) and each is floats[1] else each.shape[-2:]
            lanes = VECTOR_BYTES // (op.call.autocast or each.dtype).itemsize
            odd |= {size for size in rows if size % lanes != 0 and size >= LEAST_PADDED}
    for size in sorted(odd - spatial):
        if any(size % smaller == 0 for smaller in odd - spatial if smaller < size):
            continue
        padded = -(-size // 8) * 8
        facts = {"kind": "pad", "size": size, "padded": padded, "role": role_of(size, users[size])}
        edits: dict[Op, Edit] = dict.fromkeys(users[size], partial(pad, size, padded))
        # There it takes a copy to add the padding, or to drop it.
        edits |= {op: and_copy for op in ops if reshapes(size, op)}
        yield Change(facts, max(users[size], key=lambda op: op.ns), edits, sum(op.ns for op in edits))


def flaw_of(tensor: Tensor) -> str | None:
    steps = sorted((stride, size) for size, stride in zip(tensor.shape, tensor.strides) if size > 1)
    if not steps or steps[0][0] == 0 or not tensor.on_device:
        return None
    if not tensor.has_layout_of(tensor.laid_out()):
        is_dense = tensor.elements == 1 + sum((size - 1) * stride for stride, size in steps)
        return "transposed" if is_dense else "gaps"
    return "offset" if tensor.offset * tensor.dtype.itemsize % VECTOR_BYTES != 0 else None


def is_view(op: Op) -> bool:
    return op.ns == 0 and len(op.inputs) == 1 and bool(op.outputs)


def paying_ns(value: Value, depth: int = 8) -> float:
    """The time of the calls that get a tensor in its layout, directly or from each other."""
    return sum(
        user.ns
        + sum(paying_ns(each, depth - 1) for each in user.outputs[:1] if depth and flaw_of(each.tensor))
        for user in value.users[:4]
    )


def stored_as(tensor: Tensor, call: Call) -> Call:
    return call._replace(name="aten::alias", overload="", arguments=(tensor,))


def views(ops: list[Op]) -> Iterator[Change]:
    """The line that takes a view makes its layout, which every later call pays for.

    The view of a tensor that is older than the step could be stored as it is used. Another must be copied.
    """
    lines: dict[tuple[int, str, bool], list[Op]] = defaultdict(list)
    for op in filter(is_view, ops):
        source = op.inputs[0]
        if len(op.outputs) == 1 and flaw_of(op.outputs[0].tensor) and not flaw_of(source.tensor):
            while source.maker and is_view(source.maker):
                source = source.maker.inputs[0]
            is_free = source.maker is None and all(map(is_view, source.users))
            lines[op.place, op.call.name, is_free].append(op)
    for (*_, is_free), group in lines.items():
        tensor = group[0].outputs[0].tensor
        kind = "store" if is_free else "make_contiguous"
        facts = {"kind": kind, "role": flaw_of(tensor), "shape": tensor.shape, "strides": tensor.strides}
        edits = {
            op: partial(stored_as, op.outputs[0].tensor.laid_out()) if is_free else and_copy for op in group
        }
        yield Change(facts, group[0], dict(edits), sum(paying_ns(op.outputs[0]) for op in group))
