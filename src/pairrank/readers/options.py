"""What the user says about how to read a source."""

from dataclasses import dataclass

from pairrank.checks import require_choice
from pairrank.text import from_argument

SHAPES = ("pairs", "sides", "matrix", "results", "rankings", "ratings")


@dataclass(frozen=True)
class Options:
    """The keywords of `read`."""

    columns: dict[str, str]
    """The column named for each role. An empty name says that no column has that role."""
    outcomes: dict[str, str]
    """The value given for `left_wins`, `right_wins` and `tie`."""
    shape: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @staticmethod
    def of(**keywords: object) -> "Options":
        """The options among these keywords that are not None."""
        given = {name: from_argument(str(value)) for name, value in keywords.items() if value is not None}
        shape, sheet, encoding = (given.pop(name, None) for name in ("shape", "sheet", "encoding"))
        if shape is not None:
            require_choice("shape", shape, SHAPES)
        outcomes = {name: given.pop(name) for name in list(given) if name in ("left_wins", "right_wins", "tie")}
        return Options(given, outcomes, shape, sheet, encoding)

    @property
    def named(self) -> dict[str, str]:
        """The roles that were given a column."""
        return {role: name for role, name in self.columns.items() if name}
