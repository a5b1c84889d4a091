"""From a table's parts to votes: settles the layout, keeps what it needs, and hands over to the shape's reader."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pairrank.errors import InputError, RankingWarning
from pairrank.readers.absent import judges_of_grids, noting_judges
from pairrank.readers.detect.advice import no_rows, require_named
from pairrank.readers.detect.layouts import find_layout
from pairrank.readers.detect.names import Header, key
from pairrank.readers.detect.search import Layout, is_index
from pairrank.readers.detect.style import Style, find_style, plain
from pairrank.readers.detect.unused import unused_column_warnings
from pairrank.readers.detect.wide import WideLayout, find_wide_layout
from pairrank.readers.formats import totals
from pairrank.readers.formats.surveys import is_survey_header
from pairrank.readers.options import Options, setting
from pairrank.readers.reading import Context, Reading, roles
from pairrank.readers.selection import Selection
from pairrank.readers.shapes import dependence
from pairrank.readers.shapes.orders import read_orders
from pairrank.readers.shapes.results import is_graded, read_results
from pairrank.readers.shapes.sets import read_sets
from pairrank.readers.shapes.votes import read_pairs, read_sides
from pairrank.readers.shapes.wide import read_wide
from pairrank.readers.table import SAMPLE_ROWS, Table, empty_rows, is_flat
from pairrank.text import listed, quoted

if TYPE_CHECKING:
    from pairrank.readers.formats.engines import Engine

_SPARE = ("prompt", "pairing")


def used_columns(selection: Selection, names: list[str]) -> Collection[str] | None:
    """With the selection bound, the `Guide` that tells formats which row is a header and what to load."""
    try:
        layout = find_layout(selection.header(names), selection.options)
        needed = selection.needed(names)
        with suppress(InputError):
            needed += _style_columns(selection.header(names), layout, selection.options)
    except InputError:
        return names  # Known names, and one of them twice: a header, which is refused once it is read.
    if is_survey_header(names):
        return names
    return None if layout is None else [*layout.columns.values(), *layout.watched.values(), *needed]


def spare_columns(selection: Selection, names: list[str]) -> Collection[str]:
    """Those of `used_columns` that no option asked for, and that the votes can do without."""
    with suppress(InputError):
        if (layout := find_layout(selection.header(names), selection.options)) is not None:
            return {layout.watched[kind] for kind in _SPARE if kind in layout.watched} - set(selection.needed(names))
    return ()


def read_parts(parts: Iterable[Table], selection: Selection, context: Context) -> tuple[Reading, str]:
    """The votes of a table that comes in parts, and the name of its format."""
    options = context.options
    grids: list[Table] = []
    parts = selection.of(noting_judges(parts, selection, context, grids) if options.where or options.ignore else parts)
    first = next(parts)
    names = first.cells.columns
    context.sample = first if len(first) <= SAMPLE_ROWS else first.only(np.arange(SAMPLE_ROWS))
    layout = _layout(first, context)
    context.style = _style(names, layout, options)
    context.judge_column = layout.columns.get("judge") if isinstance(layout, Layout) else None
    narrowed: Iterator[Table] = (_narrowed(part, layout, names, context) for part in chain([first], parts))
    del first
    carried = set(map(Header(names).named, options.carried))
    is_counted = (
        _is_countable(layout) and not _rarely_repeats(context) and not _is_adaptive(context.sample, layout, options)
    )
    uncounted = set(_uncounted(layout)) - carried
    if isinstance(layout, Layout) and layout.watched.get("prompt") not in (None, *carried):
        table = _joined_with_prompts(narrowed, layout, is_counted, uncounted, context)
    else:
        table = totals.joined(narrowed, is_counted, uncounted)
    if not len(table):
        raise no_rows()
    reading = _read(table, layout, names, context)
    if isinstance(layout, WideLayout):
        context.absent_judges |= judges_of_grids(grids or [table], layout.label, reading.votes.judge_names)
    return reading, table.format


def _joined_with_prompts(
    parts: Iterator[Table], layout: Layout, is_counted: bool, uncounted: set[str], context: Context
) -> Table:
    """The parts as one table, which keeps its prompts where votes share them and the memory allows."""
    name = layout.watched["prompt"]
    is_telling, parts = dependence.screened_prompts(parts, name, layout)
    table = totals.joined(parts, is_counted, uncounted, name)
    if name in table.cells:
        table = dependence.with_blanks_apart(table, name)
    if is_telling and name not in table.cells:
        context.warnings.append(_prompts_dropped(name))
    return table


def _prompts_dropped(name: str) -> RankingWarning:
    message = (
        f"To save memory, {quoted(name)} was not read, so votes on one prompt count as independent and intervals may "
        f"be too narrow. To read it, give {setting('cluster', name)}, and the same option for any column of judges."
    )
    return RankingWarning("unused-column", message)


def _is_adaptive(table: Table, layout: Layout | WideLayout, options: Options) -> bool:
    """Whether the option or these rows say that the pairing was adaptive, so that the order of the rows matters."""
    if isinstance(layout, WideLayout) or not _is_countable(layout):
        return False
    if (name := layout.watched.get("pairing")) is not None and name in table.cells:
        return dependence.pairing_of(table.cells[name]) == "adaptive"
    return options.pairing == "adaptive"


def totals_of(engine: "Engine", selection: Selection, context: Context) -> Iterator[Table]:
    """A lazy frame as one part, which holds the distinct rows of the columns that are read, or all adaptive votes."""
    header = selection.header(engine.columns)
    require_named(header, context.options)
    layout: Layout | WideLayout | None = find_layout(header, context.options)
    if not isinstance(layout, Layout) or any(kind.endswith(" id") for kind in layout.watched):
        # Collecting every column, or every id, is dear. A few rows must first show that there is a need.
        trial = Selection(replace(context.options, where={}))
        layout = _layout(next(trial.of([engine.first_rows()])), Context(context.options))
    needed = selection.needed(engine.columns) + _style_columns(engine.columns, layout, context.options)
    wanted = (
        [*layout.columns.values(), *layout.watched.values(), *needed] if isinstance(layout, Layout) else engine.columns
    )
    dropped = set(_uncounted(layout)) - set(needed)
    table = _from_engine(engine, set(wanted) - dropped, needed, layout, context)
    table = context.leave_out(table, empty_rows(table), "with nothing in the columns that are read")
    unread = pl.repeat(False, len(table), eager=True)
    kept = [name for name in engine.columns if name not in dropped]
    yield replace(table, cells=pl.DataFrame({name: table.cells.get_column(name, default=unread) for name in kept}))


def _from_engine(
    engine: "Engine", wanted: set[str], needed: list[str], layout: Layout | WideLayout, context: Context
) -> Table:
    if isinstance(layout, WideLayout):
        return engine.totals(wanted)
    spare = {kind: name for kind, name in layout.watched.items() if kind in _SPARE and name not in needed}
    wanted = wanted - {name for name in spare.values() if not engine.holds_labels(name)}
    prompt = spare.get("prompt", "")
    if prompt in wanted and not dependence.prompts_repeat(
        [engine.rows(wanted, dependence.PROMPT_SAMPLE)], prompt, layout
    ):
        wanted.remove(prompt)
    if context.options.pairing == "adaptive" and _is_countable(layout):
        return engine.rows(wanted)
    table = engine.totals(wanted, totals.KEPT_ROWS + 1 if prompt in wanted else None)
    if _is_adaptive(table, layout, context.options):
        return engine.rows(wanted)
    if prompt in wanted and len(table) > totals.KEPT_ROWS:
        context.warnings.append(_prompts_dropped(prompt))
        return engine.totals(wanted - {prompt})
    return table


def _layout(first: Table, context: Context) -> Layout | WideLayout:
    require_named(first.cells.columns, context.options)
    layout = find_layout(first.cells.columns, context.options)
    if layout is None:
        return find_wide_layout(first, context)
    if "rematch" in layout.columns and "judge" not in context.options.named:
        # MT-Bench's judge is a list of a model and a prompt.
        columns = {
            role: name for role, name in layout.columns.items() if role != "judge" or is_flat(first.cells[name].dtype)
        }
        layout = replace(layout, columns=columns)
    watched = {kind: name for kind, name in layout.watched.items() if is_flat(first.cells[name].dtype)}
    for kind in [kind for kind in watched if kind.endswith(" id")]:
        ids, names = (first.cells[name].head(SAMPLE_ROWS) for name in (watched[kind], layout.columns[kind[:-3]]))
        # Ids that outnumber the names are of something else, such as answers, and would keep rows from being counted.
        if not is_flat(names.dtype) or ids.n_unique() > 2 * names.n_unique():
            del watched[kind]
    return replace(layout, watched=watched)


def _is_countable(layout: Layout | WideLayout) -> bool:
    return isinstance(layout, Layout) and layout.shape in ("pairs", "sides")


def _style(names: list[str], layout: Layout | WideLayout | None, options: Options) -> Style | None:
    if options.style_control and isinstance(layout, Layout) and _is_countable(layout):
        return find_style(names, layout)
    return None


def _style_columns(names: list[str], layout: Layout | WideLayout | None, options: Options) -> list[str]:
    return [] if (style := _style(names, layout, options)) is None else style.columns


def _rarely_repeats(context: Context) -> bool:
    """Whether the first rows' covariates differ so often that counting equal rows would save nothing."""
    sample, header = context.sample.cells, Header(context.sample.cells.columns)
    columns = [sample[header.named(name) or name] for name in context.options.covariate_columns]
    return context.style is not None or any(is_flat(each.dtype) and each.n_unique() > 1000 for each in columns)


