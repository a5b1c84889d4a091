"""The kinds of document that a study shows, and their copies in its folder."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from pairrank.errors import InputError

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


@dataclass(frozen=True)
class Document:
    """An item on its way into a study: a file to copy, or text that is already decoded."""

    name: str
    suffix: str
    content: Path | str


def kind_of(suffix: str) -> str:
    """`pdf`, `markdown`, `text`, `image`, `audio` or `video`."""
    special = {".pdf": "pdf", ".md": "markdown", ".markdown": "markdown"}
    return special.get(suffix) or MEDIA_TYPES[suffix].partition("/")[0]


def copy_in(document: Document, folder: Path) -> str:
    """Put a copy on the study's disk. Returns its name there, which gives nothing away."""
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
