"""Would another panel give the same order?"""

import numpy as np

from pairrank.assess.judges.refits import affordable, quick_refit
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.data.resampling import deal
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Bools, Floats
from pairrank.progress import announce, listening

_MOST_SPLITS = 25
_FEWEST_SPLITS = 3
_VISITS = 2e7


def split_half(votes: Comparisons, fit: Fit, rng: np.random.Generator) -> float | None:
    """The median correlation between the scores that two random halves of the judges give the items both saw.

    It is not stepped up to the whole panel's size. None with one judge, or under three such items.
    """
    found, splits = [], affordable(votes, fit, _VISITS / 2, _FEWEST_SPLITS, _MOST_SPLITS)
    for done in range(splits):
        announce("Judges: splitting them in halves", done, splits)
        chosen = deal(len(judges_of(votes)), 2, rng) == 0
        (one, seen), (other, also) = (_half(votes.of_judges(own), fit) for own in (chosen, ~chosen))
        if (seen := seen & also).sum() >= 3:
            scores = np.array([one[seen], other[seen]])
            found.append(np.corrcoef(scores)[0, 1] if np.ptp(scores, axis=1).all() else 0.0)
    return float(np.median(found)) if found else None


def _half(votes: Comparisons, fit: Fit) -> tuple[Floats, Bools]:
    """The scores from some of a fit's votes, and which items those are on."""
    with listening(None):
        design = fit.posterior.design.like(votes.by_evidence())
    return quick_refit(fit, design)[: len(fit.scores)], np.add(*design.totals.item_points) > 0
