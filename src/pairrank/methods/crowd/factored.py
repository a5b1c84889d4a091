"""The solver for large problems, which never forms judges x items.

The trace norm of `L` is the least `(|U|^2 + |V|^2) / 2` over all `U V' = L`, so with enough columns the smooth
objective in `U` and `V` has the same optimum. Each round descends on it, drops the patterns that are
fading, and asks for the certificate. Where `A` has singular values above the penalty in new directions,
those directions become new patterns.

Noise puts a crowd of singular values just above the penalty. Their patterns hardly lower the objective, but
scaling the multipliers by `1 - e` to cover them opens a gap in proportion to `e`. The optimum for a penalty that is
higher by that share needs none of those patterns, and under the logistic loss its scaled multipliers leave a gap of
only about `e^2`. So the rounds work at a raised penalty, as far as the tolerance affords. A last round at the
true one then lowers the objective, under the same bound.
"""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from pairrank.methods.crowd.passes import LANES
from pairrank.methods.crowd.problem import TIGHT, Certified, Effort, Problem, feasible_share
from pairrank.methods.crowd.spectrum import norm_bounds, patterns_above
from pairrank.methods.crowd.sweeps import Sweeps
from pairrank.model.tastes.factors import Factors
from pairrank.numerics.arrays import Bools, Floats
from pairrank.numerics.cores import quiet_blas
from pairrank.numerics.lbfgs import descend
from pairrank.numerics.tall import column_dots, cross
from pairrank.progress import announce_error

_SHORTEST_ROUND = 8
_LONGEST_ROUND = 100
_LAST_ROUND = 3

_IDLE_ROUNDS = 5
_POLISH_WORK = 2e6
_HIGHEST_RAISE = 0.05
# Shares of the tolerance: what the raised penalty may cost, and what must be met before the norm's upper
# bound is worth closing in on.
_FOR_THE_RAISE = 0.4
_PROMISING = 0.9


