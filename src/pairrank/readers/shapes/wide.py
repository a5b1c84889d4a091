"""Wide sheets as votes."""

from dataclasses import replace

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.data.sequences import MAX_VOTES
from pairrank.errors import InputError
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.detect import advice, forms, markers, names, scales
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.detect.row_labels import is_numeric
from pairrank.readers.detect.search import is_index
from pairrank.readers.detect.wide import WideLayout
from pairrank.readers.formats.preflib import MAX_VOTERS, Orders
from pairrank.readers.options import setting
from pairrank.readers.reading import Categories, Context, Reading
from pairrank.readers.shapes.ballots import (
    Marks,
    as_ballots,
    from_voters,
    in_categories,
    meaning,
    one_by_one,
    unranked_items,
)
from pairrank.readers.shapes.grids import as_marks, blanks, read_grid
from pairrank.readers.shapes.orders import as_tasks
from pairrank.readers.shapes.results import not_right_or_wrong
from pairrank.readers.shapes.shares import NOT_WINS, completed
from pairrank.readers.table import Table, as_text, is_flat, tidy
from pairrank.text import counted, listed, quoted


def read_wide(table: Table, layout: WideLayout, context: Context) -> Reading:
    """The votes of a wide sheet."""
    table = cells.blanked(_without_margins(table, layout, context), layout.body, context.options.missing)
    if layout.places is not None:
        return _read_listing(table, layout, context)
    if layout.label is None:
        table = one_by_one(table)
    elif layout.role == "item":
        table = context.without_missing(table, [layout.label])
    rows, row = _row_labels(table, layout, context)
    heads = tidy(pl.Series([layout.items.get(name, name) for name in layout.body]), table.guarded)
    if heads.is_duplicated().any():
        raise InputError(f"There are two columns {quoted(heads.filter(heads.is_duplicated())[0])}. Remove one.")
    columns, (column,) = encode("column", heads)
    if layout.shape == "matrix":
        rows, row, column = _matched(table, rows[row], columns[column])
        columns = rows
    values: Floats = np.empty((len(rows), len(columns)))
    if layout.shape == "matrix":
        values = _wins(table, layout.body, row, column)
    else:
        values[np.ix_(row, column)] = _values(table, layout, context)
    across = {"matrix": (), "results": ("question",)}.get(layout.shape, ("item",))
    details = "a row for each " + (quoted(layout.label) if layout.label and layout.label.strip() else "label")
    categories = _categories(table, layout, row, context)
    if layout.role in across:
        rows, columns, values = columns, rows, values.T
    if layout.shape == "ratings" and (layout.of_tasks or layout.role == "item"):
        return _read_tasks(rows, columns, values, details, layout, categories, context)
    lower = layout.shape == "ratings" and _is_all_lower(columns, context)
    return read_grid(layout.shape, rows, columns, values, details, context, lower, categories)


def _categories(table: Table, layout: WideLayout, row: Ints, context: Context) -> Categories:
    """The rows' categories, in the order of their labels. Items and a matrix's rows have none."""
    if layout.shape == "matrix" or layout.role == "item" or (layout.shape == "results" and layout.role != "question"):
        return None, None
    labels, category = context.categories(table)
    return (None, None) if labels is None or category is None else (labels, category[np.argsort(row)])


def _read_tasks(
    tasks: Labels,
    items: Labels,
    values: Floats,
    details: str,
    layout: WideLayout,
    categories: Categories,
    context: Context,
) -> Reading:
    """A grid whose rows may each have their own direction. Unless it is `of_tasks`, they are judges."""
    of_tasks, is_given = layout.of_tasks, context.options.shape is not None
    of_metrics = layout.role == "item" or key(layout.label or "") in ROLES["metric"]
    is_lower = scales.lower_is_better(
        list(map(str, tasks)), context, ask=not is_given, data_sets=0 if of_metrics else len(tasks)
    )
    marks = as_marks("ratings", tasks, items, values, context)
    marks = in_categories(marks, categories, marks.ballot)
    # With `shape`, each task is a judge as well, so that one can be left out or checked like a judge.
    marks = marks if is_given else replace(marks, judges=None, judge=None)
    details += (
        f" ({blanks(values)}; {meaning('ratings', context)}; compared within each {'task' if of_tasks else 'judge'})"
    )
    return as_tasks(marks, tasks, marks.ballot, is_lower, details, context, of_tasks=of_tasks)


def _is_all_lower(items: Labels, context: Context) -> bool:
    """Whether lower ratings are better, which must hold for all of one judge's or for none."""
    if not context.options.lower_is_better:
        return False
    is_lower = scales.lower_is_better(list(map(str, items)), context, ask=False)
    if is_lower.any() != is_lower.all():
        raise InputError(
            f"The columns are the items, so lower is better in all or in none. Give {option('lower_is_better', '*')} "
            f"or, if the rows are the items, name their column with {option('item')}."
        )
    return bool(is_lower.all())


