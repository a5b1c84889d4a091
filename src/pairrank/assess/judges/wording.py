"""A panel in the words and tables that people read, for the terminal and the report alike."""

from typing import Any

import polars as pl

from pairrank.assess.judges.panel import Panel
from pairrank.text import counted, printable

FLAGS = {
    "random": "their votes look more like coin tosses than like the other judges'",
    "contrary": "they prefer what the other judges rank lower, beyond chance",
    "one-sided": "they pick one side, whatever is shown there",
}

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
    frame = panel.to_frame()
    halves = "cannot be found" if panel.split_half is None else f"is {panel.split_half:z.2f}"
    lines = [f"Split-half reliability by judge {halves}; scale separation reliability is {panel.ssr:.2f}."]
    raised = [flag for flags in frame["flags"].to_list() for flag in flags]
    lines += [
        f"{counted(raised.count(flag), 'judge')} flagged {flag}: {FLAGS[flag]}." for flag in FLAGS if flag in raised
    ]
    if not raised:
        lines.append("No judge is flagged.")
    if panel.camps == 1:
        return [*lines, "The votes show no split into camps."]
    *larger, smallest = (f"{len(frame.filter(camp=camp + 1)):,}" for camp in range(panel.camps))
    return [*lines, f"The judges split into {panel.camps} camps, of {', '.join(larger)} and {smallest}."]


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
