"""A study that is being put together, or additions to one. All that was entered is on the disk until it is used."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pairrank.app.uploads import files_in
from pairrank.errors import InputError
from pairrank.files import write_atomically
from pairrank.study import cautions, chair, documents
from pairrank.study.inputs import Additions, Intake
from pairrank.study.names import tidy
from pairrank.study.roster import Conflict
from pairrank.study.state import Settings, State
from pairrank.study.store import explaining_files
from pairrank.study.study import Study
from pairrank.text import paths_from, quoted

UPLOADS = ("items", "judges", "conflicts")
"""The fields that take files. Each has a folder in the draft."""
TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".ods")

_FORM = "form.json"


@dataclass
class Form:
    """What was typed and ticked, as it was."""

    item_list: str = ""
    judge_list: str = ""
    encoding: str = ""
    public: bool = False
    ticks: list[list[str]] = field(default_factory=list)
    """A judge's and an item's name for each conflict of interest."""
    title: str = ""
    question: str = Settings.question
    top: str = ""
    votes_per_judge: str = str(Settings.votes_per_judge)
    ties: bool = Settings.ties
    carry_over: bool = Settings.carry_over
    random: bool = False
    study: str = ""
    """The name of the study's folder, from when it was started."""
    said: list[list[str]] | None = None
    """What the chair is to be told, once the draft has been used."""


@dataclass
class Plan:
    """What a draft would make, and what stands in the way."""

    additions: Additions = field(default_factory=Additions)
    settings: Settings = field(default_factory=Settings)
    shown: list[str] = field(default_factory=list)
    """For each table of items, what the judges will see of its rows."""
    items: list[str] = field(default_factory=list)
    judges: list[str] = field(default_factory=list)
    """As with `items`, those that the study has come first."""
    from_files: set[tuple[str, str]] = field(default_factory=set)
    """The conflicts that need no tick."""
    errors: dict[str, str] = field(default_factory=dict)
    """The template of a message for each field that holds a mistake."""
    warnings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.form = Form(**json.loads((folder / _FORM).read_bytes()))
        except (OSError, ValueError, TypeError):
            self.form = Form()

    def save(self) -> None:
        with explaining_files(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / _FORM, json.dumps(asdict(self.form)))

    def files(self, name: str) -> list[str]:
        """The names of the files that one field holds."""
        return [path.relative_to(self.folder / name).as_posix() for path in files_in(self.folder / name)]

    def finish(self, said: list[list[str]]) -> None:
        """Keep only what a repeated request needs to find its way to the study."""
        self.form = Form(study=self.form.study, said=said)
        self.save()
        for folder in filter(Path.is_dir, list(self.folder.iterdir())):
            shutil.rmtree(folder, ignore_errors=True)

    def plan(self, study: Study | None = None) -> Plan:
        """Read everything, for a new study or as additions to this one."""
        with paths_from(*(self.folder / home / name for home in ("", "typed") for name in UPLOADS)):
            return _Reader(self, study).read()


