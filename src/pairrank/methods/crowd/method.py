"""The options of crowdranking, and the way from votes through a solver to a solution."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self, cast

import numpy as np

from pairrank.checks import require_choice, require_positive, require_stopping_rule, require_truth, require_whole
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.errors import RankingWarning
from pairrank.methods.base import Method
from pairrank.methods.crowd import dense, factored
from pairrank.methods.crowd.losses import LOSSES
from pairrank.methods.crowd.penalty import PATH_RATIO, choose, too_little
from pairrank.methods.crowd.problem import Certified, Effort, Problem, Solver
from pairrank.model.factors import Factors
from pairrank.model.priors import PRIOR_SD
from pairrank.numerics.arrays import dot
from pairrank.numerics.convergence import Convergence
from pairrank.options import option
from pairrank.results.crowd import CrowdRanking
from pairrank.results.model import Tastes
from pairrank.results.solution import Solution

DENSE_WORK = 3e7
"""Up to this much work a step, the dense solver is the faster."""

# Both solvers treat alike the items that the votes do not tell apart, so only rounding parts their scores.
_PRECISION = {"float64": 1e-8, "float32": 2e-6}


@dataclass(frozen=True, eq=False)
class CrowdSolution(Solution):
    """The tastes, with the objective that they reach under the penalty."""

    model: Tastes
    objective: float = 0.0
    penalty: float = 0.0


@dataclass(frozen=True, kw_only=True)
class CrowdRank(Method):
    """A score `F[u,i]` from every judge `u` for every item `i`, given that tastes mix a few patterns.

    With `F = 1 s' + L` and `z = F[judge, winner] - F[judge, loser]`, this minimises

        penalty * tracenorm(L) + |s|^2 / (2 prior_sd^2) + sum over votes of loss(z)

    A tie is half a vote each way. The group's scores are the mean of the rows of `F`, and have mean zero in
    each group of items. Yi, Jin, Jain and Jain (HCOMP 2013) have the hinge loss and no consensus `s`.

    Args:
        penalty: The larger, the more alike the judges; with the other defaults, a large one gives
            Bradley-Terry. `auto` chooses it on held-out votes.
        loss: `logistic`, under which margins are log-odds, or the smooth `hinge`.
        consensus: Whether to fit `s`, the scores that all judges share and the penalty spares.
        prior_sd: The standard deviation of a Gaussian prior on the consensus.
        tolerance: Bounds the duality gap, and so the objective's distance from its optimum, as a share of it.
        max_iterations: The most steps in one fit.
        seed: Fixes the held-out votes, and the random starts on large problems.

    Returns:
        A method for `rank` and `intervals`, or to `fit` by itself.

    Example:
        >>> pairrank.rank("examples/tastes.csv", pairrank.CrowdRank(penalty=2.0)).convergence.converged
        True
    """

    name: ClassVar[str] = "crowd"
    resamples: ClassVar[int] = 200

    penalty: float | Literal["auto"] = "auto"
    loss: Literal["logistic", "hinge"] = "logistic"
    consensus: bool = True
    prior_sd: float = PRIOR_SD
    tolerance: float = 1e-3
    max_iterations: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive("penalty", self.penalty, auto=True)
        require_choice("loss", self.loss, LOSSES)
        require_truth("consensus", self.consensus)
        require_positive("prior_sd", self.prior_sd)
        require_stopping_rule(self.tolerance, self.max_iterations)
        require_whole("seed", self.seed)

    @property
    def needs_judges(self) -> bool:
        return True

    def fit(self, comparisons: Comparisons) -> CrowdRanking:
        """Rank the items for the group and for each judge.

        Returns:
            The group's ranking, with the judges' behind it. Its warnings also go through `warnings.warn`.

        Example:
            >>> pairrank.CrowdRank().fit(pairrank.read("examples/committee.csv")).items[0]
            'Haddad'
        """
        return cast(CrowdRanking, super().fit(comparisons))

    def solve(self, votes: Comparisons) -> CrowdSolution:
        ridge = min(max(self.prior_sd, 1e-50), 1e50) ** -2.0 if self.consensus else None
        problem = Problem.of(votes, LOSSES[self.loss], ridge)
        effort = Effort(self.tolerance, self.max_iterations, problem.rank_limit, self.seed)
        solve = solver_for(problem) if len(problem) else _without_votes
        penalty, warnings = self._penalty(problem, solve, effort)
        if penalty is None:
            penalty, fit = self._least_taste(problem, solve, effort)
        else:
            fit = solve(problem, penalty, effort)
        spare = self.max_iterations - fit.iterations
        if self.consensus and self.loss == "logistic" and fit.iterations and spare and not fit.factors.rank:
            fit = _as_bradley_terry(problem, fit, spare)
        if fit.crowded and fit.gap > self.tolerance:
            message = (
                f"This penalty asks for more than {effort.max_rank} patterns of taste, the most that are "
                f"fitted to this many votes, so more iterations will not help. Raise {option('penalty')}."
            )
            warnings.append(RankingWarning("too-many-patterns", message))
        return self._solution(problem, penalty, fit, warnings)

    def _penalty(self, problem: Problem, solve: Solver, effort: Effort) -> tuple[float | None, list[RankingWarning]]:
        """The penalty as given or as chosen, or None for the least taste, and any warning about the choice."""
        if self.penalty != "auto":
            return float(self.penalty), []
        if reason := too_little(problem):
            outcome = "Every judge gets the consensus" if self.consensus else "The penalty is a guess"
            message = (
                f"There is too little to learn tastes from: {reason}. {outcome}. "
                "Collect several votes from each of several judges."
            )
            return None, [RankingWarning("too-few-votes", message)]
        choice = choose(problem, solve, effort)
        message = (
            "Held-out votes favour a smaller penalty than the one chosen, but its trial ran out of patterns or "
            f"iterations. The judges may differ more than this fit shows. Try a smaller {option('penalty')}."
        )
        return choice.penalty, [RankingWarning("penalty-limited", message)] if choice.cut_short else []

    def _least_taste(self, problem: Problem, solve: Solver, effort: Effort) -> tuple[float, Certified]:
        """The consensus alone, with a penalty that gives it. Without that term, the first step away from zero."""
        fit = solve(problem, math.inf, effort)
        if fit.norm < 1e-9:  # The votes cancel, so that every penalty gives this fit.
            return 1.0, fit
        if self.consensus:
            return fit.norm, fit
        return PATH_RATIO * fit.norm, solve(problem, PATH_RATIO * fit.norm, effort)

    def _solution(
        self, problem: Problem, penalty: float, fit: Certified, warnings: list[RankingWarning]
    ) -> CrowdSolution:
        factors = fit.factors
        factors = Factors(factors.consensus, factors.judges.astype(float), factors.items.astype(float))
        voted = np.bincount(problem.judge, minlength=problem.shape[0]) > 0
        share = voted / max(voted.sum(), 1)
        if not self.consensus and not voted.all():
            filled = np.where(voted[:, None], factors.judges, share @ factors.judges)
            factors = replace(factors, judges=filled).balanced()
        mean = share @ factors.judges
        tastes = Tastes(
            items=problem.votes.items,
            scores=factors.consensus + factors.items @ mean,
            unit=1.0 if self.loss == "logistic" else None,
            precision=_PRECISION[fit.factors.items.dtype.name],
            consensus=factors.consensus,
            judge_factors=factors.judges,
            item_factors=factors.items,
            newcomer=np.zeros_like(mean) if self.consensus else mean,
        )
        convergence = Convergence(fit.gap <= self.tolerance, fit.iterations, "duality gap", fit.gap, self.tolerance)
        return CrowdSolution(tastes, convergence, tuple(warnings), objective=fit.objective, penalty=penalty)

    def ranking(self, votes: Comparisons, solution: Solution) -> CrowdRanking:
        assert isinstance(solution, CrowdSolution)
        fields, objective, penalty = self._fields(votes, solution), solution.objective, solution.penalty
        return CrowdRanking(**fields, objective=objective, penalty=penalty, judges=judges_of(votes), _votes=votes)

    def for_resample(self, solution: Solution, rng: np.random.Generator) -> Self:
        assert isinstance(solution, CrowdSolution)
        return replace(self, penalty=solution.penalty, seed=int(rng.integers(2**32)))


def solver_for(problem: Problem) -> Solver:
    """The dense solver for a small problem, and the factored one for any other."""
    return dense.solve if dense.step_work(problem) <= DENSE_WORK else factored.solve


def _without_votes(problem: Problem, penalty: float, effort: Effort, start: Factors | None = None) -> Certified:
    return Certified(problem.origin(), objective=0.0, bound=0.0, norm=0.0, iterations=0)


def _as_bradley_terry(problem: Problem, fit: Certified, steps: int) -> Certified:
    """A fit without tastes, finished by Newton steps. They lower the objective, and the bound still holds."""
    factors = problem.bradley_terry(steps, fit.factors.consensus)
    objective = problem.objective(0.0, factors, dot(problem.weight, problem.losses(factors)))
    return replace(fit, factors=factors, objective=objective)
