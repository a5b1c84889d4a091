"""Learning how many patterns of taste there are, and how far to shrink each factor.

A priori each judge's factors are standard normal, and each column of the items' factors is normal with a variance of
its own. To fit both sides as if the other were known would take noise for patterns, most of all on rare items. So each
factor's ridge is its prior's precision plus the sum, over its cells, of the loss's curvature times the variance of
the factor on the other side, and the product of the two sides' variances is added to that of each cell's own taste.
These are the fixed-point equations of bilinear approximate message passing. Each column's variance climbs its marginal
likelihood, and a pattern that fades is dropped.
"""

from dataclasses import dataclass, replace

import numpy as np

from pairrank.model.tastes.cells import CellLoss
from pairrank.model.tastes.judges import Settings, judges_alone, unknown_variances
from pairrank.model.tastes.objective import Minimum, Objective, Point
from pairrank.numerics.arrays import Floats
from pairrank.progress import announce

MAX_PATTERNS = 48

_NEW_PATTERNS = 8
_FIRST_VARIANCE = 0.1
_LARGEST_VARIANCE = 25.0
_FASTEST_CHANGE = 1.4
_ROUNDS = 25
_STEPS = 4
# New patterns are left to settle for so many rounds before their variances move, or they are dropped.
_SETTLING = 3
# The root mean square of a round's changes to the scores, in log-odds.
_SETTLED = 4e-3
# The mean square of the judges' factors is the share of a pattern that the votes reveal.
_FADED = 0.005


