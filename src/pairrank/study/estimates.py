"""The running Bradley-Terry estimates that steer the pairing. No result is ever read from them."""

import math
from dataclasses import dataclass

import numpy as np

from pairrank.data.pairs import Pairs
from pairrank.model.design import Design
from pairrank.model.posterior import Posterior
from pairrank.model.priors import PRIOR_SD, Independent
from pairrank.numerics.arrays import Floats, Ints, ones

# Refitting once the votes have grown by a fixed share keeps its cost per vote constant. Among many items it can also
# wait until a good share of them have had a new vote.
_GROWTH = 0.02
_ITEMS_PER_STEP = 6
_FEWEST_STEPS = 10


@dataclass(frozen=True, eq=False)
class Estimates:
    """An independent Gaussian belief about each item's score."""

    scores: Floats
    precision: Floats
    """One over each score's variance, given the other scores."""
    votes: Ints
    """How many votes each item has."""
    groups: Ints
    """Equal for items that votes connect."""
    steps_left: int
    """How many more votes `after` may take in before it is time for a new `fit`."""

    @staticmethod
    def fit(size: int, left: Ints, right: Ints, outcome: Ints) -> "Estimates":
        """The posterior's mode and curvature. An outcome is 1 where the left item won, -1 or, for a tie, 0."""
        steps = max(_FEWEST_STEPS, size // _ITEMS_PER_STEP, int(_GROWTH * len(left)))
        votes = np.bincount(np.concatenate([left, right]), minlength=size)
        if not len(left):
            return Estimates(np.zeros(size), np.full(size, PRIOR_SD**-2), votes, np.arange(size), steps)
        pairs = Pairs.total(size, left, right, outcome, ones(len(left)), sided=False)
        fit = Posterior(Design(pairs), Independent(size, PRIOR_SD)).mode(tolerance=0.01, max_iterations=50)
        return Estimates(fit.scores, fit.curvature, votes, pairs.groups, steps)

    def after(self, left: int, right: int, outcome: int) -> "Estimates":
        """The estimates after one more vote: a Newton step on its two items alone."""
        scores, precision, votes = self.scores.copy(), self.precision.copy(), self.votes.copy()
        lean = math.tanh((scores[left] - scores[right]) / 2)
        information = (1 - lean**2) / 4
        surprise = (outcome - lean) / 2 / (1 + information * (1 / precision[left] + 1 / precision[right]))
        for item, sign in ((left, 1), (right, -1)):
            scores[item] += sign * surprise / precision[item]
            precision[item] += information
            votes[item] += 1
        groups = self.groups
        if groups[left] != groups[right]:
            groups = np.where(groups == groups[left], groups[right], groups)
        return Estimates(scores, precision, votes, groups, self.steps_left - 1)
