"""Finds the memory accesses of CUDA kernels that cost time.

    with coalcheck.profile(via="cpu", gpu="h100") as report:
        kernel[grid](x, y, n, BLOCK=1024)
    print(report)

The `coalcheck` command starts through this module too, so all but `main` is imported on first use.
"""

from __future__ import annotations

from importlib import import_module

from coalcheck._command import attach, include_folder, main

attach()
del attach

TYPE_CHECKING = False  # Type checkers take it as true, and `typing` is slow to import.
if TYPE_CHECKING:
    from coalcheck._arrays import Meta
    from coalcheck._errors import BadInput, CannotMeasure, Error
    from coalcheck._profile import profile
    from coalcheck._report import Report
    from coalcheck._results import Estimate, Finding, Operator, Remedy, Result

__all__ = [
    "BadInput",
    "CannotMeasure",
    "Error",
    "Estimate",
    "Finding",
    "Meta",
    "Operator",
    "Remedy",
    "Report",
    "Result",
    "include_folder",
    "main",
    "profile",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'coalcheck' has no attribute '{name}'")
    modules = (
        import_module(f"coalcheck._{each}") for each in ("errors", "arrays", "results", "report", "profile")
    )
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
