"""What the values in a winner column mean: an item's name, a side, or a tie."""

import re
import unicodedata

import numpy as np

from pairrank.data.labels import positions
from pairrank.errors import InputError
from pairrank.numerics.arrays import Bools, Ints, Labels
from pairrank.options import option
from pairrank.readers.detect import names
from pairrank.readers.table import Table
from pairrank.text import listed, quoted

UNKNOWN = 2

_TIES = "tie tied draw drawn equal same both neither tiebothbad bothbad bothgood tiebothgood nopreference ="
_MEANINGS = {"left_wins": 1, "right_wins": -1, "tie": 0}
_REMEDY = f"say what the values mean with {option('left_wins')}, {option('right_wins')} and {option('tie')}"


def word(value: object) -> str:
    """The value in one spelling: `Model A` as `modela`, `1.0` and `TRUE` as `1`."""
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold().replace("\u2212", "-")
    if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", text):
        return f"{float(text.replace(',', '.')):z.15g}"
    if re.search(r"[<>=]|\d\W+\d", text):
        return text.replace(" ", "")
    return {"true": "1", "false": "0"}.get(text) or names.key(text) or text


def read_outcomes(
    table: Table,
    columns: dict[str, str],
    given: dict[str, str],
    winner: tuple[Labels, Ints],
    sides: tuple[Labels, Ints, Ints],
) -> tuple[Ints, str]:
    """Each row's outcome, and in a few words how the values were understood.

    `winner` holds the column's distinct values and each row's position among them; `sides` the same for items.
    """
    (values, value), (items, left, right) = winner, sides
    words = [word(each) for each in values.tolist()]
    told = _told(given)
    ties = dict.fromkeys(_TIES.split(), 0)
    by_name = None
    if not given.keys() - {"tie"}:
        item = positions(items, values.tolist())
        if (item >= 0).any():
            by_name = (item[value] == left).astype(np.int8) - (item[value] == right) * (left != right)
            is_tie = np.array([each in ties or each in told for each in words])
            fits = (by_name != 0) | (is_tie & (item < 0))[value]
            if fits.all():
                return by_name.astype(np.int8), "the winner by name"
        vocabulary = ties | _side_words(table, columns, set(words)) | told
    else:
        vocabulary = ties | {"0.5": 0} | told

    meaning = np.array([vocabulary.get(each, UNKNOWN) for each in words], np.int8)
    outcome = meaning[value]
    if by_name is not None:
        _require_one_reading(table, columns["winner"], by_name != 0, fits, outcome != UNKNOWN)
    if (meaning == UNKNOWN).any():
        if not given and set(words) - ties.keys() <= {"0", "1", "2", "-1"}:
            raise InputError(
                f"The column {quoted(columns['winner'])} holds {listed(values)}, and tools disagree on which of "
                f"these means that {quoted(columns['left'])} won. Say so with {option('left_wins')} "
                f"{option('right_wins')}, "
                f"and {option('tie')} if there are ties."
            )
        problem = f", which is neither of the row's items, a side nor a tie. Correct it, or {_REMEDY}."
        if any(re.fullmatch(r"\d+[-:\u2013]\d+", each) for each in words):
            problem += (
                f" For goals, name a column of each side's with {option('left_score')} and {option('right_score')}."
            )
        table.refuse(outcome == UNKNOWN, columns["winner"], problem)
    verbs = {1: "for the left", -1: "for the right", 0: "for a tie"}
    parts = [f"{listed(values[meaning == code])} {verb}" for code, verb in verbs.items() if code in meaning]
    return outcome, "; ".join(parts)


def _told(given: dict[str, str]) -> dict[str, int]:
    told = {word(value): _MEANINGS[option] for option, value in given.items()}
    if len(told) < len(given):
        raise InputError(f"{' and '.join(map(option, given))} must each have a different value.")
    return told


def _require_one_reading(table: Table, column: str, named: Bools, fits: Bools, known: Bools) -> None:
    """Refuse values that are names in some rows and not in all."""
    if not known.all() and fits.sum() >= known.sum():
        problem = f", which is neither of the row's items nor a tie. Correct it, or name the tie with {option('tie')}."
        table.refuse(~fits & ~known, column, problem)
        table.refuse(~fits, column, ", where other rows name the winning item. Write the item's name here too.")
    problem = f", which could be the item of that name or a side or tie. Rename the item, or {_REMEDY}."
    table.refuse(named & known, column, problem)


def _side_words(table: Table, columns: dict[str, str], present: set[str]) -> dict[str, int]:
    """The words for each side, which depend on what the columns are called."""
    left, right = columns["left"], columns["right"]
    first, second = names.markers(left, right) or ("", "")
    for side, marker, sign in ((left, first, 1), (right, second, -1)):
        if names.key(columns["winner"]) in names.says_who_won(side, marker or names.key(side)):
            return {"1": sign, "yes": sign, "0": -sign, "no": -sign, "0.5": 0}

    pairs = [("left", "right"), ("l", "r"), ("first", "second")]
    if "home" in (first, second):
        home = [("h", "a"), ("home", "away"), ("homewin", "awaywin")] + [("1", "2")] * ("x" in present)
        pairs += home if first == "home" else [pair[::-1] for pair in home]
    else:
        letters = [("a", "b"), ("modela", "modelb"), ("a>b", "b>a")]
        pairs += [pair[::-1] for pair in letters] if first in ("b", "2", "right", "second") else letters
    if names.key(right) == "opponent":
        pairs += [("w", "l"), ("win", "loss"), ("won", "lost")]
    if first == "white":
        pairs.append(("1-0", "0-1"))
    # A score is the left's, unless the file puts the away side first: then it could be either's.
    order = table.cells.columns.index
    if "0.5" in present and not (first == "home" and order(right) < order(left)):
        pairs.append(("1", "0"))
    if first and not (first.isdigit() and "0" in present):
        pairs += [(first, second), (f"{first}wins", f"{second}wins")]
    pairs.append((word(left), word(right)))

    vocabulary = dict.fromkeys(["0.5", "a=b", "1/2-1/2"], 0)
    if "home" in (first, second) or names.key(right) == "opponent":
        vocabulary |= {"d": 0, "x": 0}
    for for_left, for_right in pairs:
        vocabulary |= {for_left: 1, for_right: -1}
    return vocabulary
