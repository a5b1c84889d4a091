"""Whether errors and forecasts hold on public votes, where the truth is unknown and other votes stand in for it."""

import numpy as np
import polars as pl

import pairrank
from benchmarks.drift import log_loss
from benchmarks.measure import Figure
from benchmarks.workloads import public_data

SPLITS = 50
UNITS = {"llmfao.csv": "prompt", "mt-bench.jsonl": "question_id", "cems.csv": "judge", "topmodel.csv": "judge"}


def halved(frame, unit, seed):
    """With a column `half`, which puts half of the unit's values in each of two random sets."""
    values = np.random.default_rng(seed).permutation(frame[unit].unique().sort().to_numpy())
    return frame.with_columns(half=pl.col(unit).is_in(values[: len(values) // 2].tolist()))


def agreement(frame):
    """The share of items whose scores from the two halves differ by no more than their errors allow, at 95%."""
    one, other = (pairrank.intervals(part.drop("half")).to_frame() for part in frame.partition_by("half"))
    both = one.filter(group=1).join(other.filter(group=1), on="item")
    gaps, variances = both["score"] - both["score_right"], both["score_error"] ** 2 + both["score_error_right"] ** 2
    return ((gaps - gaps.mean()).abs() <= 1.96 * variances.sqrt()).mean()


def halves():
    for name, unit in UNITS.items():
        if path := public_data(name):
            frame = pl.read_ndjson(path) if path.suffix == ".jsonl" else pl.read_csv(path)
            frames = [halved(frame, unit, seed) for seed in range(SPLITS)]
            work = f"{name}, halves by `{unit}`"
            yield Figure(f"{work}: scores that agree", np.mean([agreement(one) for one in frames]), at_least=0.92)
            alarms = sum(bool(pairrank.rank(pairrank.read(one, by="half")).differing) for one in frames)
            yield Figure(f"{work}: splits of {SPLITS} in which `by` finds a difference", alarms, at_most=SPLITS // 10)


def forecast_loss(ranking, votes):
    """On those of the votes whose items are both in the ranking's largest group."""
    left, right = votes.items[votes.left], votes.items[votes.right]
    main = ranking.items[ranking.groups == 1]
    known = np.isin(left, main) & np.isin(right, main)
    return log_loss(votes.share[known], ranking.probability(left[known], right[known]))


def forecasts():
    if path := public_data("essays-adaptive.csv"):
        columns = {"winner": "candidate_chosen", "loser": "candidate_not_chosen"}
        earlier, later = (pairrank.read(own, **columns) for own in (path, public_data("essays-fixed.csv")))
        first, second = pairrank.rank(earlier), pairrank.rank(later)
        work, detail = "Log loss of essays-adaptive.csv's scores on essays-fixed.csv", "spreads {:.2f} and {:.2f}"
        yield Figure(work, forecast_loss(first, later), at_most=0.58, detail=detail.format(first.spread, second.spread))
    if path := public_data("arguments.csv"):
        frames = (pl.read_csv(path).sample(fraction=1, shuffle=True, seed=seed) for seed in range(5))
        parts = ((frame[: len(frame) // 4], frame[len(frame) // 4 :]) for frame in frames)
        loss = np.mean([forecast_loss(pairrank.rank(known), pairrank.read(rest)) for known, rest in parts])
        yield Figure("Log loss of a quarter of arguments.csv on the rest, over 5 splits", loss, at_most=0.69)


def figures():
    yield from halves()
    yield from forecasts()
