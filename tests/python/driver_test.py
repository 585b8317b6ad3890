"""How a block finds out whether there is a GPU, against the stand-in for the driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("COALCHECK_BUILD_DIR") or Path(__file__).parents[2] / "build")
NO_DEVICE = 100

BLOCK = """
import os, coalcheck
try:
    with coalcheck.profile(via="trace"):
        print("traced", os.getpid())
except coalcheck.CannotMeasure as error:
    print(error)"""

pytestmark = pytest.mark.skipif(not (BUILD / "libcoalcheck-trace.so").exists(), reason="nothing can trace")


@pytest.fixture
def on_fake_driver(tmp_path):
    """Runs a script. Gives what it printed, and the processes that started the driver."""

    def run(script, **variables):
        log = tmp_path / "calls"
        log.write_text("")
        fake = {"LD_LIBRARY_PATH": str(BUILD / "tests/gpu/fake/lib"), "FAKE_GPU_LOG": str(log)}
        command = [sys.executable, "-c", script]
        printed = subprocess.check_output(command, env=os.environ | fake | variables, text=True)
        return printed, [line.split()[1] for line in log.read_text().splitlines() if "cuInit" in line]

    return run


def test_the_import_leaves_the_driver_alone(on_fake_driver):
    script = "import coalcheck; print('libcuda' in open('/proc/self/maps').read())"
    assert on_fake_driver(script) == ("False\n", [])


def test_a_block_finds_the_gpu_without_starting_the_driver_in_its_process(on_fake_driver):
    printed, starters = on_fake_driver(BLOCK)
    outcome, process = printed.split()
    assert outcome == "traced"
    assert len(starters) == 1
    assert process not in starters


def test_a_driver_without_a_gpu_is_told_apart(on_fake_driver):
    printed, _ = on_fake_driver(BLOCK, FAKE_GPU_FAIL=f"cuInit={NO_DEVICE}")
    assert "the NVIDIA driver sees no GPU" in printed


def test_a_driver_that_crashes_leaves_python_running(on_fake_driver):
    printed, _ = on_fake_driver(BLOCK, FAKE_GPU_FAIL="cuInit=-9")
    assert "gave no answer" in printed


def test_the_import_leaves_a_run_s_settings_in_force(on_fake_driver):
    script = "import os, coalcheck; print(repr(os.environ['COALCHECK_RUN_IMPORTER']))"
    printed, _ = on_fake_driver(script, COALCHECK_RUN_FOLDER="/journals", COALCHECK_RUN_IMPORTER="")
    assert printed == "''\n"