class _Reader:
    def __init__(self, draft: Draft, study: Study | None) -> None:
        self.folder, self.form, self.study, self.plan = draft.folder, draft.form, study, Plan()
        with self._state() as state:
            self.old_items = [item.name for item in state.items]
            self.old_judges = [(judge.name, judge.email) for judge in state.judges]
        self.intake = Intake(self.old_items, self.form.encoding.strip() or None)

    def read(self) -> Plan:
        plan, intake = self.plan, self.intake
        for name, step in (("items", self._items), ("judges", self._judges), ("conflicts", self._conflicts)):
            with self._checking(name), explaining_files(self.folder):
                try:
                    step()
                finally:
                    plan.items = self.old_items + [document.name for document in intake.documents]
                    plan.judges = [name for name, _ in self.old_judges] + [each.name for each in intake.people]
        self._warn_of_unread()
        plan.additions = replace(intake.additions(), conflicts=[*intake.conflicts, *self._ticked()])
        for name, part in (("items", Additions(items=intake.documents)), ("judges", Additions(judges=intake.people))):
            plan.warnings[name] += cautions.about_names(self.old_items, self.old_judges, part)
        if self.study is None:
            self._settings()
        return plan

    @contextmanager
    def _state(self) -> Iterator[State]:
        if self.study is None:
            yield State()
        else:
            with self.study.reading() as state:
                yield state

    @contextmanager
    def _checking(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.plan.errors.setdefault(name, error.template)

    def _resolve(self, more: Additions) -> list[tuple[int, int]]:
        with self._state() as state:
            return chair.resolve(state, more)

    def _typed(self, name: str, text: str) -> list[Path]:
        """A pasted list is read as a file would be."""
        path = self.folder / "typed" / name / "The list"
        if not text.strip():
            return []
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_bytes() != text.encode():
            write_atomically(path, text)
        return [path]

    def _items(self) -> None:
        intake, files = self.intake, files_in(self.folder / "items")
        tables = [path for path in files if path.suffix.lower() in TABLES]
        for table in tables:
            intake.add_items(table)
            self.plan.shown.append(f"Of each item in {quoted(table.name)}, the judges see {intake.shown}.")
        taken = {*tables, *(document.source.resolve() for document in intake.documents if document.source)}
        others = [path for path in files if path not in taken and path.resolve() not in taken]
        for path, name in _item_names(others).items():
            intake.add_document(path, name)
        for path in self._typed("items", self.form.item_list):
            with self._checking("item_list"):
                intake.add_items(path)
                self.plan.shown.append(f"Of each item in the list, the judges see {intake.shown}.")
        self._resolve(Additions(items=intake.documents))
        self.plan.warnings["items"] += documents.check(intake.documents)
        if self.study is None and len(intake.documents) < 2 and "item_list" not in self.plan.errors:
            raise InputError("A study needs at least two items. Add their documents, or type their names.")

    def _judges(self) -> None:
        for path in files_in(self.folder / "judges"):
            self.intake.add_judges(path)
        for path in self._typed("judges", self.form.judge_list):
            with self._checking("judge_list"):
                self.intake.add_judges(path)
        self._resolve(Additions(judges=self.intake.people))
        if not (self.study or self.intake.people or self.form.public):
            self.plan.errors.setdefault("judge_list", "A study needs judges. Name some, or allow an open link.")

    def _conflicts(self) -> None:
        if self.plan.errors:
            return
        for path in files_in(self.folder / "conflicts"):
            before = len(self.intake.conflicts)
            self.intake.add_conflicts(path)
            if len(self.intake.conflicts) == before:
                self.plan.warnings["conflicts"].append(f"{quoted(path)} lists no conflict of interest.")
        self.intake.add_other_sheets()
        pairs = self._resolve(self.intake.additions())
        self.plan.from_files = {(self.plan.judges[judge], self.plan.items[item]) for judge, item in pairs}

    def _warn_of_unread(self) -> None:
        """Only once every file is read is it known which sheets and columns were not."""
        if not self.plan.errors:
            self.plan.warnings["conflicts"] += self.intake.warnings()
        self.plan.warnings["items"] += [warning.template for warning in self.intake.files.decoding.warnings()]

    def _ticked(self) -> list[Conflict]:
        judges, items, found = set(self.plan.judges), set(self.plan.items), []
        for judge, item in self.form.ticks:
            if judge in judges and item in items:
                found.append(Conflict(judge, item))
            elif not self.plan.errors:
                self.plan.warnings["conflicts"].append(
                    f"You ticked a conflict of {quoted(judge)} with {quoted(item)}, but "
                    f"{quoted(item if judge in judges else judge)} is not listed now. If it was renamed, tick it anew."
                )
        return found

    def _settings(self) -> None:
        form, chosen = self.form, dict[str, Any]()
        for name in ("title", "question"):
            with self._checking(name):
                chosen[name] = tidy(getattr(form, name))
                if not chosen[name]:
                    raise InputError(f"The study needs a {name}, which the judges see above every pair.")
                chair.check_text(f"The {name}", chosen[name])
        with self._checking("top"):
            top = whole_number(form.top) if form.top.strip() else None
            if len(self.plan.items) > 1:
                chair.check_size(len(self.plan.items), top)
                chosen["top"] = top
        with self._checking("votes_per_judge"):
            chosen["votes_per_judge"] = chair.check_quota(whole_number(form.votes_per_judge))
        pairing = "random" if form.random else "adaptive"
        self.plan.settings = Settings(**chosen, ties=form.ties, carry_over=form.carry_over, pairing=pairing)


def whole_number(text: str) -> int:
    if not text.strip().isdecimal() or len(text) > 20:
        raise InputError(f"{quoted(text) if text.strip() else 'This'} is no whole number. Type one, such as 10.")
    return int(text)


def _item_names(paths: list[Path]) -> dict[Path, str]:
    """A file's name without its extension. Where folders hold files of one name, those take the folder's name too."""
    stems = Counter(stem for _, stem in {(path.parent, path.stem) for path in paths})
    return {path: tidy(f"{path.parent.name} - {path.stem}" if stems[path.stem] > 1 else path.stem) for path in paths}
