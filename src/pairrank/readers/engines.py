"""Lazy frames of Polars, DuckDB, Dask and Spark: the engine counts equal rows, and only the totals come back."""

from collections.abc import Collection
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from pairrank.progress import announce
from pairrank.readers.cells import Table, headings

_TOTAL = "pairrank_total"


class Engine:
    """A lazy frame."""

    def __init__(self, frame: nw.LazyFrame[Any]) -> None:
        self._frame = frame
        own = frame.collect_schema().names()
        self._own = dict(zip(headings(own), own, strict=True))
        self.columns = list(self._own)

    def first_rows(self) -> Table:
        """Enough rows to tell a wide sheet's layout from."""
        return Table(self._collect(self._frame.head(1000), self.columns), None)

    def totals(self, columns: Collection[str]) -> Table:
        """The distinct rows of these columns, and how often each occurs."""
        kept = [name for name in self.columns if name in columns]
        # Plain names spare each engine's own rules for dots, spaces and capitals.
        keys = [f"c{position}" for position in range(len(kept))]
        frame = self._frame.select(nw.col(self._own[name]).alias(key) for name, key in zip(kept, keys, strict=True))
        announce("Counting equal rows")
        totals = self._collect(frame.group_by(keys).agg(nw.len().alias(_TOTAL)), [*kept, _TOTAL])
        weight = totals[_TOTAL].to_numpy().astype(np.int64)
        return Table(totals.drop(_TOTAL), None, weight=weight, format="a lazy frame")

    @staticmethod
    def _collect(frame: nw.LazyFrame[Any], names: list[str]) -> pl.DataFrame:
        settings = {"engine": "streaming"} if frame.implementation.is_polars() else {}
        cells: pl.DataFrame = frame.collect(backend="polars", **settings).to_native()
        cells.columns = names
        return cells
