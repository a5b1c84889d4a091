"""A column of dates, or of plain numbers such as rounds, as the times of the votes."""

import datetime
import re

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.errors import InputError
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.detect.names import key
from pairrank.readers.options import setting
from pairrank.readers.reading import Context
from pairrank.readers.table import Table, as_text
from pairrank.text import quoted

MAX_STEPS = 20_000
"""Plain numbers with more different values than this are rounded down to so many equal steps."""

_CLOCK = r"(?i)(?:[T ,_]+|\s+at\s+)\d{1,2}:\d\d.*$|(?:T\d{4,6}\S*)$"
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_PLAIN_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d")
_COUNTERS = re.compile("round|season|week|step|period|index|number|game$|match$|id$")
_EXCEL_EPOCH = 25_569
_DAY = 86_400


def read_times(table: Table, name: str, context: Context) -> tuple[Labels, Ints]:
    """The distinct times in order, and each row's position among them. A date loses its time of day."""
    context.applied.add("date_format")
    column, given = table.cells[name], context.options.date_format
    if column.dtype in (pl.Date, pl.Datetime):
        days, codes = np.unique(column.dt.date().to_numpy().view(np.int64), return_inverse=True)
        times = days.view("datetime64[D]")
    elif column.dtype.is_numeric() and given is None:
        values, codes = np.unique(column.cast(pl.Float64).to_numpy(), return_inverse=True)
        times = _from_numbers(values, name)
    else:
        if column.dtype == pl.String and given is None:
            column = column.str.replace(_CLOCK, "")
        texts, (codes,) = encode("time", as_text(column))
        times = _from_text(pl.Series(texts, dtype=pl.String).str.strip_chars(), name, given)
    table.refuse(~np.isfinite(times)[codes], name, lambda cell: _not_a_time(cell, given))
    if times.dtype.kind != "M":
        if "time" not in context.options.named:
            raise InputError(
                f"{quoted(name)} holds plain numbers, and no dates. If they say when each vote was cast, as rounds "
                f"would, give {setting('time', name)}. Otherwise name the column that does."
            )
        if len(times) > MAX_STEPS:
            step = np.ptp(times) / MAX_STEPS
            times = times.min() + (times - times.min()) // step * step
    times, merged = np.unique(times, return_inverse=True)
    return times, merged.astype(np.int32)[codes]


def _not_a_time(cell: str, given: str | None) -> str:
    form = f"a date in the form {quoted(given)}" if given else "a date or a number like the others in its column"
    return (
        f", which is not {form}. Correct it, say how the dates are written as in "
        f"{option('date_format', '%d.%m.%Y')}, or leave out all such rows with {setting('missing', cell)}."
    )


