"""Takes over wp.launch. The arrays stay on Warp's "cpu" device, but the kernel is compiled as for a GPU."""

from __future__ import annotations

import ctypes
import inspect
import json
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import warp

from coalcheck._arrays import Allocation, View, reach_bytes, refuse_gpu_memory
from coalcheck._errors import BadInput, CannotMeasure
from coalcheck._hooks import replaced
from coalcheck._session import Call, Session

COMPILER = f"Warp {warp.__version__}"
USUAL_THREADS = 256


def _internals() -> Any:
    try:
        context = import_module("warp._src.context")
        for name in ("pack_arg", "_build_launch_bounds_from_tuple", "compile_aot_module"):
            getattr(context, name)
    except (ImportError, AttributeError) as error:
        raise CannotMeasure(f"{COMPILER} is not supported: {error}. coalcheck works with Warp 1.20") from None
    return context


def _allocation(array: Any) -> Allocation:
    # A slice refers to the array that it is of.
    while isinstance(getattr(array, "_ref", None), warp.array):
        array = array._ref
    low, high = reach_bytes(array.shape, array.strides, warp.types.type_size_in_bytes(array.dtype))
    start = (array.ptr or 0) + low
    return Allocation(start, high - low, start)


def _view(name: str, array: Any) -> View:
    if not array.device.is_cpu:
        raise refuse_gpu_memory(name)
    allocation = _allocation(array)
    size = warp.types.type_size_in_bytes(array.dtype)
    has_fields = not warp.types.type_is_scalar(array.dtype)
    type_name = getattr(array.dtype, "key", None) or array.dtype.__name__
    return View(
        allocation,
        (array.ptr or 0) - allocation.address,
        array.shape,
        array.strides,
        type_name,
        size,
        has_fields,
    )


def _views_in(name: str, value: Any, at_byte: int = 0) -> Iterator[tuple[int, str, View]]:
    """The arrays whose pointers are in the value, once it is packed."""
    if isinstance(value, warp.array):
        yield at_byte, name, _view(name, value)
        if value.grad is not None:
            yield at_byte + type(value.__ctype__()).grad.offset, f"{name}.grad", _view(name, value.grad)
    elif hasattr(value, "_cls") and hasattr(value, "_ctype"):
        for field in value._cls.vars:
            offset = getattr(type(value._ctype), field).offset
            yield from _views_in(f"{name}.{field}", getattr(value, field), at_byte + offset)
    elif hasattr(value, "device"):
        raise CannotMeasure(
            f"'{name}' is a {type(value).__name__}, but only wp.array can be passed on the CPU"
        )


class Launcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._signature = inspect.signature(warp.launch)
        self._modules: dict[object, tuple[str, dict[str, int], dict[object, str]]] = {}

    def launch(self, *args: Any, **kwargs: Any) -> None:
        context = _internals()
        warp.init()
        given = self._signature.bind(*args, **kwargs)
        given.apply_defaults()
        asked = given.arguments
        if asked["adjoint"] or asked["record_cmd"] or (context.runtime.tape and asked["record_tape"]):
            raise CannotMeasure(
                "only Warp's plain forward launches run on the CPU: not wp.Tape's, nor record_cmd"
            )
        kernel, values = asked["kernel"], [*asked["inputs"], *asked["outputs"]]
        if len(values) != len(kernel.adj.args):
            raise BadInput(f"{kernel.key} takes {len(kernel.adj.args)} arguments, not {len(values)}")
        if kernel.is_generic:
            kernel = kernel.add_overload(kernel.infer_argument_types(values))
        dim = tuple(asked["dim"]) if hasattr(asked["dim"], "__len__") else (asked["dim"],)
        threads = asked["block_dim"] or USUAL_THREADS
        blocks = -(-math.prod(dim) // threads)
        blocks = min(blocks, asked["max_blocks"] or blocks)
        if blocks == 0:
            return
        number, shared_bytes = self._load(kernel, threads)
        call = Call(number, [blocks], [threads], shared_bytes)
        call.add_bytes("dim", bytes(context._build_launch_bounds_from_tuple(dim, kernel.adj.kernel_dim)))
        for parameter, value in zip(kernel.adj.args, values):
            views = list(_views_in(parameter.label, value))
            packed = context.pack_arg(kernel, parameter.type, parameter.label, value, warp.get_device("cpu"))
            call.add_bytes(
                parameter.label, ctypes.string_at(ctypes.addressof(packed), ctypes.sizeof(packed)), views
            )
        self._session.launch(call)

    def launch_tiled(self, *args: Any, dim: Any, block_dim: int, **kwargs: Any) -> None:
        tiles = dim if hasattr(dim, "__len__") else [dim]
        self.launch(*args, dim=[*tiles, block_dim], block_dim=block_dim, **kwargs)

    def _load(self, kernel: Any, threads: int) -> tuple[int, int]:
        key = (kernel.module, threads)
        if key not in self._modules or kernel not in self._modules[key][2]:
            self._modules[key] = self._compile(kernel.module, threads)
        ptx, shared_bytes, symbols = self._modules[key]
        symbol = f"{symbols[kernel]}_cuda_kernel_forward"
        if (kernel, threads) not in self._session.kernels:
            name = kernel.func.__name__
            self._session.load(
                (kernel, threads), language="warp", compiler=COMPILER, name=name, symbol=symbol, ptx=ptx
            )
        return self._session.kernels[kernel, threads], shared_bytes[f"{symbol}_smem_bytes"]

    def _compile(self, module: Any, threads: int) -> tuple[str, dict[str, int], dict[object, str]]:
        """The PTX, its sizes, and each kernel's name in it. Warp's own cache would keep stale lines."""
        options = {**module.options, "lineinfo": True, "block_dim": threads, "enable_backward": False}
        try:
            with replaced(module, options=options), tempfile.TemporaryDirectory() as scratch:
                module.mark_modified()
                folder = Path(scratch, "module")
                warp.compile_aot_module(module, arch=self._session.gpu.sm, module_dir=folder, use_ptx=True)
                kernels = module.hashers[threads].kernel_hashes
                return (
                    next(folder.glob("*.ptx")).read_text().rstrip("\0"),
                    json.loads(next(folder.glob("*.meta")).read_text()),
                    {kernel: kernel.get_mangled_name() for kernel in kernels},
                )
        finally:
            module.mark_modified()


@contextmanager
def hooked(session: Session) -> Iterator[None]:
    launcher = Launcher(session)
    with replaced(warp, launch=launcher.launch, launch_tiled=launcher.launch_tiled):
        yield
