"""How well the pairs that met mix the items.

With `N` the votes of each pair and `d` those of each item, give each pair the weight `N[i,j] (1/d[i] + 1/d[j]) / 2`.
Where opponents are drawn at random, that graph's Laplacian has eigenvalues near 1, besides a zero for each group.
Leagues, ladders and matchmaking add eigenvalues near 0, along whose eigenvectors the votes say little.
"""

from typing import TYPE_CHECKING

import numpy as np

from pairrank.numerics.cores import in_blocks
from pairrank.numerics.laplacian import Laplacian
from pairrank.numerics.linear import DENSE_ITEMS, PATIENCE, conjugate_gradients, regular

if TYPE_CHECKING:
    from pairrank.data.pairs import Pairs

LEAST_EIGENVALUE = 0.3
"""Votes are well mixed where no eigenvalue but those zeros is lower."""

MAX_PAIRS = 500_000
"""With more pairs than this, votes that are not well mixed are only warned of: treating them takes too long."""


def mixing_laplacian(pairs: "Pairs") -> Laplacian:
    """The Laplacian of that graph."""
    votes, half = pairs.votes, 0.5 / np.maximum(np.add(*pairs.item_points), 1e-300)
    weights = np.empty(len(pairs))

    def fill(rows: slice) -> None:
        both = half.take(pairs.first[rows], mode="clip") + half.take(pairs.second[rows], mode="clip")
        np.multiply(votes[rows], both, out=weights[rows])

    in_blocks(len(pairs), fill)
    return Laplacian(pairs, weights)


def is_well_mixed(pairs: "Pairs", least: float = LEAST_EIGENVALUE) -> bool:
    """Whether the Laplacian less `least` is positive definite on centred vectors."""
    laplacian = mixing_laplacian(pairs)
    if pairs.size <= DENSE_ITEMS:
        return bool(np.linalg.eigvalsh(regular(laplacian, pairs))[0] >= least - 1e-9)
    shifted = Laplacian(pairs, laplacian.weights, laplacian.diagonal - least * (laplacian.diagonal > 0))
    # Each group's constant vector has become a negative direction too, and centring keeps it out.
    inverse = 1 / np.where(shifted.diagonal > 0, shifted.diagonal, 1.0)
    # Conjugate gradients shrink no part of a random target that lies along a negative eigenvalue. That part grows
    # until they meet negative curvature, so they cannot converge unless it was vanishingly small.
    target = pairs.centred(np.random.default_rng(0).random(pairs.size))
    tolerance = 1e-3 if len(pairs) <= MAX_PAIRS else 3e-3
    _, iterations, definite = conjugate_gradients(
        shifted, target, tolerance, PATIENCE, lambda residual: pairs.centred(inverse * residual)
    )
    return definite and iterations < PATIENCE
