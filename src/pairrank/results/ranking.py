"""The result of every method."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import numpy as np
import polars as pl

from pairrank.data.labels import positions
from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Floats, Ints, Labels, lock_arrays, run_starts
from pairrank.text import counted, printable, quoted, score_format

_SHOWN = 20
_SHOWN_IN_NOTEBOOKS = 100
_UNCERTAINTY = ("score_error", "score_low", "score_high", "rank_low", "rank_high", "p_top", "verdict")


@dataclass(frozen=True)
class Convergence:
    """How a solver ended: `value` is what it reached by its `criterion`, and must not pass `tolerance`."""

    converged: bool
    iterations: int
    criterion: str
    value: float
    tolerance: float


@dataclass(frozen=True)
class Estimate:
    """A fitted number and its standard error."""

    value: float
    error: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking:
    """Items in order, best first and group by group. The arrays are aligned and read-only."""

    method: str
    items: Labels
    scores: Floats
    ranks: Ints
    """1 for the best of each group. Tied items share the lowest rank: 1, 2, 2, 4."""
    groups: Ints
    """Numbers the sets of items that votes connect, from 1, largest first."""
    wins: Ints
    losses: Ints
    ties: Ints
    comparisons: int
    """The number of votes."""
    upsets: float
    """The share of decided votes that the order contradicts. A tied pair of scores contradicts its votes."""
    convergence: Convergence
    warnings: tuple[RankingWarning, ...]
    side_bias: Estimate | None = None
    """The left or home side's advantage, on the scale of the scores, where it was fitted."""
    trust: Mapping[Any, float] | None = None
    """Where judges were weighed, the chance that each one's vote follows the scores: 0.5 is a coin."""

    # The rest is None unless the ranking came from `intervals`.
    confidence: float | None = None
    score_error: Floats | None = None
    score_low: Floats | None = None
    score_high: Floats | None = None
    rank_low: Ints | None = None
    """The best rank within the interval."""
    rank_high: Ints | None = None
    top: int | None = None
    """The size of the short list."""
    p_top: Floats | None = None
    """Each item's chance of belonging on the short list; NaN outside the largest group."""
    verdict: Labels | None = None
    """`in`, `borderline` or `out`."""
    _deviations: Floats | None = None
    """A row for each item, such that the scores' covariance is the matrix of their inner products."""

    def __post_init__(self) -> None:
        lock_arrays(self)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        lines = [f"<Ranking of {counted(len(self), 'item')} by {self.method}>"]
        for item, rank, score in zip(self.items[:_SHOWN], self.ranks, self.scores, strict=False):
            lines.append(f"{rank:>4}  {score:>z9.3f}  {printable(item)}")
        return "\n".join(lines + ["   ..."] * (len(self) > _SHOWN))

    def _repr_html_(self) -> str:
        columns = readable_columns(self, _SHOWN_IN_NOTEBOOKS)
        head = "".join(f"<th>{name}</th>" for name in columns)
        rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in zip(*columns.values(), strict=True))
        notes = [f"{counted(len(self), 'item')} by {self.method}.", *map(str, self.warnings)]
        if len(self) > _SHOWN_IN_NOTEBOOKS:
            notes[0] += f" The first {_SHOWN_IN_NOTEBOOKS} are shown."
        # The classes keep a notebook from typesetting a label between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead><tr>{head}</tr></thead>'
            f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
            f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
        )

    def difference(self, first: object, second: object) -> Estimate:
        """How far one item's score lies above another's, with the standard error of that difference."""
        if self._deviations is None:
            raise InputError("This ranking has no intervals. Make it with `pairrank.intervals`.")
        one, other = found = positions(self.items, [first, second])
        if (found < 0).any():
            raise InputError(f"There is no item {quoted(first if one < 0 else second)} in this ranking.")
        if self.groups[one] != self.groups[other]:
            raise InputError(f"No chain of votes connects {quoted(first)} and {quoted(second)}. Add some that do.")
        error = np.linalg.norm(self._deviations[one] - self._deviations[other])
        return Estimate(float(self.scores[one] - self.scores[other]), float(error))

    def to_frame(self) -> pl.DataFrame:
        """A Polars frame with a row for each item. Its `to_pandas()` gives a pandas frame."""
        columns = {
            "item": self.items.tolist(),
            "rank": self.ranks,
            "score": self.scores,
            "group": self.groups,
            "wins": self.wins,
            "losses": self.losses,
            "ties": self.ties,
        }
        columns |= {name: values.tolist() for name in _UNCERTAINTY if (values := getattr(self, name)) is not None}
        return pl.DataFrame(columns).fill_nan(None)

    def to_dict(self) -> dict[str, Any]:
        """What `pairrank rank --format json` prints."""
        return {**self._summary(), "items": self.to_frame().to_dicts()}

    def _summary(self) -> dict[str, Any]:
        summary = {
            "method": self.method,
            "comparisons": self.comparisons,
            "upsets": self.upsets,
            "convergence": asdict(self.convergence),
            "warnings": [warning.to_dict() for warning in self.warnings],
        }
        if self.side_bias is not None:
            summary["side_bias"] = asdict(self.side_bias)
        if self.trust is not None:
            summary["judges"] = [{"judge": judge, "trust": trust} for judge, trust in self.trust.items()]
        return summary | {name: getattr(self, name) for name in ("confidence", "top") if getattr(self, name)}


def readable_columns(ranking: Ranking, rows: int | None = None) -> dict[str, list[str]]:
    """The first rows as people read them, by heading: for the terminal, notebooks and the report alike."""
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


def level_ties(scores: Floats, precision: float) -> Floats:
    """The scores, with each run of neighbours no more than `precision` apart set to its middle."""
    order = np.argsort(scores)
    ordered = scores[order]
    run = np.cumsum(np.diff(ordered, prepend=ordered[0]) > precision)
    sizes = np.bincount(run)
    last = np.cumsum(sizes) - 1
    levelled = np.empty_like(scores)
    levelled[order] = ((ordered[last - sizes + 1] + ordered[last]) / 2)[run]
    levelled[np.abs(levelled) <= precision / 2] = 0.0
    return levelled


def order_and_ranks(scores: Floats, groups: Ints) -> tuple[Ints, Ints]:
    """The items' positions, best first and group by group, and the rank of each in that order."""
    order = np.lexsort((-scores, groups)) if groups.any() else _best_first(scores)
    place = np.arange(len(order))
    run = np.maximum.accumulate(place * run_starts(groups[order], scores[order]))
    group = np.maximum.accumulate(place * run_starts(groups[order]))
    return order, run - group + 1


def _best_first(scores: Floats) -> Ints:
    """A stable sort, from the far quicker unstable one: only runs of equal scores need a second pass."""
    order = np.argsort(-scores)
    starts = run_starts(scores[order])
    return order if starts.all() else np.sort(np.cumsum(starts) * len(order) + order) % len(order)
