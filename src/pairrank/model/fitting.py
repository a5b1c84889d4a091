"""From votes to the posterior's mode, under the prior that was asked for."""

import math
from dataclasses import replace

from pairrank.model.design import Design
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE, Fit, Posterior
from pairrank.model.priors import PRIOR_SD, Independent

# As good as no prior, and a coefficient without a finite estimate still stops, with a vast error.
_FLAT_SD = 3e4


def fit_design(
    design: Design, prior_sd: float = PRIOR_SD, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS
) -> Fit:
    """The most probable scores and coefficients."""
    posterior = Posterior(design, Independent(design.pairs.size, prior_sd))
    if math.isinf(prior_sd):
        posterior = replace(posterior, coefficient_sd=_FLAT_SD)
    return posterior.mode(tolerance, max_iterations)
