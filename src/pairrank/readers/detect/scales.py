"""What the numbers among ranks and ratings say about their scale."""

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.options import option

RANKS_OR_RATINGS = (
    "The numbers could be ranks, where 1 is best, or ratings, where higher is better. "
    f"Say which with {option('shape', 'rankings')} or {option('shape', 'ratings')}."
)


def could_be_ranks(ballot: Ints, value: Floats, items: int) -> bool:
    """Whether at least half of the ballots start at 1, or at 0, and stay within the number of items."""
    size = int(ballot.max(initial=0)) + 1
    starts = np.bincount(ballot, value <= 1, size) > 0
    strays = np.bincount(ballot, (value < 0) | (value > items) | (value * 2 % 1 != 0), size) > 0
    return bool(2 * (starts & ~strays).sum() >= np.count_nonzero(np.bincount(ballot)))
