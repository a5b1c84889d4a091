"""Simulated votes in designs drawn at random, so that there is no list of cases to tune a model to.

Each factor is drawn on its own. The truth is the group's average preference: over all judges and prompts like the
simulated ones, the left item's expected share of a vote is exactly the logistic function of its true lead.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.special import expit, ndtr

import pairrank
from benchmarks.designs import among
from benchmarks.study import simulated_study
from pairrank.study import judging

MAX_VOTES, MAX_SLOW_VOTES = 15_000, 2_000
"""In one design. The study and `collect` refit as they go, and get the second limit."""

NOISE = 1.7
"""A normal distribution with this standard deviation is close to the logistic, so effects beside it are in log-odds."""
TASTES = {"agree": 0.0, "differ a little": 0.5, "differ much": 1.2}
PROMPT_EFFECT = 0.8
PROMPTS = {"none": (1, 1), "few": (3, 9), "many": (10, 200)}
TIES = {"none": 0.0, "some": 0.4}
SHARES = {"left": 1.0, "tie": 0.5, "right": 0.0}


@dataclass(frozen=True, eq=False)
class Design:
    """Simulated votes on the items 0, 1, ..., their true scores at the last time, and each factor's level."""

    seed: int
    frame: pl.DataFrame
    truth: np.ndarray
    top: int
    levels: dict

    def votes(self):
        return pairrank.read(self.frame, time="time" if "time" in self.frame.columns else None)


class Simulation:
    """Casts votes on the pairs that it is given, and keeps them. The judge, prompt and time of each turn are set first.

    A Gaussian copula makes votes depend on each other and leaves their means alone. With `z` the sum of the judge's
    and the prompt's effects on the right item, less those on the left, plus noise, over its standard deviation:

        U = Phi(z),  p = logistic(true lead + advantage),  d = ties * p * (1 - p)

    The left wins where `U < p - d`, loses where `U > p + d`, and ties otherwise. `U` is uniform, so its share is `p`.
    """

    def __init__(self, rng, factors):
        self.items, self.turns = factors["items"], factors["items"] * factors["votes"]
        self.top = max(1, round(self.items * rng.uniform(0.1, 0.3)))
        self.spread, self.ties = factors["spread"], TIES[factors["ties"]]
        self.advantage = rng.uniform(0.2, 0.8) if factors["side"] == "some" else 0.0
        self.baseline_on_left = factors["baseline_on_left"]
        start = self.spread * standard_scores(rng, self.items, factors["shape"])
        self.scores = start + changes(rng, self.items, factors["change"])
        self.time = np.arange(self.turns) * len(self.scores) // self.turns
        self.judge = workloads(rng, factors["judges"], self.turns)
        self.prompt = workloads(rng, log_uniform(rng, *PROMPTS[factors["prompts"]]), self.turns)
        taste, effect = TASTES[factors["taste"]], PROMPT_EFFECT * (factors["prompts"] != "none")
        deviation = math.sqrt(2 * taste**2 + 2 * effect**2 + NOISE**2)
        self.tastes = rng.normal(0, taste / deviation, (self.judge.max() + 1, self.items))
        self.effects = rng.normal(0, effect / deviation, (self.prompt.max() + 1, self.items))
        self.noise = rng.normal(0, NOISE / deviation, self.turns)
        self.swapped = rng.random(self.turns) < 0.5
        self.rows = []

    def vote(self, left, right, turn=None):
        """Returns "left", "right" or "tie". By default the vote takes the next turn."""
        turn = len(self.rows) if turn is None else turn
        judge, prompt, time = self.judge[turn], self.prompt[turn], self.time[turn]
        scores, tastes, effects = self.scores[time], self.tastes[judge], self.effects[prompt]
        uniform = ndtr(tastes[right] - tastes[left] + effects[right] - effects[left] + self.noise[turn])
        share = expit(scores[left] - scores[right] + self.advantage)
        margin = self.ties * share * (1 - share)
        winner = "left" if uniform < share - margin else "right" if uniform > share + margin else "tie"
        self.rows.append((int(left), int(right), winner, int(judge), int(prompt), int(time)))
        return winner

    def meet(self, one, other):
        """A vote on random sides. Returns the first item's share of it."""
        if self.swapped[len(self.rows)]:
            return 1 - SHARES[self.vote(other, one)]
        return SHARES[self.vote(one, other)]

    def meet_all(self, ones, others):
        for one, other in zip(ones, others, strict=True):
            self.meet(one, other)

    def seeding(self, rng):
        """The items in the order in which an organiser puts them beforehand: by true score, with some error."""
        error = rng.normal(0, rng.uniform(0, 0.5) * self.spread, self.items)
        return np.lexsort((rng.random(self.items), self.scores[0] + error))


def log_uniform(rng, low, high):
    """A whole number from `low` to `high`."""
    return int(np.clip(math.exp(rng.uniform(math.log(low), math.log(high + 1))), low, high))


