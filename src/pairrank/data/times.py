"""The times of votes: days of the calendar, or plain numbers such as rounds.

Dates are held as NumPy's `datetime64[D]`, and plain numbers as floats.
"""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from pairrank.checks import bad_option
from pairrank.numerics.arrays import Floats, Labels

DAYS_A_YEAR = 365.25

Time = str | float
"""A time as results show it: a date as `2019-01-31`, or a plain number."""


def is_dated(times: Labels) -> bool:
    """Whether these are dates."""
    return times.dtype.kind == "M"


def in_drift_units(times: Labels) -> Floats:
    """Dates in years, and plain numbers as they are."""
    return times.astype(np.float64) / (DAYS_A_YEAR if is_dated(times) else 1.0)


def shown(times: Labels) -> Labels:
    """Dates as text, and whole numbers as integers."""
    if is_dated(times):
        return times.astype(str).astype(object)
    return times.astype(np.int64) if (times % 1 == 0).all() and (np.abs(times) < 2**53).all() else times


def from_shown(times: Sequence[Time]) -> Labels:
    """The times that `shown` gave."""
    return np.array(times, "datetime64[D]" if isinstance(times[0], str) else np.float64)


def one_time(name: str, value: Any, dated: bool) -> Labels:
    """The value of an option, as an array of one date or one plain number."""
    with suppress(ValueError, OverflowError):
        if dated and isinstance(value, datetime.date | np.datetime64 | str | int):
            day = datetime.datetime.fromisoformat(str(value).strip()).date()
            return np.array([day], "datetime64[D]")
        is_number = isinstance(value, Real | str) and not isinstance(value, bool)
        if not dated and is_number and np.isfinite(number := float(value)):
            return np.array([number])
    wanted = "a whole date such as 2019-01-31" if dated else "a number, as the votes' times are"
    raise bad_option(name, wanted, value)
