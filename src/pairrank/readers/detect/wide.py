"""The layout of a wide sheet: one column holds labels, and the others are items, judges, questions or places."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.detect import names, scales
from pairrank.readers.detect.layouts import is_index, no_rows, unsettled
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.options import Options
from pairrank.readers.table import Table, as_text, tidy
from pairrank.text import quoted

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_PLACE = re.compile(rf"(rank|choice|place|pref|preference)?(\d+|{'|'.join(_ORDINALS)})(st|nd|rd|th)?(\D*)")
_QUESTION = re.compile(r"(q|question|problem|task)[\W_]*\d+", re.IGNORECASE)
_ROWS = {"judge": ROLES["judge"], "item": ROLES["item"], "question": ROLES["question"]}


@dataclass(frozen=True)
class WideLayout:
    """How a wide sheet is laid out."""

    shape: str
    label: str | None
    """The column of row labels, if there is one."""
    role: str | None
    """Whether the rows are judges, items or questions, where a name or an option says so."""
    body: list[str]
    places: list[int] | None = None
    """For each column of the body the place that it stands for, where the cells name items."""


def find_wide_layout(table: Table, options: Options) -> WideLayout:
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
        # `first` and `second` alone may be two sides whose outcome was not recognised.
        if options.shape is None and sorted(map(key, listing.body)) == ["first", "second"]:
            raise unclear
        return listing
    if not len(table):
        raise no_rows()
    remarks = set(_text_columns(table, body))
    if len(body) > 3 * len(remarks):
        body = [name for name in body if name not in remarks]
    if len(body) < 2:
        raise unclear
    shape = options.shape or _evident_shape(table, label, role, body)
    if shape is None:
        raise unclear
    if options.columns.get("judge") == "":
        return WideLayout(shape, None, None, body)
    if shape != "matrix" and role is None and not is_index(label or "") and is_numeric(table, [columns[0]]):
        raise InputError(
            f"The first column, {quoted(columns[0])}, could hold labels or values. If it holds labels, name it with "
            f"{option('judge')}, {option('item')} or {option('question')}; if the rows have no labels, give "
            f"{option('judge', '')}."
        )
    if shape == "rankings" and role != "item" and [key(name) for name in body] == _from_one(len(body)):
        raise InputError(
            "The columns 1, 2, ... could be places that hold items, or items that hold places. "
            "Head them 'rank 1', 'rank 2', ... for places, or 'item 1', 'item 2', ... for items."
        )
    return WideLayout(shape, label, role, body)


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
    for name in _text_columns(table, columns)[:3]:
        if _labels_match(table, name, columns):
            return name, None
    candidates = [name for name in columns if key(name) not in names.BESIDE_ITEMS] or columns
    for name in candidates[:-1]:
        if not is_index(name):
            break
        if (as_text(table.cells[name]) != "").any():
            # Row numbers are passed over where the next column holds names.
            following = candidates[candidates.index(name) + 1]
            numbered = is_numeric(table, [name]) and not is_numeric(table, [following])
            return (following if numbered else name), None
    return next((name for name in candidates if not is_index(name)), columns[0]), None


def stacked_cells(table: Table, body: list[str]) -> pl.Series:
    """The cells of these columns, one column after another."""
    series = [table.cells[name] for name in body]
    if all(column.dtype.is_numeric() for column in series):
        return pl.concat([column.cast(pl.Float64) for column in series], rechunk=True)
    return pl.concat(map(as_text, series), rechunk=True)


def is_numeric(table: Table, body: list[str]) -> bool:
    """Whether most of the cells that hold anything are numbers."""
    values, bad = cells.parse_numbers(stacked_cells(table, body))
    return bool(np.isfinite(values).sum() > (bad & np.isnan(values)).sum())


def _text_columns(table: Table, columns: list[str]) -> list[str]:
    """Those of the columns that hold something, and no number or truth value."""
    columns = [name for name in columns if not table.cells[name].dtype.is_numeric()]
    if not columns or not len(table):
        return []
    stacked = stacked_cells(table, columns)
    values, bad = cells.parse_numbers(stacked)
    valued = (np.isfinite(values) | np.isfinite(cells.parse_truths(stacked)[0])).reshape(-1, len(table))
    is_text = bad.reshape(valued.shape).any(axis=1) & ~valued.any(axis=1)
    return [columns[place] for place in np.flatnonzero(is_text)]


def _labels_match(table: Table, label: str, columns: list[str]) -> bool:
    """Whether the rows and the columns have much the same labels, as in a matrix."""
    rows = {str(name).casefold() for name in cells.distinct(table, label)[0].tolist()}
    heads = {name.casefold() for name in tidy(pl.Series(columns), table.guarded)}
    if all(name.isdigit() for name in heads):
        return rows == heads
    return len(rows & heads) >= max(2, min(len(rows), len(heads)) / 2)


def _place(name: str) -> tuple[int, bool] | None:
    """The place that a heading such as `2nd choice` stands for, and whether it is more than a bare number."""
    found = _PLACE.fullmatch(key(name))
    if found is None or found[4] not in ("", "choice", "place", "preference"):
        return None
    return int(found[2]) if found[2].isdigit() else _ORDINALS.index(found[2]) + 1, not found[0].isdigit()


def _as_listing(table: Table, label: str | None, role: str | None, body: list[str]) -> WideLayout | None:
    """The layout of a sheet whose columns are places, and whose cells name items."""
    if label is not None and role is None and _place(label):
        body = [label, *body]
        label = None
    places = {name: place for name in body if (place := _place(name))}
    numbers = [number for number, _ in places.values()]
    if len(places) < 2 or role not in (None, "judge") or sorted(map(str, numbers)) != sorted(_from_one(len(places))):
        return None
    if not all(worded for _, worded in places.values()) and is_numeric(table, list(places)):
        return None
    return WideLayout("rankings", label, "judge", list(places), numbers)


def _evident_shape(table: Table, label: str | None, role: str | None, body: list[str]) -> str | None:
    if label is None:
        return None
    stacked = stacked_cells(table, body)
    truths, untrue = cells.parse_truths(stacked)
    if role != "judge" and _labels_match(table, label, body):
        # Numbered rows and columns match by accident too.
        doubtful = all(name.isdigit() for name in body) and (role is not None or not untrue.any())
        return None if doubtful or key(label) == "loser" else "matrix"
    if role != "judge":
        of_models = key(label) in ROLES["model"] or role == "question" or all(map(_QUESTION.fullmatch, body))
        return "results" if of_models and 2 * untrue.sum() < np.isfinite(truths).sum() else None
    if not is_numeric(table, body) or Header(body).first(ROLES["item"] + ROLES["outcome"]):
        return None
    if Header(body).pair(names.sides() + names.WINNER_AND_LOSER):
        return None
    values = cells.parse_numbers(stacked)[0]
    given = np.flatnonzero(np.isfinite(values))
    if scales.could_be_ranks(given % len(table), values[given], len(body)):
        raise InputError(f"The sheet has a row for each {quoted(label)}. {scales.RANKS_OR_RATINGS}")
    return "ratings"
