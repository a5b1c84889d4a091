"""The covariance of a fit's unknowns, from the curvature of the posterior and the scatter of the votes."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, ndtri, stdtrit

from pairrank.data.comparisons import Comparisons, merged
from pairrank.model.design import covariates_of
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Floats, sum_by


def covariance(votes: Comparisons, fit: Fit) -> Floats:
    """`H^-1 (J + P) H^-1`, in log-odds, for the scores and then the coefficients.

    `H` is the posterior's curvature, `P` the prior's, and `J` the variance of the likelihood's gradient. For
    independent wins and losses `H = J + P`, which gives the textbook errors.
    """
    design, graph = fit.posterior.design, fit.posterior.graph
    matrix, raised = fit.dense_hessian()
    inverse = np.linalg.inv(matrix)
    inverse[: graph.size, : graph.size] -= graph.group_means() / raised
    if votes.clusters is None and design.pairs.graded is None and not design.pairs.ties.any():
        return inverse
    variance = design.pairs.variances(fit.information)
    scatter = design.gram(variance).dense() if votes.clusters is None else _clustered_scatter(votes, fit, variance)
    scatter += fit.posterior.precision.dense()
    return np.asarray(inverse @ scatter @ inverse)


def _clustered_scatter(votes: Comparisons, fit: Fit, variance: Floats) -> Floats:
    """The sum of squares of the clusters' gradients, mended where there are too few clusters to trust it.

    That sum has a rank no higher than the number of clusters, and the fit absorbs the share `h` of it that an
    item's own largest clusters hold: all of it, for an item seen in one. So part of it, and the absorbed share,
    are replaced by the scatter of independent votes times the design effect found over all items.
    """
    design, pairs = fit.posterior.design, fit.posterior.design.pairs
    gradients, shares = _by_cluster(votes, fit)
    clusters = gradients.shape[0]
    observed = (gradients.T @ gradients).toarray() if isinstance(gradients, csr_array) else gradients.T @ gradients
    absorbed = (shares**2).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-100) ** 2
    independent = float(pairs.per_item(variance, variance) @ np.maximum(1 - absorbed, 0.05))
    design_effect = max(1.0, float(observed.diagonal()[: pairs.size].sum()) / independent)
    blend = min(0.5, pairs.size / (pairs.size + clusters))
    replaced = blend + (1 - blend) * np.maximum(absorbed[pairs.first], absorbed[pairs.second])
    scatter = (1 - blend) * observed + design_effect * design.gram(variance * replaced).dense()
    # The scatter is itself estimated, so intervals follow Student's t.
    return np.asarray(scatter * (stdtrit(max(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2)


def _by_cluster(votes: Comparisons, fit: Fit) -> tuple[Any, Any]:
    """Each cluster's gradient in the scores and the coefficients, and its information on each item."""
    side_bias = fit.posterior.design.side_bias

    def expect(rows: Comparisons) -> Floats:
        shift = covariates_of(rows, side_bias) @ fit.coefficients
        return np.asarray(expit(fit.scores[rows.left] - fit.scores[rows.right] + shift))

    gradients, information = votes.by_cluster(expect)
    if len(fit.coefficients):
        rows = merged(votes)
        assert rows.cluster is not None
        residuals = rows.weighted_count * (rows.share - expect(rows))
        columns = [
            sum_by(rows.cluster, residuals * own, gradients.shape[0]) for own in covariates_of(rows, side_bias).T
        ]
        gradients = csr_array(hstack([gradients, csr_array(np.column_stack(columns))]))
    return gradients, information
