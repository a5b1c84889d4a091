"""From votes with times, and the fit of fixed scores to them, to the most probable histories."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pairrank.data.comparisons import Comparisons, merged
from pairrank.model.design import Design
from pairrank.model.drift.prior import RandomWalk
from pairrank.model.drift.timeline import Moment, Timeline
from pairrank.model.posterior import Fit, Posterior
from pairrank.numerics.arrays import Floats

_MERGED_ROWS = 500_000


@dataclass(frozen=True, eq=False)
class DriftFit:
    """A fit whose scores are those of a timeline's nodes."""

    fit: Fit
    walk: RandomWalk
    votes: Comparisons
    """The votes, as ones between nodes."""

    def variances(self, moment: Moment) -> Floats:
        """Roughly those of the items' scores at one time: the opponents' scores are taken as known."""
        return moment.scores(self.walk.variances(self.fit.curvature)) + self.walk.drift**2 * moment.free_time

    def without_covariates(self, max_iterations: int) -> Fit:
        """The fit under the same prior, with only the side's advantage if that was fitted."""
        old, side_bias = self.fit.posterior, self.fit.posterior.design.side_bias
        kept = slice(len(self.walk.timeline) + side_bias)
        design = Design.of(self.votes.without_covariates(), side_bias)
        posterior = Posterior(design, self.walk, mean=None if old.mean is None else old.mean[kept])
        return posterior.mode(self.fit.convergence.tolerance, max_iterations, self.fit.point[kept])


def fit_drift(
    timeline: Timeline,
    votes: Comparisons,
    fixed: Fit,
    drift: float | Literal["auto"],
    chooses_prior: bool,
    max_iterations: int,
) -> DriftFit | None:
    """The fit to votes between the timeline's nodes; None where `auto` finds no drift.

    An item's first score has the prior of the fixed scores. With `auto` and `chooses_prior`, forecasts choose that
    prior's spread, and how far newcomers start below the others.
    """
    # Merged rows make even the random draws independent of the order of the rows.
    design = fixed.posterior.design.like(merged(votes) if len(votes.left) <= _MERGED_ROWS else votes)
    entry, handicap = fixed.posterior.prior, 0.0
    if drift == "auto":
        from pairrank.model.drift.forecasts import best_setting

        if (setting := best_setting(timeline, design, fixed, None if chooses_prior else entry.spread)) is None:
            return None
        drift, handicap = setting.drift, setting.handicap
        entry = entry.with_true_spread(setting.spread) if chooses_prior else entry
    walk, imitations = RandomWalk(timeline, drift, entry), fixed.posterior.imitations
    means = -handicap * timeline.newcomers
    posterior = replace(
        fixed.posterior,
        design=design,
        prior=walk,
        imitations=None if imitations is None else imitations[timeline.item],
        mean=np.append(means[timeline.item], np.zeros(design.coefficients)) if means.any() else None,
    )
    start = np.append((fixed.scores + means.mean())[timeline.item], fixed.coefficients)
    return DriftFit(posterior.mode(fixed.convergence.tolerance, max_iterations, start), walk, votes)
