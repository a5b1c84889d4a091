"""From scores to ties and ranks."""

import numpy as np

from pairrank.numerics.arrays import Floats, Ints, run_starts


def level_ties(scores: Floats, precision: float) -> Floats:
    """The scores, with each run of neighbours no more than `precision` apart set to its middle."""
    order = np.argsort(scores)
    ordered = scores[order]
    run = np.cumsum(np.diff(ordered, prepend=ordered[0]) > precision)
    sizes = np.bincount(run)
    last = np.cumsum(sizes) - 1
    levelled = np.empty_like(scores)
    levelled[order] = ((ordered[last - sizes + 1] + ordered[last]) / 2)[run]
    levelled[np.abs(levelled) <= precision / 2] = 0.0
    return levelled


def order_and_ranks(scores: Floats, groups: Ints) -> tuple[Ints, Ints]:
    """The items' positions, best first and group by group, and the rank of each in that order."""
    order = np.lexsort((-scores, groups)) if groups.any() else _best_first(scores)
    place = np.arange(len(order))
    run = np.maximum.accumulate(place * run_starts(groups[order], scores[order]))
    group = np.maximum.accumulate(place * run_starts(groups[order]))
    return order, run - group + 1


def _best_first(scores: Floats) -> Ints:
    """A stable sort, from the far quicker unstable one: only runs of equal scores need a second pass."""
    order = np.argsort(-scores)
    starts = run_starts(scores[order])
    return order if starts.all() else np.sort(np.cumsum(starts) * len(order) + order) % len(order)
