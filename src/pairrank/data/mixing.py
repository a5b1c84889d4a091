"""How well the pairs that met mix the items, and where they part them.

With `N` the votes of each pair and `d` those of each item, give each pair the weight `N[i,j] (1/d[i] + 1/d[j]) / 2`.
Where opponents are drawn at random, that graph's Laplacian has eigenvalues near 1, besides a zero for each group.
Leagues, ladders and matchmaking add eigenvalues near 0, along whose eigenvectors the votes say little.
"""

from typing import TYPE_CHECKING

import numpy as np

from pairrank.numerics.arrays import Bools, sum_by
from pairrank.numerics.cores import in_blocks
from pairrank.numerics.laplacian import Laplacian
from pairrank.numerics.linear import DENSE_ITEMS, PATIENCE, conjugate_gradients, regular

if TYPE_CHECKING:
    from pairrank.data.pairs import Pairs

LEAST_EIGENVALUE = 0.3
"""Votes are well mixed where no eigenvalue but those zeros is lower."""

MAX_PAIRS = 500_000
"""With more pairs than this, votes that are not well mixed are only warned of: treating them takes too long."""

_FEW_VOTES = 25
_MORE_WITHIN = 4


def mixing_laplacian(pairs: "Pairs") -> Laplacian:
    """The Laplacian of that graph."""
    votes, half = pairs.votes, 0.5 / np.maximum(np.add(*pairs.item_points), 1e-300)
    weights = np.empty(len(pairs))

    def fill(rows: slice) -> None:
        both = half.take(pairs.first[rows], mode="clip") + half.take(pairs.second[rows], mode="clip")
        np.multiply(votes[rows], both, out=weights[rows])

    in_blocks(len(pairs), fill)
    return Laplacian(pairs, weights)


def is_well_mixed(pairs: "Pairs") -> bool:
    """Whether the Laplacian less `LEAST_EIGENVALUE` is positive definite on centred vectors."""
    laplacian = mixing_laplacian(pairs)
    if pairs.size <= DENSE_ITEMS:
        return bool(np.linalg.eigvalsh(regular(laplacian, pairs))[0] >= LEAST_EIGENVALUE - 1e-9)
    shifted = Laplacian(pairs, laplacian.weights, laplacian.diagonal - LEAST_EIGENVALUE * (laplacian.diagonal > 0))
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


def weakest_link(pairs: "Pairs") -> tuple[Bools, int] | None:
    """One of two parts of a connected graph that few votes join, and the number of those votes, if there are any.

    Inverse iteration turns a random vector towards the Fiedler vector, and each cut of its order is tried. Few votes
    are 25 at most, and no more than a quarter of those within either part. The link that holds the most items for
    each of its votes is the weakest.
    """
    votes = pairs.wins + pairs.losses + pairs.ties
    laplacian, vector = Laplacian(pairs, votes), pairs.centred(np.random.default_rng(0).random(pairs.size))
    smaller = np.minimum(np.arange(1, pairs.size), np.arange(pairs.size - 1, 0, -1))
    best, found = 0.0, None
    for _ in range(3):
        vector = laplacian.solve(vector / np.abs(vector).max(), 1e-6)[0]
        place = np.argsort(np.argsort(vector))
        ends = place[pairs.first], place[pairs.second]
        begun, ended = (np.cumsum(sum_by(end(*ends), votes, pairs.size))[:-1] for end in (np.minimum, np.maximum))
        across, within = begun - ended, np.minimum(ended, votes.sum() - begun)
        held = np.where((across <= _FEW_VOTES) & (_MORE_WITHIN * across <= within), smaller / np.maximum(across, 1), 0)
        if held[cut := int(held.argmax())] > best:
            best, found = held[cut], (place <= cut, int(across[cut]))
    return found
