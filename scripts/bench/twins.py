"""Programs that are built twice from one source: by nvcc, and as scalar C++ with the headers in scalar/."""

import json
import math
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from timing import timed

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "tests" / "data"
TWINS = HERE / "twins.cu"
NO_TWIN = 77  # The exit code of a scalar program whose threads wait for each other.
LAUNCH = re.compile(r"([\w:]+(?:<[^<>]*>)?)<<<(.*?)>>>")


@dataclass(frozen=True)
class Work:
    name: str
    source: Path
    argument: str

    @property
    def is_held_out(self) -> bool:
        """A seeded third, on which the interpreter is never profiled or tuned. Pairs stay together."""
        was_tuned_on = self.name in ("matmul", "blur")
        return not was_tuned_on and random.Random(f"0.3.0 {self.name.partition('/')[0]}").random() < 1 / 3


def all_works() -> list[Work]:
    works = [Work(name, TWINS, name) for name in re.findall(r'{"(.*?)", \[&\]', TWINS.read_text())]
    for program in json.loads((DATA / "mend" / "index.json").read_text()):
        source = DATA / "mend" / f"{program['name']}.cu"
        (for_a_gpu,) = re.findall(r"size_arg\(argc, argv, (\d+)\)", source.read_text())
        # Between the two sizes, a scalar launch takes a few milliseconds.
        works.append(Work(program["name"], source, str(math.isqrt(program["small"] * int(for_a_gpu)))))
    return works


def as_loops(source: Path) -> str:
    text = LAUNCH.sub(r"launch_in_loops([=](auto... all) { \1(all...); }, \2)", source.read_text())
    return re.sub(r"extern __shared__ (.*?)\[\]", r"static \1[1 << 14]", text)


def build(source: Path, folder: Path) -> tuple[str, str]:
    """The scalar program and the CUDA program. Those that the folder already has are kept."""
    scalar, program, loops = (folder / f"{source.stem}.{suffix}" for suffix in ("scalar", "cuda", "cpp"))
    common = ["-include", str(HERE / "cpu_clock.h"), f"-I{DATA}", f"-I{source.parent}", "-w"]
    if not scalar.exists():
        loops.write_text(as_loops(source))
        flags = ["-std=c++20", "-O2", "-fno-tree-vectorize", "-mf16c", f"-I{HERE / 'scalar'}"]
        timed(["c++", *flags, *common, str(loops), "-o", str(scalar)], 1)
    if not program.exists():
        timed(["nvcc", "-cudart=shared", "-arch=compute_90", *common, str(source), "-o", str(program)], 1)
    return str(scalar), str(program)


def launch_us(command: list[str]) -> float:
    """The CPU time of the program's launches, after a first run of them. NaN if it has no scalar twin."""
    done = subprocess.run(["env", "TIME=1", *command], capture_output=True, text=True, check=False)
    if done.returncode == NO_TWIN:
        return math.nan
    found = re.search(r"^PASS\nus (.*)", done.stdout, re.MULTILINE)
    if done.returncode or not found:
        sys.exit(f"{' '.join(command)} failed: {done.stderr or done.stdout}")
    return float(found[1])
