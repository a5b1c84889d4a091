"""What the chair can do. Each change is made whole or not at all, and a running server sees it at once."""

import difflib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pairrank.checks import require_choice
from pairrank.errors import InputError
from pairrank.study import documents
from pairrank.study.documents import Document
from pairrank.study.inputs import Conflict, tidy
from pairrank.study.state import OUTCOMES, Settings, State
from pairrank.study.store import FILE, Store, explaining_files
from pairrank.study.study import Study, new_key
from pairrank.text import counted, quoted

MAX_ITEMS = 10_000
"""As many as the dashboard can find intervals for."""
MAX_JUDGES = 100_000
MAX_VOTES_PER_JUDGE = 100_000
MAX_NAME = 1_000
OPEN_LINK = "(open link)"
"""Stands for the judge beside the public link."""


@dataclass(frozen=True, kw_only=True)
class Additions:
    """What a study starts with, or gains."""

    items: Sequence[Document] = ()
    judges: Sequence[str] = ()
    conflicts: Sequence[Conflict] = ()


def create(folder: Path, settings: Settings, start: Additions, *, public: bool = False) -> None:
    """Make a study in a new or empty folder. After an error, nothing of it is left."""
    _check(settings, start, public)
    with explaining_files(folder):
        existed = folder.exists()
        if existed and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{quoted(folder)} already exists. Name a new folder, or an empty one.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        store = Store.open(folder, new=True)
        try:
            with Study(folder, store) as study:
                links = {"chair_link": new_key()} | ({"open_link": new_key()} if public else {})
                with _adding(study, start):
                    study.record("settings", **asdict(settings))
                    for kind, key in links.items():
                        study.record(kind, key=key)
        except BaseException:
            shutil.rmtree(folder / documents.FOLDER if existed else folder, ignore_errors=True)
            for file in folder.glob(f"{FILE}*"):
                file.unlink()
            raise


def add(study: Study, more: Additions, votes_per_judge: int | None = None) -> None:
    """Add items, judges or conflicts of interest, or ask each judge for more votes."""
    with explaining_files(study.folder), _adding(study, more) as state:
        if state.closed and (more.items or more.judges or votes_per_judge):
            raise InputError("The voting is closed, so nobody could vote. Create a new study to go on.")
        if votes_per_judge is not None:
            if votes_per_judge < state.settings.votes_per_judge:
                raise InputError(
                    f"Each judge is already asked for {counted(state.settings.votes_per_judge, 'vote')}. "
                    "Give --votes-per-judge a larger number, or close the study to stop early."
                )
            study.record("settings", votes_per_judge=_quota(votes_per_judge))


def withdraw(study: Study, items: Sequence[str] = (), judges: Sequence[str] = ()) -> None:
    """Take items or judges out. Their votes stay in the record, and no longer count."""
    with study.writing() as state:
        gone = {_number("item", name, _items(state)) for name in items} - state.withdrawn
        if len(state.items) - len(state.withdrawn | gone) < 2:
            raise InputError("That would leave fewer than two items. Add one first, or close the study.")
        for item in sorted(gone):
            study.record("withdraw_item", item=item)
        for judge in sorted({_number("judge", name, _judges(state)) for name in judges}):
            if not state.judges[judge].withdrawn:
                study.record("withdraw_judge", judge=judge)


def relink(study: Study, judge: str | None, base_url: str) -> str:
    """Replace the link of a judge, of `OPEN_LINK` or, for None, of the chair. Returns the new one."""
    base, key = checked_base(base_url), new_key()
    with study.writing() as state:
        if judge is None:
            study.record("chair_link", key=key)
            return f"{base}/chair/{key}"
        if judge == OPEN_LINK:
            if state.open_key is None:
                raise InputError("This study has no open link. Name a judge with --judge, or give --chair.")
            study.record("open_link", key=key)
            return f"{base}/open/{key}"
        number = _number("judge", judge, _judges(state))
        if state.judges[number].withdrawn:
            raise InputError(f"{quoted(judge)} was withdrawn. Add them again under another name.")
        study.record("judge_link", judge=number, key=key)
        return f"{base}/judge/{key}"


def links(study: Study, base_url: str) -> dict[str, str]:
    """Each judge's link by their name, after that of `OPEN_LINK` if there is one."""
    base = checked_base(base_url)
    with study.reading() as state:
        public = {OPEN_LINK: f"{base}/open/{state.open_key}"} if state.open_key else {}
        return public | {each.name: f"{base}/judge/{each.key}" for each in state.judges if not each.withdrawn}


def chair_link(study: Study, base_url: str) -> str:
    """The dashboard's link."""
    with study.reading() as state:
        return f"{checked_base(base_url)}/chair/{state.chair_key}"