def _without_margins(table: Table, layout: WideLayout, context: Context) -> Table:
    """The table without rows of totals, and with a note of the columns that are not read."""
    names_here = table.cells.columns
    expected = {
        *forms.metadata_columns(names_here),
        *map(Header(names_here).named, context.options.where),
        context.category_column(table),
    }
    read = {layout.label, *layout.body, *expected}
    counts = ROLES["count"] if layout.places else []
    unread = [
        name.strip() or "(no name)"
        for place, name in enumerate(table.cells.columns)
        if name not in read and key(name) not in counts and not (place == 0 and is_index(name))
        # A column of dates or notes is no news, but one of numbers may be an item of that name.
        if is_flat(table.cells[name].dtype) and (key(name) not in names.BESIDE_ITEMS or is_numeric(table, [name]))
        if (as_text(table.cells[name]) != "").any()
    ]
    if unread:
        remedy = f" or, if lower is better in it, {option('lower_is_better')}" * layout.of_tasks
        context.note(f"Left out the columns {listed(unread)}. If one is to count, give it another name{remedy}.")
    if layout.label is None:
        return table
    words = as_text(table.cells[layout.label]).str.to_lowercase().str.replace_all(r"[\W_]", "")
    return context.leave_out(table, words.is_in(list(names.TOTALS)).to_numpy(), "of totals or averages")


def _row_labels(table: Table, layout: WideLayout, context: Context) -> tuple[Labels, Ints]:
    label = layout.label
    if label is None:
        return np.arange(1, len(table) + 1), np.arange(len(table))
    rows, (row,) = cells.labels(table, label)
    if (repeated := cells.repeats(table, row, row)).any():
        item = label if layout.role in (None, "item") and layout.shape != "matrix" else None
        remedy = advice.telling_apart([context.sample], [label], [label, *layout.body], item, "")
        if layout.role in (None, "judge") and layout.shape in ("rankings", "ratings"):
            remedy += f" If each row is another judge's, give {option('judge', '')} {setting('ignore', label)}."
        table.refuse(repeated, label, f" in more than one row. Keep one, or label them apart.{remedy}")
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


def _wins(table: Table, body: list[str], row: Ints, column: Ints) -> Floats:
    """A matrix's wins, with its rows and columns in the order of the items."""
    values, bad = cells.parse_numbers(cells.stacked_cells(table, body), whole=True)
    values, bad = values.reshape(-1, len(table)).T, (bad | (values > MAX_VOTES)).reshape(-1, len(table)).T
    cells.refuse_in_grid(table, body, bad & (row[:, None] != column), NOT_WINS)
    wins: Floats = np.empty(values.shape)
    wins[np.ix_(row, column)] = np.where(bad, np.nan, values)
    wins, unpaired = completed(wins)
    cells.refuse_in_grid(table, body, unpaired[np.ix_(row, column)], NOT_WINS)
    return wins


def _values(table: Table, layout: WideLayout, context: Context) -> Floats:
    """The body's results, ranks or ratings, with NaN for a blank."""
    if layout.of_tasks and layout.role == "item" and len(layout.body) <= 1000 and layout.shape == "ratings":
        # Each metric has its own unit, so that one may be a percentage beside another's fractions.
        return np.hstack([cells.grid(table, [name], layout.shape, context.options) for name in layout.body])
    if layout.shape != "results":
        return cells.grid(table, layout.body, layout.shape, context.options)
    values, bad = cells.parse_truths(cells.stacked_cells(table, layout.body))
    cells.refuse_in_grid(table, layout.body, bad.reshape(-1, len(table)).T, not_right_or_wrong)
    return values.reshape(-1, len(table)).T


def _read_listing(table: Table, layout: WideLayout, context: Context) -> Reading:
    """A sheet whose columns are places, and whose cells name items."""
    assert layout.places is not None
    body = [name for _, name in sorted(zip(layout.places, layout.body, strict=True))]
    items, codes = cells.distinct(table, *body)
    is_blank = markers.is_marker(items, markers.BLANKS)
    if is_blank.any():
        context.note(f"Read {listed(items[is_blank])} as a place that was not filled.")
    if odd := [item for item in items.tolist() if item and str(item).lower() in cells.NOT_GIVEN]:
        context.note(f"Read {listed(odd)} as items. If they mark an empty place, give {setting('missing', *odd)}.")
    grid = np.stack(codes, axis=1)
    ballot, place = np.nonzero(~(is_blank | (items == ""))[grid])
    item = grid[ballot, place]
    if (twice := cells.repeats(replace(table, times=None), ballot, item)).any():
        first = int(twice.argmax())
        context.note(
            f"An item that is ranked twice keeps its first place: left out {counted(int(twice.sum()), 'later place')} "
            f"(first: {quoted(items[item[first]])} on {table.place(int(ballot[first]))})."
        )
    ballot, item, rank = ballot[~twice], item[~twice], place[~twice].astype(np.float64)
    count, label = Header(table.cells.columns).first(ROLES["count"]), layout.label
    # A column that is not known to name the judges, and that has a value twice, may name a precinct.
    if label is None or count is not None or (layout.role is None and table.cells[label].is_duplicated().any()):
        times = np.ones(len(table)) if count is None else cells.counts(table, count)
        times = np.minimum(times * (1 if table.times is None else table.times), 2 * MAX_VOTERS)
        votes = from_voters(
            Orders(items, ballot, item, rank, times.astype(np.int64)), context, context.categories(table)
        )
    else:
        judges, judge = _row_labels(table, layout, context)
        marks = Marks(items=items, judges=judges, ballot=judge[ballot], judge=judge[ballot], item=item, value=rank)
        votes = as_ballots("rankings", in_categories(marks, context.categories(table), ballot), context)
    return Reading(
        votes, "rankings", f"a row for each judge, with the items in {listed(body)} ({unranked_items(context)})"
    )
