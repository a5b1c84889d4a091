"""The top of the spectrum of the sparse matrix `A`: how high it reaches, and what lies above the penalty."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from pairrank.arrays import Floats
from pairrank.methods.crowd.passes import LANES
from pairrank.methods.crowd.sweeps import Sweeps
from pairrank.methods.crowd.tall import cross, orthonormalising, times
from pairrank.methods.laplacian import dot

RISK = 1e-9
"""The chance, over the random start, that any upper bound from one run of `norm_bounds` is too low."""

_FIRST_STEPS = 6
_MOST_STEPS = 600
_DEGREES = 3, 150


def norm_bounds(sweeps: Sweeps, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
    """Ever closer lower and upper bounds on the largest singular value, by Lanczos steps on `A'A`.

    The largest Ritz value is the lower bound. For the upper one, let `t` be the largest eigenvalue and `c`
    the length of the unit start's part in its eigenspace. The latest Lanczos vector is `p(A'A)` times the
    start, for a polynomial `p` whose roots are the Ritz values, and it has unit length, so `c p(t) <= 1`.

    The start is `A' R` for `k` standard normal columns `R`, taken as one long vector. Then `(c |A' R|)^2 / t`
    is chi-squared with `k` degrees of freedom or more, and falls below `x` with a chance of at most
    `(x / 2)^(k / 2) / (k / 2)!`. Many columns make a small `c` so unlikely that few steps are needed.
    """
    half = LANES // 2
    least = math.sqrt(2 * (RISK * math.factorial(half)) ** (1 / half))
    vector = sweeps.to_items(rng.standard_normal((sweeps.shape[0], LANES)))
    length = math.sqrt(dot(vector.ravel(), vector.ravel()))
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
        diagonal.append(dot(image.ravel(), vector.ravel()))
        previous, vector = vector, image - diagonal[-1] * vector
        length = math.sqrt(dot(vector.ravel(), vector.ravel()))
        exhausted = length <= 1e-14 * max(diagonal)
        lengths.append(length)
        if exhausted or len(diagonal) == report_at:
            lower, upper = _bounds(np.array(diagonal), np.array(lengths), least)
            yield lower, upper * (1 + sweeps.rounding)
            report_at += 3 + report_at // 10
        if exhausted:
            return


def _bounds(diagonal: Floats, lengths: Floats, least: float) -> tuple[float, float]:
    """The square roots of the top Ritz value, and of a `t` beyond which `c p(t) <= 1` cannot hold."""
    ritz = eigvalsh_tridiagonal(diagonal, lengths[1:-1])
    top = max(float(ritz[-1]), 1e-300)
    allowed = np.log(np.maximum(lengths, 1e-300)).sum() - math.log(least * math.sqrt(top))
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
    A Chebyshev polynomial in `A'A` holds down all that lies below the level, and lifts the rest.
    Starting from the judges' side makes the result independent of the items' order.
    """

    def unknown(block: Floats) -> Floats:
        return block - times(known, cross(known, block))

    def mapped(block: Floats) -> Floats:
        return sweeps.round_trip(block) * (2 / level**2) - block

    # Far below the norm, the polynomial would lift the top so much that rounding hid everything else.
    floor, level = level, max(level, norm / 4)
    excess = max(norm / level - 1, 1e-12)
    # With less lift than this, the many directions below the level would drag a pattern's value under it.
    lift = math.sqrt(min(sweeps.shape) / excess)
    degree = math.log(2 * lift) / (2 * math.acosh(1 + excess))
    previous = unknown(sweeps.to_items(rng.standard_normal((sweeps.shape[0], number))))
    block = mapped(previous)
    for _ in range(math.ceil(np.clip(degree, *_DEGREES)) - 1):
        previous, block = block, 2 * mapped(block) - previous
    block = unknown(block)
    basis = times(block, orthonormalising(block)[0])
    if not basis.size:
        return np.zeros((sweeps.shape[0], 0)), np.zeros(0), basis
    image = sweeps.to_judges(basis)
    squares, turn = np.linalg.eigh(cross(image, image))
    above = squares > floor**2
    values, turn = np.sqrt(squares[above]), turn[:, above]
    return times(image, turn / values), values, times(basis, turn)
