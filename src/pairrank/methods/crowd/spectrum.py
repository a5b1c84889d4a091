"""The top of the spectrum of the sparse matrix `A`: how high it reaches, and what lies above the penalty."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from pairrank.methods.crowd.sweeps import Sweeps
from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.tall import cross, orthonormalising, times

RISK = 1e-6
"""The chance, over the random start, that any upper bound from one run of `norm_bounds` is too low."""

_FIRST_STEPS = 16
_MOST_STEPS = 600
_DEGREES = 3, 150


def norm_bounds(sweeps: Sweeps, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
    """Ever closer lower and upper bounds on the largest singular value, by Lanczos steps on `A'A`.

    The largest Ritz value is the lower bound. For the upper one, let `t` be the largest eigenvalue and `c`
    the unit start's component along its eigenvector. The latest Lanczos vector is `p(A'A)` times the start,
    for a polynomial `p` whose roots are the Ritz values, and it has unit length, so `|c| p(t) <= 1`.
    The start is `A' r` for standard normal `r`, so `|c| >= RISK sqrt(t) / |A' r|` but for a chance of `RISK`.
    """
    vector = sweeps.to_items(rng.standard_normal((sweeps.shape[0], 1)))[:, 0].astype(np.float64)
    length = math.sqrt(dot(vector, vector))
    if not length:
        yield 0.0, 0.0
        return
    previous = np.zeros_like(vector)
    diagonal: list[float] = []
    lengths = [length]
    report_at = _FIRST_STEPS
    while len(diagonal) < _MOST_STEPS:
        vector /= length
        image = sweeps.round_trip(vector) - length * previous
        diagonal.append(dot(image, vector))
        previous, vector = vector, image - diagonal[-1] * vector
        length = math.sqrt(dot(vector, vector))
        exhausted = length <= 1e-14 * max(diagonal)
        lengths.append(length)
        if exhausted or len(diagonal) == report_at:
            yield _bounds(np.array(diagonal), np.array(lengths))
            report_at += 4 + report_at // 8
        if exhausted:
            return


def _bounds(diagonal: Floats, lengths: Floats) -> tuple[float, float]:
    """The square roots of the top Ritz value, and of a `t` beyond which `|c| p(t) <= 1` cannot hold."""
    ritz = eigvalsh_tridiagonal(diagonal, lengths[1:-1])
    top = max(float(ritz[-1]), 1e-300)
    allowed = np.log(np.maximum(lengths, 1e-300)).sum() - math.log(RISK * math.sqrt(top))
    # Bisect on the logarithm of t / top - 1, from the level of rounding upwards.
    low, high = -31.0, 31.0
    for _ in range(12):
        middle = (low + high) / 2
        beyond = np.log(top - ritz + top * math.exp(middle)).sum() > allowed
        low, high = (low, middle) if beyond else (middle, high)
    return math.sqrt(top), math.sqrt(top * (1 + math.exp(high)))


def patterns_above(
    sweeps: Sweeps, level: float, norm: float, known: Floats, number: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Up to `number` rough singular triplets of `A` above `level`: judges' vectors, values, items' vectors.

    They are orthogonal to the `known` orthonormal items' vectors, and `norm` is about the largest value.
    Starting from the judges' side makes the result independent of the items' order.
    """
    block = sweeps.to_items(rng.standard_normal((sweeps.shape[0], number)))
    # Noise has fewer than `number` singular values within this share of its largest. The block has room for those,
    # and a filter that lets them through is much shorter. Where that finds nothing, a strict one follows.
    room = min(0.3 * (number / min(sweeps.shape)) ** (2 / 3), 0.1)
    for edge in (min(level, (1 - room) * norm), level):
        # Far below the norm, the filter would lift the top so much that rounding hid everything else.
        block = _filtered(sweeps, block, max(edge, norm / 4), norm, known)
        block = times(block, orthonormalising(block)[0])
        image = sweeps.to_judges(block)
        squares, turn = np.linalg.eigh(cross(image, image))
        above = squares > level**2
        if above.any() or not block.size:
            break
    values, turn = np.sqrt(squares[above]), turn[:, above]
    return times(image, turn / values), values, times(block, turn)


def _filtered(sweeps: Sweeps, block: Floats, edge: float, norm: float, known: Floats) -> Floats:
    """The block times a Chebyshev polynomial in `A'A`, which lifts all that is above the edge and not known."""

    def unknown(block: Floats) -> Floats:
        return block - times(known, cross(known, block))

    def mapped(block: Floats) -> Floats:
        return unknown(sweeps.to_items(sweeps.to_judges(block)) * (2 / edge**2) - block)

    excess = max(norm / edge - 1, 1e-12)
    # With less lift than this, the many directions below the edge would drag a pattern's value under it.
    lift = 4 * math.sqrt(min(sweeps.shape) / excess)
    degree = math.log(2 * lift) / (2 * math.acosh(1 + excess))
    previous = unknown(block)
    block = mapped(previous)
    for _ in range(math.ceil(np.clip(degree, *_DEGREES)) - 1):
        previous, block = block, 2 * mapped(block) - previous
    return unknown(block)
