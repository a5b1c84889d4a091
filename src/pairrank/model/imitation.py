"""Covariates that the items' scores can imitate, such as the side where a baseline is always on the right."""

from dataclasses import dataclass

import numpy as np

from pairrank.data.pairs import Pairs
from pairrank.numerics.arrays import Bools, Floats
from pairrank.numerics.linear import solve
from pairrank.numerics.matrices import Bordered, Matrix

# A coefficient is confounded where the scores leave it under this share of its information, and under this much.
_LEAST_SHARE = 0.1
_ENOUGH_INFORMATION = 100.0


@dataclass(frozen=True, eq=False)
class Imitation:
    """For each covariate, the regression of its values on the rows' two items."""

    scores: Floats
    """A column for each covariate: the scores whose gaps come closest to it."""
    share: Floats
    """How much of each one's sum of squares they leave. This is the Schur complement of the likelihood alone."""
    confounded: Bools
    """Where so little is left that the prior on the scores would decide the coefficient."""

    @staticmethod
    def of(pairs: Pairs, gram: Matrix) -> "Imitation":
        """From the pairs that met, whoever won, and the design's Gram matrix under their votes."""
        assert isinstance(gram, Bordered)
        scores = np.column_stack([solve(gram.core, pairs, column, 1e-5)[0] for column in gram.edge.T])
        total = gram.corner.diagonal()
        share = 1 - np.einsum("ik,ik->k", scores, gram.edge) / np.maximum(total, 1e-300)
        share = np.where(total > 0, share, 0.0)
        # An even vote carries an information of a quarter.
        return Imitation(scores, share, (share < _LEAST_SHARE) & (share * pairs.votes.sum() / 4 < _ENOUGH_INFORMATION))
