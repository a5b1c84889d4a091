"""`pairrank rank`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairrank.cli.console import say_warnings, showing_progress
from pairrank.cli.methods import method_options
from pairrank.cli.output import Command, check_output, emit_result, format_options
from pairrank.cli.reading import Source, reading_options
from pairrank.errors import InputError
from pairrank.tables import as_table
from pairrank.text import counted, from_argument, quoted, score_format

if TYPE_CHECKING:
    from pairrank.data.comparisons import Comparisons
    from pairrank.methods.base import Method
    from pairrank.results.ranking import Ranking


def ranking_options(command: Command) -> Command:
    """Add what `rank` and `report` share: `--top`, `--confidence` and `--without-judge`."""
    for option in (
        click.option(
            "--without-judge", metavar="NAME", multiple=True, help="Leave out this judge; give it once for each."
        ),
        click.option("--confidence", type=float, metavar="P", help="Of the intervals and verdicts.  [default: 0.95]"),
        click.option("--top", type=int, metavar="K", help="Say who is in, borderline or out of a short list of K."),
    ):
        command = option(command)
    return command


def load_without(source: Source, judges: tuple[str, ...]) -> "Comparisons":
    """The votes, less those of these judges."""
    votes = source.load()
    return votes.without_judges(*map(from_argument, judges)) if judges else votes


@click.command()
@method_options
@click.option("--for-judge", metavar="NAME", help="crowd: this judge's own ranking instead of the group's.")
@click.option("--intervals", is_flag=True, help="Add intervals on scores and ranks; --top and --confidence imply it.")
@ranking_options
@click.option("--save", type=click.Path(path_type=Path), help="Also write the fitted model, for `pairrank.load`.")
@format_options
@reading_options
def rank(
    source: Source,
    method: "Method",
    seed: int,
    for_judge: str | None,
    intervals: bool,
    top: int | None,
    confidence: float | None,
    without_judge: tuple[str, ...],
    save: Path | None,
    output_format: str | None,
    output: Path | None,
) -> None:
    """Rank the items in FILE, best first. FILE may be - for standard input, a pattern, or a study's folder.

    \b
    Examples:
      pairrank rank votes.csv --top 5
      pairrank rank battles.jsonl --scale elo --intervals -o leaderboard.csv
      pairrank rank votes.csv --method crowd --for-judge ana
    """
    intervals = intervals or top is not None or confidence is not None
    if for_judge is not None and method.name != "crowd":
        raise InputError(f"--for-judge does not apply to {method.name}. Leave it out, or use --method crowd.")
    if for_judge is not None and intervals:
        raise InputError("Intervals are for the group's ranking. Leave out either them or --for-judge.")
    check_output(output, source.paths)
    check_output(save, source.paths, "--save")
    if save is not None and (str(save) == "-" or (output is not None and save.resolve() == output.resolve())):
        raise InputError("The model needs a file of its own. Give --save a name such as model.npz.")
    with showing_progress():
        votes = load_without(source, without_judge)
        if intervals:
            from pairrank.assess.intervals import intervals as assess

            level = assess.CONFIDENCE if confidence is None else confidence
            ranking: Any = assess.intervals(votes, method, top=top, confidence=level, seed=seed)
        else:
            ranking = method.fit(votes)
    shown = ranking if for_judge is None else ranking.for_judge(from_argument(for_judge))
    if save is not None:
        ranking.save(save)
    say_warnings(shown.warnings)
    emit_result(shown, ranking_table, output_format, output)


def ranking_table(ranking: "Ranking") -> str:
    """The ranking as people read it, with a line on the fit below."""
    from pairrank.results.display import TEXT_COLUMNS, readable_columns

    lines = [
        f"{ranking.method}: {counted(len(ranking), 'item')}, {counted(ranking.comparisons, 'vote')}. "
        f"The order contradicts {ranking.upsets:.1%} of the decided votes."
    ]
    if ranking.side_bias is not None:
        bias, shown = ranking.side_bias, score_format(float(abs(ranking.scores).max()))
        lines.append(
            f"The left or home side's advantage is {bias.value:{shown}} (standard error {bias.error:{shown}})."
        )
    if ranking.top is not None and ranking.groups.max() > 1:
        lines.append("The verdicts hold within the largest group. The short list is not settled until the groups meet.")
    if ranking.trust is not None:
        least = sorted(ranking.trust.items(), key=lambda entry: entry[1])[:5]
        shares = ", ".join(f"{quoted(judge)} {trust:.2f}" for judge, trust in least)
        lines.append(f"The least trusted judges, where 0.50 is a coin: {shares}.")
    if not ranking.convergence.converged:
        lines.append("NOT CONVERGED: this ranking is not final.")
    return as_table(readable_columns(ranking), TEXT_COLUMNS) + "\n" + "\n".join(lines) + "\n"
