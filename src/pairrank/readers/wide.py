"""Wide sheets, in which one column holds labels and the others are items, judges, questions or places."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pairrank.arrays import Bools, Floats, Ints, Labels
from pairrank.errors import InputError
from pairrank.labels import encode
from pairrank.readers import cells, names, orders
from pairrank.readers.cells import Table
from pairrank.readers.grids import read_grid
from pairrank.readers.layouts import is_index, unsettled
from pairrank.readers.names import ROLES, Header, key
from pairrank.readers.options import Options
from pairrank.readers.reading import Omissions, Reading
from pairrank.readers.results import NOT_RIGHT_OR_WRONG
from pairrank.text import listed, quoted

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_PLACE = re.compile(rf"(rank|choice|place|pref|preference)?(\d+|{'|'.join(_ORDINALS)})(st|nd|rd|th)?(\D*)")
_ROWS = {"judge": ROLES["judge"], "item": ROLES["item"], "question": ROLES["question"]}


@dataclass(frozen=True)
class Sheet:
    """How a wide sheet is laid out."""

    shape: str
    label: str | None
    """The column of row labels, if there is one."""
    role: str | None
    """Whether the rows are judges, items or questions, where a name or an option says so."""
    body: list[str]
    places: list[int] | None = None
    """For each column of the body the place that it stands for, where the cells name items."""


def plan_sheet(table: Table, options: Options) -> Sheet:
    """The layout that the first rows show, or an error that asks for it."""
    columns = table.cells.columns
    unclear = unsettled(columns, options)
    if options.named.keys() - _ROWS.keys() or len(options.named) > 1 or options.shape in ("pairs", "sides"):
        raise unclear
    label, role = _label_column(table, options)
    body = [
        name
        for name in columns
        if name != label and not is_index(name) and key(name) not in names.BESIDE_ITEMS | names.TOTALS
    ]
    if options.shape in (None, "rankings") and (listing := _as_listing(table, label, role, body)):
        return listing
    if len(body) < 2 or not len(table):
        raise unclear
    shape = options.shape or _evident_shape(table, label, role, body)
    if shape is None:
        raise unclear
    if options.columns.get("judge") == "":
        return Sheet(shape, None, None, body)
    if shape != "matrix" and role is None and not is_index(label or "") and _is_numeric(table, [columns[0]]):
        raise InputError(
            f"The first column, {quoted(columns[0])}, could hold labels or values. If it holds labels, name it with "
            '--judge, --item or --question; if the rows have no labels, give --judge "".'
        )
    if shape == "rankings" and role != "item" and [key(name) for name in body] == _from_one(len(body)):
        raise InputError(
            "The columns 1, 2, ... could be places that hold items, or items that hold places. "
            "Head them 'rank 1', 'rank 2', ... for places, or 'item 1', 'item 2', ... for items."
        )
    return Sheet(shape, label, role, body)


def _from_one(size: int) -> list[str]:
    return [str(number) for number in range(1, size + 1)]


def _label_column(table: Table, options: Options) -> tuple[str | None, str | None]:
    columns = table.cells.columns
    for role, name in options.named.items():
        return Header(columns).named(name), role
    if options.columns.get("judge") == "":
        return None, None
    for role, keys in _ROWS.items():
        if (found := Header(columns).first(keys)) is not None:
            return found, role
    candidates = [name for name in columns if key(name) not in names.BESIDE_ITEMS] or columns
    for name in candidates[:-1]:
        if not is_index(name):
            break
        if (cells.as_text(table.cells[name]) != "").any():
            # Row numbers are passed over where the next column holds names.
            following = candidates[candidates.index(name) + 1]
            numbered = _is_numeric(table, [name]) and not _is_numeric(table, [following])
            return (following if numbered else name), None
    return next((name for name in candidates if not is_index(name)), columns[0]), None


def _stacked(table: Table, body: list[str]) -> pl.Series:
    """The cells of these columns, one column after another."""
    series = [table.cells[name] for name in body]
    if all(column.dtype.is_numeric() for column in series):
        return pl.concat([column.cast(pl.Float64) for column in series])
    return pl.concat(map(cells.as_text, series))


def _is_numeric(table: Table, body: list[str]) -> bool:
    """Whether most of the cells that hold anything are numbers."""
    values, bad = cells.parse_numbers(_stacked(table, body))
    return bool(np.isfinite(values).sum() > (bad & np.isnan(values)).sum())


def _place(name: str) -> tuple[int, bool] | None:
    """The place that a heading such as `2nd choice` stands for, and whether it is more than a bare number."""
    found = _PLACE.fullmatch(key(name))
    if found is None or found[4] not in ("", "choice", "place", "preference"):
        return None
    return int(found[2]) if found[2].isdigit() else _ORDINALS.index(found[2]) + 1, not found[0].isdigit()


def _as_listing(table: Table, label: str | None, role: str | None, body: list[str]) -> Sheet | None:
    """The layout of a sheet whose columns are places, and whose cells name items."""
    if label is not None and role is None and _place(label):
        label, body = None, [label, *body]
    places = {name: place for name in body if (place := _place(name))}
    numbers = [number for number, _ in places.values()]
    if len(places) < 2 or role not in (None, "judge") or sorted(map(str, numbers)) != sorted(_from_one(len(places))):
        return None
    if not all(worded for _, worded in places.values()) and _is_numeric(table, list(places)):
        return None
    # Other columns may be what `first` and `second` are the sides of.
    others = [name for name in body if name not in places and key(name) not in ROLES["count"]]
    return None if others and len(places) == 2 else Sheet("rankings", label, "judge", list(places), numbers)


def _evident_shape(table: Table, label: str | None, role: str | None, body: list[str]) -> str | None:
    if label is None:
        return None
    if role != "judge" and key(label) != "loser":
        rows = {str(name) for name in cells.distinct(table, label)[0].tolist()}
        heads = set(cells.tidy(pl.Series(body), table.guarded))
        numbered = all(name.isdigit() for name in heads)
        if rows == heads or (not numbered and 2 * len(rows & heads) >= min(len(rows), len(heads))):
            return "matrix" if not numbered or role is None else None
    stacked = _stacked(table, body)
    if role in ("item", "question"):
        is_model = key(label) in ROLES["model"] or role == "question"
        return "results" if is_model and cells.parse_truths(stacked)[1].mean() < 0.1 else None
    if role != "judge" or not _is_numeric(table, body) or Header(body).first(ROLES["item"] + ROLES["outcome"]):
        return None
    if Header(body).pair(names.sides() + names.WINNER_AND_LOSER):
        return None
    values = cells.parse_numbers(stacked)[0]
    given = np.flatnonzero(np.isfinite(values))
    if orders.could_be_ranks(given % len(table), values[given], len(body)):
        raise InputError(f"The sheet has a row for each {quoted(label)}. {orders.RANKS_OR_RATINGS}")
    return "ratings"


def read_sheet(table: Table, sheet: Sheet, omissions: Omissions) -> Reading:
    """The votes of a wide sheet."""
    table = _without_margins(table, sheet, omissions)
    if sheet.places is not None:
        return _read_listing(table, sheet, omissions)
    if sheet.label is None:
        table = _one_by_one(table)
    rows, row = _row_labels(table, sheet.label)
    heads = cells.tidy(pl.Series(sheet.body), table.guarded)
    if heads.is_duplicated().any():
        raise InputError(f"There are two columns {quoted(heads.filter(heads.is_duplicated())[0])}. Remove one.")
    columns, (column,) = encode("column", heads)
    if sheet.shape == "matrix":
        rows, row, column = _matched(table, rows[row], columns[column])
        columns = rows
    values = np.empty((len(rows), len(columns)))
    values[np.ix_(row, column)] = _values(table, sheet, row[:, None] == column if sheet.shape == "matrix" else None)
    across = {"matrix": (), "results": ("question",)}.get(sheet.shape, ("item",))
    details = "a row for each " + (quoted(sheet.label) if sheet.label and sheet.label.strip() else "label")
    if sheet.role in across:
        rows, columns, values = columns, rows, values.T
    return read_grid(sheet.shape, rows, columns, values, details, omissions)


def _without_margins(table: Table, sheet: Sheet, omissions: Omissions) -> Table:
    """The table without rows of totals, and with a note of the columns that are not read."""
    unread = [
        name.strip() or "(no name)"
        for name in table.cells.columns
        if name != sheet.label and name not in sheet.body and not (sheet.places and key(name) in ROLES["count"])
        if key(name) not in names.BESIDE_ITEMS and (cells.as_text(table.cells[name]) != "").any()
        if not (is_index(name) and name == table.cells.columns[0])
    ]
    if unread:
        omissions.note(f"Left out the columns {listed(unread)}.")
    if sheet.label is None:
        return table
    found, (code,) = cells.distinct(table, sheet.label)
    totals = np.array([key(str(name)) in names.TOTALS for name in found.tolist()])
    return omissions.leave_out(table, totals[code], "of totals or averages")


def _one_by_one(table: Table) -> Table:
    """A totalled table with each row repeated as often as it occurred."""
    if table.weight is None:
        return table
    orders.require_few_pairs(np.full(len(table), table.cells.width), table.weight)
    rows = np.repeat(np.arange(len(table)), table.weight)
    numbers = None if table.numbers is None else table.numbers[rows]
    return replace(table, cells=table.cells[rows], numbers=numbers, weight=None)


def _row_labels(table: Table, label: str | None) -> tuple[Labels, Ints]:
    if label is None:
        return np.arange(1, len(table) + 1), np.arange(len(table))
    rows, (row,) = cells.labels(table, label)
    table.refuse(orders.repeats(table, row, row), label, " in more than one row. Keep one, or label them apart.")
    return rows, row


def _matched(table: Table, rows: Labels, columns: Labels) -> tuple[Labels, Ints, Ints]:
    """A matrix's items, and the positions among them of its rows and its columns."""
    items, (row, column) = encode("item", rows.astype(str).tolist(), columns)
    remedy = "A win matrix needs the same labels on its rows and its columns."
    if len(extra := np.flatnonzero(~np.isin(row, column))):
        raise table.error(int(extra[0]), f"the row {quoted(rows[extra[0]])} has no column. {remedy}")
    if len(extra := np.flatnonzero(~np.isin(column, row))):
        raise InputError(f"The column {quoted(columns[extra[0]])} has no row. {remedy}")
    if rows.dtype != object:
        items, (row, column) = encode("item", rows, columns.astype(np.int64))
    return items, row, column


