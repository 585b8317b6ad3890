"""Numba and Warp. Their tests are skipped until `scripts/setup numba-warp` has installed them."""

import site
from pathlib import Path

import coalcheck
import numpy as np
import pytest
from helpers import line_of, numbers, rows, run

# numba-cuda takes the place of Numba's own target by a .pth file.
site.addsitedir(str(Path(__file__).parents[2] / ".deps" / "numba-warp"))


@pytest.fixture
def cuda():
    pytest.importorskip("numba_cuda")
    from numba import cuda

    return cuda


def test_numba_s_crossed_axes_are_swapped(cuda):
    @cuda.jit(device=True)
    def twice(value):
        return 2 * value

    @cuda.jit
    def crossed(a, b, offset):
        row, column = cuda.grid(2)
        b[row, column] = twice(a[row, column]) + offset

    @cuda.jit
    def swapped(a, b):
        column, row = cuda.grid(2)
        b[row, column] = a[row, column]

    a, b = numbers(64, 64), np.zeros((64, 64), np.float32)
    report = run(lambda: crossed[(2, 8), (32, 8)](a, b, np.float32(1)))
    assert (b == 2 * a + 1).all()
    assert rows(report) == {("a", "load"): (32, 4, 4), ("b", "store"): (32, 4, 4)}
    (finding,) = report.findings
    assert (report.results[0].name, finding.line) == ("crossed", line_of(crossed.py_func, "b[row"))
    assert (finding.remedies[0].kind, finding.remedies[0].code) == ("swap_axes", None)
    run(lambda: swapped[(2, 8), (32, 8)](a, b)).check()


def test_numba_s_shared_tile_is_padded(cuda):
    @cuda.jit
    def transpose(a, b):
        tile = cuda.shared.array((32, 32), np.float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        tile[y, x] = a[y, x]
        cuda.syncthreads()
        b[y, x] = tile[x, y]

    a, b = numbers(32, 32), np.zeros((32, 32), np.float32)
    report = run(lambda: transpose[1, (32, 32)](a, b))
    assert (b == a.T).all()
    assert report.findings[0].remedies[0].text == "Lengthen each 128 B row of this cuda.shared.array by 4 B."
    assert "_cudapy" not in report.to_text(top=5)


def test_numba_s_device_arrays_and_forall_work(cuda, coalcheck_report):
    @cuda.jit
    def count(out, step):
        i = cuda.grid(1)
        if i < out.size:
            out[i] += i * step

    out = cuda.to_device(np.ones(1000, np.int64))
    count.forall(1000)(out, 3)
    cuda.synchronize()
    assert (out.copy_to_host() == 1 + 3 * np.arange(1000)).all()
    with pytest.raises(coalcheck.BadInput, match="'out' takes a NumPy array"):
        count[1, 32]([1, 2], 3)


def test_numba_gets_a_copy_of_each_numpy_argument(cuda):
    @cuda.jit
    def copy(out, x):
        out[cuda.grid(1)] = x[cuda.grid(1)]

    @cuda.jit
    def shift(b, a):
        for i in range(1, a.size):
            a[i] = b[i - 1]

    x, out = numbers(257), np.empty(256, np.float32)
    assert rows(run(lambda: copy[1, 256](out, x[1:])))["x", "load"][0] == 4
    assert (out == x[1:]).all()
    assert rows(run(lambda: copy[1, 256](out, cuda.to_device(x)[1:])))["x", "load"][0] == 5
    a = np.arange(4, dtype=np.float32)
    run(lambda: shift[1, 1](a, a))
    assert a.tolist() == [0, 0, 1, 2]


def test_warp_s_launch_has_its_own_names_and_lines(coalcheck_report):
    wp = pytest.importorskip("warp")

    @wp.struct
    class Grid:
        factor: float
        values: wp.array2d(dtype=float)

    @wp.kernel
    def columns(grid: Grid, out: wp.array2d(dtype=float)):
        i, j = wp.tid()
        out[j, i] = grid.factor * grid.values[j, i]

    a = numbers(256, 64)
    grid, out = Grid(), wp.zeros((256, 64), dtype=float, device="cpu")
    grid.factor, grid.values = 2.0, wp.array(a, device="cpu")
    wp.launch(columns, dim=(64, 256), inputs=[grid], outputs=[out])
    assert (out.numpy() == 2 * a).all()
    assert rows(coalcheck_report) == {("grid.values", "load"): (32, 4, 4), ("out", "store"): (32, 4, 4)}
    finding = coalcheck_report.findings[0]
    assert (coalcheck_report.results[0].name, finding.line) == ("columns", line_of(columns.func, "out[j"))
    assert "wp.tid()" in finding.remedies[0].text
