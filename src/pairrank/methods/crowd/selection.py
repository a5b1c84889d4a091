"""Choosing the default crowdranking's settings on held-out votes."""

import math
from dataclasses import dataclass

import numpy as np

from pairrank.data.ballots import Ballots
from pairrank.data.comparisons import Comparisons, judge_of_rows, merged
from pairrank.methods.crowd.held_out import Fold, enough_judges, folds
from pairrank.model.tastes.cells import CellLoss, cell_loss
from pairrank.model.tastes.factors import Factors
from pairrank.model.tastes.judges import Settings, with_own_tastes
from pairrank.model.tastes.patterns import Patterns, Start
from pairrank.numerics.arrays import Floats, Ints, dot
from pairrank.progress import stage

NOISE_SDS = (1.0, 0.5, 0.0)
OWN_SDS = (1.5, 0.5, 4.0)
CHOOSING = 0.7
"""About this share of a fit's time goes into the choice."""

_SINGLE_VOTES = 1.25
_MOST_WORTH = 4.0
_NO_WORSE = 1.001
_ROUGH = 2e-2
_ROUGH_STEPS = 25
# A priori each scale is 1, give or take a half. The consensus keeps some weight, or the group would have no order.
_SCALE_PRECISION = 4.0
_LEAST_SCALES = np.array([0.25, 0.0, 0.0])
# Two more scales are fitted to the held-out votes, and by luck alone they seldom gain more than this.
_LUCKY_GAIN = 3.0


@dataclass(frozen=True, eq=False)
class Choice:
    """The settings, and patterns that were fitted with them to a part of the votes."""

    settings: Settings
    start: Start


@dataclass(frozen=True, eq=False)
class _Test:
    """Held-out rows, with a column each for the lead that the consensus, the patterns and the own tastes give."""

    leads: Floats
    share: Floats
    weight: Floats
    judge: Ints

    def losses(self, scales: Floats) -> Floats:
        leads = self.leads @ scales
        return np.asarray(np.logaddexp(0, leads) - self.share * leads)

    def best_scales(self, scales: Floats, free: list[int]) -> Floats:
        """By Newton's method, with those that are not free as given."""
        for _ in range(30):
            chance = (1 + np.tanh(self.leads @ scales / 2)) / 2
            slope = (self.weight * (self.share - chance)) @ self.leads - _SCALE_PRECISION * (scales - 1)
            moving = [one for one in free if scales[one] > _LEAST_SCALES[one] or slope[one] > 0]
            leads, step = self.leads[:, moving], np.zeros(len(scales))
            hessian = (leads.T * (self.weight * chance * (1 - chance))) @ leads + _SCALE_PRECISION * np.eye(len(moving))
            step[moving] = np.linalg.solve(hessian, slope[moving])
            size = float(np.abs(step).max())
            # A long step can overshoot, since the curvature grows as the leads shrink.
            scales = np.maximum(scales + step * min(1.0, 0.4 / max(size, 1e-9)), _LEAST_SCALES)
            if size < 1e-3:
                break
        return scales


@dataclass(frozen=True, eq=False)
class _Trial:
    fits: list[Patterns]
    settings: Settings
    tests: list[_Test]
    losses: Floats
    """Of each row of each test."""

    @property
    def weight(self) -> Floats:
        return np.concatenate([test.weight for test in self.tests])

    @property
    def total(self) -> float:
        return dot(self.weight, self.losses)


def choose(votes: Comparisons, prior_sd: float, seed: int) -> Choice | None:
    """The settings that predict held-out votes best, or None where the consensus alone does about as well."""
    votes = enough_judges(votes, seed)
    parts, rng = folds(votes, seed), np.random.default_rng(seed)
    if not parts:
        return None
    worth = _worth(votes)
    losses, trials = [cell_loss(part.kept.by_evidence(), worth=worth) for part in parts], list[_Trial]()
    noise_sds = _noise_sds(parts[0], losses[0])
    ends = np.linspace(0, 0.6, len(noise_sds) + 1)
    for done, noise_sd in enumerate(noise_sds):
        with stage("Crowdranking: looking for patterns", ends[done], ends[done + 1]):
            if trials:
                starts = [fit.with_noise(noise_sd) for fit in trials[-1].fits]
            else:
                starts = [Patterns.none(loss, noise_sd, prior_sd) for loss in losses]
            trial = _tried(parts, [start.grown(rng) for start in starts], OWN_SDS[0])
        if trials and not _improves(trial, trials[-1]):
            break
        trials = [trial]
    with stage("Crowdranking: weighing each judge's own taste", 0.6, CHOOSING):
        trials += [_tried(parts, trials[0].fits, own_sd) for own_sd in OWN_SDS[1:]]
    best = min(trials, key=lambda trial: trial.total)
    if not _beats_the_consensus(best):
        return None
    return Choice(best.settings, best.fits[0].start)