def standard_scores(rng, items, shape):
    """With mean 0 and variance 1. The skewed ones are exponential, with the long tail at either end."""
    return rng.normal(size=items) if shape == "normal" else rng.choice([-1, 1]) * (rng.exponential(size=items) - 1)


def changes(rng, items, change):
    """How far each score has moved from its start, with a row for each time."""
    if change == "none":
        return np.zeros((1, items))
    times = rng.integers(10, 41)
    steps = np.zeros((times, items))
    if change == "drift":
        steps[1:] = rng.normal(0, rng.uniform(0.3, 1.5) / math.sqrt(times - 1), (times - 1, items))
    else:
        movers = rng.choice(items, rng.integers(1, 4), replace=False)
        steps[int(times * rng.uniform(0.7, 0.9)), movers] = rng.choice([-1.5, 1.5], len(movers))
    return steps.cumsum(axis=0)


def workloads(rng, number, turns):
    """Which of so many judges or prompts has each turn. Each has one at first, and an uneven share of the rest."""
    chosen = rng.choice(number, turns, p=rng.dirichlet(np.ones(number)))
    chosen[:number] = np.arange(min(number, turns))
    return chosen


def at_random(rng, simulation):
    simulation.meet_all(*among(rng, np.arange(simulation.items), simulation.turns))


def by_study(rng, simulation):
    """Each judge holds a pair while the others vote. A judge who has seen every pair lets their turns pass."""
    loads, top = np.bincount(simulation.judge), simulation.top if rng.random() < 0.5 else None
    study, keys, _ = simulated_study(
        rng.integers(2**31), simulation.items, len(loads), top=top, votes_per_judge=int(loads.max())
    )
    with study:
        held = [judging.next_turn(study, key) for key in keys]
        for turn, judge in enumerate(simulation.judge):
            if held[judge].assignment is not None:
                left, right = (side.item.number for side in held[judge].sides.values())
                judging.vote(study, keys[judge], held[judge].assignment, simulation.vote(left, right, turn))
                held[judge] = judging.next_turn(study, keys[judge])


def by_collect(rng, simulation):
    """With a short list, `collect` may end before it has used every turn."""
    top, seed = simulation.top if rng.random() < 0.5 else None, int(rng.integers(2**31))
    pairrank.collect(range(simulation.items), simulation.vote, top, simulation.turns, seed=seed, progress=False)


def swiss(rng, simulation):
    """In each round, from the most points down, an item meets whichever of the next four it has met least."""
    points, met = np.zeros(simulation.items), np.zeros((simulation.items, simulation.items), int)
    waiting = []
    for _ in range(simulation.turns):
        if len(waiting) < 2:
            waiting = np.lexsort((rng.random(simulation.items), -points)).tolist()
            if len(waiting) % 2:
                waiting.pop(rng.integers(len(waiting)))
        one = waiting.pop(0)
        other = waiting.pop(met[one, waiting[:4]].argmin())
        share = simulation.meet(one, other)
        points[[one, other]] += share, 1 - share
        met[[one, other], [other, one]] += 1


def by_rating(rng, simulation, step=0.2, window=0.2):
    """A random item meets one whose running Elo rating is near its own. Ratings are in log-odds."""
    ratings = np.zeros(simulation.items)
    for one in rng.integers(simulation.items, size=simulation.turns):
        distance = np.abs(ratings - ratings[one]) + window * rng.random(simulation.items)
        distance[one] = np.inf
        other = distance.argmin()
        gain = step * (simulation.meet(one, other) - expit(ratings[one] - ratings[other]))
        ratings[[one, other]] += gain, -gain


