"""Bradley-Terry, by damped Newton steps."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from pairrank.arrays import Floats
from pairrank.comparisons import Comparisons
from pairrank.errors import InputError, require_choice
from pairrank.methods.base import Method, Solution, require_positive, require_stopping_rule
from pairrank.methods.laplacian import Laplacian, dot
from pairrank.methods.trust import weigh_judges
from pairrank.pairs import Pairs
from pairrank.progress import announce
from pairrank.ranking import Convergence, Estimate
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
        require_positive("prior's standard deviation", self.prior_sd, infinite=True)
        require_choice("scale", self.scale, ("logit", "elo"))
        require_stopping_rule(self.tolerance, self.max_iterations)
        if self.weigh_judges and (self.side_bias or math.isinf(self.prior_sd)):
            raise InputError("--weigh-judges takes neither --side-bias nor --prior-sd inf. Leave one of them out.")

    @property
    def _needs_judges(self) -> bool:
        return self.weigh_judges

    def _solve(self, votes: Comparisons) -> Solution:
        if self.side_bias and not votes.sided:
            raise InputError(
                "Side bias needs the side on which each item was shown, and these votes have no sides. "
                "Give left, right and winner columns, or leave out --side-bias."
            )
        if math.isinf(self.prior_sd):
            _require_finite_maximum(votes)
        posterior = Posterior.of(votes, self.prior_sd, self.side_bias)
        solution = posterior.maximise(self.tolerance, self.max_iterations)
        if self.weigh_judges:
            solution = weigh_judges(votes, posterior.ridge, solution.scores, self.tolerance, self.max_iterations)
        return _in_elo(solution) if self.scale == "elo" else solution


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
        pairs = Pairs.total(len(votes.items), votes.left, votes.right, votes.outcome, votes.count, sided=True)
        return Posterior(pairs, ridge, _SIDE_PRIOR_SD**-2 if ridge else 0.0)

    def maximise(self, tolerance: float, max_iterations: int, start: Floats | None = None) -> Solution:
        """Take Newton steps until one is within the tolerance."""
        scores, bias = np.zeros(self.pairs.size) if start is None else start, 0.0
        size, iterations, bias_curvature = math.inf, 0, math.inf
        while size > tolerance and iterations < max_iterations:
            iterations += 1
            announce(f"Bradley-Terry: Newton step {iterations}")
            # Far from the optimum an exact step is wasted work.
            step, bias_step, bias_curvature = self.newton_step(scores, bias, min(0.1, max(size, 1e-3)))
            size = max(float(np.abs(step).max()), abs(bias_step))
            length = self._step_length(scores, bias, step, bias_step)
            scores, bias = scores + length * step, bias + length * bias_step
        return Solution(
            scores=scores,
            convergence=Convergence(size <= tolerance, iterations, "step", size, tolerance),
            # The last step was taken too, which leaves a thousandth of it or less.
            precision=max(min(size, 1e-6) * 1e-3, 1e-12),
            side_bias=None if self.side_ridge is None else Estimate(bias, bias_curvature**-0.5),
        )

    def slopes(self, scores: Floats, bias: float) -> tuple[Floats, Floats]:
        """For each pair, the first item's wins less those expected, and the variance of that number."""
        pairs = self.pairs
        odds = np.exp(np.clip(pairs.gaps(scores) + bias, -300, 300))
        lose = 1 / (1 + odds)
        win = odds * lose
        surplus = (pairs.wins + pairs.ties / 2) * lose - (pairs.losses + pairs.ties / 2) * win
        return surplus, pairs.votes * win * lose

    def newton_step(self, scores: Floats, bias: float, accuracy: float) -> tuple[Floats, float, float]:
        """The step of the scores, that of the bias, and the curvature in the bias once the scores follow it."""
        surplus, variance = self.slopes(scores, bias)
        hessian = Laplacian(self.pairs, variance, self.ridge)
        gradient = self.pairs.per_item(surplus, -surplus) - self.ridge * scores
        if self.side_ridge is None:
            return hessian.solve(gradient, accuracy)[0], 0.0, math.inf
        coupling = self.pairs.per_item(variance, -variance)
        step, follow = hessian.solve(gradient, 1e-8)[0], hessian.solve(coupling, 1e-10)[0]
        curvature = float(variance.sum()) + self.side_ridge - dot(coupling, follow)
        if not self.side_ridge and (curvature <= 1e-8 * variance.sum() or abs(bias) > 30):
            raise InputError(
                "Without a prior, these votes cannot tell the side's advantage from the items' scores. "
                "Show the items on both sides, or give a finite --prior-sd."
            )
        bias_step = (float(surplus.sum()) - self.side_ridge * bias - dot(coupling, step)) / curvature
        return step - bias_step * follow, bias_step, curvature

    def _step_length(self, scores: Floats, bias: float, step: Floats, bias_step: float) -> float:
        if np.ptp(step) + abs(bias_step) <= _SAFE_MOVE:
            return 1.0
        move = max(float(np.abs(self.pairs.gaps(step) + bias_step).max()), _SAFE_MOVE)
        length, before = min(1.0, _LONGEST_MOVE / move), self._value(scores, bias)
        while length * move > _SAFE_MOVE and self._value(scores + length * step, bias + length * bias_step) > before:
            length /= 2
        return length

    def _value(self, scores: Floats, bias: float) -> float:
        pairs = self.pairs
        gaps = pairs.gaps(scores) + bias
        softplus = np.log1p(np.exp(-np.abs(gaps))) + np.maximum(gaps, 0)
        prior = self.ridge * dot(scores, scores) + (self.side_ridge or 0.0) * bias**2
        return dot(pairs.votes, softplus) - dot(pairs.wins + pairs.ties / 2, gaps) + prior / 2


def _require_finite_maximum(votes: Comparisons) -> None:
    """The likelihood has a maximum only where no set of items won all its votes against the rest."""
    pairs = votes.pairs
    circle = pairs.circles()
    across = circle[pairs.first] != circle[pairs.second]
    if not across.any():
        return
    first_won = pairs.wins[across] > 0
    winners = circle[np.where(first_won, pairs.first[across], pairs.second[across])]
    losers = circle[np.where(first_won, pairs.second[across], pairs.first[across])]
    top, bottom = (
        np.isin(circle, np.setdiff1d(winners, losers)),
        np.isin(circle, np.setdiff1d(losers, winners)),
    )
    names, verb = (votes.items[top], "lost to") if top.sum() <= bottom.sum() else (votes.items[bottom], "beat")
    raise InputError(
        f"Maximum likelihood has no finite scores here, because {listed(names)} never {verb} or tied with any "
        f"other item. Use a finite prior, such as the default --prior-sd {PRIOR_SD:g}."
    )


def _in_elo(solution: Solution) -> Solution:
    bias = solution.side_bias
    return replace(
        solution,
        scores=ELO_CENTRE + ELO_PER_LOGIT * solution.scores,
        precision=ELO_PER_LOGIT * solution.precision,
        side_bias=bias and Estimate(ELO_PER_LOGIT * bias.value, ELO_PER_LOGIT * bias.error),
    )
