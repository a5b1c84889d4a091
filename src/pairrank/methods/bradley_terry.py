"""Bradley-Terry, the default method."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from pairrank.checks import require_choice, require_positive, require_stopping_rule, require_truth
from pairrank.data import mixing
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.errors import InputError, RankingWarning
from pairrank.methods.base import Method
from pairrank.model.design import Design
from pairrank.model.fitting import PriorSd, fit_design
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE, Fit, Posterior
from pairrank.options import option
from pairrank.results.model import Estimate, Model
from pairrank.results.solution import Solution
from pairrank.text import listed

ELO_CENTRE = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)

# Beside the votes, rounding hides a prior that is wider than this.
_WIDEST_PRIOR = 1e8
# Without a prior, an error above this belongs to an advantage that has no finite estimate.
_UNBOUNDED_ERROR = 100.0


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(Method):
    """The scores `s` that are most probable when `i` beats `j` with probability `logistic(s[i] - s[j])`.

    A tie is half a win each. Scores have mean zero in each group.

    Args:
        prior_sd: A Gaussian prior keeps undefeated and winless items finite. A number is the standard deviation,
            in log-odds, of an independent prior on each score, and `inf` gives maximum likelihood. `auto` is 2
            where opponents are well mixed. It does not assume that leagues or the rungs of a ladder are equal, and
            it widens where scores are far apart.
        side_bias: Also fit an advantage for the left or home side, added to its score.
        weigh_judges: Also learn how far to trust each judge, from how their votes agree with the others'.
        scale: `logit` for log-odds; `elo` for 400 points to a factor of ten in the odds, centred on 1000.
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

    prior_sd: PriorSd = "auto"
    side_bias: bool = False
    weigh_judges: bool = False
    scale: Literal["logit", "elo"] = "logit"
    tolerance: float = TOLERANCE
    max_iterations: int = MAX_ITERATIONS

    def __post_init__(self) -> None:
        require_positive("prior_sd", self.prior_sd, auto=True, infinite=True)
        require_truth("side_bias", self.side_bias)
        require_truth("weigh_judges", self.weigh_judges)
        require_choice("scale", self.scale, ("logit", "elo"))
        require_stopping_rule(self.tolerance, self.max_iterations)
        if self.weigh_judges and (self.side_bias or self.prior_sd == math.inf):
            raise InputError(
                f"{option('weigh_judges', True)} takes neither {option('side_bias', True)} nor "
                f"{option('prior_sd', math.inf)}. Leave one of them out."
            )

    @property
    def needs_judges(self) -> bool:
        return self.weigh_judges

    def solve(self, votes: Comparisons) -> Solution:
        if self.side_bias and not votes.sided:
            raise InputError(
                "Side bias needs the side on which each item was shown, and these votes have no sides. "
                f"Give left, right and winner columns, or leave out {option('side_bias', True)}."
            )
        design = Design.of(votes, self.side_bias)
        if self.prior_sd != "auto" and self.prior_sd > _WIDEST_PRIOR:
            _require_finite_maximum(votes)
            if self.side_bias and self.prior_sd == math.inf and design.imitation.share[0] < 1e-8:
                raise _no_side_estimate()
        fit = fit_design(design, self.prior_sd, self.tolerance, self.max_iterations)
        found = tuple(self._warnings(votes, fit))
        if not self.weigh_judges:
            return Solution(self._model(votes, fit, fit.precision), fit.convergence, found, fit)
        from pairrank.model.trust import Trust

        trust = Trust(votes)
        fit = Posterior(trust.design, fit.posterior.prior, trust).mode(self.tolerance, self.max_iterations, fit.scores)
        means = dict(zip(judges_of(votes).tolist(), trust.means(fit.point).tolist(), strict=True))
        return Solution(self._model(votes, fit, 1e-7), fit.convergence, found, trust=means)

    def _warnings(self, votes: Comparisons, fit: Fit) -> Iterator[RankingWarning]:
        design = fit.posterior.design
        if self.prior_sd == "auto" and fit.posterior.prior.graph is None and not design.pairs.well_mixed:
            message = (
                "Some sets of items seldom meet the rest, and the prior draws each such set towards the average, "
                f"so the gaps between them may be too small. It is relaxed only up to {mixing.MAX_PAIRS:,} pairs, and "
                f"these votes have {len(design.pairs):,}. Rank a part of the items, or see whether a wider prior such "
                f"as {option('prior_sd', 20)} changes the order."
            )
            yield RankingWarning("prior-not-relaxed", message)
        if self.side_bias and design.imitation.confounded[0]:
            lean = np.abs(design.imitation.scores[:, 0] - np.median(design.imitation.scores[:, 0]))
            apart = votes.items[np.argsort(-lean, kind="stable")[: max(1, int((lean > 0.25).sum()))]]
            message = (
                "The side's advantage cannot be told from the items' scores, because which side an item is on follows "
                f"from which items meet, as with {listed(apart)}. The advantage and those scores rest on the prior. "
                f"Show the items on both sides, or leave out {option('side_bias', True)}."
            )
            yield RankingWarning("side-confounded", message)

    def _model(self, votes: Comparisons, fit: Fit, precision: float) -> Model:
        centre, unit = (ELO_CENTRE, ELO_PER_LOGIT) if self.scale == "elo" else (0.0, 1.0)
        side = None
        if self.side_bias:
            error = float(fit.coefficient_errors()[0])
            if not error < _UNBOUNDED_ERROR:
                raise _no_side_estimate()
            side = Estimate(unit * float(fit.coefficients[0]), unit * error)
        scores = centre + unit * fit.scores
        return Model(items=votes.items, scores=scores, precision=unit * precision, unit=unit, side_bias=side)


def _no_side_estimate() -> InputError:
    return InputError(
        "Without a prior, these votes cannot tell the side's advantage from the items' scores. "
        f"Show the items on both sides, or give a finite {option('prior_sd')}."
    )


def _require_finite_maximum(votes: Comparisons) -> None:
    """The likelihood has a maximum only where no set of items won all its votes against the rest."""
    pairs = votes.pairs
    component = pairs.strong_components()
    across = component[pairs.first] != component[pairs.second]
    if not across.any():
        return
    first_won = pairs.points[0][across] > 0
    winners = component[np.where(first_won, pairs.first[across], pairs.second[across])]
    losers = component[np.where(first_won, pairs.second[across], pairs.first[across])]
    top, bottom = (
        np.isin(component, np.setdiff1d(winners, losers)),
        np.isin(component, np.setdiff1d(losers, winners)),
    )
    names, verb = (votes.items[top], "lost to") if top.sum() <= bottom.sum() else (votes.items[bottom], "beat")
    raise InputError(
        f"With no prior, or one so wide, there are no finite scores here: {listed(names)} never {verb} or tied with "
        f"any other item. Use a narrower prior, such as the default {option('prior_sd', 'auto')}."
    )
