"""Gaussian priors on the scores. Each is its matrix of precisions."""

import copy
import math
from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np

from pairrank.data.mixing import mixing_laplacian
from pairrank.data.pairs import Pairs
from pairrank.numerics.arrays import Floats
from pairrank.numerics.graph import Graph
from pairrank.numerics.linear import Operator
from pairrank.numerics.matrices import Matrix

PRIOR_SD = 2.0

_STEPS = 5
_LINEAR = 0.05


class Prior(Matrix):
    """A prior of mean zero, whose precision is a fixed matrix over the square of its `spread`."""

    graph: Graph | None = None
    """The pairs that the prior itself joins, if it joins any."""
    adapted = False
    """Whether the votes chose it in place of the independent prior of `PRIOR_SD`."""

    def __init__(self, size: int, spread: float) -> None:
        self.spread = spread
        self.ridge = min(max(spread, 1e-100) ** -2.0, 1e200)
        self.diagonal = np.broadcast_to(self.ridge, size)

    def log_volume(self, free: int) -> float:
        """Half the log determinant of the covariance of so many free scores, up to a constant."""
        return free * math.log(self.spread)

    @abstractmethod
    def noise(self, rng: np.random.Generator) -> Floats:
        """A normal vector whose covariance is this matrix."""

    def preconditioner(self, diagonal: Floats) -> Operator | None:
        """For a Hessian with this prior in it, and this diagonal. None where the scores are centred in each group."""
        return None

    def with_true_spread(self, spread: float) -> "Prior":
        """The prior to hold if items that meet were known to have this spread."""
        return self.widened(spread)

    def widened(self, spread: float) -> Self:
        """The same prior with a spread that the votes chose."""
        other = copy.copy(self)
        Prior.__init__(other, len(self.diagonal), spread)
        other.adapted = True
        return other


class Independent(Prior):
    """Each score is normal about zero by itself. An infinite spread is no prior at all."""

    def __matmul__(self, vector: Floats) -> Floats:
        return self.ridge * vector

    def dense(self) -> Floats:
        return np.diag(self.diagonal)

    def noise(self, rng: np.random.Generator) -> Floats:
        return math.sqrt(self.ridge) * rng.standard_normal(len(self.diagonal))


class Relaxed(Prior):
    """Each score is normal about the mean of the scores near it, so the prior says little of sets that seldom meet.

    `G s` is each score less the mean of those that a random walk of five or six votes reaches from it, on the graph
    of `data.mixing`. The precision is `0.95 G^2 + 0.05 G`, over the square of the spread. Where the walk reaches all
    items alike, `G` centres the scores and this is the independent prior. Along an eigenvalue `e` near zero, `G` is
    about `5.5 e`. The square then leaves a ladder's slope or a league's level free, and the small linear term keeps a
    gap that one side always won from growing beyond reason.
    """

    adapted = True

    def __init__(self, pairs: Pairs, spread: float) -> None:
        super().__init__(pairs.size, spread)
        self.graph, self.passes, self._walk = pairs, 2 * (_STEPS + 1), _Walk(pairs)
        self._narrowing = 0.0

    def __matmul__(self, vector: Floats) -> Floats:
        image = self._walk.times_precision(vector)
        return self.ridge * (image + self._narrowing * self._walk.times_precision(image) if self._narrowing else image)

    def dense(self) -> Floats:
        walk = self._walk
        return self.ridge * (walk.precision + self._narrowing * walk.square if self._narrowing else walk.precision)

    def sparse(self) -> Any:
        return self.ridge * (1 + self._narrowing) * self._walk.laplacian.sparse()

    def noise(self, rng: np.random.Generator) -> Floats:
        """The Laplacian stands in for `G` in the linear term, which matters only where the two are in proportion."""
        walk, size = self._walk, len(self.diagonal)
        weights = _LINEAR * (_STEPS + 0.5) * walk.laplacian.weights
        noise = walk.laplacian.graph.net(np.sqrt(weights) * rng.standard_normal(len(weights)))
        noise += math.sqrt(1 - _LINEAR) * walk.contrast(rng.standard_normal(size))
        if self._narrowing:
            noise += math.sqrt(self._narrowing) * walk.times_precision(rng.standard_normal(size))
        return math.sqrt(self.ridge) * noise

    def log_volume(self, free: int) -> float:
        lost = np.log1p(self._narrowing * self._walk.eigenvalues).sum() if self._narrowing else 0.0
        return super().log_volume(free) - float(lost) / 2

    def with_true_spread(self, spread: float) -> Prior:
        """With `Q / T^2` the precision, a spread `t` below `T` adds `(t^-2 - T^-2) Q^2`.

        That draws together the items that meet, where `Q` is about 1, and leaves open the gaps between sets that
        seldom do: that each league is even says nothing of the gap between two.
        """
        other = self.widened(max(spread, self.spread))
        if spread < self.spread:
            other._narrowing, other.passes = (self.spread / spread) ** 2 - 1, 2 * self.passes
            other.diagonal = np.broadcast_to(spread**-2, len(self.diagonal))
        return other


class _Walk:
    """The random walk of `Relaxed`, which all its spreads share."""

    def __init__(self, pairs: Pairs) -> None:
        from scipy.sparse import csr_array, diags_array

        self.laplacian = mixing_laplacian(pairs)
        upper = pairs.matrix(self.laplacian.weights)
        self.inverse = 1 / np.where(self.laplacian.diagonal > 0, self.laplacian.diagonal, 1.0)
        self.step = csr_array(diags_array(self.inverse) @ (upper + upper.T))
        self.totals = self._smoothed(np.ones(pairs.size))

    def _smoothed(self, values: Floats) -> Floats:
        # Dividing by the degrees makes this symmetric, and counts a busy item no more than another.
        values = (values.T * self.inverse).T
        for _ in range(_STEPS):
            values = self.step @ values
        # A walk of a fixed length would reach only one side of a two-sided graph.
        return np.asarray((values + self.step @ values) / 2)

    def contrast(self, values: Floats) -> Floats:
        """`G` times a vector or a matrix."""
        return (values.T * self.totals).T - self._smoothed(values)

    def times_precision(self, vector: Floats) -> Floats:
        contrast = self.contrast(vector)
        return (1 - _LINEAR) * self.contrast(contrast) + _LINEAR * contrast

    @cached_property
    def precision(self) -> Floats:
        contrast = self.contrast(np.eye(len(self.totals)))
        return (1 - _LINEAR) * (contrast @ contrast.T) + _LINEAR * contrast

    @cached_property
    def square(self) -> Floats:
        return self.precision @ self.precision.T

    @cached_property
    def eigenvalues(self) -> Floats:
        return np.asarray(np.maximum(np.linalg.eigvalsh(self.precision), 0))
