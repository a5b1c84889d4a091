"""Draws of a fit's errors without a dense matrix.

If `b` is normal with the covariance `J + P`, then `H^-1 b` has the covariance `H^-1 (J + P) H^-1` of `covariance.py`.
So each draw takes one sparse solve (Papandreou and Yuille, "Gaussian sampling by local perturbations", 2010).
"""

import math
from collections.abc import Iterator

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.covariance import link_error, systematic_gradients
from pairrank.model.posterior import Fit
from pairrank.model.scatter import Scatter
from pairrank.numerics.arrays import Floats
from pairrank.numerics.cores import in_threads, processors, quiet_blas
from pairrank.numerics.matrices import averaged
from pairrank.progress import announce

EXACT_ITEMS = 3000
"""Up to here, the covariance of fixed scores is found as a dense matrix."""


def affordable_draws(size: int, most: int = 1000) -> int:
    """How many draws of so many scores to take. With 200, a standard error is found to within 5%."""
    return min(max(40_000_000 // size, 200), most)


def error_draws(votes: Comparisons, fit: Fit, number: int, seed: int, slowest: float) -> Iterator[Floats]:
    """So many draws. Each has a seed of its own, so that they do not depend on how the work is shared out.

    A direction is resolved if its curvature, relative to that of the scores in it, is well above `slowest`.
    """
    posterior, scatter = fit.posterior, Scatter.of(votes, fit)
    solve, tolerance = posterior.solver(fit.hessian), math.sqrt(slowest / len(fit.point))

    def draw(turn: int) -> Floats:
        rng = np.random.default_rng([seed, turn])
        return solve(averaged(scatter.noise(rng) + posterior.prior_noise(rng), posterior.held), tolerance)

    for start in range(0, number, processors()):
        announce(f"Intervals: draw {start + 1:,} of {number:,}", start, number)
        with quiet_blas:
            draws = in_threads(draw, range(start, min(start + processors(), number)), 20 * len(fit.point))
        yield from draws


def sampled_deviations(votes: Comparisons, fit: Fit, seed: int) -> tuple[Floats, Floats]:
    """As `covariance.deviations`, from draws of the errors; and those draws, a row each, with the coefficients."""
    posterior, size, pairs = fit.posterior, len(fit.scores), fit.posterior.design.pairs
    number, adapted = affordable_draws(size), posterior.prior.adapted
    draws, gaps = np.empty((number, len(fit.point)), np.float32), np.zeros(len(pairs) if adapted else 0)
    link, rng = link_error(votes, fit), np.random.default_rng(seed)
    for row, draw in enumerate(error_draws(votes, fit, number, seed, 1e-3 if votes.pairs.well_mixed else 1e-7)):
        if link is not None:
            draw[:size] += link * rng.standard_normal()
        if adapted:
            gaps += pairs.gaps(draw) ** 2 / number
        draws[row] = draw
    solve, gradients = posterior.solver(fit.hessian), systematic_gradients(fit, gaps).T if adapted else np.zeros((0, 0))
    systematic = [solve(averaged(gradient, posterior.held), 1e-8)[:size].astype(np.float32) for gradient in gradients]
    return np.column_stack([draws[:, :size].T / np.float32(math.sqrt(number)), *systematic]), draws
