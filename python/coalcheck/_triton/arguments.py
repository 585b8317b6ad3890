"""Lays a launch's arguments out as Triton's own launcher does. The library checks them against the PTX."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from coalcheck._arrays import View, view_of
from coalcheck._errors import CannotMeasure
from coalcheck._session import Call

FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}
# Triton numbers a tensor map's types as PTX does, and CUDA's driver differs in these.
DRIVER_TYPES = {8: 10, 9: 8, 10: 9}
DRIVER_TF32 = 11
DRIVER_PADDED_FP4 = 14


def _float_bytes(kind: str, value: float) -> bytes:
    if kind == "bf16":
        return _float_bytes("fp32", value)[2:]
    try:
        return struct.pack(FLOAT_FORMATS[kind], value)
    except OverflowError:
        return struct.pack(FLOAT_FORMATS[kind], math.copysign(math.inf, value))


def _view(name: str, value: Any) -> View:
    # triton.reinterpret wraps a tensor to give it another type.
    return view_of(name, value.base if type(value).__name__ == "TensorWrapper" else value)


def _flattened(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(kind, tuple):
        for index, part in enumerate(kind):
            inner = f"{name}.{value._fields[index]}" if hasattr(value, "_fields") else f"{name}[{index}]"
            yield from _flattened(inner, part, value[index])
    elif kind != "constexpr":
        yield name, kind, value


def _add_numbers(call: Call, name: str, descriptor: Any) -> None:
    for field in ("shape", "strides"):
        for index, number in enumerate(getattr(descriptor, field)):
            call.add_integer(f"{name}.{field}[{index}]", number)


def _add_tensor_map(call: Call, name: str, descriptor: Any, layout: dict[str, Any]) -> None:
    if layout.get("is_im2col"):
        raise CannotMeasure(f"'{name}' is an im2col descriptor, which can't be run on the CPU")
    sizes = list(descriptor.shape)
    element = DRIVER_TYPES.get(layout["elem_type"], layout["elem_type"])
    if layout["fp4_padded"]:
        sizes[-1] *= 2
        element = DRIVER_PADDED_FP4
    tensor_map = {
        "element": DRIVER_TF32 if getattr(descriptor, "round_f32_to_tf32", False) else element,
        "swizzle": layout["swizzle"],
        "fills_with_nan": getattr(descriptor, "padding", "zero") == "nan",
        "sizes": [int(size) for size in reversed(sizes)],
        "strides_bytes": [int(stride) * layout["elem_size"] for stride in reversed(descriptor.strides)],
        "box": list(reversed(layout["block_size"])),
    }
    call.add_bytes(name, b"", [(0, name, _view(name, descriptor.base))], tensor_map=tensor_map)


def _add_plain_descriptor(call: Call, name: str, descriptor: Any) -> None:
    """For a GPU without TMA, Triton passes the fields, and moves the blocks with ordinary accesses."""
    call.add_pointer(name, _view(name, descriptor.base))
    _add_numbers(call, name, descriptor)
    if hasattr(descriptor, "padding"):
        call.add_integer(f"{name}.padding", descriptor.padding == "nan")
    if hasattr(descriptor, "round_f32_to_tf32"):
        call.add_integer(f"{name}.round_f32_to_tf32", descriptor.round_f32_to_tf32)


def add_arguments(call: Call, signature: dict[str, Any], metadata: Any, values: Sequence[Any]) -> None:
    layouts = list(getattr(metadata, "tensordesc_meta", None) or ())
    for (parameter, declared), given in zip(signature.items(), values):
        for name, kind, value in _flattened(parameter, declared, given):
            if kind.startswith("*") and value is None:
                call.add_scratch(name, 0)
            elif kind.startswith("*"):
                call.add_pointer(name, _view(name, value))
            elif kind.startswith("tensordesc"):
                if layouts:
                    _add_tensor_map(call, name, value, layouts.pop(0))
                else:
                    _add_plain_descriptor(call, name, value)
                _add_numbers(call, name, value)
            elif kind in FLOAT_FORMATS or kind == "bf16":
                call.add_bytes(name, _float_bytes(kind, value))
            elif kind[0] in "iu":
                call.add_integer(name, value)
            else:
                raise CannotMeasure(f"'{name}' has Triton's type {kind}, which can't be passed on the CPU")
    blocks = math.prod(call.request["grid"])
    for scratch in ("global_scratch", "profile_scratch"):
        if hasattr(metadata, f"{scratch}_size"):
            call.add_scratch(scratch, blocks * getattr(metadata, f"{scratch}_size"))