def _uncounted(layout: Layout | WideLayout) -> list[str]:
    """The columns that would keep equal votes from being counted together, and that no ranking depends on."""
    if isinstance(layout, WideLayout) or not _is_countable(layout):
        return []
    # A season that may be listed from both sides needs its dates, and is short.
    kept = {"topic", "neutral", *_SPARE} | ({"event"} if key(layout.columns.get("right", "")) == "opponent" else set())
    names = [name for kind, name in layout.watched.items() if kind not in kept and not kind.endswith(" id")]
    return names + [name for role, name in layout.columns.items() if role == "seconds"]


def _narrowed(part: Table, layout: Layout | WideLayout, names: list[str], context: Context) -> Table:
    """The columns that are read, in the order and the spelling of the first part."""
    own, options = part.cells.columns, context.options
    if isinstance(layout, WideLayout):
        if sorted(own) != sorted(names):
            raise _differs(part, listed(names, 10))
        return replace(part, cells=part.cells.select(part.cells[name] for name in names))
    found = layout if own == names else find_layout(own, options)
    # Each task of lm-evaluation-harness has a metric of its own.
    free = {"value"} if "doc_id" in own else {"judge"} - layout.columns.keys() if "rematch" in layout.columns else set()
    if found is None or _keys(found, free) != _keys(layout, free):
        raise _differs(part, roles(layout.columns))
    columns = {name: part.cells[found.columns[role]] for role, name in layout.columns.items()}
    for name in layout.watched.values():
        is_there = name in part.cells and is_flat(part.cells[name].dtype)
        columns[name] = part.cells[name] if is_there else pl.repeat(None, len(part), dtype=pl.String, eager=True)
    for wanted in options.carried:
        name, here = Header(names).named(wanted) or wanted, Header(own).named(wanted)
        if here is None:
            raise _differs(part, listed(names, 20))
        is_label = wanted in options.cluster or name == context.category_column(context.sample)
        is_number = name not in columns and not is_label
        columns[name] = _as_numbers(part.cells[here]) if is_number else columns.get(name, part.cells[here])
    columns = {name: columns[name] for name in names if name in columns}
    if context.style is not None:
        style = find_style(own, found)
        if (style.from_text, list(style.sources)) != (context.style.from_text, list(context.style.sources)):
            raise _differs(part, listed(dict.fromkeys(map(plain, names)), 20))
        counts = zip(chain.from_iterable(context.style.counts.values()), style.counted(part), strict=True)
        columns = {name: _as_numbers(column) for name, column in counts} | columns
    return replace(part, cells=pl.DataFrame(columns))


