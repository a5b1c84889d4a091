"""Benchmark results with a row for each answer."""

import numpy as np

from pairrank.data.responses import Responses, from_answers
from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.reading import Omissions, Reading, roles
from pairrank.readers.shapes.orders import combined, repeats
from pairrank.readers.table import Table
from pairrank.text import counted

MAX_ANSWERS = 10**9
"""Models times questions times trials: a place is kept for every answer, given or not."""

NOT_RIGHT_OR_WRONG = (
    ", where a result is 1 for right or 0 for wrong. To compare graded scores within each question, "
    f"use {option('shape', 'ratings')}."
)


def read_results(table: Table, columns: dict[str, str], omissions: Omissions) -> Reading:
    """Rows that each say whether a model answered a question correctly."""
    value, bad = cells.parse_truths(table.cells[columns["value"]])
    table.refuse(bad, columns["value"], NOT_RIGHT_OR_WRONG)
    table = omissions.leave_out(table, np.isnan(value), "with no result")
    value = value[~np.isnan(value)]
    models, (model,) = cells.labels(table, columns["item"])
    codes = {}
    for role in filter(columns.__contains__, ("benchmark", "question", "trial")):
        omissions.labels[f"{role}s"], (codes[role],) = cells.labels(table, columns[role])
    trial = codes.pop("trial", None)
    question = combined(*codes.values())
    column = question if trial is None else combined(question, trial)
    table.refuse(
        repeats(table, model, column),
        columns["question"],
        f" more than once for the same model. Name with {option('question')} the column that tells the rows apart, "
        "or number the repeats in a column called 'trial'.",
    )
    size = (len(models), int(column.max()) + 1)
    if size[0] * size[1] > MAX_ANSWERS:
        raise InputError(
            f"{counted(size[0], 'model')} by {counted(size[1], 'question')} is past the limit of "
            f"{MAX_ANSWERS:,} answers. Check {option('item')} and {option('question')}, or use a sample of the "
            "questions."
        )
    correct, attempted = np.zeros(size, bool), np.zeros(size, bool)
    correct[model, column], attempted[model, column] = value == 1, True
    of_column = np.zeros(size[1], np.int64)
    of_column[column] = question
    return described(from_answers(models, correct, attempted, of_column), roles(columns))


def described(results: Responses, details: str) -> Reading:
    """The reading of results, however they were laid out."""
    missing = int(results.attempted.size - np.count_nonzero(results.attempted))
    questions = counted(results.clusters, "question")
    meaning = f"{questions}, {counted(missing, 'answer')} missing; a right answer beats a wrong one"
    return Reading(results, "benchmark results", f"{details} ({meaning})")
