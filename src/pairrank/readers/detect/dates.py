"""Times that may be mistyped or misread."""

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.data.times import in_drift_units, is_dated, shown
from pairrank.errors import RankingWarning
from pairrank.numerics.arrays import Floats, Labels
from pairrank.options import option
from pairrank.readers.detect.names import key
from pairrank.text import quoted

# Days that are numbered leave few numbers out. Dates whose digits were taken for a number leave out most.
_NUMBERS_PER_DAY = 10
# A gap in the dates is suspect where under this share of the votes lies beyond it, or where it lasts so many years.
_STRAY_SHARE, _LONGEST_PAUSE = 0.02, 30


def time_warnings(votes: Comparisons, column: str) -> list[RankingWarning]:
    """`suspect-time`, for dates far from the rest, or for plain numbers in a column that is named for dates."""
    if votes.times is None or votes.time is None or len(votes.times) < 3:
        return []
    if is_dated(votes.times):
        message = _long_gap(votes.times, np.bincount(votes.time, votes.count, len(votes.times)).astype(float))
    else:
        message = _odd_numbers(votes.times, column) if "date" in key(column) else None
    return [RankingWarning("suspect-time", message)] if message else []


def _long_gap(dates: Labels, votes: Floats) -> str | None:
    gaps = np.diff(in_drift_units(dates))
    end = int(gaps.argmax()) + 1
    has_strays = min(votes[:end].sum(), votes[end:].sum()) < _STRAY_SHARE * votes.sum()
    if gaps.max() <= max(gaps.sum() / 2, 1.0 if has_strays else _LONGEST_PAUSE):
        return None
    before, after = shown(dates[end - 1 : end + 1])
    return (
        f"There is no vote between {before} and {after}, which is most of the time that the votes span. The dates on "
        f"one side may be mistyped, or stand for none. Correct them, or leave them out with {option('missing')}."
    )


def _odd_numbers(numbers: Labels, column: str) -> str | None:
    are_counted = np.ptp(numbers) <= _NUMBERS_PER_DAY * len(numbers) and not (numbers % 1).any()
    are_years = 1000 <= numbers[0] <= numbers[-1] <= 2200
    if are_counted or are_years:
        return None
    low, high = shown(numbers[[0, -1]])
    return (
        f"{quoted(column)} was read as plain numbers, from {low} to {high}, and not as dates. If they are dates, say "
        f"how they are written, as in {option('date_format', '%d%m%Y')}."
    )
