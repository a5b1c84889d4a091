"""Where a study stands: what `pairrank study status` prints, and what the dashboard shows."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from pairrank.assess.intervals.intervals import intervals
from pairrank.assess.judges.panel import judges
from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.results.ranking import Ranking
from pairrank.study.export import as_comparisons, timestamp, vote_table
from pairrank.study.state import State
from pairrank.study.study import Study
from pairrank.text import counted, listed


@dataclass(frozen=True)
class Snapshot:
    """A copy of what the results need, so that working them out holds up no judge."""

    progress: dict[str, Any]
    items: list[str]
    votes: pl.DataFrame

    @staticmethod
    def of(study: Study) -> "Snapshot":
        with study.reading() as state:
            items = [item.name for item in state.items if item.number not in state.withdrawn]
            votes = vote_table(state)
            return Snapshot(_progress(state, len(items), votes), items, votes)

    @cached_property
    def comparisons(self) -> Comparisons:
        votes = as_comparisons(self.votes)
        unseen = sorted(set(self.items) - set(votes.items.tolist()))
        message = f"The ranking lacks {counted(len(unseen), 'item')} without a vote: {listed(unseen, 20)}."
        return votes.with_warnings(RankingWarning("no-votes", message)) if unseen else votes

    def drawable_top(self) -> int | None:
        """The size of the short list, once more items than that are connected by votes."""
        top: int | None = self.progress["top"]
        return top if top and top < np.count_nonzero(self.comparisons.pairs.groups == 0) else None

    @cached_property
    def ranking(self) -> Ranking | None:
        """The ranking with its intervals. None before the first vote."""
        return None if self.votes.is_empty() else intervals(self.comparisons, top=self.drawable_top())

    @cached_property
    def status(self) -> dict[str, Any]:
        """What `pairrank study status --format json` prints."""
        ranking = None
        panel: dict[str, Any] = {"split_half": None, "ssr": None, "camps": 1, "judges": []}
        if self.ranking is not None:
            ranking, panel = self.ranking.to_dict(), judges(self.comparisons).to_dict()
        assessed = {row["judge"]: {name: row[name] for name in ("agreement", "flags")} for row in panel["judges"]}
        rows = ranking["items"] if ranking else []
        unranked = sorted(set(self.items) - {row["item"] for row in rows})
        top = self.progress["top"]
        return self.progress | {
            "judges": [
                row | assessed.get(row["judge"], {"agreement": None, "flags": []}) for row in self.progress["judges"]
            ],
            **{name: panel[name] for name in ("split_half", "ssr", "camps")},
            "outlook": outlook(rows, len(unranked), top),
            "short_list": [row["item"] for row in rows if "p_top" in row and row["group"] == 1 and row["rank"] <= top],
            "unranked": unranked,
            "ranking": ranking,
        }


def outlook(rows: list[dict[str, Any]], unranked: int, top: int | None) -> dict[str, Any]:
    """Whether more votes are likely to change the result, given the rows of its ranking with intervals.

    Each item of the short list belongs there with probability `p_top`, so the sum of `1 - p_top` over the
    list is the number of places that are expected to change hands once the true order is known.
    """
    changes = None
    if not rows:
        settled, message = False, "There are no votes yet."
    elif unranked:
        settled, message = False, f"It is too early to say: no votes yet for {counted(unranked, 'item')}."
    elif rows[-1]["group"] > 1:
        settled, message = False, "It is too early to say: the votes do not yet connect all the items."
    elif top is None:
        places = int(np.median([row["rank_high"] - row["rank_low"] + 1 for row in rows]))
        settled = places == 1
        message = (
            f"More votes are {'unlikely to change much of' if settled else 'likely to change'} the order. "
            f"A typical item's rank is known to within a range of {counted(places, 'place')}."
        )
    elif top >= len(rows):
        settled, message, changes = True, "The short list has room for every item that is left.", 0.0
    else:
        changes = sum(1 - row["p_top"] for row in rows[:top])
        settled = changes < 0.5
        borderline = sum(row["verdict"] == "borderline" for row in rows)
        message = (
            f"More votes are {'unlikely' if settled else 'likely'} to change the short list. With the true "
            f"order known, about {changes:.1f} of its {counted(top, 'place')} would change hands. "
            f"{counted(borderline, 'item')} {'is' if borderline == 1 else 'are'} borderline."
        )
    return {"settled": settled, "expected_changes": changes, "message": message}


def _progress(state: State, items: int, votes: pl.DataFrame) -> dict[str, Any]:
    settings, counts = state.settings, Counter(votes["judge"])
    return {
        "title": settings.title,
        "question": settings.question,
        "closed": state.closed,
        "top": settings.top,
        "pairing": settings.pairing,
        "items": items,
        "votes": len(votes),
        "votes_per_judge": settings.votes_per_judge,
        "judges": [
            {
                "judge": judge.name,
                "votes": len(judge.voted),
                "counted": counts[judge.name],
                "skips": len(judge.skipped()),
                "conflicts": sorted(state.items[item].name for item in judge.conflicts),
                "last_active": None if judge.last_active is None else timestamp(judge.last_active),
                "withdrawn": judge.withdrawn,
            }
            for judge in state.judges
        ],
    }