def _as_numbers(column: pl.Series) -> pl.Series:
    """Text that is all plain numbers as those, which take less room. Any other is left for its reader to judge."""
    if column.dtype != pl.String:
        return column
    numbers = column.cast(pl.Float64, strict=False)
    return numbers if numbers.is_finite().sum() == len(column) else column


def _keys(layout: Layout, free: set[str]) -> dict[str, str]:
    return {role: key(name) for role, name in layout.columns.items() if role not in free}


def _differs(part: Table, expected: str) -> InputError:
    where = f"From {part.place(0)}" if len(part) else "In a file without rows"
    return InputError(
        f"{where} the columns are {listed(part.cells.columns, 20)}, where before they were read as {expected}. "
        "Give all the rows the same columns."
    )


def _read(table: Table, layout: Layout | WideLayout, names: list[str], context: Context) -> Reading:
    if isinstance(layout, WideLayout):
        return read_wide(context.without_headers(table, [name for name in names if name.strip()]), layout, context)
    columns, watched = (
        {role: name for role, name in each.items() if name in table.cells} for each in (layout.columns, layout.watched)
    )
    layout = replace(layout, columns=columns, watched=watched)
    table = context.without_headers(table, [name for name in columns.values() if name.strip()])
    if layout.shape == "results" and is_graded(table, layout, context):
        layout = replace(layout, shape="ratings")
    reader = {"pairs": read_pairs, "sides": read_sides, "results": read_results}.get(layout.shape, read_orders)
    reading = (read_sets if any(role.startswith("item ") for role in columns) else reader)(table, layout, context)
    read = {*columns.values(), *Selection(context.options).needed(names)}
    if "pairing" in watched and (pairing := dependence.pairing_of(table.cells[watched["pairing"]])):
        reading = replace(reading, votes=reading.votes.with_pairing(pairing))
        read.add(watched["pairing"])
    # A reader may have given a watched column a role, and then names it.
    read |= {name for name in watched.values() if quoted(name) in reading.details}
    read |= set(map(plain, context.style.columns if context.style else ()))
    # A column of which a field is read is not unused.
    read |= {name.partition(".")[0] for name in read if context.style}
    unread = [name for name in names if name not in read and not is_index(name) and name == plain(name)]
    if _is_countable(layout):
        context.warnings += unused_column_warnings(layout.shape, unread, {*columns, *context.options.columns})
    return replace(reading, details=f"{reading.details}. Not used: {listed(unread, 8)}") if unread else reading
