"""What every shape's reader returns, and the steps that they share."""

from dataclasses import dataclass, replace

import polars as pl

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Bools, Labels
from pairrank.readers.cells import Table
from pairrank.text import counted, listed, quoted

NO_JUDGES = ', or ignore the judges with --judge ""'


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
        rows = int(unwanted.sum() if table.weight is None else table.weight[unwanted].sum())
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
        found += _similar_names({"items": votes.items, "judges": votes.judges} | self.labels)
        return replace(reading, votes=votes.with_warnings(*found, *votes.warnings))


def _similar_names(kinds: dict[str, Labels | None]) -> list[RankingWarning]:
    sentences = []
    for what, labels in kinds.items():
        if labels is not None and labels.dtype == object and (groups := _look_alikes(labels)):
            shown = "; ".join(listed(group) for group in groups[:5])
            more = f"; and {len(groups) - 5:,} more" if len(groups) > 5 else ""
            sentences.append(f"These count as different {what}: {shown}{more}.")
    message = " ".join([*sentences, "Where they are the same, spell them alike."])
    return [RankingWarning("similar-names", message)] if sentences else []


def _look_alikes(labels: Labels) -> list[list[str]]:
    """The sets of labels that differ only in case, spacing, invisible characters or a final stop."""
    typed = pl.Series(labels, dtype=pl.String)
    folded = typed.str.normalize("NFKC").str.to_lowercase()
    folded = folded.str.replace_all(r"\p{Cf}|\x00|\x1b\[[\d;]*m|[.,;]$", "")
    folded = folded.str.replace_all(r"[\s_\p{Pd}]+", " ")
    if folded.n_unique() == len(folded):
        return []
    frame = pl.DataFrame({"typed": typed, "folded": folded}).filter(folded.is_duplicated())
    return frame.group_by("folded", maintain_order=True).agg("typed")["typed"].to_list()


def roles(columns: dict[str, str]) -> str:
    """`left 'HomeTeam', right 'AwayTeam'`; a column that is called after its role needs no more."""
    return ", ".join(
        quoted(name) if name == role else f"{role.replace('_', ' ')} {quoted(name)}" for role, name in columns.items()
    )
