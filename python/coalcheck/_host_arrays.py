"""Notices a launch that no GPU could run, as its arrays are the host's. via="auto" then takes the CPU."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from coalcheck._arrays import Meta, is_ndarray
from coalcheck._hooks import once_imported, replaced


def _devices(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, (list, tuple)):
            yield from _devices(value)
        elif is_ndarray(value) or isinstance(value, Meta):
            yield "cpu"
        elif hasattr(value, "device"):
            yield str(value.device)
        elif hasattr(value, "block_shape"):  # Triton's TensorDescriptor.
            yield from _devices([value.base])


@contextmanager
def before_launch_on_host(action: Callable[[], None]) -> Iterator[None]:
    """Acts once, and the launch then goes to whatever the action has put in its place."""
    acted = False

    def acts_on(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        nonlocal acted
        if acted:
            return False
        devices = set(_devices([*args, *kwargs.values()]))
        acted = bool(devices) and devices <= {"cpu", "meta"}
        if acted:
            action()
        return acted

    def watch_triton() -> None:
        interface = sys.modules["triton.runtime.jit"].KernelInterface
        with_grid = interface.__getitem__

        def launch(kernel: Any, grid: Any, /, *args: Any, **kwargs: Any) -> Any:
            return (kernel[grid] if acts_on(args, kwargs) else with_grid(kernel, grid))(*args, **kwargs)

        hooks.enter_context(
            replaced(interface, __getitem__=lambda kernel, grid: partial(launch, kernel, grid))
        )

    def watch_warp() -> None:
        warp = sys.modules["warp"]

        def launch(name: str, usual: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            return (getattr(warp, name) if acts_on(args, kwargs) else usual)(*args, **kwargs)

        for name in ("launch", "launch_tiled"):
            hooks.enter_context(replaced(warp, **{name: partial(launch, name, getattr(warp, name))}))

    with ExitStack() as hooks:
        hooks.enter_context(once_imported("triton", watch_triton))
        hooks.enter_context(once_imported("warp", watch_warp))
        yield
