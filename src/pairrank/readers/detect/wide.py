"""The layout of a wide sheet: one column holds labels, and the others are items, judges, questions or places."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from pairrank.errors import InputError, RankingWarning
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.detect import forms, names, scales, screening
from pairrank.readers.detect.advice import no_rows, unsettled
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.detect.row_labels import ROWS, is_numeric, label_column, labels_match, text_columns
from pairrank.readers.detect.search import is_index
from pairrank.readers.options import Options, setting
from pairrank.readers.reading import Context
from pairrank.readers.table import Table, is_flat
from pairrank.text import listed, quoted

_QUESTION = re.compile(r"(q|question|problem|task)[\W_]*\d+", re.IGNORECASE)


@dataclass(frozen=True)
class WideLayout:
    """How a wide sheet is laid out."""

    shape: str
    label: str | None
    """The column of row labels, if there is one."""
    role: str | None
    """Whether the rows are judges, items, questions or tasks, where a name or an option says so."""
    body: list[str]
    places: list[int] | None = None
    """For each column of the body the place that it stands for, where the cells name items."""
    items: dict[str, str] = field(default_factory=dict)
    """What a column stands for, where its heading holds a question's title as well."""
    of_tasks: bool = False
    """Whether the sheet holds models' figures on tasks, and not judges' ratings."""


def find_wide_layout(whole: Table, context: Context) -> WideLayout:
    """The layout that the first rows show, or an error that asks for it."""
    options = context.options
    unclear = unsettled(whole.cells.columns, options)
    table = _usable(whole, options)
    columns = table.cells.columns
    if (
        options.named.keys() - ROWS.keys()
        or len(options.named) > 1
        or options.shape in ("pairs", "sides")
        or not columns
    ):
        raise unclear
    metadata = forms.metadata_columns(columns)
    is_form = bool(metadata) or ("timestamp" in map(key, columns) and any(name.endswith("]") for name in columns))
    label, role = label_column(table, options, is_form)
    by = Header(columns).named(options.by) if options.by else None
    if by is not None and by == label and not options.named and (role is None or table.cells[by].is_duplicated().any()):
        # The rows' groups were taken for their labels.
        table, columns = replace(table, cells=table.cells.drop(by)), [name for name in columns if name != by]
        if not columns:
            raise unclear
        label, role = label_column(table, options, is_form)
    others = {label, by, *metadata, *filter(_holds_no_item, columns)} - _given_a_direction(columns, options)
    body = [name for name in columns if name not in others]
    if options.shape in (None, "rankings") and (listing := _as_listing(table, label, role, body)):
        # `first` and `second` alone may be two sides whose outcome was not recognised.
        if options.shape is None and sorted(map(key, listing.body)) == ["first", "second"]:
            raise unclear
        return listing
    if not len(table):
        raise no_rows()
    layout = _with_body(table, WideLayout(options.shape or "", label, role, body), options, is_form)
    if len(layout.body) < 2 - layout.of_tasks:
        raise unclear
    layout = replace(layout, shape=layout.shape or _evident_grid(table, layout))
    if layout.shape not in ("matrix", "results"):
        layout = _as_marks(table, layout, context, is_form)
    if not layout.shape:
        raise unsettled(whole.cells.columns, options, _likely_rows(table, layout))
    _require_plain_labels(table, layout, options)
    return layout


def _usable(table: Table, options: Options) -> Table:
    """The columns that can hold labels or values, with blanks for what is not given."""
    header = Header(table.cells.columns)
    conditions = set(map(header.named, options.where)) - set(map(header.named, options.named.values()))
    kept = [column for column in table.cells if is_flat(column.dtype) and column.name not in conditions]
    return cells.blanked(replace(table, cells=pl.DataFrame(kept)), [column.name for column in kept], options.missing)


def _holds_no_item(name: str) -> bool:
    return is_index(name) or key(name) in names.BESIDE_ITEMS or key(name) in names.TOTALS


