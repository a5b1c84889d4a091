"""What crowdranking returns."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import find, positions
from pairrank.data.sequences import common_length
from pairrank.errors import InputError
from pairrank.methods.base import Solution, ranking_fields
from pairrank.methods.crowd.factors import Factors
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.results.ranking import Ranking


@dataclass(frozen=True, eq=False, kw_only=True)
class CrowdSolution(Solution):
    """`F = consensus + judge_factors @ item_factors.T`, whose mean row is `scores`.

    Both factors have orthogonal columns of the same lengths, longest first.
    """

    objective: float
    penalty: float
    consensus: Floats
    """Zero where the model has no consensus term."""
    judge_factors: Floats
    item_factors: Floats
    newcomer: Floats
    """The factors of a judge without votes: zero where there is a consensus term, else the judges' mean."""

    def predict(self, votes: Comparisons) -> Floats:
        """For each row of other votes with the same labels, how far its judge puts the left item ahead."""
        judge = np.full(len(votes.left), -1) if votes.judge is None else votes.judge
        return self.margins(judge, votes.left, votes.right)

    def margins(self, judge: Ints, left: Ints, right: Ints) -> Floats:
        """`F[judge, left] - F[judge, right]`, by position. Judge -1 is a newcomer."""
        factors = Factors(self.consensus, np.vstack([self.judge_factors, self.newcomer]), self.item_factors)
        margins = factors.margins(judge, left, right)
        margins[np.abs(margins) <= self.precision] = 0.0
        return margins


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrowdRanking(Ranking):
    """The group's ranking, by the mean of the judges' scores, with each judge's own ranking behind it."""

    objective: float
    """The value that was minimised."""
    penalty: float
    """The weight on the trace norm, as given or as chosen."""
    judges: Labels
    """The judges' labels, sorted."""
    _votes: Comparisons
    _solution: CrowdSolution

    def for_judge(self, name: object) -> Ranking:
        """That judge's own ranking of every item, whether they saw it or not.

        Its wins, losses, ties, comparisons and upsets count that judge's votes alone.
        """
        votes, solution = self._votes, self._solution
        (judge,) = find("judge", self.judges, [name])
        row = solution.consensus + solution.item_factors @ solution.judge_factors[judge]
        own = votes.of_judges(np.arange(len(self.judges)) == judge)
        # The others' votes place the items that this judge's would leave apart.
        fields = ranking_fields(self.method, own, replace(solution, scores=row), votes.pairs.groups)
        return replace(Ranking(**fields), warnings=self.warnings)

    def margins(self, judges: Collection[Any], left: Collection[Any], right: Collection[Any]) -> Floats:
        """How far each judge scores the left item above the right one: log-odds, under the logistic loss.

        The arguments are aligned sequences of labels. A judge who cast no vote gets the consensus, which in
        a model without that term is the group's scores.
        """
        columns = judges, left, right
        if any(isinstance(column, str | bytes) or not isinstance(column, Collection) for column in columns):
            raise InputError("`margins` takes three sequences of labels. For one vote, give lists of one.")
        common_length(*columns)
        items = self._votes.items
        return self._solution.margins(
            positions(self.judges, judges), find("item", items, left), find("item", items, right)
        )

    def _summary(self) -> dict[str, Any]:
        return {**super()._summary(), "objective": self.objective, "penalty": self.penalty}
