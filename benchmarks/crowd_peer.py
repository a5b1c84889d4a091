"""The textbook solver for crowdranking, as a baseline for speed."""

import numpy as np

from pairrank import Comparisons

STEP = 0.2


def subgradient(votes: Comparisons, penalty: float, steps: int) -> np.ndarray:
    """The judges x items scores `F` after that many subgradient steps from all ones.

    The objective is that of `CrowdRank(loss="hinge", consensus=False)`. Each step takes one thin SVD,
    `F = U S V'`, for the trace norm's subgradient `U V'`, and one vectorised pass over the votes.
    """
    shape = len(votes.judges), len(votes.items)
    row = votes.judge.astype(np.intp) * shape[1]
    # A tie is half a vote each way.
    weights = np.concatenate([votes.count * (1 + votes.outcome), votes.count * (1 - votes.outcome)]) / 2
    cast = weights > 0
    winners = np.concatenate([row + votes.left, row + votes.right])[cast]
    losers = np.concatenate([row + votes.right, row + votes.left])[cast]
    weights = weights[cast]

    scores = np.ones(shape)
    for _ in range(steps):
        forces = weights * np.clip(1 - scores.take(winners) + scores.take(losers), 0, 1)
        gradient = np.bincount(losers, forces, scores.size) - np.bincount(winners, forces, scores.size)
        left, _, right = np.linalg.svd(scores, full_matrices=False)
        scores -= STEP * (penalty * (left @ right) + gradient.reshape(shape))
    return scores
