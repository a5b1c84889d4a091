"""The penalised loss of a consensus, patterns and own tastes, and its minimum.

With `F[u,i] = s[i] + z[u] . v[i] + e[u,i]` on the cells that have votes, it is

    loss(F) + |e|^2 / (2 own_sd^2) + sum of ridge * x^2 / 2 over every entry x of s, z and v

The consensus is the first column of the items' factors, and the judges' first column stays at one.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pairrank.model.tastes.cells import CellLoss, Evaluation
from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.convergence import Convergence
from pairrank.numerics.lbfgs import descend
from pairrank.progress import announce

_ROUNDING = 1e-13
# The curvature that scales the steps is found anew after so many.
_STEPS_PER_SCALING = 25


class Point(NamedTuple):
    """The unknowns: factors with a row for each judge and for each item, and each cell's own taste."""

    judges: Floats
    items: Floats
    own: Floats


@dataclass(frozen=True, eq=False)
class Minimum:
    """Where the steps ended."""

    point: Point
    scores: Floats
    """Of each cell."""
    evaluation: Evaluation
    value: float
    step: float
    """The most that a Newton step in one unknown alone would move it."""
    iterations: int

    def then(self, later: "Minimum", tolerance: float) -> Convergence:
        """How this fit and one that built on it ended: as the worse of the two did."""
        step = max(self.step, later.step)
        return Convergence(step <= tolerance, max(self.iterations, later.iterations), "step", step, tolerance)


@dataclass(frozen=True, eq=False)
class Objective:
    """Factors that have no ridge are held fixed."""

    loss: CellLoss
    own_sd: float
    judge_ridge: Floats | None = None
    item_ridge: Floats | None = None
    added: Floats | float = 0.0
    """To the prior variance of each cell's own taste."""

    @property
    def own_variance(self) -> Floats | float:
        """That of the prior on each cell's own taste."""
        return self.own_sd**2 + self.added

    def minimise(self, point: Point, curvature: Floats, tolerance: float, max_iterations: int) -> Minimum:
        """By L-BFGS, from a point at which the loss has about this curvature in each cell."""
        done = 0
        while True:
            announce(f"Fitting tastes: step {done + 1:,}")
            steps = min(_STEPS_PER_SCALING, max_iterations - done)
            found = _Scaled(self, point, curvature).descend(tolerance, steps)
            point, curvature, done = found.point, found.evaluation.curvature, done + found.iterations
            if found.step <= tolerance or not found.iterations or done == max_iterations:
                return replace(found, iterations=done)


class _Scaled:
    """The objective in coordinates whose Hessian is nearly diagonal.

    Where a cell has many votes, its own taste undoes any move of the shared part `g`. So the unknown that stands for
    it is `e + k g`, where `k` is the share of a move that it would undo.
    """

    def __init__(self, objective: Objective, start: Point, curvature: Floats) -> None:
        self.objective, self.cells, self.has_own = objective, objective.loss.cells, bool(np.all(objective.own_variance))
        self.start = start if self.has_own else start._replace(own=np.broadcast_to(0.0, len(self.cells)))
        self.variance, self.shared = objective.own_variance, self.cells.products(start.judges, start.items)
        left = 1 / (1 + self.variance * curvature) if self.has_own else 1.0
        # One matrix takes each pass's residuals in turn: to make it anew costs a small problem more than the pass.
        self.undone, self.matrix = 1 - left, self.cells.matrix(curvature * left)
        self.transposed = self.matrix.T
        scales: list[Floats] = [np.zeros(0)]
        parts: list[Floats] = [np.zeros(0)]
        if objective.judge_ridge is not None:
            scales.append(
                (np.arange(start.judges.shape[1]) > 0) / (objective.judge_ridge + self.matrix @ start.items**2)
            )
            parts.append(start.judges)
        if objective.item_ridge is not None:
            scales.append(1 / (objective.item_ridge + self.transposed @ start.judges**2))
            parts.append(start.items)
        if self.has_own:
            scales.append(np.asarray(self.variance * left))
            parts.append(start.own + self.undone * self.shared)
        self.scale, self.first = np.concatenate(scales, axis=None), np.concatenate(parts, axis=None)

    def descend(self, tolerance: float, steps: int) -> Minimum:
        path = descend(self._at, self.first, *self._at(self.first), self.scale, _ROUNDING)
        found = self.latest
        while found.step > tolerance and found.iterations < steps and next(path, None) is not None:
            found = replace(self.latest, iterations=found.iterations + 1)
        return found

    def _at(self, unknowns: Floats) -> tuple[float, Floats]:
        objective, (judges, items, own), scores = self.objective, self.start, self.shared
        if objective.judge_ridge is not None:
            judges, unknowns = unknowns[: judges.size].reshape(judges.shape), unknowns[judges.size :]
            if objective.item_ridge is not None:
                items, unknowns = unknowns[: items.size].reshape(items.shape), unknowns[items.size :]
            scores = self.cells.products(judges, items)
        if self.has_own:
            own = unknowns - self.undone * scores
            scores = scores + own
        evaluation = objective.loss.at(scores)
        value, residuals, slopes = evaluation.loss, evaluation.residuals, [np.zeros(0)]
        if self.has_own:
            slopes = [residuals - own / self.variance]
            value, residuals = value + dot(own, own / self.variance) / 2, residuals - self.undone * slopes[0]
        self.matrix.data = self.transposed.data = residuals
        if objective.item_ridge is not None:
            prior = objective.item_ridge * items
            value += dot(prior.ravel(), items.ravel()) / 2
            slopes.insert(0, self.transposed @ judges - prior)
        if objective.judge_ridge is not None:
            prior = objective.judge_ridge * judges
            prior[:, 0] = 0.0
            value += dot(prior.ravel(), judges.ravel()) / 2
            slopes.insert(0, self.matrix @ items - prior)
        slope = np.concatenate(slopes, axis=None)
        step = float(np.abs(self.scale * slope).max(initial=0.0))
        self.latest = Minimum(Point(judges, items, own), scores, evaluation, value, step, 0)
        return value, slope
