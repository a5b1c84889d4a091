"""The app's folder: the studies that lie side by side in it, and the app's own files."""

import os
import re
import shutil
import tempfile
import threading
import unicodedata
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from pairrank.errors import InputError
from pairrank.files import flush_folder, write_atomically
from pairrank.study import documents
from pairrank.study.backup import restore
from pairrank.study.judging import same_key
from pairrank.study.record import FILE, explaining_files
from pairrank.study.recovery import is_study
from pairrank.study.state import State
from pairrank.study.study import KEY_PATTERN, Study, new_key
from pairrank.study.web.server import draw_missing_pages
from pairrank.text import counted, quoted

OWN = ".pairrank-app"
"""Holds the app's key, the drafts, and the files that were ranked."""
UPLOAD = "upload-"
"""Starts the name of a folder there that lasts for one request."""


@dataclass(frozen=True)
class Entry:
    """A study that the app serves."""

    study: Study

    @property
    def tag(self) -> str:
        return tag_of(self.study)

    def is_in_place(self) -> bool:
        """Whether its folder still holds this study, once any damage there is repaired."""
        if self.study.store.is_in_place():
            return True
        with suppress(InputError), self.study.reading():
            return True
        return False


def tag_of(study: Study) -> str:
    """The same for every copy of a study, whatever its folder is called."""
    return study.last_read.first_chair_key


class Library:
    """Serves whatever studies the folder holds, also those that a command makes or moves there meanwhile."""

    def __init__(self, folder: Path, *, new_link: bool = False) -> None:
        self.folder, self.own = folder.absolute(), folder.absolute() / OWN
        self.problems: dict[str, str] = {}
        """Why a study's folder is not served, by its name."""
        self._entries: list[Entry] = []
        self._originals: dict[str, State] = {}
        """For each folder that was found to be a copy, the state of the study that was served."""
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
            known = {entry.study.folder for entry in entries}
            opened: list[Entry] = []
            for folder in self.folder.iterdir():
                if folder not in known and not folder.name.startswith("."):
                    try:
                        opened += map(Entry, _studies_in(folder))
                    except InputError as error:
                        problems[folder.name] = str(error)
            # A copy has the links of its original. They lead to the one that is served already, or has more in it.
            for entry in sorted(opened, key=lambda each: (-each.study.last_read.last_event, each.study.folder.name)):
                if problem := self._as_a_copy(entry, entries):
                    problems[entry.study.folder.name] = problem
                    entry.study.__exit__()
                else:
                    entries.append(entry)
                    threading.Thread(target=_draw_quietly, args=[entry.study], daemon=True).start()
            self._entries, self.problems = entries, problems
            return entries

    def _as_a_copy(self, entry: Entry, served: list[Entry]) -> str:
        """Why a folder is not served, if it is a copy. An older one does not take over while its original is away."""
        name, own = entry.study.folder.name, entry.study.store.rows()
        if twin := next((other.study for other in served if other.tag == entry.tag), None):
            self._originals[name] = twin.last_read
            with twin.reading():
                has_more = twin.store.rows()[: len(own)] != own
            more = " It has votes or changes that the other lacks, and the two cannot be joined." * has_more
            return (
                f"It is a copy of {quoted(twin.folder.name)}, with the same links.{more} "
                "To use the copy, move the other out of the app's folder."
            )
        original = self._originals.get(name)
        if (
            original
            and original.first_chair_key == entry.tag
            and original.last_event > entry.study.last_read.last_event
        ):
            return (
                "It is an older copy of a study that has left the app's folder, and lacks its latest votes or "
                "changes. Move that study back or, to use the copy all the same, rename the copy's folder."
            )
        return ""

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

    def restore(self, backup: Path) -> tuple[Study, str, list[str]]:
        """The study of a backup, what was done, and warnings. One that is served only regains missing documents."""
        with explaining_files(self.own), tempfile.TemporaryDirectory(prefix=UPLOAD, dir=self.own) as room:
            warnings = restore(backup, folder := Path(room, "study"))
            with _read(folder) as study:
                tag, title, events = tag_of(study), study.last_read.settings.title, study.store.events()
            if served := self._tagged(tag):
                with served.reading():
                    is_whole = served.store.events()[: len(events)] == events
                if not is_whole:
                    raise InputError(
                        f"This study is here already, as {quoted(served.folder.name)}, and the backup has votes or "
                        "changes that it lacks. To use the backup instead, move that folder out of the app's folder, "
                        "and restore again."
                    )
                (home := served.folder / documents.FOLDER).mkdir(exist_ok=True)
                lost = [path for path in (folder / documents.FOLDER).iterdir() if not (home / path.name).exists()]
                for path in lost:
                    shutil.move(path, home)
                done = f"It got back {counted(len(lost), 'document')}." if lost else "Nothing was changed."
                return served, f"This study is here already, with all the votes that the backup holds. {done}", []
            folder.rename(self.free_folder(title))
            flush_folder(self.folder)
        served = self._tagged(tag)
        assert served is not None
        return served, "The study is restored. Its links work as they did when the backup was made.", warnings

    def _tagged(self, tag: str) -> Study | None:
        return next((entry.study for entry in self.scan() if entry.tag == tag), None)

    def remove_leftovers(self) -> None:
        """Remove the uploads and backups that were under way when the app was last killed."""
        for path in (*self.own.glob(f"{UPLOAD}*"), *self.own.glob("tmp*")):
            shutil.rmtree(path, ignore_errors=True)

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


def _studies_in(folder: Path) -> list[Study]:
    """The folder's study, if it is one. A backup that was unpacked into a folder of its own is named."""
    with suppress(OSError):
        if is_study(folder):
            return [_read(folder)]
        if deeper := [path.name for path in folder.iterdir() if is_study(path)]:
            raise InputError(
                f"It holds the study {quoted(deeper[0])} one folder too deep. Move that up into the app's folder, or "
                "restore the backup's zip below."
            )
    return []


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
