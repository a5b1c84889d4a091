"""The design: how each row's log-odds follow from the unknowns.

A point holds the items' scores `s` and then the coefficients `g`. A row with the covariates `x` has the lead

    s[first] - s[second] + x . g

The side's advantage is the coefficient of a covariate that is always 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pairrank.data.comparisons import Comparisons, merged
from pairrank.data.pairs import Pairs
from pairrank.model.imitation import Imitation
from pairrank.numerics.arrays import Floats
from pairrank.numerics.laplacian import Laplacian
from pairrank.numerics.matrices import Bordered, Matrix


@dataclass(frozen=True, eq=False)
class Design:
    """Rows of totalled votes. Without covariates there is one row for each pair, which is the fast case."""

    pairs: Pairs
    covariates: Floats | None = None
    """A column for each coefficient."""
    side_bias: bool = False
    """Whether the first of those is the side's advantage."""

    @staticmethod
    def of(votes: Comparisons, side_bias: bool = False) -> "Design":
        """The fewest rows that hold these votes."""
        if votes.covariates is not None:
            rows = merged(votes)
            return Design(rows.unsummed(), covariates_of(rows, side_bias), side_bias)
        if not side_bias:
            return Design(votes.pairs)
        pairs = votes.totals(sided=True)
        return Design(pairs, np.broadcast_to(1.0, (len(pairs), 1)), side_bias)

    @property
    def coefficients(self) -> int:
        """How many unknowns follow the scores."""
        return 0 if self.covariates is None else self.covariates.shape[1]

    @cached_property
    def imitation(self) -> Imitation:
        """How far the scores can imitate each covariate."""
        return Imitation.of(self.pairs, self.gram(self.pairs.votes))

    def leads(self, point: Floats, rows: slice = slice(None)) -> Floats:
        """The log-odds that each row's first item wins."""
        leads = self.pairs.gaps(point, rows)
        if self.covariates is not None:
            leads += np.einsum("rk,k->r", self.covariates[rows], point[self.pairs.size :])
        return leads

    def transposed(self, values: Floats) -> Floats:
        """`X' values`, where `X point` gives the leads."""
        net = self.pairs.net(values)
        return net if self.covariates is None else np.append(net, np.einsum("rk,r->k", self.covariates, values))

    def gram(self, weights: Floats) -> Matrix:
        """`X' diag(weights) X`."""
        core = Laplacian(self.pairs, weights)
        if self.covariates is None:
            return core
        border = np.column_stack([self.transposed(weights * column) for column in self.covariates.T])
        return Bordered(core, border[: self.pairs.size], border[self.pairs.size :])


def covariates_of(votes: Comparisons, side_bias: bool) -> Floats:
    """A column for each coefficient of the design, and a row for each of the votes' rows."""
    own = [] if votes.covariates is None else [votes.covariates]
    return np.hstack([np.ones((len(votes.left), int(side_bias))), *own])
