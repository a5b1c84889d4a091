"""The extra header rows of the exports of Qualtrics and SurveyMonkey."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pairrank.readers.table import Table, as_text, headings, is_flat, without_empty_rows

_QUALTRICS = ("responseid", "startdate", "recordeddate")
_SURVEYMONKEY = ("respondentid", "collectorid")


def _plain(name: str) -> str:
    return name.lower().replace(" ", "").replace("_", "")


def is_survey_header(names: list[str]) -> bool:
    """Whether these are the headings of such an export."""
    present = set(map(_plain, names))
    return len(present.intersection(_QUALTRICS)) > 1 or present.issuperset(_SURVEYMONKEY)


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
    own = {_plain(name): name for name in names}
    if not own.keys() & {*_QUALTRICS, *_SURVEYMONKEY} or not len(table) or not all(map(is_flat, table.cells.dtypes)):
        return table
    top = {column.name: as_text(column.head(2)).str.strip_chars().to_list() for column in table.cells}
    captions = {name: cells[0] for name, cells in top.items()}
    for name in (own[known] for known in _QUALTRICS if known in own):
        has_ids = top[name][-1].startswith('{"ImportId"')
        if has_ids or _plain(captions[name]) == _plain(name):
            return replace(table.only(np.arange(len(table)) > has_ids), captions=captions)
    if not all(known in own and not captions[own[known]] for known in _SURVEYMONKEY):
        return table
    # SurveyMonkey heads only the first column of each question, and names each column's item in the row below.
    question, joined = "", []
    for name in names:
        question = question if not name.strip() or name.startswith("Unnamed: ") else name.strip()
        joined.append(f"{question} - {captions[name]}" if captions[name] not in ("", "Response") else question)
    table = replace(table, cells=table.cells.rename(dict(zip(names, headings(joined), strict=True))))
    return replace(table.only(np.arange(len(table)) > 0), captions={name: name for name in table.cells.columns})
