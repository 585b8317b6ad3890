"""Eight Triton kernels that memory limits, each with a launch and the configurations to choose from.

The list was fixed before any estimate or time was seen. Changing it to suit either spoils the comparison.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import triton
import triton.language as tl


@triton.jit
def vector_add(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    tl.store(out + i, tl.load(x + i, mask=inside) + tl.load(y + i, mask=inside), mask=inside)


@triton.jit
def swiglu(gate_up: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    """A row of `gate_up` holds the gates, and then the values that they scale."""
    row = tl.program_id(1)
    column = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = column < width
    source = gate_up + row * 2 * width + column
    gate = tl.load(source, mask=inside).to(tl.float32)
    up = tl.load(source + width, mask=inside).to(tl.float32)
    tl.store(out + row * width + column, gate * tl.sigmoid(gate) * up, mask=inside)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, rows: tl.tensor, WIDTH: tl.constexpr, ROWS: tl.constexpr) -> None:
    """A program holds whole rows in its registers."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    i = row * WIDTH + tl.arange(0, WIDTH)[None, :]
    logits = tl.load(x + i, mask=row < rows, other=0.0)
    weights = tl.exp(logits - tl.max(logits, axis=1)[:, None])
    tl.store(out + i, weights / tl.sum(weights, axis=1)[:, None], mask=row < rows)


