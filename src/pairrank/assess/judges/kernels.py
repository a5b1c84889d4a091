"""The sums behind each judge's record, straight from the ballots, compiled."""

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def ballot_sums(
    starts: Ints, row: Ints, merit: Ints, scores: Floats, ties: bool, width: float, sums: Floats, histogram: Floats
) -> None:
    """Add every vote of each ballot to its `row` of the sums, whose columns are those of `agreement.Sums`.

    A decided vote is also shared between the two bins nearest to its margin. The middle bin is that of zero.
    """
    middle, strengths = histogram.shape[1] // 2, np.exp(np.minimum(np.maximum(scores, -300.0), 300.0))
    for ballot in range(len(starts) - 1):
        votes = decided = agreed = called = squares = variance = total = total_squares = 0.0
        bins = histogram[row[ballot]]
        for one in range(starts[ballot], starts[ballot + 1]):
            for other in range(one + 1, starts[ballot + 1]):
                outcome = (merit[one] > merit[other]) - (merit[one] < merit[other])
                if ties or outcome:
                    chance = strengths[one] / (strengths[one] + strengths[other])
                    margin = outcome * (scores[one] - scores[other])
                    votes += 1
                    decided += outcome != 0
                    agreed += margin > 0
                    called += margin != 0
                    squares += ((1 + outcome) / 2 - chance) ** 2
                    variance += chance * (1 - chance)
                    total += margin
                    total_squares += margin * margin
                    place = min(max(margin / width + middle, 0.0), 2 * middle - 1e-9)
                    bins[int(place)] += (outcome != 0) * (1 - place + int(place))
                    bins[int(place) + 1] += (outcome != 0) * (place - int(place))
        sums[row[ballot]] += np.array([votes, decided, agreed, called, squares, variance, total, total_squares])
