"""What all methods share: from a solver's scores to a ranking, with its groups, upsets and warnings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError, RankingWarning, warn
from pairrank.numerics.arrays import Floats, Ints
from pairrank.options import option
from pairrank.results.ranking import Convergence, Estimate, Ranking, level_ties, order_and_ranks
from pairrank.text import counted, listed

EXACT = Convergence(converged=True, iterations=0, criterion="exact", value=0.0, tolerance=0.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """What a solver found, with scores in the order of the votes' items."""

    scores: Floats
    convergence: Convergence
    precision: float
    """Scores closer than this are tied."""
    warnings: tuple[RankingWarning, ...] = ()
    side_bias: Estimate | None = None
    trust: Mapping[Any, float] | None = None

    def predict(self, votes: Comparisons) -> Floats:
        """For each row of other votes with the same labels, how far the left item is expected to lead."""
        scores = level_ties(self.scores, self.precision)
        return scores[votes.left] - scores[votes.right] + (self.side_bias.value if self.side_bias else 0.0)


class Method(ABC):
    """A way to rank. Each is a frozen dataclass of its options."""

    name: ClassVar[str]
    _resamples: ClassVar[int] = 1000
    """How many refits the bootstrap can afford."""

    @property
    def _needs_judges(self) -> bool:
        return False

    def fit(self, comparisons: Comparisons) -> Ranking:
        """Rank the items. The ranking's warnings also go through `warnings.warn`."""
        if not isinstance(comparisons, Comparisons):
            raise InputError("`fit` takes Comparisons. For a file or a frame, use `pairrank.rank(votes, method)`.")
        ranking = self._ranking(comparisons, self._solve(comparisons))
        warn(ranking.warnings)
        return ranking

    @abstractmethod
    def _solve(self, votes: Comparisons) -> Solution:
        """Score the items. Resampled votes come here too: they may leave items, or all, without a vote."""

    def _ranking(self, votes: Comparisons, solution: Solution) -> Ranking:
        return Ranking(**ranking_fields(self.name, votes, solution))

    def _settled(self, solution: Solution) -> "Method":
        """The method to repeat on resamples: this one, with whatever it chose from the votes held fixed."""
        return self


def ranking_fields(method: str, votes: Comparisons, solution: Solution, groups: Ints | None = None) -> dict[str, Any]:
    """The fields of the `Ranking` that the solution gives these votes, by default in the groups that they connect."""
    pairs = votes.pairs
    groups = pairs.groups if groups is None else groups
    scores = level_ties(solution.scores, solution.precision)
    order, ranks = order_and_ranks(scores, groups)
    wins, losses, ties = (counts.astype(np.int64) for counts in pairs.record)
    found = [*votes.warnings, *_vote_warnings(votes, groups, wins, losses, ties), *solution.warnings]
    if not solution.convergence.converged:
        found.append(_not_converged(method, solution.convergence))
    return {
        "method": method,
        "items": votes.items[order],
        "scores": scores[order],
        "ranks": ranks,
        "groups": groups[order].astype(np.int64) + 1,
        "wins": wins[order],
        "losses": losses[order],
        "ties": ties[order],
        "comparisons": int(wins.sum() + ties.sum() // 2),
        "upsets": pairs.upsets(scores),
        "convergence": solution.convergence,
        "warnings": tuple(found),
        "side_bias": solution.side_bias,
        "trust": solution.trust,
    }


def _vote_warnings(votes: Comparisons, groups: Ints, wins: Ints, losses: Ints, ties: Ints) -> list[RankingWarning]:
    found = []
    if groups.any():
        message = (
            f"The votes fall into {groups.max() + 1:,} groups that never met, so each is ranked on its own. "
            f"Outside the largest: {listed(votes.items[groups > 0])}. Add votes between the groups to join them."
        )
        found.append(RankingWarning("disconnected", message))
    for code, verb, side, only, never in (
        ("undefeated", "won", "ahead", wins, losses),
        ("winless", "lost", "behind", losses, wins),
    ):
        items = votes.items[(only > 0) & (never + ties == 0)]
        if len(items):
            message = (
                f"{counted(len(items), 'item')} {verb} every vote, so the votes do not say by how much "
                f"{'it is' if len(items) == 1 else 'they are'} {side}: {listed(items)}."
            )
            found.append(RankingWarning(code, message))
    return found


def _not_converged(method: str, convergence: Convergence) -> RankingWarning:
    return RankingWarning(
        "not-converged",
        f"{method} stopped after {counted(convergence.iterations, 'iteration')} with its {convergence.criterion} "
        f"at {convergence.value:.2g}, above the tolerance of {convergence.tolerance:.2g}, so this ranking is not "
        f"final. Raise {option('max_iterations')}, or loosen {option('tolerance')}.",
    )
