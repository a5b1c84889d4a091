"""Whether intervals, flags and camps keep their word on simulated votes, and what the public data show."""

import evalica
import numpy as np
import polars as pl

import pairrank
from benchmarks.measure import Figure, duration, seconds
from benchmarks.workloads import logistic_votes, model_names, public_data, random_pairs

ODD = ["random", "contrary", "one-sided"]


def speed():
    winners, losers, _ = logistic_votes(130, 1_700_000)
    lists = [model_names(130)[side].tolist() for side in (winners, losers)]
    outcomes = [evalica.Winner.X] * len(winners)
    ours = seconds(lambda: pairrank.intervals(pairrank.Comparisons.from_pairs(*lists)))

    def theirs(resamples):
        options = {"n_resamples": resamples, "bootstrap_method": "percentile"}
        return seconds(lambda: evalica.bootstrap(evalica.bradley_terry, *lists, outcomes, **options), 1)

    few, more = theirs(2), theirs(10)
    scaled = few + (more - few) * 998 / 8
    work = "Intervals by formula, 130 items, 1,700,000 votes, against evalica's 1,000 resamples (scaled from 2 and 10)"
    yield Figure(work, scaled / ours, "x", 100, detail=f"{duration(ours)} against {duration(scaled)}")


def simulated(spread, seed, method="bradley-terry"):
    """The ranking of 60 items from 750 votes, and the share of its rank intervals that hold the true rank."""
    simulation = pairrank.simulate(items=60, judges=50, votes_per_judge=15, spread=spread, seed=seed)
    ranking = pairrank.intervals(simulation.votes, method, top=10)
    place = {item: rank for rank, item in enumerate(simulation.truth["item"], 1)}
    truth = np.array([place[item] for item in ranking.items])
    return ranking, ((ranking.rank_low <= truth) & (truth <= ranking.rank_high)).mean()


def coverage():
    for spread in (0.5, 1.5, 2.5):
        held = np.mean([simulated(spread, seed)[1] for seed in range(200)])
        other = np.mean([simulated(spread, seed, "least-squares")[1] for seed in range(30)])
        work = f"95% rank intervals that hold the true rank, spread {spread}, 200 runs"
        yield Figure(work, held, "", 0.93, 0.99, f"bootstrap of least squares, 30 runs: {other:.3f}")
    quiet = sum("in" not in simulated(0, seed)[0].verdict for seed in range(100))
    yield Figure("Runs of 100 on coin tosses that call nothing `in`", quiet, at_least=95)


def panel(kinds, seed):
    """Judges with 70 votes each on 40 items of spread 1.8. An `other` is fair, with an unrelated taste."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 1.8, (2, 40))
    judge = np.repeat(np.arange(len(kinds)), 70)
    kind = np.array(kinds)[judge]
    left, right = random_pairs(rng, 40, len(judge))
    taste, sense = (kind == "other").astype(int), np.select([kind == "random", kind == "contrary"], [0, -1], 1)
    won = (rng.logistic(sense * (truth[taste, left] - truth[taste, right])) > 0) | (kind == "one-sided")
    return pairrank.judges(pairrank.Comparisons.from_sides(left, right, won, judge))


def flags_and_camps():
    flags = [panel(["fair"] * 24 + ODD, seed).to_frame()["flags"].to_list() for seed in range(100)]
    caught = np.mean([all(flag in raised for flag, raised in zip(ODD, run[24:], strict=True)) for run in flags])
    yield Figure("Runs in which all three odd judges among 24 fair ones are flagged, of 100", caught, at_least=0.9)
    yield Figure("Fair judges flagged per run", np.mean([sum(map(bool, run[:24])) for run in flags]), at_most=0.5)
    for name, others, camps in (("24 fair judges are one camp", 0, 1), ("16 more of another taste make two", 16, 2)):
        found = np.mean([panel(["fair"] * 24 + ["other"] * others, seed).camps == camps for seed in range(100)])
        yield Figure(f"Runs in which {name}, of 100", found)


def public():
    if (path := public_data("reading.csv")) is None:
        return
    grades = dict(pl.read_csv(public_data("reading-grades.csv"), schema_overrides={"item": pl.String}).rows())

    def in_order(method):
        ranking = pairrank.rank(path, method)
        grade = np.array([grades[item] for item in ranking.items])
        return (ranking.scores[:, None] > ranking.scores)[grade[:, None] > grade].mean()

    weighed, plain = in_order(pairrank.BradleyTerry(weigh_judges=True)), in_order("bradley-terry")
    detail = f"without: {plain:.3f}; Crowd-BT, as published: 0.698"
    yield Figure(
        "reading.csv with `--weigh-judges`: pairs in the order of their grades", weighed, "", 0.69, detail=detail
    )
    for name, published in (("parakeets", 0.094), ("halo", 0.219), ("cs-hiring", 0.060), ("basketball-2014", 0.170)):
        votes = pairrank.read(public_data(f"upsets-{name}.csv"))
        upsets = pairrank.rank(votes, "fewest-upsets").upsets
        taken = duration(seconds(lambda votes=votes: pairrank.rank(votes, "fewest-upsets"), 1))
        yield Figure(f"`fewest-upsets` on {name}: pairs contradicted", upsets, at_most=published, detail=taken)


def figures():
    for part in (speed, coverage, flags_and_camps, public):
        yield from part()
