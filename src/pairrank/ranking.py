"""The result of every method."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from pairrank.arrays import Floats, Ints, Labels, lock_arrays, run_starts
from pairrank.errors import RankingWarning
from pairrank.text import counted, printable

_SHOWN = 20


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

    def __post_init__(self) -> None:
        lock_arrays(self)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        lines = [f"<Ranking of {counted(len(self), 'item')} by {self.method}>"]
        for item, rank, score in zip(self.items[:_SHOWN], self.ranks, self.scores, strict=False):
            lines.append(f"{rank:>4}  {score:>z9.3f}  {printable(item)}")
        return "\n".join(lines + ["   ..."] * (len(self) > _SHOWN))

    def to_frame(self) -> pl.DataFrame:
        """A Polars frame with a row for each item. Its `to_pandas()` gives a pandas frame."""
        return pl.DataFrame(
            {
                "item": self.items.tolist(),
                "rank": self.ranks,
                "score": self.scores,
                "group": self.groups,
                "wins": self.wins,
                "losses": self.losses,
                "ties": self.ties,
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """What `pairrank rank --format json` prints."""
        return {**self._summary(), "items": self.to_frame().to_dicts()}

    def _summary(self) -> dict[str, Any]:
        summary = {
            "method": self.method,
            "comparisons": self.comparisons,
            "upsets": self.upsets,
            "convergence": asdict(self.convergence),
            "warnings": [{"code": warning.code, "message": warning.message} for warning in self.warnings],
        }
        if self.side_bias is not None:
            summary["side_bias"] = asdict(self.side_bias)
        return summary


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
    order = np.lexsort((-scores, groups))
    place = np.arange(len(order))
    run = np.maximum.accumulate(place * run_starts(groups[order], scores[order]))
    group = np.maximum.accumulate(place * run_starts(groups[order]))
    return order, run - group + 1
