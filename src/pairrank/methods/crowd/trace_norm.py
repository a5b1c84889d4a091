"""Crowdranking by the trace norm: the way from votes through a solver to a solution."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from pairrank.errors import RankingWarning
from pairrank.methods.crowd import dense, factored
from pairrank.methods.crowd.penalty import PATH_RATIO, choose
from pairrank.methods.crowd.problem import Certified, Effort, Problem, Solver
from pairrank.methods.crowd.solution import CrowdSolution
from pairrank.model.tastes.factors import Factors
from pairrank.model.tastes.judges import Settings
from pairrank.model.tastes.losses import LOSSES
from pairrank.numerics.arrays import dot
from pairrank.numerics.convergence import Convergence
from pairrank.options import option
from pairrank.results.tastes import Tastes

DENSE_WORK = 3e7
"""Up to this much work a step, the dense solver is the faster."""

# Both solvers treat alike the items that the votes do not tell apart, so only rounding parts their scores.
_PRECISION = {"float64": 1e-8, "float32": 2e-6}


def fit_trace_norm(problem: Problem, given: float | Literal["auto"] | None, effort: Effort) -> CrowdSolution:
    """The fit at a penalty that is given, or chosen on held-out votes. None asks for the least taste."""
    solve, warnings = solver_for(problem) if len(problem) else _without_votes, []
    if given == "auto":
        choice = choose(problem, solve, effort)
        given = choice.penalty
        if choice.cut_short:
            message = (
                "Held-out votes favour a smaller penalty than the one chosen, but its trial ran out of patterns or "
                f"iterations. The judges may differ more than this fit shows. Try a smaller {option('penalty')}."
            )
            warnings.append(RankingWarning("penalty-limited", message))
    if given is None:
        penalty, fit = _least_taste(problem, solve, effort)
    else:
        penalty, fit = float(given), solve(problem, float(given), effort)
    spare = effort.max_iterations - fit.iterations
    if problem.ridge and problem.loss is LOSSES["logistic"] and fit.iterations and spare and not fit.factors.rank:
        fit = _as_bradley_terry(problem, fit, spare)
    if fit.crowded and fit.gap > effort.tolerance:
        message = (
            f"This penalty asks for more than {effort.max_rank} patterns of taste, the most that are "
            f"fitted to this many votes, so more iterations will not help. Raise {option('penalty')}."
        )
        warnings.append(RankingWarning("too-many-patterns", message))
    convergence = Convergence(fit.gap <= effort.tolerance, fit.iterations, "duality gap", fit.gap, effort.tolerance)
    tastes = _tastes(problem, penalty, fit.factors)
    return CrowdSolution(tastes, convergence, tuple(warnings), objective=fit.objective, penalty=penalty)


def solver_for(problem: Problem) -> Solver:
    """The dense solver for a small problem, and the factored one for any other."""
    return dense.solve if dense.step_work(problem) <= DENSE_WORK else factored.solve


def _least_taste(problem: Problem, solve: Solver, effort: Effort) -> tuple[float, Certified]:
    """The consensus alone, with a penalty that gives it. Without that term, the first step away from zero."""
    fit = solve(problem, math.inf, effort)
    if fit.norm < 1e-9:  # The votes cancel, so that every penalty gives this fit.
        return 1.0, fit
    if problem.ridge:
        return fit.norm, fit
    return PATH_RATIO * fit.norm, solve(problem, PATH_RATIO * fit.norm, effort)


def _tastes(problem: Problem, penalty: float, fitted: Factors) -> Tastes:
    factors = Factors(fitted.consensus, fitted.judges.astype(float), fitted.items.astype(float))
    voted = np.bincount(problem.judge, minlength=problem.shape[0]) > 0
    share = voted / max(voted.sum(), 1)
    if not problem.ridge and not voted.all():
        filled = np.where(voted[:, None], factors.judges, share @ factors.judges)
        factors = replace(factors, judges=filled).balanced()
    mean, loss = share @ factors.judges, next(name for name, loss in LOSSES.items() if loss is problem.loss)
    return Tastes(
        items=problem.votes.items,
        scores=factors.consensus + factors.items @ mean,
        unit=1.0 if loss == "logistic" else None,
        precision=_PRECISION[fitted.items.dtype.name],
        consensus=factors.consensus,
        judge_factors=factors.judges,
        item_factors=factors.items,
        item_variances=np.broadcast_to(0.0, factors.items.shape),
        newcomer=np.zeros_like(mean) if problem.ridge else mean,
        # With balanced factors, the trace norm is half the sum of their squares.
        settings=Settings(ridge=penalty, loss=loss),
    )


def _without_votes(problem: Problem, penalty: float, effort: Effort, start: Factors | None = None) -> Certified:
    return Certified(problem.origin(), objective=0.0, bound=0.0, norm=0.0, iterations=0)


def _as_bradley_terry(problem: Problem, fit: Certified, steps: int) -> Certified:
    """A fit without tastes, finished by Newton steps. They lower the objective, and the bound still holds."""
    factors = problem.bradley_terry(steps, fit.factors.consensus)
    objective = problem.objective(0.0, factors, dot(problem.weight, problem.losses(factors)))
    return replace(fit, factors=factors, objective=objective)
