"""The covariance of a fit's unknowns, from the curvature of the posterior and the scatter of the votes."""

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.posterior import Fit
from pairrank.model.scatter import Scatter, by_cluster, student_factor
from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.matrices import averaged
from pairrank.numerics.passes import is_large
from pairrank.progress import listening

# The expansion behind `systematic_gradients` fails for a gap whose variance is much above this.
_WIDEST_EXPANSION = 8.0
_MANY_WINS = 5


def covariance(votes: Comparisons, fit: Fit) -> Floats:
    """`H^-1 (J + P) H^-1`, in log-odds, for the scores and then the coefficients.

    `H` is the posterior's curvature, `P` the prior's, and `J` the variance of the likelihood's gradient. For
    independent wins and losses `H = J + P`, which gives the textbook errors.
    """
    design, graph = fit.posterior.design, fit.posterior.graph
    matrix, raised = fit.dense_hessian()
    inverse = np.linalg.inv(matrix)
    inverse[: graph.size, : graph.size] -= graph.group_means() / raised
    inverse = averaged(averaged(inverse, fit.posterior.held).T, fit.posterior.held)
    if votes.clusters is None and design.pairs.graded is None and not design.pairs.ties.any():
        return inverse
    matrix = inverse @ (Scatter.of(votes, fit).dense() + fit.posterior.precision.dense()) @ inverse
    if (gap := link_error(votes, fit)) is not None:
        matrix[: graph.size, : graph.size] += np.outer(gap, gap)
    return np.asarray(matrix)


def link_error(votes: Comparisons, fit: Fit) -> Floats | None:
    """Of `c` clusters across a weak link, the fit absorbs the scatter of one, and this stands in for it.

    That cluster may be off by a single vote's error of 2, and by the whole lead that is fitted across the link.
    """
    if votes.clusters is None or (link := votes.weak_link) is None or link.clusters is None:
        return None
    pairs = votes.pairs
    across = np.trunc(pairs.gaps(link.side / 2))
    lead = dot(pairs.votes * across, pairs.gaps(fit.scores)) / dot(pairs.votes, across**2)
    error = link.side / 2 * np.hypot(2, lead) / link.clusters
    return averaged(fit.posterior.graph.centred(error), fit.posterior.held)


def coefficient_errors(votes: Comparisons, fit: Fit, tolerance: float | None = None) -> Floats:
    """The coefficients' standard errors, per unit as given and without a dense matrix.

    They are the model's own, as for independent wins and losses, unless the votes have weights or clustered covariates.
    """
    design, graph = fit.posterior.design, fit.posterior.graph
    units = np.eye(design.coefficients, len(fit.point), graph.size)
    if tolerance is None:
        # The error of a variance is the square of the solve's, unless a slow direction was missed.
        tolerance = 1e-2 if is_large(design.pairs) and design.imitation.share.min() > 0.3 else 1e-10
    solve = fit.posterior.solver(fit.hessian)
    influences = np.array([solve(unit, tolerance) for unit in units])
    variances = influences[:, graph.size :].diagonal()
    if votes.weight is not None or (votes.cluster is not None and votes.covariates is not None):
        scatter = design.variances(fit.information)
        own = np.array([dot(scatter, design.leads(influence) ** 2) for influence in influences])
        if votes.cluster is not None:
            observed = ((by_cluster(votes, fit)[0] @ influences.T) ** 2).sum(axis=0)
            own = np.maximum(own, observed) * student_factor(votes.clusters or 0)
        variances = own + [dot(influence, fit.posterior.precision @ influence) for influence in influences]
    return np.asarray(np.sqrt(np.abs(variances)) / design.sizes)


def deviations(fit: Fit, matrix: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
    """A row for each item, whose inner products are the covariance with any systematic errors; and its axes."""
    variances, directions = principal_axes(fit, matrix)
    adapted = fit.posterior.prior.adapted
    systematic = (
        [(matrix @ systematic_gradients(fit, _gap_variances(fit, matrix)))[: len(directions)]] if adapted else []
    )
    return np.column_stack([directions * np.sqrt(variances), *systematic]), (variances, directions)


def principal_axes(fit: Fit, matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of the scores' covariance, without each group's mean, which does not vary."""
    graph = fit.posterior.graph
    variances, directions = np.linalg.eigh(matrix[: graph.size, : graph.size])
    fixed = int(graph.groups.max()) + 1 + sum(len(members) - 1 for members in fit.posterior.held)
    return np.maximum(variances[fixed:], 0), directions[:, fixed:]


def systematic_gradients(fit: Fit, variances: Floats) -> Floats:
    """Two columns that `H^-1` turns into errors which the covariance leaves out, given the variance of each row's gap.

    One is how far the posterior's mean lies from its mode. Where one side nearly always wins, the votes bound a gap
    from below and hardly from above, so the posterior is skewed. The other is how far the prior has moved the mode,
    which is in doubt where the prior was itself chosen from the votes.
    """
    design = fit.posterior.design
    third_derivatives = -fit.information * np.tanh(design.leads(fit.point) / 2)
    skew = -design.transposed(third_derivatives * np.minimum(variances, _WIDEST_EXPANSION)) / 2
    return np.column_stack([skew, fit.posterior.precision @ fit.point])


def firth_corrected(fit: Fit, matrix: Floats) -> Fit | None:
    """The fit with Firth's correction for pairs of which one side won all of many votes; None where that is negligible.

    Under a wide prior such a gap is large and hardly bounded from above. A Gaussian is as wide below, and would
    doubt who leads even after 40 wins to none. The correction adds part of a tie: a whole one where no other votes
    bear on the gap.
    """
    pairs = fit.posterior.design.pairs
    unanimous = (np.minimum(*pairs.points) == 0) & (pairs.wins + pairs.losses >= _MANY_WINS)
    ties = unanimous * np.minimum(fit.information * _gap_variances(fit, matrix), 1.0)
    if ties.sum() < 0.1:
        return None
    with listening(None):
        return fit.posterior.with_ties(ties).mode(start=fit.point)


def _gap_variances(fit: Fit, matrix: Floats) -> Floats:
    first, second = fit.posterior.design.pairs.first, fit.posterior.design.pairs.second
    return matrix[first, first] + matrix[second, second] - 2 * matrix[first, second]