@triton.jit
def rms_norm(x: tl.tensor, weight: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    """A program passes over its row twice."""
    first = tl.program_id(0) * width
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        value = tl.load(x + first + column, mask=column < width, other=0.0).to(tl.float32)
        squares += value * value
    scale = tl.rsqrt(tl.sum(squares) / width + 1e-6)
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        value = tl.load(x + first + column, mask=column < width).to(tl.float32)
        gain = tl.load(weight + column, mask=column < width).to(tl.float32)
        tl.store(out + first + column, value * scale * gain, mask=column < width)


@triton.jit
def transpose(
    x: tl.tensor, out: tl.tensor, rows: tl.tensor, width: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    inside = (row < rows) & (column < width)
    tl.store(out + column * rows + row, tl.load(x + row * width + column, mask=inside), mask=inside)


@triton.jit
def column_sum(
    x: tl.tensor, out: tl.tensor, rows: tl.tensor, width: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> None:
    column = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    sums = tl.zeros([ROWS, COLUMNS], tl.float32)
    for start in range(0, rows, ROWS):
        row = start + tl.arange(0, ROWS)[:, None]
        inside = (row < rows) & (column[None, :] < width)
        sums += tl.load(x + row * width + column[None, :], mask=inside, other=0.0)
    tl.store(out + column, tl.sum(sums, axis=0), mask=column < width)


@triton.jit
def embedding(
    ids: tl.tensor,
    table: tl.tensor,
    out: tl.tensor,
    tokens: tl.tensor,
    width: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    token = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    inside = (token < tokens) & (column < width)
    row = tl.load(ids + token, mask=token < tokens, other=0)
    tl.store(out + token * width + column, tl.load(table + row * width + column, mask=inside), mask=inside)


@triton.jit
def rotary(
    x: tl.tensor,
    cosines: tl.tensor,
    sines: tl.tensor,
    out: tl.tensor,
    heads: tl.tensor,
    HALF: tl.constexpr,
    HEADS: tl.constexpr,
) -> None:
    """Turns the first half of each head against the second, by the angles of the token's position."""
    token = tl.program_id(0)
    head = tl.program_id(1) * HEADS + tl.arange(0, HEADS)[:, None]
    pair = tl.arange(0, HALF)[None, :]
    cosine = tl.load(cosines + token * HALF + pair)
    sine = tl.load(sines + token * HALF + pair)
    i = (token * heads + head) * 2 * HALF + pair
    low = tl.load(x + i, mask=head < heads).to(tl.float32)
    high = tl.load(x + i + HALF, mask=head < heads).to(tl.float32)
    tl.store(out + i, low * cosine - high * sine, mask=head < heads)
    tl.store(out + i + HALF, high * cosine + low * sine, mask=head < heads)


class Array(NamedTuple):
    """An argument whose values make no difference to the addresses."""

    shape: tuple[int, ...]
    dtype: str


class Case(NamedTuple):
    kernel: Any
    arguments: list[Array | np.ndarray | int]
    grid: Callable[[dict[str, int]], tuple[int, ...]]
    parameters: tuple[str, ...]
    values: list[tuple[int, ...]]

    @property
    def configurations(self) -> list[dict[str, int]]:
        return [dict(zip(self.parameters, values, strict=True)) for values in self.values]


def float32(*shape: int) -> Array:
    return Array(shape, "float32")


def bfloat16(*shape: int) -> Array:
    return Array(shape, "bfloat16")


ELEMENTS = 2**26
TOKENS = 16384
HIDDEN = 4096
INTERMEDIATE = 11008
VOCABULARY = 128256
HEADS = 32
HALF_HEAD = 64
SIDE = 8192
IDS = np.random.RandomState(0).randint(VOCABULARY, size=TOKENS, dtype=np.int64)

CASES = {
    "vector_add": Case(
        vector_add,
        [float32(ELEMENTS), float32(ELEMENTS), float32(ELEMENTS), ELEMENTS],
        lambda meta: (triton.cdiv(ELEMENTS, meta["BLOCK"]),),
        ("BLOCK", "num_warps"),
        [(64, 2), (128, 4), (256, 4), (512, 4), (1024, 4), (4096, 8), (16384, 4)],
    ),
    "swiglu": Case(
        swiglu,
        [bfloat16(TOKENS, 2 * INTERMEDIATE), bfloat16(TOKENS, INTERMEDIATE), INTERMEDIATE],
        lambda meta: (triton.cdiv(INTERMEDIATE, meta["BLOCK"]), TOKENS),
        ("BLOCK", "num_warps"),
        [(128, 4), (256, 2), (512, 8), (1024, 4), (2048, 8), (4096, 4), (16384, 32)],
    ),
    "softmax": Case(
        softmax,
        [float32(TOKENS, HIDDEN), float32(TOKENS, HIDDEN), TOKENS, HIDDEN],
        lambda meta: (triton.cdiv(TOKENS, meta["ROWS"]),),
        ("ROWS", "num_warps"),
        [(1, 1), (1, 4), (1, 8), (1, 32), (2, 8), (4, 2), (4, 16), (8, 4)],
    ),
    "rms_norm": Case(
        rms_norm,
        [bfloat16(TOKENS, HIDDEN), bfloat16(HIDDEN), bfloat16(TOKENS, HIDDEN), HIDDEN],
        lambda meta: (TOKENS,),
        ("BLOCK", "num_warps"),
        [(64, 2), (128, 4), (256, 1), (512, 4), (1024, 4), (1024, 32), (2048, 8), (4096, 8)],
    ),
    "transpose": Case(
        transpose,
        [float32(SIDE, SIDE), float32(SIDE, SIDE), SIDE, SIDE],
        lambda meta: (triton.cdiv(SIDE, meta["COLUMNS"]), triton.cdiv(SIDE, meta["ROWS"])),
        ("ROWS", "COLUMNS", "num_warps"),
        [
            (1, 1024, 4),
            (4, 256, 4),
            (8, 8, 1),
            (16, 16, 2),
            (32, 32, 4),
            (64, 64, 8),
            (128, 128, 8),
            (256, 4, 4),
        ],
    ),
    "column_sum": Case(
        column_sum,
        [float32(TOKENS, HIDDEN), float32(HIDDEN), TOKENS, HIDDEN],
        lambda meta: (triton.cdiv(HIDDEN, meta["COLUMNS"]),),
        ("ROWS", "COLUMNS", "num_warps"),
        [
            (4, 256, 4),
            (16, 128, 4),
            (32, 32, 4),
            (64, 64, 8),
            (128, 16, 4),
            (256, 32, 8),
            (512, 8, 8),
            (1024, 1, 4),
        ],
    ),
    "embedding": Case(
        embedding,
        [IDS, bfloat16(VOCABULARY, HIDDEN), bfloat16(TOKENS, HIDDEN), TOKENS, HIDDEN],
        lambda meta: (triton.cdiv(TOKENS, meta["ROWS"]), triton.cdiv(HIDDEN, meta["COLUMNS"])),
        ("ROWS", "COLUMNS", "num_warps"),
        [
            (1, 128, 1),
            (1, 512, 4),
            (1, 4096, 8),
            (4, 1024, 4),
            (16, 128, 4),
            (32, 32, 4),
            (128, 8, 4),
            (128, 128, 4),
        ],
    ),
    "rotary": Case(
        rotary,
        [
            bfloat16(TOKENS, HEADS, 2 * HALF_HEAD),
            float32(TOKENS, HALF_HEAD),
            float32(TOKENS, HALF_HEAD),
            bfloat16(TOKENS, HEADS, 2 * HALF_HEAD),
            HEADS,
            HALF_HEAD,
        ],
        lambda meta: (TOKENS, triton.cdiv(HEADS, meta["HEADS"])),
        ("HEADS", "num_warps"),
        [(1, 1), (2, 4), (4, 1), (8, 4), (16, 4), (32, 1), (32, 8), (32, 32)],
    ),
}
