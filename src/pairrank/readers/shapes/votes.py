"""Tables with a row for each vote or match: winner and loser, or two sides with an outcome or two numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from pairrank.data.columns import take
from pairrank.data.comparisons import Comparisons, checked
from pairrank.data.sequences import MAX_VOTES
from pairrank.numerics.arrays import Floats, Ints, ones
from pairrank.readers import cells
from pairrank.readers.detect import names
from pairrank.readers.detect.outcomes import read_outcomes
from pairrank.readers.reading import NO_JUDGES, Omissions, Reading, roles
from pairrank.readers.table import Table
from pairrank.text import quoted


def read_pairs(table: Table, columns: dict[str, str], omissions: Omissions) -> Reading:
    """Rows that name a winner and a loser."""
    table = _valid(table, columns, omissions)
    items, (left, right) = cells.labels(table, columns["winner"], columns["loser"])
    outcome = np.ones(len(table), np.int8)
    if "ties" in columns:
        outcome[cells.truths(table, columns["ties"]) == 1] = 0
    votes = Comparisons(items=items, left=left, right=right, outcome=outcome, **_shared(table, columns))
    return Reading(checked(votes), "winners and losers", roles(columns))


def read_sides(table: Table, columns: dict[str, str], given: dict[str, str], omissions: Omissions) -> Reading:
    """Rows that name two sides, and say who won, what each scored, or how often each won."""
    table = _valid(table, columns, omissions)
    items, (left, right) = cells.labels(table, columns["left"], columns["right"])
    sided = names.key(columns["right"]) != "opponent"
    if "left_count" in columns:
        # Totals are seldom kept by side, unless the columns say so.
        sided = (names.markers(columns["left"], columns["right"]) or ("",))[0] in ("left", "home", "white")
        outcome = np.zeros(len(table), np.int8)
        rows = Comparisons(items=items, left=left, right=right, outcome=outcome, **_shared(table, columns))
        votes = replace(_from_totals(table, columns, rows), sided=sided)
        return Reading(checked(votes), "two sides and their numbers of wins", roles(columns))

    if "winner" in columns:
        values, (value,) = cells.distinct(table, columns["winner"])
        blank = value == 0 if values[0] == "" else np.zeros(len(table), bool)
    else:
        lead = _lead(table, columns["left_score"], columns["right_score"])
        blank = np.isnan(lead)
    if blank.any():
        table = omissions.leave_out(table, blank, "with no outcome")
        return read_sides(table, columns, given, omissions)
    if "winner" in columns:
        outcome, meaning = read_outcomes(table, columns, given, (values, value), (items, left, right))
        shape = "two sides and an outcome"
    else:
        outcome, meaning = np.sign(lead).astype(np.int8), "the higher score wins"
        shape = "two sides and their scores"
    votes = Comparisons(items=items, left=left, right=right, outcome=outcome, sided=sided, **_shared(table, columns))
    return Reading(checked(votes), shape, f"{roles(columns)} ({meaning})")


def _valid(table: Table, columns: dict[str, str], omissions: Omissions) -> Table:
    if "valid" not in columns:
        return table
    invalid = cells.truths(table, columns["valid"]) == 0
    return omissions.leave_out(table, invalid, f"in which {quoted(columns['valid'])} is false")


def _lead(table: Table, left: str, right: str) -> Floats:
    """The left's score less the right's; NaN for a match that was not played."""
    first, second = cells.numbers(table, left), cells.numbers(table, right)
    for column, own, other in ((left, first, second), (right, second, first)):
        table.refuse(np.isnan(own) & ~np.isnan(other), column, ", though the other side has a score. Fill it in.")
    return np.asarray((first > second) * 1.0 - (first < second) + 0 * first)


def _whole(count: Floats) -> Ints:
    """Counts as integers. Any past the limit stay past it, for `checked` to refuse."""
    return np.minimum(count, 2.0 * MAX_VOTES).astype(np.int64)


def _shared(table: Table, columns: dict[str, str]) -> dict[str, Any]:
    """The fields of `Comparisons` that do not depend on the shape."""
    fields: dict[str, Any] = {"count": ones(len(table)) if table.times is None else table.times}
    if "count" in columns:
        fields["count"] = _whole(cells.counts(table, columns["count"]) * fields["count"])
    if "judge" in columns:
        fields["judges"], (fields["judge"],) = cells.labels(table, columns["judge"], otherwise=NO_JUDGES)
    if "cluster" in columns:
        _, (fields["cluster"],) = cells.labels(table, columns["cluster"])
    if "seconds" in columns:
        seconds, bad = cells.parse_numbers(table.cells[columns["seconds"]])
        fields["seconds"] = np.where(bad | (seconds < 0), np.nan, seconds)
    return fields


def _from_totals(table: Table, columns: dict[str, str], rows: Comparisons) -> Comparisons:
    """Each row as up to three: the left's wins, the right's, and the ties."""
    kinds = {"left_count": 1, "right_count": -1, "ties": 0}
    totals = {code: cells.counts(table, columns[role]) for role, code in kinds.items() if role in columns}

    return replace(
        take(rows, np.tile(np.arange(len(table)), len(totals))),
        outcome=np.repeat(np.array(list(totals), np.int8), len(table)),
        count=_whole(np.concatenate([total * rows.count for total in totals.values()])),
    )
