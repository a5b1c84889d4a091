"""Passes over the votes, shared among threads, for the factored solver."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from pairrank.methods.crowd import passes
from pairrank.methods.crowd.passes import Rows, padded
from pairrank.methods.crowd.problem import Problem
from pairrank.numerics.arrays import Floats
from pairrank.numerics.cores import in_threads, processors

# A block stays in the processor's cache from its margins, through NumPy's vectorised loss, to its gradient.
BLOCK_ROWS = 50_000

PLAIN_ROWS = 40_000
"""Up to here, the passes in NumPy finish before Numba would have compiled its own."""


@dataclass(frozen=True, eq=False)
class _Block:
    """The rows of a run of judges."""

    judges: slice
    votes: Rows
    weight: Floats
    residuals: Floats

    def weighed(self, values: Floats) -> float:
        """The weighted sum, in double precision."""
        return float((self.weight * values).sum(dtype=np.float64))


class Sweeps:
    """The loss at given factors, and products with the sparse matrix `A` of the point last evaluated.

    Each thread sums a fixed run of blocks into a table of its own, so no result depends on their timing.
    """

    def __init__(self, problem: Problem, penalty: float, tolerance: float) -> None:
        self.shape, self._loss = problem.shape, problem.loss
        self._passes: ModuleType = passes
        self.dtype: type[np.floating[Any]] = np.float64
        """The precision of the passes, and of the tables that `evaluate` and `curvatures` give."""
        if len(problem) > PLAIN_ROWS:
            from pairrank.methods.crowd import kernels

            self._passes = kernels
            if _single_suffices(problem, penalty, tolerance):
                self.dtype = np.float32
        self.rounding = 20 * float(np.finfo(self.dtype).eps)
        """The relative error to allow for in a pass."""
        starts = np.searchsorted(problem.judge, np.arange(problem.shape[0] + 1, dtype=problem.judge.dtype))
        edges = np.unique([0, *problem.judge[BLOCK_ROWS::BLOCK_ROWS], problem.shape[0]])
        threads = min(processors(), len(edges) - 1)
        self._shares: list[list[_Block]] = [[] for _ in range(threads)]
        for first, last in pairwise(edges):
            rows = slice(starts[first], starts[last])
            votes = (
                (starts[first : last + 1] - rows.start).astype(np.uint64),
                problem.winner[rows].view(np.uint32),
                problem.loser[rows].view(np.uint32),
            )
            weight: Floats = problem.weight[rows].astype(self.dtype, copy=False)
            block = _Block(slice(first, last), votes, weight, np.empty_like(weight))
            self._shares[(rows.start + rows.stop) * threads // (2 * len(problem) + 1)].append(block)

    def evaluate(self, judges: Floats, items: Floats) -> tuple[float, Floats]:
        """Move to `F = judges @ items.T`. Gives its summed loss, and `A @ items` on top of `A' @ judges`."""
        width, item_table = items.shape[1], self._table(items)
        residuals = np.empty((sum(self.shape), width), self.dtype)

        def visit(block: _Block, on_items: Floats) -> float:
            judge_table = self._table(judges[block.judges])
            self._passes.margins(block.votes, judge_table, item_table, block.residuals)
            losses, multipliers = self._loss.at(block.residuals)
            np.multiply(block.weight, multipliers, out=block.residuals)
            residuals[block.judges] = self._to_judges(block, block.residuals, -1, item_table)[:, :width]
            self._passes.to_items(block.votes, block.residuals, -1, judge_table, on_items)
            return block.weighed(losses)

        total, residuals[len(judges) :] = self._onto_items(visit, width)
        return total, residuals

    def curvatures(self, judges: Floats, items: Floats) -> Floats:
        """About the summed loss's second derivative in each entry of `judges`, on top of that for `items`."""
        width, item_squares = items.shape[1], self._table(items**2)
        curvatures = np.empty((sum(self.shape), width), self.dtype)

        def visit(block: _Block, on_items: Floats) -> None:
            second_derivatives = block.weight * self._loss.curvature(block.residuals / block.weight)
            curvatures[block.judges] = self._to_judges(block, second_derivatives, 1, item_squares)[:, :width]
            self._passes.to_items(block.votes, second_derivatives, 1, self._table(judges[block.judges] ** 2), on_items)

        curvatures[len(judges) :] = self._onto_items(visit, width)[1]
        return curvatures

    def dual(self, share: float) -> float:
        """The summed dual loss of the multipliers times `share`."""

        def work(blocks: list[_Block]) -> float:
            return sum(block.weighed(self._loss.dual(share * block.residuals / block.weight)) for block in blocks)

        return sum(in_threads(work, self._shares))

    def to_judges(self, items: Floats) -> Floats:
        """`A @ items`."""
        width, table = items.shape[1], self._table(items)
        product = np.empty((self.shape[0], width), self.dtype)

        def work(blocks: list[_Block]) -> None:
            for block in blocks:
                product[block.judges] = self._to_judges(block, block.residuals, -1, table)[:, :width]

        in_threads(work, self._shares)
        return product

    def to_items(self, judges: Floats) -> Floats:
        """`A' @ judges`."""

        def visit(block: _Block, on_items: Floats) -> None:
            self._passes.to_items(block.votes, block.residuals, -1, self._table(judges[block.judges]), on_items)

        return self._onto_items(visit, judges.shape[1])[1]

    def round_trip(self, vector: Floats) -> Floats:
        """`A' A vector`, in double precision."""

        def work(blocks: list[_Block]) -> Floats:
            image = np.zeros(len(vector))
            for block in blocks:
                self._passes.round_trip(block.votes, block.residuals, vector, image)
            return image

        return np.asarray(sum(in_threads(work, self._shares)))

    def _to_judges(self, block: _Block, residuals: Floats, sign: int, items: Floats) -> Floats:
        product = self._zeros(block.judges.stop - block.judges.start, items.shape[1])
        self._passes.to_judges(block.votes, residuals, sign, items, product)
        return product

    def _zeros(self, rows: int, columns: int) -> Floats:
        return np.zeros((rows, columns)) if self._passes is passes else padded(rows, columns, self.dtype)

    def _table(self, values: Floats) -> Floats:
        table = self._zeros(*values.shape)
        table[:, : values.shape[1]] = values
        return table

    def _onto_items(self, visit: Callable[[_Block, Floats], float | None], width: int) -> tuple[float, Floats]:
        """Visit every block. Gives the sum of what the visits return, and of what they add to the items."""

        def work(blocks: list[_Block]) -> tuple[float, Floats]:
            on_items = self._zeros(self.shape[1], width)
            return sum(visit(block, on_items) or 0.0 for block in blocks), on_items[:, :width]

        totals, tables = zip(*in_threads(work, self._shares), strict=True)
        return sum(totals), sum(tables[1:], tables[0])


def _single_suffices(problem: Problem, penalty: float, tolerance: float) -> bool:
    """Whether single precision, which halves the memory that each step reads, has the digits and the range."""
    scales = problem.ridge or 1.0, 1.0 if math.isinf(penalty) else penalty, problem.weight.max()
    return tolerance >= 1e-4 and all(1e-3 <= scale <= 1e4 for scale in scales)
