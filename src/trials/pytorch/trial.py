"""Times a change over every call that it reaches.

A call that gets a tensor in another layout may give its results in another layout too, and so may its
backward pass. Running the call is the only rule that is needed to follow that through a step.
"""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from bench import Bench, Gradients, Timing
from tape import Call, Op, Tensor, Value

Edit = Callable[[Call], Call]
SLOW_SECONDS = 0.25


@dataclass
class Change:
    facts: dict[str, Any]  # As pytorch::Change names them.
    blamed: Op
    edits: dict[Op, Edit]
    ns: float  # Of the calls that it is aimed at.


@dataclass
class Outcome:
    # For each line, the fields of Trial::Times.
    times: dict[int, list[float]] = field(default_factory=lambda: defaultdict(lambda: [0] * 6))
    broken_views: set[int] = field(default_factory=set)  # Lines whose `view` must become `reshape`.
    failed: Op | None = None  # The longest of those that can't be run.
    share: float = 0  # Of the time that the change reaches, what was timed.

    def fail(self, op: Op) -> None:
        if op.ns > (self.failed.ns if self.failed else 0):
            self.failed = op


def is_runnable(op: Op) -> bool:
    """An optimizer's lists follow the weights, and made-up integers could fail the other two on the GPU."""
    name = op.call.name
    return name.startswith("aten::") and not any(
        part in name for part in ("_foreach", "_fused_", "_amp_", "repeat_interleave", "packed")
    )


def is_convolution(op: Op) -> bool:
    return op.call.name.startswith("aten::conv") and len(op.inputs) > 1


def in_layout(tensor: Tensor, layout: Tensor) -> Tensor:
    return tensor._replace(strides=layout.strides, offset=layout.offset)


def kind_of(call: Call) -> Any:
    """The same for calls that differ only in their sizes."""
    return call.name, tuple((each.dtype, order_of(each)) for each in call.tensors)


def order_of(tensor: Tensor) -> tuple[int, ...]:
    """The dimensions that are longer than 1, by rising stride."""
    dims = (dim for dim, size in enumerate(tensor.shape) if size > 1)
    return tuple(sorted(dims, key=tensor.strides.__getitem__))


def results_of(op: Op, call: Call, bench: Bench, orders: dict[Any, tuple[int, ...]]) -> list[Tensor] | None:
    """A convolution's first run is slow, and its result has the order that others of its kind give."""
    if not is_convolution(op):
        return bench.results(call)
    result = op.outputs[0].tensor
    key = kind_of(call), order_of(result)
    if key not in orders:
        results = bench.results(call)
        if results is not None:
            orders[key] = order_of(results[0])
        return results
    strides, step = list(result.strides), 1
    for dim in orders[key]:
        strides[dim], step = step, step * result.shape[dim]
    return [result._replace(strides=tuple(strides))]


def mend_forward(ops: list[Op], change: Change, bench: Bench, outcome: Outcome) -> tuple[dict, dict]:
    """The calls that differ, by their op, and the results that do, by their value."""
    calls: dict[Op, Call] = {}
    layouts: dict[Value, Tensor] = {}
    orders: dict[Any, tuple[int, ...]] = {}
    for op in ops:
        if op not in change.edits and not any(value in layouts for value in op.inputs) or not is_runnable(op):
            continue
        tensors = [
            in_layout(t, layouts[v]) if v in layouts else t for t, v in zip(op.call.tensors, op.inputs)
        ]
        call = op.call.with_tensors(tensors)
        call = change.edits[op](call) if op in change.edits else call
        results = results_of(op, call, bench, orders)
        if results is None and (call.name, call.overload) == ("aten::view", ""):
            call = call._replace(name="aten::reshape")
            results = bench.results(call)
            outcome.broken_views.add(op.line)
        if results is None:
            outcome.fail(op)
            continue
        calls[op] = call
        for value, result in zip(op.outputs, results):
            if result.shape == value.tensor.shape and result[2:4] != value.tensor[2:4]:
                layouts[value] = result
    return calls, layouts


