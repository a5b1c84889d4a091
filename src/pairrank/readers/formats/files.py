"""A file, sent to the reader of its format. The content tells the format."""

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
from pairrank.readers.formats.workbooks import read_workbook
from pairrank.readers.table import Request, Table


def open_file(stream: Stream, request: Request) -> Iterator[Table] | NDArray[Any] | preflib.Orders:
    """A table's parts, of which there is at least one; or an array; or PrefLib's orders."""
    if stream.head.startswith((b"PK\x03\x04", b"\x93NUMPY")):
        content = stream.whole()
        if stream.head.startswith(b"PK"):
            with streams.archive(content) as archive:
                if not all(name.endswith(".npy") for name in archive.namelist()):
                    return iter([read_workbook(content, request)])
        return load_array(content, request.sheet)
    if request.sheet is not None:
        raise InputError(f"{option('sheet')} applies only to .xlsx and .npz files. Leave it out.")
    if stream.head.startswith(b"PAR1"):
        return read_parquet(stream.whole(), request.guide)
    if stream.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old Office file, or one with a password. Save it as plain .xlsx or CSV.")
    if stream.head.startswith((b"%PDF", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        raise InputError("This is a PDF or a pickle, and neither is read. Save the table as CSV or Parquet.")
    blocks = stream.text(request.encoding)
    start = next(blocks)
    text = chain([start], blocks)
    if stream.suffix in preflib.SUFFIXES or preflib.is_preflib(start):
        return preflib.read_preflib(_all_of(text))
    if stream.suffix in records.SUFFIXES or records.is_json(start):
        return records.read_json(stream, text, request.guide)
    return read_delimited(stream, text, request)


def _all_of(blocks: Iterable[bytes]) -> bytes:
    content = bytearray()
    for block in blocks:
        content += block
        streams.require_small(len(content))
    return bytes(content)
