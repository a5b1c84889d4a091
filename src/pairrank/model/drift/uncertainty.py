"""What scores that drift might be at one time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pairrank.model.drift.fitting import DriftInference
from pairrank.model.drift.timeline import Moment
from pairrank.model.uncertainty import DRAWS, Uncertainty, affordable_draws, posterior_draws, tails_of
from pairrank.numerics.arrays import Floats, Ints, sum_by

_SAVED_NODES = 100_000


@dataclass(frozen=True, eq=False)
class Origin:
    """What scores are measured from: in each group, a weighted mean of its items' scores at one time."""

    groups: Ints
    weights: Floats

    @staticmethod
    def of(groups: Ints, moment: Moment, anchors: list[int]) -> "Origin":
        """A group's anchors, or else its items that have been seen."""
        weights = np.where(moment.seen | (sum_by(groups, moment.seen, 0) == 0)[groups], 1.0, 0.0)
        weights[np.isin(groups, groups[anchors])] = 0.0
        weights[anchors] = 1.0
        return Origin(groups, weights / sum_by(groups, weights, 0)[groups])

    def level(self, scores: Floats) -> Floats:
        """For each item, that mean."""
        return sum_by(self.groups, self.weights * scores, 0)[self.groups]


@dataclass(frozen=True, eq=False)
class DriftUncertainty(Uncertainty):
    """Of the scores at the moment, as measured from the origin."""

    inference: DriftInference
    moment: Moment
    origin: Origin

    @property
    def is_affordable(self) -> bool:
        return len(self.inference.fit.scores) <= _SAVED_NODES

    def deviations(self) -> Floats:
        errors = self.inference.by_answer(self._errors[0])[0]
        return errors.T / np.float32(math.sqrt(len(errors)))

    def whole_deviations(self) -> Floats:
        return self._errors[1].T

    def draws(self, rng: np.random.Generator) -> list[Floats]:
        sets = self.inference.by_answer(self._errors[0] + self.moment.scores(self.inference.scores).astype(np.float32))
        if affordable_draws(sets[0].shape[1], DRAWS) < DRAWS:
            return sets
        # Further draws with the same mean and covariance cost no solves.
        normals = rng.standard_normal((DRAWS // len(sets), len(sets[0])), np.float32) / np.float32(len(sets[0]) ** 0.5)
        return [own.mean(axis=0) + normals[:, : len(own)] @ (own - own.mean(axis=0)) for own in sets]

    def of_nodes(self) -> Floats:
        """The standard error of each score in the items' histories."""
        return self._errors[2]

    @cached_property
    def _free(self) -> Floats:
        """The standard deviation of each score at the moment, given its nodes. Anchors that are held have none."""
        walk, free = self.inference.walk, self.inference.walk.drifts * np.sqrt(self.moment.free_time)
        for nodes in self.inference.fit.posterior.held:
            free[walk.timeline.item[nodes]] = 0.0
        return np.asarray(free)

    def variances(self) -> Floats:
        """Roughly those of the scores at the moment: the opponents' scores are taken as known."""
        return self.moment.scores(self.inference.variances) + self._free**2

    @cached_property
    def _errors(self) -> tuple[Floats, Floats, Floats]:
        """Rows of errors at the moment: each draw's, and those of `whole_deviations`. Then each node's whole error."""
        centre, item, rng = self.inference.point, self.inference.walk.timeline.item, np.random.default_rng(0)
        number, squares = affordable_draws(2 * len(item), 512), np.zeros(len(item))
        draws, whole = [], []

        def add(errors: Floats, free: Floats | float, weight: float) -> Floats:
            level = self.origin.level(at_moment := self.moment.scores(errors) + free)
            squares[:] += weight * (errors[: len(item)] - level[item]) ** 2
            whole.append(((at_moment - level) * math.sqrt(weight)).astype(np.float32))
            return (at_moment - level).astype(np.float32)

        for draw, weight in posterior_draws(self.inference, 8, number, 0):
            draws.append(add(draw - centre, self._free * rng.standard_normal(len(self._free)), weight / number))
        for errors in tails_of(self.inference):
            add(errors, 0.0, 1.0)
        return np.array(draws), np.array(whole), np.sqrt(squares)
