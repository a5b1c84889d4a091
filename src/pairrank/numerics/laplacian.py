"""Linear systems on the graph of pairs."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pairrank.numerics.arrays import Floats
from pairrank.numerics.graph import Graph
from pairrank.numerics.passes import product_with

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DENSE_ITEMS = 150
"""Up to here, factoring the whole matrix is faster than iterating."""

# Conjugate gradients need tens of steps on a well-mixed graph, and as many as there are items on a chain.
PATIENCE = 100
_FACTOR_WORK = 2e10


class Laplacian:
    """`L + ridge I`, where `x' L x` is the sum over pairs of `weight (x[first] - x[second])^2`."""

    def __init__(self, pairs: Graph, weights: Floats, ridge: float = 0.0, degrees: Floats | None = None) -> None:
        """`degrees`, the sum of each item's weights, may be given where it is known."""
        self.pairs, self.weights, self.ridge = pairs, weights, ridge
        self.diagonal = (pairs.per_item(weights, weights) if degrees is None else degrees) + ridge

    def __matmul__(self, vector: Floats) -> Floats:
        image = self._neighbours(vector)
        return np.subtract(self.diagonal * vector, image, out=image)

    @cached_property
    def _neighbours(self) -> Callable[[Floats], Floats]:
        return product_with(self.pairs, self.weights, 1)

    def dense(self) -> Floats:
        """The whole matrix."""
        matrix = np.zeros((self.pairs.size, self.pairs.size))
        matrix[self.pairs.first, self.pairs.second] = -self.weights
        matrix += matrix.T
        np.fill_diagonal(matrix, self.diagonal)
        return matrix

    def solve(self, target: Floats, tolerance: float, max_iterations: int = 10_000) -> tuple[Floats, int]:
        """The solution for a target that sums to zero in each group, and the iterations that it took.

        The solution sums to zero in each group too. `tolerance` bounds the residual, relative to the target.
        """
        if self.pairs.size <= DENSE_ITEMS:
            # Raising the curvature of each group's mean makes the matrix regular and leaves the solution alone.
            groups = self.pairs.groups
            lift = (groups[:, None] == groups) * (np.maximum(self.diagonal.mean(), 1.0) / self.pairs.size)
            return np.linalg.solve(self.dense() + lift, target), 1
        solution, iterations = self._conjugate_gradients(target, tolerance, max_iterations)
        return self.pairs.centred(solution), iterations

    def _conjugate_gradients(self, target: Floats, tolerance: float, max_iterations: int) -> tuple[Floats, int]:
        inverse = 1 / np.where(self.diagonal > 0, self.diagonal, 1.0)
        solution, residual = np.zeros_like(target), self.pairs.centred(target)
        direction = inverse * residual
        energy = dot(residual, direction)
        goal = tolerance**2 * dot(residual, residual)
        for iteration in range(max_iterations):
            if dot(residual, residual) <= goal:
                return solution, iteration
            if iteration == PATIENCE and self._direct is not None:
                return self._direct(target), iteration + 1
            image = self @ direction
            curvature = dot(direction, image)
            if curvature <= 0:  # Only rounding is left.
                return solution, iteration
            residual -= np.multiply(image, energy / curvature, out=image)
            solution += np.multiply(direction, energy / curvature, out=image)
            scaled = np.multiply(inverse, residual, out=image)
            previous, energy = energy, dot(residual, scaled)
            direction *= energy / previous
            direction += scaled
        return solution, max_iterations

    @cached_property
    def _direct(self) -> Callable[[Floats], Floats] | None:
        from scipy.sparse import csr_array, diags_array

        diagonal = self.diagonal.copy()
        if not self.ridge:
            # Tying one item of each group to zero picks one of the solutions, which differ by a constant.
            diagonal[np.unique(self.pairs.groups, return_index=True)[1]] += 1.0
        upper = self.pairs.matrix(self.weights)
        return factor_if_thin(csr_array(diags_array(diagonal) - upper - upper.T))


def factor_if_thin(matrix: "csr_array") -> Callable[[Floats], Floats] | None:
    """A direct solver for a regular matrix that needs no pivoting, or None where it costs too much.

    The graphs on which iterations crawl (chains, rings, ladders) are the ones whose factors stay sparse.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    pattern = csr_array(abs(matrix) + abs(matrix.T))
    order = reverse_cuthill_mckee(pattern, symmetric_mode=True)
    back = np.argsort(order)
    widths = back - np.minimum.reduceat(back[pattern.indices], pattern.indptr[:-1])
    if np.square(widths, dtype=np.float64).sum() > _FACTOR_WORK:
        return None
    factors = splu(matrix[order][:, order].tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0.0)
    return lambda target: factors.solve(target[order])[back]


def dot(first: Floats, second: Floats) -> float:
    """The inner product, without waking the threads of BLAS, which would then spin beside our own."""
    return float(np.einsum("i,i", first, second))
