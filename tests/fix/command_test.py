"""Tests `coalcheck fix` as its users call it. Usage: command_test.py COALCHECK [GROUP]"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

COALCHECK = sys.argv.pop(1)

KERNEL = """__global__ void fill(float* image, int height, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < height && column < width) atomicExch(&image[row * width + column], row - column);
}
"""
MAIN = """int main() {
  const int n = 300;
  float *image, last = 0;
  cudaMalloc(&image, n * n * sizeof(float));
  fill<<<dim3((n + 31) / 32, (n + 7) / 8), dim3(32, 8)>>>(image, n, n);
  cudaMemcpy(&last, image + n * n - n, sizeof last, cudaMemcpyDeviceToHost);
  return last != n - 1;
}
"""
LAUNCH = "fill<<<dim3(10, 38), dim3(32, 8)>>>(image, 300, 300)"
SWAPPED = "row = blockIdx.y * blockDim.y + threadIdx.y;"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def call(self, *words, code=0, **environment):
        command = [COALCHECK, words[0], "--via", "cpu", *words[1:]]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | environment, capture_output=True, check=False
        )
        summary = " ".join(done.stderr.decode().split())
        self.assertEqual(done.returncode, code, summary)
        return done.stdout.decode(), summary

    def fix(self, *words, **options):
        return self.call("fix", *words, **options)


class Output(InFolder):
    def test_stdout_is_a_patch_that_git_applies(self):
        chatty = MAIN.replace("  return", '  printf("done\\n");\n  return')
        source = self.write("é x/a b.cu", "#include <cstdio>\n" + KERNEL + chatty)
        patch, summary = self.fix("é x/a b.cu", "--")
        self.assertIn("The whole program reads back the same results", summary)
        self.assertNotIn(SWAPPED, source.read_text())
        subprocess.run(["git", "apply"], input=patch.encode(), cwd=self.folder, check=True)
        self.assertIn(SWAPPED, source.read_text())
        self.assertEqual(self.fix("é x/a b.cu", "--")[0], "")

    def test_reports_carry_the_patch(self):
        self.write("a.cu", KERNEL + MAIN)
        patch, _ = self.fix("a.cu", "--json", "a.json", "--sarif", "a.sarif", "--html", "a.html")
        report = json.loads((self.folder / "a.json").read_text())
        remedy = report["results"][0]["findings"][0]["remedies"][0]
        self.assertEqual((remedy["patch"], remedy["gain_source"]), (patch, "estimated"))
        self.assertGreater(remedy["gain"], 1.2)
        sarif = json.loads((self.folder / "a.sarif").read_text())
        self.assertIn(SWAPPED, json.dumps(sarif["runs"][0]["results"][0]["fixes"]))
        self.assertIn(SWAPPED, (self.folder / "a.html").read_text())

    def test_bad_input_is_named(self):
        self.write("a.cu", KERNEL + MAIN.replace("last != n - 1", "7"))
        self.assertIn("exited with status 7", self.fix("a.cu", code=4)[1])
        self.assertIn("give a file and --launch", self.fix(code=2)[1])
        self.assertIn("-p", self.fix("--", "./app", code=2)[1])
        self.assertIn("one or the other", self.fix("a.cu", "--launch", LAUNCH, "--", code=2)[1])
        self.assertIn("coalcheck[fix]", self.fix("a.cu", code=3, COALCHECK_LIBCLANG="/none.so")[1])


class Applying(InFolder):
    def test_keeps_line_ends_encoding_and_permissions(self):
        text = "\ufeff" + ("// Größe\n" + KERNEL + MAIN).replace("\n", "\r\n")
        source = self.write("a.cu", text)
        source.chmod(0o640)
        self.assertEqual(self.fix("--apply", "a.cu")[0], "")
        after = source.read_bytes().decode()
        self.assertIn(SWAPPED, after)
        self.assertTrue(after.startswith("\ufeff// Größe\r\n"))
        self.assertEqual(after.count("\n"), after.count("\r\n"))
        self.assertEqual(source.stat().st_mode & 0o777, 0o640)

    def test_new_lines_take_the_files_line_ends_and_tabs(self):
        body = "{\n\tint i = blockIdx.x * blockDim.x + threadIdx.x;\n\tif (i < n) out[i] = in[i] + 1;\n}\n"
        source = self.write("a.cuh", f"__global__ void k(char* out, char* in, int n) {body}")
        site = "void go(char* a, char* b, int n) {\n\tk<<<(n + 255) / 256, 256>>>(a, b, n);\n}\n"
        self.write("a.cuh", (source.read_text() + site).replace("\n", "\r\n"))
        self.fix("--apply", "a.cuh", "--launch", "k<<<1000, 256>>>(out, in, 256000)")
        after = source.read_bytes().decode()
        self.assertIn("\r\n\t\tout_run.store(&out[first]);\r\n", after)
        self.assertEqual(after.count("\n"), after.count("\r\n"))

    def test_refuses_a_file_that_changed_meanwhile(self):
        # The program appends a line to its source each time it runs.
        edit = '  fputs("\\n", fopen("a.cu", "a"));\n  return'
        source = self.write("a.cu", "#include <cstdio>\n" + KERNEL + MAIN.replace("  return", edit))
        patch, summary = self.fix("--apply", "a.cu", code=2)
        self.assertIn("has changed since it was read", summary)
        self.assertIn(SWAPPED, patch)
        self.assertNotIn(SWAPPED, source.read_text())

    def test_leaves_installed_packages_alone(self):
        self.write("site-packages/fill.cuh", KERNEL)
        self.write("a.cu", '#include "site-packages/fill.cuh"\n' + MAIN)
        patch, summary = self.fix("a.cu")
        self.assertEqual(patch, "")
        self.assertIn("belongs to an installed package", summary)

    @unittest.skipUnless(shutil.which("clang-format"), "needs clang-format")
    def test_formats_only_the_changed_lines(self):
        self.write(".clang-format", "ColumnLimit: 40\n")
        source = self.write("a.cu", KERNEL + MAIN)
        self.fix("--apply", "a.cu")
        self.assertNotIn(SWAPPED, source.read_text())
        self.assertIn(SWAPPED, " ".join(source.read_text().split()))
        self.assertIn(MAIN.splitlines()[5], source.read_text())


class Launches(InFolder):
    def test_a_kernel_without_a_launch_gets_a_patch_that_needs_none(self):
        old = self.write("old.cuh", KERNEL)
        shutil.copy(old, self.write("new/fill.cuh", ""))
        _, summary = self.fix("--apply", "new/fill.cuh", "--launch", LAUNCH)
        self.assertIn("Renumber the threads", summary)
        other = "fill<<<dim3(9, 5), dim3(7, 13)>>>(image, 70, 51)"
        self.assertIn("SAME", self.call("compare", "old.cuh", "new/fill.cuh", "--launch", other)[0])

    def test_a_launch_that_is_not_compiled_keeps_all_launches(self):
        unseen = "#ifdef TILED\nvoid other(float* p) { fill<<<1, 4>>>(p, 9, 9); }\n#endif\n"
        self.write("a.cu", KERNEL + unseen + MAIN)
        patch, _ = self.fix("a.cu")
        self.assertIn("Renumber the threads", patch)
        self.assertNotRegex(patch, r"(?m)^[+-].*<<<")

    def test_rows_stay_along_x_if_there_could_be_too_many_for_y(self):
        site = """void go(float* p, int h, int w) {
  fill<<<dim3((h + 31) / 32, (w + 7) / 8), dim3(32, 8)>>>(p, h, w);
}
"""
        self.write("a.cu", KERNEL + site)
        patch, _ = self.fix("a.cu", "--launch", LAUNCH)
        self.assertIn("row = blockIdx.x * blockDim.y + threadIdx.y;", patch)

    def test_sums_are_reordered_only_on_request(self):
        self.write(
            "a.cuh",
            """template <class T> __global__ void sums(T* out, const T* in, int rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  T sum = 1;
  for (int k = 0; k < 512; ++k) sum += in[row * 512 + k];
  out[row] = sum;
}
""",
        )
        launch = "sums<{}><<<16, 128>>>(out, in, 2000)"
        patch, summary = self.fix("a.cuh", "--launch", launch.format("float"))
        self.assertNotIn("__shfl", patch)
        self.assertIn("--reorder-sums", summary)
        self.assertIn("__shfl", self.fix("a.cuh", "--launch", launch.format("float"), "--reorder-sums")[0])
        self.assertIn("__shfl", self.fix("a.cuh", "--launch", launch.format("int"))[0])

    def test_threads_that_repeat_each_others_sums_keep_them(self):
        shutil.copytree(Path(__file__).parents[1] / "data/wrong-patches", self.folder, dirs_exist_ok=True)
        patch, summary = self.fix("repeated_rows.cu", "--default-stream", "per-thread", "--", "2048", "256")
        self.assertNotIn("__shfl", patch, summary)

    def test_a_kernel_that_fails_on_a_larger_input_is_judged_on_the_given_one(self):
        self.write(
            "a.cu",
            """__global__ void mark(char* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[9999 - i] = 1;
}
int main() {
  char* out;
  cudaMalloc(&out, 10000);
  mark<<<4, 256>>>(out, 10000);
}
""",
        )
        self.assertIn("PATCH mark", self.fix("a.cu")[1].replace("PATCHED", "PATCH"))

    def test_swizzles_a_tile_that_padding_would_not_fit(self):
        source = (Path(__file__).parents[1] / "data/cases/advice/pad_remedy_wont_compile.cu").read_text()
        self.write("a.cu", source.replace("for (int j", "for (int k = 0; k < passes; ++k) for (int j"))
        launch = "rows<<<1024, 128>>>(out, in)"
        patch, _ = self.fix("a.cu", "-Dpasses=(in[0] + 8)", "--launch", launch)
        self.assertIn("t[x][j ^ (x & 31)]", patch)

    def test_reorders_blocks(self):
        shutil.copy(Path(__file__).parents[1] / "data/cases/advice/block_order.cu", self.folder)
        launch = "before<<<dim3(2048, 8), 256>>>(c, a, b, 524288)"
        self.assertIn("const uint3 blockIdx", self.fix("block_order.cu", "--launch", launch)[0])


class Styles(InFolder):
    def test_each_kernel_is_patched_and_computes_the_same_at_other_sizes(self):
        original = Path(__file__).with_name("styles.cu")
        shutil.copy(original, self.folder)
        _, summary = self.fix("--apply", "styles.cu", "--", "320", "288")
        for number, line in enumerate(original.read_text().splitlines(), 1):
            if line.startswith("__global__"):
                self.assertIn(f"PATCHED {line.split()[2].split('(')[0]}:", summary)
            if "// The last kernel" in line:
                self.assertIn(f"at styles.cu:{number}", summary)
        for sizes in (("1", "1"), ("45", "77"), ("64", "3")):
            self.assertIn("SAME", self.call("compare", str(original), "styles.cu", "--", *sizes)[0])


class Projects(InFolder):
    def test_patches_a_header_by_the_builds_flags(self):
        header = self.write("include/fill.cuh", KERNEL.replace("row - column", "VALUE"))
        self.write("src/main.cu", "#include <fill.cuh>\n" + MAIN)
        (self.folder / "build").mkdir()
        flags = ["-I../include", "-DVALUE=row-column", "-lineinfo", "-arch=sm_90"]
        entry = {"directory": ".", "file": "../src/main.cu", "arguments": ["nvcc", *flags, "../src/main.cu"]}
        self.write("build/compile_commands.json", json.dumps([entry]))
        build = [os.environ["NVCC"], *flags, "-cudart", "shared", "../src/main.cu", "-o", "app"]
        subprocess.run(build, cwd=self.folder / "build", check=True)
        _, summary = self.fix("--apply", "-p", "build", "--", "build/app")
        self.assertIn("Run its tests", summary)
        self.assertIn(SWAPPED, header.read_text())
        subprocess.run(build, cwd=self.folder / "build", check=True)
        self.assertIn("COALESCED", self.call("run", "--fail-slowdown", "1.5", "--", "build/app")[1])

    def test_patches_a_cpp_file_that_is_compiled_as_cuda(self):
        source = self.write("main.cpp", KERNEL + MAIN)
        build = [os.environ["NVCC"], "-x", "cu", "-lineinfo", "-arch=sm_90", "-cudart", "shared", "main.cpp"]
        entry = {"directory": ".", "file": "main.cpp", "arguments": build}
        self.write("compile_commands.json", json.dumps([entry]))
        subprocess.run(build, cwd=self.folder, check=True)
        self.fix("--apply", "-p", ".", "--", "./a.out")
        self.assertIn(SWAPPED, source.read_text())

    def test_patches_a_cpp_file_that_the_flags_make_cuda(self):
        self.write("fill.cpp", KERNEL)
        self.write("main.cu", "__global__ void fill(float*, int, int);\n" + MAIN)
        self.assertIn("+++ b/fill.cpp", self.fix("main.cu", "fill.cpp", "-x", "cu", "--")[0])

    def test_a_launch_in_another_file_stays(self):
        self.write("fill.cu", KERNEL)
        self.write("main.cu", "__global__ void fill(float*, int, int);\n" + MAIN)
        patch, summary = self.fix("main.cu", "fill.cu", "--")
        self.assertIn("+++ b/fill.cu", patch)
        self.assertNotIn("main.cu", patch)
        self.assertIn("The whole program reads back the same results", summary)


class Interrupting(InFolder):
    def test_gives_the_best_so_far(self):
        # The program waits in every run but its first, so `fix` has a patch by then.
        wait = """  if (access("ran", F_OK) == 0) creat("waiting", 0600), sleep(60);
  creat("ran", 0600);
  return"""
        text = "#include <fcntl.h>\n#include <unistd.h>\n" + KERNEL + MAIN.replace("  return", wait)
        source = self.write("a.cu", text)
        command = [COALCHECK, "fix", "--via", "cpu", "--apply", "a.cu"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as fix:
            while fix.poll() is None and not (self.folder / "waiting").exists():
                time.sleep(0.05)
            fix.send_signal(signal.SIGINT)
            self.assertIn(SWAPPED, fix.communicate()[0])
        self.assertEqual(fix.returncode, 130)
        self.assertEqual(source.read_text(), text)


unittest.main()
