"""Bradley-Terry, the default method."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from pairrank.checks import require_choice, require_positive, require_stopping_rule, require_truth
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.errors import InputError
from pairrank.methods.base import Method
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE, Fit, Posterior
from pairrank.model.priors import PRIOR_SD
from pairrank.options import option
from pairrank.results.model import Estimate, Model
from pairrank.results.solution import Solution
from pairrank.text import listed

ELO_CENTRE = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)

# Without a prior, an error above this belongs to an advantage that has no finite estimate.
_UNBOUNDED_ERROR = 100.0


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(Method):
    """The scores `s` that are most probable when `i` beats `j` with probability `logistic(s[i] - s[j])`.

    A tie is half a win each. Scores have mean zero in each group.

    Args:
        prior_sd: The standard deviation of a Gaussian prior on the scores, in log-odds. It keeps undefeated
            and winless items finite. `inf` gives maximum likelihood.
        side_bias: Also fit an advantage for the left or home side, added to its score.
        weigh_judges: Also learn how far to trust each judge, from how their votes agree with the others'.
        scale: `logit` for log-odds; `elo` for 400 points to a factor of ten in the odds, centred on 1000.
        tolerance: Bounds the last Newton step, which estimates each score's error in log-odds.
        max_iterations: The most Newton steps.
    """

    name: ClassVar[str] = "bradley-terry"

    prior_sd: float = PRIOR_SD
    side_bias: bool = False
    weigh_judges: bool = False
    scale: Literal["logit", "elo"] = "logit"
    tolerance: float = TOLERANCE
    max_iterations: int = MAX_ITERATIONS

    def __post_init__(self) -> None:
        require_positive("prior_sd", self.prior_sd, infinite=True)
        require_truth("side_bias", self.side_bias)
        require_truth("weigh_judges", self.weigh_judges)
        require_choice("scale", self.scale, ("logit", "elo"))
        require_stopping_rule(self.tolerance, self.max_iterations)
        if self.weigh_judges and (self.side_bias or math.isinf(self.prior_sd)):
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
        if math.isinf(self.prior_sd):
            _require_finite_maximum(votes)
        fit = fit_design(Design.of(votes, self.side_bias), self.prior_sd, self.tolerance, self.max_iterations)
        if not self.weigh_judges:
            return Solution(self._model(votes, fit, fit.precision), fit.convergence, fit=fit)
        from pairrank.model.trust import Trust

        trust = Trust(votes)
        fit = Posterior(trust.design, fit.posterior.prior, trust).mode(self.tolerance, self.max_iterations, fit.scores)
        means = dict(zip(judges_of(votes).tolist(), trust.means(fit.point).tolist(), strict=True))
        return Solution(self._model(votes, fit, 1e-7), fit.convergence, trust=means)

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
        f"Maximum likelihood has no finite scores here, because {listed(names)} never {verb} or tied with any "
        f"other item. Use a finite prior, such as the default {option('prior_sd', 2)}."
    )
