"""Votes summed for each pair of items: the graph on which most methods work.

SciPy is imported only where it is used: that takes longer than ranking a hundred items does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pairrank.arrays import Bools, Floats, Ints, is_ones, lock_arrays, sum_by
from pairrank.threads import in_blocks, side_by_side

if TYPE_CHECKING:
    from scipy.sparse import coo_array

# Below this many pairs, making a sparse matrix costs about as much as it saves.
_FEW = 200_000
_STRIPE_BITS = 16


@dataclass(frozen=True, eq=False)
class Pairs:
    """One row for each pair that met, among `size` items. `wins` and `losses` are those of `first`."""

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
        order_of = _RowOrder((size - 1).bit_length())
        if size * size <= min(len(left), 2**28):
            cells, single = 3 * size * size, is_ones(count)

            def tabulate(rows: slice) -> Floats:
                cell = (left[rows] * np.int32(size) + right[rows]) * 3 + (outcome[rows] + 1)
                return np.bincount(cell, None if single else count[rows], cells).astype(np.float64)

            table = np.sum(in_blocks(len(left), tabulate, max(2**17, 4 * cells)), axis=0).reshape(size, size, 3)
            if not sided:
                table = (table + table.transpose(1, 0, 2)[:, :, ::-1]) * np.tri(size).T[:, :, None]
            first, second = np.array(order_of.items(np.sort(order_of.key(*np.nonzero(table.any(axis=2))))), np.int32)
            losses, ties, wins = table[first, second].T.copy()
            return cls(size, first, second, wins, losses, ties)

        key: Ints = np.empty(len(left), np.int32 if order_of.width < 15 else np.int64)

        def pack(rows: slice) -> None:
            one, other, kind = left[rows], right[rows], outcome[rows]
            if not sided:
                kind = kind * ((one < other).view(np.int8) * 2 - 1)
                one, other = np.minimum(one, other), np.maximum(one, other)
            key[rows] = order_of.key(one.astype(key.dtype), other) << 2 | (kind + 1)

        in_blocks(len(key), pack)
        if is_ones(count):
            key.sort()
        else:
            order = np.argsort(key)
            key, count = key[order], count[order]
        starts = np.ones(len(key), bool)
        in_blocks(len(key) - 1, lambda rows: np.greater(key[1:][rows] ^ key[:-1][rows], 3, out=starts[1:][rows]))
        first, second = np.empty((2, np.count_nonzero(starts)), np.int32)
        # Without ties, their totals need no memory.
        tied = not outcome.all()
        totals = np.empty((2 + tied, len(first)))
        edges = np.flatnonzero(np.append(starts, True))

        def unpack(pairs: slice) -> None:
            begins = edges[:-1][pairs]
            rows = slice(begins[0], edges[1:][pairs][-1])
            first[pairs], second[pairs] = order_of.items(key[begins] >> 2)
            cell = (key[rows] & 3) >> (not tied)
            cell = cell * len(begins) + (np.cumsum(starts[rows], dtype=np.int32) - 1)
            totals[:, pairs] = sum_by(cell, count[rows], len(totals) * len(begins)).reshape(len(totals), -1)

        in_blocks(len(first), unpack)
        ties = totals[1] if tied else np.broadcast_to(0.0, len(first))
        return cls(size, first, second, totals[-1], totals[0], ties)

    @cached_property
    def _tied(self) -> bool:
        return bool((self.ties[:1] if self.ties.strides == (0,) else self.ties).any())

    @cached_property
    def votes(self) -> Floats:
        """How often each pair met."""
        won, lost = self.points
        return won + lost

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """The wins and the losses, each with half of the ties."""
        return (self.wins + self.ties / 2, self.losses + self.ties / 2) if self._tied else (self.wins, self.losses)

    @cached_property
    def record(self) -> tuple[Floats, Floats, Floats]:
        """Each item's wins, losses and ties."""
        ties = self.per_item(self.ties, self.ties) if self._tied else np.zeros(self.size)
        return self.per_item(self.wins, self.losses), self.per_item(self.losses, self.wins), ties

    def matrix(self, values: Floats) -> "coo_array":
        """The sparse items x items matrix with one value at each `[first, second]`."""
        from scipy.sparse import coo_array

        return coo_array((values, (self.first, self.second)), shape=(self.size, self.size))

    def per_item(self, as_first: Floats, as_second: Floats) -> Floats:
        """For each item, the sum of `as_first` where it is first and of `as_second` where it is second."""
        firsts, seconds = self._by_end(as_first, as_second)
        return firsts + seconds

    def opponents(self) -> Floats:
        """How many other items each has met."""
        one_each = np.ones(len(self))
        return self.per_item(one_each, one_each)

    def net(self, values: Floats) -> Floats:
        """For each item, the sum of the values where it is first less their sum where it is second."""
        firsts, seconds = self._by_end(values, values)
        return firsts - seconds

    def _by_end(self, as_first: Floats, as_second: Floats) -> tuple[Floats, Floats]:
        if len(self) < _FEW:
            return sum_by(self.first, as_first, self.size), sum_by(self.second, as_second, self.size)
        everyone = np.ones(self.size)
        firsts, seconds = side_by_side(
            len(self), [lambda: self.matrix(as_first) @ everyone, lambda: self.matrix(as_second).T @ everyone]
        )
        return firsts, seconds

    def gaps(self, scores: NDArray[Any], rows: slice = slice(None)) -> Floats:
        """Each pair's first score less its second."""
        gaps: Floats = scores.take(self.first[rows], mode="clip")
        gaps -= scores.take(self.second[rows], mode="clip")  # Clipping is the cheaper check of bounds.
        return gaps

    def upsets(self, scores: Floats) -> float:
        """The share of decided votes whose winner does not have the higher score."""

        def upheld(rows: slice) -> float:
            gaps = self.gaps(scores, rows)
            return float((self.wins[rows] * (gaps > 0) + self.losses[rows] * (gaps < 0)).sum())

        decided = float(self.wins.sum() + self.losses.sum())
        return (decided - sum(in_blocks(len(self), upheld))) / decided if decided else 0.0

    @cached_property
    def groups(self) -> Ints:
        """Each item's connected group, numbered from 0, largest first."""
        # A few pairs for each item usually connect nearly all, which leaves little for a second search to join.
        step = max(1, len(self) // (2 * self.size))
        root = _joined(np.arange(self.size, dtype=np.int32), self.first[::step], self.second[::step])
        if step > 1 and root.any():
            apart = np.concatenate(in_blocks(len(self), lambda rows: self.gaps(root, rows) != 0))
            root = _joined(root, self.first[apart], self.second[apart])
        sizes = np.bincount(root)
        roots = np.flatnonzero(sizes)
        position = np.empty(len(sizes), np.int32)
        position[roots[np.argsort(-sizes[roots], kind="stable")]] = np.arange(len(roots))
        return position[root]

    def centred(self, scores: Floats) -> Floats:
        """The scores less their group's mean."""
        if not self.groups.any():
            return scores - float(scores.mean())
        sizes = np.bincount(self.groups)
        return scores - (sum_by(self.groups, scores, len(sizes)) / sizes)[self.groups]

    def circles(self) -> Ints:
        """Numbers the sets in which each item has beaten or tied each other one, directly or through others."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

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


@dataclass(frozen=True)
class _RowOrder:
    """Keys for pairs of items of `width` bits, in whose order a pass over the pairs hardly waits for memory.

    Many items come in stripes, each with a range of second items that fits the processor's cache. Few items come
    by diagonals of their matrix, so that no sum has to wait for the one before it on the same item.
    """

    width: int

    def key(self, first: Ints, second: Ints) -> Ints:
        if self.width <= _STRIPE_BITS:
            return _low(second - first, self.width) << self.width | first
        stripe = (second >> _STRIPE_BITS).astype(first.dtype)
        return (stripe << self.width | first) << _STRIPE_BITS | _low(second, _STRIPE_BITS)

    def items(self, key: Ints) -> tuple[Ints, Ints]:
        if self.width <= _STRIPE_BITS:
            return _low(key, self.width), _low(key + (key >> self.width), self.width)
        stripe = key >> (_STRIPE_BITS + self.width)
        return _low(key >> _STRIPE_BITS, self.width), stripe << _STRIPE_BITS | _low(key, _STRIPE_BITS)


def _low(numbers: Ints, bits: int) -> Ints:
    return numbers & ((1 << bits) - 1)


def _joined(root: Ints, one: Ints, other: Ints) -> Ints:
    """The first item of each item's connected set, given that before these pairs were added."""
    while True:
        one, other = root.take(one), root.take(other)
        apart = one != other
        if not apart.any():
            return root
        one, other = one[apart], other[apart]
        # Each set hangs itself under the first one that it touches, and every item then climbs to the top.
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(higher := root.take(root), root):
            root = higher
