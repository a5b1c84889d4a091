"""The Plackett-Luce likelihood: a ballot as a series of choices, each from the items that are left.

With the strengths `x = exp(s)`, a choice of item `i` from a set adds `log(sum of x over the set) - s[i]`. A ranking
chooses its items from first to last. A best-worst ballot chooses its best, and then its worst from the rest with `-s`
in place of `s`. Of `d` tied items, the `l`-th is chosen from a set that holds only `l / d` of each of them (Efron, JASA
72, 1977). Those tied in last place were never chosen, unless they are the whole ranking.

A series is stored from its last item to its first, so that each set's sum is a running sum. The value, the gradient
and a product with the Hessian then take time in proportion to the ballots' lengths.
"""

import copy
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pairrank.data.ballots import Ballots, Entries
from pairrank.data.comparisons import Comparisons
from pairrank.data.pairs import Pairs
from pairrank.model.design import Design
from pairrank.model.likelihoods import Logistic, OfBallots
from pairrank.numerics.arrays import Floats, Ints, dot, run_starts, sum_by
from pairrank.numerics.graph import Graph
from pairrank.numerics.laplacian import Laplacian
from pairrank.numerics.matrices import Matrix
from pairrank.numerics.newton import Derivatives

# The squares of strengths and of their inverses stay finite up to here.
_WIDEST_GAP = 300.0
_PAIRS_AT_ONCE = 2**22


class Choices(OfBallots):
    """The likelihood of these ballots."""

    convex = True
    ties: Design | None = None
    """Further ties of two items, which `with_ties` adds."""

    def __init__(self, entries: Entries) -> None:
        entry, series, sign = _series(entries)
        merit, lengths = entries.merit[entry] * sign, np.bincount(series)
        # Where the best is chosen, the worst is just one of the rest.
        merit = merit if entries.ties else np.maximum(merit, 0)
        # Series of equal length lie together, as the rows of one table.
        row = np.argsort(np.argsort(lengths, kind="stable"))[series]
        order = np.argsort(row * (2 * int(np.abs(merit).max(initial=0)) + 1) + merit, kind="stable")
        entry, row, self.sign = entry[order], row[order], sign[order].astype(np.float64)
        self.size, self.item, self.cluster = len(entries.items), entries.item[entry], entries.cluster[entry]
        self.clusters = int(entries.cluster.max(initial=-1)) + 1
        self.starts, self.lengths = np.flatnonzero(run_starts(row)), np.sort(lengths[lengths > 0])
        edges = np.append(self.starts[run_starts(self.lengths)], len(entry))
        self._tables = list(zip((slice(*ends) for ends in pairwise(edges)), np.unique(self.lengths), strict=True))

        new_level = run_starts(row, merit[order])
        self.level, first = np.cumsum(new_level) - 1, np.flatnonzero(new_level)
        first, tied = first[self.level], np.diff(first, append=len(entry))[self.level]
        place, last = np.arange(len(entry)), first == np.repeat(self.starts, self.lengths)
        whole = (tied == np.repeat(self.lengths, self.lengths)) & entries.ties
        self.chosen = np.where(last, whole * (1 - 1 / tied), 1.0)
        """The weight of each entry's choice. That of a ballot of two tied items is a half each."""
        self._share = np.where(last, 1.0, (place - first + 1) / tied)
        self._ends = np.column_stack([np.where(last, first, first - 1), first + tied - 1]).ravel()
        self._sets = self._mixing(self._share)

    def like(self, votes: Comparisons) -> "Choices":
        assert isinstance(votes, Ballots)
        return Choices(votes.entries)

    def with_ties(self, ties: Pairs) -> "Choices":
        other = copy.copy(self)
        other.ties = Design(ties)
        return other

    def scatter(self, point: Floats) -> tuple[Design, Floats, Any, Any]:
        hessian, cells, shape = ChoiceHessian(self, point), (self.cluster, self.item), (self.clusters, self.size)
        graph, weights = hessian.laplacian.graph, hessian.laplacian.weights
        pairs = Pairs(self.size, graph.first, graph.second, *np.broadcast_to(0.0, (3, len(graph))))
        tables = (csr_array((own, cells), shape) for own in (self.sign * hessian.residuals, hessian.information))
        return Design(pairs), weights, next(tables), next(tables)

    def value(self, design: Design, point: Floats) -> float:
        scores = self.relative(point)
        own = dot(self.chosen, np.log(self.over_sets(np.exp(scores))) - scores)
        return own if self.ties is None else own + Logistic().value(self.ties, point)

    def derivatives(self, design: Design, point: Floats, scratch: dict[str, Floats]) -> Derivatives:
        hessian = ChoiceHessian(self, point)
        gradient = -self.by_item(self.sign * hessian.residuals)
        if self.ties is None:
            return Derivatives(gradient, hessian)
        added = Logistic().derivatives(self.ties, point, scratch)
        return Derivatives(gradient + added.gradient, hessian + added.hessian)

    def relative(self, point: Floats) -> Floats:
        """Each entry's signed score, less the highest in its series."""
        scores = self.sign * point.take(self.item)
        highest = np.maximum.reduceat(scores, self.starts) if len(scores) else scores
        return np.asarray(np.maximum(scores - np.repeat(highest, self.lengths), -_WIDEST_GAP))

    def by_item(self, values: Floats) -> Floats:
        """The sum of each item's entries."""
        return sum_by(self.item, values, self.size)

    def over_sets(self, values: Floats) -> Floats:
        """For each entry, the sum of the values over the set from which it was chosen."""
        return np.asarray(self._sets @ self._running(values, 1))

    def over_choices(self, values: Floats, *, squared: bool = False) -> Floats:
        """For each entry, the sum of the values of the choices whose sets hold it, times its share or that squared."""
        return self._running((self._squared_sets if squared else self._sets).T @ values, -1)

    def wins(self) -> Pairs:
        """A few wins that imply all the others: which items can be reached from which by having been preferred."""
        place, first = np.arange(len(self.item)), np.flatnonzero(run_starts(self.level))[self.level]
        start, last = np.repeat(self.starts, self.lengths), self._ends[1::2]
        tied, beaten = (self.chosen > 0) & (first < last), last + 1 < start + np.repeat(self.lengths, self.lengths)
        winner = np.append(np.where(place < last, place + 1, first)[tied], last[beaten] + 1)
        loser = np.append(place[tied], place[beaten])
        won, none = (self.sign[winner] > 0) * 1.0, np.zeros(len(winner))
        return Pairs(self.size, self.item[winner], self.item[loser], won, 1 - won, none)

    @cached_property
    def _squared_sets(self) -> Any:
        return self._mixing(self._share**2)

    def _mixing(self, share: Floats) -> Any:
        """The matrix that takes `share` of the running sum to the end of an entry's level, and the rest before it."""
        values = np.column_stack([1 - share, share]).ravel()
        return csr_array((values, self._ends, np.arange(0, len(values) + 1, 2)), shape=(len(share), len(share)))

    def _running(self, values: Floats, step: int) -> Floats:
        sums = np.empty(len(values))
        for rows, length in self._tables:
            table, out = (own[rows].reshape(-1, length)[:, ::step] for own in (values, sums))
            np.cumsum(table, axis=1, out=out)
        return sums


