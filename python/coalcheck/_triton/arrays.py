"""Lets NumPy arrays pass for tensors."""

from __future__ import annotations

import functools
import sys
from typing import Any

from coalcheck._arrays import is_ndarray, view_of
from coalcheck._errors import BadInput


@functools.cache
def _tensor_class() -> type:
    """Triton doesn't need NumPy, so this waits until there is an array."""
    import numpy

    class Tensor(numpy.ndarray):
        def data_ptr(self) -> int:
            # Triton compiles for a pointer's alignment, which must be as in an allocation on a GPU.
            return 256 + view_of("", self).offset_bytes

        def stride(self, dimension: int | None = None) -> Any:
            strides = tuple(stride // self.itemsize for stride in self.strides)
            return strides if dimension is None else strides[dimension]

        def zero_(self) -> None:
            self.fill(0)

        def clone(self) -> Any:
            return self.copy()

        def copy_(self, other: Any) -> None:
            self[...] = other

    return Tensor


def as_tensor(value: Any) -> Any:
    """Anything but NumPy's arrays and numbers, and tuples of them, stays as it is."""
    if is_ndarray(value):
        if value.dtype.kind in "cOSUMm" or value.dtype.names or not value.dtype.isnative:
            raise BadInput(f"Triton has no type for an array of {value.dtype}")
        return value.view(_tensor_class())
    if "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].generic):
        return value.item()
    if type(value) is tuple:
        return tuple(map(as_tensor, value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*map(as_tensor, value))
    return value


def as_tensors(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return as_tensor(args), {name: as_tensor(value) for name, value in kwargs.items()}
