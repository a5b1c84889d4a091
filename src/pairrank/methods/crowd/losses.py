"""What a vote costs, as a function of the margin `z` by which its judge scores the winner above the loser.

A vote's pull is `a = -loss'(z)`, between 0 and 1.
"""

from typing import Protocol

import numpy as np

from pairrank.numerics.arrays import Floats


class Loss(Protocol):
    """A smooth convex loss."""

    steepest: float
    """The largest second derivative."""

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        """The loss and the pull at each margin."""

    def curvature(self, pulls: Floats) -> Floats:
        """The second derivative where the pull is this, rounded up so that steps scaled by it fall short."""

    def dual(self, pulls: Floats) -> Floats:
        """The least value of `loss(z) + a z` over all `z`, for each pull `a`."""


class Logistic:
    """`log(1 + exp(-z))`, whose dual is the binary entropy."""

    steepest = 0.25

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        # Beyond 40, the loss is the deficit itself to the last bit.
        deficits = -margins
        odds = np.exp(np.minimum(deficits, 40.0))
        return np.maximum(np.log1p(odds), deficits), odds / (1 + odds)

    def curvature(self, pulls: Floats) -> Floats:
        return np.minimum(pulls, self.steepest)

    def dual(self, pulls: Floats) -> Floats:
        pulls = np.clip(pulls, 1e-30, 1 - np.finfo(pulls.dtype).epsneg)
        return (pulls - 1) * np.log1p(-pulls) - pulls * np.log(pulls)


class Hinge:
    """`1/2 - z` up to 0, then `(1 - z)^2 / 2` up to 1, then zero."""

    steepest = 1.0

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        shortfalls = 1 - margins
        pulls = np.clip(shortfalls, 0.0, 1.0)
        return pulls * (shortfalls - pulls / 2), pulls

    def curvature(self, pulls: Floats) -> Floats:
        return np.ceil(pulls)

    def dual(self, pulls: Floats) -> Floats:
        return pulls * (1 - pulls / 2)


LOSSES: dict[str, Loss] = {"logistic": Logistic(), "hinge": Hinge()}
