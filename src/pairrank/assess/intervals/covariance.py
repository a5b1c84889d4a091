"""The covariance of a fit's unknowns, from the curvature of the posterior and the scatter of the votes."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, ndtri, stdtrit

from pairrank.data.comparisons import Comparisons, merged
from pairrank.model.design import covariates_of
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Floats, sum_by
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
    if votes.clusters is None and design.pairs.graded is None and not design.pairs.ties.any():
        return inverse
    variance = design.pairs.variances(fit.information)
    scatter = design.gram(variance).dense() if votes.clusters is None else _clustered_scatter(votes, fit, variance)
    scatter += fit.posterior.precision.dense()
    return np.asarray(inverse @ scatter @ inverse)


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
