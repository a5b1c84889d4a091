"""The study's record: one SQLite table of events, which are only ever appended."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pairrank.errors import InputError
from pairrank.text import quoted

FILE = "study.sqlite"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, details TEXT NOT NULL)",
        "CREATE TRIGGER no_update BEFORE UPDATE ON events "
        "BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END",
        "CREATE TRIGGER no_delete BEFORE DELETE ON events "
        "BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END",
    ),
    (),  # Format 2 adds the events `address`, `comment`, `document`, `reopen` and `void`, and some details.
    (),  # Format 3 adds the events `email`, `remove_conflict` and `repair`, and a comment for each side.
)
"""Entry `n` takes the format from version `n` to `n + 1`. A released entry never changes, and a new kind of
event needs a new entry, even an empty one, so that older releases refuse what they would misread."""

_BUSY_SECONDS = 30
_JSON = json.JSONEncoder(ensure_ascii=False)


class Event(NamedTuple):
    id: int
    time: float
    """Seconds since 1970, UTC."""
    kind: str
    details: dict[str, Any]


class StorageError(InputError):
    """The record could not be read or written. The change that met this was not made."""


class Store:
    """One connection to the record. Its owner keeps threads from using it at the same time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    @staticmethod
    def open(folder: Path, *, new: bool = False) -> "Store":
        """The record in a study's folder, brought up to the current format."""
        path = folder / FILE
        with explaining_files(path):
            if new:
                path.touch(0o600, exist_ok=False)  # It holds every link.
            elif not path.is_file():
                raise InputError(
                    f"{quoted(folder)} is not a study: it has no {FILE}. "
                    "Name a study's folder, or make one with `pairrank study create`."
                )
        with _explained(), ExitStack() as on_failure:
            store = Store(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False))
            on_failure.callback(store.close)
            if not new and not store._version():
                raise InputError(f"{quoted(path)} holds no study. Restore the folder from a copy.")
            # Without checkpoints the main file stands still and the write-ahead log only grows, so a copy
            # of the two, made while judges vote, is the study as it was at some moment. SQLite folds the log
            # in when the last connection closes. Each commit logs a whole page, hence the small pages.
            # On macOS only a full fsync empties the drive's own cache.
            durable = ("synchronous=FULL", "fullfsync=ON")
            for setting in ("page_size=1024", "wal_autocheckpoint=0", *durable, "journal_mode=WAL"):
                store.connection.execute(f"PRAGMA {setting}")
            store.migrate()
            on_failure.pop_all()
        return store

    def close(self) -> None:
        self.connection.close()

    def checkpoint(self) -> None:
        """Fold the write-ahead log into the main file. Closing does that too, but says nothing if it fails."""
        with _explained():
            self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: Path) -> None:
        """Write the record as it stands now to a new file, which needs no write-ahead log beside it."""
        with _explained(), closing(sqlite3.connect(path)) as copy:
            self.connection.backup(copy)

    def migrate(self) -> None:
        """Run the migrations that the record lacks: all of them, or none."""
        if self._version() < len(MIGRATIONS):
            with self.transaction():
                for statements in MIGRATIONS[self._version() :]:
                    for statement in statements:
                        self.connection.execute(statement)
                self.connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def events(self, after: int = 0) -> list[Event]:
        """The events that came after the one with this id, in order."""
        with _explained():
            rows = self.connection.execute(
                "SELECT id, time, kind, details FROM events WHERE id > ? ORDER BY id", (after,)
            )
            return [Event(number, time, kind, json.loads(details)) for number, time, kind, details in rows]

    def append(self, time: float, kind: str, details: dict[str, Any]) -> None:
        """Add an event, inside a `transaction`."""
        self.connection.execute(
            "INSERT INTO events (time, kind, details) VALUES (?, ?, ?)",
            (time, kind, _JSON.encode(details)),
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep every other writer out. What was appended is on the disk once this ends without an error."""
        with _explained(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def _version(self) -> int:
        version: int = self.connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise InputError(
                f"This study has format {version}, from a newer pairrank; this release reads formats up to "
                f"{len(MIGRATIONS)}. Upgrade pairrank to open it."
            )
        return version


@contextmanager
def explaining_files(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read or write into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot use {quoted(error.filename or path)}: {error.strerror}. "
            "Check the path, its permissions and the room on the disk."
        ) from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"Cannot use the study's record: {error}. Check that its disk has room, that the folder can be "
            f"written to, and that no other program holds {FILE} locked."
        ) from error
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise StorageError(
            f"The study's record, {FILE}, is damaged: {error}. Restore the folder from a copy."
        ) from error
