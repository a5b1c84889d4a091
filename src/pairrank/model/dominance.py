"""Whether a few judges who disagree with the rest cast much of the votes."""

import numpy as np

from pairrank.data.comparisons import Comparisons, judge_of_rows
from pairrank.data.pairs import Pairs
from pairrank.data.resampling import judges_within_clusters
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design
from pairrank.model.likelihoods import residuals_and_information
from pairrank.numerics.arrays import Floats, Ints, sum_by
from pairrank.progress import listening

_MOST_JUDGES = 10
_TIMES_THE_MEDIAN = 4
_LEAST_SHARE = 1 / 3
_FALSE_ALARMS = 0.01
# An item on which either side has less information says too little for a normal approximation.
_LEAST_INFORMATION = 0.2


def dominant_judges(votes: Comparisons) -> tuple[Ints, float]:
    """Those judges, busiest first, and their share of the votes. None count where each judge is a cluster already."""
    nobody = np.zeros(0, np.intp), 0.0
    if votes.judges is None or votes.origin != "votes":
        return nobody
    cast = sum_by(judge_of_rows(votes), votes.weighted_count, len(votes.judges))
    busy = np.argsort(-cast, kind="stable")[:_MOST_JUDGES]
    busy = busy[cast[busy] >= _TIMES_THE_MEDIAN * np.quantile(cast, 0.5, method="lower")]
    if cast[busy].sum() < _LEAST_SHARE * cast.sum() or judges_within_clusters(votes):
        return nobody
    with listening(None):
        scores = fit_design(Design(votes.pairs), tolerance=1e-3).scores
    everyone = np.arange(len(cast))
    rest = _Evidence(votes.of_judges(~np.isin(everyone, busy)).pairs, scores)
    chances = np.array([_Evidence(votes.of_judges(everyone == one).pairs, scores).agrees_with(rest) for one in busy])
    found = busy[chances < _FALSE_ALARMS / len(busy)]
    share = float(cast[found].sum() / cast.sum())
    return (found, share) if share >= _LEAST_SHARE else nobody


class _Evidence:
    """How some of the votes would move each score by itself, by one Newton step, and the variance of that move."""

    def __init__(self, pairs: Pairs, scores: Floats) -> None:
        residuals, information = residuals_and_information(Design(pairs), scores)
        variances = pairs.variances(information)
        self.information = np.maximum(pairs.per_item(information, information), 1e-100)
        self.move = pairs.net(residuals) / self.information
        self.variance = pairs.per_item(variances, variances) / self.information**2
        # Two items that met share those votes, which correlates their moves.
        shared = information**2 / self.information[pairs.first] / self.information[pairs.second]
        self.correlation = 1 + pairs.per_item(shared, shared)

    def agrees_with(self, other: "_Evidence") -> float:
        """The p-value of a score test that both have the same scores, by Satterthwaite's approximation."""
        from scipy.special import chdtrc

        seen = np.minimum(self.information, other.information) >= _LEAST_INFORMATION
        if not seen.any():
            return 1.0
        statistic = ((self.move - other.move)[seen] ** 2 / (self.variance + other.variance)[seen]).sum()
        scale = np.maximum(self.correlation, other.correlation)[seen].mean()
        return float(chdtrc(seen.sum() / scale, statistic / scale))
