"""JSON: a record on each line, an array of records, or one object that holds the table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from pairrank.errors import InputError
from pairrank.readers.formats.frames import from_mapping, from_records
from pairrank.readers.formats.inspect_logs import inspect_records, is_inspect_log
from pairrank.readers.formats.streams import MAX_RECORD, Stream
from pairrank.readers.table import Request, Table
from pairrank.text import quoted

SUFFIXES = (".json", ".jsonl", ".ndjson")

_BETWEEN = re.compile(r"[\s,]*")
# Numbers stay as they were typed, since they may be labels.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name)


def is_json(start: bytes) -> bool:
    """Whether text that starts so is JSON."""
    return bool(re.match(rb'\s*(\[\s*[{\[\]]|\{\s*["}])', start))


def read_json(stream: Stream, text: Iterable[bytes], request: Request) -> Iterator[Table]:
    """The table, in parts. There is at least one."""
    batches = (batch for batch in _records(text) if batch[0])
    first = next(batches, None)
    if first is None:
        raise InputError("The JSON holds no records, so there are no votes to rank. Export it again.")
    second = next(batches, None)
    if second is None and len(first[0]) == 1 and (cells := _held_table(first[0][0], request)) is not None:
        kind = "Inspect's JSON" if is_inspect_log(first[0][0]) else "JSON"
        yield Table(cells, np.arange(1, cells.height + 1), "record", format=stream.described(kind))
        return
    keys: dict[str, None] = {}
    fields: list[str] = []
    for records, lines in chain([first], [second] if second else [], batches):
        sampled = not keys
        keys |= dict.fromkeys(chain.from_iterable(records))
        cells = from_records(records, list(keys), request, sampled)
        cells = cells.with_columns(pl.lit(None, pl.String).alias(name) for name in fields if name not in cells)
        fields = cells.columns[len(keys) :]
        yield Table(cells, np.array(lines), format=stream.described("JSON"))


def _held_table(whole: dict[str, Any], request: Request) -> pl.DataFrame | None:
    """The table in an Inspect log, `{"votes": [records]}`, `{column: [cells]}` or `{column: {row: cell}}`."""
    values = list(whole.values())
    lists = [each for each in values if isinstance(each, list) and each and all(isinstance(row, dict) for row in each)]
    is_known = request.guide(list(whole)) is not None
    if is_inspect_log(whole) or (len(lists) == 1 and not is_known):
        records = inspect_records(whole) if is_inspect_log(whole) else lists[0]
        return from_records(records, list(dict.fromkeys(chain.from_iterable(records))), request, sampled=True)
    if values and all(isinstance(each, list) for each in values):
        return from_mapping(whole, request)
    if all(isinstance(each, dict) for each in values):
        if not is_known:
            raise InputError(
                "The JSON is an object of objects, which could be rows or columns. Save it as a list of records."
            )
        if not request.fields(list(whole)):
            rows = dict.fromkeys(chain.from_iterable(values))
            return from_mapping({name: [column.get(row) for row in rows] for name, column in whole.items()}, request)
    return None


def _records(blocks: Iterable[bytes]) -> Iterator[tuple[list[dict[str, Any]], list[int]]]:
    """The objects that end in each block, and the lines on which they start."""
    text, line, in_array = "", 1, False
    for block in chain(filter(None, blocks), [b""]):
        text += block.decode()
        records, lines = [], []
        at = counted = 0
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", counted, at)
            counted = at
            if text[at] == "[]"[in_array]:
                in_array, at = not in_array, at + 1
                continue
            found = _object(text, at, line, last=not block)
            if found is None:
                break
            records.append(found[0])
            lines.append(line)
            at = found[1]
        line += text.count("\n", counted, at)
        text = text[at:]
        yield records, lines
    if in_array:
        raise InputError(f"Line {line}: the JSON ends before its array does. The file is cut short: export it again.")


def _object(text: str, at: int, line: int, last: bool) -> tuple[dict[str, Any], int] | None:
    """The object that starts here, and where it ends. None if it may go on in the next block."""
    if text[at] != "{":
        found = quoted(text[at : at + 100].splitlines()[0])
        raise InputError(f'Line {line}: {found} is not a record. Write each like {{"winner": "A", "loser": "B"}}.')
    try:
        return _DECODER.raw_decode(text, at)
    except RecursionError as error:
        raise InputError(f"Line {line}: the JSON is nested too deeply. Save it as flat records.") from error
    except json.JSONDecodeError as error:
        if not last and len(text) - at <= MAX_RECORD:
            return None
        if not last and len(text) - error.pos < MAX_RECORD // 2:
            raise InputError(
                f"Line {line}: a JSON value is longer than the limit of {MAX_RECORD >> 20} MB. "
                "Save it as a list of records, or with a record on each line."
            ) from error
        near = quoted(text[max(at, error.pos - 30) : error.pos + 30].strip())
        line += text[at : error.pos].rstrip().count("\n")
        raise InputError(
            f"Line {line}: the JSON is not valid near {near}. Correct it, or check that the file is not cut short."
        ) from error
