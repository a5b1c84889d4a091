"""What crowdranking returns."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import find, positions
from pairrank.data.pairs import Pairs
from pairrank.data.sequences import common_length
from pairrank.errors import InputError
from pairrank.numerics.arrays import Floats, Labels
from pairrank.results.model import Tastes
from pairrank.results.ranking import Ranking
from pairrank.results.solution import tallied


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrowdRanking(Ranking):
    """The group's ranking, by the mean of the judges' scores, with each judge's own ranking behind it.

    Attributes:
        objective: The value that was minimised.
        penalty: The weight on the trace norm, as given or as chosen.
        judges: The judges' labels, sorted.

    Example:
        >>> crowd = pairrank.rank("examples/committee.csv", "crowd")
        >>> len(crowd), len(crowd.judges)
        (12, 9)
    """

    objective: float
    penalty: float
    judges: Labels
    _model: Tastes
    _votes: Comparisons | None = None
    """None in a ranking that was loaded from a file."""

    def for_judge(self, name: object) -> Ranking:
        """That judge's own ranking of every item, whether they saw it or not.

        Returns:
            A ranking whose wins, losses, ties, comparisons and upsets count that judge's votes alone. After
            `pairrank.load` they are zero, since a saved model holds no votes.

        Raises:
            InputError: There is no such judge.

        Example:
            >>> crowd = pairrank.rank("examples/committee.csv", "crowd")
            >>> len(crowd.for_judge(crowd.judges[0]))
            12
        """
        (judge,), items = find("judge", self.judges, [name]), self._model.items
        if self._votes is None:
            pairs = Pairs.none(len(items))
        else:
            pairs = self._votes.of_judges(np.arange(len(self.judges)) == judge).pairs
        # The others' votes place the items that this judge's would leave apart.
        own = tallied(self._model.of_judge(judge), pairs, self.groups[self._places(items)] - 1)
        return Ranking(method=self.method, convergence=self.convergence, warnings=self.warnings, **own)

    def margins(self, judges: Collection[Any], left: Collection[Any], right: Collection[Any]) -> Floats:
        """How far each judge scores the left item above the right one.

        The arguments are aligned sequences of labels. A judge who cast no vote gets the consensus, which in
        a model without that term is the group's scores.

        Returns:
            An array of differences in score. Under the logistic loss they are log-odds.

        Example:
            >>> crowd = pairrank.rank("examples/committee.csv", "crowd")
            >>> crowd.margins(["a newcomer"], ["Haddad"], ["Kowalski"]) > 0
            array([ True])
        """
        columns = judges, left, right
        if any(isinstance(column, str | bytes) or not isinstance(column, Collection) for column in columns):
            raise InputError("`margins` takes three sequences of labels. For one vote, give lists of one.")
        common_length(*columns)
        sides = (find("item", self._model.items, side) for side in (left, right))
        return self._model.margins(positions(self.judges, judges), *sides)

    def _summary(self) -> dict[str, Any]:
        return {**super()._summary(), "objective": self.objective, "penalty": self.penalty}
