"""What the judges wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

from pairrank.study.state import State


@dataclass(frozen=True)
class Comment:
    """A judge's words on a pair."""

    judge: str
    left: str
    right: str
    answer: str
    """`left`, `right`, `tie`, `skip`, or `none` where the pair has no answer."""
    text: str
    exclusion: str | None
    """Why the answer does not count, if it does not."""


def comments(state: State) -> Iterator[Comment]:
    """Every comment, the newest pair first."""
    for pair in reversed(state.assignments.values()):
        if pair.comment:
            answer = pair.vote.winner if pair.vote else "skip" if pair.skipped else "none"
            exclusion = state.exclusion(pair) or ("no vote stands" if answer == "none" else None)
            left, right = state.items[pair.left].name, state.items[pair.right].name
            yield Comment(pair.judge.name, left, right, answer, pair.comment, exclusion)
