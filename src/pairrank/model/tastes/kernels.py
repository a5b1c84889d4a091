"""Passes over the cells, the rows and the ballots, compiled."""

import math

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import vectorised


@vectorised
def cell_products(judge: Ints, item: Ints, judges: Floats, items: Floats, out: Floats) -> None:
    """Each cell's entry of `judges @ items.T`."""
    for cell in range(len(out)):
        one, other, total = judges[judge[cell]], items[item[cell]], 0.0
        for column in range(len(one)):
            total += one[column] * other[column]
        out[cell] = total


@vectorised
def row_pass(
    winner: Ints, loser: Ints, weight: Floats, multipliers: Floats, residuals: Floats, curvature: Floats
) -> None:
    """Add each row's negative gradient and curvature under the logistic loss to its two cells."""
    for row in range(len(weight)):
        residual = weight[row] * multipliers[row]
        information = residual * (1 - multipliers[row])
        residuals[winner[row]] += residual
        residuals[loser[row]] -= residual
        curvature[winner[row]] += information
        curvature[loser[row]] += information


@vectorised
def ballot_pass(starts: Ints, opponents: Ints, scores: Floats, weights: Floats, out: Floats) -> float:
    """The weighted sum over pairs of `log(exp(score) + exp(other))`, with its gradient and curvature in `out`.

    A ballot runs from one of `starts` to the next. An entry meets those from its place in `opponents` to that end.
    """
    total = 0.0
    for ballot in range(len(starts) - 1):
        start, end = starts[ballot], starts[ballot + 1]
        low, high = scores[start:end].min(), scores[start:end].max()
        middle, reach = (low + high) / 2, min((high - low) / 2, 300.0)
        strengths = np.exp(np.minimum(np.maximum(scores[start:end] - middle, -reach), reach))
        # One logarithm serves as many factors as cannot overflow.
        run, logs = int(700 / (reach + 0.7)), 0.0
        expected, variance = out[0, start:end], out[1, start:end]
        expected[:], variance[:] = 0.0, 0.0
        for entry in range(end - start):
            own = strengths[entry]
            for first in range(opponents[start + entry] - start, end - start, run):
                others, taken, spread = strengths[first : first + run], expected[first:], variance[first:]
                product, wins, information = 1.0, 0.0, 0.0
                for other in range(len(others)):
                    both = own + others[other]
                    share = 1 / both
                    win, lose = own * share, others[other] * share
                    product *= both
                    wins += win
                    information += win * lose
                    taken[other] += lose
                    spread[other] += win * lose
                logs += math.log(product) + middle * len(others)
                expected[entry] += wins
                variance[entry] += information
        expected *= weights[ballot]
        variance *= weights[ballot]
        total += weights[ballot] * logs
    return total
