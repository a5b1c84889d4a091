"""The chair's files: items, judges and conflicts of interest."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pairrank.errors import InputError
from pairrank.readers.formats.headers import Row
from pairrank.readers.formats.streams import Stream
from pairrank.readers.formats.tables import read_plain
from pairrank.study.documents import MEDIA_TYPES, Document
from pairrank.study.store import explaining_files
from pairrank.text import listed, quoted

MAX_TEXT_BYTES = 2_000_000

_ITEM = ("item", "items", "item name", "name", "names", "title", "application", "candidate", "entry", "id")
_JUDGE = ("judge", "judges", "judge name", "reviewer", "reviewers", "name", "names", "full name", "email")
_FILE = ("file", "filename", "file name", "document", "path")
_CLUTTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)
_TITLE_ROWS = 10


@dataclass(frozen=True)
class Conflict:
    """A judge who must not see an item."""

    judge: str
    item: str
    where: str = ""
    """The file and the line, as the start of a message."""


@dataclass(frozen=True)
class _Table:
    path: Path
    header: list[str]
    """Empty where the file has none."""
    rows: list[Row]

    def column(self, names: Sequence[str]) -> int | None:
        return _column(self.header, names)

    def where(self, line: int) -> str:
        return f"{quoted(self.path)}, line {line}: "

    def cells(self, column: int, what: str) -> list[str]:
        """A column in which no cell may be empty."""
        for line, cells in self.rows:
            if not any(cells[column : column + 1]):
                raise InputError(f"{self.where(line)}The {what} is missing. Fill it in, or delete the row.")
        return [cells[column] for _, cells in self.rows]

    def names(self, column: int, what: str) -> list[str]:
        """A column in which no name may come twice."""
        first: dict[str, int] = {}
        for (line, _), name in zip(self.rows, self.cells(column, what), strict=True):
            if name in first:
                raise InputError(
                    f"{self.where(line)}The {what} {quoted(name)} is also on line {first[name]}. "
                    "Give each its own name."
                )
            first[name] = line
        if not first:
            raise InputError(f"{quoted(self.path)} names no {what}. List them, one on each line.")
        return list(first)


def tidy(name: str) -> str:
    """A name as the readers leave it, so that it is the same from a file, a folder and the command line."""
    # Under an ASCII locale, the bytes of an accented file name or argument arrive as surrogates.
    with suppress(UnicodeError):
        name = name.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", name).strip()


def read_items(path: Path, beside: Collection[Path] = ()) -> tuple[list[Document], str]:
    """The items of a folder or a table, and a phrase for what the judges will see of each.

    `beside` holds the chair's other files, which are no items even where they lie in the folder.
    """
    with explaining_files(path):
        return (_folder(path, beside), "its document") if path.is_dir() else _listed_items(path)


def read_document(path: Path, name: str | None = None) -> Document:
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
        return Document(name or tidy(path.stem), suffix, _decoded(path))


def read_judges(path: Path) -> list[str]:
    """The names in a plain list, or in a table's `judge` column."""
    table = _table(path, 1, _JUDGE)
    return table.names(table.column(_JUDGE) or 0, "judge")


def read_conflicts(path: Path) -> list[Conflict]:
    """The rows of a table of judges and items."""
    table = _table(path, 2, _JUDGE, _ITEM)
    judge = table.column(_JUDGE) or 0
    item = _column(table.header, _ITEM, other_than=judge)
    pairs = zip(table.cells(judge, "judge"), table.cells(1 if item is None else item, "item"), strict=True)
    return [Conflict(*pair, table.where(line)) for (line, _), pair in zip(table.rows, pairs, strict=True)]


def _folder(folder: Path, others: Collection[Path]) -> list[Document]:
    left_out = {other.resolve() for other in others if other.exists()}
    documents: dict[str, tuple[Path, Document]] = {}
    for path in sorted(folder.iterdir()):
        if _CLUTTER.fullmatch(path.name) or (path.exists() and path.resolve() in left_out):
            continue
        if path.is_dir():
            raise InputError(f"{quoted(path)} is a folder, and each item is one file. Move it elsewhere.")
        document = read_document(_inside(folder, path))
        if document.name in documents:
            raise InputError(
                f"{quoted(documents[document.name][0].name)} and {quoted(path.name)} would both be the item "
                f"{quoted(document.name)}. Rename or remove one."
            )
        documents[document.name] = path, document
    if not documents:
        raise InputError(f"{quoted(folder)} holds no documents. Put a file in it for each item.")
    return [document for _, document in documents.values()]


