"""A file's bytes in blocks: unpacked, and as UTF-8."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.table import Decoding
from pairrank.text import quoted

BLOCK = 2**23
MAX_RECORD = 2**26
"""The most bytes in one line of a table, or in one JSON value."""
MAX_UNPACKED = 2**30
"""The most bytes that a workbook, an archive of arrays or any other file that cannot stream may unpack to."""
MAX_RATIO = 200
"""How many times its own size a large gzipped file may unpack to. Votes reach about 30."""

_UNICODE = ["utf_8", "utf_16"]


class Stream:
    """A file, or the content of one, to be read once."""

    def __init__(self, source: Path | bytes) -> None:
        self.source = source
        self.gzipped = False
        self.encoding: str | None = None
        """The text's encoding, as soon as there is more to it than ASCII."""
        self._rest = self._blocks()
        self.head = next(self._rest, b"")
        if not self.head:
            raise InputError("The file is empty, so there are no votes to rank. Export or save it again.")

    @property
    def suffix(self) -> str:
        """The extension in lower case, without any `.gz`."""
        name = self.source.name if isinstance(self.source, Path) else ""
        return Path(name.lower().removesuffix(".gz")).suffix

    def _blocks(self) -> Iterator[bytes]:
        try:
            with io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb") as raw:
                block = raw.read(BLOCK)
                self.gzipped = block.startswith(b"\x1f\x8b")
                if self.gzipped:
                    yield from _unpacked(_rewound(raw, block))
                    return
                while block:
                    yield block
                    block = raw.read(BLOCK)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError("The gzipped file is cut short or damaged. Copy or pack it again.") from error
        except OSError as error:
            raise InputError(f"Cannot read {quoted(self.source)}: {error.strerror}. Check the path.") from error

    def whole(self) -> Path | bytes:
        """The content, for formats that are not read from start to end: as a path where that will do."""
        if isinstance(self.source, Path) and not self.gzipped and self.source.is_file():
            return self.source.absolute()
        content = io.BytesIO()
        for block in chain([self.head], self._rest):
            content.write(block)
            if self.gzipped:
                require_small(content.tell())
        return content.getvalue()

    def text(self, decoding: Decoding) -> Iterator[bytes]:
        """The content as UTF-8, in blocks of whole characters."""
        self.encoding = decoding.encoding
        decoder = None
        lines = 1
        for block in chain([self.head], self._rest, [b""]):
            if self.encoding is None and not block.isascii():
                self.encoding = _detect(block, decoding.legacy or "cp1252")
                if self.encoding not in _UNICODE and decoding.legacy is None:
                    decoding.guessed.append(_first_accented(block).decode(self.encoding))
            if self.encoding is None:
                lines += count(block, b"\n")
                yield block
                continue
            first, decoder = decoder is None, decoder or _decoder(self.encoding)
            try:
                text = decoder.decode(block, final=not block)
                block = (text.removeprefix("\ufeff") if first else text).encode()
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    lines += error.object[: error.start].count(b"\n")
                raise InputError(
                    f"Line {lines} is not {self.encoding} text. Name the file's encoding with {option('encoding')}."
                ) from error
            lines += count(block, b"\n")
            yield block

    def described(self, kind: str) -> str:
        """The format, as the summary names it."""
        encoding = "" if self.encoding in (None, "utf_8") else f" in {self.encoding}"
        return f"{'gzipped ' if self.gzipped else ''}{kind}{encoding}"


def count(block: bytes, byte: bytes) -> int:
    """`block.count(byte)`, several times faster."""
    array, step = np.frombuffer(block, np.uint8), 2**18
    return sum(int(np.count_nonzero(array[at : at + step] == byte[0])) for at in range(0, len(array), step))


def _rewound(raw: BinaryIO, taken: bytes) -> BinaryIO:
    if not raw.seekable():
        return io.BytesIO(taken + raw.read())
    raw.seek(0)
    return raw


def _unpacked(raw: BinaryIO) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=raw) as file:
        while block := file.read(BLOCK):
            if file.tell() > max(2**25, MAX_RATIO * raw.tell()):
                raise InputError(
                    f"The file unpacks to more than the limit of {MAX_RATIO} times its size. "
                    "If it really holds votes, unpack it first."
                )
            yield block


def _first_accented(block: bytes) -> bytes:
    """The first cell, or a few words, with more than ASCII."""
    at = int((np.frombuffer(block, np.uint8) > 127).argmax())
    before, after = (re.split(rb'[,;"\t\r\n]', part) for part in (block[max(at - 30, 0) : at], block[at : at + 30]))
    return (before[-1] + after[0]).strip()


def _detect(block: bytes, legacy: str) -> str:
    from charset_normalizer import from_bytes

    _decoder(legacy)
    end = len(block)
    while len(block) == BLOCK and end and not block[end - 2 : end].isascii():
        end -= 2  # Half a character at the block's end would rule out the right encoding.
    # Labels are not prose, so the library is told not to judge how natural the text looks.
    found = from_bytes(
        block[:end],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=[*_UNICODE, codecs.lookup(legacy).name],
        preemptive_behaviour=False,
    )
    if not found:
        raise not_text()
    return next((name for name in _UNICODE if any(match.encoding == name for match in found)), legacy)


def not_text() -> InputError:
    """The error for a file of no known format."""
    return InputError(
        "The file is not a table, or is not text in UTF-8, UTF-16 or Windows-1252. "
        f"Save it as CSV, Excel, Parquet or JSON, or name its encoding with {option('encoding')}."
    )


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError) as error:
        raise InputError(f"Unknown encoding {quoted(encoding)}. Use a name such as utf-8 or cp1251.") from error


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, in blocks that end where a line does."""
    rest = b""
    for block in filter(None, blocks):
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([rest, memoryview(block)[:end]])
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_RECORD:
            raise InputError(f"A line is longer than the limit of {MAX_RECORD >> 20} MB. Is this a table?")
    if rest:
        yield rest


def require_small(size: int) -> None:
    """Refuse content that unpacks to too much."""
    if size > MAX_UNPACKED:
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED >> 20:,} MB. Save it as CSV or Parquet."
        )


def archive(content: Path | bytes) -> zipfile.ZipFile:
    """A workbook or an archive of arrays, opened once it is known to be of a bearable size."""
    try:
        opened = zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InputError("The file is cut short or damaged. Copy or save it again.") from error
    require_small(sum(member.file_size for member in opened.infolist()))
    return opened
