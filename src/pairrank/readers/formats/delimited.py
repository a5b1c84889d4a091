"""CSV and TSV, a block at a time.

Polars reads each block in which every line is one full row. It pads short rows and counts no lines, so any
other block goes through the `csv` module, which can say on which line a fault is.
"""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.formats.headers import (
    SEARCHED_ROWS,
    Row,
    find_header,
    has_known_names,
    informal_table,
    with_header,
)
from pairrank.readers.formats.streams import MAX_RECORD, Stream, count, not_text, whole_lines
from pairrank.readers.table import Request, Table, headings
from pairrank.text import counted, quoted

_SAMPLE = 2**13
_KINDS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV"}


def find_separator(block: bytes, is_header: Callable[[list[str]], bool]) -> str:
    """The character between the cells. `is_header` tells a row of known column names."""
    sample = block[:_SAMPLE].decode(errors="ignore")
    if sample.count("\0") > len(sample) / 10:
        raise not_text()
    present = [separator for separator in _KINDS if separator in sample]
    if len(present) < 2:
        return present[0] if present else ","
    # Labels such as `Okafor, Ada` mislead the detector, so a header has the first word.
    for separator in present:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(None, reader), SEARCHED_ROWS))
        if any(map(is_header, rows)) or _heads_all(rows):
            return separator
    from clevercsv import Detector

    # Single quotes and backslashes are part of people's labels, and never quote or escape here.
    sample = sample.replace("'", "").replace("\\", "").replace("\0", "")
    dialect = Detector().detect(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]


def _heads_all(rows: list[list[str]]) -> bool:
    """Whether the first row holds no other separator, and is as wide as all below it but the last, which may be cut."""
    if len(rows) < 3 or len(rows[0]) < 2 or any(other in "".join(rows[0]) for other in _KINDS):
        return False
    return all(len(cells) == len(rows[0]) for cells in rows[:-1])


class Rows:
    """Splits blocks into rows, counting lines. A quoted cell may run on from one block into the next."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.line = 1
        self.unread = b""

    def split(self, block: bytes, most: int | None = None) -> list[Row]:
        """The non-empty rows that end in this block, or only the first so many."""
        source = io.BytesIO(self.unread + block)
        text = io.TextIOWrapper(source, "utf-8", newline="")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=True)
        rows: list[Row] = []
        done = 0
        limit = csv.field_size_limit(MAX_RECORD)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    rows.append((self.line + done, cells))
                done = reader.line_num
                if len(rows) == most:
                    break
        except csv.Error as error:
            if "unexpected end" not in str(error):
                raise self._bad_quote(self.line + done) from error
        finally:
            csv.field_size_limit(limit)
        self.line += done
        self.unread = _after_lines(source.getvalue(), done)
        return rows

    def finish(self) -> None:
        """Refuse a file that ends inside quotes."""
        if self.unread:
            raise self._bad_quote(self.line)

    @staticmethod
    def _bad_quote(line: int) -> InputError:
        return InputError(
            f"Line {line}: a cell opens with a quotation mark and does not end with one. "
            'If the file is not cut short, put the whole cell in quotes and double those within: "a ""b"" c".'
        )


def _after_lines(block: bytes, lines: int) -> bytes:
    if lines > 1000:
        return b"".join(block.splitlines(keepends=True)[lines:])
    text = io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
    return block[sum(len(text.readline().encode()) for _ in range(lines)) :]


def read_delimited(stream: Stream, text: Iterable[bytes], request: Request) -> Iterator[Table]:
    """The table, in parts. There is at least one."""
    blocks = whole_lines(text)
    first = next(blocks, b"")
    separator = request.separator or find_separator(first, lambda cells: has_known_names(cells, request.guide))
    if request.informal:
        # In a plain list, `Okafor, Ada` is one name.
        is_list = stream.suffix != ".csv" and separator == "," and first.count(b",") == first.count(b", ")
        rows = Rows("\t" if is_list else separator)
        yield replace(informal_table(rows.split(b"".join([first, *blocks])), request.guide), guarded=True)
        rows.finish()
        return
    top = Rows(separator).split(first, SEARCHED_ROWS)
    position = find_header(top, request.guide)
    names = headings(_fitted(top[position][1], [cells for _, cells in top[position + 1 :]]))
    rows = Rows(separator)
    rows.split(first, position + 1)
    first, rows.unread = rows.unread, b""
    for block in chain([first], blocks):
        cells = None if rows.unread else _regular(block, separator, names)
        if cells is None:
            found = rows.split(block)
            cells, numbers = _checked(found, separator, names), np.array([row[0] for row in found], np.int64)
        else:
            numbers = np.arange(rows.line, rows.line + cells.height)
            rows.line += cells.height
        kind = with_header(
            stream.described(_KINDS.get(separator, f"text with {quoted(separator)} between cells")),
            "line",
            top[position][0],
        )
        yield Table(cells, numbers, guarded=True, format=kind)
    rows.finish()


def _fitted(header: list[str], below: list[list[str]]) -> list[str]:
    """The header at the rows' width, where only it or only they end in separators."""
    widths = {len(cells) for cells in below}
    if len(widths) != 1:
        return header
    (width,) = widths
    if any("".join(cells[min(width, len(header)) :]).strip() for cells in [header, *below]):
        return header
    return (header + [""] * width)[:width]


def _regular(block: bytes, separator: str, names: list[str]) -> pl.DataFrame | None:
    """The block's cells, if each line is one full row."""
    has_quotes = b'"' in block
    if (has_quotes and b' "' in block) or (b"\r" in block and count(block, b"\r") != block.count(b"\r\n")):
        return None
    try:
        cells = pl.read_csv(block, has_header=False, separator=separator, infer_schema=False)
    except (pl.exceptions.PolarsError, OSError):  # Polars takes a block that starts with `x^` for zlib.
        return None
    if cells.shape != (count(block, b"\n") + (not block.endswith(b"\n")), len(names)):
        return None
    if cells.to_series(-1).has_nulls():
        within = sum(cell.str.count_matches(separator, literal=True).sum() for cell in cells if has_quotes)
        if count(block, separator.encode()) - within != cells.height * (cells.width - 1):
            return None
    cells.columns = names
    return cells


def _checked(rows: list[Row], separator: str, names: list[str]) -> pl.DataFrame:
    for line, cells in rows:
        if len(cells) != len(names):
            remedy = (
                f"Put quotes around any cell that contains {quoted(separator)}."
                if len(cells) > len(names)
                else "Complete the row or remove it, and check that the file is not cut short."
            )
            raise InputError(
                f"Line {line} has {counted(len(cells), 'cell')} where the header has {len(names)}: "
                f"{quoted(separator.join(cells))}. {remedy} "
                f"If something else is between the cells, name it with {option('separator')}."
            )
    columns = {name: [cells[place] for _, cells in rows] for place, name in enumerate(names)}
    return pl.DataFrame(columns, schema=dict.fromkeys(names, pl.String))
