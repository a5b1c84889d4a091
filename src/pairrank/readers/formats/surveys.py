"""The extra header rows of the exports of Qualtrics and SurveyMonkey."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pairrank.readers.table import Table, as_text, headings, is_flat, without_empty_rows

_QUALTRICS = ("ResponseId", "ResponseID", "StartDate", "RecordedDate")
_SURVEYMONKEY = (("Respondent ID", "Collector ID"), ("RespondentID", "CollectorID"), ("respondent_id", "collector_id"))


def is_survey_header(names: list[str]) -> bool:
    """Whether these are the headings of such an export."""
    present = set(names)
    return len(present.intersection(_QUALTRICS)) > 1 or any(map(present.issuperset, _SURVEYMONKEY))


def without_extra_headers(parts: Iterable[Table]) -> Iterator[Table]:
    """One source's parts, with what any extra header rows say moved into the headings and the captions."""
    parts = iter(parts)
    first = _merged(without_empty_rows(next(parts)))
    names, captions = first.cells.columns, first.captions
    yield first
    del first
    for part in map(without_empty_rows, parts):
        if captions and part.cells.width == len(names):
            part = replace(part, cells=part.cells.rename(dict(zip(part.cells.columns, names, strict=True))))
        yield part


def _merged(table: Table) -> Table:
    names = table.cells.columns
    known = [name for name in (*_QUALTRICS, *(pair[0] for pair in _SURVEYMONKEY)) if name in names]
    if not known or table.numbers is None or not len(table) or not all(map(is_flat, table.cells.dtypes)):
        return table
    top = {column.name: as_text(column.head(2)).str.strip_chars().to_list() for column in table.cells}
    captions = {name: cells[0] for name, cells in top.items()}
    has_ids = top[known[0]][-1].startswith('{"ImportId"')
    if known[0] in _QUALTRICS and (has_ids or captions[known[0]].replace(" ", "").lower() == known[0].lower()):
        return replace(table.only(np.arange(len(table)) > has_ids), captions=captions)
    if known[0] in _QUALTRICS or not is_survey_header(names) or captions[known[0]]:
        return table
    # SurveyMonkey heads only the first column of each question, and names each column's item in the row below.
    question, joined = "", []
    for name in names:
        question = question if not name.strip() or name.startswith("Unnamed: ") else name.strip()
        joined.append(f"{question} - {captions[name]}" if captions[name] not in ("", "Response") else question)
    table = replace(table, cells=table.cells.rename(dict(zip(names, headings(joined), strict=True))))
    return replace(table.only(np.arange(len(table)) > 0), captions={name: name for name in table.cells.columns})
