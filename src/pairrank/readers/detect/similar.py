"""Labels that may be two spellings of one name."""

from itertools import permutations

import polars as pl

from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.numerics.arrays import Labels
from pairrank.text import listed

_MOST_ITEMS = 20_000
"""Abbreviations are looked for among up to this many items."""


def similar_name_warnings(
    votes: Comparisons, others: dict[str, Labels | None], aliases: list[list[str]]
) -> list[RankingWarning]:
    """A warning for the labels that look alike, and for the sets of items that are known to be aliases."""
    sentences = []
    for what, labels in ({"items": votes.items, "judges": votes.judges} | others).items():
        groups = _look_alikes(labels) if labels is not None and labels.dtype == object else []
        if what == "items":
            groups = list(
                map(list, dict.fromkeys(tuple(sorted(each)) for each in groups + aliases + _shortened(votes)))
            )
        if groups:
            shown = "; ".join(listed(group) for group in groups[:5])
            more = f"; and {len(groups) - 5:,} more" if len(groups) > 5 else ""
            sentences.append(f"These count as different {what}: {shown}{more}.")
    message = " ".join([*sentences, "Where they are the same, spell them alike."])
    return [RankingWarning("similar-names", message)] if sentences else []


def _look_alikes(labels: Labels) -> list[list[str]]:
    """The sets of labels that differ only in case, accents, spacing, invisible characters or a final stop."""
    typed = pl.Series(labels, dtype=pl.String)
    folded = typed.str.normalize("NFKD").str.to_lowercase()
    folded = folded.str.replace_all(r"\p{Cf}|\x00|\x1b\[[\d;]*m|[.,;]$", "")
    folded = folded.str.replace_all(r"([a-z])[\u0300-\u036f]+", "$1")
    folded = folded.str.replace_all(r"[\s_\p{Pd}]+", " ")
    if folded.n_unique() == len(folded):
        return []
    frame = pl.DataFrame({"typed": typed, "folded": folded}).filter(folded.is_duplicated())
    return frame.group_by("folded", maintain_order=True).agg("typed")["typed"].to_list()


def _shortened(votes: Comparisons) -> list[list[str]]:
    """The pairs of items that never met, and whose labels differ in one abbreviated word: `United` and `Utd`."""
    if votes.origin != "votes" or votes.items.dtype != object or len(votes.items) > _MOST_ITEMS:
        return []
    alike: dict[tuple[int, tuple[str, ...]], list[tuple[str, int]]] = {}
    for item, label in enumerate(votes.items):
        words = label.casefold().replace(".", "").split()
        for place, word in enumerate(words if 1 < len(words) < 6 else ()):
            if word.isalpha() and 1 < len(word) < 20:
                alike.setdefault((place, (*words[:place], *words[place + 1 :])), []).append((word, item))
    found = [
        [first, second]
        for group in alike.values()
        for (short, first), (long, second) in permutations(group if len(group) < 20 else [], 2)
        if len(short) <= min(4, len(long) - 3) and short[0] == long[0] and _is_within(short, long)
    ]
    return [votes.items[pair].tolist() for pair in found[:20] if not _have_met(votes, pair)]


def _is_within(short: str, long: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)


def _have_met(votes: Comparisons, pair: list[int]) -> bool:
    first, second = pair
    return bool(
        (votes.right[votes.left == first] == second).any() or (votes.right[votes.left == second] == first).any()
    )
