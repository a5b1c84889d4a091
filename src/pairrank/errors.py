"""What pairrank raises, and what it warns of."""

import sys
import warnings
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """The votes or the options cannot be used. The message gives the cause and the remedy."""


class RankingWarning(UserWarning):
    """Something to know before relying on a result. `code` is for programs, `message` for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    def to_dict(self) -> dict[str, str]:
        """The warning as JSON output has it."""
        return {"code": self.code, "message": self.message}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RankingWarning) and self.args == other.args

    def __hash__(self) -> int:
        return hash(self.args)


def warn(found: Iterable[RankingWarning]) -> None:
    """Pass each warning to `warnings.warn`, pointing at the first caller outside pairrank."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pairrank."):
        frame, level = frame.f_back, level + 1
    for warning in found:
        warnings.warn(warning, stacklevel=level)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Choose one of: {', '.join(choices)}.")