def _values(table: Table, sheet: Sheet, diagonal: Bools | None) -> Floats:
    """The body's numbers, with NaN for a blank."""
    stacked = _stacked(table, sheet.body)
    if sheet.shape == "results":
        (values, bad), problem = cells.parse_truths(stacked), NOT_RIGHT_OR_WRONG
    else:
        (values, bad), problem = cells.parse_numbers(stacked, whole=diagonal is not None), cells.NOT_A_NUMBER
    values, bad = (array.reshape(len(sheet.body), -1).T for array in (values, bad))
    if diagonal is not None:
        counted = ~bad & cells.is_count(values)
        bad, problem = ~diagonal & ~counted & (bad | ~np.isnan(values)), cells.NOT_A_COUNT
        values = np.where(counted, values, np.nan)
    if bad.any():
        column = int(bad.argmax()) % len(sheet.body)
        table.refuse(bad[:, column], sheet.body[column], problem)
    return values


def _read_listing(table: Table, sheet: Sheet, omissions: Omissions) -> Reading:
    items, codes = cells.distinct(table, *sheet.body)
    grid = np.stack(codes, axis=1)
    given = grid > 0 if items[0] == "" else np.ones(grid.shape, bool)
    ballot, place = np.nonzero(given)
    item = grid[given]
    twice = orders.repeats(replace(table, weight=None), ballot, item)
    if twice.any():
        entry = int(twice.argmax())
        raise table.error(int(ballot[entry]), f"{quoted(items[item[entry]])} is ranked twice. Keep one place.")
    rank = np.array(sheet.places, np.float64)[place]
    count = Header(table.cells.columns).first(ROLES["count"])
    if sheet.label is None or count is not None:
        times = np.ones(len(table)) if count is None else cells.counts(table, count)
        times = np.minimum(times * (1 if table.weight is None else table.weight), 2 * orders.MAX_VOTERS)
        votes = orders.from_voters(items, ballot, item, rank, times.astype(np.int64), omissions)
    else:
        judges, judge = _row_labels(table, sheet.label)
        votes = orders.judged(orders.expand("rankings", items, judge[ballot], item, rank, omissions), judges)
    return Reading(votes, "rankings", f"a row for each judge, with the items in {listed(sheet.body)}")
