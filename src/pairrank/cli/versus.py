"""`pairrank versus`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairrank.cli.console import recorded_warnings, showing_progress
from pairrank.cli.methods import method_options
from pairrank.cli.output import check_output, emit_result, format_options
from pairrank.cli.reading import Source, reading_options
from pairrank.errors import InputError, RankingWarning
from pairrank.tables import Block, TextTable
from pairrank.text import from_argument, quoted

if TYPE_CHECKING:
    import polars as pl

    from pairrank.methods.base import Method

_TESTS = {
    "wald": "the difference over its error",
    "mcnemar": "McNemar's exact test",
    "paired-t": "a paired t-test",
    "sign": "the sign test",
}
_LEADS = {
    "mcnemar": ("Lead in accuracy", "+z.1%"),
    "paired-t": ("Mean lead", "+z#.3g"),
    "sign": ("Won less lost", "+z.0%"),
}


@dataclass(frozen=True)
class _Result:
    frame: "pl.DataFrame"
    confidence: float
    warnings: list[RankingWarning]
    unit: str
    """What a paired test counts, such as a question."""
    saved: bool

    def to_frame(self) -> "pl.DataFrame":
        return self.frame

    def to_dict(self) -> dict[str, Any]:
        found = [warning.to_dict() for warning in self.warnings]
        return self.frame.row(0, named=True) | {"confidence": self.confidence, "warnings": found}


@click.command()
@click.option("--confidence", default=0.95, show_default=True, metavar="P", help="Of the interval and the test.")
@method_options
@format_options
@reading_options
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
def versus(
    source: Source,
    first: str,
    second: str,
    method: "Method",
    seed: int,
    confidence: float,
    output_format: str | None,
    output: Path | None,
) -> None:
    """Say whether item A is really better than item B, and by how much. FILE may be a saved model.

    \b
    Examples:
      pairrank versus battles.csv model-a model-b --cluster prompt
      pairrank versus model.npz model-a model-b --format json
    """
    from pairrank.assess import versus as assess
    from pairrank.methods import DEFAULT, as_method
    from pairrank.methods.cautions import cluster_noun
    from pairrank.results.ranking import Ranking
    from pairrank.results.saving import is_saved_model, load

    check_output(output, source.paths)
    source.refuse_categories()
    saved = is_saved_model(source.file)
    if saved and (method != as_method(DEFAULT) or any(source.options.values())):
        raise InputError(
            "A saved model was read and fitted already. Leave out the options for that, or give the votes."
        )
    with recorded_warnings() as found, showing_progress():
        given = load(source.file) if saved else source.load(method.needs_times)
        items = from_argument(first), from_argument(second)
        frame = assess.versus(given, *items, method=method, confidence=confidence, seed=seed)
    unit = "" if isinstance(given, Ranking) else cluster_noun(given)
    emit_result(_Result(frame.drop("p_holm"), confidence, found, unit, saved), _blocks, output_format, output)


def _blocks(result: _Result) -> list[Block]:
    from pairrank.results.display import p_value

    row, level = result.to_dict(), f"{100 * result.confidence:g}%"
    # A gap in Elo points is smaller than the scores, and needs no more decimals than they do.
    shown = "z.1f" if max(abs(row["low"]), abs(row["high"])) >= 20 else "z.3f"
    columns = {"A": [row["first"]], "B": [row["second"]], "Difference": [format(row["difference"], shown)]}
    columns[f"Difference, {level}"] = [f"{row['low']:{shown}} to {row['high']:{shown}}"]
    if row.get("mean_difference") is not None:
        heading, style = _LEADS[row["test"]]
        columns[heading] = [format(row["mean_difference"], style)]
    elif row["probability"] is not None:
        columns["A wins a vote"] = [f"{row['probability']:.1%}"]
    lead = row["difference"] if row.get("mean_difference") is None else row["mean_difference"]
    ahead, behind = (quoted(row[side]) for side in ("first", "second")[:: 1 if lead >= 0 else -1])
    evidence = f"{p_value(row['p_value'])}, by {_TESTS[row['test']]}"
    if row["real"]:
        return [TextTable(columns, ["A", "B"]), [f"{ahead} is really better than {behind} ({evidence})."]]
    lines = [f"The lead of {ahead} over {behind} may be luck ({evidence})." if lead else "The two are level."]
    if row["more"] is not None:
        about = max(round(row["more"], 2 - len(str(row["more"]))), 2)
        what = "votes between them" if row["test"] == "wald" else f"{result.unit}s"
        lines.append(f"If it is as large as it looks, about {about:,} more {what} would settle it.")
    if result.saved:
        lines.append("For benchmark results, the results themselves give a sharper test than a saved model.")
    return [TextTable(columns, ["A", "B"]), lines]
