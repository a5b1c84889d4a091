"""The totals of each pair, straight from the ballots, compiled.

`by_item` lists the entries item by item, from each of `starts`. An entry meets those after it, up to its place in
`ends`, and they hold later items. So one item's pairs are all found together, and need only a row of sums.
"""

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def count_pairs(starts: Ints, by_item: Ints, ends: Ints, item: Ints, merit: Ints, ties: bool, most: int) -> Ints:
    """How many pairs there are before each item's, and at the end. It stops counting above `most`."""
    size = len(starts) - 1
    before, last_met = np.zeros(size + 1, np.int64), np.full(size, -1, np.int32)
    for first in range(size):
        found = before[first]
        for entry in by_item[starts[first] : starts[first + 1]] if found <= most else by_item[:0]:
            for other in range(entry + 1, ends[entry]):
                if ties or merit[entry] != merit[other]:
                    found += last_met[item[other]] != first
                    last_met[item[other]] = first
        before[first + 1] = found
    return before


@compiled
def total_pairs(
    firsts: Ints,
    starts: Ints,
    by_item: Ints,
    ends: Ints,
    item: Ints,
    merit: Ints,
    ties: bool,
    weight: Floats,
    before: Ints,
    second: Ints,
    counts: Floats,
    weighted: Floats,
) -> None:
    """Fill the rows of these first items: the second item, and the losses, ties and wins with and without weights."""
    sums, met = np.zeros((len(starts) - 1, 3, 2)), np.zeros(len(starts) - 1, np.bool_)
    for first in firsts:
        row = before[first]
        for entry in by_item[starts[first] : starts[first + 1]]:
            own, worth = merit[entry], weight[entry]
            for other in range(entry + 1, ends[entry]):
                outcome, opponent = (own > merit[other]) + (own >= merit[other]), item[other]
                if ties or outcome != 1:
                    sums[opponent, outcome, 0] += 1
                    sums[opponent, outcome, 1] += worth
                    if not met[opponent]:
                        met[opponent], second[row] = True, opponent
                        row += 1
        for row in range(before[first], before[first + 1]):
            opponent = second[row]
            for outcome in range(3):
                counts[outcome, row], weighted[outcome, row] = sums[opponent, outcome, 0], sums[opponent, outcome, 1]
            sums[opponent], met[opponent] = 0.0, False
