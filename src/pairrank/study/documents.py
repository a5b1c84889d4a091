"""The kinds of document that a study shows, and their copies in its folder."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from pairrank.errors import InputError
from pairrank.files import flush_folder
from pairrank.study import pages
from pairrank.text import quoted

FOLDER = "documents"

# Fixed here because the system's own table differs from one machine to the next.
MEDIA_TYPES = {
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".md": "text/plain",
    ".markdown": "text/plain",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".wav": "audio/wav",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".flac": "audio/flac",
    ".mp4": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|!--|html|head|body|meta|script)", re.IGNORECASE)
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "ICO")


@dataclass(frozen=True)
class Document:
    """An item on its way into a study: a file to copy, or text that is already decoded."""

    name: str
    suffix: str
    content: Path | str
    source: Path | None = None
    """The file that it was read from, where it had one of its own."""


def kind_of(suffix: str) -> str:
    """`pdf`, `markdown`, `text`, `image`, `audio` or `video`."""
    special = {".pdf": "pdf", ".md": "markdown", ".markdown": "markdown"}
    return special.get(suffix) or MEDIA_TYPES[suffix].partition("/")[0]


def check_content(path: Path) -> None:
    """Refuse a file that is not what its extension says, such as the page of a download that failed."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(1024)
    if suffix != ".svg" and _WEB_PAGE.match(start):
        raise InputError(
            f"{quoted(path)} is a web page, whatever its name says. Download it again, or print it to a PDF."
        )
    if suffix == ".pdf" and b"%PDF-" not in start:
        raise InputError(f"{quoted(path)} is no PDF, whatever its name says. Open it, and save it as a PDF.")


@contextmanager
def copied(documents: Sequence[Document], folder: Path) -> Iterator[tuple[list[str], list[str]]]:
    """Put copies on the study's disk. If the block is refused, they are removed.

    Gives the copies' names, and a warning for each document that the judges' page may not be able to show.
    """
    files: list[str] = []
    try:
        for document in documents:
            files.append(_copy(document, folder))
        names = {folder / FOLDER / file: document.name for document, file in zip(documents, files, strict=True)}
        warnings = pages.draw_all({path: name for path, name in names.items() if path.suffix == ".pdf"})
        warnings += [
            f"The image of {quoted(name)} is damaged, very large, or of a kind that few browsers show. "
            "Save it anew as PNG or JPEG, and replace the item's document."
            for path, name in names.items()
            if _is_doubtful_image(path)
        ]
        if files:
            flush_folder(folder / FOLDER)
        yield files, warnings
    except (InputError, OSError):
        for file in files:
            (folder / FOLDER / file).unlink(missing_ok=True)
            shutil.rmtree(pages.folder_of(folder / FOLDER / file), ignore_errors=True)
        raise


def _is_doubtful_image(path: Path) -> bool:
    if path.suffix == ".svg" or kind_of(path.suffix) != "image":
        return False
    from PIL import Image

    try:
        Image.open(path, formats=_IMAGE_FORMATS).close()
    except (OSError, Image.DecompressionBombError):
        return True
    return False


def _copy(document: Document, folder: Path) -> str:
    """The copy's name gives nothing away."""
    target = folder / FOLDER / (secrets.token_hex(8) + document.suffix)
    target.parent.mkdir(exist_ok=True)
    try:
        with target.open("xb") as copy:
            if isinstance(document.content, str):
                copy.write(document.content.encode())
            else:
                with document.content.open("rb") as original:
                    shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(copy.fileno())
    except OSError:
        target.unlink(missing_ok=True)
        raise
    return target.name


def stored_path(folder: Path, file: str) -> Path:
    """Where a copy is. A study's folder may come from anyone, so no name or link in it may lead elsewhere."""
    path = (folder / FOLDER / file).resolve()
    if path.parent != folder.resolve() / FOLDER or path.suffix not in MEDIA_TYPES or not path.is_file():
        raise InputError("This document is missing from the study's folder. Skip it, and tell the chair.")
    return path


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _link_in_new_tab(renderer: Any, tokens: Any, position: int, options: Any, env: Any) -> Any:
    tokens[position].attrs.update(target="_blank", rel="noreferrer")
    return renderer.renderToken(tokens, position, options, env)


def markdown_as_html(text: str) -> Markup:
    """HTML in the text stays text, images are not fetched, and links lead to the web or to mail alone."""
    markdown = _Markdown("js-default").disable("image")
    markdown.add_render_rule("link_open", _link_in_new_tab)
    return Markup(markdown.render(text))