def solve(problem: Problem, penalty: float, effort: Effort, start: Factors | None = None) -> Certified:
    """Go round until the gap is within the tolerance, or the iterations, the patterns or the digits run out."""
    free_steps = _POLISH_WORK / (len(problem) + 1000) if effort.polish and len(problem) < 5000 else 0
    with quiet_blas:
        sweeps = Sweeps(problem, penalty, TIGHT if free_steps else effort.tolerance)
        state = _State(problem, penalty, sweeps, np.random.default_rng(effort.seed))
        state.move_to(start or problem.origin())
        steps, iterations, idle, gap = _SHORTEST_ROUND, 0, 0, 1.0
        while idle < _IDLE_ROUNDS:
            status = f"Crowdranking: step {iterations}, rank {state.factors.rank}, duality gap {gap:.1e}"
            announce_error(status, gap, effort.tolerance)
            goal = min(effort.tolerance, TIGHT) if iterations < free_steps else effort.tolerance
            state.limit_raise(goal)
            taken = state.descend(min(steps, effort.max_iterations - iterations))
            iterations += max(taken, 1)
            fit, reached = state.certify(goal, iterations)
            if fit.gap <= goal or iterations >= effort.max_iterations:
                break
            idle = idle + 1 if taken < steps and fit.gap > gap / 2 else 0
            if idle > 1 and state.sweeps.dtype is np.float32:  # Double precision may still see the way down.
                state.sweeps, idle = Sweeps(problem, penalty, TIGHT), 0
                state.move_to(state.factors)
            gap, steps = fit.gap, min(steps * 5 // 4, _LONGEST_ROUND)
            if state.lacks_patterns(reached):
                if state.factors.rank >= effort.max_rank:
                    fit = replace(fit, crowded=True)
                    break
                if state.grow(reached, effort.max_rank):
                    steps = max(steps // 2, _SHORTEST_ROUND)
        return state.finish(fit, min(_LAST_ROUND, effort.max_iterations - iterations)) if effort.polish else fit


class _State:
    """Factors, and what one pass over the votes says about them.

    The passes see one table, the judges' rows on top of the items'. A consensus is its first column, in
    which every judge has a fixed 1.
    """

    def __init__(self, problem: Problem, penalty: float, sweeps: Sweeps, rng: np.random.Generator) -> None:
        self.problem, self.penalty, self.sweeps, self.rng = problem, penalty, sweeps, rng
        self.raise_by = _HIGHEST_RAISE
        self.judges = problem.shape[0]
        self.shared = int(problem.ridge is not None)

    @property
    def level(self) -> float:
        """The raised penalty, at which the steps are taken."""
        return self.penalty * (1 + self.raise_by)

    def move_to(self, factors: Factors) -> None:
        """Evaluate the factors, rounded to the precision of the passes."""
        self.table = np.empty((sum(self.problem.shape), self.shared + factors.rank), self.sweeps.dtype)
        judges, items = self._sides(self.table)
        judges[:, : self.shared], judges[:, self.shared :] = 1.0, factors.judges
        items[:, : self.shared], items[:, self.shared :] = factors.consensus[:, None], factors.items
        consensus = items[:, 0].astype(np.float64) if self.shared else factors.consensus
        self.factors = Factors(consensus, judges[:, self.shared :], items[:, self.shared :])
        self.total_loss, self.residuals = self.sweeps.evaluate(judges, items)
        self.curvatures = self.sweeps.curvatures(judges, items)

    def limit_raise(self, goal: float) -> None:
        """Lower the raise until scaling the multipliers back by it opens only its share of the gap.

        With `z` the margins, that is the sum of `loss(z) + a z - dual(a)` over the scaled multipliers `a`.
        """
        along = float(column_dots(self.residuals[self.judges :], self.table[self.judges :]).sum())
        allowed = _FOR_THE_RAISE * max(goal, TIGHT) * self._objective()
        self.raise_by = min(self.raise_by, math.sqrt(goal))
        while self.raise_by > goal and not math.isinf(self.penalty):
            share = 1 / (1 + self.raise_by)
            if self.total_loss + share * along - self.sweeps.dual(share) <= allowed:
                break
            self.raise_by *= 0.8

    def descend(self, steps: int) -> int:
        """Take up to that many steps and tidy the factors. Gives the number taken."""
        if not self.table.size:
            return 0
        factors, taken = self._descended(steps)
        self.move_to(factors)
        lasting = self._lasting()
        if not lasting.all():
            factors = self.factors
            self.move_to(Factors(factors.consensus, factors.judges[:, lasting], factors.items[:, lasting]))
        return taken

    def certify(self, goal: float, iterations: int) -> tuple[Certified, float]:
        """The fit, and a value that the norm of `A` reaches.

        The norm is pinned down only as far as it takes to tell whether the gap is within the goal.
        """
        objective = self._objective()

        def given(norm: float) -> Certified:
            share = feasible_share(self.penalty, norm)
            item_residuals = share * self.residuals[self.judges :, : self.shared].astype(np.float64).ravel()
            bound = self.problem.bound(self.sweeps.dual(share), item_residuals)
            return Certified(self.factors, objective, bound - self.sweeps.rounding * objective, norm, iterations)

        for lower, upper in norm_bounds(self.sweeps, self.rng):
            fit = given(upper)
            if fit.gap <= goal:
                # Without tastes the gap says nothing about the norm, which tells where they would begin.
                if not math.isinf(self.penalty) or upper <= 1.05 * lower:
                    break
            elif given(lower).gap > _PROMISING * goal:
                break
        return fit, lower

    def lacks_patterns(self, norm: float) -> bool:
        """Whether `A` exceeds the level by clearly more than it does along the present patterns."""
        within = self.level
        if self.factors.rank:
            roots = np.sqrt(self.factors.strengths)
            for side in self._sides(self.residuals[:, self.shared :]):
                within = max(within, math.sqrt(np.linalg.eigvalsh(cross(side, side) / roots / roots[:, None])[-1]))
        return norm > self.level and norm - within > within - self.level

    def grow(self, norm: float, max_rank: int) -> bool:
        """Add patterns, each at the strength that a Newton step gives it. Says whether there were any."""
        factors = self.factors
        # About twice the rank, in whole lanes.
        width = LANES * math.ceil((self.shared + 2 * factors.rank + 1) / LANES)
        number = min(width - self.shared, max_rank) - factors.rank
        known = factors.items / np.sqrt(factors.strengths)
        judges, values, items = patterns_above(self.sweeps, self.level, norm, known, number, self.rng)
        if not len(values):
            return False
        curvatures = column_dots(self.sweeps.curvatures(judges, items)[self.judges :], items**2)
        roots = np.sqrt((values - self.level) / curvatures)
        judges, items = np.hstack([factors.judges, judges * roots]), np.hstack([factors.items, items * roots])
        self.move_to(Factors(factors.consensus, judges, items))
        return True

    def finish(self, fit: Certified, steps: int) -> Certified:
        """The fit after up to that many steps at the true penalty. Its bound holds whatever the factors."""
        if not self.factors.rank or not steps:
            return fit
        self.raise_by = 0.0
        taken = self.descend(steps)
        last = replace(fit, factors=self.factors, objective=self._objective(), iterations=fit.iterations + taken)
        return last if last.objective < fit.objective else fit

    def _objective(self) -> float:
        return self.problem.objective(self.penalty, self.factors, self.total_loss)

    def _descended(self, steps: int) -> tuple[Factors, int]:
        """The tidied factors after up to that many steps on the smooth objective, and the number taken."""
        ridges = np.array([self.problem.ridge] * self.shared + [self.level] * self.factors.rank, self.table.dtype)

        def smooth(table: Floats, total_loss: float, residuals: Floats) -> tuple[float, Floats]:
            """The objective and its negative gradient."""
            ridge_gradient = table * ridges
            ridge_gradient[: self.judges, : self.shared] = 0.0
            value = total_loss + float(column_dots(ridge_gradient, table).sum()) / 2
            return value, np.subtract(residuals, ridge_gradient, out=ridge_gradient).ravel()

        def evaluate(point: Floats) -> tuple[float, Floats]:
            table = point.reshape(self.table.shape)
            return smooth(table, *self.sweeps.evaluate(*self._sides(table)))

        scale = 1 / (self.curvatures + ridges)
        scale[: self.judges, : self.shared] = 0.0
        point: Floats = self.table.ravel()
        path = descend(
            evaluate, point, *smooth(self.table, self.total_loss, self.residuals), scale.ravel(), self.sweeps.rounding
        )
        taken = 0
        del self.residuals, self.curvatures  # Stale after one step, and the steps need the memory.
        for lower in islice(path, steps):
            point, taken = lower, taken + 1
        del path
        return self._tidied(point.reshape(self.table.shape)), taken

    def _lasting(self) -> Bools:
        """Which patterns keep some strength after a Newton step on that strength alone."""
        items, strengths = self.factors.items, self.factors.strengths
        support = column_dots(self.residuals[self.judges :, self.shared :], items) / strengths
        curvatures = column_dots(self.curvatures[self.judges :, self.shared :], items**2) / strengths
        return curvatures + support > self.level

    def _tidied(self, table: Floats) -> Factors:
        """The table's factors, centred and balanced, which changes no margin and can only lower the objective."""
        judges, items = self._sides(table)
        items = np.column_stack([self.problem.votes.pairs.centred(column) for column in items.T])
        consensus = items[:, 0] if self.shared else self.factors.consensus
        return Factors(consensus, judges[:, self.shared :], items[:, self.shared :]).balanced()

    def _sides(self, table: Floats) -> tuple[Floats, Floats]:
        return table[: self.judges], table[self.judges :]
