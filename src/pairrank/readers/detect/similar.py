"""Labels that may be two spellings of one name."""

import polars as pl

from pairrank.errors import RankingWarning
from pairrank.numerics.arrays import Labels
from pairrank.text import listed


def similar_name_warnings(kinds: dict[str, Labels | None]) -> list[RankingWarning]:
    sentences = []
    for what, labels in kinds.items():
        if labels is not None and labels.dtype == object and (groups := _look_alikes(labels)):
            shown = "; ".join(listed(group) for group in groups[:5])
            more = f"; and {len(groups) - 5:,} more" if len(groups) > 5 else ""
            sentences.append(f"These count as different {what}: {shown}{more}.")
    message = " ".join([*sentences, "Where they are the same, spell them alike."])
    return [RankingWarning("similar-names", message)] if sentences else []


def _look_alikes(labels: Labels) -> list[list[str]]:
    """The sets of labels that differ only in case, spacing, invisible characters or a final stop."""
    typed = pl.Series(labels, dtype=pl.String)
    folded = typed.str.normalize("NFKC").str.to_lowercase()
    folded = folded.str.replace_all(r"\p{Cf}|\x00|\x1b\[[\d;]*m|[.,;]$", "")
    folded = folded.str.replace_all(r"[\s_\p{Pd}]+", " ")
    if folded.n_unique() == len(folded):
        return []
    frame = pl.DataFrame({"typed": typed, "folded": folded}).filter(folded.is_duplicated())
    return frame.group_by("folded", maintain_order=True).agg("typed")["typed"].to_list()
