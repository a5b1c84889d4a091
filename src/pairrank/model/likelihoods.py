"""Likelihoods: how probable the votes are, given each row's lead."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.design import Design, covariates_of
from pairrank.numerics.arrays import Floats, Ints, dot, sum_by
from pairrank.numerics.cores import in_blocks
from pairrank.numerics.newton import Derivatives
from pairrank.numerics.passes import is_large

# The exponentials of scores and their sums stay finite up to here.
_LARGEST_SCORE = 300


class Likelihood(ABC):
    """A negative log likelihood. `convex`, `value` and `derivatives` mean what those of `newton.Objective` do."""

    convex = True
    variances: Floats | None = None
    """Those of the scores, where it is `averaged` over them."""

    @abstractmethod
    def value(self, design: Design, point: Floats) -> float: ...

    @abstractmethod
    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives: ...

    @abstractmethod
    def gradient_variance(self, design: Design, point: Floats) -> tuple[Design, Floats]:
        """For independent votes, the gradient's covariance `X' diag(v) X`, as the design `X` and the variances `v`."""

    @abstractmethod
    def by_cluster(self, votes: Comparisons, design: Design, point: Floats) -> tuple[Any, Any]:
        """Sparse or dense tables with a row for each cluster: its gradient, and its information on each item."""

    def like(self, votes: Comparisons, design: Design) -> tuple[Design, "Likelihood"]:
        """The design and the likelihood of other votes, whose unknowns mean the same."""
        return design.like(votes), self

    def averaged(self, variances: Floats) -> "Likelihood":
        """Its mean over scores that are normal about the point with these variances, where that has a closed form."""
        return self


def moderation(variance: Any) -> Any:
    """`k` such that the mean of `logistic(z)` over a normal `z` is about `logistic(k mean)` (MacKay, 1992)."""
    return (1 + math.pi / 8 * variance) ** -0.5


@cache
def _hermite_rule(each_side: int) -> Floats:
    nodes, weights = np.polynomial.hermite_e.hermegauss(2 * each_side + 1)
    return np.column_stack([nodes, weights / weights.sum()])[each_side:]


@dataclass(frozen=True, eq=False)
class Logistic(Likelihood):
    """A vote with the lead `z` whose outcome is the share `y` adds `log(1 + exp(z)) - y z`.

    With `variances`, it adds the mean of that over a normal lead whose variance is the sum of the two scores', by
    Gauss-Hermite quadrature.
    """

    variances: Floats | None = None

    def averaged(self, variances: Floats) -> "Logistic":
        return Logistic(variances)

    @cached_property
    def rule(self) -> Floats:
        """The nodes from zero upwards, each beside its weight. Wider leads need more of them."""
        widest = 0.0 if self.variances is None else float(self.variances.max(initial=0.0))
        return _hermite_rule(0 if widest < 1e-3 else 1 if widest < 2 else 4)

    def value(self, design: Design, point: Floats) -> float:
        pairs, (won, lost) = design.pairs, design.pairs.points

        def loss(rows: slice) -> float:
            leads = design.leads(point, rows)
            points = self._quadrature(leads, pairs.first[rows], pairs.second[rows])
            softplus = sum(weight * (np.log1p(np.exp(-np.abs(own))) + np.maximum(own, 0)) for weight, own in points)
            return dot(won[rows], softplus - leads) + dot(lost[rows], softplus)

        return sum(in_blocks(len(won), loss))

    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives:
        variances = self.variances if len(self.rule) > 1 else None
        if not is_large(design.pairs) or (variances is None and np.abs(point).max() > _LARGEST_SCORE):
            residuals, information = self.by_row(design, point)
            return Derivatives(-design.transposed(residuals), design.gram(information))
        # Fresh memory of this size would cost as much as the pass.
        information = scratch.setdefault("information", np.empty(len(design.pairs)))
        return Derivatives(*design.logistic_pass(point, information, variances, self.rule))

    def by_row(self, design: Design, point: Floats) -> tuple[Floats, Floats]:
        """For each row, the first item's points less those expected, and the curvature along its lead."""
        pairs, (won, lost) = design.pairs, design.pairs.points
        residuals, information = np.empty((2, len(won)))

        def fill(rows: slice) -> None:
            win, lose, slope = self._expected(design.leads(point, rows), pairs.first[rows], pairs.second[rows])
            residuals[rows], information[rows] = won[rows] * lose - lost[rows] * win, pairs.votes[rows] * slope

        in_blocks(len(won), fill)
        return residuals, information

    def chances(self, votes: Comparisons, design: Design, point: Floats) -> Floats:
        """The left item's expected share, in each row of any votes with the same labels. It is never quite certain."""
        return np.clip(self._expected(design.leads_of(votes, point), votes.left, votes.right)[0], 1e-12, 1 - 1e-12)

    def gradient_variance(self, design: Design, point: Floats) -> tuple[Design, Floats]:
        pairs = design.pairs
        win, lose, slope = self._expected(design.leads(point), pairs.first, pairs.second)
        clear = np.maximum(win * lose, 1e-300)
        return design, slope / clear * design.variances(pairs.votes * clear, pooled=self.variances is not None)

    def by_cluster(self, votes: Comparisons, design: Design, point: Floats) -> tuple[Any, Any]:
        gradients, information = votes.by_cluster(lambda rows: self.chances(rows, design, point))
        if design.sizes is None:
            return gradients, information
        from scipy.sparse import csr_array, hstack

        assert votes.cluster is not None
        residuals = votes.weighted_count * (votes.share - self.chances(votes, design, point))
        columns = [sum_by(votes.cluster, residuals * own, 0) for own in covariates_of(votes, design.side_bias).T]
        return csr_array(hstack([gradients, csr_array(np.column_stack(columns) / design.sizes)])), information

    def _expected(self, leads: Floats, first: Ints, second: Ints) -> Floats:
        """The chance of a win, that of a loss, and the slope of the first. Each keeps its precision near zero."""
        sums = np.zeros((3, len(leads)))
        for weight, own in self._quadrature(leads, first, second):
            odds = np.exp(np.minimum(own, _LARGEST_SCORE))
            lose = 1 / (1 + odds)
            sums[0] += (win := weight * odds * lose)
            sums[1] += weight * lose
            sums[2] += win * lose
        return sums

    def _quadrature(self, leads: Floats, first: Ints, second: Ints) -> list[tuple[float, Floats]]:
        """Weights, each with its leads."""
        if self.variances is None or len(self.rule) == 1:
            return [(1.0, leads)]
        deviations = np.sqrt(self.variances.take(first) + self.variances.take(second))
        sides = [(weight, leads + sign * node * deviations) for node, weight in self.rule[1:] for sign in (-1, 1)]
        return [(self.rule[0, 1], leads), *sides]