class ChoiceHessian(Matrix):
    """The sum over choices of `diag(p) - p p'`, where `p` holds each item's chance of being chosen."""

    quickly_dense = False

    def __init__(self, choices: Choices, point: Floats) -> None:
        self.choices, self.strengths = choices, np.exp(choices.relative(point))
        totals = choices.over_sets(self.strengths)
        self.weights = choices.chosen / totals**2
        self.expected = self.strengths * choices.over_choices(choices.chosen / totals)
        self.residuals = choices.chosen - self.expected
        """For each entry, how often it was chosen less how often that was expected."""
        squares = self.strengths**2 * choices.over_choices(self.weights, squared=True)
        self.information = np.maximum(self.expected - squares, 0)
        self.diagonal = choices.by_item(self.information)

    def __matmul__(self, vector: Floats) -> Floats:
        choices = self.choices
        moves = choices.sign * vector.take(choices.item)
        means = choices.over_choices(self.weights * choices.over_sets(self.strengths * moves))
        return choices.by_item(choices.sign * (self.expected * moves - self.strengths * means))

    def dense(self) -> Floats:
        return self.laplacian.dense()

    def sparse(self) -> Any:
        return self.laplacian.sparse()

    @cached_property
    def laplacian(self) -> Laplacian:
        """The same matrix, from a weight for every two items of a series."""
        size, parts = self.choices.size, self._pairs()
        matrix, batch = csr_array((size, size)), max(1, _PAIRS_AT_ONCE // max(len(self.weights), 1))
        while some := list(islice(parts, batch)):
            one, other, weights = map(np.concatenate, zip(*some, strict=True))
            matrix = matrix + csr_array((weights, (np.minimum(one, other), np.maximum(one, other))), (size, size))
        pairs = matrix.tocoo()
        return Laplacian(Graph(size, pairs.row.astype(np.int32), pairs.col.astype(np.int32)), pairs.data)

    def _pairs(self) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Two items are together in the sets that hold the better one. Each part has those so many places apart."""
        choices, strengths = self.choices, self.strengths
        apart, tied = (strengths * choices.over_choices(self.weights, squared=both) for both in (False, True))
        upper = np.arange(len(strengths))
        place = upper - np.repeat(choices.starts, choices.lengths)
        for gap in range(1, int(choices.lengths.max(initial=0))):
            upper = upper[place[upper] >= gap]
            lower = upper - gap
            weights = np.where(choices.level[upper] == choices.level[lower], tied[upper], apart[upper])
            yield choices.item[upper], choices.item[lower], weights * strengths[lower]


def _series(entries: Entries) -> tuple[Ints, Ints, Ints]:
    """The entries of every series of choices, the number of each one's series, and -1 where the worst is chosen."""
    everyone, ballot = np.arange(len(entries.ballot)), entries.ballot.astype(np.int64)
    if entries.ties:
        return everyone, ballot, np.ones(len(ballot), np.int8)
    rest = everyone[entries.merit <= 0]
    signs = np.repeat(np.array([1, -1], np.int8), [len(everyone), len(rest)])
    return np.append(everyone, rest), np.append(2 * ballot, 2 * ballot[rest] + 1), signs