class Backward:
    """The gradients of one version of the step, as its backward pass would make them."""

    def __init__(self, bench: Bench, layouts: dict[Value, Tensor]) -> None:
        self.bench = bench
        self.layouts = layouts
        self.arrived: dict[Value, dict[Op, Tensor]] = defaultdict(dict)

    def parts_of(self, value: Value) -> list[Tensor]:
        """From a call that wasn't run, a gradient is taken to have its value's layout."""
        usual = Tensor(*self.layouts.get(value, value.tensor)[:3])
        if 0 in usual.strides or usual.elements < 1 + sum((n - 1) * s for n, s in zip(*usual[1:3])):
            usual = usual.laid_out()
        users = [user for user in reversed(value.users) if user.call.records_gradients]
        return [self.arrived[value].get(user, usual) for user in users] or [usual]

    def run(self, op: Op, call: Call, parts: list[list[Tensor]]) -> list[Timing] | None:
        sums = [
            self.bench.timing(Call("aten::add", "Tensor", (first, other, 1)), ())
            for first, *others in filter(None, parts)
            for other in others
        ]
        gradients: Gradients = tuple(each[0] if each else None for each in parts)
        timing = self.bench.timing(call, gradients)
        if timing is None:
            return None
        for value, gradient in zip(op.inputs, timing.gradients):
            if gradient is not None and gradient.shape == value.tensor.shape:
                self.arrived[value][op] = gradient
        return [timing, *filter(None, sums)]


def gradient_parts(op: Op, version: Backward) -> list[list[Tensor]]:
    any_used = any(value.users for value in op.outputs)
    return [
        version.parts_of(value)
        if op.call.is_differentiated and value.tensor.needs_gradient and (value.users or not any_used)
        else []
        for value in op.outputs
    ]


def longest_first(ops: list[Op]) -> Iterator[Op]:
    """A library may take a second to compile a kernel for each call of some kind. Those then come last."""
    slow: Counter[Any] = Counter()
    later = []
    for op in sorted(ops, key=lambda op: -op.ns):
        if slow[kind_of(op.call)] >= 2:
            later.append(op)
            continue
        started = time.time()
        yield op
        slow[kind_of(op.call)] += time.time() - started > SLOW_SECONDS
    yield from later


def try_change(ops: list[Op], change: Change, bench: Bench) -> Iterator[Outcome]:
    """Gives ever better outcomes, as the process may be stopped at any time."""
    outcome = Outcome()
    calls, layouts = mend_forward(ops, change, bench, outcome)
    timings: dict[Op, Any] = {}

    def time_both(op: Op, now: Backward, then: Backward) -> None:
        before, after = gradient_parts(op, now), gradient_parts(op, then)
        if op in calls or (before != after and is_runnable(op)):
            timings[op] = now.run(op, op.call, before), then.run(op, calls.get(op, op.call), after)

    def summed(share: float) -> Outcome:
        outcome.share = share
        outcome.times.clear()
        for op, (before, after) in timings.items():
            if before is None or after is None:
                outcome.fail(op)
                continue
            row = [sum(part.ns() for part in parts) for parts in (before, after)]
            row += [1, op.ns, before[0].host_ns, after[0].host_ns]
            outcome.times[op.line] = [known + more for known, more in zip(outcome.times[op.line], row)]
        return outcome

    # First each call on its own, with gradients that are laid out as its results are.
    all_ns, told = sum(op.ns for op in calls) + 1, time.time()
    for op in longest_first(list(calls)):
        time_both(op, Backward(bench, {}), Backward(bench, layouts))
        if time.time() - told > SLOW_SECONDS:
            yield summed(sum(each.ns for each in timings) / all_ns)
            told = time.time()
    # Then with the gradients that the later calls really give.
    now, then = Backward(bench, {}), Backward(bench, layouts)
    for op in reversed(ops):
        if op in calls or any(now.arrived.get(value) or then.arrived.get(value) for value in op.outputs):
            time_both(op, now, then)
    yield summed(1)
