"""Runs whole programs without a GPU: program_test.py COALCHECK NVCC GTEST_FOLDER [TEST...]."""

import json
import random
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from harness import COALCHECK, FOLDER, GTEST, HERE, NVCC, SHARED, compiled, profiled, run

GATES = HERE.parent / "data" / "cases" / "gates"


def case(name, *flags):
    return profiled(compiled(HERE / "cases.cu"), name, flags=flags, cwd=HERE)


def line_of(marker):
    lines = (HERE / "cases.cu").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))


class Reports(unittest.TestCase):
    def stores(self, done):
        return [
            (access["buffer"], access["sectors"] / access["requests"], result["coverage"]["total"])
            for result in done.report["results"]
            for access in result["accesses"]
            if access["op"] == "store"
        ]

    def test_unlike_launches_are_apart_and_buffers_have_their_parameters_names(self):
        done = case("strides")
        self.assertEqual(self.stores(done), [("out", 32, 20), ("out", 4, 20)])
        self.assertEqual(done.report["results"][0]["findings"][0]["stack"][0]["line"], line_of("spread"))
        self.assertIn(f"cases.cu:{line_of('spread')}", done.stderr)

    def test_every_launch_is_counted_unless_some_are_chosen(self):
        for flags, counted in (((), 40), (("--skip", "10"), 30), (("--skip", "38", "--launches", "4"), 2)):
            with self.subTest(flags):
                report = case("strides", *flags).report
                self.assertEqual(report["program"]["launches_seen"], 40)
                self.assertEqual(report["program"]["launches_counted"], counted)
                self.assertEqual(sum(result["coverage"]["total"] for result in report["results"]), 40)

    def test_pinned_memory_is_a_doubt(self):
        self.assertEqual(case("pinned").report["results"][0]["estimate"]["doubt"], "pinned_host")
        self.assertNotIn("doubt", case("struct").report["results"][0]["estimate"])

    def test_a_buffer_in_a_struct_is_named_by_its_field_or_by_where_it_was_allocated(self):
        self.assertEqual(self.stores(case("struct")), [("fields.x", 12, 1)])
        self.assertEqual(self.stores(case("functor")), [("make_buffer#1", 32, 1)])

    def test_the_estimate_sees_memory_as_it_was_and_leaves_it_alone(self):
        done = case("drain")
        self.assertEqual(done.stdout, "1, cudaSuccess\n")
        self.assertGreater(done.report["results"][0]["findings"][0]["gain"], 2)

    def test_events_give_the_estimates(self):
        done = case("timed")
        estimated_ms = 10 * done.report["results"][0]["estimate"]["ns"] / 1e6
        self.assertAlmostEqual(float(done.stdout.split(",")[0]) / estimated_ms, 1, places=2)
        self.assertIn("events are estimates", " ".join(done.report["notes"]))

    def test_kernels_that_are_not_counted_take_time_too(self):
        self.assertGreater(float(case("timed", "--kernel", "other").stdout.split(",")[0]), 0.02)

    def test_the_hosts_rounding_is_not_the_kernels(self):
        self.assertEqual(case("rounding").stdout, "0.333333343, cudaSuccess\n")

    def test_the_program_sees_the_chosen_gpu(self):
        self.assertIn("NVIDIA L4 with 58\n", case("name", "--gpu", "l4").stdout)

    def test_savings_on_small_inputs_are_shares(self):
        self.assertRegex(
            case("struct").stderr, r"^UNCOALESCED  about \d\d% of the time in kernels could be saved"
        )

    def test_printf_is_no_private_array(self):
        result = case("print").report["results"][0]
        self.assertNotIn("local_memory", [finding["cause"] for finding in result["findings"]])

    def test_a_functors_line_is_blamed_and_not_the_library_that_calls_it(self):
        finding = case("functor").report["results"][0]["findings"][0]
        self.assertEqual((finding["file"], finding["line"]), ("cases.cu", line_of("functor")))
        self.assertIn("interleave", [remedy["kind"] for remedy in finding["remedies"]])

    def test_a_loops_temporary_keeps_its_name(self):
        self.assertEqual(self.stores(case("temporaries")), [("make_buffer#3", 32, 3)])

    def test_address_sanitizer_in_the_program_hides_no_caller(self):
        program = compiled(HERE / "cases.cu", (*SHARED, "-Xlinker", "--no-as-needed", "-lasan"))
        done = profiled(program, "temporaries", cwd=HERE)
        self.assertEqual(self.stores(done), [("make_buffer#3", 32, 3)])

    def test_advice_on_atomics_keeps_what_they_compute(self):
        for name, words in (("claim", "reserve"), ("greatest", "a maximum or the like")):
            findings = case(name).report["results"][0]["findings"]
            remedies = [r for f in findings if f["cause"] == "same_address" for r in f["remedies"]]
            self.assertTrue(remedies)
            self.assertTrue(all(words in remedy["text"] for remedy in remedies), remedies)

    def edge(self, name):
        results = case(name).report["results"]
        result = next(result for result in results if result["name"] == "left_edge")
        return result["findings"][0], result["estimate"]

    def test_no_new_order_is_advised_that_a_longer_kernel_would_pay_for(self):
        finding, estimate = self.edge("edge")
        self.assertEqual(finding["remedies"], [])
        self.assertEqual(estimate["slowdown"], self.edge("edge apart")[1]["slowdown"])
        self.assertIn("The kernel darken relies on the data's present order", finding["evidence"])

    def test_a_new_order_that_is_worth_it_names_the_kernels_that_must_follow(self):
        finding, estimate = self.edge("edge often")
        self.assertGreater(estimate["slowdown"], 2)
        self.assertIn("The kernel darken uses the same data", finding["remedies"][0]["text"])

    def test_another_allocation_at_the_same_address_is_other_data(self):
        finding, estimate = self.edge("edge apart")
        self.assertGreater(estimate["slowdown"], 2)
        self.assertNotIn("darken", finding["remedies"][0]["text"])

    def test_a_gate_fails(self):
        self.assertEqual(case("strides", "--fail-slowdown", "1.5").returncode, 1)

    def test_it_can_stop_early(self):
        done = case("strides", "--stop-after", "2")
        self.assertEqual((done.returncode, done.stdout, done.report["program"]["launches_seen"]), (0, "", 2))

    def test_a_launch_from_a_destructor_is_judged_as_any_other(self):
        results = case("exit").report["results"]
        self.assertEqual([result["findings"][0]["cause"] for result in results], ["strided", "strided"])

    def test_a_crash_keeps_what_was_counted(self):
        done = case("crash")
        self.assertEqual((done.returncode, self.stores(done)), (4, [("out", 8, 1)]))

    def test_processes_in_other_folders_are_merged(self):
        script = 'cd /; "$0" strides; "$0" strides'
        done = profiled(
            "sh", "-c", script, compiled(HERE / "cases.cu"), flags=["--launches", "all"], cwd=HERE
        )
        self.assertEqual(self.stores(done), [("out", 32, 40), ("out", 4, 40)])
        self.assertEqual(list(done.report["sources"]), ["cases.cu"])

    def test_processes_with_other_strides_stay_apart(self):
        done = profiled("sh", "-c", '"$0" pair 2; "$0" pair 4', compiled(HERE / "cases.cu"))
        self.assertEqual(self.stores(done), [("out", 16, 1), ("out", 8, 1)])

    def test_faults_name_the_line_the_thread_and_the_allocation(self):
        for name, thread, seen, fault in (
            ("write", 128, "cudaErrorIllegalAddress", "writes 4 B at byte 1024 of 'out', past the end"),
            ("read", 256, "cudaSuccess", "reads 4 B at byte 1024 of 'in', past the end of its 1024 B"),
            ("freed", 0, "cudaErrorIllegalAddress", "reads 4 B at byte 0 of memory that was freed"),
            ("host", 0, "cudaErrorIllegalAddress", "reads 4 B at 0x"),
        ):
            with self.subTest(name):
                done = case(name)
                self.assertEqual((done.returncode, done.stdout), (4, f"0, {seen}\n"))
                place = f"cases.cu:{line_of('spread')}: thread ({thread}, 0, 0) of block (0, 0, 0)"
                self.assertIn(f"{place} {fault}", done.report["program"]["failure"])

    def test_an_uncovered_call_is_named_and_never_returns(self):
        done = case("uncovered")
        self.assertEqual((done.returncode, done.stdout, len(done.report["results"])), (3, "", 1))
        self.assertIn("calls cudaIpcGetMemHandle", done.stderr)

    def test_it_works_from_a_folder_with_a_space(self):
        folder = FOLDER / "my tööls"
        folder.mkdir()
        for name in ("coalcheck", "libcoalcheck-runtime.so", "libcoalcheck-driver.so"):
            shutil.copy(Path(COALCHECK).with_name(name), folder)
        done = profiled(
            "sh", "-c", '"$0" struct', compiled(HERE / "cases.cu"), coalcheck=folder / "coalcheck"
        )
        self.assertEqual(done.returncode, 0, done.stderr)


