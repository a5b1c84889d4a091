"""The drift and the prior of a newcomer that best forecast each vote from the earlier ones.

To refit all the scores before each forecast would take too long. A filter in the manner of Glicko stands in for
that, and makes all the forecasts of one setting in one pass.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from pairrank.model.design import Design
from pairrank.model.drift import kernels
from pairrank.model.drift.timeline import Timeline
from pairrank.model.posterior import Fit
from pairrank.model.priors import PRIOR_SD
from pairrank.numerics.arrays import Bools, Floats, Ints
from pairrank.progress import announce

_MOST_ROWS = 1_000_000
# The standard deviations of the change over the whole time, from which the search starts.
_CHANGES = np.geomspace(0.1, 25, 7)
# In log likelihood. It allows for the search, which finds the drift that luck favours most.
_CLEAR_GAIN = 2.5
_CONTROLS = 8


@dataclass(frozen=True)
class Setting:
    """A drift, and the prior of an item's first score."""

    drift: float
    spread: float
    handicap: float
    """How far newcomers start below the items that were there from the first."""


def best_setting(timeline: Timeline, design: Design, fixed: Fit, spread: float | None) -> Setting | None:
    """None where no drift clearly beats fixed scores. A `spread` that is given is kept, with no handicap."""
    rows = _Rows.of(timeline, design, fixed)
    if not (span := float(np.ptp(rows.values[:, 0])) if len(rows.values) else 0.0):
        return None
    announce("Choosing the drift")
    given = Setting(0.0, min(spread or PRIOR_SD, 100.0), 0.0)
    start = min((replace(given, drift=change / math.sqrt(span)) for change in _CHANGES), key=rows.loss)
    best = _refined(rows, start, spread is None)
    none, rng = replace(best, drift=0.0), np.random.default_rng(0)
    # The filter's own errors can favour a drift, as on a ladder, or hide one. Votes without any show by how much.
    controls = [(own := rows.redrawn(fixed.scores, rng)).loss(none) - own.loss(best) for _ in range(_CONTROLS)]
    by_luck = np.mean(controls) + 2 * np.std(controls, ddof=1) + _CLEAR_GAIN
    return best if rows.loss(none) - rows.loss(best) > by_luck else None


def _refined(rows: "_Rows", start: Setting, prior: bool) -> Setting:
    """By Nelder and Mead's search, over the drift and perhaps the prior."""
    free = np.array([True, prior, prior and rows.newcomers.any()])
    origin = np.array([math.log(start.drift), math.log(start.spread), start.handicap])

    def setting(move: Floats) -> Setting:
        point = origin.copy()
        point[free] += move
        return Setting(math.exp(point[0]), math.exp(point[1]), float(point[2]))

    def objective(move: Floats) -> float:
        own = setting(move)
        # Where votes are few, this keeps the prior near the usual one.
        return rows.loss(own) + (math.log(own.spread / PRIOR_SD) ** 2 + own.handicap**2) / 2

    simplex = np.vstack([np.zeros(free.sum()), -0.5 * np.eye(free.sum())])
    options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": math.inf, "maxfev": 120}
    bounds = [(-5.0, 5.0)] * int(free.sum())
    return setting(minimize(objective, simplex[0], method="Nelder-Mead", bounds=bounds, options=options).x)  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False)
class _Rows:
    """The votes in order of time, as `kernels.forecast_loss` takes them."""

    items: Ints
    values: Floats
    entries: Floats
    """The time at which each item is first seen."""
    newcomers: Bools

    @staticmethod
    def of(timeline: Timeline, design: Design, fixed: Fit) -> "_Rows":
        pairs = design.pairs
        # The votes of one time come in an order that looks random, and depends only on who met.
        lot = (pairs.first.astype(np.uint64) * np.uint64(0x9E3779B1) + pairs.second.astype(np.uint64)) * np.uint64(
            0x9E3779B97F4A7C15
        ) >> np.uint64(40)
        kept = np.flatnonzero(lot < 2**24 * _MOST_ROWS / max(len(pairs), 1))
        offsets = np.zeros(len(kept)) if design.covariates is None else design.covariates[kept] @ fixed.coefficients
        times, (won, lost) = timeline.clock[timeline.time[pairs.first[kept]]], pairs.points
        values = np.column_stack([times, won[kept], lost[kept], offsets])
        order = np.lexsort((*values.T[1:], lot[kept], times))
        items = timeline.item[np.column_stack([pairs.first[kept], pairs.second[kept]])]
        return _Rows(items[order], values[order], timeline.clock[timeline.time[timeline.first]], timeline.newcomers)

    def loss(self, setting: Setting) -> float:
        variances = np.full(len(self.entries), setting.spread**2)
        beliefs = np.column_stack([-setting.handicap * self.newcomers, variances, self.entries])
        return kernels.forecast_loss(self.items, self.values, setting.drift**2, beliefs)

    def redrawn(self, scores: Floats, rng: np.random.Generator) -> "_Rows":
        """The same meetings, with outcomes drawn from these fixed scores."""
        time, won, lost, offsets = self.values.T
        chance = np.exp(-np.logaddexp(0, scores[self.items[:, 1]] - scores[self.items[:, 0]] - offsets))
        votes = np.clip(np.rint(won + lost), 1, 2**62).astype(np.int64)
        share = rng.binomial(votes, chance) / votes
        return replace(self, values=np.column_stack([time, (won + lost) * share, (won + lost) * (1 - share), offsets]))
