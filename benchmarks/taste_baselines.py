"""Simple ways to predict a person's choices, written apart from pairrank's own, and simulated ratings."""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

OWN_SDS = (0.1, 0.3, 0.6, 1.0, 2.0, 4.0)


def shrunk_means(judge, item, rating, items):
    """The sum of an item's ratings, each less its rater's mean, over their number plus 5."""
    means = np.bincount(judge, rating) / np.maximum(np.bincount(judge), 1)
    return np.bincount(item, rating - means[judge], items) / (np.bincount(item, minlength=items) + 5)


def per_judge(votes, consensus, own_sd):
    """Judges x items: one Bradley-Terry fit for each judge, under a prior of `own_sd` about the consensus."""
    size = len(votes.items)
    keys = votes.judge.astype(np.int64) * size + np.array([votes.left, votes.right])
    cells, position = np.unique(keys, return_inverse=True)
    (left, right), shared = position.reshape(2, -1), consensus[votes.left] - consensus[votes.right]
    count, share = votes.weighted_count, votes.share
    scale = (np.bincount(position.ravel(), np.tile(count, 2)) / 5 + own_sd**-2) ** -0.5

    def objective(unknowns):
        own = scale * unknowns
        leads = shared + own[left] - own[right]
        residuals = count * (expit(leads) - share)
        gradient = np.bincount(left, residuals, len(own)) - np.bincount(right, residuals, len(own)) + own / own_sd**2
        return (count * (np.logaddexp(0, leads) - share * leads)).sum() + (
            own**2
        ).sum() / own_sd**2 / 2, scale * gradient

    scores = np.tile(consensus, (len(votes.judges), 1))
    found = minimize(objective, np.zeros(len(cells)), jac=True, method="L-BFGS-B", options={"ftol": 1e-7})
    scores.ravel()[cells] += scale * found.x
    return scores


def long_tail_ratings(judges, items, ratings, seed=0):
    """About so many ratings from 1 to 5, from five patterns of taste. A few judges and items have most of them."""
    rng = np.random.default_rng(seed)
    popularity = 1 / (np.arange(items) + items / 100)
    sizes = rng.lognormal(0, 1, judges)
    sizes = np.clip(np.round(20 + sizes * (ratings / judges - 20) / sizes.mean()), 2, items * 0.6).astype(int)
    judge = np.repeat(np.arange(judges), sizes)
    item = np.concatenate([np.argsort(rng.exponential(size=items) / popularity)[:size] for size in sizes])
    quality, patterns = rng.normal(0, 0.45, items), rng.normal(0, 0.2, (items, 5))
    taste = np.einsum("rk,rk->r", rng.normal(size=(judges, 5))[judge], patterns[item])
    liking = 3.5 + rng.normal(0, 0.4, judges)[judge] + quality[item] + taste + rng.normal(0, 0.75, len(item))
    return pl.DataFrame({"judge": judge, "item": item, "rating": np.clip(np.round(liking), 1, 5)})
