"""Is one item really better than another?"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtr, ndtr, ndtri, stdtr

from pairrank.assess.intervals import CONFIDENCE, intervals, scope_warnings
from pairrank.checks import require_range, require_whole
from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import find, positions
from pairrank.data.responses import Responses
from pairrank.data.sources import Votes
from pairrank.errors import InputError, warn
from pairrank.methods import DEFAULT, as_method
from pairrank.methods.base import Method
from pairrank.numerics.arrays import Floats, Ints, holm
from pairrank.options import option
from pairrank.readers import as_votes
from pairrank.results.ranking import Ranking
from pairrank.text import quoted

MAX_ITEMS_AT_ONCE = 2000
"""For all pairs at once."""

_POWER = 0.8


def versus(
    votes: Votes | Ranking,
    first: object = None,
    second: object = None,
    *,
    method: str | Method = DEFAULT,
    confidence: float = CONFIDENCE,
    seed: int = 0,
) -> pl.DataFrame:
    """Test whether one item is really better than another or, with no items named, test every pair at once.

    From votes, the test is the difference of the scores over its standard error, which allows for clusters. From
    benchmark results it is McNemar's exact test, or with several trials or graded scores a paired t-test. Where
    lower is better on some tasks only, the figures have no mean, and it is the sign test.

    Args:
        votes: As for `rank`; or a `Ranking`, such as a saved model. That holds no votes, so its test is
            always the first of these.
        first, second: The two items. With `first` alone, it meets every other item of its group. Two anchors
            are never tested.
        method, confidence, seed: As for `intervals`.

    Returns:
        A Polars frame with a row for each pair: `first`, `second`; the `difference` of their scores with its `error`,
        `low` and `high`; the `probability` that the first wins a vote; the `test` and its `p_value`; `p_holm`, which is
        that with Holm's correction over the rows; whether the lead is `real` by `p_holm`; and `more`, about how many
        more votes between the two, or questions, would show a lead of this size four times in five. For benchmarks,
        `mean_difference` is the first item's lead in the results' own units, or for the sign test the share of
        tasks that it won less the share that it lost.

    Raises:
        InputError: An item is unknown, no chain of votes connects the two, or a ranking holds no errors.

    Example:
        >>> pairrank.versus("examples/committee.csv", "Haddad", "Kowalski")["real"].item()
        True
        >>> pairrank.versus("examples/committee.csv").height
        66
    """
    require_range("confidence", confidence, 0.5, 0.999)
    require_whole("seed", seed)
    if not isinstance(votes, Ranking):
        given = as_votes(votes, as_method(method).needs_times)
        ranking = _ranked(given, as_method(method), seed)
    elif as_method(method) == as_method(DEFAULT):
        ranking, given = votes, None
    else:
        raise InputError(f"A ranking was fitted already. Leave out {option('method')}, or give the votes.")
    one, other = _pairs(ranking, first, second)
    difference, error = _gaps(ranking, one, other)
    quantile, unit = ndtri((1 + confidence) / 2), ranking.unit or np.nan
    columns: dict[str, Any] = {"first": ranking.items[one].tolist(), "second": ranking.items[other].tolist()}
    columns |= {"difference": difference, "error": error}
    columns |= {"low": difference - quantile * error, "high": difference + quantile * error}
    columns["probability"] = chance = ranking.expected_share(difference, one, other)
    with np.errstate(divide="ignore", invalid="ignore"):
        if given is not None and (results := _results(given, positions(given.items, ranking.items))) is not None:
            columns |= _paired(*results, one, other)
        else:
            score = np.nan_to_num(np.abs(difference) / error, nan=0.0, posinf=np.inf)
            columns |= {"test": ["wald"] * len(score), "p_value": 2 * ndtr(-score)}
            # A vote between the two adds this much to the precision of their difference.
            information = chance * (1 - chance) / unit**2
            columns |= {"have": 1 / (error**2 * information), "each": 1 / (difference**2 * information)}
        # A test that must reach a z-score of `z` takes `z^2 * each` votes or questions, and is worth `have` now.
        # Holm's correction divides the level by the number of p-values that are no smaller.
        chances = holm(columns["p_value"])
        factor = np.clip(len(chances) - np.searchsorted(np.sort(columns["p_value"]), columns["p_value"]), 1, None)
        more = (ndtri(_POWER) - ndtri((1 - confidence) / 2 / factor)) ** 2 * columns.pop("each") - columns.pop("have")
    real = chances < 1 - confidence
    columns |= {"p_holm": chances, "real": real, "more": np.where(real, 0, np.ceil(np.maximum(more, 1)))}
    warn(ranking.warnings)
    return pl.DataFrame(columns).fill_nan(None).with_columns(pl.col("more").cast(pl.Int64, strict=False))


def _ranked(votes: Comparisons, method: Method, seed: int) -> Ranking:
    """The ranking with its errors. A posterior gives those without the draws that ranks need."""
    solution = method.checked_solve(votes)
    if solution.uncertainty is None:
        return intervals(votes, method, seed=seed)
    ranking, inference = method.ranking(votes, solution), solution.uncertainty.inference
    rows = solution.deviations(votes.pairs.groups)[positions(votes.items, ranking.items)]
    return replace(ranking, _deviations=rows, warnings=(*ranking.warnings, *scope_warnings(votes, inference.learned)))


def _gaps(ranking: Ranking, one: Ints, other: Ints) -> tuple[Floats, Floats]:
    """Each pair's difference, and its standard error."""
    rows, difference = ranking.deviations(), ranking.scores[one] - ranking.scores[other]
    if len(one) <= len(rows):
        return difference, np.linalg.norm(rows[one] - rows[other], axis=1)
    inner = rows @ rows.T
    return difference, np.sqrt(np.maximum(inner[one, one] + inner[other, other] - 2 * inner[one, other], 0))


