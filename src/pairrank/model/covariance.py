"""The covariance of a fit's unknowns, from the curvature of the posterior and the scatter of the votes."""

from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.design import covariates_of
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Floats, dot, sum_by
from pairrank.numerics.linear import solve_each
from pairrank.numerics.matrices import averaged
from pairrank.numerics.passes import is_large
from pairrank.progress import listening

# The expansion behind `systematic_errors` fails for a gap whose variance is much above this.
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
    variance = design.variances(fit.information)
    scatter = design.gram(variance).dense() if votes.clusters is None else _clustered_scatter(votes, fit, variance)
    scatter += fit.posterior.precision.dense()
    matrix = inverse @ scatter @ inverse
    if votes.clusters is not None and (link := votes.weak_link) is not None and link.clusters is not None:
        # Of `c` clusters across a link the fit absorbs the scatter of one, which may be as much as a single vote's.
        gap = averaged(graph.centred(link.side / 2), fit.posterior.held)
        matrix[: graph.size, : graph.size] += 4 * np.outer(gap, gap) / link.clusters**2
    return np.asarray(matrix)


def coefficient_errors(votes: Comparisons, fit: Fit) -> Floats:
    """The coefficients' standard errors, per unit as given and without a dense matrix.

    They are the model's own, as for independent wins and losses, unless the votes have weights or clustered covariates.
    """
    design, graph = fit.posterior.design, fit.posterior.graph
    units = np.eye(design.coefficients, len(fit.point), graph.size)
    # The error of a variance is the square of the solve's, unless a slow direction was missed.
    tolerance = 1e-2 if is_large(design.pairs) and design.imitation.share.min() > 0.3 else 1e-10
    influences = solve_each(fit.hessian, graph, units, tolerance)
    variances = influences[:, graph.size :].diagonal()
    if votes.weight is not None or (votes.cluster is not None and votes.covariates is not None):
        scatter = design.variances(fit.information)
        own = np.array([dot(scatter, design.leads(influence) ** 2) for influence in influences])
        if votes.cluster is not None:
            observed = ((_by_cluster(votes, fit)[0] @ influences.T) ** 2).sum(axis=0)
            own = np.maximum(own, observed) * _student_factor(votes.clusters or 0)
        variances = own + [dot(influence, fit.posterior.precision @ influence) for influence in influences]
    return np.asarray(np.sqrt(np.abs(variances)) / design.sizes)


def deviations(fit: Fit, matrix: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
    """A row for each item, whose inner products are the covariance with any `systematic_errors`; and its axes."""
    variances, directions = principal_axes(fit, matrix)
    systematic = [systematic_errors(fit, matrix)[: len(directions)]] if fit.posterior.prior.adapted else []
    return np.column_stack([directions * np.sqrt(variances), *systematic]), (variances, directions)


def principal_axes(fit: Fit, matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of the scores' covariance, without each group's mean, which does not vary."""
    graph = fit.posterior.graph
    variances, directions = np.linalg.eigh(matrix[: graph.size, : graph.size])
    fixed = int(graph.groups.max()) + 1 + sum(len(members) - 1 for members in fit.posterior.held)
    return np.maximum(variances[fixed:], 0), directions[:, fixed:]


def systematic_errors(fit: Fit, matrix: Floats) -> Floats:
    """Two columns of errors that the covariance leaves out, each to first order.

    One is how far the posterior's mean lies from its mode. Where one side nearly always wins, the votes bound a gap
    from below and hardly from above, so the posterior is skewed. The other is how far the prior has moved the mode,
    which is in doubt where the prior was itself chosen from the votes.
    """
    design, variances = fit.posterior.design, _gap_variances(fit, matrix)
    third_derivatives = -fit.information * np.tanh(design.leads(fit.point) / 2)
    skew = -design.transposed(third_derivatives * np.minimum(variances, _WIDEST_EXPANSION)) / 2
    return np.asarray(matrix @ np.column_stack([skew, fit.posterior.precision @ fit.point]))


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
        return fit.posterior.given(pairs.with_ties(ties)).mode(start=fit.point)


def _gap_variances(fit: Fit, matrix: Floats) -> Floats:
    first, second = fit.posterior.design.pairs.first, fit.posterior.design.pairs.second
    return matrix[first, first] + matrix[second, second] - 2 * matrix[first, second]


def _clustered_scatter(votes: Comparisons, fit: Fit, variance: Floats) -> Floats:
    """The sum of squares of the clusters' gradients, mended where there are too few clusters to trust it.

    That sum has a rank no higher than the number of clusters, and the fit absorbs the share `h` of it that an
    item's own largest clusters hold: all of it, for an item seen in one. So part of it, and the absorbed share,
    are replaced by the scatter of independent votes times the design effect found over all items.
    """
    design, pairs = fit.posterior.design, fit.posterior.design.pairs
    gradients, shares = _by_cluster(votes, fit)
    clusters = gradients.shape[0]
    observed = gradients.T @ gradients if isinstance(gradients, np.ndarray) else (gradients.T @ gradients).toarray()
    absorbed = (shares**2).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-100) ** 2
    independent = float(pairs.per_item(variance, variance) @ np.maximum(1 - absorbed, 0.05))
    design_effect = max(1.0, float(observed.diagonal()[: pairs.size].sum()) / independent)
    blend = min(0.5, pairs.size / (pairs.size + clusters))
    replaced = blend + (1 - blend) * np.maximum(absorbed[pairs.first], absorbed[pairs.second])
    scatter = (1 - blend) * observed + design_effect * design.gram(variance * replaced).dense()
    return np.asarray(scatter * _student_factor(clusters))


def _student_factor(clusters: int) -> float:
    """The scatter is itself estimated, so intervals follow Student's t."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(max(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2


def _by_cluster(votes: Comparisons, fit: Fit) -> tuple[Any, Any]:
    """Each cluster's gradient in the scores and the coefficients, and its information on each item."""
    design = fit.posterior.design

    def expect(rows: Comparisons) -> Floats:
        return np.exp(-np.logaddexp(0, -design.leads_of(rows, fit.point)))

    gradients, information = design.counted(votes).by_cluster(expect)
    if design.sizes is not None:
        from scipy.sparse import csr_array, hstack

        assert votes.cluster is not None
        residuals, covariates = (
            votes.weighted_count * (votes.share - expect(votes)),
            covariates_of(votes, design.side_bias),
        )
        columns = np.column_stack([sum_by(votes.cluster, residuals * own, gradients.shape[0]) for own in covariates.T])
        gradients = csr_array(hstack([gradients, csr_array(columns / design.sizes)]))
    return gradients, information
