"""How far each judge is, and how they go about it. This takes no fit, and so is always up to date."""

from statistics import median
from typing import Any

from pairrank.study.export import timestamp
from pairrank.study.state import Judge, State

FLAGS = {
    "many-ties": "they call two pairs in three a tie or more, and at least twice as many as the other judges",
    "hasty": "they take under a quarter of the time that the typical judge takes for a vote",
}
FEWEST_VOTES = 5
"""Before a judge has cast so many votes, neither of those flags is raised."""


def progress(state: State) -> dict[str, Any]:
    """The part of a study's status that needs no ranking."""
    settings, rows = state.settings, [_row(state, judge) for judge in state.judges]
    _flag([row for row in rows if row["votes"] and not row["withdrawn"]])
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
    }


def _row(state: State, judge: Judge) -> dict[str, Any]:
    votes = [(pair, pair.vote) for pair in judge.voted if pair.vote]
    seconds = [max(vote.time - pair.time, 0.0) for pair, vote in votes]
    return {
        "judge": judge.name,
        "email": judge.email or None,
        "votes": len(votes),
        "target": state.target(judge),
        "counted": sum(map(state.allows, judge.voted)),
        "ties": sum(vote.winner == "tie" for _, vote in votes),
        "skips": len(judge.skipped()),
        "median_seconds": round(median(seconds), 3) if seconds else None,
        "conflicts": sorted(state.items[item].name for item in judge.conflicts),
        "last_active": None if judge.last_active is None else timestamp(judge.last_active),
        "withdrawn": judge.withdrawn,
        "agreement": None,
        "flags": [],
    }


def _flag(rows: list[dict[str, Any]]) -> None:
    """Both flags hold a judge against the others, since items differ in how alike they are and how long they take."""
    votes, ties = (sum(row[name] for row in rows) for name in ("votes", "ties"))
    # The upper median, so that of two judges the slower one is typical.
    typical = sorted(row["median_seconds"] for row in rows)[len(rows) // 2] if rows else 0.0
    for row in rows:
        others = (ties - row["ties"]) / max(votes - row["votes"], 1)
        if row["votes"] >= FEWEST_VOTES:
            row["flags"] += ["many-ties"] * (row["ties"] / row["votes"] >= max(2 / 3, 2 * others))
            row["flags"] += ["hasty"] * (row["median_seconds"] < typical / 4)
