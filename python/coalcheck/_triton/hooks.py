"""Takes over Triton's launches for the length of a block."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import triton

from coalcheck._errors import CannotMeasure
from coalcheck._hooks import replaced
from coalcheck._session import Session
from coalcheck._triton.arrays import as_tensor, as_tensors

OLDEST = (3, 3)
# Each module, with what is used of it.
NEEDED = {
    "triton.runtime.jit": ["JITFunction.run"],
    "triton.runtime.autotuner": ["Autotuner.run", "Autotuner._bench"],
    "triton.runtime.driver": ["driver.set_active"],
    "triton.compiler.compiler": ["CompiledKernel._init_handles"],
    "triton.backends.compiler": ["GPUTarget"],
}


def _find(module: str, path: str) -> Any:
    try:
        found = import_module(module)
        for name in path.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError):
        return None
    return found


def _fault() -> str | None:
    if tuple(int(part) for part in re.findall(r"\d+", triton.__version__)[:2]) < OLDEST:
        return "it is too old"
    missing = [
        f"{module}.{path}" for module, paths in NEEDED.items() for path in paths if not _find(module, path)
    ]
    return f"it has no {missing[0]}" if missing else None


@contextmanager
def _own_cache(source_file: str) -> Iterator[None]:
    """Triton's key leaves out the file's path, so a copied kernel would get the other file's lines."""
    knobs = _find("triton.knobs", "cache")
    usual = (
        knobs.dir
        if knobs
        else os.environ.get("TRITON_CACHE_DIR") or _find("triton.runtime.cache", "default_cache_dir")()
    )
    folder = str(Path(usual, "coalcheck", hashlib.sha256(os.fsencode(source_file)).hexdigest()[:16]))
    before = os.environ.get("TRITON_CACHE_DIR")
    with ExitStack() as stack:
        if knobs:
            stack.enter_context(knobs.scope())
            knobs.dir = folder
        else:
            stack.callback(
                lambda: (
                    os.environ.update(TRITON_CACHE_DIR=before)
                    if before
                    else os.environ.pop("TRITON_CACHE_DIR")
                )
            )
            os.environ["TRITON_CACHE_DIR"] = folder
        yield


@contextmanager
def _descriptors_of_arrays() -> Iterator[None]:
    descriptor = _find("triton.tools.tensor_descriptor", "TensorDescriptor")
    if descriptor is None:
        yield
        return
    create, from_tensor = descriptor.__init__, descriptor.from_tensor
    with replaced(
        descriptor,
        __init__=lambda self, base, *args, **kwargs: create(self, as_tensor(base), *args, **kwargs),
        from_tensor=staticmethod(
            lambda tensor, *args, **kwargs: from_tensor(as_tensor(tensor), *args, **kwargs)
        ),
    ):
        yield


@contextmanager
def _refusing(fault: str) -> Iterator[None]:
    """Another package may have imported Triton, so the refusal waits for a launch if it can."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise CannotMeasure(
            f"Triton {triton.__version__} is not supported: {fault}. coalcheck works with Triton 3.3 to 3.9"
        )

    with replaced(_find("triton.runtime.jit", "KernelInterface") or refuse(), __getitem__=refuse):
        yield


@contextmanager
def _working(session: Session) -> Iterator[None]:
    from triton.compiler.compiler import CompiledKernel
    from triton.runtime.autotuner import Autotuner
    from triton.runtime.jit import JITFunction

    from coalcheck._triton.driver import Driver, Function
    from coalcheck._triton.tuning import Tuning

    drivers = _find("triton.runtime.driver", "driver")
    tuning = Tuning(session)
    driver = Driver(session, tuning.launch, lambda: drivers.default)
    run_jit, run_tuner, load = JITFunction.run, Autotuner.run, CompiledKernel._init_handles

    def launch(function: Any, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = as_tensors(args, kwargs)
        with tuning.lock, _own_cache(function.fn.__code__.co_filename):
            return run_jit(function, *args, **kwargs)

    def tune(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        return tuning.run(tuner, run_tuner, *as_tensors(args, kwargs))

    def init_handles(kernel: Any) -> None:
        if "coalcheck_function" not in vars(kernel):
            kernel.coalcheck_function = Function.of(kernel)
        driver.loading = kernel.coalcheck_function
        load(kernel)

    with ExitStack() as stack:
        # Asking for the active driver would start a real one, so its fields are kept as they are.
        stack.callback(vars(drivers).update, dict(vars(drivers)))
        drivers.set_active(driver)
        stack.enter_context(replaced(JITFunction, run=launch))
        stack.enter_context(replaced(Autotuner, run=tune))
        stack.enter_context(replaced(CompiledKernel, _init_handles=init_handles))
        stack.enter_context(_descriptors_of_arrays())
        # A listener may save what is chosen.
        if getattr(knobs := _find("triton.knobs", "autotuning"), "listener", None):
            stack.enter_context(replaced(knobs, listener=None))
        yield


@contextmanager
def hooked(session: Session) -> Iterator[None]:
    if os.environ.get("TRITON_INTERPRET") == "1":
        raise CannotMeasure("with TRITON_INTERPRET=1, Triton compiles nothing. Unset it")
    fault = _fault()
    with _refusing(fault) if fault else _working(session):
        yield
