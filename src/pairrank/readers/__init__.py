"""Files, frames and arrays as `Comparisons`."""

from pathlib import Path
from typing import Any

from pairrank.comparisons import Comparisons
from pairrank.errors import InputError, warn


def read(source: Any, **columns: str | None) -> Comparisons:
    """The votes of a CSV file or a data frame."""
    if isinstance(source, Comparisons):
        return source
    import narwhals as nw
    import polars as pl

    if isinstance(source, str | Path | bytes):
        frame = pl.read_csv(source, infer_schema=False)
    else:
        frame = nw.from_native(source, eager_only=True).to_polars()
    left, right, winner, loser, count = (
        frame.get_column(columns.get(role) or role, default=None)
        for role in ("left", "right", "winner", "loser", "count")
    )
    names = [columns.get("judge") or "judge", "worker"]
    judge = next((frame[name] for name in names if name in frame), None)
    if winner is not None and loser is not None:
        votes = Comparisons.from_pairs(winner, loser, judge, counts=count)
    elif winner is not None and left is not None and right is not None:
        kept = winner.is_not_null()
        outcomes = winner.filter(kept).replace_strict({"left": 1.0, "tie": 0.5, "right": 0.0})
        judge, count = (None if column is None else column.filter(kept) for column in (judge, count))
        votes = Comparisons.from_sides(left.filter(kept), right.filter(kept), outcomes, judge, counts=count)
    else:
        raise InputError("Give the columns winner and loser, or left, right and winner.")
    warn(votes.warnings)
    return votes
