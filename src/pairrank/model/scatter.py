"""How much the likelihood's gradient would vary if the votes were cast again."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.design import Design, covariates_of
from pairrank.model.likelihoods import OfBallots
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Floats, sum_by


@dataclass(frozen=True, eq=False)
class Scatter:
    """The gradient's covariance, `X' diag(errors^2) X + C' C`."""

    design: Design
    errors: Floats
    clusters: Any = None
    """`C`: a sparse or dense row for each cluster."""

    @staticmethod
    def of(votes: Comparisons, fit: Fit) -> "Scatter":
        """With clusters, the sum of squares of their gradients, mended where there are too few clusters to trust it.

        That sum has a rank no higher than the number of clusters, and the fit absorbs the share `h` of it that an
        item's own largest clusters hold: all of it, for an item seen in one. So part of it, and the absorbed share,
        are replaced by the scatter of independent votes times the design effect found over all items.
        """
        if isinstance(likelihood := fit.posterior.likelihood, OfBallots):
            design, variance, gradients, shares = likelihood.scatter(fit.point)
        else:
            design, variance = fit.posterior.design, fit.posterior.design.variances(fit.information)
            if votes.clusters is None:
                return Scatter(design, np.sqrt(variance))
            gradients, shares = by_cluster(votes, fit)
        pairs, clusters = design.pairs, gradients.shape[0]
        absorbed = (shares**2).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-100) ** 2
        independent = float(pairs.per_item(variance, variance) @ np.maximum(1 - absorbed, 0.05))
        observed = float((gradients**2).sum(axis=0)[: pairs.size].sum())
        blend, factor = min(0.5, pairs.size / (pairs.size + clusters)), student_factor(clusters)
        replaced = blend + (1 - blend) * np.maximum(absorbed[pairs.first], absorbed[pairs.second])
        errors = np.sqrt(factor * max(1.0, observed / independent) * variance * replaced)
        return Scatter(design, errors, gradients * math.sqrt(factor * (1 - blend)))

    def dense(self) -> Floats:
        """The whole matrix."""
        matrix = self.design.gram(self.errors**2).dense()
        return matrix if self.clusters is None else np.asarray(matrix + self.clusters.T @ self.clusters)

    def noise(self, rng: np.random.Generator) -> Floats:
        """A normal vector with this covariance."""
        noise = self.design.transposed(self.errors * rng.standard_normal(len(self.errors)))
        return noise if self.clusters is None else noise + rng.standard_normal(self.clusters.shape[0]) @ self.clusters


def student_factor(clusters: int) -> float:
    """The scatter is itself estimated, so intervals follow Student's t."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(max(clusters - 1, 1), 0.975) / ndtri(0.975)) ** 2


def by_cluster(votes: Comparisons, fit: Fit) -> tuple[Any, Any]:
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
