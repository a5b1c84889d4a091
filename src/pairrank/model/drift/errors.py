"""The errors of scores that drift."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pairrank.model.sampling import affordable_draws, error_draws
from pairrank.numerics.arrays import Floats, Ints, sum_by

if TYPE_CHECKING:
    from pairrank.model.drift.fitting import DriftFit
    from pairrank.model.drift.timeline import Moment

_SAVED_ERRORS_NODES = 100_000


@dataclass(frozen=True, eq=False)
class Origin:
    """What scores are measured from: in each group, a weighted mean of its items' scores at one time."""

    groups: Ints
    weights: Floats

    @staticmethod
    def of(groups: Ints, moment: "Moment", anchors: list[int]) -> "Origin":
        """A group's anchor, or else the mean of its items that have been seen."""
        weights = np.where(moment.seen | (sum_by(groups, moment.seen, 0) == 0)[groups], 1.0, 0.0)
        weights[np.isin(groups, groups[anchors])] = 0.0
        weights[anchors] = 1.0
        return Origin(groups, weights / sum_by(groups, weights, 0)[groups])

    def level(self, scores: Floats) -> Floats:
        """For each item, that mean."""
        return sum_by(self.groups, self.weights * scores, 0)[self.groups]


@dataclass(frozen=True, eq=False)
class DriftErrors:
    """Found by draws when they are first asked for. `unit` is the score that is one in log-odds."""

    drifting: "DriftFit"
    moment: "Moment"
    origin: Origin
    unit: float

    @property
    def is_affordable(self) -> bool:
        """Whether to find them for a saved model that has no intervals."""
        return len(self.drifting.walk.timeline) <= _SAVED_ERRORS_NODES

    def deviations(self) -> Floats:
        """A row for each item, whose inner products are the covariance of the scores at the moment."""
        return self._drawn[0]

    def of_nodes(self) -> Floats:
        """The standard error of each score in the items' histories."""
        return self._drawn[1]

    @cached_property
    def _drawn(self) -> tuple[Floats, Floats]:
        walk, moment, rng = self.drifting.walk, self.moment, np.random.default_rng(0)
        item, free = walk.timeline.item, walk.drift * np.sqrt(moment.free_time)
        number = affordable_draws(2 * len(item))
        rows, squares = np.empty((number, len(free)), np.float32), np.zeros(len(item))
        for row, draw in enumerate(error_draws(self.drifting.votes, self.drifting.fit, number, 0, 1e-4)):
            scores = moment.scores(draw) + free * rng.standard_normal(len(free))
            level = self.origin.level(scores)
            rows[row] = scores - level
            squares += (draw[: len(item)] - level[item]) ** 2
        rows *= self.unit / math.sqrt(number)
        return rows.T, self.unit * np.sqrt(squares / number)
