"""Simulated cases on which a model with fixed variances is sure and wrong."""

import numpy as np
import polars as pl

import pairrank
from benchmarks.designs import among, played
from benchmarks.measure import Figure, duration, seconds, worker_pool

RUNS = 90


def large_ladder(items=20_000, votes=650_000, places=100):
    """The correlation of the scores with true ones that are evenly spaced from -6 to 6, and the ranking."""
    rng, truth = np.random.default_rng(0), np.linspace(-6, 6, items)
    gap = rng.integers(1, places + 1, size=votes)
    lower = rng.integers(items - gap)
    ranking = pairrank.rank(played(rng, truth, lower + gap, lower, top=1).votes)
    return np.corrcoef(ranking.scores, truth[ranking.items])[0, 1], ranking


def fallen_item(seed, items=12, games=3000, last=60):
    """Whether the interval holds the score of item 0, which fell by 1.5 for its last games while no other changed."""
    rng = np.random.default_rng(seed)
    truth, (left, right) = rng.normal(0, 1, items), among(rng, np.arange(items), games)
    sign = (left == 0) * 1 - (right == 0)
    fall = 1.5 * sign * (np.arange(games) >= np.flatnonzero(sign)[-last])
    won = rng.logistic(truth[left] - truth[right] - fall) > 0
    frame = pl.DataFrame({"winner": np.where(won, left, right), "loser": np.where(won, right, left)})
    row = pairrank.intervals(pairrank.read(frame.with_columns(day=np.arange(games) // 10), time="day"))[0]
    truth[0] -= 1.5
    return row.score_low <= truth[0] - truth.mean() <= row.score_high


def figures():
    found = []
    taken = seconds(lambda: found.extend(large_ladder()), 1)
    detail = f"spread {found[1].spread:.2f}, truly 3.46; {duration(taken)}"
    yield Figure("A ladder of 20,000 items: correlation with the truth", found[0], at_least=0.99, detail=detail)
    with worker_pool() as pool:
        held = np.mean(list(pool.map(fallen_item, range(RUNS))))
    yield Figure(f"An item that fell by 1.5 for its last 60 games: held, in {RUNS} runs", held)
