"""From a design to the posterior's mode, under the prior that was asked for or that the votes call for."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from pairrank.data import mixing
from pairrank.data.links import foregone
from pairrank.data.pairs import Pairs
from pairrank.model.design import Design
from pairrank.model.likelihoods import Likelihood, residuals_and_information
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE, Fit, Posterior
from pairrank.model.priors import PRIOR_SD, Independent, Relaxed
from pairrank.numerics.arrays import Floats, dot

PriorSd = float | Literal["auto"]

# As good as no prior, and a coefficient without a finite estimate still stops, with a vast error.
_FLAT_SD = 3e4
_CONFOUNDED_SD = 1.0
_WIDEST = 50.0
_NARROW_SPREADS = np.geomspace(PRIOR_SD, 0.2, 47)
# Below this first estimate of the spread, the evidence is not worth asking.
_SURELY_NARROW = 1.6
_EXACT_ITEMS = 1000
_RECHECKED_PAIRS = 50_000
_NEVER_FOREGONE = 3.0
# Random pairs of ordinary spread stay well above this eigenvalue, though their best and worst items say little.
_PARTED = 0.05


def fit_design(
    design: Design,
    prior_sd: PriorSd = "auto",
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    *,
    anchors: Mapping[int, float] | None = None,
    start: Floats | None = None,
    likelihood: Likelihood | None = None,
) -> Fit:
    """The most probable scores and coefficients.

    A number gives the independent prior. `auto` starts from that of `PRIOR_SD`, relaxes it where the votes are not
    well mixed, and widens it where the scores are further apart. `anchors` hold the gaps between the scores of the
    items at those positions, within each group. `start` may give scores that are near the result. The
    likelihood is by default the logistic one.
    """
    posterior = _posterior(design, prior_sd)
    posterior = posterior if likelihood is None else replace(posterior, likelihood=likelihood)
    point = posterior.guess() if start is None else np.append(start, np.zeros(design.coefficients))
    if anchors:
        items, values = np.array(list(anchors)), np.array(list(anchors.values()))
        groups = posterior.graph.groups[items]
        sets = [groups == group for group in np.unique(groups) if np.count_nonzero(groups == group) > 1]
        for own in sets:
            point[items[own]] = values[own] - values[own].mean() + point[items[own]].mean()
        posterior = replace(posterior, held=tuple(items[own] for own in sets))
    fit = posterior.mode(tolerance, max_iterations, point)
    if prior_sd != "auto" or not fit.convergence.converged:
        return fit
    if (informative := _informative_if_parted(fit)) is not None:
        fit = replace(posterior, prior=Relaxed(informative, PRIOR_SD)).mode(tolerance, max_iterations, fit.point)
    return with_likely_spread(fit, max_iterations, narrower=design.by_evidence)


def with_likely_spread(fit: Fit, max_iterations: int, *, narrower: bool) -> Fit:
    """A fit under the spread of `PRIOR_SD`, or else at a wider or, if allowed, a narrower one that is more probable."""
    if not fit.convergence.converged:
        return fit
    if _may_be_wider(fit):
        return _widened(fit, max_iterations)
    return _narrowed(fit, max_iterations) if narrower else fit


def _informative_if_parted(fit: Fit) -> Pairs | None:
    """Each pair's votes times `4 p (1 - p)`, if by that measure some sets of items hardly meet.

    A vote whose outcome is foregone says nothing of a gap: two leagues are not joined by an opponent that all beat.
    """
    pairs = fit.posterior.design.totals
    if len(pairs) > min(_RECHECKED_PAIRS, mixing.MAX_PAIRS) or np.ptp(fit.scores) < _NEVER_FOREGONE:
        return None
    half = np.maximum(2 * residuals_and_information(Design(pairs), fit.scores)[1], 1e-3 * pairs.votes)
    # Such an opponent needs a place for itself, and its closest rival gives it one.
    apart, closest = foregone(pairs), np.full(pairs.size, -np.inf)
    own, one_apart = np.where(apart[pairs.first], pairs.first, pairs.second), pairs.gaps(apart * 1.0) != 0
    rivals = -np.abs(pairs.gaps(fit.scores))
    np.maximum.at(closest, own[one_apart], rivals[one_apart])
    half[one_apart & (rivals < closest[own] - 1e-6)] *= 1e-3
    informative = replace(pairs, wins=half, losses=half, ties=np.zeros(len(half)), graded=None)
    if mixing.is_well_mixed(informative, _PARTED):
        return None
    # Where the votes alone part the items that far, the prior is relaxed enough already.
    return informative if pairs.well_mixed or mixing.is_well_mixed(pairs, _PARTED / 2) else None


def _posterior(design: Design, prior_sd: PriorSd) -> Posterior:
    pairs = design.totals
    if prior_sd != "auto":
        posterior = Posterior(design, Independent(pairs.size, prior_sd))
        return replace(posterior, coefficient_sd=_FLAT_SD) if math.isinf(prior_sd) else posterior
    posterior = Posterior(design, Relaxed(pairs, PRIOR_SD) if relaxes(pairs) else Independent(pairs.size, PRIOR_SD))
    if not design.coefficients or not (confounded := design.imitation.confounded).any():
        return posterior
    # The prior on the scores must not favour one way of sharing a lead between them and a coefficient.
    widths = np.where(confounded, _CONFOUNDED_SD, posterior.coefficient_sd)
    return replace(posterior, imitations=design.imitation.scores * confounded, coefficient_sd=widths)


def relaxes(pairs: Pairs) -> bool:
    """Whether `auto` relaxes the prior on these votes."""
    return len(pairs) <= mixing.MAX_PAIRS and not pairs.well_mixed


def _may_be_wider(fit: Fit) -> bool:
    """By MacKay's estimate of the spread: the scores' sum of squares over the number of them that the votes fix."""
    prior = fit.posterior.prior
    fixed = dot(_free_shares(fit), 1 - prior.ridge / fit.curvature[: len(fit.scores)])
    return dot(fit.scores, prior @ fit.scores) / prior.ridge > _SURELY_NARROW**2 * max(fixed, 1e-9)


def _widened(fit: Fit, max_iterations: int) -> Fit:
    """The fit at the most probable spread, if that is wider. A priori, twice the spread is half as likely."""

    def refit(near: Fit, log_spread: float) -> Fit:
        posterior = replace(fit.posterior, prior=fit.posterior.prior.widened(math.exp(log_spread)))
        return posterior.mode(fit.convergence.tolerance, max_iterations, near.point)

    logs, trial = [math.log(PRIOR_SD)], fit
    heights = [_log_evidence(fit) - logs[0]]
    # The first step only asks which way the evidence slopes.
    while len(logs) == 1 or heights[-1] > heights[-2]:
        if logs[-1] >= math.log(_WIDEST):
            return trial
        logs.append(logs[-1] + (0.05 if len(logs) == 1 else 0.3))
        trial = refit(trial, logs[-1])
        heights.append(_log_evidence(trial) - logs[-1])
    if len(logs) == 2:
        return fit
    square, linear, _ = np.polyfit(logs[-3:], np.subtract(heights[-3:], heights[-2]), 2)
    return refit(trial, float(-linear / (2 * square)))


def _narrowed(fit: Fit, max_iterations: int) -> Fit:
    """The fit at the most probable spread, each score taken by itself. A priori, half the spread is half as likely.

    That keeps an item which one person loved from the top of the list.
    """
    first, free, spread = fit.posterior, _free_shares(fit), PRIOR_SD
    for _ in range(3):
        curvature = fit.curvature[: len(free)]
        # Among few items, a centred score is known better than its curvature says.
        precisions = np.maximum(curvature - spread**-2, 0) / np.maximum(free, 0.5)
        evidence = (precisions + spread**-2) * fit.scores
        heights = [
            dot(evidence**2, 1 / (precisions + one**-2)) - dot(free, np.log1p(precisions * one**2)) + 2 * math.log(one)
            for one in _NARROW_SPREADS
        ]
        likely = float(_NARROW_SPREADS[np.argmax(heights)])
        if abs(math.log(likely / spread)) < 0.12 or not fit.convergence.converged:
            break
        spread, posterior = likely, replace(first, prior=first.prior.with_true_spread(likely))
        fit = posterior.mode(fit.convergence.tolerance, max_iterations, fit.point)
    return fit


def _log_evidence(fit: Fit) -> float:
    """By Laplace's approximation. With many items, the Hessian's diagonal stands in for its eigenvalues."""
    posterior, size = fit.posterior, len(fit.scores)
    if size <= _EXACT_ITEMS:
        return fit.laplace()[1]
    curvature = fit.hessian.diagonal[:size]
    return -posterior.value(fit.point) - dot(_free_shares(fit), np.log(curvature / posterior.prior.ridge)) / 2


def _free_shares(fit: Fit) -> Floats:
    """How much of a free unknown each score is, given that its group's mean is zero."""
    groups = fit.posterior.graph.groups
    return (1 - 1 / np.bincount(groups))[groups]