def _with_body(table: Table, layout: WideLayout, options: Options, is_form: bool) -> WideLayout:
    """The layout without the columns of text, of a form's other questions, or of models' sizes."""
    body, is_model = layout.body, key(layout.label or "") in ROLES["model"] + ROLES["method"]
    of_items = layout.role == "item" and (is_model or (bool(options.item) and options.shape is None))
    remarks = set(text_columns(table, body))
    if len(body) > 3 * len(remarks) or is_form or layout.role in ("item", "task"):
        body = [name for name in body if name not in remarks]
    items = forms.one_question(body, table.captions) if is_form and layout.role == "judge" else {}
    if layout.shape not in ("matrix", "results") and layout.role in ("item", "judge"):
        kept = _given_a_direction(body, options)
        named = (name for name in body if forms.is_identifier(name) or (of_items and screening.describes_a_model(name)))
        # A column of right and wrong answers is a question, whatever it is called.
        others = {name for name in named if name not in kept and cells.parse_truths(table.cells[name])[1].any()}
        body = [name for name in body if name not in others]
    of_tasks = of_items or layout.role in ("task", "question")
    return replace(layout, body=list(items) or body, items=items, of_tasks=of_tasks)


def _given_a_direction(columns: list[str], options: Options) -> set[str]:
    """The columns that the user has picked out as figures, and that therefore count whatever they look like."""
    return {name for pattern in options.lower_is_better if pattern != "*" for name in names.matching(pattern, columns)}


def _require_plain_labels(table: Table, layout: WideLayout, options: Options) -> None:
    first, label, role = table.cells.columns[0], layout.label, layout.role
    if (
        label is not None
        and layout.shape != "matrix"
        and role is None
        and not is_index(label)
        and is_numeric(table, [first])
    ):
        raise InputError(
            f"The first column, {quoted(first)}, could hold labels or values. If it holds labels, name it with "
            f"{setting('judge', first)}, {setting('item', first)} or {setting('question', first)}; if the rows have no "
            f"labels, give {option('judge', '')}."
        )
    if (
        layout.shape == "rankings"
        and role != "item"
        and options.columns.get("judge") != ""
        and [key(name) for name in layout.body] == _from_one(len(layout.body))
    ):
        raise InputError(
            "The columns 1, 2, ... could be places that hold items, or items that hold places. "
            "Head them 'rank 1', 'rank 2', ... for places, or 'item 1', 'item 2', ... for items."
        )


def _from_one(size: int) -> list[str]:
    return [str(number) for number in range(1, size + 1)]


def _as_listing(table: Table, label: str | None, role: str | None, body: list[str]) -> WideLayout | None:
    """The layout of a sheet whose columns are places, and whose cells name items."""
    if role not in (None, "judge"):
        return None
    if label is not None and role is None and forms.place_of(label):
        body, label = [label, *body], None
    questions: dict[str, dict[str, tuple[int, bool, str]]] = {}
    for name in body:
        if place := forms.place_of(name):
            questions.setdefault(place[2], {})[name] = place
    questions = {
        title: places
        for title, places in questions.items()
        if len(places) > 1 and sorted(place[0] for place in places.values()) == list(range(1, len(places) + 1))
        if all(place[1] for place in places.values()) or not is_numeric(table, list(places))
    }
    body = forms.only_group({"": questions[""]} if "" in questions else questions)
    numbers = {name: place[0] for places in questions.values() for name, place in places.items()}
    return WideLayout("rankings", label, role, body, [numbers[name] for name in body]) if body else None


