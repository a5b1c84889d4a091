"""Wide sheets as votes."""

from dataclasses import replace

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.data.sequences import is_count
from pairrank.errors import InputError
from pairrank.numerics.arrays import Bools, Floats, Ints, Labels
from pairrank.readers import cells
from pairrank.readers.detect import names
from pairrank.readers.detect.layouts import is_index
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.detect.wide import WideLayout, is_numeric, stacked_cells
from pairrank.readers.formats.preflib import MAX_VOTERS, Orders
from pairrank.readers.reading import Omissions, Reading
from pairrank.readers.shapes import orders
from pairrank.readers.shapes.grids import read_grid
from pairrank.readers.shapes.results import NOT_RIGHT_OR_WRONG
from pairrank.readers.table import Table, as_text, tidy
from pairrank.text import listed, quoted


def read_wide(table: Table, layout: WideLayout, omissions: Omissions) -> Reading:
    """The votes of a wide sheet."""
    table = _without_margins(table, layout, omissions)
    if layout.places is not None:
        return _read_listing(table, layout, omissions)
    if layout.label is None:
        table = _one_by_one(table)
    rows, row = _row_labels(table, layout.label)
    heads = tidy(pl.Series(layout.body), table.guarded)
    if heads.is_duplicated().any():
        raise InputError(f"There are two columns {quoted(heads.filter(heads.is_duplicated())[0])}. Remove one.")
    columns, (column,) = encode("column", heads)
    if layout.shape == "matrix":
        rows, row, column = _matched(table, rows[row], columns[column])
        columns = rows
    values = np.empty((len(rows), len(columns)))
    values[np.ix_(row, column)] = _values(table, layout, row[:, None] == column if layout.shape == "matrix" else None)
    across = {"matrix": (), "results": ("question",)}.get(layout.shape, ("item",))
    details = "a row for each " + (quoted(layout.label) if layout.label and layout.label.strip() else "label")
    if layout.role in across:
        rows, columns, values = columns, rows, values.T
    return read_grid(layout.shape, rows, columns, values, details, omissions)


def _without_margins(table: Table, layout: WideLayout, omissions: Omissions) -> Table:
    """The table without rows of totals, and with a note of the columns that are not read."""
    read = {layout.label, *layout.body}
    counts = ROLES["count"] if layout.places else []
    unread = [
        name.strip() or "(no name)"
        for place, name in enumerate(table.cells.columns)
        if name not in read and key(name) not in counts and not (place == 0 and is_index(name))
        # A column of dates or notes is no news, but one of numbers may be an item of that name.
        if key(name) not in names.BESIDE_ITEMS or is_numeric(table, [name])
        if (as_text(table.cells[name]) != "").any()
    ]
    if unread:
        omissions.note(f"Left out the columns {listed(unread)}. If one is to be ranked, give it another name.")
    if layout.label is None:
        return table
    words = as_text(table.cells[layout.label]).str.to_lowercase().str.replace_all(r"[\W_]", "")
    return omissions.leave_out(table, words.is_in(list(names.TOTALS)).to_numpy(), "of totals or averages")


def _one_by_one(table: Table) -> Table:
    """A totalled table with each row repeated as often as it occurred."""
    if table.times is None:
        return table
    orders.require_few_pairs(np.full(len(table), table.cells.width), table.times)
    rows = np.repeat(np.arange(len(table)), table.times)
    numbers = None if table.numbers is None else table.numbers[rows]
    return replace(table, cells=table.cells[rows], numbers=numbers, times=None)


def _row_labels(table: Table, label: str | None) -> tuple[Labels, Ints]:
    if label is None:
        return np.arange(1, len(table) + 1), np.arange(len(table))
    rows, (row,) = cells.labels(table, label)
    table.refuse(orders.repeats(table, row, row), label, " in more than one row. Keep one, or label them apart.")
    return rows, row


def _matched(table: Table, rows: Labels, columns: Labels) -> tuple[Labels, Ints, Ints]:
    """A matrix's items, and the positions among them of its rows and its columns."""
    items, (both,) = encode("item", [*map(str, rows.tolist()), *columns])
    row, column = np.split(both, [len(rows)])
    remedy = "A win matrix needs the same labels on its rows and its columns."
    if len(extra := np.flatnonzero(~np.isin(row, column))):
        raise table.error(int(extra[0]), f"the row {quoted(rows[extra[0]])} has no column. {remedy}")
    if len(extra := np.flatnonzero(~np.isin(column, row))):
        raise InputError(f"The column {quoted(columns[extra[0]])} has no row. {remedy}")
    if rows.dtype != object:
        items, (row, column) = encode("item", rows, columns.astype(np.int64))
    return items, row, column


def _values(table: Table, layout: WideLayout, diagonal: Bools | None) -> Floats:
    """The body's numbers, with NaN for a blank."""
    stacked = stacked_cells(table, layout.body)
    if layout.shape == "results":
        (values, bad), problem = cells.parse_truths(stacked), NOT_RIGHT_OR_WRONG
    else:
        (values, bad), problem = cells.parse_numbers(stacked, whole=diagonal is not None), cells.NOT_A_NUMBER
    values, bad = values.reshape(-1, len(table)).T, bad.reshape(-1, len(table)).T
    if diagonal is not None:
        counted = ~bad & is_count(values)
        bad, problem = ~diagonal & ~counted & (bad | ~np.isnan(values)), cells.NOT_A_COUNT
        values = np.where(counted, values, np.nan)
    if bad.any():
        column = int(bad.argmax()) % len(layout.body)
        table.refuse(bad[:, column], layout.body[column], problem)
    return values


def _read_listing(table: Table, layout: WideLayout, omissions: Omissions) -> Reading:
    items, codes = cells.distinct(table, *layout.body)
    grid = np.stack(codes, axis=1)
    given = grid > 0 if items[0] == "" else np.ones(grid.shape, bool)
    if blanks := [item for item in items.tolist() if item and str(item).lower() in cells.NOT_GIVEN]:
        omissions.note(f"Read {listed(blanks)} as items. For a place that was not filled, leave the cell empty.")
    ballot, place = np.nonzero(given)
    item = grid[given]
    twice = orders.repeats(replace(table, times=None), ballot, item)
    if twice.any():
        entry = int(twice.argmax())
        raise table.error(int(ballot[entry]), f"{quoted(items[item[entry]])} is ranked twice. Keep one place.")
    rank = np.array(layout.places, np.float64)[place]
    count = Header(table.cells.columns).first(ROLES["count"])
    if layout.label is None or count is not None:
        times = np.ones(len(table)) if count is None else cells.counts(table, count)
        times = np.minimum(times * (1 if table.times is None else table.times), 2 * MAX_VOTERS)
        votes = orders.from_voters(Orders(items, ballot, item, rank, times.astype(np.int64)), omissions)
    else:
        judges, judge = _row_labels(table, layout.label)
        judge = judge[ballot]
        votes = orders.as_ballots("rankings", items, judge, item, rank, omissions, judges=judges, judge=judge)
    return Reading(votes, "rankings", f"a row for each judge, with the items in {listed(layout.body)}")