def _listed_items(path: Path) -> tuple[list[Document], str]:
    if MEDIA_TYPES.get(path.suffix.lower(), "text/plain") != "text/plain":
        raise InputError(f"{quoted(path)} is one document. Give --items a folder of documents, or a table.")
    table = _table(path, 1, _ITEM)
    key = table.column(_ITEM) or 0
    names = table.names(key, "item")
    if (column := table.column(_FILE)) is not None:
        files = [path.parent / cell.replace("\\", "/") for cell in table.cells(column, "file")]
        documents = [read_document(_inside(path.parent, file), name) for name, file in zip(names, files, strict=True)]
        return documents, "its document"
    text = table.column(["text"])
    shown = [n for n, heading in enumerate(table.header) if heading and n != key] if text is None else [text]
    if not shown:
        return [Document(name, ".txt", name) for name in names], "its name"
    texts = [_text(table, row, shown) for row in table.rows]
    documents = [Document(name, ".txt", text) for name, text in zip(names, texts, strict=True)]
    return documents, f"its {listed([table.header[n] for n in shown], 20)}"


def _inside(folder: Path, path: Path) -> Path:
    """Folders and tables come from applicants, and must not put the chair's own files before the judges."""
    if path.exists() and not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{quoted(path)} leads out of {quoted(folder)}. Copy the document into that folder.")
    return path


def _decoded(path: Path) -> str:
    content = path.read_bytes()
    with suppress(InputError):
        text = b"".join(Stream(content).text(None)).decode()
        if "\0" not in text:
            return text
    raise InputError(f"{quoted(path)} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def _text(table: _Table, row: Row, columns: list[int]) -> str:
    line, cells = row
    filled = [(table.header[n], cells[n]) for n in columns if any(cells[n : n + 1])]
    text = "\n\n".join(f"{heading}:\n{cell}" if len(columns) > 1 else cell for heading, cell in filled)
    if not 0 < len(text.encode()) <= MAX_TEXT_BYTES:
        raise InputError(
            f"{table.where(line)}The item's text needs 1 to {MAX_TEXT_BYTES:,} bytes, and has "
            f"{len(text.encode()):,}. Change it, or delete the row."
        )
    return text


def _table(path: Path, width: int, *wanted: Sequence[str]) -> _Table:
    """The rows below a header with one name from each of `wanted` or, with no header, rows of this width."""

    def is_header(cells: list[str]) -> bool:
        return len(cells) >= width and all(_column(cells, names) is not None for names in wanted)

    rows = _rows(path, lambda cells: len(cells) > 1 and is_header(cells))
    table = _Table(path, [], rows)
    for position, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        # What stands above a header is a title: narrower than the header, or set off by an empty line.
        above = rows[:position]
        titled = all(len(row) < len(cells) for _, row in above) or above[-1][0] < line - 1
        if titled and is_header(cells):
            table = _Table(path, cells, rows[position + 1 :])
            break
    most = len(table.header) or width
    for line, cells in table.rows:
        if len(cells) > most:
            header = ",".join(names[0] for names in wanted)
            remedy = "" if table.header else f"Add a header that names the columns, such as `{header},...`. "
            raise InputError(
                f"{table.where(line)}There are {len(cells)} cells, not {most}: {listed(cells)}. "
                f"{remedy}Put a name or a text that holds a comma in double quotes."
            )
    return table


def _rows(path: Path, is_header: Callable[[list[str]], bool]) -> list[Row]:
    with explaining_files(path):
        if path.is_file() and not path.stat().st_size:
            return []
    try:
        rows = read_plain(path, is_header)
        return [(line, _trimmed(cells)) for line, cells in rows if not cells[0].startswith("```")]
    except InputError as error:
        raise InputError(f"{quoted(path)}: " * (quoted(path) not in str(error)) + error.template) from error


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell), default=0)]


def _column(header: list[str], names: Sequence[str], other_than: int | None = None) -> int | None:
    """The position of the first of these names that the header has."""
    headings = [re.sub(r"[\s_-]+", " ", heading).casefold() for heading in header]
    found = (n for name in names for n, heading in enumerate(headings) if heading == name)
    return next((n for n in found if n != other_than), None)
