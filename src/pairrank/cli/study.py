"""`pairrank study`."""

import shlex
from collections.abc import Callable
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
from pairrank.tables import Block, TextTable, as_document
from pairrank.text import counted, listed, quoted

if TYPE_CHECKING:
    from pairrank.study.chair import Additions
    from pairrank.study.status import Snapshot
    from pairrank.study.study import Study

_PATH = click.Path(path_type=Path)
_LOCAL = "http://127.0.0.1:8000"

_folder = click.argument("folder", metavar="DIR", type=_PATH)
_base_url = click.option(
    "--base-url", metavar="URL", default=_LOCAL, show_default=True, help="Where judges reach the server."
)


def _file_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option("--items", type=_PATH, metavar="FOLDER_OR_TABLE", help="What is to be judged."),
        click.option("--judges", type=_PATH, metavar="FILE", help="The judges' names, one on each line."),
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
    from pairrank.study.inputs import tidy
    from pairrank.study.state import Settings

    if demo == (items is not None):
        raise InputError("Give either --items, with a folder of documents or a table, or --demo for a sample.")
    chosen = {name: value for name, value in chosen.items() if value is not None}
    chosen |= {name: tidy(chosen[name]) for name in ("title", "question") if name in chosen}
    start = _read(items, judges, conflicts, encoding)
    if demo:
        chosen = sample.SETTINGS | chosen
        start = chair.Additions(
            items=sample.documents(), judges=start.judges or sample.JUDGES, conflicts=start.conflicts
        )
    settings = Settings(**chosen)
    chair.create(folder, settings, start, public=public)
    say(f"Created {quoted(folder)} with {_summary(start)}.")
    each = 2 * len(start.judges) * settings.votes_per_judge / len(start.items)
    if each < 10 and not public:
        say(f"Warning: an item gets about {each:.1f} votes, and needs 10 or more. Raise --votes-per-judge.")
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
def links(folder: Path, base_url: str, own: bool, output: Path | None) -> None:
    """Print each judge's private link, as CSV.

    \b
    Examples:
      pairrank study links grants --base-url https://vote.example.org -o links.csv
      pairrank study links grants --chair
    """
    from pairrank.study import chair

    _check_output(output, folder)
    with _open(folder) as opened:
        if own:
            emit(chair.chair_link(opened, base_url) + "\n", output)
        else:
            found = chair.links(opened, base_url)
            emit(as_csv({"judge": list(found), "link": list(found.values())}), output)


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
    from pairrank.study import chair, inputs

    if not (files or names or items or judges or conflicts) and votes_per_judge is None:
        raise InputError("There is nothing to add. Give --item FILE or --judge NAME, or see --help.")
    with _open(folder) as opened:
        read = _read(items, judges, conflicts, encoding, files)
        more = chair.Additions(
            items=read.items,
            judges=[*read.judges, *map(inputs.tidy, names)],
            conflicts=read.conflicts,
        )
        chair.add(opened, more, votes_per_judge)
    if _summary(more):
        say(f"Added {_summary(more)}." + " `pairrank study links` prints the new links." * bool(more.judges))
    if votes_per_judge:
        say(f"Each judge is now asked for {counted(votes_per_judge, 'vote')}, through the same link.")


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
@_base_url
def relink(folder: Path, judge: str | None, own: bool, public: bool, base_url: str) -> None:
    """Replace a leaked link, and print the new one. Its votes stay.

    \b
    Example:
      pairrank study relink grants --judge "Ines Costa"
    """
    from pairrank.study import chair

    if (judge is not None) + own + public != 1:
        raise InputError("Say which link to replace, with one of --judge NAME, --chair and --open.")
    with _open(folder) as opened:
        link = chair.relink(opened, chair.OPEN_LINK if public else judge, base_url)
    emit(link + "\n", None)
    say("The old link opens nothing now.")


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
            names = ("judge", "votes", "counted", "skips", "last_active", "withdrawn", "agreement", "flags")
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
    """End the voting for good. The results stay open to the chair.

    \b
    Example:
      pairrank study close grants
    """
    from pairrank.study import chair

    with _open(folder) as opened:
        chair.close(opened)
    say("The voting is closed.")


def _status_blocks(snapshot: "Snapshot") -> list[Block]:
    from pairrank.results.display import readable_columns
    from pairrank.study import summary

    now, ranking = snapshot.status, snapshot.ranking
    tables = [summary.judge_columns(now), *([] if ranking is None else [readable_columns(ranking)])]
    heading, notes = f"{now['title']}: {summary.headline(now)}", [*summary.notes(now), now["outlook"]["message"]]
    return [[heading], *(TextTable(table, summary.TEXT_COLUMNS) for table in tables), notes]


def _open(folder: Path) -> "Study":
    from pairrank.study.study import Study

    return Study.open(folder)


def _check_output(output: Path | None, folder: Path) -> None:
    from pairrank.study.store import FILE

    check_output(output, [folder / (FILE + ending) for ending in ("", "-wal", "-shm")])


def _read(
    items: Path | None, judges: Path | None, conflicts: Path | None, encoding: str | None, files: tuple[Path, ...] = ()
) -> "Additions":
    from pairrank.readers.table import Decoding
    from pairrank.study import chair, inputs

    decoding = Decoding(legacy=encoding)
    documents, shown = inputs.read_items(items, [p for p in (judges, conflicts) if p], decoding) if items else ([], "")
    if shown:
        say(f"Of each item, the judges see {shown}.")
    read = chair.Additions(
        items=[*documents, *(inputs.read_document(file, decoding=decoding) for file in files)],
        judges=inputs.read_judges(judges, decoding) if judges else [],
        conflicts=inputs.read_conflicts(conflicts, decoding) if conflicts else [],
    )
    say_warnings(decoding.warnings())
    if conflicts and not read.conflicts:
        say(f"Warning: {quoted(conflicts)} lists no conflict of interest.")
    return read


def _summary(more: "Additions") -> str:
    named = {"item": [document.name for document in more.items], "judge": more.judges}
    parts = [f"{counted(len(names), what)} ({listed(names, 3)})" for what, names in named.items() if names]
    return ", ".join(parts + [f"{counted(len(more.conflicts), 'conflict')} of interest"] * bool(more.conflicts))
