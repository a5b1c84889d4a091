"""NumPy's `.npy` and `.npz` files."""

import io
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.text import listed

_FAULTS = (ValueError, EOFError, OSError, MemoryError, OverflowError, SyntaxError, TypeError, RuntimeError)


def load_array(content: Path | bytes, name: str | None) -> NDArray[Any]:
    """The array of a file: from an archive the one of that name, or the only one of two or more dimensions."""
    try:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return loaded
            names = loaded.files
            arrays = [np.asarray(loaded[each]) for each in names if name in (None, each)]
    except (*_FAULTS, tokenize.TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            "The NumPy file is cut short or damaged, or holds pickled objects, which are never loaded. "
            "Save an array of numbers."
        ) from error
    if "format_version" in names:
        raise InputError(
            "This is a saved model, which holds no votes. Compare two of its items with `pairrank versus`, open it in "
            "Python with `pairrank.load`, or give the votes that it was fitted to."
        )
    grids = [array for array in arrays if array.ndim > 1]
    if len(grids) != 1:
        raise InputError(f"The file holds the arrays {listed(names, 20)}. Name the one to read with {option('sheet')}.")
    return grids[0]
