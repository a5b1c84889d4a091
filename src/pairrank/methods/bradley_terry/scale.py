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
from pairrank.model.fitting import Inference, PriorSd
from pairrank.model.uncertainty import Uncertainty
from pairrank.numerics.arrays import Floats, dot
from pairrank.options import option
from pairrank.results.model import Model
from pairrank.results.ranking import Ranking
from pairrank.results.solution import Solution
from pairrank.text import listed

ELO_CENTRE = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)

# Beside the votes, rounding hides a prior that is wider than this.
_WIDEST_PRIOR = 1e8


class OnLogOdds(Method):
    """A method that has these three options."""

    prior_sd: PriorSd
    scale: Literal["logit", "elo"]
    anchor: Mapping[Any, float] | None

    def ranking(self, votes: Comparisons, solution: Solution) -> Ranking:
        affordable = solution.uncertainty is not None and solution.uncertainty.is_affordable
        later = partial(solution.deviations, votes.pairs.groups) if affordable else None
        return Ranking(**self._fields(votes, solution), _find_deviations=later)

    def learned(self, votes: Comparisons, solution: Solution) -> Uncertainty:
        if self.prior_sd != "auto":
            # The spread is learned, and no other term is added.
            method: Any = self
            options = {"side_bias": self.needs_sides} if hasattr(self, "side_bias") else {}
            votes = votes.with_cluster(None) if votes.clusters is None else votes
            solution = replace(method, prior_sd="auto", **options).solve(votes)
        assert solution.uncertainty is not None
        return solution.uncertainty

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

    def _scores(self, votes: Comparisons, inference: Inference) -> Floats:
        scores = self._unit * inference.scores + self._centre
        return shifted(scores, votes.pairs.groups, self._anchors(votes)) if self.anchor else scores

    def _model(self, votes: Comparisons, inference: Inference) -> Model:
        """Without the coefficients."""
        unit, fit = self._unit, inference.fit
        learned = (
            spread_and_reliability(inference.scores, inference.evidence.total_variance(), unit)
            if inference.learned
            else {}
        )
        return Model(
            items=votes.items,
            scores=self._scores(votes, inference),
            precision=unit * (fit.precision if fit.posterior.convex else 1e-7),
            unit=unit,
            anchors={votes.items[[item]].tolist()[0]: score for item, score in self._anchors(votes).items()},
            variances=None if fit.posterior.likelihood.variances is None else inference.variances,
            **learned,
        )


def spread_and_reliability(scores: Floats, variance: float, unit: float) -> dict[str, Any]:
    """Those fields of a `Model`, from centred scores and the sum of their variances."""
    squares = dot(scores, scores)
    total = squares + variance
    return {
        "spread": unit * math.sqrt(total / max(len(scores) - 1, 1)),
        "reliability": squares / total if total else 0.0,
    }
