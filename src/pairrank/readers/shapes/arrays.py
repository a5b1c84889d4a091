"""Arrays of numbers without labels. Positions from 0 are the labels."""

from typing import Any

import numpy as np

from pairrank.data.responses import as_answers, from_answers
from pairrank.data.sequences import is_count
from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.cells import NOT_A_COUNT
from pairrank.readers.reading import Omissions, Reading
from pairrank.readers.shapes.grids import read_grid
from pairrank.readers.shapes.results import described


def read_array(array: Any, shape: str | None, omissions: Omissions) -> Reading:
    """Benchmark results or a win matrix; on request, judges' rankings or ratings."""
    shape = shape or _evident_shape(array)
    if shape == "results":
        correct, attempted, question = as_answers(array)
        attempted = np.ones(correct.shape, bool) if attempted is None else attempted
        return described(from_answers(np.arange(len(array)), correct, attempted, question), "a row for each model")
    if array.ndim != 2 or array.dtype.kind not in "biuf" or (shape == "matrix" and len(array) != array.shape[1]):
        wanted = "a square of numbers" if shape == "matrix" else "judges x items, of numbers"
        raise InputError(f"The array is {array.shape} of {array.dtype}. For {shape}, give {wanted}.")
    values = np.ma.filled(array.astype(np.float64), np.nan)
    bad, problem = np.isinf(values), ". Use finite numbers, with NaN where there is none."
    if shape == "matrix":
        counted = is_count(values)
        bad, problem = ~counted & ~np.isnan(values) & ~np.eye(len(values), dtype=bool), NOT_A_COUNT
        values = np.where(counted | bad, values, np.nan)
    if bad.any():
        place = np.argwhere(bad)[0].tolist()
        raise InputError(f"The array has {values[tuple(place)]:g} at {place}{problem}")
    rows, columns = map(np.arange, values.shape)
    details = "a row for each " + ("item" if shape == "matrix" else "judge")
    return read_grid(shape, rows, columns, values, details, omissions)


def _evident_shape(array: Any) -> str:
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        return "results"
    values = np.ma.filled(array, 0)
    binary = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
    hollow = len(values) == values.shape[1] and not np.nan_to_num(values.diagonal()).any()
    paired = binary and len(values) > 2 and values.shape[1] == 2 and (values.sum(axis=1) == 1).all()
    if binary == hollow or paired:
        raise InputError(
            f"Cannot tell what the array of shape {array.shape} holds. Give {option('shape', 'results')} (models x "
            "questions), "
            "matrix (row beats column), rankings or ratings (judges x items), or pairs (winner, loser)."
        )
    return "results" if binary else "matrix"