def _worth(votes: Comparisons) -> float:
    """Ties and shares scatter less than wins and losses. Taken for those, they would hide the tastes."""
    if isinstance(votes, Ballots):
        return 1.0
    rows = merged(votes)
    return 1 / max(float(np.average((2 * rows.share - 1) ** 2, weights=rows.weighted_count)), 1 / _MOST_WORTH)


def _noise_sds(part: Fold, loss: CellLoss) -> tuple[float, ...]:
    if part.unseen is not None:
        return NOISE_SDS[1:]
    # In a cell that holds a single vote, a judge's own taste cannot be told from the noise of that vote.
    return NOISE_SDS[-1:] if 2 * len(part.kept) < _SINGLE_VOTES * len(loss.cells) else NOISE_SDS


def _improves(trial: _Trial, noisier: _Trial) -> bool:
    """Less noise lets rare items rise among a judge's unseen ones, and must earn that by better patterns."""
    if len(trial.tests) == 1:
        return trial.total < _NO_WORSE * noisier.total
    weight, judge = trial.weight, np.concatenate([test.judge for test in trial.tests])
    gains = weight * (noisier.losses - trial.losses)
    error = np.linalg.norm(np.bincount(judge, gains - weight * gains.sum() / weight.sum()))
    return any(fit.rank for fit in trial.fits) and bool(gains.sum() > 2 * error)


def _tried(parts: list[Fold], fits: list[Patterns], own_sd: float) -> _Trial:
    """The scales of the consensus and the patterns are those that suit two unseen items, where such are tested."""
    owns = [with_own_tastes(fit.objective.loss, fit.fit, own_sd, _ROUGH, _ROUGH_STEPS).point.own for fit in fits]
    tests = [_test([part.held for part in parts], fits, owns)]
    if unseen := [part.unseen for part in parts if part.unseen is not None]:
        tests.append(_test(unseen, fits, owns))
        scales = tests[0].best_scales(tests[1].best_scales(np.ones(3), [0, 1]), [2])
    else:
        scales = tests[0].best_scales(np.ones(3), [0, 1, 2])
    objective, own_sd = fits[0].objective, own_sd if scales[2] else 0.0
    settings = Settings(1.0, "logistic", True, objective.loss.worth, objective.own_sd, own_sd, *scales.tolist())
    return _Trial(fits, settings, tests, np.concatenate([test.losses(scales) for test in tests]))


def _test(held: list[Comparisons], fits: list[Patterns], owns: list[Floats]) -> _Test:
    leads = []
    for rows, fit, own in zip(held, fits, owns, strict=True):
        (judges, items, _), cells, judge = fit.fit.point, fit.objective.loss.cells, judge_of_rows(rows)
        patterns = Factors(np.zeros(len(items)), judges[:, 1:], items[:, 1:]).margins(judge, rows.left, rows.right)
        own_leads = cells.values_at(own, judge, rows.left) - cells.values_at(own, judge, rows.right)
        leads.append(np.column_stack([items[rows.left, 0] - items[rows.right, 0], patterns, own_leads]))
    names = "share", "weighted_count", "judge"
    share, weight, judge = (np.concatenate([getattr(rows, name) for rows in held]) for name in names)
    return _Test(np.vstack(leads), share, weight.astype(np.float64), judge)


def _beats_the_consensus(trial: _Trial) -> bool:
    scales = trial.tests[-1].best_scales(np.array([1.0, 0.0, 0.0]), [0])
    gains, weight = np.concatenate([test.losses(scales) for test in trial.tests]) - trial.losses, trial.weight
    gain = dot(weight, gains)
    return gain > max(_LUCKY_GAIN, math.sqrt(dot(weight, (gains - gain / weight.sum()) ** 2)))