def _evident_grid(table: Table, layout: WideLayout) -> str:
    """`matrix` or `results`, where the labels and the cells show so; or nothing."""
    label, role, body = layout.label, layout.role, layout.body
    if label is None or role == "judge":
        return ""
    truths, untrue = cells.parse_truths(cells.stacked_cells(table, body))
    if labels_match(table, label, body):
        # Numbered rows and columns match by accident too.
        is_numbered = all(name.isdigit() for name in body) and (role is not None or not untrue.any())
        if is_numbered or key(label) == "loser":
            raise unsettled(table.cells.columns, Options())
        return "matrix"
    of_models = (
        key(label) in ROLES["model"] or role == "question" or layout.of_tasks or all(map(_QUESTION.fullmatch, body))
    )
    return "results" if of_models and role != "task" and 2 * untrue.sum() < np.isfinite(truths).sum() else ""


def _as_marks(table: Table, layout: WideLayout, context: Context, is_form: bool) -> WideLayout:
    """The layout of ranks or ratings, with their shape where that is evident. Warns of what may be misread."""
    shape, label, role, body = layout.shape, layout.label, layout.role, layout.body
    others = Header(body).all_of(ROLES["item"] + ROLES["outcome"]) or Header(body).pair(
        names.sides() + names.WINNER_AND_LOSER
    )
    if not shape and (others or not (role == "judge" or layout.of_tasks) or not is_numeric(table, body)):
        return layout
    stacked = cells.stacked_cells(table, body)
    values = cells.parse_numbers(stacked, places=True)[0].reshape(-1, len(table)).T
    values = np.where(np.isfinite(values), values, np.nan)
    foreign = screening.foreign_columns(values, of_tasks=role == "item")
    kept = _given_a_direction(body, context.options)
    suspects = [name for name, is_foreign in zip(body, foreign, strict=True) if is_foreign and name not in kept]
    if layout.of_tasks and role == "item":
        # Where the name and the numbers agree, there is nothing to ask.
        costs = set(filter(screening.is_cost, suspects))
        layout = replace(layout, body=[name for name in body if name not in costs])
        suspects = [name for name in suspects if name not in costs]
    remedy = (
        f" The numbers in {listed(suspects)} are unlike those in the other columns, and may be ids, sizes or times. "
        f"If so, leave them out with {setting('ignore', *suspects[:20])}."
    ) * bool(suspects)
    values = values[:, ~foreign].T if role == "item" else values[:, ~foreign]
    is_ordered = screening.are_permutations(values)
    if not shape:
        given = np.nonzero(np.isfinite(values))
        is_worded = 2 * np.isfinite(cells.parse_numbers(stacked)[0]).sum() < len(given[0])
        shape = "rankings" if is_worded or (is_form and is_ordered and not suspects) else "ratings"
        if shape == "ratings" and scales.could_be_ranks(given[0], values[given], values.shape[1]):
            raise InputError(
                f"The sheet has a row for each {quoted(label or 'judge')}. {scales.RANKS_OR_RATINGS}{remedy}"
            )
    if suspects:
        context.warnings.append(RankingWarning("suspect-column", remedy.strip()))
    if label is not None and role is None and not is_ordered:
        message = (
            f"Each row was taken for a judge, and the columns {listed(body, 3)} were ranked. If the rows are the items "
            f"to rank, give {setting('item', label)}; if they are judges, {setting('judge', label)} ends this warning."
        )
        context.warnings.append(RankingWarning("ambiguous-rows", message))
    return replace(layout, shape=shape, of_tasks=layout.of_tasks and shape == "ratings")


def _likely_rows(table: Table, layout: WideLayout) -> str:
    """The readings of a sheet of numbers whose rows could be items or judges."""
    if layout.label is None or not is_numeric(table, layout.body) or Header(table.cells.columns).pair(names.sides()):
        return ""
    parts = [layout.label]
    if table.cells[layout.label].is_duplicated().any():
        parts += [name for name in text_columns(table, table.cells.columns) if name != layout.label][:1]
    ratings = option("shape", "ratings")
    return (
        f"If each row is an item to rank and higher is better, give {setting('item', *parts)} {ratings}; if each is a "
        f"judge, {setting('judge', layout.label)} {ratings}. For ranks, where 1 is best, give "
        f"{option('shape', 'rankings')} instead."
    )
