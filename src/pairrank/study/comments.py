"""What the judges wrote."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pairrank.study.state import State

_HIDDEN = "[a judge]"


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


@dataclass(frozen=True, order=True)
class Feedback:
    """A comment as it concerns one item of its pair. It names neither the judge nor the other item."""

    item: str
    comment: str
    shown_as: str
    """`A` or `B`, by which the comment may speak of the item."""
    result: str
    """`won`, `lost` or `tie`."""


def feedback(state: State) -> list[Feedback]:
    """The comments on the votes that count, by item. They are sorted by their words, so their order tells nothing.

    A judge's name or address within a comment is hidden, and so is each word of its writer's own name.
    """
    anyone = _any_of(text for judge in state.judges if judge.arrival is None for text in (judge.name, judge.email))
    found = []
    for pair, vote in state.counted():
        if pair.comment:
            own_words = re.findall(r"[^\W\d]+", pair.judge.name) if pair.judge.arrival is None else []
            text = _any_of(filter(str.istitle, own_words)).sub(_HIDDEN, anyone.sub(_HIDDEN, pair.comment))
            for side, letter, item in (("left", "A", pair.left), ("right", "B", pair.right)):
                result = {side: "won", "tie": "tie"}.get(vote.winner, "lost")
                found.append(Feedback(state.items[item].name, text, letter, result))
    return sorted(found)


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Matches these as whole words. A single letter or a number could be anything, and is left alone."""
    wanted = sorted({name for name in names if len(name) > 1 and not name.isdecimal()}, key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, wanted)) or '(?!)'})(?!\w)")
