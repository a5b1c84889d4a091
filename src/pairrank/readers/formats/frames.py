"""Data frames in memory, and Python's own columns and records, as tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.readers.table import Guide, Table, headings


def as_table(cells: pl.DataFrame, kind: str) -> Table:
    """Cells from Python, where rows count from 0."""
    return Table(cells, np.arange(cells.height), "row", format=kind)


def from_columns(columns: Mapping[Any, Any]) -> pl.DataFrame:
    """A frame of sequences, arrays or series."""
    if not all(hasattr(each, "__len__") and not isinstance(each, str) for each in columns.values()):
        raise InputError("A dictionary of columns needs a sequence or an array under each name.")
    if len(lengths := {len(column) for column in columns.values()}) != 1:
        raise InputError(f"The columns have the lengths {sorted(lengths)}. Give each one cell for each row.")
    return pl.DataFrame(dict(zip(headings(list(columns)), map(_series, columns.values()), strict=True)))


def _series(column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "biuf" and column.ndim == 1:
        return pl.Series(np.asarray(column), nan_to_null=True)
    if hasattr(column, "factorize"):
        try:
            # pandas marks every kind of missing cell with -1, which picks the None at the end.
            codes, values = column.factorize()
            return _series([*values.tolist(), None]).gather(codes)
        except TypeError:
            pass  # The cells are lists or the like, which are found out below.
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, list | dict | tuple | np.ndarray) for kind in kinds):
        return pl.Series([[]] * len(cells), dtype=pl.List(pl.Null))
    if kinds and all(issubclass(kind, int | np.integer) and kind is not bool for kind in kinds):
        integers = pl.Series(cells, dtype=pl.Int64, strict=False)
        if integers.null_count() == cells.count(None):
            return integers
    if kinds - {str}:
        cells = list(map(_text, cells))
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError as error:
        raise InputError("A cell holds half of a Unicode character. Export the data again as UTF-8.") from error


def _text(cell: object) -> str | None:
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def from_frame(frame: Any, guide: Guide) -> pl.DataFrame:
    """A Narwhals data frame as a Polars one. A pandas index that holds labels becomes the first column."""
    import narwhals as nw

    index = nw.maybe_get_index(frame)
    if index is None:
        return from_columns(frame.to_polars().to_dict())
    native = frame.to_native()
    levels = [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
    columns = [("" if name is None else name, level) for name, level in levels if name not in frame.columns]
    columns += native.items()
    names = headings([name for name, _ in columns])
    used = set(guide(names) or names)
    unread = pl.repeat(False, len(native), eager=True)
    return pl.DataFrame(
        {name: _series(column) if name in used else unread for name, (_, column) in zip(names, columns, strict=True)}
    )
