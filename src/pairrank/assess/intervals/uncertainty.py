"""What the scores might have been: by Laplace's approximation where there is a posterior, else by resampling."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from pairrank.assess.intervals.covariance import covariance, firth_corrected, systematic_errors
from pairrank.assess.intervals.draws import DRAWS, refitted, relaxed, shrunk
from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.methods.base import Method
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design, relaxes
from pairrank.model.posterior import Fit
from pairrank.model.priors import Independent
from pairrank.numerics.arrays import Floats
from pairrank.options import option
from pairrank.progress import announce
from pairrank.results.model import Estimate, Model
from pairrank.results.solution import Solution

# Pairs drawn by lot are not well mixed either where an item has fewer votes than this.
_SPARSE_VOTES = 6


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """What the scores might have been, in the order of the votes' items."""

    low: Floats
    high: Floats
    deviations: Floats
    draws: list[Floats]
    """Rows of scores that might be the true ones, under each model that has a say."""
    side_bias: Estimate | None = None
    warnings: tuple[RankingWarning, ...] = ()


def uncertainty_of(
    votes: Comparisons, method: Method, solution: Solution, confidence: float, seed: int, rng: np.random.Generator
) -> Uncertainty:
    """On votes that are not well mixed, only the relaxed prior gives honest ranks, so other methods borrow them."""
    fit = solution.fit
    if fit is None:
        found = _bootstrapped(votes, method, solution, confidence, seed, rng)
    else:
        found = _analytic(votes, solution.model, fit, confidence, rng)
    if votes.pairs.well_mixed or (fit is not None and fit.posterior.prior.graph is not None):
        return found
    message = (
        "Some sets of items seldom meet the rest, as in leagues or on a ladder. These scores may understate the gaps "
        "between such sets, and their intervals do not allow for that. "
    )
    if not relaxes(votes.pairs):
        message += "Nor do the ranks' intervals and the verdicts. Ask for intervals on a part of the items."
    else:
        default = fit_design(Design.of(votes) if fit is None else fit.posterior.design)
        draws = _analytic(votes, solution.model, default, confidence, rng).draws
        # An independent prior adds nothing to these draws. Another method's order has errors of its own.
        found = replace(found, draws=draws + found.draws if fit is None else draws)
        if fit is not None and not fit.posterior.prior.ridge:
            return found
        message += f"The ranks' intervals and the verdicts do. Use bradley-terry with {option('prior_sd', 'auto')}."
    return replace(found, warnings=(*found.warnings, RankingWarning("poorly-mixed", message)))


def _analytic(votes: Comparisons, model: Model, fit: Fit, confidence: float, rng: np.random.Generator) -> Uncertainty:
    announce("Intervals: the scores' covariance")
    size, unit, side = len(fit.scores), model.unit or 1.0, model.side_bias
    matrix = covariance(votes, fit)
    side = side and Estimate(side.value, unit * math.sqrt(matrix[size, size]))
    adapted = fit.posterior.prior.adapted
    systematic = [systematic_errors(fit, matrix)[:size]] if adapted else []
    corrected = firth_corrected(fit, matrix) if adapted else None
    variances, directions = _principal_axes(fit, matrix)
    del matrix
    deviations = np.column_stack([directions * np.sqrt(variances), *systematic])
    deviations *= unit
    draws = _draws(votes, corrected or fit, None if corrected else (variances, directions), rng)
    reach = ndtri((1 + confidence) / 2) * np.linalg.norm(deviations, axis=1)
    return Uncertainty(model.scores - reach, model.scores + reach, deviations, draws, side)


def _principal_axes(fit: Fit, matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of the scores' covariance, without each group's mean, which does not vary."""
    graph = fit.posterior.graph
    variances, directions = np.linalg.eigh(matrix[: graph.size, : graph.size])
    fixed = int(graph.groups.max()) + 1
    return np.maximum(variances[fixed:], 0), directions[:, fixed:]


def _draws(votes: Comparisons, fit: Fit, axes: tuple[Floats, Floats] | None, rng: np.random.Generator) -> list[Floats]:
    prior = fit.posterior.prior
    if votes.clusters is None:
        draws = refitted(fit, prior.with_true_spread, rng)
        if prior.graph is not None and 2 * len(votes) < _SPARSE_VOTES * len(votes.items):
            # So few votes cannot show whether like meets like, and both priors get their say.
            return [draws, refitted(fit, partial(Independent, len(votes.items)), rng)]
        return [draws]
    variances, directions = axes or _principal_axes(fit, covariance(votes, fit))
    if prior.graph is not None:
        return [relaxed(fit, variances, directions, rng)]
    # Drawn by item and then turned, the noise does not depend on the signs that LAPACK gives the directions.
    noise = rng.standard_normal((DRAWS, len(directions))) @ (directions * np.sqrt(variances))
    return [shrunk(fit.scores @ directions, variances, noise, prior.ridge, rng) @ directions.T]


def _bootstrapped(
    votes: Comparisons, method: Method, solution: Solution, confidence: float, seed: int, rng: np.random.Generator
) -> Uncertainty:
    from pairrank.assess.intervals.bootstrap import bootstrap

    refits, unfinished = bootstrap(votes, method, solution, seed)
    low, high = np.quantile(refits, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    noise = refits - refits.mean(axis=0)
    # Each resample serves several times, and both ways, with another draw of the true spread.
    repeated = np.tile(np.vstack([noise, -noise]), (max(1, DRAWS // (2 * len(noise))), 1))
    draws = shrunk(votes.pairs.centred(solution.model.scores), noise.var(axis=0), repeated, 0.0, rng)
    message = (
        f"{unfinished:,} of {len(refits):,} fits to resampled votes did not converge, so the intervals are not "
        f"final. Raise {option('max_iterations')}, or loosen {option('tolerance')}."
    )
    found = (RankingWarning("not-converged", message),) if unfinished else ()
    return Uncertainty(low, high, noise.T / math.sqrt(len(noise) - 1), [draws], warnings=found)
