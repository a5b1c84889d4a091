"""Gaussian priors on the scores. Each is its matrix of precisions."""

import math
from abc import abstractmethod

import numpy as np

from pairrank.data.mixing import SlowModes
from pairrank.numerics.arrays import Floats
from pairrank.numerics.graph import Graph
from pairrank.numerics.linear import Operator
from pairrank.numerics.matrices import Matrix

PRIOR_SD = 2.0
"""A wide spread, for fits that only start or steer other work."""


class Prior(Matrix):
    """A prior of mean zero on the scores that the votes measure.

    Attributes:
        spread: The standard deviation of each item's own part of its score.
        whole_spread: That of its true score, with any part that it shares with other items.
        panel: The variance of a further part, which is owed to these judges and prompts, and is no part of the item's
            true score. See `dependence.py`.
    """

    centred = True
    """Whether the most probable scores have mean zero in each group."""

    def __init__(self, size: int, spread: float, panel: float = 0.0) -> None:
        self.spread, self.whole_spread, self.panel = spread, spread, panel
        self.ridge = min(math.hypot(max(spread, 1e-100), math.sqrt(panel)) ** -2.0, 1e200)
        self.diagonal = np.broadcast_to(self.ridge, size)

    def without_panel(self, scores: Floats) -> Floats:
        """The true scores that are expected, given those that the votes measure, in a vector or in columns."""
        return self._shrunk(scores, 1.0)

    def panel_errors(self, deviations: Floats) -> Floats:
        """The errors of `without_panel`, from draws of each item's panel part, in a vector or in columns."""
        return self._shrunk(deviations, 0.5)

    def _shrunk(self, values: Floats, power: float) -> Floats:
        """Times a power of `I - panel * precision`."""
        return math.pow(max(1 - self.panel * self.ridge, 0.0), power) * values

    @abstractmethod
    def noise(self, rng: np.random.Generator) -> Floats:
        """A normal vector whose covariance is this matrix."""

    def tail_noise(self, scores: Floats, variances: Floats, changes: Floats) -> Floats:
        """How the prior's gradient at these scores falls, as each item's own variance grows by a share of itself.

        Under Student's t with 3 degrees of freedom, an item that lies `z` spreads out has `(1 + z^2) / 2` times the
        usual variance. The gradient can do no more than vanish. But where that moves a score by a log-odds or so, the
        votes' curvature fades on the way, and the score moves further than its posterior variance says.

        `changes` holds the shares, with a row for each item, in a vector or in columns.
        """
        gradient = self @ scores
        sizes = np.minimum((1 + (self.spread * gradient) ** 2) / 2, 1 + 4 * variances * np.abs(gradient))
        return self @ np.asarray(changes.T * gradient * sizes * self.spread**2).T

    def variances(self, curvature: Floats, graph: Graph) -> Floats:
        """Each score's posterior variance if its opponents' scores were known, given the diagonal of the Hessian."""
        return graph.free_shares / curvature[: graph.size]

    def preconditioner(self, curvature: Floats) -> Operator | None:
        """For a Hessian with this prior in it, and this diagonal. None where the diagonal will do."""
        return None


class Independent(Prior):
    """Each score is normal about zero by itself. An infinite spread is no prior at all."""

    def __matmul__(self, vector: Floats) -> Floats:
        return self.ridge * vector

    def dense(self) -> Floats:
        return np.diag(self.diagonal)

    def noise(self, rng: np.random.Generator) -> Floats:
        return math.sqrt(self.ridge) * rng.standard_normal(len(self.diagonal))


class Matched(Prior):
    """A score is the item's own part plus a level that it shares with the items that it meets, as in a league.

    The levels are a combination of the slow modes `F`, with the standard deviation `between` at an average item:

        covariance = (spread^2 + panel) I + between^2 F diag(modes.variances) F'
    """

    def __init__(self, modes: SlowModes, spread: float, between: float, panel: float = 0.0) -> None:
        super().__init__(len(modes.vectors), spread, panel)
        self.modes, self.between, self.whole_spread = modes, between, math.hypot(spread, between)
        self.along_modes = 1 / (spread**2 + panel + between**2 * modes.variances)
        """The precision along each mode."""

    def __matmul__(self, vector: Floats) -> Floats:
        return self._scaled(vector, self.ridge, self.along_modes)

    def dense(self) -> Floats:
        vectors = self.modes.vectors
        return np.diag(self.diagonal) + (vectors * (self.along_modes - self.ridge)) @ vectors.T

    def noise(self, rng: np.random.Generator) -> Floats:
        return self._scaled(rng.standard_normal(len(self.diagonal)), math.sqrt(self.ridge), np.sqrt(self.along_modes))

    def preconditioner(self, curvature: Floats) -> Operator:
        """The diagonal, and along each mode the curvature that its eigenvalue suggests."""
        vectors, size = self.modes.vectors, len(self.diagonal)
        information = np.einsum("ik,ik,i->k", vectors, vectors, np.maximum(curvature[:size] - self.ridge, 0))
        inverses = 1 / (information * self.modes.eigenvalues + self.along_modes)

        def precondition(residual: Floats) -> Floats:
            solution = residual / curvature
            solution[:size] += vectors @ (inverses * (residual[:size] @ vectors))
            return solution

        return precondition

    def _shrunk(self, values: Floats, power: float) -> Floats:
        return self._scaled(
            values, (self.spread**2 * self.ridge) ** power, (1 - self.panel * self.along_modes) ** power
        )

    def _scaled(self, values: Floats, elsewhere: float, along_modes: Floats) -> Floats:
        vectors = self.modes.vectors
        return elsewhere * values + vectors @ ((along_modes - elsewhere) * (values.T @ vectors)).T
