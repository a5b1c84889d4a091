"""The compiled passes over the votes. Importing this imports Numba.

Judge `u` cast the rows from `starts[u]` up to `starts[u + 1]`. Positions are unsigned, which spares each
look-up a test for a negative index. With a `sign` of -1, `A` is the judges x items matrix to which each row
adds its force at the winner and subtracts it at the loser; with +1 it is added at both.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pairrank.arrays import Floats

Unsigned = NDArray[np.unsignedinteger[Any]]
_Kernel = TypeVar("_Kernel", bound=Callable[..., None])


def compiled(function: _Kernel) -> _Kernel:
    """The function in machine code that releases the GIL, cached on disk where Numba finds a place."""
    options = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}}
    try:
        return cast(_Kernel, njit(cache=True, **options)(function))
    except RuntimeError:  # No cache directory is writable.
        return cast(_Kernel, njit(**options)(function))


@compiled
def margins(
    starts: Unsigned, winner: Unsigned, loser: Unsigned, judges: Floats, items: Floats, out: Floats
) -> None:
    """Set each row's `out` to `judges[u] . (items[winner] - items[loser])`."""
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, total = winner[row], loser[row], 0.0
            for column in range(items.shape[1]):
                total += judges[judge, column] * (items[won, column] - items[lost, column])
            out[row] = total


@compiled
def to_judges(
    starts: Unsigned,
    winner: Unsigned,
    loser: Unsigned,
    forces: Floats,
    sign: float,
    items: Floats,
    out: Floats,
) -> None:
    """Add `A @ items` to `out`."""
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, force = winner[row], loser[row], forces[row]
            for column in range(items.shape[1]):
                out[judge, column] += force * (items[won, column] + sign * items[lost, column])


@compiled
def to_items(
    starts: Unsigned,
    winner: Unsigned,
    loser: Unsigned,
    forces: Floats,
    sign: float,
    judges: Floats,
    out: Floats,
) -> None:
    """Add `A' @ judges` to `out`."""
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, force = winner[row], loser[row], forces[row]
            for column in range(judges.shape[1]):
                out[won, column] += force * judges[judge, column]
            for column in range(judges.shape[1]):
                out[lost, column] += sign * force * judges[judge, column]


@compiled
def round_trip(
    starts: Unsigned, winner: Unsigned, loser: Unsigned, forces: Floats, vector: Floats, out: Floats
) -> None:
    """Add `A' A vector` to `out`."""
    for judge in range(len(starts) - 1):
        total = 0.0
        for row in range(starts[judge], starts[judge + 1]):
            total += forces[row] * (vector[winner[row]] - vector[loser[row]])
        for row in range(starts[judge], starts[judge + 1]):
            out[winner[row]] += forces[row] * total
            out[loser[row]] -= forces[row] * total
