"""Passes along the items' histories, compiled. Each step needs the one before, so NumPy cannot take them at once.

`previous` is that of `Timeline`, and `steps` holds the variance of the random walk from there to each node.
"""

import math

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.compiling import compiled


@compiled
def link(item: Ints, previous: Ints, first: Ints, last: Ints) -> None:
    """Fill in each node's previous one, and each item's first and last, which start at -1."""
    for node in range(len(item)):
        own = item[node]
        if first[own] < 0:
            first[own] = last[own] = node
        previous[node], last[own] = last[own], node


@compiled
def walk_product(previous: Ints, steps: Floats, vector: Floats, out: Floats) -> None:
    """Set `out` to the precision of the random walk times the vector."""
    for node in range(len(previous)):
        out[node] = pull = (vector[node] - vector[previous[node]]) / steps[node]
        out[previous[node]] -= pull


@compiled
def walk_product_by_time(previous: Ints, steps: Floats, time: Ints, vectors: Floats, out: Floats) -> None:
    """As `walk_product`, for several vectors with one value for each time. Adds the totals of each time to `out`."""
    for node in range(len(previous)):
        now, before, precision = time[node], time[previous[node]], 1 / steps[node]
        for column in range(vectors.shape[1]):
            pull = (vectors[now, column] - vectors[before, column]) * precision
            out[now, column] += pull
            out[before, column] -= pull


@compiled
def factor(previous: Ints, steps: Floats, precisions: Floats, gains: Floats) -> None:
    """A Kalman filter's pass: to the precision of each node's own evidence, add that of the nodes before it.

    This factors the tridiagonal matrix. Cholesky's form would lose the evidence to rounding where steps are tiny.
    """
    for node in range(len(previous)):
        earlier = precisions[previous[node]] if previous[node] != node else 0.0
        gains[node] = 1 / (1 + earlier * steps[node])
        precisions[node] += earlier * gains[node]


@compiled
def smooth(previous: Ints, steps: Floats, gains: Floats, last: Ints, variances: Floats, vector: Floats) -> None:
    """Solve the factored system in place, given the variance at each item's last node."""
    for node in range(len(previous)):
        if previous[node] != node:
            vector[node] += gains[node] * vector[previous[node]]
    for own in range(len(last)):
        vector[last[own]] *= variances[own]
    for node in range(len(previous) - 1, -1, -1):
        if previous[node] != node:
            vector[previous[node]] = gains[node] * (vector[node] + steps[node] * vector[previous[node]])


@compiled
def smooth_variances(previous: Ints, steps: Floats, gains: Floats, variances: Floats) -> None:
    """Fill in the diagonal of the factored matrix's inverse, given its entries at the items' last nodes."""
    for node in range(len(previous) - 1, -1, -1):
        if previous[node] != node:
            variances[previous[node]] = gains[node] * (steps[node] + gains[node] * variances[node])


@compiled
def add_to_runs(starts: Ints, counts: Ints, values: Floats, vector: Floats) -> None:
    """Add each value to its run of the vector, with no second array of that size."""
    for run in range(len(starts)):
        for node in range(starts[run], starts[run] + counts[run]):
            vector[node] += values[run]


@compiled
def forecast_loss(items: Ints, rows: Floats, rate: float, beliefs: Floats) -> float:
    """The log loss of forecasting each row from those before it, with an independent Gaussian belief in each score.

    A row holds its time, the first item's points, the second's, and what covariates add to the lead. A belief holds
    a mean, a variance and the time to which they apply. The variance grows by `rate` in a unit of time.
    """
    loss = 0.0
    for row in range(len(rows)):
        one, other = beliefs[items[row, 0]], beliefs[items[row, 1]]
        time, votes, offset = rows[row, 0], rows[row, 1] + rows[row, 2], rows[row, 3]
        one[1], other[1] = one[1] + rate * (time - one[2]), other[1] + rate * (time - other[2])
        one[2] = other[2] = time
        prior, variance, share = one[0] - other[0] + offset, one[1] + other[1], rows[row, 1] / votes
        own, lead, left = _first_vote(prior, variance, share, min(votes, 1.0))
        if votes > 1:
            rest, lead, left = _further_votes(lead, left, share, votes - 1)
            own += rest
        loss, move, learnt = loss + own, (lead - prior) / variance, (variance - left) / variance**2
        one[0], other[0] = one[0] + move * one[1], other[0] - move * other[1]
        one[1], other[1] = one[1] * (1 - learnt * one[1]), other[1] * (1 - learnt * other[1])
    return loss


@compiled
def _first_vote(lead: float, variance: float, share: float, weight: float) -> tuple[float, float, float]:
    """The loss, and the lead's mean and variance afterwards, from the forecast `logistic(z / sqrt(1 + pi v / 8))`."""
    slope = 1 / math.sqrt(1 + math.pi * variance / 8)
    chance = 1 / (1 + math.exp(-slope * lead))
    left = variance - weight * (variance * slope) ** 2 * chance * (1 - chance)
    return weight * _log_loss(slope * lead, share), lead + weight * variance * slope * (share - chance), left


@compiled
def _further_votes(lead: float, variance: float, share: float, votes: float) -> tuple[float, float, float]:
    """As `_first_vote`, by Laplace's approximation, which takes any number of votes at once."""
    move, widening = 0.0, 1.0
    for _ in range(50):
        chance = 1 / (1 + math.exp(-lead - move))
        widening = 1 + variance * votes * chance * (1 - chance)
        step = (variance * votes * (share - chance) - move) / widening
        move += min(max(step, -1.0), 1.0)
        if abs(step) < 1e-3:
            break
    loss = votes * _log_loss(lead + move, share) + (move * move / variance + math.log(widening)) / 2
    return loss, lead + move, variance / widening


@compiled
def _log_loss(lead: float, share: float) -> float:
    return math.log1p(math.exp(-abs(lead))) + max(lead, 0.0) - share * lead
