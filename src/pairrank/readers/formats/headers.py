"""Finding the header among the first rows of a sheet or a text file."""

from statistics import median_low

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.readers.table import Guide, Table, headings

Row = tuple[int, list[str]]
"""A line number, and the cells of the row that starts there."""

SEARCHED_ROWS = 60


def find_header(rows: list[Row], guide: Guide) -> int:
    """Which of these non-empty rows is the header: the first with known names, else the first full one."""
    if not rows:
        raise InputError("The file holds no rows, so there are no votes to rank. Export or save it again.")
    filled = [[place for place, cell in enumerate(cells) if cell.strip()] for _, cells in rows]
    for position, (_, cells) in enumerate(rows):
        if has_known_names(cells, guide) or (position == 0 and guide(headings(cells)) is not None):
            return position
    usual_count = median_low(len(places) for places in filled[len(rows) // 2 :])
    usual_end = median_low(places[-1] for places in filled[len(rows) // 2 :])
    # A matrix's corner may be blank, and so its header one cell short.
    full = (len(places) >= max(2, usual_count - 1) and places[-1] >= usual_end for places in filled)
    return next((position for position, is_full in enumerate(full) if is_full), 0)


def informal_table(rows: list[Row], guide: Guide) -> Table:
    """The rows below a header with known names, or all of them, filled up to the longest."""
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith("```")]
    widths = [max(place for place, cell in enumerate(cells, 1) if cell.strip()) for _, cells in rows]
    header: list[str] = []
    for position, (line, cells) in enumerate(rows[:10]):
        # What stands above a header is a title: narrower than the header, or set off by an empty line.
        titled = max(widths[:position], default=0) < widths[position] or rows[position - 1][0] < line - 1
        # A title may itself be a known name, such as `Reviewers`.
        below = rows[position + 1][1] if widths[position] == 1 < max(widths[position + 1 : position + 2] or [0]) else []
        if titled and guide(headings(cells)) is not None and not (below and guide(headings(below)) is not None):
            header, rows = cells, rows[position + 1 :]
            break
    blanks = [""] * max([2, *widths])
    schema = dict.fromkeys(headings((header + blanks)[: len(blanks)]), pl.String)
    frame = pl.DataFrame([(cells + blanks)[: len(blanks)] for _, cells in rows], schema, orient="row")
    return Table(frame, np.array([line for line, _ in rows], np.int64))


def has_known_names(cells: list[str], guide: Guide) -> bool:
    """Whether the row names the columns of a shape."""
    # The first test spares a search for names in each row of a sheet of thousands of numbers.
    return sum(cell.lstrip()[:1].isalpha() for cell in cells) > 1 and guide(headings(cells)) is not None


def with_header(kind: str, unit: str, number: int) -> str:
    """The format, saying where the header is if anything was passed over to reach it."""
    return kind if number == 1 else f"{kind}, header on {unit} {number}"
