"""The two passes over the pairs in which large fits spend their time: in NumPy, or compiled and in threads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.cores import WORTH_THREADS, in_blocks, in_threads, processors
from pairrank.numerics.graph import Graph

PLAIN_PAIRS = 50_000
"""Up to here the passes run in NumPy, so that small jobs never wait for Numba."""

# Each thread sums into arrays of its own, so beyond a few they only fight over memory.
_MOST_THREADS = 4
# The exponentials of scores and their sums stay finite up to here.
_LARGEST_SCORE = 300


@dataclass(frozen=True, eq=False)
class Pulls:
    """Bradley-Terry's wins less those expected, and their variance, which is the information."""

    surplus: Floats
    """Of each item."""
    first_surplus: float
    """Of the first items of all pairs together."""
    information: Floats
    """Of each pair."""
    item_information: Floats


def product_with(pairs: Graph, weights: Floats, sign: float) -> Callable[[Floats], Floats]:
    """Multiplies by `W + sign W'`, where `W` has each pair's weight at `[first, second]`. The vector may be complex."""
    if len(pairs) <= PLAIN_PAIRS:
        upper = pairs.matrix(weights)
        lower = upper.T
        return lambda vector: upper @ vector + sign * (lower @ vector)
    from pairrank.numerics import kernels

    shares = _shares(pairs)

    def multiply(vector: Floats) -> Floats:
        def part(rows: slice, out: Floats) -> None:
            out[:] = 0.0
            kernels.product(*_ends(pairs, rows), _frozen(weights[rows]), float(sign), _frozen(vector), out)

        total, *spare = (np.empty_like(vector) for _ in shares)
        in_threads(lambda job: part(*job), list(zip(shares, [total, *spare], strict=True)))
        for other in spare:
            total += other
        return total

    return multiply


def pulls_at(
    pairs: Graph, points: tuple[Floats, Floats], scores: Floats, bias: float, spare: Floats | None = None
) -> Pulls:
    """The pulls where each pair's first item leads by the gap in scores plus the bias.

    The information is written into `spare`, if given: fresh memory of that size costs as much as the pass.
    """
    (won, lost), information = points, np.empty(len(pairs)) if spare is None else spare
    if len(pairs) > PLAIN_PAIRS and np.abs(scores).max() + abs(bias) < _LARGEST_SCORE:
        from pairrank.numerics import kernels

        shares, strength = _shares(pairs), np.exp(scores)
        sums = np.zeros((len(shares), pairs.size, 2))

        def part(rows: slice, out: Floats) -> float:
            own = _frozen(won[rows]), _frozen(lost[rows])
            return kernels.pulls(*_ends(pairs, rows), *own, strength, math.exp(bias), information[rows], out)

        first_surplus = sum(in_threads(lambda job: part(*job), list(zip(shares, sums, strict=True))))
        for other in sums[1:]:
            sums[0] += other
        return Pulls(sums[0, :, 0], first_surplus, information, sums[0, :, 1])

    surplus = np.empty(len(pairs))

    def fill(rows: slice) -> None:
        odds = np.exp(np.clip(pairs.gaps(scores, rows) + bias, -_LARGEST_SCORE, _LARGEST_SCORE))
        lose = 1 / (1 + odds)
        win = odds * lose
        surplus[rows], information[rows] = won[rows] * lose - lost[rows] * win, (won[rows] + lost[rows]) * win * lose

    in_blocks(len(pairs), fill)
    return Pulls(pairs.net(surplus), float(surplus.sum()), information, pairs.per_item(information, information))


def _shares(pairs: Graph) -> list[slice]:
    """The rows of each thread."""
    threads = min(_MOST_THREADS, processors()) if len(pairs) >= WORTH_THREADS else 1
    return [slice(len(pairs) * part // threads, len(pairs) * (part + 1) // threads) for part in range(threads)]


def _ends(pairs: Graph, rows: slice) -> tuple[Ints, Ints]:
    return _frozen(pairs.first[rows].view(np.uint32)), _frozen(pairs.second[rows].view(np.uint32))


def _frozen(values: NDArray[Any]) -> NDArray[Any]:
    """A contiguous read-only view: Numba would compile anew for each other kind of array."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
