"""Excel workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.formats.headers import SEARCHED_ROWS, Row, find_header, informal_table, with_header
from pairrank.readers.formats.streams import archive
from pairrank.readers.table import Guide, Request, Table, headings, without_empty_rows
from pairrank.text import listed, quoted

MAX_CELLS = 50_000_000
"""A sheet is loaded as one rectangle, however few of its cells are filled."""

_DAMAGED = "The file is not an Excel workbook, or is damaged or has a password. Unpack it, or save it again as .xlsx."
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def _load_sheets(content: Path | bytes, sheet: str | None, hidden: list[str] | None = None) -> dict[str, Table]:
    """The sheet of that name, or every visible one that holds anything, as text with no header.

    The names of the hidden sheets that hold anything are added to `hidden`.
    """
    import fastexcel

    try:
        _require_bounded(content)
        book = fastexcel.read_excel(content)
        if sheet is not None:
            named = [name for name in book.sheet_names if name.strip().lower() == str(sheet).strip().lower()]
            if not named:
                raise InputError(
                    f"There is no sheet {quoted(sheet)}. Give {option('sheet')} one of {listed(book.sheet_names, 20)}."
                )
        tables = {}
        for name in book.sheet_names if sheet is None else named:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if loaded.width and (sheet is not None or loaded.visible == "visible"):
                cells = loaded.to_polars()
                tables[name] = without_empty_rows(Table(cells, np.arange(1, cells.height + 1), "row"))
            elif loaded.width and hidden is not None:
                hidden.append(name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise InputError(_DAMAGED) from error
    return {name: table for name, table in tables.items() if len(table)}


def _require_bounded(content: Path | bytes) -> None:
    with archive(content) as opened:
        for name in opened.namelist():
            if name.startswith("xl/worksheets/"):
                with opened.open(name) as member:
                    found = _EXTENT.search(member.read(4096))
                if found and _column_number(found[1]) * int(found[2]) > MAX_CELLS:
                    raise InputError(
                        f"A sheet reaches to cell {(found[1] + found[2]).decode()}, past the limit of "
                        f"{MAX_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _rows(sheet: Table, most: int | None = None) -> list[Row]:
    """The first so many rows."""
    assert sheet.numbers is not None
    rows = sheet.cells.slice(0, most).fill_null("").rows()
    return [(number, list(cells)) for number, cells in zip(sheet.numbers.tolist(), rows, strict=False)]


def informal_sheets(content: Path | bytes, request: Request) -> list[Table]:
    """Each sheet as a list typed by hand. There is at least one, and the hidden ones come last."""
    hidden: list[str] = []
    rows = {name: _rows(sheet) for name, sheet in _load_sheets(content, None, hidden).items()} or {"": []}
    rows |= {name: [] for name in hidden}
    return [replace(informal_table(own, request.guide), unit="row", sheet=name) for name, own in rows.items()]


def read_workbook(content: Path | bytes, request: Request) -> Table:
    """The table on the sheet of that name, or on the only sheet that can be meant."""
    sheets, guide = _load_sheets(content, request.sheet), request.guide
    tables = [(name, _headed(name, table, guide)) for name, table in sheets.items()]
    if not tables:
        raise InputError(f"The sheet is empty, so there are no votes to rank. Choose another with {option('sheet')}.")
    likely = [(name, table) for name, table in tables if guide(table.cells.columns) is not None]
    likely = likely or [(name, table) for name, table in tables if table.cells.width > 2] or tables
    if len(likely) > 1:
        names = listed([name for name, _ in likely], 20)
        raise InputError(f"The workbook has several sheets: {names}. Choose one with {option('sheet')}.")
    return likely[0][1]


def _headed(name: str, sheet: Table, guide: Guide) -> Table:
    assert sheet.numbers is not None
    top = _rows(sheet, SEARCHED_ROWS)
    position = find_header(top, guide)
    number, header = top[position]
    cells = pl.DataFrame(dict(zip(headings(header), sheet.cells[position + 1 :], strict=True)))
    kind = with_header(f"sheet {quoted(name)}", "row", number)
    return Table(cells, sheet.numbers[position + 1 :], "row", format=kind)
