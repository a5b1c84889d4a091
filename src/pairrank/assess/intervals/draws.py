"""Draws of the true scores, from which ranks get their intervals.

Estimates spread out more than true scores do, so sampling around them overstates the gaps. Each draw therefore
first takes the true scores' spread `t` from its posterior, under a flat prior, and then scores given that spread.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import solve_triangular

from pairrank.model.posterior import Fit
from pairrank.model.priors import Prior
from pairrank.numerics.arrays import Floats, Ints, row_blocks
from pairrank.numerics.matrices import averaged
from pairrank.progress import announce, listening

DRAWS = 4000

_GRID = 400
# The grid of spreads is even in the square root, so that it is fine where a small spread must be told from none.
_ROOTS = (np.arange(_GRID)[:, None] + 0.5) / _GRID
_TOLERANCE = 1e-4
_TRIALS = 12
# With more items than this the spread is known closely, and a few values of it are enough.
_MANY_ITEMS = 500


def refitted(fit: Fit, prior_of: Callable[[float], Prior], rng: np.random.Generator) -> Floats:
    """For independent votes: a refit under the prior of each spread, weighted by its Laplace evidence."""
    pairs, information, scores = fit.posterior.design.pairs, fit.information, fit.scores
    # Where ties make votes scatter less than the model has it, each says that much more.
    worth = information.sum() / fit.posterior.design.variances(information).sum()
    posterior = fit.posterior.given(pairs.plus(worth - 1, pairs))
    free = pairs.size - int(posterior.graph.groups.max()) - 1

    def refit(log_spread: float) -> tuple[Floats, Floats, float]:
        """The mode, the Cholesky factor of the curvature there, and the log evidence."""
        announce(f"Intervals: trying a spread of {math.exp(log_spread):.2g}")
        with listening(None):
            mode = replace(posterior, prior=prior_of(math.exp(log_spread))).mode(_TOLERANCE, start=fit.point)
        return mode.scores, *mode.laplace()

    # Where the votes are very many, they tell apart spreads far below one.
    narrowest = 0.05 / math.sqrt(max(1.0, 2 * worth * information.sum() / pairs.size))
    trials = np.linspace(math.log(narrowest), math.log(max(2.0, 3 * float(scores.std()))), _TRIALS)
    grid = np.linspace(trials[0], trials[-1], 10 * _GRID)
    evidence = np.array([refit(trial)[2] for trial in trials])
    # The evidence falls by orders of magnitude away from its peak, and a spline would swing on that.
    drop = CubicSpline(trials, np.log1p((evidence.max() - evidence) / free))(grid)
    log_weights = grid - free * np.expm1(drop)
    shares = np.cumsum(np.exp(log_weights - log_weights.max()))
    strata = 4 if pairs.size > _MANY_ITEMS else 16
    draws = []
    for log_spread in np.interp((np.arange(strata) + 0.5) / strata * shares[-1], shares, grid):
        mode, factor, _ = refit(log_spread)
        noise = solve_triangular(factor, rng.standard_normal((len(factor), DRAWS // strata)), check_finite=False)
        draws.append(mode + averaged(noise, posterior.held)[: pairs.size].T)
    return np.vstack(draws)


def shrunk(estimates: Floats, variances: Floats, noise: Floats, ridge: float, rng: np.random.Generator) -> Floats:
    """For any Gaussian estimates, made under a prior of precision `ridge`, with a row of their noise for each draw.

    Swapping that prior for one of width `t` multiplies each precision by `1 + variance (t^-2 - ridge)`.
    """
    widest = max(2 * math.sqrt(np.mean(estimates**2 + variances)), min(ridge**-0.5, 10.0) if ridge else 0.0) or 1.0
    precisions = (widest * _ROOTS**2) ** -2.0
    kept, scaled = np.maximum(1 - variances * ridge, 0), np.maximum(variances, 1e-20 * widest**2)
    evidence, draws = np.empty(_GRID), np.empty_like(noise)
    for rows in row_blocks(_GRID, len(estimates)):
        own, factors = precisions[rows], kept + scaled * precisions[rows]
        evidence[rows] = (np.log(own / factors) - estimates**2 * (own - ridge) / factors).sum(axis=1)
    chosen = precisions[_spreads(evidence, len(noise), rng)]
    for rows in row_blocks(*noise.shape):
        factors = kept + scaled * chosen[rows]
        draws[rows] = estimates / factors + noise[rows] / np.sqrt(factors)
    return draws


def locally_shrunk(fit: Fit, noise: Floats, rng: np.random.Generator) -> Floats:
    """As `shrunk` and `relaxed`, without a dense matrix: each score is shrunk by itself, towards those around it."""
    prior, scores = fit.posterior.prior, fit.scores
    held = scores - averaged(scores, fit.posterior.held)
    if prior.graph is None:
        draws = shrunk(scores - held, np.einsum("di,di->i", noise, noise) / len(noise), noise, prior.ridge, rng)
        return np.add(draws, held, out=draws)
    contrast = prior @ (scores - held) / prior.ridge
    local = np.array([prior @ row / prior.ridge for row in noise], noise.dtype)
    draws = shrunk(contrast, np.einsum("di,di->i", local, local) / len(noise), local, prior.ridge, rng)
    return np.add(draws + noise - local, scores - contrast, out=draws)


def relaxed(fit: Fit, variances: Floats, directions: Floats, rng: np.random.Generator) -> Floats:
    """As `shrunk`, for a fit under the relaxed prior whose covariance has these eigenvalues and eigenvectors.

    With `Q / T^2` the fit's prior precision, a spread `t` adds `(1 / t^2 - 1 / T^2) Q^2`. That draws together the items
    that meet, where `Q` is about 1, and leaves open the gaps between sets that seldom do.
    """
    prior, errors = fit.posterior.prior, np.sqrt(np.maximum(variances, 1e-30))
    shape = prior.dense() / prior.ridge
    image = shape @ (directions * errors)
    # In these coordinates the estimates are independent with unit variance, under every spread.
    gains, turn = np.linalg.eigh(image.T @ image)
    del image
    added = (_ROOTS**-4 - 1) * prior.ridge
    estimates, factors = (fit.scores @ directions / errors) @ turn, 1 + added * np.maximum(gains, 0)
    volumes = np.log1p(added / prior.ridge * np.maximum(np.linalg.eigvalsh(shape)[-len(errors) :], 0))
    terms = volumes - np.log(factors) - estimates**2 * (1 - 1 / factors)
    noise = rng.standard_normal((DRAWS, len(directions))) @ directions @ turn
    chosen = factors[_spreads(terms.sum(axis=1), DRAWS, rng)]
    return np.asarray(((estimates / chosen + noise / np.sqrt(chosen)) @ turn.T * errors) @ directions.T)


def _spreads(evidence: Floats, number: int, rng: np.random.Generator) -> Ints:
    """So many places on the grid of spreads, drawn by twice the log evidence of each."""
    log_weights = evidence / 2 + np.log(_ROOTS[:, 0])
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(rng.choice(_GRID, number, p=weights / weights.sum()))
