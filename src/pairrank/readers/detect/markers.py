"""Labels that stand where an item would, and are none: byes and the markers of ballots."""

import numpy as np
import polars as pl

from pairrank.errors import RankingWarning
from pairrank.numerics.arrays import Bools, Labels
from pairrank.readers.options import setting
from pairrank.readers.reading import Context
from pairrank.text import listed

BYES = "bye byeweek"
BLANKS = "undervote undervoted overvote overvoted skipped skippedranking exhausted nochoice noselection"
_SUSPECT = f"{BYES} {BLANKS} writein writeins undeclaredwriteins uwi abstain tbd tba walkover"


def is_marker(items: Labels, markers: str) -> Bools:
    """Which labels are one of these words, whatever their case and punctuation."""
    if items.dtype != object:
        return np.zeros(len(items), bool)
    keys = pl.Series(items, dtype=pl.String).str.to_lowercase().str.replace_all(r"[ -/:-@\[\]_]", "")
    return keys.is_in(markers.split()).to_numpy()


def check_markers(items: Labels, context: Context) -> None:
    """Warn of the ranked items whose labels look like markers."""
    if len(found := items[is_marker(items, _SUSPECT)]):
        remedy = setting("missing", *found[:20])
        message = f"Ranked as items: {listed(found)}. If they are none, leave them out with {remedy}."
        context.warnings.append(RankingWarning("suspect-value", message))
