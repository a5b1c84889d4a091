"""Bradley-Terry with judges who are not all to be trusted.

Judge `u` reports the outcome that Bradley-Terry draws with probability `t[u]`, and its opposite otherwise:

    P(u prefers i to j) = t[u] p + (1 - t[u]) (1 - p),    p = logistic(s[i] - s[j])

This is the model of Chen, Bennett, Collins-Thompson and Horvitz (Crowd-BT, WSDM 2013). They maximise over each
`t[u]`, which makes a judge with a vote or two either perfect or perverse. Here `t[u]` is integrated out,
under a prior whose density rises in proportion to it.
"""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pairrank.data.comparisons import Comparisons, judges_of, merged, weighted_wins
from pairrank.errors import InputError
from pairrank.methods.base import Solution
from pairrank.numerics.arrays import Floats, sum_by, tally
from pairrank.numerics.laplacian import dot
from pairrank.options import option
from pairrank.progress import announce
from pairrank.results.ranking import Convergence

MAX_ROWS = 5_000_000
"""Distinct combinations of judge, winner and loser. Each takes a number for every point of the grid."""

_nodes, _widths = np.polynomial.legendre.leggauss(16)
_GRID = (_nodes + 1) / 2
_LOG_PRIOR = np.log(_widths * _GRID)
_LONGEST_STEP = 2.0
_INNER_STEPS = 200


def weigh_judges(votes: Comparisons, ridge: float, start: Floats, tolerance: float, max_iterations: int) -> Solution:
    """The most probable scores near `start`, by truncated Newton steps. The posterior may have other peaks."""
    rows = _Rows(votes)
    point, size, iterations = _Point(rows, ridge, start), math.inf, 0
    while size > tolerance and iterations < max_iterations:
        iterations += 1
        announce(f"Weighing the judges: Newton step {iterations}")
        step = point.newton_step()
        size = float(np.abs(step).max())
        step = step * (_LONGEST_STEP / max(size, _LONGEST_STEP))
        while (trial := _Point(rows, ridge, point.scores + step)).value > point.value * (1 + 1e-13) + 1e-13:
            step = step / 2
        point = trial
    return Solution(
        scores=votes.pairs.centred(point.scores),
        convergence=Convergence(size <= tolerance, iterations, "step", size, tolerance),
        precision=1e-7,
        trust=dict(zip(judges_of(votes).tolist(), (point.belief @ _GRID).tolist(), strict=True)),
    )


class _Rows:
    """The distinct votes, winner first. A tie is half a vote each way."""

    def __init__(self, votes: Comparisons) -> None:
        *columns, weight = weighted_wins(merged(votes))
        (self.judge, self.winner, self.loser), self.weight = tally(columns, weight)
        judges, halves = judges_of(votes), self.weight
        if len(halves) > MAX_ROWS:
            raise InputError(
                f"{option('weigh_judges', True)} takes at most {MAX_ROWS:,} different votes, and these are "
                f"{len(halves):,}. Leave it out, or rank a sample of the judges."
            )
        self.size = len(votes.items)
        places = self.judge, np.arange(len(halves))
        self.by_judge = csr_array((self.weight, places), shape=(len(judges), len(halves)))

    def gaps(self, scores: Floats) -> Floats:
        return scores[self.winner] - scores[self.loser]

    def to_items(self, values: Floats, loser_sign: int = -1) -> Floats:
        values = values * self.weight
        return sum_by(self.winner, values, self.size) + loser_sign * sum_by(self.loser, values, self.size)


class _Point:
    """The negative log posterior at some scores, and each judge's `belief` over the grid of trust."""

    def __init__(self, rows: _Rows, ridge: float, scores: Floats) -> None:
        self.rows, self.ridge, self.scores = rows, ridge, scores
        self.lean = np.tanh(rows.gaps(scores) / 2)
        log_joint = rows.by_judge @ np.log(self._chances()) + _LOG_PRIOR
        peak = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - peak)
        evidence = joint.sum(axis=1, keepdims=True)
        self.belief: Floats = joint / evidence
        self.value = ridge * dot(scores, scores) / 2 - float((peak + np.log(evidence)).sum())

    def _chances(self) -> Floats:
        return 0.5 + np.outer(self.lean, _GRID - 0.5)

    @cached_property
    def _slopes(self) -> Floats:
        """The derivative of each row's log chance in its gap, at each trust."""
        return np.outer((1 - self.lean**2) / 2, _GRID - 0.5) / self._chances()

    def newton_step(self) -> Floats:
        """By conjugate gradients, which end early where the posterior curves the wrong way."""
        rows, slopes = self.rows, self._slopes
        expected = slopes * self.belief[rows.judge]
        slope = expected.sum(axis=1)
        bend = slope * self.lean + np.einsum("rk,rk->r", expected, slopes)

        def curve(direction: Floats) -> Floats:
            moves = rows.gaps(direction)
            # Moving the scores also moves each judge's belief.
            gains = (rows.by_judge * moves) @ slopes
            gains -= (gains * self.belief).sum(axis=1, keepdims=True)
            shift = np.einsum("rk,rk->r", expected, gains[rows.judge])
            return self.ridge * direction + rows.to_items(bend * moves - shift)

        residual = rows.to_items(slope) - self.ridge * self.scores
        diagonal = self.ridge + rows.to_items(np.abs(bend), loser_sign=1)
        step = np.zeros(rows.size)
        direction: Floats = residual / diagonal
        energy = first_energy = dot(residual, direction)
        for _ in range(_INNER_STEPS):
            if energy <= 1e-4 * first_energy:
                break
            image = curve(direction)
            if (curvature := dot(direction, image)) <= 0:
                return step + direction
            step += energy / curvature * direction
            residual = residual - energy / curvature * image
            previous, energy = energy, dot(residual, residual / diagonal)
            direction = residual / diagonal + energy / previous * direction
        return step
