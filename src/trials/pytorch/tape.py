"""The operators that one step of a program calls, and which of them use each other's results."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from math import prod
from typing import Any, NamedTuple

import torch


class Tensor(NamedTuple):
    """All that is known of one. Its offset and strides count elements."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    on_device: bool = True
    needs_gradient: bool = False
    indices_below: int = 1  # For integers. Their real values are unknown, and zero suits every operator.
    is_sorted: bool = False

    @property
    def elements(self) -> int:
        return prod(self.shape)

    def laid_out(self, order: torch.memory_format = torch.contiguous_format) -> Tensor:
        strides = torch.empty(self.shape, device="meta", memory_format=order).stride()
        return self._replace(strides=strides, offset=0)

    def has_layout_of(self, other: Tensor) -> bool:
        return all(size == 1 or a == b for size, a, b in zip(self.shape, self.strides, other.strides))


class Device(NamedTuple):
    is_gpu: bool


class Call(NamedTuple):
    """Two that are equal take the same time. Lists among the arguments are tuples."""

    name: str
    overload: str
    arguments: tuple[Any, ...]
    autocast: torch.dtype | None = None
    records_gradients: bool = False
    is_differentiated: bool = False
    cure: Callable[..., Any] | None = (
        None  # Runs in the operator's place, with the operator and its arguments.
    )

    @property
    def tensors(self) -> list[Tensor]:
        return list(leaves(self.arguments, Tensor))

    def with_tensors(self, tensors: list[Tensor]) -> Call:
        given = iter(tensors)
        return self._replace(arguments=mapped(self.arguments, Tensor, lambda _: next(given)))


def leaves(value: Any, kind: type) -> Iterator[Any]:
    if isinstance(value, kind):
        yield value
    elif type(value) in (tuple, list):
        for item in value:
            yield from leaves(item, kind)


def mapped(value: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return change(value)
    return tuple(mapped(item, kind, change) for item in value) if type(value) is tuple else value


@dataclass(eq=False)
class Value:
    """A tensor, from when it is made or changed in place."""

    tensor: Tensor
    maker: Op | None = None  # None if it is older than the step.
    users: list[Op] = field(default_factory=list)


@dataclass(eq=False)
class Op:
    index: int
    line: int  # Numbers the stack of Python's frames, with the operator and the layout of its operands.
    place: int  # Numbers only the innermost frame, which is where an edit would be made.
    call: Call
    inputs: list[Value]  # In the order of the call's tensors.
    outputs: list[Value] = field(default_factory=list)
    ns: float = 0  # Of its kernels in the program, over all steps.


@cache
def dtype_of(number: int) -> torch.dtype:
    return torch.ops.aten.empty([], dtype=number, device="meta").dtype


def decode(words: Iterator[int], identities: list[int]) -> Any:
    """One value, as pytorch::Invocation describes it. Appends the identity of each tensor."""
    kind = next(words)
    if kind == 0:
        return None
    first = next(words)
    if kind == 1:
        identities.append(first)
        number, on_device, needs_gradient, offset, rank = (next(words) for _ in range(5))
        shape, strides = (tuple(next(words) for _ in range(rank)) for _ in range(2))
        # Only the alignment of an offset matters.
        return Tensor(dtype_of(number), shape, strides, offset % 256, bool(on_device), bool(needs_gradient))
    if kind == 7:
        return tuple(decode(words, identities) for _ in range(first))
    if kind == 5:
        return bytes(next(words) % 256 for _ in range(first)).decode(errors="replace")
    if kind == 3:
        return struct.unpack("d", struct.pack("q", first))[0]
    return first if kind == 2 else bool(first) if kind == 4 else Device(bool(first))


def link(job: dict[str, Any], invocations: list[dict[str, Any]]) -> list[Op]:
    ops: list[Op] = []
    live: dict[int, Value] = {}
    for each in invocations:
        words = iter(each["words"])
        used: list[int] = []
        made: list[int] = []
        arguments, results = decode(words, used), decode(words, made)
        autocast = dtype_of(each["autocast"]) if each["autocast"] >= 0 else None
        call = Call(
            each["name"], each["overload"], arguments, autocast, each["records"], each["differentiated"]
        )
        op = Op(len(ops), each["line"], job["places"][each["line"]], call, [])
        for identity, tensor in zip(used, call.tensors):
            # A tensor that no operator was seen to make may have the address of a dead one.
            if identity not in live or live[identity].tensor[:5] != tensor[:5]:
                live[identity] = Value(tensor)
            op.inputs.append(live[identity])
            live[identity].users.append(op)
        for identity, tensor in zip(made, leaves(results, Tensor)):
            live[identity] = Value(tensor, op)
            op.outputs.append(live[identity])
        ops.append(op)
    return ops


def best_start(ops: list[Op], period: int) -> int:
    """A step starts where the fewest results are waiting to be used."""
    waiting = [0] * (len(ops) + 1)
    for op in ops:
        for value in op.outputs:
            if value.users and value.users[0].index - op.index < period / 2:
                waiting[op.index + 1] += 1
                waiting[value.users[-1].index + 1] -= 1
    for index in range(len(ops)):
        waiting[index + 1] += waiting[index]
    # Near the start, what was made earlier is missing from the count.
    last = len(ops) - period
    return min(range(last // 2, last // 2 + period), key=waiting.__getitem__) % period


def read_steps(job: dict[str, Any]) -> list[Op]:
    """One of each loop. The job has up to two, which start at any operator."""
    ops: list[Op] = []
    for loop in job["loops"]:
        invocations, period = loop["invocations"], loop["period"]
        start = best_start(link(job, invocations), period) if len(invocations) > period else 0
        ops += link(job, invocations[start : start + period])
    runs = Counter(op.line for op in ops)
    for op in ops:
        op.ns = job["lines_ns"][op.line] / runs[op.line]
    return ops
