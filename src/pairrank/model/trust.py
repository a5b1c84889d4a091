"""A likelihood for judges who are not all to be trusted.

Judge `u` reports the outcome that Bradley-Terry draws with probability `t[u]`, and its opposite otherwise:

    P(u prefers i to j) = t[u] p + (1 - t[u]) (1 - p),    p = logistic(s[i] - s[j])

This is the model of Chen, Bennett, Collins-Thompson and Horvitz (Crowd-BT, WSDM 2013). They maximise over each
`t[u]`, which makes a judge with a vote or two either perfect or perverse. Here `t[u]` is integrated out,
under a prior whose density rises in proportion to it.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pairrank.data.comparisons import Comparisons, judges_of, merged, weighted_wins
from pairrank.data.pairs import Pairs
from pairrank.errors import InputError
from pairrank.model.design import Design
from pairrank.numerics.arrays import Floats, tally
from pairrank.numerics.matrices import Implicit
from pairrank.numerics.newton import Derivatives
from pairrank.options import option

MAX_ROWS = 5_000_000
"""Distinct combinations of judge, winner and loser. Each takes a number for every point of the grid."""

_nodes, _widths = np.polynomial.legendre.leggauss(16)
_GRID = (_nodes + 1) / 2
_LOG_PRIOR = np.log(_widths * _GRID)


class Trust:
    """The likelihood of these votes, on a `design` of its own with a row for each judge, winner and loser."""

    convex = False

    def __init__(self, votes: Comparisons) -> None:
        *columns, weight = weighted_wins(merged(votes))
        (self.judge, winner, loser), weight = tally(columns, weight)
        if len(weight) > MAX_ROWS:
            raise InputError(
                f"{option('weigh_judges', True)} takes at most {MAX_ROWS:,} different votes, and these are "
                f"{len(weight):,}. Leave it out, or rank a sample of the judges."
            )
        none = np.zeros(len(weight))
        self.design = Design(Pairs(len(votes.items), winner, loser, weight, none, none))
        places = self.judge, np.arange(len(weight))
        self.by_judge = csr_array((weight, places), shape=(len(judges_of(votes)), len(weight)))

    def means(self, point: Floats) -> Floats:
        """Each judge's expected trust, given the scores."""
        return self._on_grid(self.design, point)[2] @ _GRID

    def value(self, design: Design, point: Floats) -> float:
        return self._on_grid(design, point)[3]

    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives:
        tanh, chances, belief, _ = self._on_grid(design, point)
        slopes = np.outer((1 - tanh**2) / 2, _GRID - 0.5) / chances
        expected = slopes * belief[self.judge]
        slope, weight = expected.sum(axis=1), design.pairs.wins
        curvature = slope * tanh + np.einsum("rk,rk->r", expected, slopes)

        def multiply(direction: Floats) -> Floats:
            moves = design.leads(direction)
            # Moving the scores also moves each judge's belief.
            gains: Any = (self.by_judge * moves) @ slopes
            gains -= (gains * belief).sum(axis=1, keepdims=True)
            return design.transposed(weight * (curvature * moves - np.einsum("rk,rk->r", expected, gains[self.judge])))

        diagonal = design.gram(weight * np.abs(curvature)).diagonal
        return Derivatives(-design.transposed(weight * slope), Implicit(multiply, diagonal))

    def _on_grid(self, design: Design, point: Floats) -> tuple[Floats, Floats, Floats, float]:
        """Each row's `2 p - 1` and its chance at each trust, each judge's posterior over trust, and the value."""
        tanh = np.tanh(design.leads(point) / 2)
        chances = 0.5 + np.outer(tanh, _GRID - 0.5)
        log_joint = self.by_judge @ np.log(chances) + _LOG_PRIOR
        peak = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - peak)
        evidence = joint.sum(axis=1, keepdims=True)
        return tanh, chances, joint / evidence, -float((peak + np.log(evidence)).sum())
