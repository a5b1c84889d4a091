"""Likelihoods: how probable the votes are, given each row's lead."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.data.pairs import Pairs
from pairrank.model.design import Design
from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.cores import in_blocks
from pairrank.numerics.newton import Derivatives
from pairrank.numerics.passes import is_large

# The exponentials of scores and their sums stay finite up to here.
_LARGEST_SCORE = 300


class Likelihood(Protocol):
    """A negative log likelihood. Its members mean what those of `newton.Objective` do."""

    convex: bool

    def value(self, design: Design, point: Floats) -> float: ...

    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives: ...


class OfBallots(ABC):
    """A likelihood that holds its own ballots, and reads nothing from the design. These give it analytic intervals."""

    @abstractmethod
    def like(self, votes: Comparisons) -> Likelihood:
        """The same likelihood of other ballots."""

    @abstractmethod
    def with_ties(self, ties: Pairs) -> Likelihood:
        """The likelihood with these votes too."""

    @abstractmethod
    def scatter(self, point: Floats) -> tuple[Design, Floats, Any, Any]:
        """The Hessian as a design and its rows' weights; then each cluster's gradient, and its Hessian's diagonal."""


class Logistic:
    """With `p = logistic(lead)`, a vote whose outcome is the share `y` adds `-y log p - (1 - y) log(1 - p)`."""

    convex = True

    def value(self, design: Design, point: Floats) -> float:
        won, lost = design.pairs.points

        def loss(rows: slice) -> float:
            leads = design.leads(point, rows)
            softplus = np.log1p(np.exp(-np.abs(leads))) + np.maximum(leads, 0)
            return dot(won[rows], softplus - leads) + dot(lost[rows], softplus)

        return sum(in_blocks(len(won), loss))

    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives:
        if not is_large(design.pairs) or np.abs(point).max() > _LARGEST_SCORE:
            residuals, information = residuals_and_information(design, point)
            return Derivatives(-design.transposed(residuals), design.gram(information))
        # Fresh memory of this size would cost as much as the pass.
        information = scratch.setdefault("information", np.empty(len(design.pairs)))
        return Derivatives(*design.logistic_pass(point, information))


def residuals_and_information(design: Design, point: Floats) -> tuple[Floats, Floats]:
    """For each row, the first item's points less those that the logistic model expects, and their variance under it."""
    won, lost = design.pairs.points
    residuals, information = np.empty((2, len(won)))

    def fill(rows: slice) -> None:
        odds = np.exp(np.clip(design.leads(point, rows), -_LARGEST_SCORE, _LARGEST_SCORE))
        lose = 1 / (1 + odds)
        win = odds * lose
        residuals[rows], information[rows] = won[rows] * lose - lost[rows] * win, (won[rows] + lost[rows]) * win * lose

    in_blocks(len(won), fill)
    return residuals, information
