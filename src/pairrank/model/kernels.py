"""The pass of `Logistic.derivatives` where there are no covariates, compiled."""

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
