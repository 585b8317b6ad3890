"""Holds the stand-in for CUDA against a GPU: recorded_test.py COALCHECK NVCC GTEST_FOLDER [TEST...].

Each NAME.cu in programs/ and calls/ must print NAME.out, which is what it printed on a GPU. The test OnGpu
checks those files, and with RECORD=1 in the environment writes them.
"""

import os
import re
import resource
import shutil
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import COALCHECK, HERE, NVCC, SHARED, compiled, profiled, run

PROGRAMS = HERE / "programs"
CALLS = sorted((HERE / "calls").glob("*.cu"))
CASES = HERE.parent / "data" / "cases" / "runtime"
SKIPPED = 77


def for_gpu(source):
    more = ("-std=c++20", "-Wno-deprecated-declarations", "-lcuda") if source in CALLS else ()
    return compiled(source, ("-arch=sm_90a", *SHARED[1:], *more))


def symbols(binary, kind):
    listing = run("nm", "--dynamic", binary).stdout
    return set(re.findall(rf" {kind} ((?:cu|nvrtc)\w+)", listing))


class Outputs(unittest.TestCase):
    def test_each_prints_what_it_does_on_a_gpu(self):
        for source in sorted(PROGRAMS.glob("*.cu")):
            with self.subTest(source.name):
                done = profiled(for_gpu(source))
                self.assertEqual(done.stdout, source.with_suffix(".out").read_text(), done.stderr)
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_toolkits_own_kernels_get_no_advice_on_their_code(self):
        done = profiled(for_gpu(PROGRAMS / "sort.cu"))
        findings = [finding for result in done.report["results"] for finding in result["findings"]]
        self.assertTrue(findings)
        self.assertTrue(
            all(remedy["changes_layout"] for finding in findings for remedy in finding["remedies"])
        )
        self.assertNotIn("-lineinfo", done.stderr)
        # A block that waits for one that the estimate doesn't run is not at work.
        self.assertLess(max(result["estimate"]["ns"] for result in done.report["results"]), 100_000)

    def test_memory_grows_only_with_what_is_touched(self):
        done = profiled(for_gpu(PROGRAMS / "memory.cu"))
        self.assertIn("huge: 5", done.stdout)
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 4 << 20)  # KiB, of 40 GiB.


class Calls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if "release 13.0" not in run(NVCC, "--version").stdout:
            raise unittest.SkipTest("the calls were recorded with CUDA 13.0")
        if not list(Path(NVCC).resolve().parents[1].glob("lib*/stubs/libcuda.so")):
            raise unittest.SkipTest("the toolkit has no driver library to link with")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(for_gpu, CALLS))

    def test_each_returns_what_it_does_on_a_gpu(self):
        self.maxDiff = None
        for source in CALLS:
            with self.subTest(source.name):
                done = profiled(for_gpu(source))
                self.assertEqual(done.stdout, source.with_suffix(".out").read_text(), done.stderr)

    def test_they_call_every_covered_function(self):
        # The others are weak symbols. One wrapper serves all functions for per-thread default streams.
        covered = symbols(Path(COALCHECK).with_name("libcoalcheck-runtime.so"), "T")
        covered = {name for name in covered if not re.search("_pt(sz|ds)", name)}
        self.assertGreater(len(covered), 400)
        self.assertEqual(covered.difference(*(symbols(for_gpu(source), "U") for source in CALLS)), set())


class Cases(unittest.TestCase):
    def test_each_prints_what_it_does_on_a_gpu(self):
        parts = re.split(r"^== (\w+)\n", (CASES / "on-gpu.txt").read_text(), flags=re.MULTILINE)
        for name, output in zip(parts[1::2], parts[2::2]):
            with self.subTest(name):
                source = CASES / f"{name}.cu"
                more = ("-rdc=true",) if "-rdc=true" in source.read_text() else ()
                done = profiled(compiled(source, (*SHARED, *more)), flags=["--gpu", "h200"], timeout=60)
                self.assertEqual(done.stdout, output, done.stderr)

    def test_the_process_is_left_as_it_would_be(self):
        for mode, output in (
            ("reset", "6"),
            ("atomics", "3276800"),
            ("capture", "900 900 901"),
            ("sigchld", "0"),
            ("stack", "1"),
            ("clearenv", "1"),
            ("hostfn", "0"),
            ("streams", "1"),
        ):
            with self.subTest(mode):
                cold = os.environ | {"COALCHECK_CACHE_MIB": "0"}
                done = profiled(compiled(CASES / "process.cu"), mode, env=cold, timeout=60)
                self.assertEqual(done.stdout.strip(), output, done.stderr)

    def test_a_source_file_can_be_linked_separately(self):
        done = run(COALCHECK, "run", "--via", "cpu", CASES / "rdc_wont_link.cu", "-rdc=true")
        self.assertEqual((done.returncode, done.stderr.split()[0]), (0, "COALESCED"), done.stderr)


class OnGpu(unittest.TestCase):
    def test_the_recorded_outputs_are_true(self):
        if (
            not shutil.which("nvidia-smi")
            or "9.0" not in run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv").stdout
        ):
            os._exit(SKIPPED)
        sources = [*sorted(PROGRAMS.glob("*.cu")), *CALLS]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            programs = list(pool.map(for_gpu, sources))
        for source, program in zip(sources, programs):
            with self.subTest(source.name):
                done = run(program)
                if os.environ.get("RECORD"):
                    source.with_suffix(".out").write_text(done.stdout)
                self.assertEqual((done.returncode, done.stdout), (0, source.with_suffix(".out").read_text()))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
