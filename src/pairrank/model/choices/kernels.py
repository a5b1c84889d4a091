"""The passes of `likelihood.py`, compiled. Each takes a series at a time, while it is in the processor's cache.

`ties` holds `below`, `top` and `share` of `Series`, or is None where no items tie. Positions are unsigned, which
spares each look-up a test for a negative one.
"""

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled

Ties = tuple[Ints, Ints, Floats] | None


@compiled
def derivatives(starts: Ints, slot: Ints, ties: Ties, chosen: Floats, strengths: Floats, out: Floats) -> Floats:
    """Fill a row of `_Hessian.by_entry` for each entry. Returns the sums of its last two columns by slot."""
    sums, work = np.zeros((len(strengths), 2)), np.empty((starts[-1] - starts[-2], 3))
    for series in range(len(starts) - 1):
        start, length, total = np.uint64(starts[series]), np.uint64(starts[series + 1] - starts[series]), 0.0
        for place in range(length):
            out[start + place, 0] = strengths[slot[start + place]]
            total += out[start + place, 0]
            work[place, 0], work[place, 1], work[place, 2] = total, 0.0, 0.0
        for place in range(length):
            entry = start + place
            low, high, part = (place, place, 1.0) if ties is None else (ties[0][entry], ties[1][entry], ties[2][entry])
            inverse = 1 / (part * work[high, 0] + (1 - part) * work[low, 0])
            first = chosen[entry] * inverse
            out[entry, 1] = second = first * inverse
            work[high, 1] += part * first
            work[high, 2] += part * part * second
            if part < 1:
                work[low, 1] += (1 - part) * first
                work[low, 2] += (1 - part * part) * second
        first = second = 0.0
        for back in range(length):
            own = length - np.uint64(1) - back
            entry, first, second = start + own, first + work[own, 1], second + work[own, 2]
            out[entry, 2] = expected = out[entry, 0] * first
            out[entry, 3] = information = max(expected - out[entry, 0] ** 2 * second, 0.0)
            sums[slot[entry], 0] += expected
            sums[slot[entry], 1] += information
    return sums


@compiled
def product(starts: Ints, slot: Ints, ties: Ties, by_entry: Floats, vector: Floats) -> Floats:
    """The Hessian times a vector, both by slot."""
    image, work = np.zeros(len(vector)), np.empty((starts[-1] - starts[-2], 2))
    for series in range(len(starts) - 1):
        start, length, total = np.uint64(starts[series]), np.uint64(starts[series + 1] - starts[series]), 0.0
        for place in range(length):
            total += by_entry[start + place, 0] * vector[slot[start + place]]
            work[place, 0], work[place, 1] = total, by_entry[start + place, 1] * total if ties is None else 0.0
        if ties is not None:
            for place in range(length):
                low, high, part = ties[0][start + place], ties[1][start + place], ties[2][start + place]
                mean = by_entry[start + place, 1] * (part * work[high, 0] + (1 - part) * work[low, 0])
                work[high, 1] += part * mean
                work[low, 1] += (1 - part) * mean
        total = 0.0
        for back in range(length):
            own = length - np.uint64(1) - back
            entry, total = start + own, total + work[own, 1]
            image[slot[entry]] += by_entry[entry, 2] * vector[slot[entry]] - by_entry[entry, 0] * total
    return image
