"""Where the elements of an array or a tensor lie. Neither NumPy nor PyTorch is imported for it."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coalcheck._errors import BadInput, CannotMeasure


@dataclass(frozen=True)
class Allocation:
    """All the memory that an array is a view of."""

    address: int  # Zero for a meta tensor.
    size_bytes: int
    identity: int  # The same for all views of it.
    writable: bool = True


@dataclass(frozen=True)
class View:
    allocation: Allocation
    offset_bytes: int
    shape: tuple[int, ...]
    strides_bytes: tuple[int, ...]
    type: str
    element_bytes: int
    has_fields: bool = False


class _Type(str):
    """Triton takes a type by its name, and a descriptor asks for its size."""

    @property
    def itemsize(self) -> int:
        bits = re.search(r"\d+", self)
        return int(bits[0]) // 8 if bits else 1


class Meta:
    """An array with no data, as a PyTorch meta tensor is. A Triton launch on one is sampled, at any size."""

    def __init__(
        self, shape: int | Sequence[int], dtype: object = "float32", strides: Sequence[int] | None = None
    ) -> None:
        """`dtype` is a name such as "bfloat16", or NumPy's type. `strides` count elements."""
        self.shape = tuple(shape) if isinstance(shape, Sequence) else (shape,)
        self.dtype = _Type(getattr(dtype, "__name__", dtype))
        if not re.fullmatch(r"bool|u?int(8|16|32|64)|float(16|32|64)|bfloat16|float8_\w+", self.dtype):
            raise BadInput(
                f"a Meta's dtype is a name such as 'float32', 'bfloat16' or 'int64', not {dtype!r}"
            )
        dense = (math.prod(self.shape[after:]) for after in range(1, len(self.shape) + 1))
        self._strides = tuple(dense if strides is None else strides)
        if len(self._strides) != len(self.shape) or min(self.shape + self._strides, default=0) < 0:
            raise BadInput(f"a Meta can't have the shape {self.shape} and the strides {self._strides}")

    def stride(self, dimension: int | None = None) -> Any:
        return self._strides if dimension is None else self._strides[dimension]

    # The rest is what Triton calls.

    def data_ptr(self) -> int:
        return 0

    def clone(self) -> Meta:
        return self

    def copy_(self, other: Meta) -> Meta:
        return self

    def zero_(self) -> Meta:
        return self


def is_ndarray(value: object) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def reach_bytes(shape: Sequence[int], strides_bytes: Sequence[int], element_bytes: int) -> tuple[int, int]:
    """From an array's first element to its lowest byte, and to the end of its highest."""
    if 0 in shape:
        return 0, 0
    spans = [(extent - 1) * stride for extent, stride in zip(shape, strides_bytes)]
    return sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans) + element_bytes


def _view_of_ndarray(name: str, array: Any) -> View:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise BadInput(f"'{name}' has the type {array.dtype}, which no GPU can read")
    whole = owner = array
    # as_strided puts an object that is no array between a view and its base.
    while (owner := getattr(owner, "base", None)) is not None:
        whole = owner if is_ndarray(owner) else whole
    low, high = reach_bytes(whole.shape, whole.strides, whole.itemsize)
    start = whole.ctypes.data + low
    allocation = Allocation(start, high - low, start, whole.flags.writeable)
    has_fields = array.dtype.names is not None or array.dtype.kind == "c"
    return View(
        allocation,
        array.ctypes.data - start,
        array.shape,
        array.strides,
        array.dtype.name,
        array.itemsize,
        has_fields,
    )


def _view_of_tensor(tensor: Any) -> View:
    storage = tensor.untyped_storage()
    size = tensor.element_size()
    if storage.device.type == "meta":
        allocation = Allocation(0, storage.nbytes(), storage._cdata)
    else:
        allocation = Allocation(storage.data_ptr(), storage.nbytes(), storage.data_ptr())
    strides = tuple(stride * size for stride in tensor.stride())
    type_name = str(tensor.dtype).removeprefix("torch.")
    return View(allocation, tensor.storage_offset() * size, tuple(tensor.shape), strides, type_name, size)


def refuse_gpu_memory(name: str) -> CannotMeasure:
    return CannotMeasure(
        f"'{name}' is on a GPU, where a block of Python can't be profiled yet. Profile the whole script with "
        "`coalcheck run -- python …`, or pass a copy that is on the CPU"
    )


def view_of(name: str, value: Any) -> View:
    """`name` is the kernel's parameter, for errors."""
    if is_ndarray(value):
        return _view_of_ndarray(name, value)
    if isinstance(value, Meta):
        size = value.dtype.itemsize
        strides = tuple(stride * size for stride in value.stride())
        allocation = Allocation(0, reach_bytes(value.shape, strides, size)[1], id(value))
        return View(allocation, 0, value.shape, strides, value.dtype, size)
    if hasattr(value, "untyped_storage"):
        if value.untyped_storage().device.type not in ("cpu", "meta"):
            raise refuse_gpu_memory(name)
        return _view_of_tensor(value)
    if hasattr(value, "__cuda_array_interface__") or getattr(value, "is_cuda", False):
        raise refuse_gpu_memory(name)
    raise BadInput(
        f"'{name}' is a pointer, and takes a NumPy array or a CPU or meta tensor, not {type(value).__name__}"
    )