def _from_numbers(values: Floats, name: str) -> Labels:
    """Dates where the numbers are `20190131`, Unix times or Excel's days; else the numbers themselves."""
    known = values[np.isfinite(values)]
    if not len(known):
        return values
    low, high = known.min(), known.max()
    for digits, divisor, day in ((6, 0.01, 1), (8, 1, 0), (12, 1e4, 0), (14, 1e6, 0)):
        if 1.5 * 10 ** (digits - 1) <= low <= high <= 2.2 * 10 ** (digits - 1) and not (known % 1).any():
            text = pl.Series(np.floor(np.round(values / divisor, 6)) + day).cast(pl.Int64, strict=False).cast(pl.String)
            dates = _parsed(text, "%Y%m%d")
            # Among dates like 20190131, one that does not exist is a mistake, and no sign of another kind.
            if np.isfinite(dates).sum() >= len(known) * (0.5 if digits == 8 else 1):
                return dates
    if _COUNTERS.search(key(name)) and "date" not in key(name):
        return values
    if 1e8 <= high < 1e19:
        seconds = values / 1000 ** np.clip((np.log10(high) - 7.7) // 3, 0, 3)
        return _days(seconds / _DAY)
    is_excel = 10_000 <= high <= 73_000 and (low >= 15_000 or "date" in key(name))
    return _days(values - _EXCEL_EPOCH) if is_excel else values


def _days(days: Floats) -> Labels:
    return pl.Series(np.floor(days)).cast(pl.Int32, strict=False).cast(pl.Date).to_numpy()


def _parsed(text: pl.Series, form: str) -> Labels:
    dates = text.str.to_date(form, strict=False).to_numpy()
    # Polars takes "13" for a year of four digits.
    return np.where(dates >= np.datetime64("1000-01-01"), dates, np.datetime64("NaT"))


def _from_text(text: pl.Series, name: str, given: str | None) -> Labels:
    if given is not None:
        try:
            own = _parsed(text, given)
            dates = np.where(np.isnat(own), _parsed(text.str.replace(_CLOCK, ""), given), own)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{quoted(given)} is no form of a date. Write it like {option('date_format', '%d/%m/%Y')}."
            ) from error
        return _not_in_the_future(dates, name) if "%y" in given else dates
    numbers, bad = cells.parse_numbers(text)
    if np.isfinite(numbers).sum() > bad.sum():
        return _from_numbers(np.where(bad, np.nan, numbers), name)
    words = text.str.replace(_WEEKDAY, "").str.replace(r"(?i)(\d)(?:st|nd|rd|th)\b", "$1")
    words = words.str.replace_all(r"[\s/.,\u2013年月日-]+", "-").str.strip_chars("-").str.replace("(?i)sept-", "Sep-")
    start, end = (words.str.extract(r"^(\d{4})-(\d{2}|\d{4})$", group).cast(pl.Int64) for group in (1, 2))
    if start.count() and ((end - start) % 100 == 1).all():
        return start.cast(pl.Float64).to_numpy()  # Seasons, such as 2019/20.
    words = words.str.replace(r"^(\d{4}-\d\d?)$", "$1-01")
    readings = {order: _in_order(words, order) for order in ("%d-%m", "%m-%d")}
    day_first, month_first = readings.values()
    counts = np.isfinite(day_first).sum(), np.isfinite(month_first).sum()
    if counts[0] == counts[1] and (differ := (day_first < month_first) | (day_first > month_first)).any():
        raise _ambiguous(name, text[int(differ.argmax())])
    dates = day_first if counts[0] >= counts[1] else month_first
    return _not_in_the_future(dates, name) if words.str.contains(r"^(\d\d?|[A-Za-z]+)-\w+-\d\d$").any() else dates


def _in_order(words: pl.Series, order: str) -> Labels:
    """The dates, where those with the year last have their day and month in this order."""
    dates = np.full(len(words), np.datetime64("NaT"), "datetime64[D]")
    for form in (*_PLAIN_FORMATS, f"{order}-%Y", f"{order}-%y", "%d-%B-%y", "%B-%d-%y"):
        if (missing := np.isnat(dates)).any():
            dates[missing] = _parsed(words.filter(missing), form)
    return dates


def _not_in_the_future(dates: Labels, name: str) -> Labels:
    """A year of two digits is taken to lie from 1970 to 2069."""
    if (late := dates > np.datetime64(datetime.date.today()) + 366).any():
        raise InputError(
            f"{quoted(name)} has years of two digits, and one date would be {dates[late][0]}. "
            "Write the years with four digits or, if the year stands first, say so as in "
            f"{option('date_format', '%y-%m-%d')}."
        )
    return dates


def _ambiguous(name: str, cell: str) -> InputError:
    mark, year = (re.findall(r"\D+", cell) or "/")[0], "%Y" if re.search(r"\d{4}", cell) else "%y"
    day_first, month_first = (mark.join([*order, year]) for order in (("%d", "%m"), ("%m", "%d")))
    return InputError(
        f"In {quoted(name)}, a date such as {quoted(cell)} could have its day or its month first. Give "
        f"{option('date_format', day_first)} for day first, or {option('date_format', month_first)} for month first."
    )
