"""What a ranking says, in plain words."""

from collections.abc import Sequence
from typing import Any

from pairrank.assess.judges.panel import Panel
from pairrank.results.ranking import Ranking
from pairrank.text import counted, printable

_NAMED = 12

_CAUTIONS = {
    "not-converged": "The fit did not converge, so this ranking is not final.",
    "disconnected": "Some items never met the rest, even indirectly. Only the largest group can be placed.",
    "weak-link": "The order of two parts of the ranking rests on few votes. The warnings name votes that would help.",
    "poorly-mixed": "Some sets of items seldom meet the rest, and the scores may understate the gaps between them.",
    "side-confounded": "The side's advantage cannot be told from the items' scores.",
    "covariate-confounded": "A covariate cannot be told from the items' scores, which are not controlled for it.",
    "dominant-judges": "A few judges who disagree with the rest cast many of the votes. The intervals are too narrow.",
    "no-votes": "Some items have no votes yet, and are missing from this ranking. The warnings name them.",
    "unreliable": "The method chosen fits these votes badly.",
    "few-clusters": "The votes come from few independent sources, so the intervals are rough.",
}


def verdict(ranking: Ranking) -> list[str]:
    """A headline, then the sentences that complete it."""
    assert ranking.confidence is not None
    sure = f"{100 * ranking.confidence:g}% confidence"
    headline, *lines = _leader(ranking, sure) if ranking.top is None else _short_list(ranking, ranking.top, sure)
    if (groups := int(ranking.groups.max())) == 1:
        return [headline, *lines]
    stake = "First place" if ranking.top is None else f"The short list of {ranking.top}"
    within = f"What follows holds within the largest of the {groups:,} groups."
    return [f"{stake} is not settled until the groups meet.", within, *[headline] * (ranking.top is None), *lines]


def cautions(ranking: Ranking, panel: Panel | None) -> list[str]:
    """What a reader must know before acting on the verdict."""
    codes = {warning.code for warning in ranking.warnings}
    found = [text for code, text in _CAUTIONS.items() if code in codes]
    if panel is not None and panel.camps > 1:
        found.append(f"The judges split into {panel.camps} camps of taste, and this ranking is their compromise.")
    if panel is not None and (flagged := int((panel.to_frame()["flags"].list.len() > 0).sum())):
        found.append(f"The votes of {counted(flagged, 'judge')} are flagged as unusual. They are counted here.")
    return found


def _leader(ranking: Ranking, sure: str) -> list[str]:
    assert ranking.rank_low is not None
    assert ranking.rank_high is not None
    main = ranking.groups == 1
    first = ranking.items[main & (ranking.ranks == 1)].tolist()
    rivals = ranking.items[main & (ranking.ranks > 1) & (ranking.rank_low == 1)].tolist()
    if len(first) > 1:
        lines = [f"{_names(first)} share first place."]
    elif ranking.rank_high[0] == 1:
        return [f"{_names(first)} ranks first, with {sure}."]
    else:
        lines = [f"{_names(first)} ranks first, but that is not settled."]
    if rivals:
        return [*lines, f"With {sure}, the votes do not rule out first place for {_names(rivals, 'or')}."]
    return [*lines, f"With {sure}, the true rank is no worse than {ranking.rank_high[: len(first)].max()}."]


def _short_list(ranking: Ranking, top: int, sure: str) -> list[str]:
    inside, open_, outside = (ranking.items[ranking.verdict == word].tolist() for word in ("in", "borderline", "out"))
    left = top - len(inside)
    if not left:
        lines = [f"The short list of {top} is settled, with {sure} for each item."]
    else:
        lines = [f"The votes settle {len(inside) or 'none'} of the {counted(top, 'place')}, with {sure}."]
    if inside:
        lines.append(f"In: {_names(inside, most=max(top, _NAMED))}.")
    if open_:
        stake = f", for {counted(left, 'open place')}" if left else ""
        lines.append(f"Borderline{stake}: {_names(open_)}.")
    if outside:
        lines.append(
            f"Out: the other {counted(len(outside), 'item')}." if len(outside) > 3 else f"Out: {_names(outside)}."
        )
    return lines


def _names(items: Sequence[Any], joint: str = "and", most: int = _NAMED) -> str:
    names = [printable(item) for item in items[:most]]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {joint} {names[-1]}"
