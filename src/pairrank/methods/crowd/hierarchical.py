"""The default crowdranking: a consensus, patterns that judges share, and each judge's own taste."""

import math
from dataclasses import replace

import numpy as np

from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.methods.crowd.selection import Choice
from pairrank.methods.crowd.solution import CrowdSolution
from pairrank.model.fitting import PriorSd, infer
from pairrank.model.posterior import MAX_ITERATIONS, TOLERANCE
from pairrank.model.priors import PRIOR_SD
from pairrank.model.tastes.cells import CellLoss, cell_loss
from pairrank.model.tastes.judges import Settings, with_own_tastes
from pairrank.model.tastes.patterns import Start
from pairrank.numerics.arrays import Floats, dot, sum_by
from pairrank.results.tastes import Tastes

_RESAMPLE_ROUNDS = 3
_REFIT_STEPS = 200
_POWER_STEPS = 30


def fit_tastes(
    votes: Comparisons, choice: Choice, tolerance: float, max_iterations: int, rng: np.random.Generator | None
) -> CrowdSolution:
    """The model with the chosen settings. Without `rng`, as for a resample, no further patterns are sought."""
    loss, settings = choice.settings.loss_of(votes), choice.settings
    start, cells = choice.start.on(loss), loss.cells
    patterns = start.settled(_RESAMPLE_ROUNDS) if rng is None else start.grown(rng)
    patterns = patterns.finished(tolerance, max_iterations)
    shared = patterns.fit
    whole = with_own_tastes(loss, shared, settings.own_sd, tolerance, max_iterations)
    judges, items = shared.point.judges, np.column_stack([votes.pairs.centred(one) for one in shared.point.items.T])
    order = 1 + np.argsort(-(judges**2).sum(axis=0)[1:] * (items**2).sum(axis=0)[1:], kind="stable")
    consensus, factors = settings.consensus_scale * items[:, 0], settings.pattern_scale * judges[:, order]
    own, voters = settings.own_scale * whole.point.own, cells.voters
    mean = (items[:, order] @ factors.sum(axis=0) + sum_by(cells.item, own, len(items))) / voters
    tastes = Tastes(
        items=votes.items,
        scores=votes.pairs.centred(consensus + mean),
        unit=1.0,
        precision=1e-8,
        consensus=consensus,
        judge_factors=factors,
        item_factors=items[:, order],
        item_variances=patterns.item_variances[:, order],
        newcomer=np.zeros(len(order)),
        settings=settings,
        seen=cells,
        own=own,
    )
    return CrowdSolution(
        tastes,
        shared.then(whole, tolerance),
        objective=shared.value,
        penalty=0.0 if rng is None else _like_penalty(votes, loss, shared.scores),
        choice=replace(choice, start=patterns.start),
    )


def refit_tastes(votes: Comparisons, choice: Choice, tolerance: float, rng: np.random.Generator) -> Tastes:
    """The model with the chosen settings, and with patterns that owe nothing to other votes."""
    start = Start.none(len(votes.items), choice.start.noise_sd, choice.start.widest)
    return fit_tastes(votes, replace(choice, start=start), tolerance, _REFIT_STEPS, rng).model


def fit_consensus(votes: Comparisons, prior_sd: float, tolerance: float, max_iterations: int) -> CrowdSolution:
    """Bradley-Terry's scores for everybody: by its default prior, unless `prior_sd` was changed."""
    prior: PriorSd = "auto" if prior_sd == PRIOR_SD else prior_sd
    inference = infer(votes.by_evidence(), prior, min(tolerance, TOLERANCE), min(max_iterations, MAX_ITERATIONS))
    fit, scores = inference.fit, inference.scores
    loss, none = cell_loss(votes), np.zeros((len(votes.items), 0))
    tastes = Tastes(
        items=votes.items,
        scores=scores,
        unit=1.0,
        precision=fit.precision,
        consensus=scores,
        judge_factors=np.zeros((len(judges_of(votes)), 0)),
        item_factors=none,
        item_variances=none,
        newcomer=np.zeros(0),
        settings=Settings(),
        seen=loss.cells,
    )
    convergence = replace(fit.convergence, converged=fit.convergence.value <= tolerance, tolerance=tolerance)
    penalty = _like_penalty(votes, loss, scores[loss.cells.item])
    return CrowdSolution(tastes, convergence, objective=fit.posterior.value(fit.point), penalty=penalty)


def _like_penalty(votes: Comparisons, loss: CellLoss, scores: Floats) -> float:
    """The penalty on the trace norm that leaves as much unexplained: the residuals' largest singular value.

    By power iteration, with every pair in full as that model counts them. Where the votes cancel, any penalty does.
    """
    loss = loss if votes.by_evidence() is votes else cell_loss(votes)
    residuals = loss.at(scores).residuals / loss.worth
    matrix, vector = loss.cells.matrix(residuals), np.random.default_rng(0).standard_normal(len(votes.items))
    transposed, length = matrix.T, 1.0
    for _ in range(_POWER_STEPS):
        vector = transposed @ (matrix @ (vector / length))
        if (length := math.sqrt(dot(vector, vector))) < 1e-18:
            return 1.0
    return math.sqrt(length)
