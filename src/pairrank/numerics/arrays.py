"""Array types, and counting equal rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]
"""Text as an array of `str` objects, or integers."""


def lock_arrays(holder: object) -> None:
    """Make every array attribute read-only: results are cached and shared, so none may change."""
    for name, value in vars(holder).items():
        if isinstance(value, np.ndarray):
            view = value.view()
            view.flags.writeable = False
            object.__setattr__(holder, name, view)


def ones(size: int) -> Ints:
    """A count of one for each row, in no memory."""
    return np.broadcast_to(np.int64(1), size)


def is_ones(count: NDArray[Any]) -> bool:
    """Whether every count is one."""
    return bool(((count[:1] if count.strides == (0,) else count) == 1).all())


def sum_by(index: Ints, values: NDArray[Any], size: int) -> Floats:
    """The sum of the values at each index below `size`."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)


def run_starts(*columns: NDArray[Any]) -> Bools:
    """Which rows differ from the row before."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def sorting_order(keys: Ints) -> Ints:
    """The stable `argsort` of non-negative keys. To sort keys that carry their rows is several times as fast."""
    bits = len(keys).bit_length()
    if (width := int(keys.max(initial=0)).bit_length() + bits) > 63:
        return np.argsort(keys, kind="stable")
    packed: Any = keys.astype(np.int64 if width > 31 else np.int32)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=packed.dtype)
    packed.sort()
    return np.asarray(packed & ((1 << bits) - 1), np.int64)


def tally(columns: Sequence[Ints], count: NDArray[Any]) -> tuple[list[Ints], NDArray[Any]]:
    """The distinct rows of these non-negative columns, in sorted order, and the summed count of each."""
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        order = np.lexsort(columns[::-1])
        ordered = [column[order] for column in columns]
        starts = np.flatnonzero(run_starts(*ordered))
        return [column[starts] for column in ordered], np.add.reduceat(count[order], starts)

    # One packed key sorts many times faster than its columns, and faster still with no counts to carry.
    key: Ints = np.zeros(len(count), np.int32 if sum(widths) < 32 else np.int64)
    for column, width in zip(columns, widths, strict=True):
        key <<= width
        key |= column
    if is_ones(count):
        key.sort()
        starts = np.flatnonzero(run_starts(key))
        total = np.diff(starts, append=len(key))
    else:
        order = np.argsort(key)
        key = key[order]
        starts = np.flatnonzero(run_starts(key))
        total = np.add.reduceat(count[order], starts)
    key = key[starts]
    distinct = []
    for column, width in zip(columns[::-1], widths[::-1], strict=True):
        distinct.append((key & ((1 << width) - 1)).astype(column.dtype, copy=False))
        key >>= width
    return distinct[::-1], total


def dot(first: Floats, second: Floats) -> float:
    """The inner product, without waking the threads of BLAS, which would then spin beside our own."""
    return float(np.einsum("i,i", first, second))


def holm(chances: Floats) -> Floats:
    """P-values with Holm's correction: those below a level hold no false alarm at all, but with that chance."""
    order = np.argsort(chances, kind="stable")
    corrected = np.empty(len(chances))
    corrected[order] = np.minimum(np.maximum.accumulate(chances[order] * np.arange(len(chances), 0, -1)), 1.0)
    return corrected


def row_blocks(rows: int, width: int) -> list[slice]:
    """Slices of a table's rows, each of which holds a few million cells at most."""
    length = max(1, 2**21 // max(width, 1))
    return [slice(start, start + length) for start in range(0, rows, length)]
