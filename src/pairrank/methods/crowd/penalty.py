"""Choosing the trace norm's penalty on held-out votes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pairrank.methods.crowd.problem import Effort, Problem, Solver
from pairrank.model.tastes.factors import Factors
from pairrank.numerics.arrays import Floats, dot
from pairrank.progress import announce, listening

PATH_RATIO = 0.7
"""Each penalty tried is this share of the one before."""

_FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_LONGEST_PATH = 30
_PATIENCE = 3
_CLEARLY_WORSE = 1.001
_NOTHING_LEFT = 0.1
_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Choice:
    """Where the path down the penalties ended."""

    penalty: float | None
    """None for no tastes at all."""
    cut_short: bool = False
    """Whether a smaller penalty predicted better, but its trial did not converge."""


@dataclass(frozen=True, eq=False)
class _Trial:
    penalty: float
    losses: Floats
    """Of each held-out row."""
    total: float


def choose(problem: Problem, solve: Solver, effort: Effort) -> Choice:
    """The largest penalty whose held-out loss is within a standard error of the best.

    The path starts where the tastes vanish, and goes down with warm starts until the loss turns.
    """
    splits = _splits(problem, effort.seed)
    if not splits:
        return Choice(None)
    # A smaller rank than the last fit may have keeps the path short, and leaves that fit room to converge.
    effort = replace(effort, tolerance=_TOLERANCE, max_rank=effort.max_rank // 4, polish=False)
    weight = np.concatenate([held.weight for _, held in splits])
    trials: list[_Trial] = []
    starts: Sequence[Factors | None] = [None] * len(splits)
    penalty, cut_short = math.inf, False
    while len(trials) < _LONGEST_PATH and penalty > 1e-9 and not _turned(trials):
        announce(f"Crowdranking: choosing the penalty, trial {len(trials) + 1}")
        with listening(None):
            fits = [solve(kept, penalty, effort, start) for (kept, _), start in zip(splits, starts, strict=True)]
        starts = [fit.factors for fit in fits]
        losses = np.concatenate([held.losses(fit.factors) for (_, held), fit in zip(splits, fits, strict=True)])
        if trials and not all(fit.gap <= _TOLERANCE for fit in fits):
            cut_short = not any(_indistinct(trial.losses - losses, weight) for trial in trials)
            break
        trials.append(_Trial(penalty, losses, dot(weight, losses)))
        penalty = PATH_RATIO * min(penalty, max(fit.norm for fit in fits))

    best = min(trials, key=lambda trial: trial.total)
    chosen = next(trial for trial in trials if _indistinct(trial.losses - best.losses, weight))
    if math.isinf(chosen.penalty):
        return Choice(None, cut_short)
    # The penalty holds back the noise in A, whose singular values grow as the root of the number of votes.
    fitted = sum(kept.weight.sum() for kept, _ in splits) / len(splits)
    return Choice(chosen.penalty * math.sqrt(problem.weight.sum() / fitted), cut_short)


def _splits(problem: Problem, seed: int) -> list[tuple[Problem, Problem]]:
    """Votes to fit and votes to test on: as many folds as it takes to test on enough."""
    splits, tested = [], 0
    for kept, held in problem.votes.for_drawing().splits(_FOLDS, seed):
        if len(kept) and len(held):
            splits.append(
                (Problem.of(kept, problem.loss, problem.ridge), Problem.of(held, problem.loss, problem.ridge))
            )
            tested += len(held)
        if tested >= _ENOUGH_HELD_OUT:
            break
    return splits


def _turned(trials: list[_Trial]) -> bool:
    """Whether the path is over. A slight rise in the loss may come from one busy judge, who is the first freed."""
    if not trials:
        return False
    totals = [trial.total for trial in trials]
    best = int(np.argmin(totals))
    rising = totals[-1] > _CLEARLY_WORSE * totals[best] or len(totals) - best > _PATIENCE
    # On votes without noise it never rises, and ever smaller penalties only stretch the margins.
    return rising or totals[-1] < _NOTHING_LEFT * totals[0]


def _indistinct(excess: Floats, weight: Floats) -> bool:
    """Whether the summed excess loss is within its standard error."""
    total = dot(weight, excess)
    return total <= math.sqrt(dot(weight, (excess - total / weight.sum()) ** 2))