def _pairs(ranking: Ranking, first: object, second: object) -> tuple[Ints, Ints]:
    if first is None and second is None:
        if len(ranking) > MAX_ITEMS_AT_ONCE:
            raise InputError(f"All pairs are tested for at most {MAX_ITEMS_AT_ONCE:,} items. Name one item, or two.")
        one, other = np.triu_indices(len(ranking), 1)
    elif first is None or second is None:
        (own,) = find("item", ranking.items, [second if first is None else first])
        other = np.delete(np.arange(len(ranking)), own)
        one = np.full(len(other), own)
    else:
        one, other = ranking.connected([first], [second])
        if one[0] == other[0]:
            raise InputError(f"{quoted(first)} is on both sides. Name two different items.")
    anchored = np.isin(np.arange(len(ranking)), positions(ranking.items, ranking.anchors))
    tested = (ranking.groups[one] == ranking.groups[other]) & ~(anchored[one] & anchored[other])
    if first is not None and second is not None and not tested[0]:
        raise InputError(
            f"The gap between {quoted(first)} and {quoted(second)} was given, so the votes cannot test it. "
            f"Leave one of them out of {option('anchor')}."
        )
    return one[tested], other[tested]


def _results(votes: Comparisons, order: Ints) -> tuple[Floats, str] | None:
    """Models x questions of mean results, where higher is better and NaN is missing, and their test."""
    if isinstance(votes, Responses):
        right, answers = votes.by_question()
        table, lower = right / np.where(answers > 0, answers, np.nan), np.zeros(1, bool)
    elif (metrics := getattr(votes, "metrics", None)) is not None:
        table, lower = metrics.table(votes.items), metrics.lower_is_better
    else:
        return None
    binary = ((table == 0) | (table == 1) | np.isnan(table)).all()
    test = "mcnemar" if binary else "paired-t" if lower.all() == lower.any() else "sign"
    return table[order] * np.where(lower, -1, 1), test


def _paired(table: Floats, test: str, one: Ints, other: Ints) -> dict[str, Any]:
    """The paired test of each pair, on the questions that both have."""
    number, total, squares = np.zeros((3, len(one)))
    for item in np.unique(one):
        gaps = table[item] - table[other[rows := one == item]]
        gaps = gaps if test == "paired-t" else np.sign(gaps)
        number[rows], total[rows], squares[rows] = (~np.isnan(gaps)).sum(1), np.nansum(gaps, 1), np.nansum(gaps**2, 1)
    mean = total / number
    variance = np.maximum(squares - total * mean, 0) / (number - 1)
    if test != "paired-t":
        chance = np.minimum(2 * bdtr((squares - np.abs(total)) / 2, squares.astype(np.int64), 0.5), 1.0)
    else:
        # Where all the differences are equal, only their signs say anything.
        by_signs = (variance < 1e-12 * mean**2) * 2 ** (1 - number)
        chance = np.maximum(2 * stdtr(number - 1, -np.abs(mean) / np.sqrt(variance / number)), by_signs)
    return {
        "mean_difference": mean,
        "test": [test] * len(one),
        "p_value": np.nan_to_num(chance, nan=1.0),
        "have": number,
        "each": variance / mean**2,
    }
