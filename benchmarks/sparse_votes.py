"""Kendall's tau against the true order where most pairs never met, on simulated votes."""

from scipy.stats import kendalltau

import pairrank
from benchmarks.measure import Figure
from benchmarks.workloads import logistic_votes


def figures():
    for items, size in ((2000, 10_000), (9000, 250_000), (100_000, 1_000_000)):
        winners, losers, truth = logistic_votes(items, size)
        votes = pairrank.Comparisons.from_pairs(winners, losers)
        methods = pairrank.SerialRank(similarity="balanced"), pairrank.SerialRank(), pairrank.BradleyTerry()
        rankings = [method.fit(votes) for method in methods]
        balanced, match, plain = (kendalltau(ranking.scores, truth[ranking.items]).statistic for ranking in rankings)
        warns = "warns" if any(warning.code == "unreliable" for warning in rankings[1].warnings) else "no warning"
        detail = f"`match` {match:.2f} ({warns}), Bradley-Terry {plain:.2f}"
        yield Figure(f"SerialRank `balanced`, {items:,} items, {size:,} votes", balanced, detail=detail)
