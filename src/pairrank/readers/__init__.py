"""Files, frames and arrays as `Comparisons`.

Reading has three stages: `formats` turns bytes into a `Table`, `detect` tells which of its columns mean what, and
`shapes` turns it into votes. `sources` and `parts` lead through them.
"""

from typing import Any

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError, warn
from pairrank.readers.options import Options
from pairrank.readers.sources import read_source


def read(
    source: Any,
    *,
    left: str | None = None,
    right: str | None = None,
    winner: str | None = None,
    loser: str | None = None,
    judge: str | None = None,
    count: str | None = None,
    cluster: str | None = None,
    left_score: str | None = None,
    right_score: str | None = None,
    left_count: str | None = None,
    right_count: str | None = None,
    item: str | None = None,
    question: str | None = None,
    value: str | None = None,
    left_wins: str | float | None = None,
    right_wins: str | float | None = None,
    tie: str | float | None = None,
    shape: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Comparisons:
    """Read votes, match results, a win matrix, benchmark results, rankings or ratings.

    The keywords are needed only where the columns' names do not tell. A column's keyword set to `""` keeps
    any column from being recognised in that role. Warnings also go through `warnings.warn`.

    Args:
        source: A path or a pattern such as `"logs/*.parquet"`; an open file or its bytes; a data frame, eager or
            lazy; a dictionary of columns, a list of records, or an array. `Comparisons` pass through.
        left, right: The columns of the two sides.
        winner: With `loser`, the column of winners. With two sides, that of the outcome.
        loser: The column of losers.
        judge: The column that says who voted, ranked or rated.
        count: The column that says how many votes a row stands for.
        cluster: A column whose equal values mark votes that depend on each other.
        left_score, right_score: The columns of each side's goals. The higher wins one vote.
        left_count, right_count: The columns of each side's number of wins.
        item, question, value: The columns of benchmark results. `item` and `value` serve ranks and ratings too.
        left_wins, right_wins, tie: The outcome's values.
        shape: `"pairs"`, `"sides"`, `"matrix"`, `"results"`, `"rankings"` or `"ratings"`.
        sheet: The sheet of a workbook, or the array of an `.npz` file.
        encoding: The encoding of text that is not UTF-8, UTF-16 or Windows-1252.

    Raises:
        InputError: The source is faulty or could be read in two ways. The message gives the remedy.
    """
    options = Options.of(**{name: given for name, given in locals().items() if name != "source"})
    if isinstance(source, Comparisons):
        if options != Options.of():
            raise InputError("These votes have been read already. Give the keywords with their file or frame.")
        return source
    votes, _ = read_source(source, options)
    warn(votes.warnings)
    return votes


def as_votes(source: Any) -> Comparisons:
    """`read` without options, for a caller whose result carries the warnings and raises them."""
    return source if isinstance(source, Comparisons) else read_source(source, Options.of())[0]
