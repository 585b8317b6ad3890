"""Proposes the usual cures for calls that only move data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from tape import Call, Op, Tensor
from trial import Change, Edit, is_runnable


def write_behind(_cat: Any, parts: list[torch.Tensor], dim: int) -> torch.Tensor:
    room, *others = parts
    end = room.shape[dim]
    for part in reversed(others):
        end -= part.shape[dim]
        room.narrow(dim, end, part.shape[dim]).copy_(part)
    return room


def append(op: Op) -> Edit | None:
    """`cat` adds a little to a tensor that is older than the step."""
    if op.call.name != "aten::cat" or op.call.is_differentiated or not op.inputs or op.inputs[0].maker:
        return None
    whole, dim = op.outputs[0].tensor, op.call.arguments[1]
    if 4 * op.inputs[0].tensor.elements < 3 * whole.elements:
        return None
    longer = list(whole.shape)
    longer[dim] = (longer[dim] // 64 + 1) * 64
    room = whole._replace(strides=whole._replace(shape=tuple(longer)).laid_out().strides)
    return lambda call: call._replace(arguments=((room, *call.tensors[1:]), dim), cure=write_behind)


def select_flat(_index: Any, tensor: torch.Tensor, indices: list[torch.Tensor | None]) -> torch.Tensor:
    dims = [dim for dim, index in enumerate(indices) if index is not None]
    flat: Any = indices[dims[0]]
    for dim in dims[1:]:
        flat = flat * tensor.shape[dim] + indices[dim]
    picked = tensor.flatten(dims[0], dims[-1]).index_select(dims[0], flat.flatten())
    return picked.unflatten(dims[0], flat.shape)


def index_select(op: Op) -> Edit | None:
    """Integers index neighbouring dimensions."""
    if op.call.name != "aten::index":
        return None
    dims = [dim for dim, index in enumerate(op.call.arguments[1]) if index is not None]
    are_lists = all(each.dtype == torch.int64 and each.shape for each in op.call.tensors[1:])
    if not dims or not are_lists or dims[-1] - dims[0] >= len(dims):
        return None
    return lambda call: call._replace(cure=select_flat)


def skip_copy(op: Op) -> Edit | None:
    """A copy that no operator uses may be for a kernel of the author's, which needs it."""
    users = [user for value in op.outputs for user in value.users]
    if op.call.name != "aten::contiguous" or not users or not all(map(is_runnable, users)):
        return None
    return lambda call: call._replace(name="aten::alias", arguments=call.arguments[:1])


def sort_indices(op: Op) -> Edit | None:
    """coalcheck keeps this only where the real indices were scattered."""
    indices = [each for each in op.call.tensors if each.indices_below > 1]
    if len(indices) != 1 or sum(size > 1 and step > 0 for size, step in zip(*indices[0][1:3])) != 1:
        return None
    return lambda call: call.with_tensors([t._replace(is_sorted=t.indices_below > 1) for t in call.tensors])


CURES: tuple[Callable[[Op], Edit | None], ...] = (append, index_select, skip_copy, sort_indices)


def with_random_indices(call: Call) -> Call:
    """Indices of zero would make a gather too fast, and a scatter too slow."""
    if not call.tensors or not any(word in call.name for word in ("index", "gather", "scatter", "embedding")):
        return call
    table, second, *rest = (*call.arguments, None)
    if not isinstance(table, Tensor) or not table.shape:
        return call

    def below(size: int, value: Any) -> Any:
        is_index = isinstance(value, Tensor) and value.dtype in (torch.int32, torch.int64)
        return value._replace(indices_below=size) if is_index else value

    if type(second) is tuple and all(each.dtype != torch.bool for each in filter(None, second)):
        second = tuple(map(below, table.shape, second))
    elif type(second) is int:
        rest[0] = below(table.shape[second], rest[0])
    elif call.name == "aten::embedding":
        second = below(table.shape[0], second)
    return call._replace(arguments=(table, second, *rest)[:-1])


def cures(ops: list[Op]) -> Iterator[Change]:
    """Each is for all calls on one line."""
    lines: dict[tuple[str, int], dict[Op, Edit]] = defaultdict(dict)
    for op in ops:
        for cure in CURES:
            if op.ns > 0 and (edit := cure(op)):
                lines[cure.__name__, op.place][op] = edit
    for (kind, _), edits in lines.items():
        yield Change({"kind": kind}, next(iter(edits)), edits, sum(op.ns for op in edits))
