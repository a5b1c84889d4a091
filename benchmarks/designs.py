"""Simulated votes in the designs that real data has, each with its true scores."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from pairrank import Comparisons, read


@dataclass(frozen=True)
class Sample:
    """Votes on the items 0, 1, ..., their true scores, and the size of the short list."""

    votes: Comparisons
    truth: np.ndarray
    top: int


def played(rng, truth, left, right, top):
    """Logistic votes on these pairs."""
    return Sample(Comparisons.from_sides(left, right, rng.logistic(truth[left] - truth[right]) > 0), truth, top)


def among(rng, items, votes):
    """Random pairs of different items."""
    left = rng.integers(len(items), size=votes)
    return items[left], items[(left + rng.integers(1, len(items), size=votes)) % len(items)]


def random_pairs(rng, items, votes, spread):
    return played(rng, rng.normal(0, spread, items), *among(rng, np.arange(items), votes), top=items // 6)


def leagues(rng, between, number=2, size=20, spread=0.5, apart=2.0):
    """Each league lies below the last. Its teams meet 19 times each, and those of the next league so often in all."""
    teams = np.arange(number * size).reshape(number, size)
    truth = rng.normal(0, spread, teams.size) - apart * (teams.ravel() // size)
    pairs = [among(rng, league, 19 * size) for league in teams]
    pairs += [(rng.choice(upper, between), rng.choice(lower, between)) for upper, lower in pairwise(teams)]
    return played(rng, truth, *np.hstack(pairs), top=size)


def ladder(rng, items=30, step=0.3, votes=50):
    lower = np.repeat(np.arange(items - 1), votes)
    return played(rng, step * np.arange(items), lower + 1, lower, top=5)


def uneven_ladder(rng):
    """Each rung is 0.6 above the last, but for the one at the short list's cut, which is a little below."""
    lower = np.repeat(np.arange(29), 50)
    return played(rng, np.cumsum(np.where(np.arange(30) == 25, -0.1, 0.6)), lower + 1, lower, top=5)


def weak_opponents(rng):
    """Two leagues with 5 votes between them, all of whose teams also meet three far weaker ones."""
    sample = leagues(rng, 5)
    team, weak = np.repeat(np.arange(40), 30), np.tile([40, 41, 42], 400)
    pairs = np.append(sample.votes.left, team), np.append(sample.votes.right, weak)
    return played(rng, np.append(sample.truth, [-9.0] * 3), *pairs, top=20)


def one_shared_ballot(rng):
    """80 judges each rank one of two sets of 10 items. One more ranks both, with a liking of their own for each."""
    truth = rng.normal(0, 1, 20) - np.repeat([0, 1], 10)
    liking = truth + rng.normal(0, 1, (81, 20)) + np.repeat(rng.normal(0, 1.5, (81, 2)), 10, axis=1)
    liking[:40, 10:] = liking[40:80, :10] = np.nan
    return Sample(read(liking, shape="ratings"), truth, top=10)


def band(rng, items, votes, places, spread=1.5):
    """Opponents lie within so many places of each other in the true order."""
    gap = rng.integers(1, places + 1, size=votes)
    lower = rng.integers(items - gap)
    return played(rng, np.sort(rng.normal(0, spread, items)), lower + gap, lower, top=items // 6)


def stars(rng, hubs, each, votes):
    """Each baseline meets its own items and the next baseline, which is 1.5 stronger, as are its items."""
    hub = np.arange(hubs * (each + 1)) // (each + 1)
    truth = 1.5 * hub + rng.normal(0, 1, len(hub))
    item = np.arange(1, len(hub))
    baseline = (item - 1) // (each + 1) * (each + 1)
    return played(rng, truth, np.repeat(item, votes), np.repeat(baseline, votes), top=5)


def cups(rng, items, seasons):
    """Knock-out cups with a random draw: a winner goes on, and a loser is out."""
    truth, winners, losers = rng.normal(0, 1.5, items), [], []
    for _ in range(seasons):
        alive = rng.permutation(items)
        while len(alive) > 1:
            left, right = alive.reshape(2, -1)
            won = rng.logistic(truth[left] - truth[right]) > 0
            alive = np.where(won, left, right)
            winners.append(alive)
            losers.append(np.where(won, right, left))
    return Sample(Comparisons.from_pairs(np.concatenate(winners), np.concatenate(losers)), truth, top=items // 8)


def arrivals(rng, items=50, active=6, votes=60):
    """Items join one by one, each 0.12 better than the last on average, and meet only the latest few."""
    truth = 0.12 * np.arange(items) + rng.normal(0, 0.5, items)
    pairs = [among(rng, np.arange(first, first + active), votes) for first in range(items - active + 1)]
    return played(rng, truth, *np.hstack(pairs), top=5)


def one_busy_judge(rng, share=0.5, taste=1.0, clustered=False):
    """200 judges whose scores differ from the true ones by `taste`. One casts this share of 1,200 votes on 20 items."""
    truth = rng.normal(0, 1, 20)
    own = truth + rng.normal(0, taste, (200, 20))
    judge = np.where(np.arange(1200) < share * 1200, 0, rng.integers(1, 200, 1200))
    left, right = among(rng, np.arange(20), 1200)
    won = rng.logistic(own[judge, left] - own[judge, right]) > 0
    return Sample(Comparisons.from_sides(left, right, won, judge, clusters=judge if clustered else None), truth, top=5)


DESIGNS = {
    "60 items, 750 random pairs, spread 1.5": partial(random_pairs, items=60, votes=750, spread=1.5),
    "30 items, 3,000 random pairs, spread 5": partial(random_pairs, items=30, votes=3000, spread=5),
    "60 items, 150 random pairs, spread 1.5": partial(random_pairs, items=60, votes=150, spread=1.5),
    "Two leagues of 20, 2 apart, 1 vote between": partial(leagues, between=1),
    "The same, 20 votes between": partial(leagues, between=20),
    "The same, 100 votes between": partial(leagues, between=100),
    "Two equal leagues of 20, 10 votes between": partial(leagues, between=10, apart=0),
    "Five leagues of 12, 1 apart, 6 votes between": partial(leagues, between=6, number=5, size=12, apart=1),
    "A ladder of 30, steps of 0.3, 50 votes a rung": ladder,
    "A ladder of 30, steps of 1, 8 votes a rung": partial(ladder, step=1, votes=8),
    "A ladder of 30, steps of 0.6, one rung a little down": uneven_ladder,
    "Two leagues, 5 votes between, and weak opponents for all": weak_opponents,
    "Two leagues of 20, 5 apart, 40 votes between": partial(leagues, between=40, apart=5),
    "Two sets of 10, rated apart but for one ballot": one_shared_ballot,
    "A band: 60 items, 1,500 votes, opponents within 4 places": partial(band, items=60, votes=1500, places=4),
    "A band: 120 items, 600 votes, opponents within 10 places": partial(band, items=120, votes=600, places=10),
    "A star: 30 items, 30 votes each against one baseline": partial(stars, hubs=1, each=30, votes=30),
    "Four stars of 10, whose baselines meet in a row": partial(stars, hubs=4, each=10, votes=30),
    "One knock-out cup of 64": partial(cups, items=64, seasons=1),
    "Eight knock-out cups of 32": partial(cups, items=32, seasons=8),
    "50 items that join over time": arrivals,
}
