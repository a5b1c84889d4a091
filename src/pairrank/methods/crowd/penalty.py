"""Choosing the penalty on held-out votes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pairrank.arrays import Floats, sum_by
from pairrank.methods.crowd.factors import Factors
from pairrank.methods.crowd.problem import Effort, Problem, Solver
from pairrank.methods.laplacian import dot
from pairrank.progress import announce, listening
from pairrank.resampling import folds

RUNG = 0.7
"""Each penalty tried is this share of the one before."""

_FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_FEWEST_VOTES = 20
_MOST_RUNGS = 30
_PATIENCE = 3
_CLEARLY_WORSE = 1.001
_TOLERANCE = 1e-2


@dataclass(frozen=True, eq=False)
class _Trial:
    penalty: float
    losses: Floats
    """Of each held-out row."""
    total: float


def too_little(problem: Problem) -> str | None:
    """Why the votes cannot tell tastes from the consensus, or None where they might."""
    cast = sum_by(problem.judge, problem.weight, problem.shape[0])
    if np.count_nonzero(cast) == 1:
        return "all votes are by one judge"
    if cast.max() <= 1:
        return "no judge voted more than once"
    if cast[cast > 1].sum() < _FEWEST_VOTES:
        return f"the judges who voted more than once cast fewer than {_FEWEST_VOTES} votes between them"
    return None


def choose(problem: Problem, solve: Solver, effort: Effort) -> float | None:
    """The largest penalty whose held-out loss is within a standard error of the best. None for no tastes at all.

    The walk starts where the tastes vanish, and goes down with warm starts until the loss turns.
    """
    splits = _splits(problem, effort.seed)
    if not splits:
        return None
    # A smaller rank than the last fit may have keeps the walk short, and leaves that fit room to converge.
    effort = replace(effort, tolerance=_TOLERANCE, max_rank=effort.max_rank // 4, polish=False)
    weight = np.concatenate([held.weight for _, held in splits])
    trials: list[_Trial] = []
    starts: Sequence[Factors | None] = [None] * len(splits)
    penalty = math.inf
    while len(trials) < _MOST_RUNGS and penalty > 1e-9 and not _turned(trials):
        announce(f"Crowdranking: choosing the penalty, trial {len(trials) + 1}")
        with listening(None):
            fits = [solve(kept, penalty, effort, start) for (kept, _), start in zip(splits, starts, strict=True)]
        if any(fit.crowded for fit in fits):
            break
        starts = [fit.factors for fit in fits]
        losses = np.concatenate([held.losses(fit.factors) for (_, held), fit in zip(splits, fits, strict=True)])
        trials.append(_Trial(penalty, losses, dot(weight, losses)))
        penalty = RUNG * min(penalty, max(fit.norm for fit in fits))

    best = min(trials, key=lambda trial: trial.total)
    chosen = next(trial for trial in trials if _indistinct(trial.losses - best.losses, weight))
    if math.isinf(chosen.penalty):
        return None
    # The penalty holds back the noise in A, whose singular values grow as the root of the number of votes.
    fitted = sum(kept.weight.sum() for kept, _ in splits) / len(splits)
    return chosen.penalty * math.sqrt(problem.weight.sum() / fitted)


def _splits(problem: Problem, seed: int) -> list[tuple[Problem, Problem]]:
    """Votes to fit and votes to test on: as many folds as it takes to test on enough."""
    splits, tested = [], 0
    for kept, held in folds(problem.votes, _FOLDS, seed):
        if len(kept) and len(held):
            splits.append(
                (Problem.of(kept, problem.loss, problem.ridge), Problem.of(held, problem.loss, problem.ridge))
            )
            tested += len(held)
        if tested >= _ENOUGH_HELD_OUT:
            break
    return splits


def _turned(trials: list[_Trial]) -> bool:
    """Whether the loss is rising. A slight rise may come from one busy judge, whose taste is the first freed."""
    if not trials:
        return False
    totals = [trial.total for trial in trials]
    best = int(np.argmin(totals))
    return totals[-1] > _CLEARLY_WORSE * totals[best] or len(totals) - best > _PATIENCE


def _indistinct(excess: Floats, weight: Floats) -> bool:
    """Whether the summed excess loss is within its standard error."""
    total = dot(weight, excess)
    return total <= math.sqrt(dot(weight, (excess - total / weight.sum()) ** 2))
