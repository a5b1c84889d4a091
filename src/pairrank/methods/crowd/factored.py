"""The solver for large problems, which never forms judges x items.

The trace norm of `L` is the least `(|U|^2 + |V|^2) / 2` over all `U V' = L`, so with enough columns the smooth
objective in `U` and `V` has the same optimum. Each round descends on it, drops the patterns that are
fading, and asks for the certificate. Where `A` has singular values above the penalty in new directions,
those directions become new patterns.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np

from pairrank.arrays import Bools, Floats
from pairrank.methods.crowd.factors import Factors
from pairrank.methods.crowd.lbfgs import descend
from pairrank.methods.crowd.problem import TIGHT, Effort, Fit, Problem, feasible_share
from pairrank.methods.crowd.spectrum import norm_bounds, patterns_above
from pairrank.methods.crowd.sweeps import Sweeps, processors
from pairrank.methods.crowd.tall import column_dots, cross
from pairrank.methods.laplacian import dot
from pairrank.progress import announce

_FIRST_PATTERNS = 16
_SHORTEST_ROUND = 6
_LONGEST_ROUND = 100
_POLISH_WORK = 2e6
_IDLE_ROUNDS = 5


def solve(problem: Problem, penalty: float, effort: Effort, start: Factors | None = None) -> Fit:
    """Go round until the gap is within the tolerance, or the iterations, the patterns or the digits run out."""
    rng = np.random.default_rng(effort.seed)
    free_steps = _POLISH_WORK / (len(problem) + 1000) if effort.polish and len(problem) < 5000 else 0
    with ThreadPoolExecutor(processors()) as pool:
        state = _State(problem, penalty, Sweeps(problem, TIGHT if free_steps else effort.tolerance, pool))
        state.move_to(start or problem.origin())
        steps, iterations, idle, gap = _SHORTEST_ROUND, 0, 0, 1.0
        while idle < _IDLE_ROUNDS:
            announce(f"Crowdranking: step {iterations}, rank {state.factors.rank}, duality gap {gap:.1e}")
            taken = state.descend(min(steps, effort.max_iterations - iterations))
            iterations += max(taken, 1)
            goal = min(effort.tolerance, TIGHT) if iterations < free_steps else effort.tolerance
            fit, reached = state.certify(goal, iterations, rng)
            if fit.gap <= goal or iterations >= effort.max_iterations:
                break
            idle = idle + 1 if taken < steps and fit.gap > gap / 2 else 0
            gap, steps = fit.gap, min(steps * 3 // 2, _LONGEST_ROUND)
            if state.lacks_patterns(reached):
                rank = state.factors.rank
                if rank >= effort.max_rank:
                    return replace(fit, crowded=True)
                if state.grow(reached, min(max(rank, _FIRST_PATTERNS), effort.max_rank - rank), rng):
                    steps = max(steps // 2, _SHORTEST_ROUND)
    return fit


class _State:
    """Factors, and what one pass over the votes says about them.

    The passes see one table, the judges' rows on top of the items'. A consensus is its first column, in
    which every judge has a fixed 1.
    """

    def __init__(self, problem: Problem, penalty: float, sweeps: Sweeps) -> None:
        self.problem, self.penalty, self.sweeps = problem, penalty, sweeps
        self.judges = problem.shape[0]
        self.shared = int(problem.ridge is not None)

    def move_to(self, factors: Factors) -> None:
        """Evaluate the factors."""
        self.factors = factors
        self.table = np.empty((sum(self.problem.shape), self.shared + factors.rank))
        self.table[:, : self.shared] = np.concatenate([np.ones(self.judges), factors.consensus])[:, None]
        self.table[:, self.shared :] = np.concatenate([factors.judges, factors.items])
        self.ridges = np.array([self.problem.ridge] * self.shared + [self.penalty] * factors.rank)
        self.total_loss, self.forces = self.sweeps.evaluate(*self._sides(self.table))
        self.curvatures = self.sweeps.curvatures(*self._sides(self.table))

    def descend(self, steps: int) -> int:
        """Take up to that many steps and tidy the factors. Gives the number taken."""
        if not self.table.size:
            return 0
        scale = 1 / (self.curvatures + self.ridges)
        scale[: self.judges, : self.shared] = 0.0
        point, taken = self.table.ravel(), 0
        first = self._smooth(self.table, self.total_loss, self.forces)
        for lower in islice(descend(self._evaluate, point, *first, scale.ravel(), self.sweeps.rounding), steps):
            point, taken = lower, taken + 1
        self.move_to(self._tidied(point.reshape(self.table.shape)))
        lasting = self._lasting()
        if not lasting.all():
            factors = self.factors
            self.move_to(Factors(factors.consensus, factors.judges[:, lasting], factors.items[:, lasting]))
        return taken

    def certify(self, goal: float, iterations: int, rng: np.random.Generator) -> tuple[Fit, float]:
        """The fit, and a value that the norm of `A` reaches.

        The norm is pinned down only as far as it takes to tell whether the gap is within the goal.
        """
        problem, penalty = self.problem, self.penalty
        objective = problem.objective(penalty, self.factors, self.total_loss)
        # Scaling the pulls by 1 - e costs the dual about e times the penalty term, and e^2 times the loss.
        room = goal - (1 - self._bound(1.0) / objective)
        penalty_term = penalty * self.factors.strengths.sum() if self.factors.rank else 0.0
        slack = room / (penalty_term / objective + 2 * math.sqrt(goal))
        for lower, upper in norm_bounds(self.sweeps, rng):
            enough = 1.02 * lower if math.isinf(penalty) else penalty * (1 + 0.9 * slack)
            if slack <= 0 or upper <= enough or lower > penalty * (1 + 0.6 * slack):
                break
        return Fit(self.factors, objective, self._bound(feasible_share(penalty, upper)), upper, iterations), lower

    def lacks_patterns(self, norm: float) -> bool:
        """Whether `A` exceeds the penalty by clearly more than it does along the present patterns."""
        within = self.penalty
        if self.factors.rank:
            for side in self._sides(self.forces[:, self.shared :] / np.sqrt(self.factors.strengths)):
                within = max(within, math.sqrt(np.linalg.eigvalsh(cross(side, side))[-1]))
        return norm > self.penalty and norm - within > within - self.penalty

    def grow(self, norm: float, number: int, rng: np.random.Generator) -> bool:
        """Add up to that many patterns, each at the strength that a Newton step gives it. Says if any were."""
        factors = self.factors
        known = factors.items / np.sqrt(factors.strengths)
        judges, values, items = patterns_above(self.sweeps, self.penalty, norm, known, number, rng)
        if not len(values):
            return False
        bends = column_dots(self.sweeps.curvatures(judges, items)[self.judges :], items**2)
        roots = np.sqrt((values - self.penalty) / bends)
        judges, items = np.hstack([factors.judges, judges * roots]), np.hstack([factors.items, items * roots])
        self.move_to(Factors(factors.consensus, judges, items))
        return True

    def _lasting(self) -> Bools:
        """Which patterns keep some strength after a Newton step on that strength alone."""
        items, strengths = self.factors.items, self.factors.strengths
        support = column_dots(self.forces[self.judges :, self.shared :], items) / strengths
        bends = column_dots(self.curvatures[self.judges :, self.shared :], items**2) / strengths
        return bends + support > self.penalty

    def _tidied(self, table: Floats) -> Factors:
        """The table's factors, centred and balanced, which changes no margin and can only lower the objective."""
        judges, items = self._sides(table)
        items = np.column_stack([self.problem.votes.pairs.centred(column) for column in items.T])
        consensus = items[:, 0] if self.shared else self.factors.consensus
        return Factors(consensus, judges[:, self.shared :], items[:, self.shared :]).balanced()

    def _bound(self, share: float) -> float:
        item_forces = self.forces[self.judges :, : self.shared].ravel()
        return self.problem.bound(self.sweeps.dual(share), share * item_forces)

    def _evaluate(self, point: Floats) -> tuple[float, Floats]:
        table = point.reshape(self.table.shape)
        return self._smooth(table, *self.sweeps.evaluate(*self._sides(table)))

    def _smooth(self, table: Floats, total_loss: float, forces: Floats) -> tuple[float, Floats]:
        """The smooth objective and its negative gradient."""
        restraint = table * self.ridges
        restraint[: self.judges, : self.shared] = 0.0
        return total_loss + dot(restraint.ravel(), table.ravel()) / 2, (forces - restraint).ravel()

    def _sides(self, table: Floats) -> tuple[Floats, Floats]:
        return table[: self.judges], table[self.judges :]
