"""Held-out splits that keep dependent votes together."""

from collections.abc import Iterator

import numpy as np

from pairrank.data.comparisons import Comparisons, merged, recounted, select
from pairrank.data.responses import Responses
from pairrank.numerics.arrays import Ints, tally


def folds(votes: Comparisons, number: int, seed: int) -> Iterator[tuple[Comparisons, Comparisons]]:
    """`number` splits into votes to fit and votes to test on, each holding out another part.

    Both sides keep all labels, and with few votes either may be empty. Nothing held out can be read off
    the votes that stay, so the parts are made of:

    - questions, for benchmark results;
    - a judge's items, for rankings and ratings: a vote is tested where either of its items is held out;
    - clusters, unless each judge lies within one, since a judge's taste cannot be learnt from no votes;
    - single votes otherwise.
    """
    rng = np.random.default_rng(seed)
    if isinstance(votes, Responses):
        part = _deal(int(votes.question.max()) + 1, number, rng)
        for held in (part == fold for fold in range(number)):
            yield votes.on_questions((~held).astype(np.int64)), votes.on_questions(held.astype(np.int64))
        return

    votes = merged(votes)
    if votes.origin != "votes" and votes.judge is not None:
        cells = votes.judge.astype(np.int64) * len(votes.items) + np.stack([votes.left, votes.right])
        distinct, cell = np.unique(cells, return_inverse=True)
        parts = _deal(len(distinct), number, rng)[cell.reshape(cells.shape)]
    elif votes.cluster is not None and not judges_within_clusters(votes):
        parts = _deal(int(votes.cluster.max()) + 1, number, rng)[votes.cluster][None]
    else:
        remaining = votes.count
        for fold in range(number):
            count = rng.binomial(remaining, 1 / (number - fold))
            remaining = remaining - count
            yield recounted(votes, votes.count - count), recounted(votes, count)
        return
    for held in ((parts == fold).any(axis=0) for fold in range(number)):
        yield select(votes, ~held), select(votes, held)


def _deal(units: int, number: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(units) % number


def judges_within_clusters(votes: Comparisons) -> bool:
    """Whether all of each judge's votes lie in one cluster."""
    if votes.judge is None or votes.cluster is None:
        return False
    (judge, _), _ = tally([votes.judge, votes.cluster], votes.count)
    return len(np.unique(judge)) == len(judge)
