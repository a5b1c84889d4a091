"""Columns of text, aligned for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from pairrank.text import printable


def as_table(columns: Mapping[str, Sequence[Any]], text_columns: Sequence[str]) -> str:
    """Aligned columns: those named on the left, the others on the right. No label is cut short."""
    from rich.cells import cell_len

    padded = []
    for name, column in columns.items():
        cells = [name, *(printable(cell) for cell in column)]
        lengths = [cell_len(cell) for cell in cells]
        # One enormous label must not pad every other row.
        width = min(max(lengths), 100)
        spaces = [" " * (width - length) for length in lengths]
        ordered = zip(cells, spaces, strict=True) if name in text_columns else zip(spaces, cells, strict=True)
        header, *body = map("".join, ordered)
        padded.append([header, "-" * width, *body])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))
