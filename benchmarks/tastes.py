"""How well each person's held-out choices are predicted, beside simple baselines that are tuned on the test votes."""

from functools import partial

import numpy as np
import polars as pl

import pairrank
from benchmarks.measure import Figure
from benchmarks.taste_baselines import OWN_SDS, long_tail_ratings, per_judge, shrunk_means
from benchmarks.workloads import public_data

PANELS = ("cems.csv", "topmodel.csv", "jester.csv", "llmfao.csv", "reading.csv", "cities.soi", "best-worst.csv")
DRAWS = 3


def numbered(frame):
    """Judge, item and rating, with the labels as numbers from 0."""
    judge, item, rating = (pl.col(name) for name in frame.columns[:3])
    return frame.select(judge=judge.rank("dense") - 1, item=item.rank("dense") - 1, rating=rating.cast(pl.Float64))


def drawn(ratings, each, seed):
    """Of people with ten ratings to spare: so many of each to train on, and the rest."""
    ratings = numbered(ratings.filter(pl.len().over(ratings.columns[0]) >= each + 10))
    ratings = ratings[np.random.default_rng(seed).permutation(len(ratings))]
    first = pl.int_range(pl.len()).over("judge") < each
    return ratings.filter(first), ratings.filter(~first)


def ndcg(test, scores):
    """Each person's NDCG@10, with a gain of `2^rating - 1`. The rows are shuffled, so ties fall by lot."""

    def gain(order):
        place = order.rank("ordinal", descending=True)
        return ((2 ** pl.col("rating") - 1) * (place <= 10) / (place + 1).log(2)).sum()

    ratios = test.with_columns(score=scores).group_by("judge").agg(ratio=gain(pl.col("score")) / gain(pl.col("rating")))
    return ratios.sort("judge")["ratio"].to_numpy()


def orders(ratings, each, seed):
    """The mean NDCG@10 of each way to score. An item that nobody rated in training scores zero."""
    train, test = drawn(ratings, each, seed)
    votes, judge, item = pairrank.read(train), test["judge"].to_numpy(), test["item"].to_numpy()
    tables = {
        "crowd": pairrank.CrowdRank().solve(votes).model.rows(0, len(votes.judges)),
        "Bradley-Terry": pairrank.BradleyTerry().solve(votes).model.scores,
        "shrunk means": shrunk_means(*(column.to_numpy() for column in train), votes.items.max() + 1)[votes.items],
    }
    found = {}
    for name, table in tables.items():
        scores = np.zeros((len(votes.judges), max(votes.items.max(), item.max()) + 1))
        scores[:, votes.items] = table
        found[name] = ndcg(test, scores[judge, item]).mean()
    return found


def ordering():
    """On items that a judge has not seen, the fit for each judge is Bradley-Terry."""
    sources = {name: pl.read_csv(path) for name in ("films.csv", "jester.csv") if (path := public_data(name))}
    for name, ratings in (sources | {"Simulated long tail": long_tail_ratings(800, 4000, 100_000)}).items():
        # The gain is meant for ratings of up to five stars.
        value = pl.col(ratings.columns[2])
        ratings = ratings.with_columns(value if name != "jester.csv" else (value + 10) / 4)
        for each, lead in ((20, 0.0), (50, 0.005)):
            runs = pl.DataFrame([orders(ratings, each, seed) for seed in range(DRAWS)]).mean().row(0, named=True)
            for method, least in (("crowd", lead), ("Bradley-Terry", -0.005)):
                yield Figure(
                    f"{name}, {each} ratings each: NDCG@10 of {method} less that of shrunk means",
                    round(runs[method] - runs["shrunk means"], 4),
                    at_least=least if name == "films.csv" else None,
                    detail=f"{runs[method]:.3f} against {runs['shrunk means']:.3f}",
                )


def baseline_leads(train, test):
    """The held-out leads of each baseline, at each of its settings."""
    consensus, found = pairrank.BradleyTerry().solve(train).model.scores, {}
    found["Bradley-Terry", None] = consensus[test.left] - consensus[test.right]
    for own_sd in OWN_SDS:
        scores = per_judge(train.by_evidence(), consensus, own_sd)
        found["per judge", own_sd] = scores[test.judge, test.left] - scores[test.judge, test.right]
    if train.origin == "ratings":
        entries = train.entries
        means = shrunk_means(entries.judge, entries.item, entries.merit / entries.merit.std(), len(train.items))
        found |= {("shrunk means", unit): unit * (means[test.left] - means[test.right]) for unit in (0.5, 1, 1.5, 2)}
    return found


def by_judge(test, leads):
    """A row each of the judges' hits, decided votes, summed log loss and votes."""
    total = partial(np.bincount, test.judge, minlength=len(test.judges))
    decided, loss = test.count * np.abs(test.outcome), np.logaddexp(0, leads) - leads * test.share
    hits = decided * (1 + np.sign(leads) * test.outcome) / 2
    return np.array([total(values) for values in (hits, decided, test.count * loss, test.count)])


def choices(name, votes):
    """Over five folds. The standard error is that of the difference, with the judge as the unit."""
    sums, patterns = {}, []
    for train, test in votes.splits(5, 0):
        model = pairrank.CrowdRank().solve(train).model
        patterns.append(model.item_factors.shape[1])
        for key, leads in ({("crowd", None): model.predict(test)} | baseline_leads(train, test)).items():
            sums[key] = sums.get(key, 0) + by_judge(test, leads)
    for measure, row, sign in (("accuracy", 0, 1), ("log loss", 2, -1)):
        means = {key: own[row].sum() / own[row + 1].sum() for key, own in sums.items()}
        best = dict(sorted(means, key=lambda key: sign * means[key]))
        rival = max((key for key in best.items() if key[0] != "crowd"), key=lambda key: sign * means[key])
        gains, sizes = sign * (sums["crowd", None][row] - sums[rival][row]), sums[rival][row + 1]
        lead = gains.sum() / sizes.sum()
        error = np.linalg.norm(gains - lead * sizes) / sizes.sum()
        detail = ", ".join(f"{key[0]} {means[key]:.4f}" for key in reversed(best.items()))
        work = f"{name}: crowd's lead in {measure} over the best baseline"
        yield Figure(work, round(lead, 4), at_least=-round(error, 4), detail=f"{detail}; patterns {patterns}")


def figures():
    yield from ordering()
    for name in PANELS:
        if path := public_data(name):
            yield from choices(name, pairrank.read(path))