def in_leagues(rng, simulation):
    """Two to five leagues by seeding. From 0.3% to 15% of the votes are between one league and the next."""
    leagues = np.array_split(simulation.seeding(rng), rng.integers(2, min(5, simulation.items // 2) + 1))
    between = math.ceil(simulation.turns * 0.003 * 50 ** rng.random() / (len(leagues) - 1))
    within = (simulation.turns - between * (len(leagues) - 1)) // len(leagues)
    pairs = [among(rng, league, within) for league in leagues]
    pairs += [(rng.choice(lower, between), rng.choice(upper, between)) for lower, upper in pairwise(leagues)]
    simulation.meet_all(*rng.permutation(np.hstack(pairs), axis=1))


def on_ladder(rng, simulation):
    """Opponents lie within so many places of each other in the seeding: from one place to a fifth of the ladder."""
    order, places = simulation.seeding(rng), log_uniform(rng, 1, max(1, simulation.items // 5))
    gap = rng.integers(1, places + 1, simulation.turns)
    # The lower places are evenly spaced, so that a ladder of single steps has no rung without a vote.
    lower = rng.permutation(simulation.turns) * (simulation.items - gap) // simulation.turns
    simulation.meet_all(order[lower], order[lower + gap])


def against_baseline(rng, simulation):
    """Item 0 is the baseline, and the others meet it equally often."""
    cast = simulation.vote if simulation.baseline_on_left else simulation.meet
    for item in 1 + rng.permutation(simulation.turns) % (simulation.items - 1):
        cast(0, item)


ADAPTIVE = {"study": by_study, "collect": by_collect, "swiss": swiss, "rating": by_rating}
FIXED = {"random": at_random, "leagues": in_leagues, "ladder": on_ladder, "baseline": against_baseline}
PAIRINGS = FIXED | ADAPTIVE

BANDS = {
    "items": ((5, 14), (15, 49), (50, 149), (150, 500)),
    "votes": ((2, 4), (5, 9), (10, 39), (40, 200)),
    "judges": ((1, 1), (2, 2), (3, 9), (10, 49), (50, 200)),
}
"""The factors that are whole numbers. `votes` is the number of votes over the number of items."""
CHOICES = {
    "spread": (0, 0.25, 0.5, 1, 2, 4),
    "shape": ("normal", "skewed"),
    "pairing": tuple(PAIRINGS),
    "origin": ("marked", "unmarked"),
    "taste": tuple(TASTES),
    "prompts": ("none", "none", "few", "many"),
    "ties": tuple(TIES),
    "side": ("none", "some"),
    "change": ("none", "none", "none", "none", "drift", "jump"),
}
"""The other factors. A level that is listed twice is drawn twice as often."""


def band(factor, number):
    """The name of the band that holds this number, or of the nearest."""
    low, high = BANDS[factor][bisect_right([low for low, _ in BANDS[factor][1:]], number)]
    return str(low) if low == high else f"{low} to {high}"


LEVELS = {factor: tuple(band(factor, low) for low, _ in bands) for factor, bands in BANDS.items()}
LEVELS |= {factor: tuple(dict.fromkeys(choices)) for factor, choices in CHOICES.items()}


def drawn_factors(rng, fixed):
    """Every factor is drawn even where it is fixed, so that fixing one leaves the others as they were."""
    if unknown := fixed.keys() - LEVELS.keys():
        raise TypeError(f"No such factor: {', '.join(sorted(unknown))}. Choose from: {', '.join(LEVELS)}.")
    for factor in fixed.keys() & CHOICES.keys() - {"spread"}:
        if fixed[factor] not in LEVELS[factor]:
            raise ValueError(f"`{factor}` is one of: {', '.join(LEVELS[factor])}.")
    factors = {factor: choices[rng.integers(len(choices))] for factor, choices in CHOICES.items()}
    factors |= {"items": (5, 500), "votes": (2, 200), "judges": BANDS["judges"][rng.integers(len(BANDS["judges"]))]}
    factors |= fixed
    ranges = {factor: np.broadcast_to(factors[factor], 2).tolist() for factor in BANDS}
    factors |= {factor: log_uniform(rng, *ranges[factor]) for factor in BANDS}

    most = MAX_SLOW_VOTES if factors["pairing"] in ("study", "collect") else MAX_VOTES
    factors["votes"] = max(min(factors["votes"], most // factors["items"]), ranges["votes"][0])
    if factors["judges"] < 3:
        factors["taste"] = "agree"
    # Where the baseline keeps to one side, no votes could tell that side's advantage from the baseline's score.
    factors["baseline_on_left"] = factors["pairing"] == "baseline" and factors["side"] == "none" and rng.random() < 0.5
    return factors


def draw(seed, **fixed):
    """A `Design` whose factors are drawn at random, but for those that are fixed by keyword.

    `items`, `votes` and `judges` take a number or a range such as `(30, 500)`, `spread` takes any number, and the rest
    take one of their `LEVELS`. The spread is that of the scores before any change. Fewer than three judges have no
    tastes, because the truth is then their own. The levels describe the votes that were cast, which may be fewer than
    were planned.
    """
    for_factors, for_votes, for_pairs, for_rows = np.random.default_rng(seed).spawn(4)
    factors = drawn_factors(for_factors, fixed)
    simulation = Simulation(for_votes, factors)
    PAIRINGS[factors["pairing"]](for_pairs, simulation)

    frame = pl.DataFrame(simulation.rows, ["left", "right", "winner", "judge", "prompt", "time"], orient="row")
    truth = simulation.scores[frame["time"].max()]
    factors |= {"votes": round(len(frame) / simulation.items), "judges": frame["judge"].n_unique()}
    levels = {factor: band(factor, factors[factor]) if factor in BANDS else factors[factor] for factor in LEVELS}
    frame = frame.drop(column for column in ("judge", "prompt", "time") if frame[column].n_unique() == 1)
    if factors["origin"] == "marked":
        frame = frame.with_columns(pairing=pl.lit("adaptive" if factors["pairing"] in ADAPTIVE else "fixed"))
    else:
        frame = frame[for_rows.permutation(len(frame))]
    return Design(seed, frame, truth, simulation.top, levels)
