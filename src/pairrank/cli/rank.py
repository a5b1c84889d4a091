"""`pairrank rank`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairrank.cli.console import say_warnings, showing_progress
from pairrank.cli.methods import method_options
from pairrank.cli.output import as_csv, as_json, as_table, check_output, chosen_format, emit, format_options
from pairrank.cli.reading import Source, reading_options
from pairrank.errors import InputError
from pairrank.text import counted, score_format

if TYPE_CHECKING:
    from pairrank.methods.base import Method
    from pairrank.ranking import Ranking


@click.command()
@method_options
@click.option("--for-judge", metavar="NAME", help="crowd: this judge's own ranking instead of the group's.")
@format_options
@reading_options
def rank(
    source: Source,
    method: "Method",
    seed: int,
    for_judge: str | None,
    output_format: str | None,
    output: Path | None,
) -> None:
    """Rank the items in FILE, best first. FILE may be - for standard input.

    \b
    Examples:
      pairrank rank votes.csv
      pairrank rank battles.jsonl --scale elo -o leaderboard.csv
      pairrank rank votes.csv --method crowd --for-judge ana
    """
    if for_judge is not None and method.name != "crowd":
        raise InputError(f"--for-judge does not apply to {method.name}. Leave it out, or use --method crowd.")
    check_output(output, source.paths)
    with showing_progress():
        ranking: Any = method.fit(source.load())
    if for_judge is not None:
        ranking = ranking.for_judge(for_judge)
    say_warnings(ranking.warnings)
    match chosen_format(output_format, output):
        case "json":
            emit(as_json(ranking.to_dict()), output)
        case "csv":
            emit(as_csv(ranking.to_frame().to_dict(as_series=False)), output)
        case _:
            emit(ranking_table(ranking), output, for_people=True)


def ranking_table(ranking: "Ranking") -> str:
    """The ranking as people read it, with a line on the fit below."""
    shown = score_format(float(abs(ranking.scores).max()))
    columns: dict[str, list[Any]] = {"Group": ranking.groups.tolist()} if ranking.groups.max() > 1 else {}
    columns["Rank"] = ranking.ranks.tolist()
    columns["Item"] = ranking.items.tolist()
    columns["Score"] = [format(score, shown) for score in ranking.scores.tolist()]
    for name, counts in (("Wins", ranking.wins), ("Losses", ranking.losses), ("Ties", ranking.ties)):
        columns[name] = [f"{count:,}" for count in counts.tolist()]
    lines = [
        f"{ranking.method}: {counted(len(ranking), 'item')}, {counted(ranking.comparisons, 'vote')}. "
        f"The order contradicts {ranking.upsets:.1%} of the decided votes."
    ]
    if ranking.side_bias is not None:
        bias = ranking.side_bias
        lines.append(
            f"The left or home side's advantage is {bias.value:{shown}} (standard error {bias.error:{shown}})."
        )
    if not ranking.convergence.converged:
        lines.append("NOT CONVERGED: this ranking is not final.")
    return as_table(columns, ["Item"]) + "\n" + "\n".join(lines) + "\n"