class Gates(unittest.TestCase):
    def gated(self, name, *arguments):
        return profiled(compiled(GATES / name), *map(str, arguments), flags=["--fail-slowdown", "1.5"])

    def total_ns(self, done):
        return sum(each["estimate"]["ns"] * each["coverage"]["total"] for each in done.report["results"])

    def test_one_thread_with_much_work_fails_and_with_little_passes(self):
        done = self.gated("small_grid_passes.cu", 1, 1, 1 << 20)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.report["results"][0]["findings"][0]["cause"], "low_occupancy")
        self.assertEqual(self.gated("small_grid_passes.cu", 1, 1, 100).returncode, 0)
        self.assertEqual(self.gated("small_grid_passes.cu", 4096, 256, 1 << 20).returncode, 0)

    def test_slow_launches_after_fast_ones_fail(self):
        for strides, launches in (((0, 1, 2, 4, 8, 16, 32), 7), ((), 13)):
            done = self.gated("schedule_skips_slow_launches.cu", *strides)
            self.assertEqual((done.returncode, done.report["program"]["launches_counted"]), (1, launches))

    def test_launches_with_like_counts_keep_their_own_estimates(self):
        for steps in ((2000, 0, 0, 0), (0, 0, 0, 2000)):
            done = self.gated("first_launch_decides.cu", *steps)
            self.assertEqual(done.returncode, 1)
            self.assertAlmostEqual(self.total_ns(done), 44_000, delta=3000)

    def test_the_order_of_many_different_launches_changes_nothing(self):
        steps = list(range(0, 300, 3))
        orders = (steps, steps[::-1], random.Random(1).sample(steps, len(steps)))
        results = [self.gated("first_launch_decides.cu", *order).report["results"] for order in orders]
        self.assertEqual(sum(result["coverage"]["total"] for result in results[0]), len(steps))
        self.assertEqual(results[0], results[1])
        self.assertEqual(results[0], results[2])

    def test_nor_does_the_order_of_processes(self):
        program = compiled(GATES / "first_launch_decides.cu")
        for script in ('"$0" 2000; "$0" 0', '"$0" 0; "$0" 2000'):
            done = profiled("sh", "-c", script, program, flags=["--fail-slowdown", "1.5"])
            self.assertEqual((done.returncode, len(done.report["results"])), (1, 2))

    def test_a_killed_process_fails_the_gate_and_diff(self):
        program = compiled(GATES / "unfinished_process.cu")
        killed = ("sh", "-c", '"$0" die; true', program)
        done = profiled(*killed, flags=["--fail-slowdown", "1.5"])
        self.assertEqual((done.returncode, done.report["program"]["processes_unfinished"]), (1, 1))
        self.assertIn("1 process was not followed to the end", done.stderr)
        (FOLDER / "killed.json").write_text(json.dumps(done.report))
        (FOLDER / "whole.json").write_text(json.dumps(profiled(program).report))
        self.assertEqual(run(COALCHECK, "diff", "whole.json", "killed.json").returncode, 1)
        accepted = profiled(*killed, flags=["--fail-slowdown", "1.5", "--accept-unjudged", "processes"])
        self.assertEqual(accepted.returncode, 0, accepted.stderr)


