"""Votes summed for each pair of items: the graph on which most methods work."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from pairrank.arrays import Bools, Floats, Ints, is_ones, lock_arrays, run_starts, sum_by, tally


@dataclass(frozen=True, eq=False)
class Pairs:
    """One row for each pair that met, sorted by `first` and then `second`, among `size` items.

    `wins` and `losses` are those of `first`.
    """

    size: int
    first: Ints
    second: Ints
    wins: Floats
    losses: Floats
    ties: Floats

    def __post_init__(self) -> None:
        lock_arrays(self)

    def __len__(self) -> int:
        return len(self.first)

    @classmethod
    def total(cls, size: int, left: Ints, right: Ints, outcome: Ints, count: Ints, *, sided: bool) -> Self:
        """Sum the votes. With `sided`, `first` is the left item; without, the one with the lower index."""
        if size * size <= min(len(left), 2**28):
            cell = (left * np.int32(size) + right) * 3 + (outcome + 1)
            table = np.bincount(cell, None if is_ones(count) else count, 3 * size * size)
            table = table.reshape(size, size, 3).astype(np.float64)
            if not sided:
                table = (table + table.transpose(1, 0, 2)[:, :, ::-1]) * np.tri(size).T[:, :, None]
            first, second = np.array(np.nonzero(table.any(axis=2)), np.int32)
            losses, ties, wins = table[first, second].T.copy()
            return cls(size, first, second, wins, losses, ties)

        if not sided:
            outcome = outcome * ((left < right).view(np.int8) * 2 - 1)
            left, right = np.minimum(left, right), np.maximum(left, right)
        (left, right, kind), count = tally([left, right, outcome + 1], count)
        starts = run_starts(left, right)
        row = np.cumsum(starts) - 1
        totals = np.zeros((3, np.count_nonzero(starts)))
        row += kind.astype(np.intp) * totals.shape[1]
        totals.ravel()[row] = count
        losses, ties, wins = totals
        return cls(size, left[starts], right[starts], wins, losses, ties)

    @cached_property
    def votes(self) -> Floats:
        """How often each pair met."""
        return self.wins + self.losses + self.ties

    @cached_property
    def row_starts(self) -> Ints:
        """Where each item's rows as `first` begin, and where the last one's end."""
        return np.searchsorted(self.first, np.arange(self.size + 1, dtype=self.first.dtype)).astype(np.int32)

    def matrix(self, values: Floats) -> csr_array:
        """The sparse items x items matrix with one value at each `[first, second]`."""
        return csr_array((values, self.second, self.row_starts), shape=(self.size, self.size))

    def per_item(self, as_first: Floats, as_second: Floats) -> Floats:
        """For each item, the sum of `as_first` where it is first and of `as_second` where it is second."""
        everyone = np.ones(self.size)
        return np.asarray(self.matrix(as_first) @ everyone + self.matrix(as_second).T @ everyone)

    def gaps(self, scores: Floats) -> Floats:
        """Each pair's first score less its second."""
        return scores.take(self.first) - scores.take(self.second)

    def upsets(self, scores: Floats) -> float:
        """The share of decided votes whose winner does not have the higher score."""
        gaps = self.gaps(scores)
        decided = self.wins.sum() + self.losses.sum()
        upheld = (self.wins * (gaps > 0)).sum() + (self.losses * (gaps < 0)).sum()
        return float((decided - upheld) / decided) if decided else 0.0

    @cached_property
    def groups(self) -> Ints:
        """Each item's connected group, numbered from 0, largest first."""
        number, found = connected_components(self.matrix(self.votes), directed=False)
        position = np.empty(number, np.int32)
        position[np.argsort(-np.bincount(found), kind="stable")] = np.arange(number)
        return position[found]

    def centred(self, scores: Floats) -> Floats:
        """The scores less their group's mean."""
        sizes = np.bincount(self.groups)
        return scores - (sum_by(self.groups, scores, len(sizes)) / sizes)[self.groups]

    def circles(self) -> Ints:
        """Numbers the sets in which each item has beaten or tied each other one, directly or through others."""
        forward: Bools = self.wins + self.ties > 0
        backward: Bools = self.losses + self.ties > 0
        source = np.concatenate([self.first[forward], self.second[backward]])
        target = np.concatenate([self.second[forward], self.first[backward]])
        graph = csr_array((np.ones(len(source)), (source, target)), shape=(self.size, self.size))
        return connected_components(graph, connection="strong")[1]

    def by_group(self) -> Iterator[tuple[Ints, "Pairs"]]:
        """Each group of two or more: its items, and their pairs as if there were no other items."""
        if not self.groups.any():
            yield np.arange(self.size), self
            return
        sizes = np.bincount(self.groups)
        members = np.argsort(self.groups, kind="stable")
        starts = np.cumsum(sizes) - sizes
        local = np.empty(self.size, np.int32)
        local[members] = np.arange(self.size) - np.repeat(starts, sizes)
        group_of_row = self.groups[self.first]
        rows_by_group = np.split(np.argsort(group_of_row, kind="stable"), np.cumsum(np.bincount(group_of_row)))
        for start, size, rows in zip(starts, sizes.tolist(), rows_by_group[:-1], strict=False):
            ends = local[self.first[rows]], local[self.second[rows]]
            part = Pairs(size, *ends, self.wins[rows], self.losses[rows], self.ties[rows])
            yield members[start : start + size], part
