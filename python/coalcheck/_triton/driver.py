"""What Triton takes for a GPU's driver."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import triton
from triton.backends.compiler import GPUTarget

from coalcheck._errors import CannotMeasure
from coalcheck._session import Call, Session
from coalcheck._triton.arguments import add_arguments

COMPILER = f"Triton {triton.__version__}"
MOST_THREADS = 1024
# The packed metadata, the launch's metadata, and two hooks come before a launcher's real arguments.
LEADING_ARGUMENTS = 4


def unsupported(reason: str) -> CannotMeasure:
    return CannotMeasure(f"{COMPILER} is not supported: {reason}. coalcheck works with Triton 3.3 to 3.9")


@dataclass(frozen=True, eq=False)
class Function:
    """A compiled kernel, as it is loaded."""

    name: str
    ptx: str
    ttgir: str
    registers: int | None  # Of a thread, as is the stack.
    stack_bytes: int
    cubin: list[int]

    @classmethod
    def of(cls, kernel: Any) -> Function:
        if "ptx" not in kernel.asm:
            raise CannotMeasure(f"Triton kept no PTX of {kernel.name}. Unset TRITON_STORE_BINARY_ONLY")
        # The toolkit's ptxas may be too old for Triton's PTX, and Triton's own has done the work already.
        tool = Path(triton.__file__).parent / "backends" / "nvidia" / "bin" / "cuobjdump"
        usage = None
        if tool.exists() and b".nv_debug_line_sass" in kernel.asm["cubin"]:
            with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
                Path(cubin.name).write_bytes(kernel.asm["cubin"])
                listing = subprocess.run(
                    [tool, "-res-usage", cubin.name], capture_output=True, text=True
                ).stdout
            usage = re.search(rf"Function {re.escape(kernel.name)}:\s*REG:(\d+) STACK:(\d+)", listing)
        registers, stack_bytes = (int(usage[1]), int(usage[2])) if usage else (None, 0)
        ttgir = kernel.asm.get("ttgir", "")
        return cls(kernel.name, kernel.asm["ptx"], ttgir, registers, stack_bytes, list(kernel.asm["cubin"]))


class Driver:
    def __init__(self, session: Session, run: Callable[[Call], None], real: Callable[[], Any]) -> None:
        self.utils = self
        self.loading: Function | None = None  # load_binary is given only the machine code.
        self._session = session
        self._run = run
        self._real = real

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels by device, so this is no real GPU's number."""
        return f"coalcheck:{self._session.gpu}"

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", self._session.gpu.sm, 32)

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return divmod(self._session.gpu.sm, 10)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Any:
        """Triton 3.3 asks when a kernel is defined, and keeps the answer for launches on a real GPU."""
        from triton.testing import do_bench

        return do_bench

    def get_device_interface(self) -> NoReturn:
        raise CannotMeasure("nothing can be timed without a GPU. The report has each launch's estimated time")

    def get_device_properties(self, device: object) -> dict[str, int]:
        gpu = self._session.gpu
        return {
            "max_shared_mem": gpu.shared_bytes_per_block,
            "max_num_regs": gpu.registers_per_sm,
            "multiprocessor_count": gpu.sms,
            "warpSize": 32,
        }

    def load_binary(self, *_: object) -> tuple[object, ...]:
        """With no module, Triton loads the kernel anew for any later launch, and never unloads it."""
        function = self.loading
        if function is None:
            raise unsupported("it loads kernels in an unknown way")
        loaded = (None, function, function.registers or 0, function.stack_bytes // 4)
        return loaded if triton.__version__.startswith("3.3.") else (*loaded, MOST_THREADS)

    def unload_module(self, module: object) -> None:
        """A kernel that was loaded on a real GPU may be collected within the block."""
        self._real().utils.unload_module(module)

    def fill_1d_tma_descriptor(self, *_: object) -> NoReturn:
        raise CannotMeasure(
            "Triton 3.3's experimental descriptors need a GPU. Use TensorDescriptor, from Triton 3.4"
        )

    fill_2d_tma_descriptor = fill_1d_tma_descriptor

    def launcher_cls(self, source: Any, metadata: Any) -> Callable[..., None]:
        def launch(x: int, y: int, z: int, stream: object, function: Function, *rest: object) -> None:
            values = rest[LEADING_ARGUMENTS:]
            if not isinstance(function, Function) or len(values) != len(source.signature):
                raise unsupported("it calls its launcher in an unknown way")
            cluster = tuple(getattr(metadata, "cluster_dims", (metadata.num_ctas, 1, 1)))
            grid = [programs * blocks for programs, blocks in zip((x, y, z), cluster)]
            call = Call(self._number_of(function), grid, [32 * metadata.num_warps], metadata.shared, cluster)
            add_arguments(call, source.signature, metadata, values)
            call.add_pointees()
            if 0 not in grid:
                self._run(call)

        return launch

    def _number_of(self, function: Function) -> int:
        if function not in self._session.kernels:
            self._session.load(
                function, language="triton", compiler=COMPILER, symbol=function.name, **vars(function)
            )
        return self._session.kernels[function]
