"""From a table's parts to votes: settles the layout, keeps what it needs, and hands over to the shape's reader."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.detect.layouts import Layout, find_layout, is_index, no_rows, require_named
from pairrank.readers.detect.names import key
from pairrank.readers.detect.unused import unused_column_warnings
from pairrank.readers.detect.wide import WideLayout, find_wide_layout
from pairrank.readers.formats.totals import joined
from pairrank.readers.options import Options
from pairrank.readers.reading import Omissions, Reading, roles
from pairrank.readers.shapes.orders import read_orders
from pairrank.readers.shapes.results import read_results
from pairrank.readers.shapes.votes import read_pairs, read_sides
from pairrank.readers.shapes.wide import read_wide
from pairrank.readers.table import Table, empty_rows, without_empty_rows
from pairrank.text import listed

if TYPE_CHECKING:
    from pairrank.readers.formats.engines import Engine


def used_columns(options: Options, names: list[str]) -> Collection[str] | None:
    """With the options bound, the `Guide` that tells formats which row is a header and what to load."""
    try:
        layout = find_layout(names, options)
    except InputError:
        return names  # Known names, and one of them twice: a header, which is refused once it is read.
    return None if layout is None else layout.columns.values()


def read_parts(parts: Iterator[Table], options: Options, omissions: Omissions) -> tuple[Reading, str]:
    """The votes of a table that comes in parts, and the name of its format."""
    parts = map(without_empty_rows, parts)
    first = next(parts)
    names = first.cells.columns
    require_named(names, options)
    layout = find_layout(names, options) or find_wide_layout(first, options)
    narrowed = (_narrowed(part, layout, names, options) for part in chain([first], parts))
    del first
    if isinstance(layout, Layout) and layout.shape in ("pairs", "sides"):
        table = joined(narrowed, True, [name for role, name in layout.columns.items() if role == "seconds"])
    else:
        table = joined(narrowed, False)
    return _read(table, layout, names, options, omissions), table.format


def read_engine(engine: "Engine", options: Options, omissions: Omissions) -> tuple[Reading, str]:
    """The votes of a lazy frame, and the name of its format."""
    require_named(engine.columns, options)
    layout = find_layout(engine.columns, options) or find_wide_layout(engine.first_rows(), options)
    wanted = engine.columns
    if isinstance(layout, Layout):
        wanted = [name for role, name in layout.columns.items() if role != "seconds"]
    table = engine.totals(wanted)
    table = omissions.leave_out(table, empty_rows(table), "with nothing in the columns that are read")
    return _read(table, layout, engine.columns, options, omissions), table.format


def _narrowed(part: Table, layout: Layout | WideLayout, names: list[str], options: Options) -> Table:
    """The columns that are read, in the order and the spelling of the first part."""
    own = part.cells.columns
    if isinstance(layout, WideLayout):
        if sorted(own) != sorted(names):
            raise _differs(part, listed(names, 10))
        return replace(part, cells=part.cells.select(part.cells[name] for name in names))
    found = layout if own == names else find_layout(own, options)
    if found is None or _keys(found) != _keys(layout):
        raise _differs(part, roles(layout.columns))
    source = {name: found.columns[role] for role, name in layout.columns.items()}
    columns = [part.cells[source[name]].alias(name) for name in names if name in source]
    return replace(part, cells=part.cells.select(columns))


def _keys(layout: Layout) -> dict[str, str]:
    return {role: key(name) for role, name in layout.columns.items()}


def _differs(part: Table, expected: str) -> InputError:
    where = f"From {part.place(0)}" if len(part) else "In a file without rows"
    return InputError(
        f"{where} the columns are {listed(part.cells.columns, 20)}, where before they were read as {expected}. "
        "Give all the rows the same columns."
    )


def _read(
    table: Table, layout: Layout | WideLayout, names: list[str], options: Options, omissions: Omissions
) -> Reading:
    if not len(table):
        raise no_rows()
    if options.outcomes and not (isinstance(layout, Layout) and layout.shape == "sides" and "winner" in layout.columns):
        raise InputError(
            f"{option(next(iter(options.outcomes)))} applies only to two sides and an outcome. "
            f"Leave it out, or name those columns with {option('left')}, {option('right')} and {option('winner')}."
        )
    table = omissions.without_headers(table, [name for name in table.cells.columns if name.strip()])
    if isinstance(layout, WideLayout):
        return read_wide(table, layout, omissions)
    columns = {role: name for role, name in layout.columns.items() if name in table.cells}
    match layout.shape:
        case "pairs":
            reading = read_pairs(table, columns, omissions)
        case "sides":
            reading = read_sides(table, columns, options.outcomes, omissions)
        case "results":
            reading = read_results(table, columns, omissions)
        case _:
            reading = read_orders(table, layout, omissions)
    unread = [name for name in names if name not in columns.values() and not is_index(name)]
    if layout.shape in ("pairs", "sides"):
        found = (*reading.votes.warnings, *unused_column_warnings(layout.shape, unread, {*columns, *options.columns}))
        reading = replace(reading, votes=reading.votes.with_warnings(*found))
    return replace(reading, details=f"{reading.details}. Not used: {listed(unread, 8)}") if unread else reading
