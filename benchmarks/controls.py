"""Covariates and `versus`: whether they keep their word on simulated battles, and how fast they are."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import kendalltau

import pairrank
from benchmarks.measure import Figure, duration, in_new_process
from benchmarks.workloads import model_names, random_pairs

FEATURES = ["length", "headers", "lists", "bold"]
EFFECTS = np.array([0.25, 0.1, 0.05, -0.1])
RUNS = 1000

OURS = """
import json, warnings, pandas, pairrank
from benchmarks.measure import seconds
frame = pandas.read_parquet({path!r})
def fit():
    global ranking
    ranking = pairrank.intervals(pairrank.read(frame, covariate={features}))
print(json.dumps([seconds(fit, 4), [estimate.value for estimate in ranking.covariates.values()]]))
"""
THEIRS = """
import time, pandas
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset
frame, times = pandas.read_parquet({path!r}), []
for _ in range(2):
    start = time.perf_counter()
    data = ContextualPairDataset.from_pandas(frame, {features})
    result = ContextualBradleyTerry(len(data.competitors), 4).compute_ratings_and_cis(data)
    result["rating_upper"].block_until_ready()
    times.append(time.perf_counter() - start)
print(min(times))
"""
LARGE = """
import warnings, pairrank
from benchmarks.controls import large_votes
from benchmarks.measure import seconds
warnings.simplefilter("ignore", pairrank.RankingWarning)
fresh = large_votes({covariates})
print(seconds(lambda: pairrank.rank(fresh()), 2))
"""


def battles(rng, truth, votes, prompts=0, wordiness=None):
    """Random pairs, in which longer answers win. Each prompt shifts every model's score, and that effect."""
    left, right = random_pairs(rng, len(truth), votes)
    wordiness = np.zeros(len(truth)) if wordiness is None else wordiness
    length = wordiness[left] - wordiness[right] + rng.normal(0, 1, votes)
    lead, prompt = truth[left] - truth[right], rng.integers(prompts or 1, size=votes)
    if prompts:
        skill = rng.normal(0, 0.7, (prompts, len(truth)))
        lead = lead + skill[prompt, left] - skill[prompt, right] + rng.normal(0, 0.5, prompts)[prompt] * length
    winner = np.where(rng.logistic(lead + 0.8 * length) > 0, "left", "right")
    return pl.DataFrame({"left": left, "right": right, "winner": winner, "length": length, "prompt": prompt})


def true_order():
    found = []
    for seed in range(20):
        rng, truth = np.random.default_rng(seed), np.linspace(-1, 1, 10)
        frame = battles(rng, truth, 20_000, wordiness=1.5 * rng.permutation(np.arange(10) < 3))
        rankings = (pairrank.rank(pairrank.read(frame, covariate=columns)) for columns in ("length", None))
        found.append([kendalltau(one.scores, truth[one.items]).statistic for one in rankings])
    controlled, plain = np.mean(found, axis=0)
    yield Figure(
        "Three of ten models are only wordy: tau with control", controlled, "", 0.98, None, f"without: {plain:.2f}"
    )


def calibration():
    truth = np.r_[0.0, 0.0, np.linspace(-1, 1, 6)]
    for name, prompts in (("independent votes", 0), ("60 prompts as clusters", 60)):
        cluster = "prompt" if prompts else None

        def read(seed, votes, own_prompts, cluster):
            frame = battles(np.random.default_rng(seed), truth, votes, own_prompts)
            return pairrank.read(frame, covariate="length", cluster=cluster)

        # Differences between prompts flatten the effect over all of them, which very many votes show.
        effect = pairrank.rank(read(RUNS, 2_000_000, 100_000, None)).covariates["length"].value if prompts else 0.8
        held, alarms = [], []
        for seed in range(RUNS):
            votes = read(seed, 1800, prompts, cluster)
            estimate = pairrank.rank(votes).covariates["length"]
            held.append(abs(estimate.value - effect) <= 1.96 * estimate.error)
            alarms.append(pairrank.versus(votes, 0, 1)["real"].item())
        estimates = [pairrank.intervals(read(seed, 1800, prompts, cluster)).covariates["length"] for seed in range(400)]
        drawn = np.mean([abs(estimate.value - effect) <= 1.96 * estimate.error for estimate in estimates])
        yield Figure(f"The coefficient's 95% interval holds, {name}, {RUNS} runs", np.mean(held), "", 0.93, 0.98)
        yield Figure("The same from `intervals`, 400 runs", drawn, "", 0.93, 0.98)
        yield Figure("`versus` calls equal items different", np.mean(alarms), at_most=0.06)


def arena():
    rng = np.random.default_rng(0)
    left, right = random_pairs(rng, 130, 1_700_000)
    truth, features = rng.normal(0, 0.7, 130), rng.standard_normal((len(left), 4))
    won = rng.logistic(truth[left] - truth[right] + features @ EFFECTS) > 0
    names = pl.Series(model_names(130).tolist())
    columns = {"model_a": names[left], "model_b": names[right], "winner": np.where(won, "model_a", "model_b")}
    with tempfile.TemporaryDirectory() as folder:
        settings = {"path": str(Path(folder, "battles.parquet")), "features": FEATURES}
        pl.DataFrame(columns | dict(zip(FEATURES, features.T, strict=True))).write_parquet(settings["path"])
        printed, peak = in_new_process(OURS.format(**settings))
        ours, effects = json.loads(printed)
        work = "130 items, 1,700,000 votes, 4 covariates, with intervals, from pandas"
        yield Figure(
            f"{work}: peak memory", peak / 1e9, "GB", at_most=1, detail=f"{duration(ours)}; {np.round(effects, 3)}"
        )
        if not (python := os.environ.get("PAIRRANK_ARENA_PYTHON")):
            print("Skipped arena-rank: set PAIRRANK_ARENA_PYTHON to a Python that has it.", file=sys.stderr)
            return
        run = subprocess.run([python, "-c", THEIRS.format(**settings)], stdout=subprocess.PIPE, text=True, check=True)
    theirs = float(run.stdout)
    yield Figure(
        "The same against arena-rank", theirs / ours, "x", 15, detail=f"{duration(ours)} against {duration(theirs)}"
    )


def large_votes(with_covariates):
    """A function that makes 10M votes on a million items anew, so that no fit finds another's totals."""
    rng = np.random.default_rng(0)
    left, right = random_pairs(rng, 10**6, 10**7)
    truth, features = rng.standard_normal(10**6), rng.standard_normal((10**7, 4))
    won = rng.logistic(truth[left] - truth[right] + features @ EFFECTS) > 0
    columns = {"covariates": features, "covariate_names": tuple(FEATURES)} if with_covariates else {}
    return lambda: replace(pairrank.Comparisons.from_sides(left, right, won), **columns)


def large():
    (plain, _), (controlled, peak) = (in_new_process(LARGE.format(covariates=flag)) for flag in (False, True))
    detail = f"{duration(float(controlled))} against {duration(float(plain))}"
    work = "1M items, 10M votes, 4 covariates: time over the plain fit's"
    yield Figure(work, float(controlled) / float(plain), "x", at_most=3, detail=detail)
    yield Figure("Its peak memory", peak / 1e9, "GB", at_most=3)


def figures():
    for part in (arena, large, true_order, calibration):
        yield from part()
