"""The options of Bradley-Terry, and the way from votes through a posterior to a solution."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from pairrank.checks import require_choice, require_positive, require_stopping_rule, require_truth
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.errors import InputError
from pairrank.methods.bradley_terry.anchors import require_anchors
from pairrank.methods.bradley_terry.identification import prior_warnings, require_estimates, require_finite_maximum
from pairrank.methods.bradley_terry.scale import OnLogOdds
from pairrank.methods.statistics import item_fit
from pairrank.model.design import Design
from pairrank.model.fitting import PriorSd, fit_design
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE, Fit
from pairrank.numerics.arrays import Floats
from pairrank.options import option
from pairrank.results.solution import Solution

# For the fit without covariates, from which the shifts are measured. Its last step leaves a small part of this.
_SHIFT_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(OnLogOdds):
    """The scores `s` that are most probable when `i` beats `j` with probability `logistic(s[i] - s[j])`.

    A tie is half a win each. Scores have mean zero in each group that has no anchor. Covariates that the votes
    were read with are fitted too, and taken out of the scores.

    Args:
        prior_sd: A Gaussian prior keeps undefeated and winless items finite. A number is the standard deviation,
            in log-odds, of an independent prior on each score, and `inf` gives maximum likelihood. `auto` is 2
            where opponents are well mixed. It does not assume that leagues or the rungs of a ladder are equal, and
            it widens where scores are far apart. On rankings and ratings it also counts each ballot for the evidence
            that it holds, and narrows where scores are close.
        side_bias: Also fit an advantage for the left or home side, added to its score.
        weigh_judges: Also learn how far to trust each judge, from how their votes agree with the others'.
        scale: `logit` for log-odds; `elo` for 400 points to a factor of ten in the odds, centred on 1000.
        anchor: Scores that are given, by item, on that scale. One shifts the scale, and errors are then those of
            differences from it. Several are held fixed in the fit.
        drift: Where the votes have times, scores change by a standard deviation of this many log-odds a year, or in
            one unit of plain times. `auto`, the default there, chooses it by forecasts, and 0 keeps scores fixed.
        at: The time of the ranking: a date such as `"2019-01-31"`, or a number. By default, that of the last vote.
        fit_statistics: Also find each item's infit and outfit.
        tolerance: Bounds the last Newton step, which estimates each score's error in log-odds.
        max_iterations: The most Newton steps.

    Returns:
        A method for `rank` and `intervals`, or to `fit` by itself.

    Example:
        >>> votes = [("tea", "coffee")] * 10 + [("coffee", "tea")]
        >>> pairrank.rank(votes, pairrank.BradleyTerry(prior_sd=float("inf"), scale="elo")).scores.round()
        array([1200.,  800.])
    """

    name: ClassVar[str] = "bradley-terry"
    takes_covariates: ClassVar[bool] = True
    takes_times: ClassVar[bool] = True

    prior_sd: PriorSd = "auto"
    side_bias: bool = False
    weigh_judges: bool = False
    scale: Literal["logit", "elo"] = "logit"
    anchor: Mapping[Any, float] | None = field(default=None, hash=False)
    drift: float | Literal["auto"] | None = None
    at: datetime.date | str | float | None = None
    fit_statistics: bool = False
    tolerance: float = TOLERANCE
    max_iterations: int = MAX_ITERATIONS

    def __post_init__(self) -> None:
        require_positive("prior_sd", self.prior_sd, auto=True, infinite=True)
        require_truth("side_bias", self.side_bias)
        require_truth("weigh_judges", self.weigh_judges)
        require_truth("fit_statistics", self.fit_statistics)
        require_anchors(self.anchor)
        if isinstance(self.drift, bool) or self.drift not in (None, 0):
            require_positive("drift", self.drift, auto=True)
        require_choice("scale", self.scale, ("logit", "elo"))
        require_stopping_rule(self.tolerance, self.max_iterations)
        if self.weigh_judges and (self.side_bias or self.prior_sd == math.inf):
            raise InputError(
                f"{option('weigh_judges', True)} takes neither {option('side_bias', True)} nor "
                f"{option('prior_sd', math.inf)}. Leave one of them out."
            )

    @property
    def needs_sides(self) -> bool:
        return self.side_bias

    @property
    def needs_judges(self) -> bool:
        return self.weigh_judges

    @property
    def needs_times(self) -> bool:
        return bool(self.drift)

    def solve(self, votes: Comparisons) -> Solution:
        if votes.time is not None:
            return self._over_time(votes)
        if self.drift or self.at is not None:
            raise InputError(
                f"{option('drift' if self.drift else 'at')} needs the time of each vote. Read the votes with "
                f"{option('time')} and the name of that column."
            )
        return self._fixed(votes)

    def _fixed(self, votes: Comparisons) -> Solution:
        if self.side_bias and not votes.sided:
            raise InputError(
                "Side bias needs the side on which each item was shown, and these votes have no sides. "
                f"Give left, right and winner columns, or leave out {option('side_bias', True)}."
            )
        if self.weigh_judges and votes.covariates is not None:
            raise InputError(f"{option('weigh_judges', True)} takes no covariates. Leave out one or the other.")
        rough = replace(self, tolerance=max(self.tolerance, _SHIFT_TOLERANCE))
        plain = None if votes.covariates is None else rough._fit(votes.without_covariates())
        fit = self._fit(votes, None if plain is None else plain.scores)
        found, trust = tuple(prior_warnings(votes, fit, self.prior_sd)), None
        if self.weigh_judges:
            from pairrank.model.trust import Trust

            likelihood = Trust(votes)
            posterior = replace(fit.posterior, design=likelihood.design, likelihood=likelihood)
            fit = posterior.mode(self.tolerance, self.max_iterations, fit.point)
            trust = dict(zip(judges_of(votes).tolist(), likelihood.means(fit.point).tolist(), strict=True))
        model, statistics = self._model(votes, fit), item_fit(votes, fit) if self.fit_statistics else {}
        if plain is not None:
            statistics["control_shift"] = model.scores - self._scores(votes, plain)
        return Solution(model, fit.convergence, found, None if self.weigh_judges else fit, trust, statistics)

    def _over_time(self, votes: Comparisons) -> Solution:
        from pairrank.methods.bradley_terry.drift import over_time, ranking_time

        drift, time = "auto" if self.drift is None else self.drift, ranking_time(votes, self.at)
        if self.weigh_judges or (drift and len(self.anchor or ()) > 1):
            other = option("weigh_judges", True) if self.weigh_judges else f"more than one {option('anchor')}"
            raise InputError(f"Scores that change over time cannot be had with {other}. Leave out one or the other.")
        fixed = self._fixed(votes.without_times())
        return over_time(votes, fixed, time, drift, self.prior_sd == "auto", self.max_iterations, self._centre)

    def _fit(self, votes: Comparisons, start: Floats | None = None) -> Fit:
        # Trust is a likelihood of single votes, and has no use for weighted totals.
        by_evidence = self.prior_sd == "auto" and not self.weigh_judges
        design, anchors = Design.of(votes, self.side_bias, by_evidence=by_evidence), self._anchors(votes)
        if self._has_no_prior:
            require_finite_maximum(votes.items, votes.pairs, anchors)
            if design.coefficients and self.prior_sd == math.inf:
                require_estimates(votes, design, design.imitation.share > 1e-8)
        held = self._held(votes)
        return fit_design(design, self.prior_sd, self.tolerance, self.max_iterations, anchors=held, start=start)
