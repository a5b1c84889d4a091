"""`pairrank report`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from pairrank.cli.console import recorded_warnings, say, showing_progress
from pairrank.cli.methods import method_options
from pairrank.cli.output import check_output, emit
from pairrank.cli.rank import load_without, ranking_options
from pairrank.cli.reading import Source, reading_options
from pairrank.options import PLACEHOLDERS
from pairrank.text import from_argument, quoted

if TYPE_CHECKING:
    from pairrank.methods.base import Method


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The HTML file to write; - for standard output.",
)
@click.option("--title", help="The page's heading.")
@click.option("--anonymous", is_flag=True, help="Number the judges instead of naming them.")
@ranking_options
@method_options
@reading_options
def report(
    source: Source,
    method: "Method",
    seed: int,
    top: int | None,
    confidence: float | None,
    without_judge: tuple[str, ...],
    anonymous: bool,
    title: str | None,
    output: Path,
) -> None:
    """Write one self-contained page on the votes in FILE, to read, mail and print.

    \b
    Examples:
      pairrank report votes.csv -o report.html
      pairrank report votes.csv --top 5 --anonymous -o report.html
    """
    from pairrank.assess.intervals import CONFIDENCE
    from pairrank.report import render_report

    check_output(output, source.paths)
    if source.study is not None:
        top, title = source.study.drawable_top() if top is None else top, title or source.study.progress["title"]
    with recorded_warnings(), showing_progress():
        page = render_report(
            load_without(source, without_judge, method),
            method,
            top=top,
            confidence=CONFIDENCE if confidence is None else confidence,
            seed=seed,
            anonymous=anonymous,
            title=title,
            command=_command_line(click.get_current_context(), anonymous),
            checksum=source.checksum(),
            left_out=list(dict.fromkeys(map(from_argument, without_judge))),
        )
    emit(page, output)
    if str(output) != "-":
        say(f"Wrote {quoted(output)}.")


def _command_line(context: click.Context, anonymous: bool) -> str:
    """The command as it was given, quoted for a POSIX shell."""
    words = ["pairrank", "report", "FILE" if anonymous else context.params["file"]]
    for option in context.command.params:
        if not isinstance(option, click.Option) or option.name not in context.params:
            continue
        value = context.params[option.name]
        if context.get_parameter_source(option.name) is not ParameterSource.COMMANDLINE:
            continue
        if option.is_flag:
            words.append(option.opts[0] if value else option.secondary_opts[0])
        else:
            hidden = anonymous and PLACEHOLDERS.get(option.name)
            value = [f"{item}={score!r}" for item, score in value.items()] if option.name == "anchor" else value
            for one in value if option.multiple else [value]:
                words += [option.opts[0], *([hidden] if hidden else map(str, one if option.nargs > 1 else [one]))]
    return shlex.join(words)