class Builds(unittest.TestCase):
    def built_with(self, *flags):
        return profiled("sh", "-c", '"$0" struct; true', compiled(HERE / "cases.cu", flags))

    def test_the_static_runtime_is_refused_even_if_a_script_hides_that(self):
        done = self.built_with("-arch=sm_90")
        self.assertEqual((done.returncode, done.stdout), (3, ""))
        self.assertRegex(
            done.stderr, r"(?s)'cases'.*static runtime.*-cudart shared.*CMAKE_CUDA_RUNTIME_LIBRARY=Shared"
        )

    def test_code_without_ptx_is_refused(self):
        done = self.built_with("-gencode", "arch=compute_90,code=sm_90", "-cudart", "shared")
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stderr, r"(?s)no PTX.*code=compute_90.*CMAKE_CUDA_ARCHITECTURES=90")

    def test_other_packings_and_default_streams(self):
        for flags in (
            ("-Xfatbin", "-compress=false"),
            ("-Xfatbin", "-compress-all", "--default-stream=per-thread"),
        ):
            with self.subTest(flags):
                self.assertEqual(self.built_with(*SHARED, *flags).stdout, "0, cudaSuccess\n")

    def test_a_source_file_is_compiled_and_run(self):
        done = run(COALCHECK, "run", "--via", "cpu", HERE / "cases.cu", "-O1", "--", "struct")
        self.assertEqual((done.returncode, done.stdout), (0, "0, cudaSuccess\n"), done.stderr)
        self.assertTrue(done.stderr.startswith("UNCOALESCED"), done.stderr)

    def test_our_flags_may_follow_a_source_file(self):
        saved = FOLDER / "after.json"
        flags = ["--json", saved, "-O1", "--via=cpu", "--fail-above", "10"]
        done = run(COALCHECK, "run", HERE / "cases.cu", *flags, "--", "struct")
        self.assertEqual((done.returncode, done.stdout), (1, "0, cudaSuccess\n"), done.stderr)
        self.assertEqual(len(json.loads(saved.read_text())["results"]), 1)

    def test_a_closed_library_is_named(self):
        source = FOLDER / "blas.cu"
        source.write_text("#include <cublas_v2.h>\nint main() { cublasHandle_t h; cublasCreate(&h); }\n")
        if run(NVCC, source, *SHARED, "-lcublas", "-o", "blas").returncode != 0:
            self.skipTest("the toolkit has no cuBLAS")
        done = profiled(FOLDER / "blas")
        self.assertEqual(done.returncode, 3)
        self.assertIn("calls cuBLAS", done.stderr)


