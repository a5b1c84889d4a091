"""The passes of `passes`, compiled. Importing this imports Numba. Every table must come from `padded`.

A row of factors is only a few dozen numbers long. Each kernel rounds that length to whole `LANES`, which
changes nothing, but shows the compiler that no scalar remainder follows its vector loop.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from pairrank.methods.crowd.passes import LANES, Rows
from pairrank.numerics.arrays import Floats
from pairrank.numerics.compiling import compiled

# A running sum vectorises only where its terms may be added in any order.
_add: Callable[[Any, Any], Any] = register_jitable(fastmath={"reassoc"})(lambda total, term: total + term)


@compiled
def margins(votes: Rows, judges: Floats, items: Floats, out: Floats) -> None:
    """Set each row's `out` to `judges[u] . (items[winner] - items[loser])`."""
    starts, winner, loser = votes
    width = items.shape[1] // LANES * LANES
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, total = winner[row], loser[row], items.dtype.type(0)
            for column in range(width):
                total = _add(total, judges[judge, column] * (items[won, column] - items[lost, column]))
            out[row] = total


@compiled
def to_judges(votes: Rows, residuals: Floats, sign: int, items: Floats, out: Floats) -> None:
    """Add `A @ items` to `out`."""
    starts, winner, loser = votes
    width, turn = items.shape[1] // LANES * LANES, items.dtype.type(sign)
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, residual = winner[row], loser[row], residuals[row]
            for column in range(width):
                out[judge, column] += residual * (items[won, column] + turn * items[lost, column])


@compiled
def to_items(votes: Rows, residuals: Floats, sign: int, judges: Floats, out: Floats) -> None:
    """Add `A' @ judges` to `out`."""
    starts, winner, loser = votes
    width, turn = judges.shape[1] // LANES * LANES, judges.dtype.type(sign)
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, residual = winner[row], loser[row], residuals[row]
            for column in range(width):
                out[won, column] += residual * judges[judge, column]
            for column in range(width):
                out[lost, column] += turn * residual * judges[judge, column]


@compiled
def round_trip(votes: Rows, residuals: Floats, vector: Floats, out: Floats) -> None:
    """Add `A' A vector` to `out`, for a sign of -1."""
    starts, winner, loser = votes
    for judge in range(len(starts) - 1):
        total = 0.0
        for row in range(starts[judge], starts[judge + 1]):
            total += residuals[row] * (vector[winner[row]] - vector[loser[row]])
        for row in range(starts[judge], starts[judge + 1]):
            won, lost, part = winner[row], loser[row], residuals[row] * total
            out[won] += part
            out[lost] -= part
