"""Gaussian priors on the scores. Each is its matrix of precisions."""

import copy
from typing import Self

import numpy as np

from pairrank.numerics.arrays import Floats
from pairrank.numerics.graph import Graph
from pairrank.numerics.matrices import Matrix

PRIOR_SD = 2.0


class Prior(Matrix):
    """A prior of mean zero, whose precision is a fixed matrix over the square of its `spread`."""

    graph: Graph | None = None
    """The pairs that the prior itself joins, if it joins any."""

    def __init__(self, size: int, spread: float) -> None:
        self.spread = spread
        self.ridge = min(max(spread, 1e-100) ** -2.0, 1e200)
        self.diagonal = np.broadcast_to(self.ridge, size)

    def at(self, spread: float) -> Self:
        """The same prior with another spread."""
        other = copy.copy(self)
        Prior.__init__(other, len(self.diagonal), spread)
        return other


class Independent(Prior):
    """Each score is normal about zero by itself. An infinite spread is no prior at all."""

    def __matmul__(self, vector: Floats) -> Floats:
        return self.ridge * vector

    def dense(self) -> Floats:
        return np.diag(self.diagonal)
