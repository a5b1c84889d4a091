"""Whatever `read` is given, sent to the reader of its format."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.formats import frames
from pairrank.readers.formats.files import open_file
from pairrank.readers.formats.paths import find_files
from pairrank.readers.formats.preflib import Orders
from pairrank.readers.formats.streams import Stream
from pairrank.readers.options import Options
from pairrank.readers.parts import read_engine, read_parts, used_columns
from pairrank.readers.reading import Omissions, Reading
from pairrank.readers.shapes import arrays
from pairrank.readers.shapes.orders import from_voters
from pairrank.readers.table import FILE_SHIFT, Guide, Request, Table
from pairrank.text import counted, quoted


def read_source(source: Any, options: Options) -> tuple[Comparisons, str]:
    """The votes, and a few lines on how they were read."""
    omissions = Omissions()
    if hasattr(source, "read") and not hasattr(source, "columns"):
        source = source.read()
        if isinstance(source, str):
            source, options = source.encode(errors="replace"), replace(options, encoding="utf_8")
    if isinstance(source, bytes):
        reading, kind = _read_file(source, options, omissions)
    elif isinstance(source, str | os.PathLike):
        files = find_files(source)
        if len(files) == 1:
            reading, kind = _read_file(files[0], options, omissions)
        else:
            reading, kind = read_parts(_parts_of_all(files, options, omissions), options, omissions)
            kind = f"{counted(len(files), 'file')} of {kind}"
    else:
        reading, kind = _read_object(source, options, omissions)
    reading = omissions.added_to(reading)
    return reading.votes, _summary(reading, kind, omissions)


def _summary(reading: Reading, kind: str, omissions: Omissions) -> str:
    votes = reading.votes
    judges = "" if votes.judges is None else f" by {counted(len(votes.judges), 'judge')}"
    skipped = f", leaving out {counted(omissions.rows, 'row')}" if omissions.rows else ""
    return (
        f"Read {counted(len(votes), 'vote')} on {counted(len(votes.items), 'item')}{judges} from {kind}{skipped}.\n"
        f"Shape: {reading.shape}: {reading.details}."
    )


def _read_file(file: Path | bytes, options: Options, omissions: Omissions) -> tuple[Reading, str]:
    content = _open(file, options, omissions)
    return content if isinstance(content, tuple) else read_parts(content, options, omissions)


def _parts_of_all(files: list[Path], options: Options, omissions: Omissions) -> Iterator[Table]:
    names = tuple(map(str, files))
    for position, file in enumerate(files):
        try:
            content = _open(file, options, omissions)
            if isinstance(content, tuple):
                raise InputError("Only tables can be read together. Give this file on its own.")
            for part in content:
                assert part.numbers is not None
                yield replace(part, numbers=part.numbers + (position << FILE_SHIFT), files=names)
        except InputError as error:
            raise InputError(f"In {quoted(file)}: {error.template}") from error


def _open(file: Path | bytes, options: Options, omissions: Omissions) -> Iterator[Table] | tuple[Reading, str]:
    """A table's parts or, for a format that is no table, its votes."""
    stream = Stream(file)
    content = open_file(stream, Request(partial(used_columns, options), options.sheet, options.encoding))
    if isinstance(content, Orders):
        _require_plain(options, "a PrefLib file", ["rankings"])
        details = "an order for each voter (an item left out is not compared)"
        return Reading(from_voters(content, omissions), "rankings", details), stream.described("a PrefLib file")
    return _from_array(content, options, omissions) if isinstance(content, np.ndarray) else content


def _require_plain(options: Options, what: str, shapes: list[str]) -> None:
    """Refuse the options that a source without columns has no use for."""
    unused = [option(name) for name in (*options.named, *options.outcomes)]
    if options.shape not in (None, *shapes):
        unused.append(option("shape", options.shape))
    if unused:
        raise InputError(f"{unused[0]} does not apply to {what}. Leave it out.")


def _from_array(array: Any, options: Options, omissions: Omissions) -> Iterator[Table] | tuple[Reading, str]:
    if array.dtype.names and array.ndim == 1:
        columns = {name: array[name] for name in array.dtype.names}
    elif array.ndim == 2 and (options.shape in ("pairs", "sides") or array.dtype.kind in "OU"):
        names = ["left", "right", "winner"] if options.shape == "sides" else ["winner", "loser"]
        if array.shape[1] != len(names):
            raise InputError(
                f"The rows have {counted(array.shape[1], 'cell')}. Give (winner, loser), or (left, right, outcome) "
                f"with {option('shape', 'sides')}, or a data frame with named columns."
            )
        columns = dict(zip(names, array.T, strict=True))
    else:
        _require_plain(options, "an array", ["matrix", "results", "rankings", "ratings"])
        return arrays.read_array(array, options.shape, omissions), "an array"
    return iter([frames.as_table(frames.from_columns(columns), "an array")])


def _read_object(source: Any, options: Options, omissions: Omissions) -> tuple[Reading, str]:
    guide: Guide = partial(used_columns, options)
    if isinstance(source, list | tuple) and source and all(isinstance(row, Mapping) for row in source):
        source = {name: [row.get(name) for row in source] for name in dict.fromkeys(chain.from_iterable(source))}
    if isinstance(source, list) and all(isinstance(row, tuple) and len(row) == 2 for row in source):
        options = replace(options, shape=options.shape or "pairs")
    if isinstance(source, list | tuple | np.ndarray):
        content = _from_array(_as_array(source), options, omissions)
        return content if isinstance(content, tuple) else read_parts(content, options, omissions)
    if isinstance(source, Mapping):
        cells = frames.from_columns(source)
    elif isinstance(source, pl.DataFrame):
        cells = frames.from_columns(source.to_dict())
    else:
        import narwhals as nw

        from pairrank.readers.formats.engines import Engine

        try:
            frame = nw.from_native(source, pass_through=True)
        except nw.exceptions.DuplicateError as error:
            raise InputError("Two of the frame's columns have one name. Rename or remove one.") from error
        if isinstance(frame, nw.LazyFrame):
            return read_engine(Engine(frame), options, omissions)
        if not isinstance(frame, nw.DataFrame):
            raise InputError(f"Cannot read votes from {type(source).__name__}. Give a path, a data frame or an array.")
        cells = frames.from_frame(frame, guide)
    return read_parts(iter([frames.as_table(cells, "a data frame")]), options, omissions)


def _as_array(rows: Any) -> Any:
    if not isinstance(rows, np.ndarray):
        try:
            array = np.array(rows)
        except ValueError as error:
            raise InputError("The rows differ in length. Give each the same number of cells.") from error
        rows = array if array.dtype.kind in "biuf" else np.array(rows, object)
    if not rows.size:
        raise InputError("There are no votes to rank: the array is empty.")
    return rows.view(np.ndarray) if isinstance(rows, np.matrix) else rows