def close(study: Study) -> None:
    """End the voting."""
    with study.writing() as state:
        if not state.closed:
            study.record("close")


def checked_base(url: str) -> str:
    """The address at which judges reach the server, without a final slash."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or any(mark in url for mark in " ?#"):
        raise InputError(f"{quoted(url)} is no web address. Give --base-url one like https://example.org.")
    return url.rstrip("/")


def _check(settings: Settings, start: Additions, public: bool) -> None:
    require_choice("pairing", settings.pairing, ("adaptive", "random"))
    _quota(settings.votes_per_judge)
    for what, text in (("title", settings.title), ("question", settings.question)):
        _require_text(f"The {what}", text)
    if len(start.items) < 2:
        raise InputError(f"There is {counted(len(start.items), 'item')} to judge. A study needs at least two.")
    if not start.judges and not public:
        raise InputError("A study needs judges. Give a file of names with --judges, or add --open.")
    if settings.top is not None and not 0 < settings.top < len(start.items):
        raise InputError(
            f"A short list of {settings.top:,} cannot be drawn from {counted(len(start.items), 'item')}. "
            f"Give --top a number from 1 to {len(start.items) - 1:,}."
        )


def _quota(votes: int) -> int:
    if not 0 < votes <= MAX_VOTES_PER_JUDGE:
        raise InputError(f"A judge can be asked for 1 to {MAX_VOTES_PER_JUDGE:,} votes, not for {votes:,}.")
    return votes


@contextmanager
def _adding(study: Study, more: Additions) -> Iterator[State]:
    """Record the additions together with whatever the block records."""
    with study.reading() as state:
        _resolve(state, more)  # Before the copying, which can take long and must not hold up the judges.
    files: list[str] = []
    try:
        for document in more.items:
            files.append(documents.copy_in(document, study.folder))
        with study.writing() as state:
            conflicts = _resolve(state, more)
            yield state
            for document, file in zip(more.items, files, strict=True):
                study.record("item", name=document.name, file=file)
            for name in more.judges:
                study.record("judge", name=name, key=new_key())
            for judge, item in conflicts:
                study.record("conflict", judge=judge, item=item)
    except (InputError, OSError):
        for file in files:
            (study.folder / documents.FOLDER / file).unlink()
        raise


def _resolve(state: State, more: Additions) -> list[tuple[int, int]]:
    """Check the new names. Returns the judge's and the item's number for each conflict."""
    items = _extended("item", _items(state), [document.name for document in more.items], MAX_ITEMS)
    judges = _extended("judge", _judges(state), more.judges, MAX_JUDGES)
    found = set()
    for conflict in more.conflicts:
        stem, dot, extension = conflict.item.rpartition(".")
        is_file = conflict.item not in items and dot + extension.lower() in documents.MEDIA_TYPES
        item = _number("item", stem if is_file else conflict.item, items, conflict.where)
        found.add((_number("judge", conflict.judge, judges, conflict.where), item))
    return sorted(found)


def _extended(what: str, known: dict[str, int], names: Sequence[str], most: int) -> dict[str, int]:
    if len(known) + len(names) > most:
        raise InputError(f"A study holds up to {most:,} {what}s, and this would have more. Split it.")
    for name in names:
        _require_text(f"The name of each {what}", name)
        if name in known:
            raise InputError(f"There would be two {what}s called {quoted(name)}. Give each its own name.")
        # The export's winner column holds left, right or tie, which must not also name an item.
        if name.lower() in (OUTCOMES if what == "item" else [OPEN_LINK]):
            raise InputError(f"No {what} can be called {quoted(name)}, which has a meaning here. Rename it.")
        known[name] = len(known)
    return known


def _require_text(what: str, text: str) -> None:
    if not 0 < len(text.strip()) <= MAX_NAME:
        raise InputError(f"{what} needs 1 to {MAX_NAME:,} characters. {quoted(text)} has {len(text):,}.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"{what} must be valid Unicode, and {text!a} is not. Type it anew.")


def _number(what: str, name: str, known: Mapping[str, int], where: str = "") -> int:
    name = tidy(name)
    if name in known:
        return known[name]
    # Text pasted from the web brings no-break spaces, which nobody can see or type.
    if len(alike := [number for other, number in known.items() if other.split() == name.split()]) == 1:
        return alike[0]
    folded = {other.casefold(): other for other in known}
    close_to = difflib.get_close_matches(name.casefold(), folded, n=1)
    remedy = f"Did you mean {quoted(folded[close_to[0]])}?" if close_to else "Check the spelling."
    raise InputError(f"{where}The study has no {what} {quoted(name)}. {remedy}")


def _items(state: State) -> dict[str, int]:
    return {item.name: item.number for item in state.items}


def _judges(state: State) -> dict[str, int]:
    return {judge.name: judge.number for judge in state.judges}
