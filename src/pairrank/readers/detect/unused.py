"""Columns that are not read, though they may matter."""

from collections.abc import Iterator

from pairrank.errors import RankingWarning
from pairrank.options import option
from pairrank.readers.detect.names import ROLES, key
from pairrank.text import quoted


def unused_column_warnings(shape: str, unread: list[str], settled: set[str]) -> Iterator[RankingWarning]:
    """A warning for each column that was passed over, though it may hold counts or ties."""
    for name in unread:
        if key(name) in ("n", "weight", "weights", "times") and not {"count", "left_count"} & settled:
            yield RankingWarning(
                "unused-column",
                f"Each row counts once, whatever its {quoted(name)}. If that is a number of votes, name it with "
                f"{option('count')}; if not, {option('count', '')} ends this warning.",
            )
        elif key(name) in ROLES["ties"] or (shape == "pairs" and key(name) in ("result", "outcome")):
            where = "mark them as true in a column 'tie'" if shape == "pairs" else "write 'tie' as their outcome"
            yield RankingWarning("unused-column", f"{quoted(name)} was not read. If some rows are ties, {where}.")
