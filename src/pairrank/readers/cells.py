"""A table that remembers where its rows came from, and its columns as labels, numbers or truth values."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.data.sequences import is_count
from pairrank.errors import InputError
from pairrank.numerics.arrays import Bools, Floats, Ints, Labels
from pairrank.text import quoted, unguard_formula

Guide = Callable[[list[str]], Collection[str] | None]
"""Given a header, the columns that will be read; None where the names alone do not tell."""

FILE_SHIFT = 40
"""A row's number is its line, plus its file's position shifted by this many bits."""

NOT_GIVEN = ["", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"]
_TRUE = ["1", "1.0", "1,0", "true", "t", "yes", "y", "pass", "passed", "correct"]
_FALSE = ["0", "0.0", "0,0", "false", "f", "no", "n", "fail", "failed", "incorrect", "wrong"]
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class Table:
    """Cells under their headings."""

    cells: pl.DataFrame
    numbers: Ints | None
    """Each row's line in its file. None for an engine's totals, whose rows have no order."""
    unit: str = "line"
    files: tuple[str, ...] = ()
    """The files' names, where there are several."""
    weight: Ints | None = None
    """How many equal rows each one stands for, where they were totalled."""
    guarded: bool = False
    """Whether text may carry the apostrophe that keeps a spreadsheet from running it."""
    format: str = "a table"

    def __len__(self) -> int:
        return self.cells.height

    def place(self, row: int) -> str:
        """`line 7`, or `line 7 of 'b.csv'`."""
        if self.numbers is None:
            return "a row"
        file, line = divmod(int(self.numbers[row]), 1 << FILE_SHIFT)
        return f"{self.unit} {line}" + (f" of {quoted(self.files[file])}" if self.files else "")

    def error(self, row: int, problem: str) -> InputError:
        """The error for a problem in this row."""
        place = self.place(row)
        return InputError(f"{place[0].upper()}{place[1:]}: {problem}")

    def refuse(self, bad: Bools, column: str, problem: str) -> None:
        """Raise for the first bad row, if any, showing its cell."""
        if bad.any():
            row = int(bad.argmax())
            cell = as_text(self.cells[column].slice(row, 1))[0].strip()
            name = quoted(column) if column.strip() else "the unnamed column"
            raise self.error(row, f"{name} is {quoted(cell) if cell else 'empty'}{problem}")

    def only(self, kept: Bools) -> "Table":
        """The rows that are marked."""
        return replace(
            self,
            cells=self.cells.filter(kept),
            numbers=None if self.numbers is None else self.numbers[kept],
            weight=None if self.weight is None else self.weight[kept],
        )


def headings(names: Sequence[object]) -> list[str]:
    """The names as distinct text, made so by spaces at the end.

    A blank name gains one too, and so does one that Polars would take for a pattern.
    """
    seen: dict[str, int] = {}
    found = []
    for name in tidy(pl.Series([str(name) for name in names], dtype=pl.String)):
        is_awkward = name in ("", "*") or (name.startswith("^") and name.endswith("$"))
        seen[name] = seen.get(name, is_awkward) + 1
        found.append(name + " " * (seen[name] - 1))
    return found


def empty_rows(table: Table) -> Bools:
    """Which rows hold nothing."""
    empty = np.ones(len(table), bool)
    for column in table.cells:
        if column.dtype != pl.String:
            empty &= column.is_null().to_numpy()
        # Only text that sorts before "!" can be blank, which is far quicker to test.
        elif column.has_nulls() or (column < "!").any():
            empty &= (column.str.strip_chars() == "").fill_null(True).to_numpy()
        else:
            empty[:] = False
        if not empty.any():
            break
    return empty


def without_empty_rows(table: Table) -> Table:
    """The rows that hold anything."""
    empty = empty_rows(table)
    return table.only(~empty) if empty.any() else table


def as_text(column: pl.Series) -> pl.Series:
    """The cells as text, with nothing for a missing one. A whole number has no decimal point."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(
            f"The column {quoted(column.name)} holds lists or other objects. Use a column of text or numbers."
        )
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    column = column.cast(pl.String)
    return column.fill_null("") if column.has_nulls() else column


def tidy(text: pl.Series, guarded: bool = False) -> pl.Series:
    """The text without surrounding spaces, with composed accents, and without any guard against formulas."""
    text = text.str.strip_chars().str.normalize("NFC")
    if guarded and text.str.starts_with("'").any():
        return pl.Series([unguard_formula(cell) for cell in text])
    return text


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
