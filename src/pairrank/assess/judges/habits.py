"""The flags that need no ranking: a judge who calls most pairs a tie, or who takes no time.

Both hold a judge against the others, since items differ in how alike they are and in how long they take to judge.
"""

import numpy as np
import polars as pl

from pairrank.data.comparisons import Comparisons, judge_of_rows, judges_of
from pairrank.numerics.arrays import Bools, Floats, sum_by

FEWEST_VOTES = 5
"""Neither flag rests on fewer votes."""


def habit_flags(votes: Comparisons) -> dict[str, Bools]:
    """For each flag, which judges have it. The pairs of a ballot were not asked one by one, and raise neither."""
    return {"many-ties": _many_ties(votes), "hasty": _hasty(votes)} if votes.origin == "votes" else {}


def median_seconds(votes: Comparisons) -> Floats:
    """Each judge's median time for a vote; NaN where none is known."""
    medians = np.full(len(judges_of(votes)), np.nan)
    if votes.seconds is not None:
        times = pl.DataFrame({"judge": votes.judge, "seconds": votes.seconds}).fill_nan(None).group_by("judge").median()
        medians[times["judge"].to_numpy()] = times["seconds"].to_numpy()
    return medians


def _many_ties(votes: Comparisons) -> Bools:
    cast, ties = _count(votes, True), _count(votes, votes.outcome == 0)
    others_cast, others_ties = cast.sum() - cast, ties.sum() - ties
    is_most, is_twice = 3 * ties >= 2 * cast, ties * others_cast >= 2 * others_ties * cast
    return np.asarray((cast >= FEWEST_VOTES) & (others_cast > 0) & is_most & is_twice)


def _hasty(votes: Comparisons) -> Bools:
    medians = median_seconds(votes)
    known = np.sort(medians[~np.isnan(medians)])
    if votes.seconds is None or not len(known):
        return np.zeros(len(medians), bool)
    # The upper median, so that of two judges the slower one is typical.
    typical = known[len(known) // 2]
    return np.asarray((_count(votes, ~np.isnan(votes.seconds)) >= FEWEST_VOTES) & (medians < typical / 4))


def _count(votes: Comparisons, rows: Bools | bool) -> Floats:
    """How many votes each judge has in these rows."""
    return sum_by(judge_of_rows(votes), votes.count * rows, len(judges_of(votes)))
