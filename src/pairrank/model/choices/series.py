"""Ballots as series of choices, each from the items that are left.

A ranking chooses its items from first to last. A best-worst ballot makes two series: one chooses the best, and the
other the worst from the rest. Of `d` tied items, the `l`-th is chosen from a set that holds only `l / d` of each of
them (Efron, JASA 72, 1977). Those tied in last place were never chosen, unless they are the whole ranking.

A series is stored from its last item to its first, so that a sum over a set is a running sum.
"""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pairrank.data.ballots import Entries
from pairrank.data.pairs import Pairs
from pairrank.numerics.arrays import Floats, Ints, run_starts, sorting_order, sum_by


class Series:
    """The series of some ballots, with an entry for each item of each.

    Attributes:
        slot: Each entry's item or, in a series that chooses the worst, that plus the number of items.
        starts: Where each series starts, and where the last one ends. They are sorted by length.
        chosen: The weight of each entry's choice. In a ballot of two tied items, that is a half each.
        top, below: The places in its series of the last entry that ties with this one, and of the last that is worse.
        share: How much of each tied item is in the set from which this one was chosen.
    """

    def __init__(self, entries: Entries) -> None:
        self.size, self._entries = len(entries.items), entries
        entry, number, merit, slot = _unsorted(entries)
        lengths = np.bincount(number)
        by_length = np.argsort(lengths, kind="stable")
        span, low = int(np.ptp(merit)) + 1 if len(merit) else 1, merit.min(initial=2**30)
        key = (np.argsort(by_length) * span)[number] + (merit - low)
        order = sorting_order(key)
        self._entry, self.slot = entry[order], slot[order].astype(np.int32)
        self.lengths = lengths[by_length][np.count_nonzero(lengths == 0) :]
        self.starts = np.append(0, np.cumsum(self.lengths))
        self.place = (np.arange(len(order)) - np.repeat(self.starts[:-1], self.lengths)).astype(np.int32)
        self.top, self.below, self.share = self.place, self.place, np.ones(len(order))
        self.chosen = (self.place > 0) * 1.0
        new_level = run_starts(key[order])
        self.has_ties = not new_level.all()
        if self.has_ties:
            tied = np.diff(np.flatnonzero(new_level), append=len(order)).astype(np.int32)
            first, tied = np.repeat(self.place[new_level], tied), np.repeat(tied, tied)
            whole = (tied == np.repeat(self.lengths, self.lengths)) & entries.ties
            self.top, self.below = first + tied - 1, np.maximum(first - 1, 0)
            self.share = np.where(first > 0, (self.place - first + 1) / tied, 1.0)
            self.chosen = np.where(first > 0, 1.0, whole * (1 - 1 / tied))

    def __len__(self) -> int:
        return len(self.slot)

    @property
    def cluster(self) -> Ints:
        """That of each entry."""
        return self._entries.cluster[self._entry]

    def by_slot(self, values: Floats) -> Floats:
        """The sum of each slot's entries."""
        return sum_by(self.slot, values, 2 * self.size)

    def over_sets(self, values: Floats) -> Floats:
        """For each entry, the sum of the values over the set from which it was chosen."""
        return np.asarray(self._sets[0] @ self._running(values, 1))

    def over_choices(self, values: Floats, *, squared: bool = False) -> Floats:
        """For each entry, the sum of the values of the choices whose sets hold it, times its share or that squared."""
        return self._running(self._sets[1 + squared] @ values, -1)

    def wins(self) -> Pairs:
        """Of rankings: a few wins, with a path from each chosen item to all the others of its set."""
        entry = np.arange(len(self))
        start = entry - self.place
        tied, beaten = (self.place < self.top) & (self.chosen > 0), self.top + 1 < np.repeat(self.lengths, self.lengths)
        winner = np.concatenate([entry[tied], entry[tied] + 1, (start + self.top)[beaten] + 1])
        loser = np.concatenate([entry[tied] + 1, entry[tied], entry[beaten]])
        return Pairs(self.size, self.slot[winner], self.slot[loser], np.ones(len(winner)), *np.zeros((2, len(winner))))

    @cached_property
    def _sets(self) -> tuple[Any, Any, Any]:
        """The matrix that turns running sums into sums over sets; its transpose; and that with squared shares."""
        from scipy.sparse import csr_array

        size = len(self)
        columns = ((np.arange(size) - self.place) + np.array([self.below, self.top])).T.ravel()
        plain, squared = (
            csr_array((np.column_stack([1 - own, own]).ravel(), columns, np.arange(0, 2 * size + 1, 2)), (size, size))
            for own in (self.share, self.share**2)
        )
        return plain, plain.T, squared.T

    @cached_property
    def _tables(self) -> list[tuple[slice, int]]:
        edges = np.append(self.starts[:-1][run_starts(self.lengths)], len(self))
        return list(zip((slice(*ends) for ends in pairwise(edges)), np.unique(self.lengths).tolist(), strict=True))

    def _running(self, values: Floats, step: int) -> Floats:
        sums = np.empty(len(values))
        for rows, length in self._tables:
            table, out = (own[rows].reshape(-1, length)[:, ::step] for own in (values, sums))
            np.cumsum(table, axis=1, out=out)
        return sums


def _unsorted(entries: Entries) -> tuple[Ints, Ints, Ints, Ints]:
    """For the entries of every series: the row that each comes from, its series, its merit there, and its slot."""
    rows, ballot, merit, item = np.arange(len(entries.ballot)), entries.ballot, entries.merit, entries.item
    if entries.ties:
        return rows, ballot, merit, item
    rest = rows[merit <= 0]
    # Where the best is chosen, the worst is just one of the rest.
    merit = np.append(np.maximum(merit, 0), -merit[rest])
    number = np.append(2 * ballot, 2 * ballot[rest] + 1)
    return np.append(rows, rest), number, merit, np.append(item, item[rest] + len(entries.items))
