"""Items whose scores are given."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from pairrank.checks import bad_option
from pairrank.data.labels import find
from pairrank.errors import InputError
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.options import option
from pairrank.text import quoted

_WIDEST_SPAN = 200.0


def require_anchors(anchors: object) -> None:
    """Refuse what is no mapping from items to finite scores."""
    if not isinstance(anchors, Mapping | None):
        raise bad_option("anchor", "a dictionary from items to their scores", anchors)
    for item, score in (anchors or {}).items():
        if isinstance(score, bool) or not isinstance(score, Real) or not math.isfinite(score):
            raise bad_option("anchor", f"a finite score for {quoted(item)}", score)


def located(anchors: Mapping[Any, float], items: Labels, unit: float) -> dict[int, float]:
    """Each anchor's score by its item's position. `unit` is the score that is one in log-odds."""
    found = dict(zip(find("item", items, anchors).tolist(), map(float, anchors.values()), strict=True))
    if len(found) < len(anchors):
        raise InputError(f"An item has two scores in {option('anchor')}. Give each one.")
    if (span := (max(found.values()) - min(found.values())) / unit) > _WIDEST_SPAN:
        raise InputError(
            f"The anchors lie {span:,.0f} log-odds apart, and the limit is {_WIDEST_SPAN:.0f}. If they are Elo points, "
            f"give {option('scale', 'elo')}."
        )
    return found


def shifted(scores: Floats, groups: Ints, anchors: Mapping[int, float]) -> Floats:
    """The scores, with each group that has anchors moved to where they say."""
    shifts = np.zeros(groups.max() + 1)
    for item, score in anchors.items():
        shifts[groups[item]] = score - scores[item]
    return np.asarray(scores + shifts[groups])
