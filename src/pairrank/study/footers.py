"""The lines below a hand-made table that are no rows of it: a total, a date or a note."""

import re

from pairrank.readers.table import Table

_WORDING = re.compile(
    r"(grand |sub)?totals?\s*($|:|=|\d|(number|of|judges|reviewers)\b)|(notes?|n\.?b\.?|source|key|legend)\s*:"
    r"|(last )?(updated|revised|edited|modified|printed|exported|generated)\s*(:|\d|(on|by|at|in)\b|\w+ \d)"
    r"|(prepared|compiled) by\b|as (of|at) \w*\s*\d|page \d|(strictly )?confidential\s*($|[-:,.\u2013\u2014])"
    r"|\d+ (judges|reviewers|members)\b|\*+\s*\w+ \w+ \w+",
    re.IGNORECASE,
)
_SMALL_WORD = re.compile(r"(?<!\S)([a-z]{4,}|by|to|of|the|and|for|is|are|not|all)[.,!?]?(?!\S)")
_ADDRESS_ALONE = re.compile(r"\S+@\S+|.*<\S+@\S+>")
_MOST_LINES = 10


def footer_start(table: Table, *, of_people: bool) -> int:
    """The position of the first row of the footer, or the number of rows if there is none.

    An item may have any name. So only in a table of people is a line told from a name by its words alone, or by being
    a sentence. Elsewhere it must have a footer's words and stand apart: below an empty row, or with fewer cells.
    """
    rows = [[cell for cell in cells if cell] or [""] for cells in table.cells.iter_rows()]
    lines = list(range(len(rows))) if table.numbers is None else table.numbers.tolist()
    last_gap = max((row for row in range(1, len(rows)) if lines[row] > lines[row - 1] + 1), default=len(rows))
    start = len(rows)
    while start > max(1, len(rows) - _MOST_LINES):
        cells = rows[start - 1]
        is_apart = start - 1 >= last_gap or len(cells) < len(rows[0])
        if _WORDING.match(cells[0]):
            is_footer = of_people or is_apart
        else:
            is_unlike = _is_sentence(cells[0]) and not _is_sentence(rows[0][0])
            is_footer = of_people and is_apart and is_unlike and len(cells) == 1
        if not is_footer or any(map(_ADDRESS_ALONE.fullmatch, cells)):
            break
        start -= 1
    return start


def _is_sentence(cell: str) -> bool:
    """Whether the cell is unlike a name, which may be long and have a remark in brackets."""
    words = re.sub(r"(?<=\S)\s*\([^()]*\)", "", cell)
    return ": " in words or (not words.islower() and len(_SMALL_WORD.findall(words)) > 1)
