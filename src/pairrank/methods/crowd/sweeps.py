"""Passes over the votes, shared among threads, for the factored solver."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pairrank.arrays import Floats
from pairrank.methods.crowd import kernels
from pairrank.methods.crowd.kernels import Unsigned
from pairrank.methods.crowd.problem import Problem
from pairrank.methods.laplacian import dot

# A block stays in the processor's cache from its margins, through NumPy's vectorised loss, to its gradient.
BLOCK_ROWS = 25_000


@dataclass(frozen=True, eq=False)
class _Block:
    """The rows of a run of judges."""

    judges: slice
    graph: tuple[Unsigned, Unsigned, Unsigned]
    """The kernels' `starts`, `winner` and `loser`."""
    weight: Floats
    forces: Floats


class Sweeps:
    """The loss at given factors, and products with the sparse matrix `A` of the point last evaluated.

    Each thread sums a fixed run of blocks into an array of its own, so no result depends on their timing.
    """

    def __init__(self, problem: Problem, pool: ThreadPoolExecutor) -> None:
        self.shape = problem.shape
        self._loss, self._pool = problem.loss, pool
        starts = np.searchsorted(problem.judge, np.arange(problem.shape[0] + 1, dtype=problem.judge.dtype))
        edges = np.unique([0, *problem.judge[BLOCK_ROWS::BLOCK_ROWS], problem.shape[0]])
        threads = min(processors(), len(edges) - 1)
        self._shares: list[list[_Block]] = [[] for _ in range(threads)]
        for first, last in pairwise(edges):
            rows = slice(starts[first], starts[last])
            graph = (
                (starts[first : last + 1] - rows.start).astype(np.uint64),
                problem.winner[rows].view(np.uint32),
                problem.loser[rows].view(np.uint32),
            )
            block = _Block(slice(first, last), graph, problem.weight[rows], np.empty(rows.stop - rows.start))
            self._shares[(rows.start + rows.stop) * threads // (2 * len(problem) + 1)].append(block)

    def evaluate(self, judges: Floats, items: Floats) -> tuple[float, Floats]:
        """Move to `F = judges @ items.T`. Gives its summed loss, and `A @ items` on top of `A' @ judges`."""
        forces = np.zeros((sum(self.shape), items.shape[1]))

        def visit(block: _Block, on_items: Floats) -> float:
            kernels.margins(*block.graph, judges[block.judges], items, block.forces)
            losses, pulls = self._loss.at(block.forces)
            np.multiply(block.weight, pulls, out=block.forces)
            kernels.to_judges(*block.graph, block.forces, -1.0, items, forces[block.judges])
            kernels.to_items(*block.graph, block.forces, -1.0, judges[block.judges], on_items)
            return dot(block.weight, losses)

        total, forces[len(judges) :] = self._sweep(visit, items.shape)
        return total, forces

    def curvatures(self, judges: Floats, items: Floats) -> Floats:
        """About the summed loss's second derivative in each entry of `judges`, on top of that for `items`."""
        curvatures = np.zeros((sum(self.shape), items.shape[1]))
        item_squares = items**2

        def visit(block: _Block, on_items: Floats) -> None:
            bends = block.weight * self._loss.curvature(block.forces / block.weight)
            kernels.to_judges(*block.graph, bends, 1.0, item_squares, curvatures[block.judges])
            kernels.to_items(*block.graph, bends, 1.0, judges[block.judges] ** 2, on_items)

        curvatures[len(judges) :] = self._sweep(visit, items.shape)[1]
        return curvatures

    def dual(self, share: float) -> float:
        """The summed dual loss of the pulls times `share`."""

        def visit(block: _Block, _: Floats) -> float:
            return dot(block.weight, self._loss.dual(share * block.forces / block.weight))

        return self._sweep(visit, (0,))[0]

    def to_judges(self, items: Floats) -> Floats:
        """`A @ items`."""
        product = np.zeros((self.shape[0], items.shape[1]))

        def visit(block: _Block, _: Floats) -> None:
            kernels.to_judges(*block.graph, block.forces, -1.0, items, product[block.judges])

        self._sweep(visit, (0,))
        return product

    def to_items(self, judges: Floats) -> Floats:
        """`A' @ judges`."""

        def visit(block: _Block, on_items: Floats) -> None:
            kernels.to_items(*block.graph, block.forces, -1.0, judges[block.judges], on_items)

        return self._sweep(visit, (self.shape[1], judges.shape[1]))[1]

    def round_trip(self, vector: Floats) -> Floats:
        """`A' A vector`."""

        def visit(block: _Block, on_items: Floats) -> None:
            kernels.round_trip(*block.graph, block.forces, vector, on_items)

        return self._sweep(visit, vector.shape)[1]

    def _sweep(
        self, visit: Callable[[_Block, Floats], float | None], shape: tuple[int, ...]
    ) -> tuple[float, Floats]:
        """Visit every block. Gives the sum of what the visits return, and of what they add to their array."""

        def work(blocks: list[_Block]) -> tuple[float, Floats]:
            on_items = np.zeros(shape)
            return sum(visit(block, on_items) or 0.0 for block in blocks), on_items

        others = [self._pool.submit(work, share) for share in self._shares[1:]]
        total, on_items = work(self._shares[0])
        for part, more in (other.result() for other in others):
            total += part
            on_items += more
        return total, on_items


def processors() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
