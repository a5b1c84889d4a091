"""The files that a name or a pattern stands for."""

import glob
import os
import re
from pathlib import Path

from pairrank.errors import InputError
from pairrank.text import quoted


def find_files(name: str | os.PathLike[str]) -> list[Path]:
    """The file of this name or, where there is none, those that match it as a pattern, in order."""
    text = os.path.expanduser(name)  # noqa: PTH111 - Path's version fails on an unknown user.
    if os.path.isdir(text):  # noqa: PTH112 - Path's version fails on a name that is too long.
        raise InputError(
            f"{quoted(text)} is a folder. Give a file, or a pattern such as {quoted(Path(text, '*.csv'))}. "
            "For a study, read the output of `pairrank study export`."
        )
    if os.path.exists(text):  # noqa: PTH110
        return [Path(text)]
    if not re.search(r"[*?[]", text):
        raise InputError(f"There is no file {quoted(text)}. Check the path.")
    found = sorted(path for path in map(Path, glob.glob(text, recursive=True)) if path.is_file())  # noqa: PTH207
    if not found:
        raise InputError(f"No file matches {quoted(text)}. Check the path and the pattern.")
    return found
