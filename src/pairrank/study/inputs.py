"""The chair's files: items, judges and conflicts of interest."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.detect.names import key
from pairrank.readers.formats.files import open_file
from pairrank.readers.formats.streams import Stream
from pairrank.readers.formats.totals import joined
from pairrank.readers.table import Decoding, Request, Table, as_text
from pairrank.readers.table import tidy as tidy_cells
from pairrank.study.documents import MEDIA_TYPES, Document
from pairrank.study.store import explaining_files
from pairrank.text import listed, printable, quoted

MAX_TEXT_BYTES = 2_000_000

_ITEM = ("item", "items", "item name", "name", "names", "title", "application", "candidate", "entry", "id")
_JUDGE = ("judge", "judges", "judge name", "reviewer", "reviewers", "name", "names", "full name", "email")
_FILE = ("file", "filename", "file name", "document", "path")
_CLUTTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)


@dataclass(frozen=True)
class Conflict:
    """A judge who must not see an item."""

    judge: str
    item: str
    where: str = ""
    """The file and the line, as the start of a message."""


def tidy(name: str) -> str:
    """A name as the readers leave it, so that it is the same from a file, a folder and the command line."""
    # Under an ASCII locale, the bytes of an accented file name or argument arrive as surrogates.
    with suppress(UnicodeError):
        name = name.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", name).strip()


def read_items(
    path: Path, beside: Collection[Path] = (), decoding: Decoding | None = None
) -> tuple[list[Document], str]:
    """The items of a folder or a table, and a phrase for what the judges will see of each.

    `beside` holds the chair's other files, which are no items even where they lie in the folder.
    """
    with explaining_files(path):
        return (_folder(path, beside, decoding), "its document") if path.is_dir() else _listed_items(path, decoding)


def read_document(path: Path, name: str | None = None, decoding: Decoding | None = None) -> Document:
    """One file as an item, which by default has the file's name without the extension."""
    suffix = path.suffix.lower()
    if suffix not in MEDIA_TYPES:
        raise InputError(
            f"A browser cannot safely show {quoted(path)}. Save it as a PDF, or leave it out. "
            f"A study takes {', '.join(MEDIA_TYPES)}."
        )
    with explaining_files(path):
        if not path.is_file():
            raise InputError(f"There is no file {quoted(path)}. Check the path.")
        size = path.stat().st_size
        if not size:
            raise InputError(f"{quoted(path)} is empty. Replace it, or leave it out.")
        if MEDIA_TYPES[suffix] != "text/plain":
            return Document(name or tidy(path.stem), suffix, path)
        if size > MAX_TEXT_BYTES:
            raise InputError(
                f"{quoted(path)} has {size:,} bytes, and a text may have {MAX_TEXT_BYTES:,}. Save it as a PDF."
            )
        return Document(name or tidy(path.stem), suffix, _decoded(path, decoding or Decoding()))


def read_judges(path: Path, decoding: Decoding | None = None) -> list[str]:
    """The names in a plain list, or in a table's `judge` column."""
    table = _table(path, decoding, _JUDGE)
    return _names(table, _column(table.cells.columns, _JUDGE) or table.cells.columns[0], "judge")


def read_conflicts(path: Path, decoding: Decoding | None = None) -> list[Conflict]:
    """The rows of a table of judges and items."""
    table = _table(path, decoding, _JUDGE, _ITEM)
    header = table.cells.columns
    judge = _column(header, _JUDGE) or header[0]
    others = [name for name in header if name != judge]
    pairs = zip(_cells(table, judge, "judge"), _cells(table, _column(others, _ITEM) or others[0], "item"), strict=True)
    return [Conflict(*pair, _where(table, row)) for row, pair in enumerate(pairs)]


def _folder(folder: Path, others: Collection[Path], decoding: Decoding | None) -> list[Document]:
    left_out = {other.resolve() for other in others if other.exists()}
    documents: dict[str, tuple[Path, Document]] = {}
    for path in sorted(folder.iterdir()):
        if _CLUTTER.fullmatch(path.name) or (path.exists() and path.resolve() in left_out):
            continue
        if path.is_dir():
            raise InputError(f"{quoted(path)} is a folder, and each item is one file. Move it elsewhere.")
        document = read_document(_inside(folder, path), decoding=decoding)
        if document.name in documents:
            raise InputError(
                f"{quoted(documents[document.name][0].name)} and {quoted(path.name)} would both be the item "
                f"{quoted(document.name)}. Rename or remove one."
            )
        documents[document.name] = path, document
    if not documents:
        raise InputError(f"{quoted(folder)} holds no documents. Put a file in it for each item.")
    return [document for _, document in documents.values()]


