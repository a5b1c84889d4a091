"""The FILE argument and the options that say how to read it, for every command that takes votes."""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairrank.cli.console import say

if TYPE_CHECKING:
    from pairrank.comparisons import Comparisons

_COLUMNS = ("left", "right", "winner", "loser", "judge", "count")


@dataclass
class Source:
    """The input of a command."""

    file: str
    options: dict[str, Any]

    @property
    def paths(self) -> list[Path]:
        return [] if self.file == "-" else [Path(self.file)]

    @cached_property
    def _content(self) -> bytes:
        return sys.stdin.buffer.read() if self.file == "-" else Path(self.file).read_bytes()

    def load(self) -> "Comparisons":
        from pairrank.readers import read

        votes = read(self._content, **self.options)
        say(f"Read {len(votes):,} votes on {len(votes.items):,} items.")
        return votes

    def checksum(self) -> str:
        return hashlib.sha256(self._content).hexdigest()


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add FILE and the reading options to a command, which gets them as the one keyword `source`."""

    @wraps(command)
    def with_source(file: str, **given: Any) -> None:
        options = {name: given.pop(name) for name in _COLUMNS}
        command(source=Source(file, options), **given)

    for name in reversed(_COLUMNS):
        click.option(f"--{name}", metavar="COL", help=f"The {name} column.")(with_source)
    return click.argument("file")(with_source)
