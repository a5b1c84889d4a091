"""What a judge can do. Each action checks and records in one transaction, and is safe to repeat."""

import hmac
import secrets
from dataclasses import dataclass
from http import HTTPStatus

from pairrank.errors import InputError
from pairrank.study.pairing import History, adaptive_pair, random_pair
from pairrank.study.state import OUTCOMES, Assignment, Item, Judge, Settings, State
from pairrank.study.study import Study, new_key

EXPIRY_SECONDS = 24 * 3600
MAX_COMMENT = 10_000
MAX_VISITORS = 5_000
VISITORS_PER_MINUTE = 300
SIDES = ("left", "right")

_RESTING_ANSWERS = 10

# A vote takes two actions. The bound keeps one link from filling the disk by undoing and skipping for ever.
_SPARE_ACTIONS = 500
_ACTIONS_PER_VOTE = 20


class Refusal(InputError):
    """A request that cannot be met. The message is for a judge's eyes, and names no item."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Side:
    """One document of a pair. The `seal` opens this document alone, so that its address holds no link."""

    item: Item
    seal: str
    kept: bool


@dataclass(frozen=True, kw_only=True)
class Turn:
    """All that a judge may know."""

    settings: Settings
    name: str
    closed: bool
    votes: int
    undoable: str | None
    """The assignment of the judge's latest vote, where that was their last answer."""
    assignment: str | None
    """None where the judge is done."""
    sides: dict[str, Side]


def unknown_link() -> Refusal:
    """One answer for every address that opens nothing, so that none tells of a link that exists."""
    return Refusal(
        HTTPStatus.NOT_FOUND,
        "This link opens nothing. Check that all of it was copied, or ask the chair for a new one.",
    )


def next_turn(study: Study, key: str) -> Turn:
    """The pair that the judge has yet to answer, handing out a new one if there is none."""
    while True:  # A new pair shows in the state of the next round, unless another tab has answered it by then.
        with study.writing() as state:
            judge = _judge(state, key)
            if state.closed or not _top_up(study, state, judge):
                return _turn(state, judge)


def vote(study: Study, key: str, assignment: str, winner: str, comment: str = "") -> None:
    """Record a vote. It is on the disk when this returns."""
    with study.writing() as state:
        pair = _own_pair(state, key, assignment)
        choices = [choice for choice in OUTCOMES if choice in SIDES or state.settings.ties]
        if winner not in choices:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"In this study, `winner` is one of: {', '.join(choices)}.")
        if pair.vote and pair.vote.winner == winner:
            return
        _require_open(state, pair.judge)
        _require_no_vote(pair)
        if pair not in pair.judge.waiting:
            raise Refusal(
                HTTPStatus.CONFLICT,
                "That pair was skipped, withdrawn or left too long, so this vote was not saved. "
                "Go on with the next pair.",
            )
        study.record("vote", assignment=assignment, winner=winner, **_text("comment", comment))


def undo(study: Study, key: str, assignment: str) -> None:
    """Take back the vote on a pair, which the judge then gets again."""
    with study.writing() as state:
        pair = _own_pair(state, key, assignment)
        if pair.vote:
            _require_open(state, pair.judge)
            study.record("undo", assignment=assignment)


def skip(study: Study, key: str, assignment: str, reason: str = "", conflict: str | None = None) -> None:
    """Pass over a pair. With a `conflict` on the left, the right or both, also bar that item for this judge."""
    with study.writing() as state:
        pair = _own_pair(state, key, assignment)
        items = {"left": {pair.left}, "right": {pair.right}, "both": {pair.left, pair.right}}
        if conflict is None:
            _require_no_vote(pair)
        elif conflict not in items:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"`side` is one of: {', '.join(items)}.")
        conflicts = items[conflict] - pair.judge.conflicts if conflict else set()
        if conflicts or pair in pair.judge.waiting:
            _require_open(state, pair.judge)
        if pair in pair.judge.waiting:
            study.record("skip", assignment=assignment, **_text("reason", reason))
        for item in sorted(conflicts):
            study.record("conflict", judge=pair.judge.number, item=item)


def invitation(study: Study, open_key: str, own_key: str = "") -> tuple[Settings, bool]:
    """What a visitor to the open link may know, and whether the key that they bring is a judge's."""
    with study.reading() as state:
        returning = _is_returning(state, open_key, own_key)
        if not returning:
            _require_open(state)
        return state.settings, returning


def join(study: Study, open_key: str, own_key: str = "") -> str:
    """Make a visitor to the open link a judge, unless they bring a judge's key. Returns their own key."""
    with study.writing() as state:
        if _is_returning(state, open_key, own_key):
            return own_key
        _require_open(state)
        if len(state.arrivals) >= MAX_VISITORS:
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                f"This link has let in its limit of {MAX_VISITORS:,} visitors. Ask the chair for your own link.",
            )
        latest = state.arrivals[-VISITORS_PER_MINUTE:]
        if len(latest) == VISITORS_PER_MINUTE and 0 <= study.clock() - latest[0] < 60:
            raise Refusal(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"This link lets in {VISITORS_PER_MINUTE:,} visitors a minute. Try again in a minute.",
            )
        taken, number, key = {judge.name for judge in state.judges}, len(state.arrivals) + 1, new_key()
        while f"visitor {number}" in taken:
            number += 1
        study.record("judge", name=f"visitor {number}", key=key, visitor=True)
    return key


