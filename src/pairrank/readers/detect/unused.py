"""Columns that are not read, though they may matter."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from pairrank.data.columns import take
from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import encode
from pairrank.errors import RankingWarning
from pairrank.numerics.arrays import Ints
from pairrank.readers import cells
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.detect.search import Layout
from pairrank.readers.detect.style import plain
from pairrank.readers.options import setting
from pairrank.readers.reading import Context
from pairrank.readers.table import Table, as_text, is_flat
from pairrank.text import listed, quoted

_MOST_QUESTIONS = 6
_SURE = 3.3
"""Standard errors by which two sets of votes must contradict each other."""


def unused_column_warnings(shape: str, unread: list[str], settled: set[str]) -> Iterator[RankingWarning]:
    """A warning for each column that was passed over, though it may hold counts or ties."""
    for name in unread:
        if key(name) in ("n", "weight", "weights", "times") and not {"count", "left_count", "weight"} & settled:
            yield RankingWarning(
                "unused-column",
                f"Each row counts once, whatever its {quoted(name)}. If that is a number of votes, give "
                f"{setting('count', name)}; if it says how much one vote matters, {setting('weight', name)}; "
                f"if neither, {setting('ignore', name)}.",
            )
        elif key(name) in ROLES["ties"] or (shape == "pairs" and key(name) in ("result", "outcome")):
            where = "mark them as true in a column 'tie'" if shape == "pairs" else "write 'tie' as their outcome"
            yield RankingWarning("unused-column", f"{quoted(name)} was not read. If some rows are ties, {where}.")


def check_rival(table: Table, layout: Layout, role: str, context: Context) -> None:
    """Warn where another column could name the judge or the item, and tells apart what the chosen one does not."""
    if (rival := layout.watched.get(f"rival {role}")) is not None and role in layout.columns:
        both = table.cells.select(table.cells[layout.columns[role]], table.cells[rival])
        if both.n_unique() > both.to_series().n_unique():
            context.warnings.append(RankingWarning("ambiguous-column", two_columns(layout, role)))


def two_columns(layout: Layout, role: str) -> str:
    """The message for a role whose column disagrees with its rival."""
    chosen, rival = layout.columns[role], layout.watched[f"rival {role}"]
    return (
        f"Both {quoted(chosen)} and {quoted(rival)} could hold the {role}, and they disagree; the first is taken. "
        f"Choose with {setting(role, chosen)} or {setting(role, rival)}."
    )


def check_questions(table: Table, layout: Layout, rows: Comparisons | None, context: Context) -> None:
    """Warn where a column that is not read seems to say which of several questions a row answers.

    Either its name says so, or the votes under two of its values contradict each other. `rows` are the table's votes.
    """
    header = Header(context.sample.cells.columns)
    settled = {*layout.columns.values(), *map(header.named, [*context.options.where, *context.options.carried])}
    settled |= {name for name in header.names if context.style and plain(name) in map(plain, context.style.columns)}
    topic = layout.watched.get("topic")
    if topic is not None and topic not in settled and table.cells[topic].n_unique() > 1:
        _warn_of_questions(table.cells[topic], context)
    elif rows is not None and (found := _in_sample(table, context)) is not None:
        sample = context.sample.cells
        unread = [name for name in sample.columns if name not in settled and is_flat(sample[name].dtype)]
        for name in (name for name in unread if 1 < sample[name].n_unique() <= _MOST_QUESTIONS):
            column = sample[name].gather(found)
            if _contradict(take(rows, np.arange(len(found))), encode("value", as_text(column))[1][0]):
                _warn_of_questions(column, context)
                return


def _in_sample(table: Table, context: Context) -> Ints | None:
    """Where the table's first rows stand in the sample, if that can be told."""
    lines = context.sample.numbers
    if table.times is not None or table.numbers is None or lines is None:
        return None
    if not context.rows:
        return np.arange(len(lines))
    own = table.numbers[: len(lines)]
    # Records of JSON may share a line.
    return np.searchsorted(lines, own[own <= lines[-1]]) if own[0] <= lines[-1] and np.diff(lines).all() else None


def _contradict(rows: Comparisons, group: Ints) -> bool:
    """Whether two groups of votes take opposite sides on their pairs, beyond chance."""
    pair = cells.combined(np.minimum(rows.left, rows.right), np.maximum(rows.left, rows.right))
    outcome, orientation = rows.outcome, np.sign(rows.right - rows.left)
    shape = int(group.max()) + 1, int(pair.max()) + 1
    votes, leads = (
        np.bincount(group * shape[1] + pair, each, shape[0] * shape[1]).reshape(shape)
        for each in (None, outcome * orientation)
    )
    # A column that follows from the outcome, such as the key that was pressed, is no question.
    follows = abs(np.bincount(group, outcome)) >= 0.6 * np.bincount(group, abs(outcome))
    for first, second in combinations(range(shape[0]), 2):
        agreement = leads[first] * leads[second]
        is_crossed = (votes[first] == votes[second]).all()
        if is_crossed and np.count_nonzero(agreement) > 2 and (agreement == -(votes[first] ** 2)).all():
            return True
        if not (follows[first] and follows[second]) and agreement.sum() < -_SURE * np.sqrt(
            (votes[first] * votes[second]).sum()
        ):
            return True
    return False


def _warn_of_questions(column: pl.Series, context: Context) -> None:
    values = as_text(column).unique(maintain_order=True).to_list()
    message = (
        f"The votes under each {quoted(column.name)} ({listed(values)}) were pooled, though they may answer different "
        f"questions. Rank one at a time, as in {setting('where', f'{column.name}={values[0]}')}, or each beside the "
        f"whole with {setting('by', column.name)}, or pool them without this warning with "
        f"{setting('ignore', column.name)}."
    )
    context.warnings.append(RankingWarning("mixed-questions", message))
