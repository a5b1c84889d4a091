"""How far each judge is, and how they go about it. This takes no fit, and so is always up to date."""

from statistics import median
from typing import Any

from pairrank.study.export import timestamp
from pairrank.study.state import Judge, State


def progress(state: State) -> dict[str, Any]:
    """The part of a study's status that needs no ranking."""
    settings, rows = state.settings, [_row(state, judge) for judge in state.judges]
    return {
        "title": settings.title,
        "question": settings.question,
        "closed": state.closed,
        "top": settings.top,
        "pairing": settings.pairing,
        "items": len(state.items) - len(state.withdrawn),
        "votes": sum(row["counted"] for row in rows),
        "votes_per_judge": settings.votes_per_judge,
        "judges": rows,
        "repairs": [{"time": timestamp(time), "cause": cause} for time, cause in state.repairs],
    }


def _row(state: State, judge: Judge) -> dict[str, Any]:
    """Ties and seconds are those of the votes that count, as in the export. A withdrawal takes skips away too."""
    votes = [(pair, pair.vote) for pair in judge.voted if pair.vote and state.allows(pair)]
    # A set, since a pair that was voted on, taken back and then skipped is among the answers twice.
    skips = {pair for pair in judge.skipped() if state.withdrawn.isdisjoint((pair.left, pair.right))}
    seconds = [max(vote.time - pair.time, 0.0) for pair, vote in votes]
    return {
        "judge": judge.name,
        "email": judge.email or None,
        "votes": len(judge.voted),
        "target": state.target(judge),
        "counted": len(votes),
        "ties": sum(vote.winner == "tie" for _, vote in votes),
        "skips": 0 if judge.withdrawn else len(skips),
        "median_seconds": round(median(seconds), 3) if seconds else None,
        "conflicts": sorted(state.items[item].name for item in judge.conflicts),
        "last_active": None if judge.last_active is None else timestamp(judge.last_active),
        "withdrawn": judge.withdrawn,
        "agreement": None,
        "flags": [],
    }
