"""The passes over the votes that the factored solver is made of, in NumPy and SciPy.

`kernels` has the same ones, compiled. These serve for votes too few to repay the wait for Numba.

The votes are `(starts, winner, loser)`: judge `u` cast the rows from `starts[u]` up to `starts[u + 1]`.
With a `sign` of -1, `A` is the judges x items matrix to which each row adds its residual at the winner and
subtracts it at the loser. With +1 it is added at both.
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from pairrank.numerics.arrays import Floats

LANES = 16
"""A pass with this many columns costs no more than with one."""

_LINE_BYTES = 64

Rows = tuple[NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint32]]
"""Unsigned, which spares each compiled look-up a test for a negative index."""


def padded(rows: int, columns: int, dtype: DTypeLike) -> Floats:
    """A table of zeros, widened to whole `LANES`, in which each row starts a cache line."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + LANES, dtype)
    start = -memory.ctypes.data % _LINE_BYTES // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)


def margins(votes: Rows, judges: Floats, items: Floats, out: Floats) -> None:
    """Set each row's `out` to `judges[u] . (items[winner] - items[loser])`."""
    starts, winner, loser = votes
    apart = items.take(winner, axis=0)
    apart -= items.take(loser, axis=0)
    np.einsum("rk,rk->r", np.repeat(judges, np.diff(starts).astype(np.intp), axis=0), apart, out=out)


def to_judges(votes: Rows, residuals: Floats, sign: int, items: Floats, out: Floats) -> None:
    """Add `A @ items` to `out`."""
    out += _matrix(votes, residuals, sign, len(items)) @ items


def to_items(votes: Rows, residuals: Floats, sign: int, judges: Floats, out: Floats) -> None:
    """Add `A' @ judges` to `out`."""
    out += _matrix(votes, residuals, sign, len(out)).T @ judges


def round_trip(votes: Rows, residuals: Floats, vector: Floats, out: Floats) -> None:
    """Add `A' A vector` to `out`, for a sign of -1."""
    matrix = _matrix(votes, residuals, -1, len(vector))
    out += matrix.T @ (matrix @ vector)


def _matrix(votes: Rows, residuals: Floats, sign: int, items: int) -> csr_array:
    starts, winner, loser = votes
    values = np.column_stack([residuals, sign * residuals]).ravel()
    columns = np.column_stack([winner, loser]).ravel().view(np.int32)
    return csr_array((values, columns, 2 * starts.astype(np.int32)), shape=(len(starts) - 1, items))
