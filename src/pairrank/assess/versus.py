"""Is one item really better than another?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtr, expit, ndtr, ndtri, stdtr

from pairrank.assess.intervals.intervals import CONFIDENCE, MAX_ITEMS, few_clusters, intervals
from pairrank.checks import require_range
from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import find, positions
from pairrank.data.responses import Responses
from pairrank.data.sources import Votes
from pairrank.errors import InputError, warn
from pairrank.methods import DEFAULT, as_method
from pairrank.methods.base import Method
from pairrank.model.covariance import covariance, deviations, firth_corrected, principal_axes
from pairrank.numerics.arrays import Floats, Ints, holm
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
    benchmark results it is McNemar's exact test, or with several trials or graded scores a paired t-test.

    Args:
        votes: As for `rank`; or a `Ranking`, such as a saved model, whose own method then holds.
        first, second: The two items. With `first` alone, it meets every other item of its group.
        method, confidence, seed: As for `intervals`.

    Returns:
        A Polars frame with a row for each pair: `first`, `second`; the `difference` of their scores with its `error`,
        `low` and `high`; the `probability` that the first wins a vote; the `test` and its `p_value`; `p_holm`, which is
        that with Holm's correction over the rows; whether the lead is `real` by `p_holm`; and `more`, about how many
        more votes between the two, or questions, would show a lead of this size four times in five. For benchmarks,
        `mean_difference` is the lead in the results' own units.

    Raises:
        InputError: An item is unknown, no chain of votes connects the two, or a ranking holds no errors.

    Example:
        >>> pairrank.versus("examples/committee.csv", "Haddad", "Kowalski")["real"].item()
        True
        >>> pairrank.versus("examples/committee.csv").height
        66
    """
    require_range("confidence", confidence, 0.5, 0.999)
    if isinstance(votes, Ranking):
        ranking, given, steadier = votes, None, None
    else:
        given = as_votes(votes)
        ranking, steadier = _ranked(given, as_method(method), seed)
    one, other = _pairs(ranking, first, second)
    difference, error = ranking.scores[one] - ranking.scores[other], _distances(ranking.deviations(), one, other)
    reach, unit = ndtri((1 + confidence) / 2) * error, ranking.unit or np.nan
    columns: dict[str, Any] = {"first": ranking.items[one].tolist(), "second": ranking.items[other].tolist()}
    columns |= {"difference": difference, "error": error, "low": difference - reach, "high": difference + reach}
    columns["probability"] = chance = expit(difference / unit)
    needed = (ndtri((1 + confidence) / 2) + ndtri(_POWER)) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        if given is not None and (table := _results(given)) is not None:
            columns |= _paired(table[positions(given.items, ranking.items)], one, other, needed)
        else:
            score = np.nan_to_num(np.abs(difference) / error, nan=0.0, posinf=np.inf)
            score = score if steadier is None else np.maximum(score, steadier(one, other))
            more = (needed / difference**2 - 1 / error**2) * unit**2 / (chance * (1 - chance))
            columns |= {"test": ["wald"] * len(one), "p_value": 2 * ndtr(-score), "more": more}
    corrected, more = holm(columns["p_value"]), columns.pop("more")
    real = corrected < 1 - confidence
    columns |= {"p_holm": corrected, "real": real, "more": np.where(real, 0, np.ceil(np.maximum(more, 1)))}
    warn(ranking.warnings)
    return pl.DataFrame(columns).fill_nan(None).with_columns(pl.col("more").cast(pl.Int64, strict=False))


def _ranked(votes: Comparisons, method: Method, seed: int) -> tuple[Ranking, Callable[[Ints, Ints], Floats] | None]:
    """The ranking with its errors; and better z-scores where pairs that one side always won blunt Wald's."""
    solution = method.checked_solve(votes)
    if solution.fit is None or len(votes.items) > MAX_ITEMS:
        return intervals(votes, method, seed=seed), None
    ranking, fit = method.ranking(votes, solution), solution.fit
    order, matrix = positions(votes.items, ranking.items), covariance(votes, fit)
    rows = deviations(fit, matrix)[0][order] * (ranking.unit or 1.0)
    ranking = replace(ranking, _deviations=rows, warnings=(*ranking.warnings, *few_clusters(votes)))
    if (corrected := firth_corrected(fit, matrix) if fit.posterior.prior.adapted else None) is None:
        return ranking, None
    variances, directions = principal_axes(corrected, covariance(votes, corrected))
    scores, rows = corrected.scores[order], (directions * np.sqrt(variances))[order]
    return ranking, lambda one, other: np.abs(scores[one] - scores[other]) / _distances(rows, one, other)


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
    within = ranking.groups[one] == ranking.groups[other]
    return one[within], other[within]


def _distances(rows: Floats, one: Ints, other: Ints) -> Floats:
    if len(one) <= len(rows):
        return np.asarray(np.linalg.norm(rows[one] - rows[other], axis=1))
    inner = rows @ rows.T
    return np.sqrt(np.maximum(inner[one, one] + inner[other, other] - 2 * inner[one, other], 0))


def _results(votes: Comparisons) -> Floats | None:
    """Models x questions of mean results, where higher is better and NaN is missing; None for other votes."""
    if isinstance(votes, Responses):
        right, answers = votes.by_question()
        return right / np.where(answers > 0, answers, np.nan)
    if (metrics := getattr(votes, "metrics", None)) is None:
        return None
    return np.asarray(metrics.table(votes.items) * np.where(metrics.lower_is_better, -1, 1))


def _paired(table: Floats, one: Ints, other: Ints, needed: float) -> dict[str, Any]:
    """The paired test of each pair, on the questions that both have."""
    binary = bool(((table == 0) | (table == 1) | np.isnan(table)).all())
    number, total, squares = np.zeros((3, len(one)))
    for item in np.unique(one):
        gaps = table[item] - table[other[rows := one == item]]
        number[rows], total[rows], squares[rows] = (~np.isnan(gaps)).sum(1), np.nansum(gaps, 1), np.nansum(gaps**2, 1)
    mean = total / number
    variance = np.maximum(squares - total * mean, 0) / (number - 1)
    if binary:
        chance = np.minimum(2 * bdtr((squares - np.abs(total)) / 2, squares.astype(np.int64), 0.5), 1.0)
    else:
        # Where all the differences are equal, only their signs say anything.
        by_signs = (variance < 1e-12 * mean**2) * 2 ** (1 - number)
        chance = np.maximum(2 * stdtr(number - 1, -np.abs(mean) / np.sqrt(variance / number)), by_signs)
    return {
        "mean_difference": mean,
        "test": ["mcnemar" if binary else "paired-t"] * len(one),
        "p_value": np.nan_to_num(chance, nan=1.0),
        "more": needed * variance / mean**2 - number,
    }
