"""A panel in the words and tables that people read, for the terminal and the report alike."""

from typing import Any

import polars as pl

from pairrank.assess.judges.panel import Panel
from pairrank.text import counted, printable

FLAGS = {
    "random": "their votes look more like coin tosses than like the other judges'",
    "contrary": "they prefer what the other judges rank lower, beyond chance",
    "one-sided": "they pick one side, whatever is shown there",
    "many-ties": "they call at least two pairs in three a tie, and at least twice as many as the other judges do",
    "hasty": "they take under a quarter of the time that the typical judge takes for a vote",
}

_REVERSED = -0.6
_BEYOND_CHANCE = 1.645

_CELLS = {
    "votes": ("Votes", ","),
    "agreement": ("Agreement", ".0%"),
    "infit": ("Infit", ".2f"),
    "side_bias": ("Leans left", "+z.0%"),
    "median_seconds": ("Median seconds", ".1f"),
}


def judge_columns(frame: pl.DataFrame, camps: int) -> dict[str, list[str]]:
    """These rows of a panel's frame, without the columns that say nothing."""
    columns = {"Judge": [printable(judge) for judge in frame["judge"]]}
    # Beside the names, where a narrow screen shows them.
    if any(flags := [", ".join(raised) for raised in frame["flags"].to_list()]):
        columns["Flags"] = flags
    for name, (heading, shown) in _CELLS.items():
        if frame[name].null_count() < len(frame):
            columns[heading] = ["" if value is None else format(value, shown) for value in frame[name]]
    if camps > 1:
        columns["Camp"] = [str(camp) for camp in frame["camp"]]
    return columns


def panel_summary(panel: Panel) -> list[str]:
    """Sentences on reliability, flags and camps."""
    halves = "" if panel.split_half is None else f" Split-half reliability by judge is {panel.split_half:z.2f}."
    reliability = f"The reliability of the ranking is {panel.ssr:.2f}.{halves}"
    return [reliability, *flag_lines(panel), *camp_lines(panel)]


def flag_lines(panel: Panel) -> list[str]:
    """How many judges have each flag, and what it means."""
    raised = [flag for flags in panel.to_frame()["flags"].to_list() for flag in flags]
    return [
        f"{counted(raised.count(flag), 'judge')} flagged {flag}: {FLAGS[flag]}." for flag in FLAGS if flag in raised
    ] or ["No judge is flagged." if panel.camps == 1 else "No judge stands out from their own camp."]


def camp_lines(panel: Panel) -> list[str]:
    """How the judges split, and then which camps reverse the largest."""
    if panel.tastes is None:
        return ["Camps were not looked for."]
    if panel.camps == 1:
        return ["The votes show no split into camps."]
    *larger, smallest = (f"{len(panel.to_frame().filter(camp=camp + 1)):,}" for camp in range(panel.camps))
    return [f"The judges split into {panel.camps} camps, of {', '.join(larger)} and {smallest}.", *reversals(panel)]


def reversals(panel: Panel) -> list[str]:
    """A sentence for each camp whose scores run against those of the largest, strongly and beyond chance."""
    lines, scores = [], [one.to_frame().filter(group=1) for one in panel.camp_rankings]
    for camp, own in enumerate(scores[1:], 2):
        both = scores[0].join(own, "item")
        correlation = both.select(pl.corr("score", "score_right")).item() if len(both) > 2 else 0.0
        # Among unrelated orders of `n` items, the correlation has a variance of 1 / (n - 1).
        if correlation <= _REVERSED and correlation**2 * (len(both) - 1) > _BEYOND_CHANCE**2:
            lines.append(
                f"Camp {camp} ranks the items roughly in the reverse of camp 1's order (correlation "
                f"{correlation:.2f}). Check that both read the question the same way round."
            )
    return lines


def camp_columns(panel: Panel, places: int) -> dict[str, list[str]]:
    """Each camp's first items, side by side."""
    firsts = [one.items[one.groups == 1][:places].tolist() for one in panel.camp_rankings]
    length = max(map(len, firsts))
    return {"Place": [str(place + 1) for place in range(length)]} | {
        f"Camp {camp}": [printable(item) for item in items] + [""] * (length - len(items))
        for camp, items in enumerate(firsts, 1)
    }


def dividing_columns(panel: Panel) -> dict[str, list[str]]:
    """The rank of each dividing item in each camp."""
    columns = {"Item": [printable(item) for item in panel.dividing_items]}
    for camp, ranking in enumerate(panel.camp_rankings, 1):
        ranks: dict[Any, int] = dict(zip(ranking.items.tolist(), ranking.ranks.tolist(), strict=True))
        columns[f"Camp {camp}"] = [str(ranks[item]) for item in panel.dividing_items]
    return columns