def _listed_items(path: Path, decoding: Decoding | None) -> tuple[list[Document], str]:
    if MEDIA_TYPES.get(path.suffix.lower(), "text/plain") != "text/plain":
        raise InputError(f"{quoted(path)} is one document. Give {option('items')} a folder of documents, or a table.")
    table = _table(path, decoding, _ITEM)
    header = table.cells.columns
    label = _column(header, _ITEM) or header[0]
    names = _names(table, label, "item")
    if (column := _column(header, _FILE)) is not None:
        files = [path.parent / cell.replace("\\", "/") for cell in _cells(table, column, "file")]
        documents = [
            read_document(_inside(path.parent, file), name, decoding) for name, file in zip(names, files, strict=True)
        ]
        return documents, "its document"
    text = _column(header, ["text"])
    shown = [name for name in header if name.strip() and name != label] if text is None else [text]
    if not shown:
        return [Document(name, ".txt", name) for name in names], "its name"
    rows = table.cells.select(shown).iter_rows(named=True)
    texts = [_text(_where(table, row), cells, len(shown) > 1) for row, cells in enumerate(rows)]
    documents = [Document(name, ".txt", text) for name, text in zip(names, texts, strict=True)]
    return documents, f"its {listed([name.strip() for name in shown], 20)}"


def _inside(folder: Path, path: Path) -> Path:
    """Folders and tables come from applicants, and must not put the chair's own files before the judges."""
    if path.exists() and not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{quoted(path)} leads out of {quoted(folder)}. Copy the document into that folder.")
    return path


def _decoded(path: Path, decoding: Decoding) -> str:
    content = path.read_bytes()
    with suppress(InputError):
        text = b"".join(Stream(content).text(decoding)).decode()
        if "\0" not in text:
            return text
    raise InputError(
        f"{quoted(path)} is not text in UTF-8, UTF-16 or {printable(decoding.legacy or 'Windows-1252')}. "
        f"Save it as UTF-8, or name its encoding with {option('encoding')}."
    )


def _text(where: str, filled: dict[str, str], headed: bool) -> str:
    text = "\n\n".join(f"{heading.strip()}:\n{cell}" if headed else cell for heading, cell in filled.items() if cell)
    if not 0 < len(text.encode()) <= MAX_TEXT_BYTES:
        raise InputError(
            f"{where}The item's text needs 1 to {MAX_TEXT_BYTES:,} bytes, and has "
            f"{len(text.encode()):,}. Change it, or delete the row."
        )
    return text


def _table(path: Path, decoding: Decoding | None, *wanted: Sequence[str]) -> Table:
    """The rows below a header with one name from each of `wanted` or, with no header, with a cell for each."""

    def guide(names: list[str]) -> list[str] | None:
        return names if len(names) >= len(wanted) and all(_column(names, each) for each in wanted) else None

    with explaining_files(path):
        is_empty = path.is_file() and not path.stat().st_size
    try:
        parts = open_file(Stream(b"\n" if is_empty else path), Request(guide, decoding or Decoding(), informal=True))
        if not isinstance(parts, Iterator):
            raise InputError("This is no table. Save it as CSV.")
        table = joined(parts, countable=False)
        texts = (tidy_cells(as_text(column), table.guarded).alias(column.name) for column in table.cells)
        table = replace(table, cells=pl.DataFrame(list(texts)), files=(str(path),))
    except InputError as error:
        raise InputError(f"{quoted(path)}: " * (quoted(path) not in str(error)) + error.template) from error
    named = max((place for place, name in enumerate(table.cells.columns, 1) if name.strip()), default=0)
    most = named or len(wanted)
    for row, cells in enumerate(table.cells.iter_rows()):
        if any(cells[most:]):
            header = ",".join(names[0] for names in wanted)
            remedy = "" if named else f"Add a header that names the columns, such as `{header},...`. "
            cells = cells[: max(place for place, cell in enumerate(cells, 1) if cell)]
            raise InputError(
                f"{_where(table, row)}There are {len(cells)} cells, not {most}: {listed(cells)}. "
                f"{remedy}Put a name or a text that holds a comma in double quotes."
            )
    return table


def _where(table: Table, row: int) -> str:
    return f"{quoted(table.files[0])}, {replace(table, files=()).place(row)}: "


def _cells(table: Table, column: str, what: str) -> list[str]:
    """A column in which no cell may be empty."""
    cells = table.cells[column].to_list()
    if "" in cells:
        raise InputError(f"{_where(table, cells.index(''))}The {what} is missing. Fill it in, or delete the row.")
    return cells


def _names(table: Table, column: str, what: str) -> list[str]:
    """A column in which no name may come twice."""
    first: dict[str, int] = {}
    for row, name in enumerate(_cells(table, column, what)):
        if first.setdefault(name, row) != row:
            earlier = replace(table, files=()).place(first[name])
            raise InputError(
                f"{_where(table, row)}The {what} {quoted(name)} is also on {earlier}. Give each its own name."
            )
    if not first:
        raise InputError(f"{quoted(table.files[0])} names no {what}. List them, one on each line.")
    return list(first)


def _column(header: list[str], names: Sequence[str]) -> str | None:
    """The column with the first of these names."""
    return next((heading for name in names for heading in header if key(heading) == key(name)), None)
