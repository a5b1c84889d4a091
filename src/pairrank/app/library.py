"""The app's folder: the studies that lie side by side in it, and the app's own files."""

import hashlib
import os
import re
import threading
import unicodedata
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from pairrank.errors import InputError
from pairrank.files import write_atomically
from pairrank.study.judging import same_key
from pairrank.study.state import State
from pairrank.study.store import FILE, explaining_files
from pairrank.study.study import KEY_PATTERN, Study, new_key
from pairrank.study.web.server import draw_missing_pages
from pairrank.text import quoted

OWN = ".pairrank-app"
"""Holds the app's key, the drafts, and the files that were ranked."""


@dataclass(frozen=True)
class Entry:
    """A study that the app serves."""

    study: Study
    identity: tuple[int, int]
    """Which file its record was when it was opened."""

    @property
    def tag(self) -> str:
        return tag_of(self.study)

    def is_in_place(self) -> bool:
        return _identity(self.study.folder) == self.identity


def tag_of(study: Study) -> str:
    """Names a study in an address, whatever its folder is called. It opens nothing by itself."""
    return hashlib.sha256(study.last_read.first_chair_key.encode()).hexdigest()[:12]


class Library:
    """Serves whatever studies the folder holds, also those that a command makes or moves there meanwhile."""

    def __init__(self, folder: Path, *, new_link: bool = False) -> None:
        self.folder, self.own = folder.absolute(), folder.absolute() / OWN
        self.problems: dict[str, str] = {}
        """Why a study's folder is not served, by its name."""
        self._entries: list[Entry] = []
        self._lock = threading.Lock()
        with explaining_files(folder):
            if (folder / FILE).exists():
                raise InputError(
                    f"{quoted(folder)} is one study, and the app keeps several side by side. Name the folder above it."
                )
            self.folder.mkdir(parents=True, exist_ok=True)
            self.own.mkdir(0o700, exist_ok=True)
            self.key = self.setting("key")
        if new_link or not re.fullmatch(KEY_PATTERN, self.key):
            self.key = new_key()
            self.keep("key", self.key)
        self.scan()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for entry in self._entries:
            entry.study.__exit__()

    def setting(self, name: str) -> str:
        path = self.own / name
        return path.read_text("utf-8", "replace").strip() if path.exists() else ""

    def keep(self, name: str, value: str) -> None:
        write_atomically(self.own / name, value, private=True)

    def scan(self) -> list[Entry]:
        """The studies as the folder has them now."""
        with self._lock, explaining_files(self.folder):
            entries, problems = [entry for entry in self._entries if entry.is_in_place()], {}
            for gone in (entry for entry in self._entries if entry not in entries):
                gone.study.__exit__()
            known, opened = {entry.study.folder for entry in entries}, []
            for folder in self.folder.iterdir():
                if folder not in known and not folder.name.startswith(".") and (identity := _identity(folder)):
                    try:
                        opened.append(Entry(_read(folder), identity))
                    except InputError as error:
                        problems[folder.name] = str(error)
            # A copy has the links of its original. They lead to the one that is served already, or has more in it.
            for entry in sorted(opened, key=lambda each: (-each.study.last_read.last_event, each.study.folder.name)):
                if twin := next((other for other in entries if other.tag == entry.tag), None):
                    problems[entry.study.folder.name] = (
                        f"It is a copy of {quoted(twin.study.folder.name)}, with the same links. "
                        "To use the copy, move the other out of the app's folder."
                    )
                    entry.study.__exit__()
                else:
                    entries.append(entry)
                    threading.Thread(target=_draw_quietly, args=[entry.study], daemon=True).start()
            self._entries, self.problems = entries, problems
            return entries

    def holding(self, secret: str) -> Study | None:
        """The study of a link's key, or of a document's assignment. A judge who is known waits for no other study."""
        for entry in self._entries:
            if _holds(entry.study.last_read, secret) and entry.is_in_place():
                return entry.study
        for entry in self.scan():
            with suppress(InputError), entry.study.reading() as state:
                if _holds(state, secret):
                    return entry.study
        return None

    def tagged(self, tag: str) -> Study | None:
        return next((entry.study for entry in self.scan() if entry.tag == tag), None)

    def knows_chair(self, key: str) -> bool:
        """Whether this was a chair's key at the last look. It never waits."""
        return any(same_key(key, entry.study.last_read.chair_key) for entry in self._entries)

    def free_folder(self, title: str) -> Path:
        """A folder for a new study, named after its title."""
        words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower())
        name = "-".join(words)[:40].rstrip("-") or "study"
        name += "-study" * bool(re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name))  # Windows keeps these names.
        folders = (self.folder / (name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(folder for folder in folders if not os.path.lexists(folder))


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        found = (folder / FILE).stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _read(folder: Path) -> Study:
    with ExitStack() as on_failure:
        study = on_failure.enter_context(Study.open(folder))
        with study.reading():
            on_failure.pop_all()
    return study


def _draw_quietly(study: Study) -> None:
    with suppress(InputError):  # The study may be moved away before its turn comes.
        draw_missing_pages(study)


def _holds(state: State, secret: str) -> bool:
    keys = (state.chair_key, *state.open_keys)
    return secret in state.by_key or secret in state.assignments or any(same_key(secret, key) for key in keys)
