"""The covariance of Bradley-Terry scores, from the curvature of the posterior and the scatter of the votes."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, ndtri, stdtrit

from pairrank.data.comparisons import Comparisons, merged
from pairrank.data.pairs import Pairs
from pairrank.methods.bradley_terry import Posterior
from pairrank.numerics.arrays import Floats, sum_by
from pairrank.numerics.laplacian import Laplacian


def covariance(votes: Comparisons, posterior: Posterior, scores: Floats, bias: float) -> Floats:
    """`H^-1 (J + ridge) H^-1`, in log-odds, for the scores and then the side bias, if there is one.

    `H` is the posterior's curvature, and `J` the variance of the likelihood's gradient. For independent votes
    without ties `H = J + ridge`, which gives the textbook errors.
    """
    pairs = posterior.pairs
    information = posterior.slope(scores, bias).information
    matrix, lifted = curvature(posterior, information)
    inverse = np.linalg.inv(matrix)
    inverse[: pairs.size, : pairs.size] -= _group_means(pairs) / lifted
    clusters = votes.clusters
    if clusters is None and not pairs.evenness.any():
        return inverse
    variance = vote_variances(pairs, information)
    if clusters is None:
        scatter = _information_matrix(posterior, variance)
    else:
        scatter = _clustered_scatter(votes, posterior, variance, scores, bias, clusters)
    return np.asarray(inverse @ _with_prior(posterior, scatter) @ inverse)


def curvature(posterior: Posterior, information: Floats) -> tuple[Floats, float]:
    """`H`, made regular by raising the curvature of each group's mean, and the value to which that was raised.

    Scores are centred in each group, so nothing depends on those means.
    """
    matrix, size = _with_prior(posterior, _information_matrix(posterior, information)), posterior.pairs.size
    lift = max(float(matrix.diagonal().mean()), 1.0)
    matrix[:size, :size] += lift * _group_means(posterior.pairs)
    return matrix, lift + posterior.ridge


def vote_variances(pairs: Pairs, information: Floats) -> Floats:
    """The variance of each pair's wins. A tie lies half way, so it scatters less than a win or a loss."""
    # One decided vote more keeps this above zero.
    return np.asarray(information * (np.maximum(4 * information - pairs.evenness, 0) + 1) / (4 * information + 1))


def _group_means(pairs: Pairs) -> Floats | float:
    """The matrix that replaces each score by its group's mean; for one group, the one value in it."""
    groups = pairs.groups
    return (groups[:, None] == groups) / np.bincount(groups)[groups] if groups.any() else 1 / pairs.size


def _with_prior(posterior: Posterior, matrix: Floats) -> Floats:
    ridges = np.full(len(matrix), posterior.ridge)
    ridges[posterior.pairs.size :] = posterior.side_ridge or 0.0
    np.fill_diagonal(matrix, matrix.diagonal() + ridges)
    return matrix


def _information_matrix(posterior: Posterior, weights: Floats) -> Floats:
    matrix = Laplacian(posterior.pairs, weights).dense()
    if posterior.side_ridge is None:
        return matrix
    coupling = posterior.pairs.net(weights)
    return np.block([[matrix, coupling[:, None]], [coupling, weights.sum()]])


def _clustered_scatter(
    votes: Comparisons, posterior: Posterior, variance: Floats, scores: Floats, bias: float, clusters: int
) -> Floats:
    """The sum of squares of the clusters' gradients, mended where there are too few clusters to trust it.

    That sum has a rank no higher than the number of clusters, and the fit absorbs the share `h` of it that an
    item's own largest clusters hold: all of it, for an item seen in one. So part of it, and the absorbed share,
    are replaced by the scatter of independent votes times the design effect found over all items.
    """
    pairs = posterior.pairs

    def expect(rows: Comparisons) -> Floats:
        return np.asarray(expit(scores[rows.left] - scores[rows.right] + bias))

    gradients, shares = votes.by_cluster(expect)
    if posterior.side_ridge is not None:
        rows = merged(votes)
        assert rows.cluster is not None
        side = sum_by(rows.cluster, rows.count * (rows.share - expect(rows)), clusters)
        gradients = csr_array(hstack([gradients, csr_array(side[:, None])]))
    observed = (gradients.T @ gradients).toarray() if isinstance(gradients, csr_array) else gradients.T @ gradients
    absorbed = (shares**2).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-100) ** 2
    independent = float(pairs.per_item(variance, variance) @ np.maximum(1 - absorbed, 0.05))
    design_effect = max(1.0, float(observed.diagonal()[: pairs.size].sum()) / independent)
    blend = min(0.5, pairs.size / (pairs.size + clusters))
    replaced = blend + (1 - blend) * np.maximum(absorbed[pairs.first], absorbed[pairs.second])
    scatter = (1 - blend) * observed + design_effect * _information_matrix(posterior, variance * replaced)
    # The scatter is itself estimated, so intervals follow Student's t.
    return np.asarray(scatter * (stdtrit(max(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2)
