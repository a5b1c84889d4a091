"""Simulated votes for the benchmarks, and the way to the public data."""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

from benchmarks.measure import Figure, duration, seconds


def public_data(name):
    """The path of a public data set, or None where `PAIRRANK_DATA` does not name their folder."""
    if not os.environ.get("PAIRRANK_DATA"):
        print(f"Skipped {name}: set PAIRRANK_DATA to the folder of the public data.", file=sys.stderr)
        return None
    return Path(os.environ["PAIRRANK_DATA"], name)


def random_pairs(rng, items, votes, uneven=False):
    """Two different items for each vote. Uneven, the busiest hundredth of the items takes over half the places."""
    if uneven:
        names = rng.permutation(items).astype(np.int32)
        left, right = (names[(items * rng.random(votes) ** 8).astype(np.int32)] for _ in range(2))
        return left, np.where(left == right, (right + 1) % items, right)
    left = rng.integers(items, size=votes, dtype=np.int32)
    return left, (left + rng.integers(1, items, size=votes, dtype=np.int32)) % items


def logistic_votes(items, votes, uneven=False, seed=0):
    """Winners, losers and the true scores, which are standard normal."""
    rng = np.random.default_rng(seed)
    truth = rng.standard_normal(items)
    left, right = random_pairs(rng, items, votes, uneven)
    won = rng.logistic(truth[left] - truth[right]) > 0
    return np.where(won, left, right), np.where(won, right, left), truth


def five_patterns(judges, items, uneven=False):
    """Winners, losers and judges: 100 votes each, from true scores `1 s' + U V'` with five columns."""
    rng = np.random.default_rng(0)
    shared, tastes = rng.standard_normal(items), rng.standard_normal((judges, 5))
    patterns = rng.normal(0, 1.5 / np.sqrt(5), (items, 5))
    judge = np.repeat(np.arange(judges, dtype=np.int32), 100)
    left, right = random_pairs(rng, items, len(judge), uneven)
    lead = shared[left] - shared[right]
    for taste, pattern in zip(tastes.T, patterns.T, strict=True):
        lead += taste[judge] * (pattern[left] - pattern[right])
    won = rng.logistic(2 * lead) > 0
    return np.where(won, left, right), np.where(won, right, left), judge


def model_names(items):
    """Text labels as long as real models' names."""
    return np.array([f"model-{number:05d}-instruct" for number in range(items)], object)


@cache
def _yardstick_operands():
    rng = np.random.default_rng(0)
    half = coo_array((np.ones(10**7), random_pairs(rng, 10**6, 10**7)), shape=(10**6, 10**6)).tocsr()
    return (half + half.T).tocsr(), rng.standard_normal(10**6)


def yardstick():
    """The seconds of one SciPy CSR product with the symmetric matrix of 10M random pairs among 1M items.

    It is measured anew for each figure, since it follows how busy the machine's memory is.
    """
    matrix, vector = _yardstick_operands()
    return seconds(lambda: matrix @ vector, 20)


def in_products(work, taken, at_most=None, detail=""):
    """The figure for a time that has just been measured."""
    unit = yardstick()
    return Figure(work, taken / unit, "products", at_most=at_most, detail=f"{detail}; a product took {duration(unit)}")
