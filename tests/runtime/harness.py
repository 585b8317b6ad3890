"""Builds and runs programs, for tests whose arguments start with COALCHECK NVCC GTEST_FOLDER."""

import functools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

COALCHECK, NVCC, GTEST = sys.argv[1:4]
HERE = Path(__file__).resolve().parent
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name).resolve()
SHARED = ("-arch=sm_90", "-cudart", "shared", "-lineinfo")


def run(*command, cwd=FOLDER, **more):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, **more)


@functools.cache
def compiled(source, flags=SHARED):
    own = re.search(r"^// nvcc: (.*)", source.read_text(), re.MULTILINE)
    executable = Path(tempfile.mkdtemp(dir=FOLDER), source.stem)
    done = run(NVCC, source, *flags, *(own[1].split() if own else []), "-o", executable, cwd=source.parent)
    assert done.returncode == 0, done.stderr
    return executable


def profiled(*command, flags=(), coalcheck=COALCHECK, **more):
    saved = FOLDER / "report.json"
    saved.unlink(missing_ok=True)
    done = run(coalcheck, "run", "--via", "cpu", "--json", saved, *flags, "--", *command, **more)
    done.report = json.loads(saved.read_text()) if saved.exists() else None
    return done
