"""Bradley-Terry, by damped Newton steps."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from pairrank.checks import require_choice, require_positive, require_stopping_rule, require_truth
from pairrank.data.comparisons import Comparisons
from pairrank.data.pairs import Pairs
from pairrank.errors import InputError
from pairrank.methods.base import Method, Solution
from pairrank.numerics.arrays import Floats
from pairrank.numerics.cores import in_blocks
from pairrank.numerics.laplacian import Laplacian, dot
from pairrank.numerics.passes import pulls_at
from pairrank.options import option
from pairrank.progress import announce
from pairrank.results.ranking import Convergence, Estimate
from pairrank.text import listed

PRIOR_SD = 2.0
ELO_CENTRE = 1000.0
ELO_PER_LOGIT = 400 / math.log(10)

# Wide enough to move no estimate, and still finite where one side won every vote.
_SIDE_PRIOR_SD = 10.0
# The logistic curvature changes by at most a factor of e^d over a distance d, so a Newton step that
# moves no pair's gap by more than this is sure to lower the objective.
_SAFE_MOVE = 1.0
_LONGEST_MOVE = 8.0


@dataclass(frozen=True, kw_only=True)
class BradleyTerry(Method):
    """The scores `s` that are most probable when `i` beats `j` with probability `logistic(s[i] - s[j])`.

    A tie is half a win each. Scores have mean zero in each group.

    Args:
        prior_sd: The standard deviation of a Gaussian prior on the scores, in log-odds. It keeps undefeated
            and winless items finite. `inf` gives maximum likelihood.
        side_bias: Also fit an advantage for the left or home side, added to its score.
        weigh_judges: Also learn how far to trust each judge, from how their votes agree with the others'.
        scale: `logit` for log-odds; `elo` for 400 points to a factor of ten in the odds, centred on 1000.
        tolerance: Bounds the last Newton step, which estimates each score's error in log-odds.
        max_iterations: The most Newton steps.
    """

    name: ClassVar[str] = "bradley-terry"

    prior_sd: float = PRIOR_SD
    side_bias: bool = False
    weigh_judges: bool = False
    scale: Literal["logit", "elo"] = "logit"
    tolerance: float = 1e-6
    max_iterations: int = 100

    def __post_init__(self) -> None:
        require_positive("prior_sd", self.prior_sd, infinite=True)
        require_truth("side_bias", self.side_bias)
        require_truth("weigh_judges", self.weigh_judges)
        require_choice("scale", self.scale, ("logit", "elo"))
        require_stopping_rule(self.tolerance, self.max_iterations)
        if self.weigh_judges and (self.side_bias or math.isinf(self.prior_sd)):
            raise InputError(
                f"{option('weigh_judges', True)} takes neither {option('side_bias', True)} nor "
                f"{option('prior_sd', math.inf)}. Leave one of them out."
            )

    @property
    def _needs_judges(self) -> bool:
        return self.weigh_judges

    def _solve(self, votes: Comparisons) -> Solution:
        if self.side_bias and not votes.sided:
            raise InputError(
                "Side bias needs the side on which each item was shown, and these votes have no sides. "
                f"Give left, right and winner columns, or leave out {option('side_bias', True)}."
            )
        if math.isinf(self.prior_sd):
            _require_finite_maximum(votes)
        posterior = Posterior.of(votes, self.prior_sd, self.side_bias)
        solution = posterior.maximise(self.tolerance, self.max_iterations)
        if self.weigh_judges:
            from pairrank.methods.trust import weigh_judges

            solution = weigh_judges(votes, posterior.ridge, solution.scores, self.tolerance, self.max_iterations)
        return _in_elo(solution) if self.scale == "elo" else solution


@dataclass(frozen=True, eq=False)
class Slope:
    """The log posterior's gradient in the `scores` and in the `bias`, and its curvature along each pair's gap."""

    scores: Floats
    bias: float
    information: Floats
    item_information: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """The negative log posterior of the scores and, where `side_ridge` is given, of the side bias.

    A ridge is one over the prior's variance.
    """

    pairs: Pairs
    ridge: float
    side_ridge: float | None = None

    @staticmethod
    def of(votes: Comparisons, prior_sd: float, side_bias: bool = False) -> "Posterior":
        """The posterior that `BradleyTerry` maximises with these options."""
        ridge = min(max(prior_sd, 1e-100) ** -2.0, 1e200)
        if not side_bias:
            return Posterior(votes.pairs, ridge)
        pairs = votes.totals(sided=True)
        return Posterior(pairs, ridge, _SIDE_PRIOR_SD**-2 if ridge else 0.0)

    def maximise(self, tolerance: float, max_iterations: int, start: Floats | None = None) -> Solution:
        """Take Newton steps until one is within the tolerance."""
        scores, bias = self._guess() if start is None else start, 0.0
        slope, size, iterations = self.slope(scores, bias), math.inf, 0
        while True:
            iterations += 1
            announce(f"Bradley-Terry: Newton step {iterations}")
            # Far from the optimum an exact step is wasted work.
            step, bias_step, bias_curvature = self.newton_step(slope, min(0.1, max(size, 1e-3)))
            size = max(float(np.abs(step).max()), abs(bias_step))
            if size <= tolerance and np.ptp(step) + abs(bias_step) <= _SAFE_MOVE:
                scores, bias = scores + step, bias + bias_step
                break
            scores, bias, slope = self._advance(scores, bias, step, bias_step, slope.information)
            if size <= tolerance or iterations == max_iterations:
                break
        return Solution(
            scores=scores,
            convergence=Convergence(size <= tolerance, iterations, "step", size, tolerance),
            # The last step was taken too, which leaves a thousandth of it or less.
            precision=max(min(size, 1e-6) * 1e-3, 1e-12),
            side_bias=None if self.side_ridge is None else Estimate(bias, bias_curvature**-0.5),
        )

    def _guess(self) -> Floats:
        """The log-odds of each item's record, which are close to its score where opponents are drawn at random."""
        wins, losses, ties = self.pairs.record
        even = ties / 2 + 0.5 + 2 * self.ridge
        return self.pairs.centred(np.log(wins + even) - np.log(losses + even))

    def slope(self, scores: Floats, bias: float, spare: Floats | None = None) -> Slope:
        """The first two derivatives at these scores. `spare` may be the `information` of a slope that is done with."""
        pulls = pulls_at(self.pairs, self.pairs.points, scores, bias, spare)
        for_bias = 0.0 if self.side_ridge is None else pulls.first_surplus - self.side_ridge * bias
        return Slope(pulls.surplus - self.ridge * scores, for_bias, pulls.information, pulls.item_information)

    def newton_step(self, slope: Slope, accuracy: float) -> tuple[Floats, float, float]:
        """The step of the scores, that of the bias, and the curvature in the bias once the scores follow it."""
        hessian = Laplacian(self.pairs, slope.information, self.ridge, slope.item_information)
        if self.side_ridge is None:
            return hessian.solve(slope.scores, accuracy)[0], 0.0, math.inf
        coupling, total = self.pairs.net(slope.information), float(slope.information.sum())
        step, follow = hessian.solve(slope.scores, 1e-8)[0], hessian.solve(coupling, 1e-10)[0]
        curvature = total + self.side_ridge - dot(coupling, follow)
        if not self.side_ridge and curvature <= 1e-8 * total:
            raise _no_side_estimate()
        bias_step = (slope.bias - dot(coupling, step)) / curvature
        return step - bias_step * follow, bias_step, curvature

    def _advance(
        self, scores: Floats, bias: float, step: Floats, bias_step: float, spare: Floats
    ) -> tuple[Floats, float, Slope]:
        """The point that is as far along the step as lowers the objective, and the slope there."""
        move = float(np.ptp(step)) + abs(bias_step)
        if move > _LONGEST_MOVE:
            move = float(np.abs(self.pairs.gaps(step) + bias_step).max())
        length = _LONGEST_MOVE / max(move, _LONGEST_MOVE)
        while True:
            there = scores + length * step, bias + length * bias_step
            if self.side_ridge == 0 and abs(there[1]) > 30:
                raise _no_side_estimate()
            slope = self.slope(*there, spare)
            # The objective is convex, so where it still falls at the end of a step, it fell all the way.
            falling = dot(slope.scores, step) + slope.bias * bias_step >= 0
            if length * move <= _SAFE_MOVE or falling or self.value(*there) <= self.value(scores, bias):
                return *there, slope
            length /= 2

    def value(self, scores: Floats, bias: float) -> float:
        """The negative log posterior, without the prior's constant."""
        won, lost = self.pairs.points

        def loss(rows: slice) -> float:
            gaps = self.pairs.gaps(scores, rows) + bias
            softplus = np.log1p(np.exp(-np.abs(gaps))) + np.maximum(gaps, 0)
            return dot(won[rows], softplus - gaps) + dot(lost[rows], softplus)

        prior = self.ridge * dot(scores, scores) + (self.side_ridge or 0.0) * bias**2
        return sum(in_blocks(len(self.pairs), loss)) + prior / 2


