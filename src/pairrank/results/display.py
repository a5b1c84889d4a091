"""A ranking as people read it: in a terminal, a notebook or the report."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from pairrank.tables import as_table
from pairrank.text import counted, printable, score_format

if TYPE_CHECKING:
    from pairrank.results.ranking import Ranking

TEXT_COLUMNS = ("Item", "Verdict")

_SHOWN = 20
_SHOWN_IN_NOTEBOOKS = 100


def as_text(ranking: "Ranking") -> str:
    """The first rows as a table, for `print`."""
    split = f" in {ranking.groups.max():,} groups" if ranking.groups.max() > 1 else ""
    heading = f"<Ranking of {counted(len(ranking), 'item')}{split} by {ranking.method}>"
    rest = [f"... and {len(ranking) - _SHOWN:,} more"] * (len(ranking) > _SHOWN)
    return "\n".join([heading, as_table(readable_columns(ranking, _SHOWN), TEXT_COLUMNS).rstrip("\n"), *rest])


def as_html(ranking: "Ranking") -> str:
    """The first rows and the warnings, for a notebook."""
    columns = readable_columns(ranking, _SHOWN_IN_NOTEBOOKS)
    head = "".join(f"<th>{name}</th>" for name in columns)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in zip(*columns.values(), strict=True))
    notes = [f"{counted(len(ranking), 'item')} by {ranking.method}.", *map(str, ranking.warnings)]
    if len(ranking) > _SHOWN_IN_NOTEBOOKS:
        notes[0] += f" The first {_SHOWN_IN_NOTEBOOKS} are shown."
    # The classes keep a notebook from typesetting a label between dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
        f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
    )


def readable_columns(ranking: "Ranking", rows: int | None = None) -> dict[str, list[str]]:
    """The first rows as people read them, by heading."""
    shown = score_format(float(np.abs(ranking.scores).max()))

    def cells(template: str, *arrays: Any) -> list[str]:
        return [template.format(*row) for row in zip(*(array[:rows].tolist() for array in arrays), strict=True)]

    columns = {"Group": cells("{}", ranking.groups)} if ranking.groups.max() > 1 else {}
    columns["Rank"] = cells("{}", ranking.ranks)
    columns["Item"] = [printable(item) for item in ranking.items[:rows].tolist()]
    columns["Score"] = cells(f"{{:{shown}}}", ranking.scores)
    if ranking.confidence is not None:
        level = f"{100 * ranking.confidence:g}%"
        columns[f"Score, {level}"] = cells(f"{{:{shown}}} to {{:{shown}}}", ranking.score_low, ranking.score_high)
        columns[f"Rank, {level}"] = cells("{} to {}", ranking.rank_low, ranking.rank_high)
    if ranking.p_top is not None:
        columns[f"In top {ranking.top}"] = [_chance(value) for value in ranking.p_top[:rows].tolist()]
        columns["Verdict"] = cells("{}", ranking.verdict)
    for name, counts in (("Wins", ranking.wins), ("Losses", ranking.losses), ("Ties", ranking.ties)):
        columns[name] = cells("{:,}", counts)
    return columns


def _chance(value: float) -> str:
    """A chance found by sampling is never shown as a certainty."""
    return "" if np.isnan(value) else ">99%" if value > 0.99 else "<1%" if value < 0.01 else f"{value:.0%}"
