"""Files as tables, whatever their format."""

import os
import unicodedata
from collections.abc import Callable
from pathlib import Path

from pairrank.readers.formats.delimited import Rows, find_separator
from pairrank.readers.formats.headers import Row
from pairrank.readers.formats.streams import Stream
from pairrank.readers.formats.workbooks import load_sheets, sheet_rows
from pairrank.text import unguard_formula


def read_plain(path: str | os.PathLike[str], is_header: Callable[[list[str]], bool] | None = None) -> list[Row]:
    """The non-empty rows of a small table or list, with their line numbers. The header stays among them.

    `is_header` helps to find the separator. Of a workbook, the first sheet that holds anything is read.
    """
    stream = Stream(Path(path))
    if stream.head.startswith(b"PK\x03\x04"):
        sheets = list(load_sheets(stream.whole(), None).values())
        rows = sheet_rows(sheets[0]) if sheets else []
    else:
        text = b"".join(stream.text(None))
        separator = find_separator(text, is_header)
        # In a plain list, `Okafor, Ada` is one name.
        is_list = stream.suffix != ".csv" and separator == "," and text.count(b",") == text.count(b", ")
        splitter = Rows("\t" if is_list else separator)
        rows = [(line, [unguard_formula(cell) for cell in cells]) for line, cells in splitter.split(text)]
        splitter.finish()
    return [(line, [unicodedata.normalize("NFC", cell.strip()) for cell in cells]) for line, cells in rows]
