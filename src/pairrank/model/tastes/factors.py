"""Every judge's score for every item, held without forming judges x items."""

from dataclasses import dataclass

import numpy as np

from pairrank.numerics.arrays import Floats, Ints
from pairrank.numerics.tall import column_dots, orthonormalising, times

_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class Factors:
    """`F = 1 s' + U V'`: the consensus `s`, and a column of `U` and of `V` for each pattern of taste."""

    consensus: Floats
    judges: Floats
    items: Floats

    @staticmethod
    def unanimous(consensus: Floats, judges: int) -> "Factors":
        """The consensus, and no tastes."""
        return Factors(consensus, np.zeros((judges, 0)), np.zeros((len(consensus), 0)))

    @property
    def rank(self) -> int:
        """The number of patterns."""
        return int(self.items.shape[1])

    @property
    def strengths(self) -> Floats:
        """The singular values of `U V'` where the factors are balanced. Their sum bounds its trace norm always."""
        return (column_dots(self.judges, self.judges) + column_dots(self.items, self.items)) / 2

    def balanced(self) -> "Factors":
        """The same `F` with `U'U = V'V` diagonal, strongest pattern first."""
        if not self.rank:
            return self
        judge_basis, judge_part = orthonormalising(self.judges)
        item_basis, item_part = orthonormalising(self.items)
        left, strengths, right = np.linalg.svd(times(judge_part, item_part.T), full_matrices=False)
        kept = strengths > 1e-14 * strengths.max(initial=0.0)
        roots = np.sqrt(strengths[kept])
        judges = times(self.judges, times(judge_basis, left[:, kept] * roots))
        return Factors(self.consensus, judges, times(self.items, times(item_basis, right[kept].T * roots)))

    def margins(self, judge: Ints, left: Ints, right: Ints) -> Floats:
        """`F[judge, left] - F[judge, right]`."""
        margins = self.consensus.take(left) - self.consensus.take(right)
        size = _CELLS_AT_ONCE // (self.rank + 1)
        for rows in (slice(start, start + size) for start in range(0, len(margins), size)):
            apart = self.items.take(left[rows], axis=0) - self.items.take(right[rows], axis=0)
            margins[rows] += np.einsum("rk,rk->r", self.judges.take(judge[rows], axis=0), apart)
        return margins
