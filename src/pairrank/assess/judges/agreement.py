"""How each judge's votes stand to those of the others."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit, ndtri

from pairrank.data.columns import take
from pairrank.data.comparisons import Comparisons, judge_of_rows, judges_of
from pairrank.data.resampling import deal
from pairrank.model.design import Design
from pairrank.model.posterior import Fit
from pairrank.numerics.arrays import Bools, Floats, Ints, sum_by
from pairrank.progress import announce, listening

FALSE_ALARMS = 0.05
"""The chance that a flag is raised on any judge at all of a fair panel."""

_MOST_FITS = 200
_FEWEST_FITS = 10
# Large inputs get fewer refits, so that all of them together visit about this many pairs.
_VISITS = 2e7
_LOPSIDED = 0.75


def quick_refit(fit: Fit, design: Design, start: Floats | None = None) -> Floats:
    """The unknowns from some of a fit's votes, under its prior; rounded, so that items with like votes are equal."""
    with listening(None):
        return replace(fit.posterior, design=design).mode(1e-4, start=start).point.round(7)


def expected_leads(votes: Comparisons, fit: Fit, rng: np.random.Generator) -> Floats:
    """For each row, how far the left item leads in log-odds, by the votes of the other judges.

    With more judges than can be left out one by one, they are left out in random batches.
    """
    judges, judge, pairs = judges_of(votes), judge_of_rows(votes), fit.posterior.design.pairs
    design = fit.posterior.design
    fits = min(len(judges), int(np.clip(_VISITS / len(pairs) / fit.posterior.prior.passes, _FEWEST_FITS, _MOST_FITS)))
    batch = deal(len(judges), fits, rng)[judge]
    leads = np.zeros(len(judge))
    for done, rows in enumerate(np.split(np.argsort(batch), np.cumsum(np.bincount(batch))[:-1])):
        announce(f"Judges: refit {done + 1} of {fits}")
        own = take(votes, rows)
        if votes.covariates is None:
            rest = Design(pairs.plus(-1, own.totals_on(pairs)))
        else:
            rest = design.like(take(votes, batch != done))
        leads[rows] = design.leads_of(own, quick_refit(fit, rest, fit.point))
    return leads


@dataclass(frozen=True, eq=False)
class Record:
    """The votes beside what the other judges expected of each row. Each method gives a number for each judge."""

    votes: Comparisons
    leads: Floats
    design_effects: Floats

    def total(self, values: Floats | Ints | Bools | float) -> Floats:
        """The sum of a value over each judge's votes."""
        weights = self.votes.count * np.asarray(values, np.float64)
        return sum_by(judge_of_rows(self.votes), weights, len(self.design_effects))

    def agreement(self) -> Floats:
        """The share of decided votes that went to the item which the others rank higher."""
        signs = np.sign(self.leads) * self.votes.outcome
        return _ratio(self.total(signs > 0), self.total(signs != 0))

    def infit(self) -> Floats:
        """The squared residuals over those expected: 1 for a typical judge, and more for an erratic one."""
        chance = expit(self.leads)
        return _ratio(self.total(self._residuals() ** 2), self.total(chance * (1 - chance)))

    def side_bias(self) -> Floats:
        """The share of votes that went to the left, less the share expected. NaN without real sides."""
        return _ratio(self.total(self._residuals()), self.total(float(self._has_sides())))

    def flags(self, overall: "Record") -> dict[str, Bools]:
        """Each test is corrected for the number of judges, and none fires on too few votes to tell.

        This record's leads come from each judge's own camp, and those of `overall` from the whole panel.
        """
        outcome, effects = self.votes.outcome, self.design_effects
        level = FALSE_ALARMS / len(effects)
        # By Markov's inequality, a typical judge's votes favour the coin by 1 / level with chance at most level.
        margins = outcome * self.leads
        typical = log_expit(self._typical_slope(margins) * margins)
        misfit = self.total(np.abs(outcome) * (-np.log(2) - typical)) / effects > -np.log(level)
        # One who reverses the largest camp is put into another, and fits in there no better than a coin.
        contrary = (self._z_score() < ndtri(level)) | (misfit & (overall._z_score() < ndtri(level)))

        lefts, decided = self.total(outcome > 0), self.total(outcome != 0)
        lean = np.nan_to_num(_ratio(self.total(self._residuals() * np.abs(outcome)), np.sqrt(decided * effects) / 2))
        lopsided = np.where(lean > 0, lefts, decided - lefts) >= _LOPSIDED * decided
        one_sided = (np.abs(lean) > -ndtri(level / 2)) & lopsided & self._has_sides()

        random = misfit & (self._z_score() < -ndtri(level)) & ~contrary & ~one_sided
        return {"random": random, "contrary": contrary, "one-sided": one_sided}

    def _z_score(self) -> Floats:
        """How far the votes follow the leads. For a coin, this is a standard normal number."""
        margins = self.votes.outcome * self.leads
        return np.nan_to_num(_ratio(self.total(margins), np.sqrt(self.total(margins**2) * self.design_effects)))

    def _residuals(self) -> Floats:
        return np.asarray(self.votes.share - expit(self.leads))

    def _has_sides(self) -> bool:
        """A file that always puts the winner on one side does not say where the items were shown."""
        return bool(self.votes.sided and self.votes.outcome.min() < 0 < self.votes.outcome.max())

    def _typical_slope(self, margins: Floats) -> float:
        """The factor on the leads that fits the whole panel best. Noisy leads overstate what can be expected."""
        slopes = np.geomspace(0.02, 2, 25)
        return float(max(slopes, key=lambda slope: (self.votes.count * log_expit(slope * margins)).sum()))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
