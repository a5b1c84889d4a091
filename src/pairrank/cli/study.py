"""`pairrank study`."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairrank.cli.console import say, say_warnings, showing_progress
from pairrank.cli.output import (
    Command,
    as_csv,
    as_json,
    check_output,
    chosen_format,
    emit,
    format_options,
    output_option,
)
from pairrank.errors import InputError
from pairrank.options import flag, spelled
from pairrank.tables import Block, TextTable, as_document
from pairrank.text import counted, listed, quoted

if TYPE_CHECKING:
    from pairrank.study.chair import Receipt
    from pairrank.study.inputs import Additions
    from pairrank.study.status import Snapshot
    from pairrank.study.study import Study

_PATH = click.Path(path_type=Path)

_folder = click.argument("folder", metavar="DIR", type=_PATH)
_base_url = click.option(
    "--base-url",
    metavar="URL",
    help="Where the server is reached.  [default: as last given, or http://127.0.0.1:8000]",
)


def _file_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option("--items", type=_PATH, metavar="FOLDER_OR_TABLE", help="What is to be judged."),
        click.option("--judges", type=_PATH, metavar="FILE", help="The judges: a list of names, or a table."),
        click.option("--conflicts", type=_PATH, metavar="FILE", help="Conflicts of interest: judge,item."),
        click.option("--encoding", metavar="NAME", help="The encoding of any text file that is not Unicode."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def study() -> None:
    """Collect votes from judges in their browsers. A study lives in one folder, DIR.

    \b
    Example:
      pairrank study create sample --demo
      pairrank study links sample
      pairrank study serve sample
    """


@study.command()
@_folder
@_file_options
@click.option("--question", help="What the judges are asked.  [default: Which is better?]")
@click.option("--title", help="Heads every page.  [default: Study]")
@click.option("--top", type=int, metavar="K", help="The size of the short list. Without it, the whole order.")
@click.option("--votes-per-judge", type=int, metavar="N", help="How many votes each judge casts.  [default: 15]")
@click.option("--ties/--no-ties", default=True, show_default=True, help="Whether a judge may call a tie.")
@click.option("--carry-over", is_flag=True, help="Keep one document of each pair for the next.")
@click.option(
    "--pairing",
    type=click.Choice(["adaptive", "random"]),
    default="adaptive",
    show_default=True,
    help="How pairs are chosen.",
)
@click.option("--open", "public", is_flag=True, help="Add a public link that makes each visitor a judge.")
@click.option("--demo", is_flag=True, help="Use made-up items and judges, to try a study at once.")
def create(
    folder: Path,
    items: Path | None,
    judges: Path | None,
    conflicts: Path | None,
    encoding: str | None,
    public: bool,
    demo: bool,
    **chosen: Any,
) -> None:
    """Make a study in the new folder DIR.

    \b
    Examples:
      pairrank study create grants --items applications --judges reviewers.txt --top 10
      pairrank study create sample --demo
    """
    from pairrank.study import chair
    from pairrank.study import demo as sample
    from pairrank.study.names import tidy
    from pairrank.study.state import Settings

    if demo == (items is not None):
        raise InputError("Give either --items, with a folder of documents or a table, or --demo for a sample.")
    chosen = {name: value for name, value in chosen.items() if value is not None}
    chosen |= {name: tidy(chosen[name]) for name in ("title", "question") if name in chosen}
    start = _read(items, judges, conflicts, encoding, known=[each.name for each in sample.documents() if demo])
    if demo:
        chosen = sample.SETTINGS | chosen
        start = replace(start, items=sample.documents(), judges=start.judges or sample.JUDGES)
    with showing_progress():
        receipt = chair.create(folder, Settings(**chosen), start, public=public)
    say(f"Created {quoted(folder)} with {receipt.summary}.")
    _warn_of(receipt, conflicts)
    name = shlex.quote(str(folder))
    say(f"The judges' links:  pairrank study links {name}")
    say(f"Your own link:      pairrank study links {name} --chair")
    say(f"Start the server:   pairrank study serve {name}")


@study.command()
@_folder
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
def serve(folder: Path, host: str, port: int) -> None:
    """Serve the study's pages until Ctrl+C. Stopping loses nothing.

    \b
    Example:
      pairrank study serve grants --port 8080
    """
    from pairrank.study.web import server

    def ready(address: str) -> None:
        say(f"Serving {quoted(folder)} at {address}. Stop with Ctrl+C.")
        if not host.startswith("127.") and host not in ("localhost", "::1"):
            say("Warning: links and documents cross the network unencrypted. Put the server behind HTTPS.")

    with _open(folder) as opened:
        server.serve(opened, host, port, ready)


@study.command()
@_folder
@_base_url
@click.option("--chair", "own", is_flag=True, help="The dashboard's link instead.")
@output_option
def links(folder: Path, base_url: str | None, own: bool, output: Path | None) -> None:
    """Print each judge's private link, as CSV.

    \b
    Examples:
      pairrank study links grants --base-url https://vote.example.org -o links.csv
      pairrank study links grants --chair
    """
    from pairrank.study.links import as_table, chair_link, remember

    _check_output(output, folder)
    with _open(folder) as opened:
        remember(opened, "chair" if own else "judges", base_url)
        emit(chair_link(opened) + "\n" if own else as_csv(as_table(opened)), output, private=True)


@study.command()
@_folder
@click.option("--item", "files", type=_PATH, multiple=True, metavar="FILE", help="One document. Repeatable.")
@click.option("--judge", "names", multiple=True, metavar="NAME", help="One judge. Repeatable.")
@_file_options
@click.option("--votes-per-judge", type=int, metavar="N", help="A new, larger number of votes for each judge.")
def add(
    folder: Path,
    files: tuple[Path, ...],
    names: tuple[str, ...],
    items: Path | None,
    judges: Path | None,
    conflicts: Path | None,
    encoding: str | None,
    votes_per_judge: int | None,
) -> None:
    """Add items, judges, conflicts or votes, even while the study runs.

    \b
    Examples:
      pairrank study add grants --item late.pdf --judge "Ines Costa"
      pairrank study add grants --votes-per-judge 20
    """
    from pairrank.study import chair
    from pairrank.study.names import tidy
    from pairrank.study.roster import Person

    if not (files or names or items or judges or conflicts) and votes_per_judge is None:
        raise InputError("There is nothing to add. Give --item FILE or --judge NAME, or see --help.")
    with _open(folder) as opened, showing_progress():
        with opened.reading() as state:
            known = [item.name for item in state.items]
        more = _read(items, judges, conflicts, encoding, files, known)
        more = replace(more, judges=[*more.judges, *(Person.of(tidy(name)) for name in names)])
        receipt = chair.add(opened, more, votes_per_judge)
    if receipt.summary:
        say(f"Added {receipt.summary}." + " `pairrank study links` prints the new links." * bool(more.judges))
    if votes_per_judge:
        say(f"Each judge is now asked for {counted(votes_per_judge, 'vote')}, through the same link.")
    _warn_of(receipt, conflicts)


@study.command("replace")
@_folder
@click.option("--item", "name", required=True, metavar="NAME", help="The item.")
@click.option("--file", type=_PATH, required=True, metavar="FILE", help="Its new document.")
@click.option("--void", is_flag=True, help="Strike out the votes on the old document, and ask for them again.")
@click.option("--encoding", metavar="NAME", help="The encoding of a text file that is not Unicode.")
def replace_document(folder: Path, name: str, file: Path, void: bool, encoding: str | None) -> None:
    """Correct an item's document. Its name and its conflicts of interest stay.

    \b
    Example:
      pairrank study replace grants --item application-17 --file corrected.pdf
    """
    from pairrank.readers.table import Decoding
    from pairrank.study import chair, inputs

    decoding = Decoding(legacy=encoding)
    with _open(folder) as opened, showing_progress():
        found = chair.replace_document(opened, name, inputs.read_document(file, name, decoding), void=void)
    votes = "no longer count" if void else "still count"
    say(f"Judges now see the new document for {quoted(name)}. The votes on the old one {votes}.")
    say_warnings(decoding.warnings())
    _warn(found)


@study.command()
@_folder
@click.option("--item", "items", multiple=True, metavar="NAME", help="An item. Repeatable.")
@click.option("--judge", "judges", multiple=True, metavar="NAME", help="A judge. Repeatable.")
def withdraw(folder: Path, items: tuple[str, ...], judges: tuple[str, ...]) -> None:
    """Take items or judges out for good. Their votes no longer count.

    \b
    Example:
      pairrank study withdraw grants --item application-17
    """
    from pairrank.study import chair

    if not items and not judges:
        raise InputError("There is nothing to withdraw. Give --item NAME or --judge NAME.")
    with _open(folder) as opened:
        chair.withdraw(opened, items, judges)
    say(f"Withdrew {listed([*items, *judges])}. Those votes stay in the record, and no longer count.")


@study.command()
@_folder
@click.option("--judge", metavar="NAME", help="This judge's link.")
@click.option("--chair", "own", is_flag=True, help="The dashboard's link.")
@click.option("--open", "public", is_flag=True, help="The public link.")
@click.option("--void", is_flag=True, help="Strike out the votes that came through the old link.")
@click.option("--since", metavar="TIME", help="With --void, only from this time on, in UTC: 2027-03-05T14:30.")
@_base_url
def relink(
    folder: Path, judge: str | None, own: bool, public: bool, void: bool, since: str | None, base_url: str | None
) -> None:
    """Replace a leaked link, and print the new one. Its votes stay, unless you void them.

    \b
    Examples:
      pairrank study relink grants --judge "Ines Costa"
      pairrank study relink grants --judge "Ines Costa" --void --since 2027-03-05
    """
    from pairrank.study.chair import OPEN_LINK
    from pairrank.study.links import parse_time
    from pairrank.study.links import relink as new_link

    if (judge is not None) + own + public != 1:
        raise InputError("Say which link to replace, with one of --judge NAME, --chair and --open.")
    if since is not None and not void:
        raise InputError("--since says which votes to strike out. Add --void, or leave it out.")
    start = None if not void else 0.0 if since is None else parse_time(since)
    with _open(folder) as opened:
        link, voided = new_link(opened, OPEN_LINK if public else judge, base_url, start)
    emit(link + "\n", None)
    say("The old link lets nobody new in." if public else "The old link opens nothing now.")
    if void:
        sequel = "Those visitors are withdrawn." if public else "The judge is asked for them again."
        say(f"Struck out {counted(voided, 'vote')}. {sequel}")


@study.command()
@_folder
@format_options
def status(folder: Path, output_format: str | None, output: Path | None) -> None:
    """Show each judge's progress and the ranking so far. As CSV, the progress alone.

    \b
    Example:
      pairrank study status grants
    """
    from pairrank.study.status import Snapshot

    _check_output(output, folder)
    with _open(folder) as opened, showing_progress():
        snapshot = Snapshot.of(opened)
        now = snapshot.status
    match chosen_format(output_format, output):
        case "json":
            emit(as_json(now), output)
        case "csv":
            names: tuple[str, ...] = (
                "judge",
                "votes",
                "counted",
                "skips",
                "last_active",
                "withdrawn",
                "agreement",
                "flags",
            )
            names += ("target", "ties", "median_seconds")
            emit(as_csv({name: [row[name] for row in now["judges"]] for name in names}), output)
        case style:
            emit(as_document(_status_blocks(snapshot), style), output, for_people=style == "table")


@study.command()
@_folder
@output_option
def export(folder: Path, output: Path | None) -> None:
    """Print the votes that count, as CSV that `pairrank rank` reads.

    \b
    Example:
      pairrank study export grants -o votes.csv
    """
    from pairrank.study.export import export_csv

    _check_output(output, folder)
    emit(export_csv(folder), output)


@study.command()
@_folder
def close(folder: Path) -> None:
    """End the voting. The results stay open to the chair.

    \b
    Example:
      pairrank study close grants
    """
    from pairrank.study import chair

    with _open(folder) as opened:
        found = chair.close(opened)
    say("The voting is closed.")
    _warn(found)
    if found:
        say(f"To go on:  pairrank study reopen {shlex.quote(str(folder))}")


@study.command()
@_folder
def reopen(folder: Path) -> None:
    """Let the judges of a closed study go on, through the links that they have.

    \b
    Example:
      pairrank study reopen grants
    """
    from pairrank.study import chair

    with _open(folder) as opened:
        chair.reopen(opened)
    say("The voting is open.")


def _status_blocks(snapshot: "Snapshot") -> list[Block]:
    from pairrank.results.display import readable_columns
    from pairrank.study import summary

    now, ranking = snapshot.status, snapshot.ranking
    tables = [summary.judge_columns(now), *([] if ranking is None else [readable_columns(ranking)])]
    heading = f"{now['title']}: {summary.headline(now)}"
    notes = [*summary.flag_notes(now), *summary.notes(now), now["outlook"]["message"]]
    return [[heading], *(TextTable(table, summary.TEXT_COLUMNS) for table in tables), notes]


def _open(folder: Path) -> "Study":
    from pairrank.study.study import Study

    return Study.open(folder)


def _check_output(output: Path | None, folder: Path) -> None:
    from pairrank.study.store import FILE

    check_output(output, [folder / (FILE + ending) for ending in ("", "-wal", "-shm")])


def _read(
    items: Path | None,
    judges: Path | None,
    conflicts: Path | None,
    encoding: str | None,
    files: Sequence[Path] = (),
    known: Sequence[str] = (),
) -> "Additions":
    from pairrank.study.inputs import Intake

    intake = Intake(known, encoding)
    if items:
        intake.add_items(items, [path for path in (judges, conflicts) if path])
        say(f"Of each item, the judges see {intake.shown}.")
    for file in files:
        intake.add_document(file)
    if judges:
        intake.add_judges(judges, also_conflicts=conflicts is not None and conflicts.resolve() == judges.resolve())
    if conflicts:
        intake.add_conflicts(conflicts)
    intake.add_other_sheets()
    say_warnings(intake.files.decoding.warnings())
    _warn(intake.warnings())
    return intake.additions()


def _warn_of(receipt: "Receipt", conflicts: Path | None) -> None:
    if conflicts and not receipt.conflicts:
        say(f"Warning: {quoted(conflicts)} lists no conflict of interest.")
    _warn(receipt.warnings)


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        say(f"Warning: {spelled(sentence, flag)}")
