"""Runs and times one call, forward and backward, on tensors that it makes up."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from tape import Call, Device, Tensor, leaves, mapped

Gradients = tuple  # For each of some tensors, the Tensor that is its gradient, or None.


class Timing(NamedTuple):
    ns: Callable[[], float]  # It waits for the GPU, so call it late.
    host_ns: float
    gradients: Gradients  # Of the call's tensors.


class Alias(torch.autograd.Function):
    """Lets an operator write to a tensor that needs a gradient."""

    @staticmethod
    def forward(_context: Any, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach()

    @staticmethod
    def backward(_context: Any, gradient: torch.Tensor) -> torch.Tensor:
        return gradient


def described(tensor: torch.Tensor) -> Tensor:
    return Tensor(tensor.dtype, tuple(tensor.shape), tensor.stride(), tensor.storage_offset() % 256)


@cache
def operator_of(name: str, overload: str) -> Any:
    return getattr(getattr(torch.ops.aten, name.removeprefix("aten::")), overload or "default")


class Bench:
    """Each method gives None for a call that fails, and remembers its answers."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.known: dict[Any, Any] = {}
        self.empty_ns = 0.0
        self.empty_ns = min(self.clock(lambda: None, 1e5)() for _ in range(5))

    def results(self, call: Call) -> list[Tensor] | None:
        return self.remembered(call, lambda: [described(each) for each in self.prepared(call)[0]()])

    def timing(self, call: Call, gradients: Gradients) -> Timing | None:
        """`gradients` are those of the call's results. Without any, it runs only forward."""
        return self.remembered((call, gradients), lambda: self.time(call, gradients))

    def remembered(self, key: Any, work: Callable[[], Any]) -> Any:
        if key not in self.known:
            try:
                self.known[key] = work()
            except (RuntimeError, TypeError, ValueError, IndexError, AttributeError):
                self.known[key] = None
        return self.known[key]

    def make(self, wanted: Tensor | Device) -> Any:
        on_device = wanted.is_gpu if isinstance(wanted, Device) else wanted.on_device
        device = self.device if on_device else torch.device("cpu")
        if isinstance(wanted, Device):
            return device
        span = 1 + sum(max(size - 1, 0) * stride for size, stride in zip(wanted.shape, wanted.strides))
        storage = torch.empty(wanted.offset + span, dtype=wanted.dtype, device=device)
        if wanted.dtype.is_floating_point and wanted.dtype.itemsize > 1:
            storage.uniform_(0.01, 1)  # Any operator takes these.
        elif wanted.indices_below > 1:
            storage.random_(wanted.indices_below)
            storage = storage.sort().values if wanted.is_sorted else storage
        else:
            storage.fill_(wanted.dtype == torch.bool or not on_device)
        tensor = storage.as_strided(wanted.shape, wanted.strides, wanted.offset).detach()
        return tensor.requires_grad_(wanted.needs_gradient)

    def prepared(self, call: Call) -> tuple[Callable[[], list[torch.Tensor]], list[torch.Tensor]]:
        """What runs the call forward, and its tensors."""
        operator = operator_of(call.name, call.overload)
        values = mapped(call.arguments, (Tensor, Device), self.make)
        parameters = operator._schema.arguments

        def forward() -> list[torch.Tensor]:
            positional, named = [], {}
            with torch.set_grad_enabled(call.records_gradients):
                for parameter, value in zip(parameters, values):
                    if parameter.is_write and call.records_gradients:
                        value = mapped(value, torch.Tensor, Alias.apply)
                    if parameter.kwarg_only:
                        named[parameter.name] = value
                    else:
                        positional.append(value)
                with torch.autocast(self.device.type, call.autocast, call.autocast is not None, False):
                    results = (
                        call.cure(operator, *positional, **named)
                        if call.cure
                        else operator(*positional, **named)
                    )
            return list(leaves(results, torch.Tensor))

        return forward, list(leaves(values, torch.Tensor))

    def time(self, call: Call, gradients: Gradients) -> Timing:
        forward, tensors = self.prepared(call)
        sources = [each for each in tensors if each.requires_grad]
        made: dict[int, torch.Tensor] = {}

        def run() -> list[torch.Tensor | None]:
            results = forward()
            for index, (result, gradient) in enumerate(zip(results, gradients)):
                if gradient is not None and result.requires_grad and index not in made:
                    # A result that the change has resized gets a gradient like itself.
                    fits = gradient.shape == result.shape and gradient.dtype == result.dtype
                    made[index] = self.make(gradient) if fits else torch.rand_like(result)
            if not made or not sources:
                return []
            roots = [results[index] for index in made]
            return list(torch.autograd.grad(roots, sources, list(made.values()), allow_unused=True))

        found = {id(tensor): described(each) for tensor, each in zip(sources, run()) if each is not None}
        host_ns = []

        def timed_run() -> None:
            started = time.perf_counter_ns()
            run()
            host_ns.append(time.perf_counter_ns() - started)

        laps = [self.clock(timed_run, 3e5)]
        laps += [self.clock(timed_run, min(1.5 * host_ns[-1], 1e8)) for _ in range(2)]
        gradients = tuple(found.get(id(each)) for each in tensors)
        return Timing(lambda: min(lap() for lap in laps), min(host_ns), gradients)

    def clock(self, run: Callable[[], object], host_ns: float) -> Callable[[], float]:
        if self.device.type == "cpu":
            started = time.perf_counter_ns()
            run()
            elapsed_ns = time.perf_counter_ns() - started
            return lambda: elapsed_ns
        # The GPU spins until the host has queued everything, at about two cycles a nanosecond.
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(int(2 * host_ns + 1e5))
        start.record()
        run()
        end.record()

        @cache
        def read() -> float:
            end.synchronize()
            return max(1e6 * start.elapsed_time(end) - self.empty_ns, 0)

        return read
