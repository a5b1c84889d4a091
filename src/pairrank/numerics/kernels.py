"""The passes of `passes`, compiled. Positions are unsigned, which spares each look-up a test for a negative one."""

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def per_item(first: Ints, second: Ints, as_first: Floats, as_second: Floats, sign: float, out: Floats) -> None:
    """Add each row's values to `out` at its two items."""
    for row in range(len(first)):
        out[first[row]] += as_first[row]
        out[second[row]] += sign * as_second[row]


@compiled
def product(first: Ints, second: Ints, weights: Floats, sign: float, vector: Floats, out: Floats) -> None:
    """Add `(W + sign W') vector` to `out`."""
    for row in range(len(weights)):
        one, other, weight = first[row], second[row], weights[row]
        out[one] += weight * vector[other]
        out[other] += sign * weight * vector[one]


@compiled
def tabulate(first: Ints, second: Ints, weights: Floats, out: Floats) -> None:
    """Add each row's weight to `out` at `[first, second]`."""
    for row in range(len(weights)):
        out[first[row], second[row]] += weights[row]