class Inputs(unittest.TestCase):
    """Programs whose code, sources or limits are not what coalcheck would have liked."""

    def source(self, text, name="main.cu"):
        path = Path(tempfile.mkdtemp(dir=FOLDER), name)
        path.write_text(text)
        return path

    def with_edited_ptx(self, source, old, new):
        program = compiled(source, (*SHARED, "--no-compress"))
        edited, count = re.subn(old, new, program.read_bytes())
        self.assertGreater(count, 0)
        copy = Path(shutil.copy(program, tempfile.mkdtemp(dir=FOLDER)))
        copy.write_bytes(edited)
        return program, copy

    def test_ptx_of_a_newer_toolkit_gives_the_same(self):
        programs = self.with_edited_ptx(GATES / "newer_toolkit.cu", rb"\.version \d\.\d", b".version 9.9")
        usual, newer = (profiled(program) for program in programs)
        self.assertIn("static shared 40960, blocks per SM 5, local 4096", newer.stdout)
        self.assertEqual((newer.returncode, newer.stdout), (0, usual.stdout))
        self.assertEqual(newer.report["results"], usual.report["results"])

    def test_a_kernel_that_ptxas_refuses_runs_but_never_passes(self):
        source = self.source("""#include <cstdio>
            __global__ void k(int* p) { p[threadIdx.x] = __reduce_add_sync(~0, 1); }
            int main() {
              int* p; cudaMallocManaged(&p, 128); k<<<1, 32>>>(p);
              const int error = cudaDeviceSynchronize(); printf("%d %d", error, *p);
            }""")
        done = profiled(
            "sh", "-c", '"$0"; echo " $?"', compiled(source), flags=["--gpu=t4", "--fail-above=10"]
        )
        self.assertEqual((done.returncode, done.stdout), (3, "0 32 0\n"))
        self.assertRegex(done.stderr, r"(?s)ptxas refuses the kernel 'k' for sm_75.*redux")

    def test_a_kernel_may_launch_one_of_another_file(self):
        child = self.source("__global__ void child(int* p) { p[threadIdx.x] = 1; }", "child.cu")
        source = self.source("""__global__ void child(int* p);
            __global__ void parent(int* p) { child<<<1, 32>>>(p); }
            int main() { int* p; cudaMalloc(&p, 128); parent<<<1, 1>>>(p); }""")
        done = profiled(compiled(source, (*SHARED, "-rdc=true", child)))
        self.assertEqual((done.returncode, done.report["program"]["launches_seen"]), (0, 2), done.stderr)

    @unittest.skipIf(b"libasan.so" in Path(COALCHECK).read_bytes(), "AddressSanitizer reserves terabytes")
    def test_a_limit_on_addresses_matters_only_if_the_program_needs_more(self):
        source = self.source("""#include <cstdlib>
            __global__ void k(void** p, size_t bytes) { *p = malloc(bytes); }
            int main(int, char** sizes) {
              void** p; cudaMallocManaged(&p, atol(sizes[1])); k<<<1, 1>>>(p, atol(sizes[2]));
              return cudaDeviceSynchronize() != cudaSuccess || *p == nullptr;
            }""")
        for sizes, code in (((1024, 1024), 0), ((8 << 30, 1024), 3)):
            with self.subTest(sizes):
                done = profiled(
                    "sh", "-c", 'ulimit -v 5800000; "$0" "$@"', compiled(source), *map(str, sizes)
                )
                self.assertEqual(
                    (done.returncode, "ulimit -v" in done.stderr), (code, code == 3), done.stderr
                )

    def test_names_are_the_same_from_any_build(self):
        text = (GATES / "internal_name.cu").read_text()
        text += """namespace { __global__ void hidden(float* p) { *p = 1; } }
            int main() { float* p; cudaMalloc(&p, 1024); apply<twice><<<1, 32>>>(p); hidden<<<1, 1>>>(p); }"""
        one, other = (
            [(result["name"], result["symbol"]) for result in profiled(program).report["results"]]
            for program in (compiled(self.source(text)), compiled(self.source(text), (*SHARED, "-rdc=true")))
        )
        self.assertEqual([name for name, _ in one], ["apply<&twice>", "hidden"])
        self.assertEqual(one, other)

    def test_a_source_that_is_newer_than_its_binary_is_not_believed(self):
        text = """__global__ void k(float* p) {
              p[8 * (blockIdx.x * 256 + threadIdx.x)] = 1;
            }
            extern "C" void go() { float* p; cudaMalloc(&p, 1 << 24); k<<<2048, 256>>>(p); }"""
        source = self.source(text, "k.cu")
        library = compiled(source, (*SHARED, "-shared", "-Xcompiler=-fPIC"))
        command = (sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}').go()")
        self.assertNotIn("is newer", profiled(*command).stderr)

        source.write_text(text.replace("= 1;", "= 1;  // coalcheck: accept it is meant for other code"))
        for gate in ("--fail-above=10", "--fail-slowdown=1.5"):
            done = profiled(*command, flags=[gate])
            self.assertEqual((done.returncode, "sources" in done.report), (1, False), done.stderr)
            self.assertRegex(done.report["notes"][0], r"k\.cu is newer than .*/k, ")
        library.touch()
        self.assertEqual(profiled(*command, flags=["--fail-slowdown=1.5"]).returncode, 0)


class Project(unittest.TestCase):
    def test_a_cmake_projects_tests_are_its_gate(self):
        build = FOLDER / "project"
        options = ["-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared", "-DCMAKE_CUDA_FLAGS=-lineinfo"]
        tools = [f"-DCMAKE_CUDA_COMPILER={NVCC}", f"-DGTest_DIR={GTEST}", "-DCMAKE_CUDA_ARCHITECTURES=90"]
        for step in (["-S", HERE / "project", "-B", build, *options, *tools], ["--build", build]):
            done = run("cmake", *step)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        gate = ["--fail-slowdown", "1.5"]
        done = profiled("ctest", "--test-dir", build, flags=gate)
        self.assertIn("100% tests passed", done.stdout)
        self.assertEqual((done.returncode, done.report["program"]["processes"]), (1, 2), done.stderr)
        self.assertEqual(profiled("ctest", "--test-dir", build, "-R", "All", flags=gate).returncode, 0)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
