"""What a vote costs, as a function of the margin `z` by which its judge scores the winner above the loser.

A vote's Lagrange multiplier is `a = -loss'(z)`, between 0 and 1.
"""

from typing import Protocol

import numpy as np

from pairrank.numerics.arrays import Floats


class Loss(Protocol):
    """A smooth convex loss."""

    steepest: float
    """The largest second derivative."""

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        """The loss and the multiplier at each margin."""

    def curvature(self, multipliers: Floats) -> Floats:
        """The second derivative where the multiplier is this, rounded up so that steps scaled by it fall short."""

    def second_derivative(self, multipliers: Floats) -> Floats:
        """The same, exactly."""

    def dual(self, multipliers: Floats) -> Floats:
        """The least value of `loss(z) + a z` over all `z`, for each multiplier `a`."""


class Logistic:
    """`log(1 + exp(-z))`, whose dual is the binary entropy."""

    steepest = 0.25

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        # Beyond 40, the loss is the deficit itself to the last bit.
        deficits = -margins
        odds = np.exp(np.minimum(deficits, 40.0))
        return np.maximum(np.log1p(odds), deficits), odds / (1 + odds)

    def curvature(self, multipliers: Floats) -> Floats:
        return np.minimum(multipliers, self.steepest)

    def second_derivative(self, multipliers: Floats) -> Floats:
        return multipliers * (1 - multipliers)

    def dual(self, multipliers: Floats) -> Floats:
        multipliers = np.clip(multipliers, 1e-30, 1 - np.finfo(multipliers.dtype).epsneg)
        return (multipliers - 1) * np.log1p(-multipliers) - multipliers * np.log(multipliers)


class Hinge:
    """`1/2 - z` up to 0, then `(1 - z)^2 / 2` up to 1, then zero."""

    steepest = 1.0

    def at(self, margins: Floats) -> tuple[Floats, Floats]:
        shortfalls = 1 - margins
        multipliers = np.clip(shortfalls, 0.0, 1.0)
        return multipliers * (shortfalls - multipliers / 2), multipliers

    def curvature(self, multipliers: Floats) -> Floats:
        return np.ceil(multipliers)

    def second_derivative(self, multipliers: Floats) -> Floats:
        return np.ceil(multipliers) - np.floor(multipliers)

    def dual(self, multipliers: Floats) -> Floats:
        return multipliers * (1 - multipliers / 2)


LOSSES: dict[str, Loss] = {"logistic": Logistic(), "hinge": Hinge()}
