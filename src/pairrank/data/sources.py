"""The type of whatever may be given as votes."""

import os
from collections.abc import Mapping, Sequence
from typing import IO, Any, Protocol

from numpy.typing import NDArray

from pairrank.data.comparisons import Comparisons


class Frame(Protocol):
    """A data frame of any library, eager or lazy."""

    @property
    def columns(self) -> Any: ...


Votes = (
    Comparisons | str | os.PathLike[str] | bytes | IO[Any] | Frame | Mapping[Any, Any] | Sequence[Any] | NDArray[Any]
)
