"""Parquet, a slice at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.readers.table import Guide, Table, headings

_SLICE = 2**20


def read_parquet(content: Path | bytes, guide: Guide) -> Iterator[Table]:
    """The table, in parts. There is at least one. Columns that play no part are not loaded."""
    try:
        scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        own = scan.collect_schema().names()
        names = headings(own)
        used = set(guide(names) or names)
        rows = scan.select(pl.len()).collect().item()
        scan = scan.select(
            (pl.nth(place) if name in used else pl.lit(False)).alias(name) for place, name in enumerate(names)
        )
        for start in range(0, max(rows, 1), _SLICE):
            cells = scan.slice(start, _SLICE).collect()
            yield Table(cells, np.arange(start + 1, start + 1 + cells.height), "row", format="Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("The Parquet file is cut short or damaged. Copy or export it again.") from error
