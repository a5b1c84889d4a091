"""The passes of `passes`, compiled. Positions are unsigned, which spares each look-up a test for a negative one."""

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def product(first: Ints, second: Ints, weights: Floats, sign: float, vector: Floats, out: Floats) -> None:
    """Add `(W + sign W') vector` to `out`."""
    for row in range(len(weights)):
        one, other, weight = first[row], second[row], weights[row]
        out[one] += weight * vector[other]
        out[other] += sign * weight * vector[one]


@compiled
def pulls(
    first: Ints,
    second: Ints,
    won: Floats,
    lost: Floats,
    strength: Floats,
    edge: float,
    information: Floats,
    out: Floats,
) -> float:
    """Set each pair's `information`, and add each item's surplus and information to its row of `out`.

    A strength is the exponential of a score, and `edge` that of the side bias. Gives the first items' surplus.
    """
    overall = 0.0
    for row in range(len(information)):
        one, other = first[row], second[row]
        share = 1 / (edge * strength[one] + strength[other])
        win, lose = edge * strength[one] * share, strength[other] * share
        surplus, variance = won[row] * lose - lost[row] * win, (won[row] + lost[row]) * win * lose
        information[row] = variance
        out[one, 0] += surplus
        out[one, 1] += variance
        out[other, 0] -= surplus
        out[other, 1] += variance
        overall += surplus
    return overall
