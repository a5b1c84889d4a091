"""Whether a few judges who disagree with the rest cast much of the votes."""

import numpy as np

from pairrank.data.comparisons import Comparisons, judge_of_rows
from pairrank.data.resampling import judges_within_clusters
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design
from pairrank.model.likelihoods import residuals_and_information
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Ints, dot, sum_by
from pairrank.progress import listening

_MOST_JUDGES = 10
_TIMES_THE_MEDIAN = 4
_LEAST_SHARE = 0.25
_FALSE_ALARMS = 0.01
# Variance that the intervals leave out, as a share of theirs. With this much, 95% intervals hold 89% of the time.
_LEAST_HARM = 0.5
# An item on which either side has less information says too little for a normal approximation.
_LEAST_INFORMATION = 0.2


def dominant_judges(votes: Comparisons, fit: Fit | None) -> tuple[Ints, float]:
    """Those judges, busiest first, and their share of the votes. None count where each judge is a cluster already."""
    nobody = np.zeros(0, np.intp), 0.0
    if votes.judges is None or votes.origin != "votes":
        return nobody
    cast = sum_by(judge_of_rows(votes), votes.weighted_count, len(votes.judges))
    busy = np.argsort(-cast, kind="stable")[:_MOST_JUDGES]
    busy = busy[cast[busy] >= _TIMES_THE_MEDIAN * np.quantile(cast, 0.5, method="lower")]
    if cast[busy].sum() < _LEAST_SHARE * cast.sum() or judges_within_clusters(votes):
        return nobody
    from scipy.special import chdtrc

    with listening(None):
        fit = fit or fit_design(Design.of(votes), tolerance=1e-3)
    everyone = np.arange(len(cast))
    rest = _Evidence(votes.of_judges(~np.isin(everyone, busy)), fit)
    statistics, freedom = np.array([_Evidence(votes.of_judges(everyone == one), fit).against(rest) for one in busy]).T
    shares = cast[busy] / cast.sum()
    harm = dot(statistics / freedom - 1, shares / (1 - shares))
    found = chdtrc(freedom, statistics) < 0.1
    if (
        chdtrc(freedom.sum(), statistics.sum()) > _FALSE_ALARMS
        or harm < _LEAST_HARM
        or shares[found].sum() < _LEAST_SHARE
    ):
        return nobody
    return busy[found], float(shares[found].sum())


class _Evidence:
    """How some of the votes would move each score by itself, by one Newton step, and the variance of that move."""

    def __init__(self, votes: Comparisons, fit: Fit) -> None:
        design = fit.posterior.design.like(votes)
        pairs, (residuals, information) = design.pairs, residuals_and_information(design, fit.point)
        variances = pairs.variances(information)
        self.information = np.maximum(pairs.per_item(information, information), 1e-100)
        self.move = pairs.net(residuals) / self.information
        self.variance = pairs.per_item(variances, variances) / self.information**2
        # Two items that met share those votes, which correlates their moves.
        totals, met = design.totals, np.add(*design.totals.item_points)
        shared = totals.votes**2 / met[totals.first] / met[totals.second]
        self.correlation = 1 + totals.per_item(shared, shared)

    def against(self, other: "_Evidence") -> tuple[float, float]:
        """The chi-square of a score test that both have the same scores, with Satterthwaite's degrees of freedom."""
        seen = np.minimum(self.information, other.information) >= _LEAST_INFORMATION
        if not seen.any():
            return 1.0, 1.0
        statistic = ((self.move - other.move)[seen] ** 2 / (self.variance + other.variance)[seen]).sum()
        scale = np.maximum(self.correlation, other.correlation)[seen].mean()
        return statistic / scale, seen.sum() / scale
