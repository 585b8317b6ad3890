"""Takes over the launches of Numba's CUDA kernels. Its device arrays become NumPy's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numba
import numpy
from numba import cuda

from coalcheck._arrays import is_ndarray, view_of
from coalcheck._errors import BadInput, CannotMeasure
from coalcheck._hooks import replaced
from coalcheck._session import Call, Session

COMPILER = f"Numba {numba.__version__}"
# For `forall`, where the driver would choose.
USUAL_THREADS = 256


class DeviceArray(numpy.ndarray):
    def copy_to_host(self, ary: Any = None, stream: object = 0) -> Any:
        if ary is None:
            return numpy.array(self)
        ary[...] = self
        return ary

    def copy_to_device(self, ary: Any, stream: object = 0) -> None:
        self[...] = ary


def _to_device(obj: Any, stream: object = 0, copy: bool = True, to: Any = None) -> Any:
    if to is None:
        return numpy.array(obj).view(DeviceArray)
    to[...] = obj
    return to


def _device_array(
    shape: Any, dtype: Any = float, strides: object = None, order: Any = "C", stream: object = 0
) -> Any:
    if strides is not None:
        raise CannotMeasure("without a GPU, cuda.device_array takes no strides. Pass a view of a NumPy array")
    return numpy.zeros(shape, dtype, order).view(DeviceArray)


def _on_host(name: str, value: Any, copies: list[tuple[Any, Any]]) -> Any:
    if isinstance(value, tuple):
        parts = [_on_host(name, part, copies) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if is_ndarray(value):
        # Numba copies the host's arrays to the GPU and back. It takes none with gaps, so one of those can
        # only stand for a view of a device array.
        if not isinstance(value, DeviceArray) and value.flags.forc:
            copies.append((value, value.copy(order="K")))
            value = copies[-1][1]
        return value.view(numpy.ndarray)
    if isinstance(value, (int, float, complex, numpy.number, numpy.bool_)):
        return value
    if hasattr(value, "__cuda_array_interface__"):
        view_of(name, value)  # It says what to do with memory on a GPU.
    raise BadInput(f"'{name}' takes a NumPy array, a number or a tuple of those, not {type(value).__name__}")


def _add_argument(call: Call, name: str, value: Any) -> None:
    if isinstance(value, tuple):
        for index, part in enumerate(value):
            _add_argument(call, f"{name}[{index}]", part)
    elif is_ndarray(value):
        # The first two are for an array that Python owns.
        for number in (0, 0, value.size, value.itemsize):
            call.add_integer(name, number)
        call.add_pointer(name, view_of(name, value))
        for number in (*value.shape, *value.strides):
            call.add_integer(name, number)
    elif isinstance(value, (complex, numpy.complexfloating)):
        for part in (value.real, value.imag):
            _add_argument(call, name, part)
    elif isinstance(value, (float, numpy.floating)):
        call.add_bytes(name, numpy.asarray(value).tobytes())
    else:
        call.add_integer(name, int(value))


def _launch(session: Session, kernel: Any, shape: Sequence[Any], args: Sequence[Any]) -> None:
    code = kernel.py_func.__code__
    names = code.co_varnames[: code.co_argcount]
    if len(args) != len(names):
        raise BadInput(f"{code.co_name} takes {len(names)} arguments, not {len(args)}")
    copies: list[tuple[Any, Any]] = []
    values = [_on_host(name, value, copies) for name, value in zip(names, args)]
    types = tuple(kernel.typeof_pyval(value) for value in values)
    if (kernel, types) not in session.kernels:
        options = {
            key: kernel.targetoptions[key]
            for key in ("fastmath", "opt", "launch_bounds")
            if kernel.targetoptions.get(key) is not None
        }
        ptx, _ = cuda.compile_ptx(
            kernel.py_func, types, lineinfo=True, cc=divmod(session.gpu.sm, 10), **options
        )
        session.load(
            (kernel, types), language="numba", compiler=COMPILER, name=code.co_name, symbol="", ptx=ptx
        )
    grid, block = (size if isinstance(size, Sequence) else [size] for size in shape[:2])
    call = Call(session.kernels[kernel, types], grid, block, shape[3] if len(shape) > 3 else 0)
    for name, value in zip(names, values):
        _add_argument(call, name, value)
    session.launch(call)
    for original, copy in copies:
        if original.flags.writeable:
            original[...] = copy


@contextmanager
def hooked(session: Session) -> Iterator[None]:
    if numba.config.ENABLE_CUDASIM:
        raise CannotMeasure("with NUMBA_ENABLE_CUDASIM=1, Numba compiles nothing. Unset it")
    dispatchers = import_module("numba.cuda.dispatcher")
    if not hasattr(dispatchers, "CUDADispatcher"):
        raise CannotMeasure(f"{COMPILER} is not supported: it has no numba.cuda.dispatcher.CUDADispatcher")

    def configure(kernel: Any, shape: Any) -> Callable[..., None]:
        if not isinstance(shape, tuple) or not 2 <= len(shape) <= 4:
            raise BadInput("a launch takes the grid and the block, as in kernel[64, 256](...)")
        return lambda *args: _launch(session, kernel, shape, args)

    def forall(
        kernel: Any, ntasks: int, tpb: int = 0, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        threads = tpb or USUAL_THREADS
        return (
            configure(kernel, (-(-ntasks // threads), threads, stream, sharedmem))
            if ntasks
            else lambda *_: None
        )

    # A device function is compiled for the current device.
    device = SimpleNamespace(compute_capability=divmod(session.gpu.sm, 10))
    with ExitStack() as stack:
        stack.enter_context(replaced(dispatchers.CUDADispatcher, __getitem__=configure, forall=forall))
        stack.enter_context(replaced(dispatchers, get_current_device=lambda: device))
        stack.enter_context(
            replaced(
                cuda,
                to_device=_to_device,
                device_array=_device_array,
                device_array_like=lambda ary, stream=0: numpy.zeros_like(ary).view(DeviceArray),
                synchronize=lambda: None,
            )
        )
        yield
