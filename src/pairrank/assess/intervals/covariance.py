"""The covariance of Bradley-Terry scores, from the curvature of the posterior and the scatter of the votes."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.special import expit, ndtri, stdtrit

from pairrank.data.comparisons import Comparisons, merged
from pairrank.data.pairs import Pairs
from pairrank.data.responses import Responses
from pairrank.methods.bradley_terry import Posterior
from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.laplacian import Laplacian


def clusters_of(votes: Comparisons) -> int | None:
    """How many independent sets the votes fall into, or None where each vote is independent."""
    cluster = votes.question if isinstance(votes, Responses) else votes.cluster
    return None if cluster is None else len(np.unique(cluster))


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
    clusters = clusters_of(votes)
    if clusters is None and not pairs.ties.any():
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
    return np.asarray(information * (np.maximum(4 * information - pairs.ties, 0) + 1) / (4 * information + 1))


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
    gradients, shares = _by_cluster(votes, scores, bias)
    gradients = gradients[:, : pairs.size + (posterior.side_ridge is not None)]
    observed = (gradients.T @ gradients).toarray() if isinstance(gradients, csr_array) else gradients.T @ gradients
    absorbed = (shares**2).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-100) ** 2
    independent = float(pairs.per_item(variance, variance) @ np.maximum(1 - absorbed, 0.05))
    design_effect = max(1.0, float(observed.diagonal()[: pairs.size].sum()) / independent)
    blend = min(0.5, pairs.size / (pairs.size + clusters))
    replaced = blend + (1 - blend) * np.maximum(absorbed[pairs.first], absorbed[pairs.second])
    scatter = (1 - blend) * observed + design_effect * _information_matrix(posterior, variance * replaced)
    # The scatter is itself estimated, so intervals follow Student's t.
    return np.asarray(scatter * (stdtrit(max(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2)


def _by_cluster(votes: Comparisons, scores: Floats, bias: float) -> tuple[Floats | csr_array, Floats | csr_array]:
    """Clusters x items: wins less those expected, with a last column for the left side; and the information."""
    size = len(scores)
    if isinstance(votes, Responses):
        chance = expit(scores[:, None] - scores)
        np.fill_diagonal(chance, 0.5)
        attempted, correct = votes.attempted.astype(np.float64), votes.correct.astype(np.float64)
        # Against each other model that attempted it, a model scores half of one plus the difference in answers.
        points = (attempted.sum(axis=0) * (1 + correct) - correct.sum(axis=0)) / 2
        surplus = attempted * (points - chance @ attempted)
        information = attempted * ((chance * chance.T - np.eye(size) / 4) @ attempted)
        columns = np.arange(len(votes.question))
        by_question: Any = csr_array((np.ones(len(columns)), (votes.question, columns)))
        return by_question @ surplus.T, by_question @ information.T

    votes = merged(votes)
    assert votes.cluster is not None
    cluster: Ints = votes.cluster
    chance = expit(scores[votes.left] - scores[votes.right] + bias)
    surplus, information = votes.count * ((votes.outcome + 1) / 2 - chance), votes.count * chance * (1 - chance)

    def table(width: int, *entries: tuple[Ints, Floats]) -> csr_array:
        columns, values = map(np.concatenate, zip(*entries, strict=True))
        return coo_array((values, (np.tile(cluster, len(entries)), columns)), (cluster.max() + 1, width)).tocsr()

    side = np.full(len(cluster), size)
    return (
        table(size + 1, (votes.left, surplus), (votes.right, -surplus), (side, surplus)),
        table(size, (votes.left, information), (votes.right, information)),
    )
