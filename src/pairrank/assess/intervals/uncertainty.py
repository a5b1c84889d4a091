"""What the scores might have been: by Laplace's approximation where there is a posterior, else by resampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from pairrank.assess.intervals.draws import DRAWS, locally_shrunk, refitted, relaxed, shrunk
from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import positions
from pairrank.errors import RankingWarning
from pairrank.methods.base import Method
from pairrank.model.covariance import covariance, deviations, firth_corrected, principal_axes
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design, relaxes
from pairrank.model.posterior import Fit
from pairrank.model.priors import Independent
from pairrank.model.sampling import EXACT_ITEMS, affordable_draws, sampled_deviations
from pairrank.numerics.arrays import Floats
from pairrank.numerics.matrices import averaged
from pairrank.numerics.passes import is_large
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
    covariates: Mapping[str, Estimate] = field(default_factory=dict)
    warnings: tuple[RankingWarning, ...] = ()


def uncertainty_of(
    votes: Comparisons, method: Method, solution: Solution, confidence: float, seed: int, rng: np.random.Generator
) -> Uncertainty:
    """On votes that are not well mixed, only the relaxed prior gives honest ranks, so other methods borrow them."""
    fit = solution.fit
    if solution.drift_errors is not None:
        return _drifting(solution.model, solution.drift_errors.deviations(), confidence, rng)
    if fit is None:
        found = _bootstrapped(votes, method, solution, confidence, seed, rng)
    else:
        found = _analytic(votes, solution.model, fit, confidence, rng)
    if votes.pairs.well_mixed or (fit is not None and fit.posterior.prior.graph is not None):
        return found
    message = (
        "Some sets of items seldom meet the rest: in leagues, on a ladder, or by chance where votes are few. These "
        "scores may understate the gaps between such sets, and their intervals do not allow for that. "
    )
    if not relaxes(votes.pairs):
        message += "Nor do the ranks' intervals and the verdicts. Ask for intervals on a part of the items."
    else:
        model = solution.model
        held = dict(
            zip(
                positions(votes.items, model.anchors).tolist(),
                np.divide(list(model.anchors.values()), model.unit or 1.0),
                strict=True,
            )
        )
        default = fit_design(Design.of(votes) if fit is None else fit.posterior.design, anchors=held)
        draws = _analytic(votes, model, default, confidence, rng).draws
        # An independent prior adds nothing to these draws. Another method's order has errors of its own.
        found = replace(found, draws=draws + found.draws if fit is None else draws)
        if fit is not None and not fit.posterior.prior.ridge:
            return found
        message += f"The ranks' intervals and the verdicts do. Use bradley-terry with {option('prior_sd', 'auto')}."
    return replace(found, warnings=(*found.warnings, RankingWarning("poorly-mixed", message)))


def _analytic(votes: Comparisons, model: Model, fit: Fit, confidence: float, rng: np.random.Generator) -> Uncertainty:
    unit, sizes = model.unit or 1.0, fit.posterior.design.sizes
    rows, variances, draws = (_exact if len(fit.scores) <= EXACT_ITEMS else _sampled)(votes, fit, rng)
    errors = [] if sizes is None else (unit * np.sqrt(variances) / sizes).tolist()
    side = model.side_bias and Estimate(model.side_bias.value, errors.pop(0))
    covariates = {name: Estimate(own.value, errors.pop(0)) for name, own in model.covariates.items()}
    rows *= unit
    rows = model.from_anchors(rows, votes.pairs.groups)
    reach = ndtri((1 + confidence) / 2) * np.linalg.norm(rows, axis=1)
    return Uncertainty(model.scores - reach, model.scores + reach, rows, draws, side, covariates)


def _exact(votes: Comparisons, fit: Fit, rng: np.random.Generator) -> tuple[Floats, Floats, list[Floats]]:
    """The deviations in log-odds, the coefficients' variances, and the draws."""
    announce("Intervals: the scores' covariance")
    matrix = covariance(votes, fit)
    corrected = firth_corrected(fit, matrix) if fit.posterior.prior.adapted else None
    (rows, axes), variances = deviations(fit, matrix), matrix.diagonal()[len(fit.scores) :].copy()
    del matrix
    return rows, variances, _draws(votes, corrected or fit, None if corrected else axes, rng)


