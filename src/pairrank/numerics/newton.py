"""Newton's method, with conjugate gradients for each step and a backtracking line search.

SciPy's Newton-CG takes no preconditioner, and knows nothing of the constant that each group's scores may gain.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.convergence import Convergence
from pairrank.numerics.matrices import Matrix
from pairrank.progress import announce_error

# The logistic curvature changes by at most a factor of e^d over a distance d, so a Newton step that
# moves no log-odds by more than this is sure to lower a convex objective.
_SAFE_MOVE = 1.0
_LONGEST_MOVE = 8.0


Solver = Callable[[Floats, float], Floats]
"""Solves a linear system for a target, to a relative tolerance."""


class Derivatives(NamedTuple):
    """Of an objective, at one point."""

    gradient: Floats
    hessian: Matrix


class Objective(Protocol):
    """A smooth function of log-odds, which are linear in the unknowns."""

    @property
    def convex(self) -> bool:
        """Whether the Hessian is positive semidefinite everywhere."""

    def value(self, point: Floats) -> float:
        """The objective, up to a constant."""

    def derivatives(self, point: Floats, scratch: dict[str, Floats] | None = None) -> Derivatives:
        """They may be written into arrays that are kept in `scratch`, and so hold only until the next call with it."""

    def solver(self, hessian: Matrix) -> Solver:
        """Where the Hessian is not positive semidefinite, a solution must still lead downhill."""

    def move(self, step: Floats, enough: float) -> float:
        """The most that a step changes any log-odds. An upper bound will do where it is no more than `enough`."""


def minimise(
    objective: Objective, point: Floats, tolerance: float, max_iterations: int
) -> tuple[Floats, Matrix, Convergence]:
    """The minimum, the Hessian before the last step, and how the steps ended. The tolerance bounds that step."""
    scratch: dict[str, Floats] = {}
    derivatives, size, iterations = objective.derivatives(point, scratch), math.inf, 0
    while size > tolerance and iterations < max_iterations:
        iterations += 1
        announce_error(f"Fitting: Newton step {iterations}", size, tolerance)
        # Far from the minimum an exact step is wasted work.
        step = -objective.solver(derivatives.hessian)(derivatives.gradient, min(0.1, max(size, 1e-3)))
        size, move = float(np.abs(step).max()), objective.move(step, _LONGEST_MOVE)
        if size <= tolerance and move <= _SAFE_MOVE:
            point = point + step
        else:
            point, derivatives = _line_search(objective, point, step, move, scratch)
    return point, derivatives.hessian, Convergence(size <= tolerance, iterations, "step", size, tolerance)


def rough_step(objective: Objective, point: Floats) -> tuple[Floats, Matrix, float]:
    """One step, for an objective that is about to change: the new point, a Hessian and the squared decrement."""
    scratch: dict[str, Floats] = {}
    gradient, hessian = objective.derivatives(point, scratch)
    step = -objective.solver(hessian)(gradient, 0.1)
    decrement, move = -dot(step, gradient), objective.move(step, _LONGEST_MOVE)
    if objective.convex and move <= _SAFE_MOVE:
        return point + step, hessian, decrement
    point, derivatives = _line_search(objective, point, step, move, scratch)
    return point, derivatives.hessian, decrement


def _line_search(
    objective: Objective, point: Floats, step: Floats, move: float, scratch: dict[str, Floats]
) -> tuple[Floats, Derivatives]:
    """The point that is as far along the step as lowers the objective, and the derivatives there."""
    length, start = _LONGEST_MOVE / max(move, _LONGEST_MOVE), None
    while True:
        there = point + length * step
        derivatives = objective.derivatives(there, scratch)
        if objective.convex:
            # Where a convex objective still falls at the end of a step, it fell all the way.
            if length * move <= _SAFE_MOVE or dot(derivatives.gradient, step) <= 0:
                return there, derivatives
        else:
            start = objective.value(point) if start is None else start
            if not objective.value(there) > start + 1e-13 * (1 + abs(start)):
                return there, derivatives
        length /= 2
