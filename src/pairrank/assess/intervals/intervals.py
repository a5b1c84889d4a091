"""Intervals on scores and on ranks, and the short list."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from pairrank.assess.intervals.uncertainty import uncertainty_of
from pairrank.checks import require_whole
from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import positions
from pairrank.data.sources import Votes
from pairrank.errors import InputError, RankingWarning, warn
from pairrank.methods import DEFAULT, as_method
from pairrank.methods.base import Method
from pairrank.methods.categories import with_categories
from pairrank.methods.cautions import cluster_noun
from pairrank.methods.statistics import own_units
from pairrank.numerics.arrays import Floats, Ints, row_blocks
from pairrank.numerics.cores import blas_for
from pairrank.options import option
from pairrank.readers import as_votes
from pairrank.results.ranking import Ranking
from pairrank.results.solution import Solution
from pairrank.text import counted

MAX_ITEMS = 1_000_000
"""Each item takes a few hundred draws, in several arrays."""
FEW_CLUSTERS = 20
CONFIDENCE = 0.95


def intervals(
    votes: Votes,
    method: str | Method = DEFAULT,
    *,
    top: int | None = None,
    confidence: float = CONFIDENCE,
    seed: int = 0,
) -> Ranking:
    """The ranking that `rank` gives, with an interval for each score and each rank.

    They are analytic for Bradley-Terry and Plackett-Luce, and found by the bootstrap otherwise. Each holds for its own
    item, not for all items at once.

    Args:
        votes: As for `rank`. Dependent votes stay together: see `cluster` in `read`.
        method: As for `rank`.
        top: The size of a short list. Each item then gets its chance of belonging on it, and a verdict: `in` where
            that chance reaches the confidence, `out` where the opposite chance does, else `borderline`.
        confidence: How often an interval should hold the truth.
        seed: The same seed gives the same intervals.

    Returns:
        A `Ranking` with `score_low`, `score_high`, `rank_low`, `rank_high` and, with `top`, `p_top` and `verdict`.

    Raises:
        InputError: As for `rank`; or an option is out of range, or there are more than a million items.

    Example:
        >>> first = pairrank.intervals("examples/committee.csv", top=4)["Haddad"]
        >>> first.rank_low, first.rank_high, first.verdict
        (1, 1, 'in')
    """
    method = as_method(method)
    votes = as_votes(votes, method.needs_times)
    _check(len(votes.items), top, confidence, seed)

    def rank(part: Comparisons) -> Ranking:
        own = method.for_part(part)
        return _with_intervals(
            part, own, own.solve(part), top if top and top < len(part.items) else None, confidence, seed
        )

    with blas_for(len(votes.items)):
        solution = method.checked_solve(votes)
        overall = _with_intervals(votes, method, solution, top, confidence, seed)
        ranking = with_categories(overall, votes, solution, rank)
    warn(ranking.warnings)
    return ranking


def _with_intervals(
    votes: Comparisons, method: Method, solution: Solution, top: int | None, confidence: float, seed: int
) -> Ranking:
    ranking = method.ranking(votes, solution)
    rng = np.random.default_rng(seed)
    uncertainty = uncertainty_of(votes, method, solution, confidence, seed, rng)
    order = positions(votes.items, ranking.items)
    ranks = [_ranks_within_groups(draws, order, ranking.groups, rng) for draws in uncertainty.draws]
    tail = (1 - confidence) / 2
    bounds = np.quantile(np.vstack(ranks), [tail, 1 - tail], axis=0, method="inverted_cdf", overwrite_input=True)
    best, worst = bounds.astype(np.int64)
    units = own_units(votes, ranking.anchors, confidence)
    return replace(
        ranking,
        confidence=float(confidence),
        score_error=np.linalg.norm(uncertainty.deviations, axis=1)[order].astype(np.float64),
        score_low=np.minimum(uncertainty.low[order], ranking.scores),
        score_high=np.maximum(uncertainty.high[order], ranking.scores),
        rank_low=np.minimum(best, ranking.ranks),
        rank_high=np.maximum(worst, ranking.ranks),
        side_bias=uncertainty.side_bias,
        covariates=uncertainty.covariates,
        statistics={name: values[order] for name, values in (units | dict(solution.statistics)).items()},
        _find_deviations=None,
        warnings=(*ranking.warnings, *uncertainty.warnings, *few_clusters(votes)),
        _deviations=uncertainty.deviations[order],
        **({} if top is None else _short_list(ranking, ranks, int(top), confidence)),
    )


def _check(items: int, top: object, confidence: object, seed: object) -> None:
    require_whole("seed", seed)
    if not isinstance(confidence, Real) or not 0.5 <= float(confidence) <= 0.999:
        raise InputError(f"The confidence must be from 0.5 to 0.999, such as 0.95, not {confidence!r}.")
    if top is not None and (not isinstance(top, Integral) or isinstance(top, bool) or not 0 < int(top) < items):
        raise InputError(
            f"A short list of {items:,} items has from 1 to {items - 1:,} places, not {top!r}. Change {option('top')}."
        )
    if items > MAX_ITEMS:
        raise InputError(
            f"Intervals take at most {MAX_ITEMS:,} items, and these votes have {items:,}. Rank them without "
            "intervals, then ask for intervals on the votes among the items that matter."
        )


def _ranks_within_groups(draws: Floats, items: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Each draw's ranks of these items, with ties broken by lot. Their groups are sorted."""
    ranks, ends = np.empty((len(draws), len(items)), np.int32), np.cumsum(np.bincount(groups)[1:])
    lot = 1e-10 * (float(max(draws.max(), -draws.min())) or 1.0)
    for rows in row_blocks(*draws.shape):
        scores = draws[rows][:, items] + rng.random(ranks[rows].shape) * lot
        for start, end in zip([0, *ends[:-1]], ends, strict=True):
            order = np.argsort(-scores[:, start:end], axis=1)
            np.put_along_axis(ranks[rows, start:end], order, np.arange(1, end - start + 1, dtype=np.int32), axis=1)
    return ranks


def _short_list(ranking: Ranking, ranks: list[Ints], top: int, confidence: float) -> dict[str, Any]:
    """Where several models have a say, the chance is that of all their draws, and a verdict needs them all."""
    chances = np.where(ranking.groups == 1, [(own <= top).mean(axis=0) for own in ranks], np.nan)
    verdict = np.full(len(ranking), "borderline", object)
    verdict[(chances >= confidence).all(axis=0) & (ranking.ranks <= top)] = "in"
    verdict[(1 - chances >= confidence).all(axis=0) & (ranking.ranks > top)] = "out"
    return {"top": top, "p_top": np.average(chances, 0, [len(own) for own in ranks]), "verdict": verdict}


def few_clusters(votes: Comparisons) -> list[RankingWarning]:
    """A warning where there are too few clusters to measure their scatter."""
    clusters = votes.clusters
    if clusters is None or clusters >= FEW_CLUSTERS:
        return []
    noun = cluster_noun(votes)
    message = (
        f"The intervals rest on {counted(clusters, noun)}, and with fewer than {FEW_CLUSTERS} they are rough. "
        f"Add more {noun}s before relying on them."
    )
    return [RankingWarning("few-clusters", message)]