def sealed_item(study: Study, assignment: str, side: str, seal: str) -> Item:
    """The item at a document's address, while its judge may still see it."""
    with study.reading() as state:
        pair = state.assignments.get(assignment)
        if pair is None or side not in SIDES or not same_key(seal, _seal(pair, side)):
            raise unknown_link()
        if state.closed or not state.allows(pair):
            raise Refusal(HTTPStatus.GONE, "This document is no longer yours to judge. Open your link again.")
        return state.items[pair.left if side == "left" else pair.right]


def same_key(given: str, key: str | None) -> bool:
    """Compare in a time that says nothing of the key."""
    return bool(key) and given.isascii() and hmac.compare_digest(given, key or "")


def _is_returning(state: State, open_key: str, own_key: str) -> bool:
    if not same_key(open_key, state.open_key):
        raise unknown_link()
    return own_key in state.by_key


def _top_up(study: Study, state: State, judge: Judge) -> bool:
    """Hand out a pair if the judge needs one. Returns whether one was."""
    # Expiry follows the judge's last action, so that a pair which an undo brought back is fresh again.
    since = study.clock() - EXPIRY_SECONDS
    if judge.waiting and (judge.last_active or 0) > since:
        return False
    if len(judge.voted) >= state.settings.votes_per_judge:
        return False
    _require_open(state, judge)
    history = History(
        barred=judge.conflicts,
        opponents=judge.opponents,
        skipped=[(pair.left, pair.right) for pair in judge.skipped(_RESTING_ANSWERS)],
        kept=_kept(judge) if state.settings.carry_over else None,
    )
    if state.settings.pairing == "random":
        chosen = random_pair(state.active(), history, study.rng)
    else:
        chosen = adaptive_pair(
            state.estimates(), state.pending(since), state.active(), history, state.settings.top, study.rng
        )
    if chosen is None:
        return False  # With nothing to replace it, even an old pair stays the judge's to answer.
    for pair in judge.waiting:
        study.record("expire", assignment=pair.id)
    kept = {"kept": history.kept} if history.kept in chosen else {}
    left, right = chosen
    study.record("assign", assignment=secrets.token_hex(8), judge=judge.number, left=left, right=right, **kept)
    return True


def _kept(judge: Judge) -> int | None:
    """The newer item of the pair just voted on, so that no item stays for more than two pairs."""
    pair = judge.last_vote()
    if pair is None:
        return None
    return pair.right if pair.kept == pair.left else pair.left


def _turn(state: State, judge: Judge) -> Turn:
    pair = judge.waiting[-1] if judge.waiting and not state.closed else None
    last = judge.last_vote()
    numbers = {"left": pair.left, "right": pair.right} if pair else {}
    return Turn(
        settings=state.settings,
        name=judge.name,
        closed=state.closed,
        votes=len(judge.voted),
        undoable=last.id if last and not state.closed else None,
        assignment=pair.id if pair else None,
        sides={
            side: Side(state.items[number], _seal(pair, side), number == pair.kept)
            for side, number in numbers.items()
            if pair
        },
    )


def _seal(pair: Assignment, side: str) -> str:
    return hmac.digest(pair.judge.key.encode(), f"{pair.id}/{side}".encode(), "sha256").hex()[:32]


def _judge(state: State, key: str) -> Judge:
    judge = state.by_key.get(key)
    if judge is None or judge.withdrawn:
        raise unknown_link()
    return judge


def _own_pair(state: State, key: str, assignment: str) -> Assignment:
    judge, pair = _judge(state, key), state.assignments.get(assignment)
    if pair is None or pair.judge is not judge:
        raise Refusal(HTTPStatus.NOT_FOUND, "You were given no such assignment. Ask for your next pair.")
    return pair


def _require_open(state: State, judge: Judge | None = None) -> None:
    if state.closed:
        raise Refusal(HTTPStatus.CONFLICT, "The chair has closed the voting, so nothing more can be saved.")
    most = _SPARE_ACTIONS + _ACTIONS_PER_VOTE * state.settings.votes_per_judge
    if judge and judge.actions >= most:
        raise Refusal(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"This link has reached its limit of {most:,} pairs, votes, skips and undos. Tell the chair.",
        )


def _require_no_vote(pair: Assignment) -> None:
    if pair.vote:
        raise Refusal(
            HTTPStatus.CONFLICT,
            "You had already voted on that pair, and that vote stands. To change it, undo it first.",
        )


def _text(name: str, text: str) -> dict[str, str]:
    """A judge's own words as a detail of an event, or no detail where there are none."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if len(text) > MAX_COMMENT:
        raise Refusal(
            HTTPStatus.BAD_REQUEST,
            f"The {name} has {len(text):,} characters, and the limit is {MAX_COMMENT:,}. Shorten it.",
        )
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise Refusal(
            HTTPStatus.BAD_REQUEST, f"The {name} holds a NUL or half a surrogate pair. Send it as plain text."
        )
    return {name: text} if text else {}
