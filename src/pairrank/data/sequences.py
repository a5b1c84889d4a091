"""The aligned sequences in which callers give votes, checked."""

from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from pairrank.errors import InputError
from pairrank.numerics.arrays import Bools, Floats

MAX_VOTES = 10**15
"""Totals are kept as doubles, which count exactly up to about nine times this."""


def common_length(first: object, second: object, *optional: object) -> int:
    """The length of the sequences. The optional ones may be None."""
    lengths = []
    for values in (first, second, *(values for values in optional if values is not None)):
        if not isinstance(values, Sized) or getattr(values, "ndim", 1) == 0:
            raise InputError("Each argument must be a sequence or an array, with one entry for each row.")
        if isinstance(values, set | frozenset):
            raise InputError("A set has no order, so its entries cannot be matched to rows. Give a list or an array.")
        lengths.append(len(values))
    if len(set(lengths)) > 1:
        raise InputError(f"The sequences have different lengths, {lengths}. Give each one entry for each row.")
    return lengths[0]


def is_count(values: Floats) -> Bools:
    """Which values are whole numbers of votes."""
    return np.asarray((values >= 0) & (values <= MAX_VOTES) & (values == np.floor(values)))


def numbers(name: str, values: Any, is_valid: Callable[[Floats], Bools], remedy: str) -> Floats:
    """The argument of this name as numbers, all of which are valid."""
    try:
        found = np.asarray(values, np.float64).reshape(len(values))
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` is not a flat sequence of numbers. {remedy}") from error
    if not (valid := is_valid(found)).all():
        position = int(valid.argmin())
        raise InputError(f"`{name}` has {found[position]:g} at position {position}. {remedy}")
    return found
