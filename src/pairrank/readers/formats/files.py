"""A file, sent to the reader of its format. The content tells the format."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.formats import preflib, records, streams
from pairrank.readers.formats.delimited import read_delimited
from pairrank.readers.formats.numpy_files import load_array
from pairrank.readers.formats.parquet import read_parquet
from pairrank.readers.formats.streams import Stream
from pairrank.readers.formats.workbooks import informal_sheets, read_workbook
from pairrank.readers.table import Request, Table

_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old Office file, or one with a password. Save it as plain .xlsx or CSV",
    rb"%PDF|\x80[\x02-\x05]": "a PDF or a pickle, and neither is read. Save the table as CSV or Parquet",
    rb"SQLite format 3\0": "an SQLite database. Export its table as CSV",
    rb"\$FL[23]@|RD[AX][23]\n|<stata_dta>|ARROW1": "an SPSS, R, Stata or Arrow file. Save it as CSV or Parquet",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY": "packed with Zstandard, XZ or bzip2. Unpack it, or pack it with gzip",
}
_PGN = re.compile(rb'\s*\[\w+ +"[^\n]*"\]\s*\[\w+ +"')


def open_file(stream: Stream, request: Request) -> Iterator[Table] | NDArray[Any] | preflib.Orders:
    """A table's parts, of which there is at least one; or an array; or PrefLib's orders."""
    for start, what in _UNREAD.items():
        if re.match(start, stream.head):
            raise InputError(f"This is {what}.")
    if stream.head.startswith((b"PK\x03\x04", b"\x93NUMPY")):
        _require_no_separator(request)
        return _open_archive(stream, request)
    if request.sheet is not None:
        raise InputError(f"{option('sheet')} applies only to .xlsx and .npz files. Leave it out.")
    if stream.head.startswith(b"PAR1"):
        _require_no_separator(request)
        return read_parquet(stream.whole(), request)
    blocks = stream.text(request.decoding)
    start = next(blocks)
    text = chain([start], blocks)
    if _PGN.match(start):
        raise InputError(
            "This is a PGN file of chess games, which is not read. Export each game's White, Black and Result "
            "tags as a row of a CSV file with the columns white,black,result."
        )
    if stream.suffix in preflib.SUFFIXES or preflib.is_preflib(start):
        _require_no_separator(request)
        return preflib.read_preflib(_all_of(text))
    if stream.suffix in records.SUFFIXES or records.is_json(start):
        _require_no_separator(request)
        return records.read_json(stream, text, request)
    return read_delimited(stream, text, request)


def _open_archive(stream: Stream, request: Request) -> Iterator[Table] | NDArray[Any]:
    content = stream.whole()
    if stream.head.startswith(b"PK"):
        with streams.archive(content) as archive:
            members = archive.namelist()
        if "_journal/start.json" in members or {"header.json", "summaries.json"} <= set(members):
            raise InputError(
                "This is an Inspect log in the .eval format. Read it as JSON, which "
                "`inspect log convert LOG --to json --output-dir DIR` writes."
            )
        if not all(name.endswith(".npy") for name in members):
            return iter(informal_sheets(content, request) if request.informal else [read_workbook(content, request)])
    return load_array(content, request.sheet)


def _require_no_separator(request: Request) -> None:
    if request.separator is not None:
        raise InputError(f"{option('separator')} applies only to CSV and other delimited text. Leave it out.")


def _all_of(blocks: Iterable[bytes]) -> bytes:
    content = bytearray()
    for block in blocks:
        content += block
        streams.require_small(len(content))
    return bytes(content)