@dataclass(frozen=True, eq=False)
class Patterns:
    """A fit in progress, with the variances of its factors and those of each column's prior."""

    objective: Objective
    fit: Minimum
    judge_variances: Floats
    item_variances: Floats
    prior_variances: Floats
    widest: float
    """The most that the consensus's prior variance may be."""

    @staticmethod
    def none(loss: CellLoss, noise_sd: float, prior_sd: float) -> "Patterns":
        """A consensus alone."""
        return Start.none(loss.cells.shape[1], noise_sd, min(max(prior_sd, 1e-50), 1e50) ** 2).on(loss)

    @property
    def start(self) -> "Start":
        """What is known of the items."""
        return Start(
            self.objective.own_sd, self.fit.point.items, self.item_variances, self.prior_variances, self.widest
        )

    def with_noise(self, noise_sd: float) -> "Patterns":
        """These patterns as a start for a smaller spread of own tastes."""
        objective = replace(self.objective, own_sd=noise_sd)
        own = self.fit.point.own * objective.own_variance / self.objective.own_variance
        fit = objective.minimise(self.fit.point._replace(own=own), self.fit.evaluation.curvature, 0.0, _STEPS)
        return replace(self, objective=objective, fit=fit)

    @property
    def rank(self) -> int:
        """The number of patterns."""
        return len(self.prior_variances) - 1

    def grown(self, rng: np.random.Generator) -> "Patterns":
        """With as many more patterns as the votes bear out."""
        patterns, cells = self, self.objective.loss.cells
        # More factors than this cannot be told from the cells, and would take memory out of proportion to them.
        room = min(MAX_PATTERNS, min(cells.shape) - 1, max(max(2 * len(cells), 2**18) // sum(cells.shape), 1))
        while (wanted := min(patterns.rank + _NEW_PATTERNS, room)) > patterns.rank:
            patterns = patterns._seeded(wanted - patterns.rank, rng).settled(_ROUNDS, _SETTLING)
            if patterns.rank < wanted:
                break
        return patterns if patterns is not self else self.settled()

    def settled(self, rounds: int = _ROUNDS, settling: int = 0) -> "Patterns":
        """After rounds that each renew the ridges and take a few steps, until the scores hardly move."""
        patterns = self
        for done in range(rounds):
            announce("Learning the patterns", done, rounds)
            before, patterns = patterns.fit.scores, patterns._round(learning=done >= settling)
            if done > settling and np.sum((patterns.fit.scores - before) ** 2) <= _SETTLED**2 * len(before):
                break
        return patterns

    def finished(self, tolerance: float, max_iterations: int) -> "Patterns":
        """At the minimum for the ridges that were learnt."""
        fit = self.objective.minimise(self.fit.point, self.fit.evaluation.curvature, tolerance, max_iterations)
        return replace(self, fit=fit)

    def _round(self, *, learning: bool) -> "Patterns":
        patterns = self._without_faded() if learning else self
        (judges, items, own), (_, residuals, curvature) = patterns.fit.point, patterns.fit.evaluation
        cells, judge_variances = self.objective.loss.cells, patterns.judge_variances
        left = 1 / (1 + self.objective.own_variance * curvature)
        # What is not known of a cell's patterns acts on it as noise.
        unknown = cells.products(
            np.hstack([judge_variances[:, 1:], judges[:, 1:] ** 2]),
            np.hstack([(items**2)[:, 1:], patterns.item_variances[:, 1:]]),
        )
        information = cells.matrix(curvature * left / (1 + curvature * left * unknown))
        precisions, item_added = np.hsplit(information.T @ np.hstack([judges**2, judge_variances]), 2)
        evidence = cells.matrix((residuals + curvature * own) * left).T @ judges + (precisions - item_added) * items
        prior = _likelier(patterns.prior_variances, evidence, precisions, self.widest)
        if not learning:
            prior[1:] = patterns.prior_variances[1:]
        item_variances = 1 / (precisions + 1 / prior)
        judge_precisions, judge_added = np.hsplit(information @ np.hstack([items**2, item_variances]), 2)
        judge_variances = (np.arange(len(prior)) > 0) / (1 + judge_precisions)
        item_ridge = 1 / prior + information.T @ judge_variances
        added = unknown_variances(cells, judge_variances, item_variances, curvature)
        objective = replace(self.objective, judge_ridge=1 + judge_added, item_ridge=item_ridge, added=added)
        del left, unknown, information
        fit = objective.minimise(patterns.fit.point, curvature, 1e-9, _STEPS)
        return Patterns(objective, fit, judge_variances, item_variances, prior, self.widest)

    def _without_faded(self) -> "Patterns":
        """For `_round` alone: the objective's ridges keep their columns."""
        judges, items, own = self.fit.point
        voters = self.objective.loss.cells.voters
        if (kept := (judges**2).sum(axis=0) > _FADED * voters).all():
            return self
        fit = replace(self.fit, point=Point(judges[:, kept], items[:, kept], own))
        variances = self.judge_variances[:, kept], self.item_variances[:, kept], self.prior_variances[kept]
        return Patterns(self.objective, fit, *variances, self.widest)

    def _seeded(self, number: int, rng: np.random.Generator) -> "Patterns":
        """With further patterns along the leading singular vectors of the residuals, in units of their noise."""
        cells, (_, residuals, curvature) = self.objective.loss.cells, self.fit.evaluation
        information = cells.matrix(curvature / (1 + self.objective.own_variance * curvature))
        by_judge, by_item = (information.sum(axis=1) + 1) ** -0.5, (information.sum(axis=0) + 5) ** -0.5
        matrix = cells.matrix(residuals * by_judge[cells.judge] * by_item[cells.item])
        basis = rng.standard_normal((cells.shape[0], number + 4))
        for _ in range(6):
            basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
        image = matrix.T @ basis
        new = basis @ np.linalg.eigh(image.T @ image)[1][:, ::-1][:, :number] * by_judge[:, None]
        # Half of each new pattern is taken to be known.
        new /= np.sqrt(2 * np.mean(new**2, axis=0))
        precisions = information.T @ (new**2 + 0.5) + 1 / _FIRST_VARIANCE
        judges, items, own = self.fit.point
        point = Point(np.hstack([judges, new]), np.hstack([items, cells.matrix(residuals).T @ new / precisions]), own)
        scores = cells.products(point.judges, point.items) + own
        return replace(
            self,
            fit=replace(self.fit, point=point, scores=scores, evaluation=self.objective.loss.at(scores)),
            judge_variances=np.hstack([self.judge_variances, np.full(new.shape, 0.5)]),
            item_variances=np.hstack([self.item_variances, 1 / precisions]),
            prior_variances=np.append(self.prior_variances, np.full(number, _FIRST_VARIANCE)),
        )


@dataclass(frozen=True, eq=False)
class Start:
    """The items' side of some patterns, from which to start on other votes."""

    noise_sd: float
    items: Floats
    item_variances: Floats
    prior_variances: Floats
    widest: float

    @staticmethod
    def none(items: int, noise_sd: float, widest: float) -> "Start":
        """Nothing known."""
        return Start(noise_sd, np.zeros((items, 1)), np.zeros((items, 1)), np.array([min(widest, 1.0)]), widest)

    def on(self, loss: CellLoss) -> Patterns:
        """The patterns on votes between the same items, by any judges."""
        objective, start, variances = judges_alone(
            loss, self.items, self.item_variances, Settings(noise_sd=self.noise_sd)
        )
        fit = objective.minimise(*start, 1e-2, 2 * _STEPS)
        patterns = Patterns(objective, fit, variances, self.item_variances, self.prior_variances, self.widest)
        return patterns if self.items.any() else patterns.settled(_SETTLING)


def _likelier(variances: Floats, evidence: Floats, precisions: Floats, widest: float) -> Floats:
    """Each column's prior variance after MacKay's update, where `evidence / precisions` estimates its entries."""
    shrunk = 1 / (1 + variances * precisions)
    found, expected = ((evidence * shrunk) ** 2).sum(axis=0), (precisions * shrunk).sum(axis=0)
    ratios = np.clip(found / np.maximum(expected, 1e-300), 1 / _FASTEST_CHANGE, _FASTEST_CHANGE)
    likelier: Floats = np.minimum(variances * ratios, _LARGEST_VARIANCE)
    # One imagined item, half a unit from the mean, keeps a consensus from vanishing.
    likelier[0] = min((variances[0] ** 2 * found[0] + 0.25) / (variances[0] * expected[0] + 1), widest)
    return likelier
