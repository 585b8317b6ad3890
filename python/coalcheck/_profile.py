"""The block within which Python's kernels are traced on a GPU, or run on the CPU."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Literal

from coalcheck._command import attach
from coalcheck._errors import BadInput
from coalcheck._hooks import once_imported
from coalcheck._host_arrays import before_launch_on_host
from coalcheck._report import Report, number_within, text, whole_number
from coalcheck._session import Session

# Each compiler, and the module whose `hooked(session)` takes over its launches.
FRONTS = {"triton": "coalcheck._triton.hooks", "numba.cuda": "coalcheck._numba", "warp": "coalcheck._warp"}

ALL = 2**64 - 1

# The hooks are the whole process's.
_open_block = threading.Lock()


def _launches(value: object) -> int:
    return ALL if value == "all" else whole_number("launches", value, 1)


@contextmanager
def profile(
    *,
    via: Literal["auto", "cpu", "counters", "trace"] = "auto",
    gpu: str | os.PathLike[str] | None = None,
    arch: str | None = None,
    kernel: str = "",
    skip: int = 0,
    launches: int | Literal["all"] | None = None,
    budget: float | None = None,
    exact: bool = False,
) -> Iterator[Report]:
    """Counts the block's launches, and gives the report on them.

    On a GPU it traces them as `coalcheck run` does. On the CPU it runs those of Triton, Numba and Warp,
    compiled for `gpu` or `arch`, which is an H100 by default. The keywords are the command's flags.
    """
    attach()  # A forked process has its parent's import.
    session = Session(
        via=text("via", via),
        gpu=None if gpu is None else text("gpu", gpu),
        arch=None if arch is None else text("arch", arch),
        kernel=text("kernel", kernel),
        skip=whole_number("skip", skip, 0),
        launches=None if launches is None else _launches(launches),
        budget=number_within("budget", budget, 0, 100),
        exact=bool(exact),
    )
    if not _open_block.acquire(blocking=False):
        raise BadInput("another coalcheck.profile() block is open, and there can be only one at a time")
    with ExitStack() as hooks:
        hooks.callback(_open_block.release)
        hooks.callback(session.profiler.release_thread)

        def take_over(front: str) -> None:
            hooks.enter_context(import_module(front).hooked(session))

        def run_on_cpu() -> None:
            for compiler, front in FRONTS.items():
                hooks.enter_context(once_imported(compiler, partial(take_over, front)))

        def leave_gpu() -> None:
            session.profiler.call("untrace")
            run_on_cpu()

        if session.profiler.call("start") == "cpu":
            run_on_cpu()
        else:
            hooks.callback(session.profiler.call, "finish")
            if via == "auto":
                hooks.enter_context(before_launch_on_host(leave_gpu))
        yield Report(session.profiler)
