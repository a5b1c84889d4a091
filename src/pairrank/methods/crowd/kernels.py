"""The passes of `passes`, compiled. Importing this imports Numba. Every table must come from `padded`."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

from pairrank.arrays import Floats
from pairrank.methods.crowd.lanes import add_to, load, spread, total
from pairrank.methods.crowd.passes import LINE_BYTES, Graph

_Kernel = TypeVar("_Kernel", bound=Callable[..., None])


def compiled(function: _Kernel) -> _Kernel:
    """The function in machine code that releases the GIL, cached on disk where Numba finds a place."""
    try:
        return cast(_Kernel, njit(nogil=True, cache=True)(function))
    except RuntimeError:  # No cache directory is writable.
        return cast(_Kernel, njit(nogil=True)(function))


@compiled
def margins(graph: Graph, judges: Floats, items: Floats, out: Floats) -> None:
    """Set each row's `out` to `judges[u] . (items[winner] - items[loser])`."""
    starts, winner, loser = graph
    for judge in range(len(starts) - 1):
        for row in range(starts[judge], starts[judge + 1]):
            lanes = spread(items.dtype.type(0))
            for column in range(0, items.shape[1], LINE_BYTES // items.itemsize):
                apart = load(items, winner[row], column) - load(items, loser[row], column)
                lanes = lanes + load(judges, judge, column) * apart
            out[row] = total(lanes)


@compiled
def to_judges(graph: Graph, forces: Floats, sign: int, items: Floats, out: Floats) -> None:
    """Add `A @ items` to `out`."""
    starts, winner, loser = graph
    signs = spread(items.dtype.type(sign))
    for judge in range(len(starts) - 1):
        for column in range(0, items.shape[1], LINE_BYTES // items.itemsize):
            lanes = spread(items.dtype.type(0))
            for row in range(starts[judge], starts[judge + 1]):
                both = load(items, winner[row], column) + signs * load(items, loser[row], column)
                lanes = lanes + spread(forces[row]) * both
            add_to(out, judge, column, lanes)


@compiled
def to_items(graph: Graph, forces: Floats, sign: int, judges: Floats, out: Floats) -> None:
    """Add `A' @ judges` to `out`."""
    starts, winner, loser = graph
    signs = spread(judges.dtype.type(sign))
    for judge in range(len(starts) - 1):
        for column in range(0, judges.shape[1], LINE_BYTES // judges.itemsize):
            own = load(judges, judge, column)
            for row in range(starts[judge], starts[judge + 1]):
                lanes = spread(forces[row]) * own
                add_to(out, winner[row], column, lanes)
                add_to(out, loser[row], column, signs * lanes)
