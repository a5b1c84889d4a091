"""What Bradley-Terry and Plackett-Luce share: a posterior in log-odds, shown on a scale that anchors may fix."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, Literal, Self

from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import positions
from pairrank.errors import InputError
from pairrank.methods.base import Method
from pairrank.methods.bradley_terry.anchors import located, shifted
from pairrank.methods.bradley_terry.errors import coefficient_estimates, score_deviations
from pairrank.model.fitting import PriorSd
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Floats
from pairrank.options import option
from pairrank.results.model import Model
from pairrank.results.ranking import Ranking
from pairrank.results.solution import Solution
from pairrank.text import listed

ELO_CENTRE = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)

# Beside the votes, rounding hides a prior that is wider than this.
_WIDEST_PRIOR = 1e8
# A saved model holds the errors of this many items even without intervals.
_SAVED_ERRORS_ITEMS = 2000


class OnLogOdds(Method):
    """A method that has these three options."""

    prior_sd: PriorSd
    scale: Literal["logit", "elo"]
    anchor: Mapping[Any, float] | None

    def ranking(self, votes: Comparisons, solution: Solution) -> Ranking:
        later = None
        if solution.drift_errors is not None and solution.drift_errors.is_affordable:
            later = solution.drift_errors.deviations
        elif solution.fit is not None and len(votes.items) <= _SAVED_ERRORS_ITEMS:
            later = partial(score_deviations, votes, solution)
        return Ranking(**self._fields(votes, solution), _find_deviations=later)

    def for_part(self, votes: Comparisons) -> Self:
        if not self.anchor:
            return self
        present = positions(votes.items, self.anchor) >= 0
        if not present.any():
            raise InputError(f"It has no vote on {listed(self.anchor)}, and so no {option('anchor')}.")
        method: Any = self
        part: Self = replace(method, anchor=dict(compress(self.anchor.items(), present)))
        return part

    @property
    def _has_no_prior(self) -> bool:
        return self.prior_sd != "auto" and self.prior_sd > _WIDEST_PRIOR

    @property
    def _unit(self) -> float:
        return ELO_PER_LOGIT if self.scale == "elo" else 1.0

    @property
    def _centre(self) -> float:
        return ELO_CENTRE if self.scale == "elo" else 0.0

    def _anchors(self, votes: Comparisons) -> dict[int, float]:
        return located(self.anchor, votes.items, self._unit) if self.anchor else {}

    def _held(self, votes: Comparisons) -> dict[int, float]:
        return {item: score / self._unit for item, score in self._anchors(votes).items()}

    def _scores(self, votes: Comparisons, fit: Fit) -> Floats:
        scores = self._unit * fit.scores + self._centre
        return shifted(scores, votes.pairs.groups, self._anchors(votes)) if self.anchor else scores

    def _model(self, votes: Comparisons, fit: Fit) -> Model:
        unit = self._unit
        return Model(
            items=votes.items,
            scores=self._scores(votes, fit),
            precision=unit * (fit.precision if fit.posterior.convex else 1e-7),
            unit=unit,
            **coefficient_estimates(votes, fit, unit),
            anchors={votes.items[[item]].tolist()[0]: score for item, score in self._anchors(votes).items()},
        )