def _sampled(votes: Comparisons, fit: Fit, rng: np.random.Generator) -> tuple[Floats, Floats, list[Floats]]:
    """As `_exact`, without a dense matrix."""
    rows, errors = sampled_deviations(votes, fit, int(rng.integers(2**63)))
    noise, coefficients = np.hsplit(errors, [len(fit.scores)])
    unshrunk = [] if fit.posterior.prior.graph is None else [fit.scores - noise[: len(noise) // 2]]
    return rows, (coefficients**2).mean(axis=0), [locally_shrunk(fit, noise, rng), *unshrunk]


def _drifting(model: Model, rows: Floats, confidence: float, rng: np.random.Generator) -> Uncertainty:
    """Forecasts or the user chose the prior, so the draws take it as it is."""
    size, number = rows.shape
    mixed = affordable_draws(size, DRAWS) == DRAWS
    noise = rng.standard_normal((DRAWS, number), np.float32) @ rows.T if mixed else rows.T * math.sqrt(number)
    reach = ndtri((1 + confidence) / 2) * np.linalg.norm(rows, axis=1)
    low, high, draws = model.scores - reach, model.scores + reach, [np.add(noise, model.scores, out=noise)]
    return Uncertainty(low, high, rows, draws, model.side_bias, model.covariates)


def _draws(votes: Comparisons, fit: Fit, axes: tuple[Floats, Floats] | None, rng: np.random.Generator) -> list[Floats]:
    prior = fit.posterior.prior
    variances, directions = axes or principal_axes(fit, covariance(votes, fit))

    def noise(number: int) -> Floats:
        # Drawn by item and then turned, it does not depend on the signs that LAPACK gives the directions.
        return np.asarray(rng.standard_normal((number, len(directions))) @ (directions * np.sqrt(variances)))

    held = fit.scores - averaged(fit.scores, fit.posterior.held)
    # With a row for each of very many votes, refits cost much and a Gaussian is as good.
    refits = votes.clusters is None and (votes.covariates is None or not is_large(fit.posterior.design.pairs))
    if refits:
        draws = refitted(fit, prior.with_true_spread, rng)
    elif prior.graph is None:
        draws = shrunk(fit.scores @ directions, variances, noise(DRAWS), prior.ridge, rng) @ directions.T + held
    else:
        draws = relaxed(fit, variances, directions, rng) + held
    if prior.graph is None:
        return [draws]
    if refits and 2 * len(votes) < _SPARSE_VOTES * len(votes.items):
        # So few votes cannot show whether like meets like, and both priors get their say.
        return [draws, refitted(fit, partial(Independent, len(votes.items)), rng)]
    # A small spread makes every rung of a ladder like its neighbours. The votes on an odd one must count too.
    return [draws, fit.scores + noise(DRAWS // 2) @ directions.T]


def _bootstrapped(
    votes: Comparisons, method: Method, solution: Solution, confidence: float, seed: int, rng: np.random.Generator
) -> Uncertainty:
    from pairrank.assess.intervals.bootstrap import bootstrap

    refits, unfinished = bootstrap(votes, method, solution, seed)
    low, high = np.quantile(refits, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    noise = refits - refits.mean(axis=0)
    # Each resample serves several times, and both ways, with another draw of the true spread.
    own = np.array([votes.pairs.centred(row) for row in noise]) if solution.model.anchors else noise
    repeated = np.tile(np.vstack([own, -own]), (max(1, affordable_draws(len(low), DRAWS) // (2 * len(own))), 1))
    draws = shrunk(votes.pairs.centred(solution.model.scores), own.var(axis=0), repeated, 0.0, rng)
    message = (
        f"{unfinished:,} of {len(refits):,} fits to resampled votes did not converge, so the intervals are not "
        f"final. Raise {option('max_iterations')}, or loosen {option('tolerance')}."
    )
    found = (RankingWarning("not-converged", message),) if unfinished else ()
    return Uncertainty(low, high, noise.T / math.sqrt(len(noise) - 1), [draws], warnings=found)
