"""How each judge's votes stand to those of the others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, ndtri

from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.data.pairs import Pairs
from pairrank.methods.bradley_terry import PRIOR_SD, Posterior
from pairrank.numerics.arrays import Bools, Floats, Ints, sum_by, tally
from pairrank.progress import announce, listening

FALSE_ALARMS = 0.05
"""The chance that a flag is raised on any judge at all of a fair panel."""

_MOST_FITS = 200
_FEWEST_FITS = 10
# Large inputs get fewer refits, so that all of them together visit about this many pairs.
_VISITS = 2e7
_LOPSIDED = 0.75


def quick_scores(pairs: Pairs, start: Floats | None = None) -> Floats:
    """Bradley-Terry's default scores, rounded so that items which the votes do not tell apart are equal."""
    with listening(None):
        return Posterior(pairs, PRIOR_SD**-2).maximise(1e-4, 100, start).scores.round(7)


def expected_leads(votes: Comparisons, rng: np.random.Generator) -> Floats:
    """For each row, how far the left item leads in log-odds, by the votes of the other judges.

    With more judges than can be left out one by one, they are left out in random batches.
    """
    judges, judge = judges_of(votes)
    pairs = votes.pairs
    low, high = np.minimum(votes.left, votes.right), np.maximum(votes.left, votes.right)
    size = np.int64(pairs.size)
    keys = pairs.first * size + pairs.second
    order = np.argsort(keys)
    pair = order[np.searchsorted(keys[order], low * size + high)]
    outcome = np.where(votes.left == low, votes.outcome, -votes.outcome)
    fits = min(len(judges), int(np.clip(_VISITS / len(pairs), _FEWEST_FITS, _MOST_FITS)))
    batch = (rng.permutation(len(judges)) % fits)[judge]
    start, leads = quick_scores(pairs), np.zeros(len(judge))
    for done, rows in enumerate(np.split(np.argsort(batch), np.cumsum(np.bincount(batch))[:-1])):
        announce(f"Judges: refit {done + 1} of {fits}")
        won, lost, tied = (
            sum_by(pair[rows], votes.count[rows] * (outcome[rows] == kind), len(pairs)) for kind in (1, -1, 0)
        )
        rest = replace(pairs, wins=pairs.wins - won, losses=pairs.losses - lost, ties=pairs.ties - tied)
        scores = quick_scores(rest, start)
        leads[rows] = scores[votes.left[rows]] - scores[votes.right[rows]]
    return leads


def design_effects(votes: Comparisons) -> Floats:
    """For each judge, how many of their votes carry the evidence of one independent vote.

    For the pairs of a random ranking of `m` items, weighted by score gaps, that is `(m + 1) / 3`.
    """
    judges, judge = judges_of(votes)
    if votes.origin == "votes":
        return np.ones(len(judges))
    ballot = judge if votes.cluster is None else votes.cluster
    entries = [np.tile(judge, 2), np.tile(ballot, 2), np.concatenate([votes.left, votes.right])]
    (owner, _, _), _ = tally(entries, np.tile(votes.count, 2))
    opponents = 2 * sum_by(judge, votes.count, len(judges)) / np.maximum(np.bincount(owner, minlength=len(judges)), 1)
    return np.maximum((opponents + 2) / 3, 1.0)


@dataclass(frozen=True, eq=False)
class Record:
    """The votes beside what the other judges expected of each row. Each method gives a number for each judge."""

    votes: Comparisons
    leads: Floats

    def total(self, values: Floats | Ints | Bools | float) -> Floats:
        """The sum of a value over each judge's votes."""
        judges, judge = judges_of(self.votes)
        return sum_by(judge, self.votes.count * np.asarray(values, np.float64), len(judges))

    def agreement(self) -> Floats:
        """The share of decided votes that went to the item which the others rank higher."""
        signs = np.sign(self.leads) * self.votes.outcome
        return _ratio(self.total(signs > 0), self.total(signs != 0))

    def infit(self) -> Floats:
        """The squared surprises over those expected: 1 for a typical judge, and more for an erratic one."""
        chance = expit(self.leads)
        return _ratio(self.total(self._surprise() ** 2), self.total(chance * (1 - chance)))

    def side_bias(self) -> Floats:
        """The share of votes that went to the left, less the share expected. NaN without real sides."""
        return _ratio(self.total(self._surprise()), self.total(float(self._has_sides())))

    def flags(self, overall: "Record") -> dict[str, Bools]:
        """Each test is corrected for the number of judges, and none fires on too few votes to tell.

        This record's leads come from each judge's own camp, and those of `overall` from the whole panel.
        """
        outcome, dependence = self.votes.outcome, self._dependence
        level = FALSE_ALARMS / len(dependence)
        # By Markov's inequality, a typical judge's votes favour the coin by 1 / level with chance at most level.
        margins = outcome * self.leads
        typical = log_expit(self._typical_slope(margins) * margins)
        misfit = self.total(np.abs(outcome) * (-np.log(2) - typical)) / dependence > -np.log(level)
        # One who reverses the largest camp is put into another, and fits in there no better than a coin.
        contrary = (self._sense() < ndtri(level)) | (misfit & (overall._sense() < ndtri(level)))

        lefts, decided = self.total(outcome > 0), self.total(outcome != 0)
        lean = np.nan_to_num(_ratio(self.total(self._surprise() * np.abs(outcome)), np.sqrt(decided * dependence) / 2))
        lopsided = np.where(lean > 0, lefts, decided - lefts) >= _LOPSIDED * decided
        one_sided = (np.abs(lean) > -ndtri(level / 2)) & lopsided & self._has_sides()

        random = misfit & (self._sense() < -ndtri(level)) & ~contrary & ~one_sided
        return {"random": random, "contrary": contrary, "one-sided": one_sided}

    @cached_property
    def _dependence(self) -> Floats:
        return design_effects(self.votes)

    def _sense(self) -> Floats:
        """How far the votes follow the leads. For a coin, this is a standard normal number."""
        margins = self.votes.outcome * self.leads
        return np.nan_to_num(_ratio(self.total(margins), np.sqrt(self.total(margins**2) * self._dependence)))

    def _surprise(self) -> Floats:
        return np.asarray((self.votes.outcome + 1) / 2 - expit(self.leads))

    def _has_sides(self) -> bool:
        """A file that always puts the winner on one side does not say where the items were shown."""
        return bool(self.votes.sided and self.votes.outcome.min() < 0 < self.votes.outcome.max())

    def _typical_slope(self, margins: Floats) -> float:
        """The factor on the leads that fits the whole panel best. Noisy leads overstate what can be expected."""
        slopes = np.geomspace(0.02, 2, 25)
        return float(max(slopes, key=lambda slope: (self.votes.count * log_expit(slope * margins)).sum()))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
