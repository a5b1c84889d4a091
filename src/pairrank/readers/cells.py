"""A table's columns as labels, numbers or truth values."""

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.data.sequences import is_count
from pairrank.numerics.arrays import Bools, Floats, Ints, Labels
from pairrank.readers.table import Table, as_text, tidy

NOT_GIVEN = ["", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"]
_TRUE = ["1", "1.0", "1,0", "true", "t", "yes", "y", "pass", "passed", "correct"]
_FALSE = ["0", "0.0", "0,0", "false", "f", "no", "n", "fail", "failed", "incorrect", "wrong"]
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def distinct(table: Table, *columns: str) -> tuple[Labels, list[Ints]]:
    """The columns' sorted distinct values, and each cell's position among them. Integers stay integers."""
    series = [table.cells[column] for column in columns]
    if all(_is_whole(column) for column in series):
        return encode("item", *series)
    is_coded = all(column.dtype == pl.Categorical and not column.has_nulls() for column in series)
    values, codes = encode("item", *(series if is_coded else map(as_text, series)))
    typed = pl.Series(values, dtype=pl.String)
    tidied = tidy(typed, table.guarded)
    if tidied.equals(typed):
        return values, codes
    values, (merged,) = encode("item", tidied)
    return values, [merged[code] for code in codes]


def _is_whole(column: pl.Series) -> bool:
    if not (column.dtype.is_integer() or column.dtype.is_float()) or column.has_nulls():
        return False
    integers = column.cast(pl.Int64, strict=False)
    return not integers.has_nulls() and (column.dtype.is_integer() or bool((integers == column).all()))


def labels(table: Table, *columns: str, otherwise: str = "") -> tuple[Labels, list[Ints]]:
    """As `distinct`, for columns in which no cell may be empty."""
    values, codes = distinct(table, *columns)
    if len(values) and values[0] == "":
        first = [int(code.argmin()) if code.min() == 0 else len(code) for code in codes]
        which = first.index(min(first))
        table.refuse(codes[which] == 0, columns[which], f". Fill it in, or remove the row{otherwise}.")
    return values, codes


def _words(column: pl.Series) -> pl.Series:
    return as_text(column).str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def parse_numbers(column: pl.Series, whole: bool = False) -> tuple[Floats, Bools]:
    """The cells as numbers, NaN where none is given, and which cells cannot be read for certain.

    `1,234` is a decimal only beside something like `1,5`. Among whole numbers `1.000` is in doubt too.
    """
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        values = column.cast(pl.Float64).to_numpy()
        return values, np.isinf(values)
    values = as_text(column).cast(pl.Int64 if whole else pl.Float64, strict=False).cast(pl.Float64).to_numpy()
    if np.isfinite(values).all():
        return values, np.zeros(len(values), bool)
    typed, (codes,) = encode("number", as_text(column))
    words = _words(pl.Series(typed, dtype=pl.String)).str.replace("\u2212", "-")
    values = words.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    bad = ~np.isfinite(values) & ~words.is_in(NOT_GIVEN).to_numpy()
    grouped, comma = words.str.contains(_THOUSANDS).to_numpy(), words.str.contains(",").to_numpy()
    decimal_comma = (comma & ~grouped & ~bad).any()
    bad |= grouped & (whole | (comma != decimal_comma))
    return values[codes], bad[codes]


def parse_truths(column: pl.Series) -> tuple[Floats, Bools]:
    """The cells as 1 or 0, NaN where neither is given, and which cells say something else."""
    typed, (codes,) = encode("value", as_text(column))
    words = _words(pl.Series(typed, dtype=pl.String))
    values = words.cast(pl.Float64, strict=False).to_numpy().copy()
    values[words.is_in(_TRUE).to_numpy()] = 1
    values[words.is_in(_FALSE).to_numpy()] = 0
    bad = ~np.isin(values, (0, 1)) & ~words.is_in(NOT_GIVEN).to_numpy()
    return values[codes], bad[codes]


NOT_A_NUMBER = ", which is not clearly a number. Write it like 1234.5, with no thousands separator or unit."
NOT_A_COUNT = ". A count is a whole number of votes, 0 or more, with no thousands separator."


def numbers(table: Table, column: str) -> Floats:
    """A column of numbers, with NaN where none is given."""
    values, bad = parse_numbers(table.cells[column])
    table.refuse(bad, column, NOT_A_NUMBER)
    return values


def counts(table: Table, column: str) -> Floats:
    """A column of counts, all of them given."""
    values, bad = parse_numbers(table.cells[column], whole=True)
    table.refuse(bad | ~is_count(values), column, NOT_A_COUNT)
    return values


def truths(table: Table, column: str) -> Floats:
    """A column of 1 for true and 0 for false, with NaN where neither is given."""
    values, bad = parse_truths(table.cells[column])
    table.refuse(bad, column, ". Write true or false, or 1 or 0.")
    return values
