"""The errors of a fit's coefficients and scores, on the scores' scale."""

from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.methods.bradley_terry.identification import require_estimates
from pairrank.model.covariance import coefficient_errors, covariance, deviations
from pairrank.model.posterior import Fit
from pairrank.model.sampling import EXACT_ITEMS, sampled_deviations
from pairrank.numerics.arrays import Floats
from pairrank.results.model import Estimate
from pairrank.results.solution import Solution

# Without a prior, an error above this belongs to an advantage that has no finite estimate.
_UNBOUNDED_ERROR = 100.0


def coefficient_estimates(votes: Comparisons, fit: Fit, unit: float, tolerance: float | None = None) -> dict[str, Any]:
    """The `side_bias` and the `covariates` of a `Model`."""
    design, estimates = fit.posterior.design, []
    if design.sizes is not None:
        errors = coefficient_errors(votes, fit, tolerance)
        require_estimates(votes, design, errors * design.sizes < _UNBOUNDED_ERROR)
        values = fit.coefficients / design.sizes
        estimates = [Estimate(*own) for own in (unit * np.column_stack([values, errors])).tolist()]
    side_bias = estimates.pop(0) if design.side_bias else None
    return {"side_bias": side_bias, "covariates": dict(zip(votes.covariate_names, estimates, strict=True))}


def score_deviations(votes: Comparisons, solution: Solution) -> Floats:
    """A row for each item, in the order of the labels, whose inner products are the covariance of the scores."""
    fit, small = solution.fit, len(votes.items) <= EXACT_ITEMS
    assert fit is not None
    rows, _ = deviations(fit, covariance(votes, fit)) if small else sampled_deviations(votes, fit, 0)
    return solution.model.from_anchors(rows * (solution.model.unit or 1.0), votes.pairs.groups)
