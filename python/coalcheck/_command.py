"""Finds what was built with this package and the toolkit from NVIDIA's wheels, and puts them to use."""

import os
import signal
import sys
from pathlib import Path

PREFIX = Path(__file__).resolve().parent
CUDA_INJECTION = "CUDA_INJECTION64_PATH"
RUN_FOLDER = "COALCHECK_RUN_FOLDER"  # Set under `coalcheck run`, also without a GPU.
IMPORTER = "COALCHECK_RUN_IMPORTER"  # The tracing library does nothing in a process that only inherits it.


def built_file(folder: str, name: str) -> Path:
    """In a wheel it lies in `folder` of the package. In a checkout it is at the top of the build folder."""
    if (PREFIX / folder).is_dir():
        return PREFIX / folder / name
    return Path(os.environ.get("COALCHECK_BUILD_DIR") or PREFIX.parents[1] / "build") / name


def include_folder() -> Path:
    """The folder to give nvcc or NVRTC with -I, for <coalcheck/coalcheck.cuh>."""
    return (PREFIX if (PREFIX / "include").is_dir() else PREFIX.parents[1]) / "include"


def offer_toolkit() -> None:
    if not (PREFIX / "bin").is_dir():
        return  # A checkout uses the toolkit that it was built with.
    # NVIDIA's wheels share one folder, but may be spread over several site-packages.
    toolkits = [Path(entry, "nvidia", "cu13").absolute() for entry in sys.path]
    if found := os.pathsep.join(str(toolkit) for toolkit in toolkits if toolkit.is_dir()):
        # After `pip install --no-deps`, they are only PyTorch's, which lack nvcc and the Sanitizer API.
        rest = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
        os.environ.setdefault("COALCHECK_CUDA_ROOT", found + os.pathsep + rest)


def offer_clang() -> None:
    """Points `fix` at the wheels of the extra of that name, also if their environment isn't activated."""
    for entry in sys.path:
        native = Path(entry, "clang", "native").absolute()
        if (native / "resource").is_dir():
            os.environ.setdefault("COALCHECK_LIBCLANG", str(native / "libclang.so"))
        if (formatter := Path(entry, "clang_format", "data", "bin").absolute()).is_dir():
            os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(formatter)])


def attach() -> None:
    """Has the driver load the tracing library if CUDA starts. Outside profile() blocks, that is idle and
    makes way for other profilers. Whether there is a GPU is left for a block to ask."""
    library = built_file("lib/coalcheck", "libcoalcheck-trace.so")
    has_other_tool = os.environ.get(CUDA_INJECTION) or os.environ.get(RUN_FOLDER)
    if (has_other_tool and not os.environ.get(IMPORTER)) or os.environ.get("COALCHECK_ATTACH") == "0":
        return
    if library.exists():
        offer_toolkit()
        os.environ.update({CUDA_INJECTION: str(library), IMPORTER: str(os.getpid())})


def detach() -> None:
    if os.environ.pop(IMPORTER, None):
        os.environ.pop(CUDA_INJECTION, None)


def main() -> None:
    detach()
    offer_toolkit()
    if sys.argv[1:2] == ["fix"]:
        offer_clang()
    # Python ignores these, which the binary and any program that it profiles would inherit.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    binary = built_file("bin", "coalcheck")
    os.execv(binary, [str(binary), *sys.argv[1:]])