def _no_side_estimate() -> InputError:
    return InputError(
        "Without a prior, these votes cannot tell the side's advantage from the items' scores. "
        f"Show the items on both sides, or give a finite {option('prior_sd')}."
    )


def _require_finite_maximum(votes: Comparisons) -> None:
    """The likelihood has a maximum only where no set of items won all its votes against the rest."""
    pairs = votes.pairs
    component = pairs.strong_components()
    across = component[pairs.first] != component[pairs.second]
    if not across.any():
        return
    first_won = pairs.wins[across] > 0
    winners = component[np.where(first_won, pairs.first[across], pairs.second[across])]
    losers = component[np.where(first_won, pairs.second[across], pairs.first[across])]
    top, bottom = (
        np.isin(component, np.setdiff1d(winners, losers)),
        np.isin(component, np.setdiff1d(losers, winners)),
    )
    names, verb = (votes.items[top], "lost to") if top.sum() <= bottom.sum() else (votes.items[bottom], "beat")
    raise InputError(
        f"Maximum likelihood has no finite scores here, because {listed(names)} never {verb} or tied with any "
        f"other item. Use a finite prior, such as the default {option('prior_sd', 2)}."
    )


def _in_elo(solution: Solution) -> Solution:
    bias = solution.side_bias
    return replace(
        solution,
        scores=ELO_CENTRE + ELO_PER_LOGIT * solution.scores,
        precision=ELO_PER_LOGIT * solution.precision,
        side_bias=bias and Estimate(ELO_PER_LOGIT * bias.value, ELO_PER_LOGIT * bias.error),
    )
