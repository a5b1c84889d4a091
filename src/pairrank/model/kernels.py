"""The passes of `Logistic.derivatives` without covariates, and of `Design.moments` with them, compiled."""

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def logistic(
    first: Ints, second: Ints, won: Floats, lost: Floats, strength: Floats, information: Floats, out: Floats
) -> None:
    """Set each pair's `information`, and add each item's gradient and information to its row of `out`.

    A strength is the exponential of a score.
    """
    for row in range(len(information)):
        one, other = first[row], second[row]
        share = 1 / (strength[one] + strength[other])
        win, lose = strength[one] * share, strength[other] * share
        residual, variance = won[row] * lose - lost[row] * win, (won[row] + lost[row]) * win * lose
        information[row] = variance
        out[one, 0] -= residual
        out[one, 1] += variance
        out[other, 0] += residual
        out[other, 1] += variance


@compiled
def moments(first: Ints, second: Ints, values: Floats, weights: Floats, covariates: Floats, out: Floats) -> None:
    """Add to each unknown's row of `out`: its part of `X' values`, its degree, and its border of the Gram matrix."""
    width = covariates.shape[1]
    tail = out[len(out) - width :]
    for row in range(len(values)):
        one, other, value, weight = first[row], second[row], values[row], weights[row]
        out[one, 0] += value
        out[one, 1] += weight
        out[other, 0] -= value
        out[other, 1] += weight
        for column in range(width):
            weighted = weight * covariates[row, column]
            out[one, 2 + column] += weighted
            out[other, 2 + column] -= weighted
            tail[column, 0] += value * covariates[row, column]
            for another in range(width):
                tail[column, 2 + another] += weighted * covariates[row, another]
