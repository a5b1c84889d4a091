"""Grids of numbers, from a sheet or an array: a win matrix, results, rankings or ratings."""

import numpy as np

from pairrank.data.comparisons import Comparisons, checked
from pairrank.data.responses import from_answers
from pairrank.numerics.arrays import Floats, Labels
from pairrank.readers.reading import Omissions, Reading
from pairrank.readers.shapes.orders import DIRECTIONS, as_ballots
from pairrank.readers.shapes.results import described
from pairrank.text import counted


def read_grid(shape: str, rows: Labels, columns: Labels, values: Floats, details: str, omissions: Omissions) -> Reading:
    """A grid with sorted labels, and NaN for a blank. Its rows are winners, models or judges."""
    if shape == "results":
        return described(from_answers(rows, values == 1, ~np.isnan(values), np.arange(len(columns))), details)
    if shape == "matrix":
        winner, loser = np.array(np.nonzero(values > 0), np.int32)
        count, outcome = values[winner, loser].astype(np.int64), np.ones(len(winner), np.int8)
        votes = checked(Comparisons(items=rows, left=winner, right=loser, outcome=outcome, count=count))
        if len(rows) > len((votes := votes.trimmed()).items):
            omissions.note(f"Left out {len(rows) - len(votes.items):,} of the items, which have no votes.")
        return Reading(votes, "a win matrix", f"{details} (row beats column)")
    judge, item = np.nonzero(~np.isnan(values))
    votes = as_ballots(shape, columns, judge, item, values[judge, item], omissions, judges=rows, judge=judge)
    blanks = counted(values.size - len(item), "blank")
    return Reading(votes, shape, f"{details} ({blanks}; {DIRECTIONS[shape]}; compared within each judge)")
