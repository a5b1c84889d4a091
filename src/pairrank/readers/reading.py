"""What every shape's reader returns, and the steps that they share."""

from dataclasses import dataclass, replace

import polars as pl

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Bools, Labels
from pairrank.options import option
from pairrank.readers.detect.similar import similar_name_warnings
from pairrank.readers.table import Table
from pairrank.text import counted, quoted

NO_JUDGES = f", or ignore the judges with {option('judge', '')}"


@dataclass(frozen=True)
class Reading:
    """Votes, and how they were understood."""

    votes: Comparisons
    shape: str
    details: str = ""


class Omissions:
    """Takes rows out of a table, and keeps count."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.rows = 0
        self.labels: dict[str, Labels | None] = {}
        """Labels to check for look-alikes, besides the votes' own."""

    def leave_out(self, table: Table, unwanted: Bools, reason: str) -> Table:
        """The table without these rows."""
        if not unwanted.any():
            return table
        rows = int(unwanted.sum() if table.times is None else table.times[unwanted].sum())
        self.rows += rows
        first = "" if table.numbers is None else f" (first: {table.place(int(unwanted.argmax()))})"
        self.note(f"Left out {counted(rows, 'row')} {reason}{first}.")
        if unwanted.all():
            raise InputError(f"There are no votes to rank: the table has only rows {reason}. Check the column.")
        return table.only(~unwanted)

    def without_headers(self, table: Table, columns: list[str]) -> Table:
        """The table without copies of its header, such as joining files leaves."""
        repeated = None
        for name in columns:
            if table.cells[name].dtype != pl.String:
                return table
            same = table.cells[name].eq_missing(name)
            repeated = same if repeated is None else repeated & same
            if not repeated.any():
                return table
        assert repeated is not None
        return self.leave_out(table, repeated.to_numpy(), "repeating the header")

    def note(self, message: str) -> None:
        """Record that something was left out."""
        self.notes.append(message)

    def added_to(self, reading: Reading) -> Reading:
        """The reading, with one warning for all that was left out and one for names that look alike."""
        votes = reading.votes
        found = [RankingWarning("skipped-rows", " ".join(self.notes))] if self.notes else []
        found += similar_name_warnings({"items": votes.items, "judges": votes.judges} | self.labels)
        return replace(reading, votes=votes.with_warnings(*found, *votes.warnings))


def roles(columns: dict[str, str]) -> str:
    """`left 'HomeTeam', right 'AwayTeam'`; a column that is called after its role needs no more."""
    return ", ".join(
        quoted(name) if name == role else f"{role.replace('_', ' ')} {quoted(name)}" for role, name in columns.items()
    )
