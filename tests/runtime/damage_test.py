"""A gate that passes a healthy program never passes a damaged one: damage_test.py COALCHECK NVCC."""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COALCHECK, NVCC = sys.argv[1:3]
SOURCE = Path(__file__).resolve().with_name("damage.cu")
SEED = int(os.environ.get("SEED", "21"))
GATE = ("--via", "cpu", "--fail-slowdown", "1.5")
STEPS = ("copy", "twin", "gather", "add", "rows", "tile", "constants", "child", "texture", "kill", "leave")


class Damage(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.random = random.Random(SEED)

    def expect(self, code, *arguments):
        done = subprocess.run([COALCHECK, *arguments], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, code, f"{shlex.join(arguments)}\n{done.stderr}")

    def expect_of_program(self, code, processes):
        # The script hides how each process ended.
        script = "".join(f"./app {' '.join(steps)}; " for steps in processes) + "true"
        self.expect(code, "run", *GATE, "--", "sh", "-c", script)

    def test_a_program(self):
        flags = ("-arch=sm_90", "-cudart", "shared", "-lineinfo", "-rdc=true")
        subprocess.run([NVCC, *flags, SOURCE, "-o", self.folder / "app"], check=True)
        for name in STEPS * 2:
            with self.subTest(name):
                blocks = self.random.choice((1, 2, 5, 16, 40))
                # Healthy launches of the same kernel and shape come before the damage, and after it.
                names = [*[name] * self.random.randint(0, 6), *self.random.sample(STEPS, 2)]
                processes = [
                    [f"{each} {blocks} 1" for each in ["copy", *self.random.sample(names, len(names))]]
                    for _ in range(self.random.randint(1, 2))
                ]
                self.expect_of_program(0, processes)
                steps = self.random.choice(processes)
                steps.insert(
                    self.random.randint(1, len(steps)), f"{name} {blocks} {self.random.randint(8, 32)}"
                )
                self.expect_of_program(1, processes)

    def test_the_launches_of_a_file(self):
        damages = (
            "copy<<<{},256>>>(out, in, 16, 0)",
            "gather<<<{},256>>>(out, in, unknown)",
            "add<<<1,{}>>>(out, in, 100000)",
            "rows<<<{},256>>>(out, in, 257)",
            "tile<<<{},256>>>(out, unknown)",
            "constants<<<{},256>>>(out, unknown)",
            "textured<<<{},256>>>(out, texture<float>(in))",
            "parent<<<1,256>>>(out, in, {}, 16)",
        )

        def expect_of_launches(code, launches):
            lines = [word for launch in launches for word in ("--launch", launch)]
            self.expect(code, "kernel", str(SOURCE), "-rdc=true", *GATE, "--data", "index=iota", *lines)

        for damage in damages:
            with self.subTest(damage):
                blocks = self.random.randint(1, 64)
                launches = [
                    f"copy<<<{blocks},256>>>(out, in, 1, 0)",
                    f"gather<<<{blocks},256>>>(out, in, index)",
                ]
                expect_of_launches(0, launches)
                launches.insert(self.random.randint(0, 2), damage.format(blocks))
                expect_of_launches(1, launches)

    def test_a_header_behind_the_cache(self):
        folders = [self.folder / name for name in "abcd"]
        for folder in folders:
            folder.mkdir()
        (self.folder / "k.cu").write_text(
            "#if __has_include(<step.h>)\n#include <step.h>\n#else\n#define STEP 1\n#endif\n"
            "__global__ void k(float* out) { out[STEP * threadIdx.x] = 1; }\n"
        )
        command = ("kernel", "k.cu", *GATE, "--launch", "k<<<1,256>>>(out)")
        command += tuple(word for folder in folders for word in ("-isystem", str(folder)))
        for folder in self.random.sample(folders, 3):
            self.expect(0, *command)
            (folder / "step.h").write_text(f"#define STEP {self.random.randint(8, 32)}\n")
            self.expect(1, *command)
            (folder / "step.h").unlink()


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
