"""Votes between pairs of items: the one form that every reader makes and every method takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pairrank.data.labels import drop_unused, encode, positions
from pairrank.data.pairs import Pairs
from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Bools, Floats, Ints, Labels, is_ones, lock_arrays, ones, tally
from pairrank.options import option
from pairrank.text import counted, listed, quoted

MAX_VOTES = 10**15
"""Totals are kept as doubles, which count exactly up to about nine times this."""

Origin = Literal["votes", "rankings", "ratings", "results"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons:
    """Votes between pairs of items, read-only. Make them with `pairrank.read`, `from_pairs` or `from_sides`.

    Row `r` stands for `count[r]` votes between `items[left[r]]` and `items[right[r]]`.
    `len()` is the number of votes.
    """

    items: Labels
    """The items' labels, sorted."""
    left: Ints
    right: Ints
    outcome: Ints
    """1 where the left item won, -1 where the right one did, 0 for a tie."""
    count: Ints
    sided: bool = False
    """Whether left and right are the sides on which the items were shown, or home and away."""
    judges: Labels | None = None
    """The judges' labels, sorted."""
    judge: Ints | None = None
    """Each row's position in `judges`."""
    cluster: Ints | None = None
    """Numbers, from 0, the sets of rows that depend on each other. None where all votes are independent."""
    seconds: Floats | None = None
    """How long each row's judge took; NaN where that is not known."""
    origin: Origin = "votes"
    """What the votes were derived from."""
    warnings: tuple[RankingWarning, ...] = ()

    def __post_init__(self) -> None:
        lock_arrays(self)

    def __len__(self) -> int:
        return int(self.count.sum())

    def __repr__(self) -> str:
        judges = "" if self.judges is None else f" by {counted(len(self.judges), 'judge')}"
        return f"<Comparisons: {counted(len(self), 'vote')} on {counted(len(self.items), 'item')}{judges}>"

    @staticmethod
    def from_pairs(
        winners: ArrayLike,
        losers: ArrayLike,
        judges: ArrayLike | None = None,
        *,
        ties: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> "Comparisons":
        """Votes from aligned sequences of labels, text or integers.

        `ties` is true for the rows that were ties, `counts` says how many votes a row stands for, and rows
        with the same label in `clusters` are treated as dependent.
        """
        rows = _common_length(winners, losers, judges, ties, counts, clusters)
        outcome = np.ones(rows, np.int8)
        if ties is not None:
            outcome -= _numbers("ties", ties, (0, 1), "Use true for a tie and false otherwise.").astype(np.int8)
        return _from_labels(winners, losers, outcome, judges, counts, clusters, sided=False)

    @staticmethod
    def from_sides(
        left: ArrayLike,
        right: ArrayLike,
        outcomes: ArrayLike,
        judges: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> "Comparisons":
        """As `from_pairs`, keeping the sides. An outcome is 1 where the left won, 0.5 for a tie, else 0."""
        _common_length(left, right, outcomes, judges, counts, clusters)
        remedy = "Use 1 where the left item won, 0.5 for a tie and 0 where the right item won."
        outcome = (2 * _numbers("outcomes", outcomes, (0, 0.5, 1), remedy) - 1).astype(np.int8)
        return _from_labels(left, right, outcome, judges, counts, clusters, sided=True)

    def without_judges(self, *names: object) -> "Comparisons":
        """The votes of the other judges, on the items that those voted on."""
        judges, judge = judges_of(self)
        found = positions(judges, names)
        if (found < 0).any():
            unknown = quoted(names[int(found.argmin())])
            raise InputError(f"There is no judge {unknown}. The judges are {listed(judges, 10)}.")
        return checked(trimmed(select(self, ~np.isin(judge, found))))

    @cached_property
    def pairs(self) -> Pairs:
        """The totals of each pair, whichever sides its items were on. Internal."""
        return Pairs.total(len(self.items), self.left, self.right, self.outcome, self.count, sided=False)


def judges_of(votes: Comparisons) -> tuple[Labels, Ints]:
    """The judges' labels and each row's judge, or an error where the votes have none."""
    if votes.judges is None or votes.judge is None:
        raise InputError(f"The votes do not say who cast them. Name the judges' column with {option('judge')}.")
    return votes.judges, votes.judge


def select(votes: Comparisons, rows: Bools | Ints) -> Comparisons:
    """Some of the rows. All labels stay, so that positions mean the same as before."""
    left = votes.left[rows]
    return replace(
        votes,
        left=left,
        right=votes.right[rows],
        outcome=votes.outcome[rows],
        count=ones(len(left)) if is_ones(votes.count) else votes.count[rows],
        judge=None if votes.judge is None else votes.judge[rows],
        cluster=None if votes.cluster is None else votes.cluster[rows],
        seconds=None if votes.seconds is None else votes.seconds[rows],
    )


def recounted(votes: Comparisons, count: Ints) -> Comparisons:
    """The rows with other counts, less those whose count is now zero. All labels stay."""
    return select(replace(votes, count=count), count > 0)


def trimmed(votes: Comparisons) -> Comparisons:
    """The votes without the items, judges and clusters that have none."""
    items, (left, right) = drop_unused(votes.items, votes.left, votes.right)
    judges, judge, cluster = votes.judges, votes.judge, votes.cluster
    if judges is not None and judge is not None:
        judges, (judge,) = drop_unused(judges, judge)
    if cluster is not None:
        _, (cluster,) = drop_unused(np.arange(cluster.max(initial=0) + 1), cluster)
    return replace(votes, items=items, left=left, right=right, judges=judges, judge=judge, cluster=cluster)


def merged(votes: Comparisons) -> Comparisons:
    """Equal rows as one counted row, sorted by judge, cluster and items; without times.

    Whatever draws random numbers starts from this, and so gives one result however the rows were
    ordered, repeated or counted.
    """
    left, right, outcome = votes.left, votes.right, votes.outcome
    if not votes.sided:
        outcome = outcome * ((left < right).view(np.int8) * 2 - 1)
        left, right = np.minimum(left, right), np.maximum(left, right)
    keys = {
        "judge": votes.judge,
        "cluster": votes.cluster,
        "left": left,
        "right": right,
        "outcome": outcome + 1,
    }
    present = {name: column for name, column in keys.items() if column is not None}
    distinct, count = tally(list(present.values()), votes.count)
    columns: dict[str, Any] = dict(zip(present, distinct, strict=True))
    columns["outcome"] -= 1
    return replace(votes, count=count, seconds=None, **columns)


def checked(votes: Comparisons) -> Comparisons:
    """The votes without self-comparisons and rows of count zero, or an error where none are left.

    Every way of making `Comparisons` from users' data ends here.
    """
    if not is_ones(votes.count) and votes.count.sum(dtype=np.float64) > MAX_VOTES:
        raise InputError(f"The counts add up to more than the limit of {MAX_VOTES:,} votes. Check the counts.")
    alone = votes.left == votes.right
    skipped = int(votes.count[alone].sum())
    if len(votes.items) == 1:
        raise InputError(f"There is a single item, {quoted(votes.items[0])}. A ranking needs at least two.")
    if skipped:
        names = listed(votes.items[np.unique(votes.left[alone & (votes.count > 0)])])
        message = f"Left out {counted(skipped, 'vote')} of an item against itself: {names}."
        votes = replace(votes, warnings=(*votes.warnings, RankingWarning("self-comparison", message)))
    if skipped or not (is_ones(votes.count) or votes.count.all()):
        votes = trimmed(select(votes, ~alone & (votes.count > 0)))
    if not len(votes.left):
        raise InputError("There are no votes to rank. Give at least one vote between two different items.")
    return votes


def _from_labels(
    left: Any, right: Any, outcome: Ints, judges: Any, counts: Any, clusters: Any, *, sided: bool
) -> Comparisons:
    items, (left, right) = encode("item", left, right)
    judges, (judge,) = (None, [None]) if judges is None else encode("judge", judges)
    count = ones(len(outcome))
    if counts is not None:
        count = _numbers("counts", counts, None, "A count is a whole number of votes, 0 or more.").astype(np.int64)
    cluster = None if clusters is None else encode("cluster", clusters)[1][0]
    return checked(
        Comparisons(
            items=items,
            left=left,
            right=right,
            outcome=outcome,
            count=count,
            sided=sided,
            judges=judges,
            judge=judge,
            cluster=cluster,
        )
    )


def _common_length(*columns: Any) -> int:
    given = [column for column in columns if column is not None]
    if len(given) < 2 or not all(hasattr(column, "__len__") for column in given):
        raise InputError("Each argument must be a sequence or an array, with one entry for each row.")
    lengths = [len(column) for column in given]
    if len(set(lengths)) > 1:
        raise InputError(f"The sequences have different lengths, {lengths}. Give each one entry for each row.")
    return lengths[0]


def is_count(values: Floats) -> Bools:
    """Which values are whole numbers of votes."""
    return np.asarray((values >= 0) & (values <= MAX_VOTES) & (values == np.floor(values)))


def _numbers(name: str, values: Any, allowed: tuple[float, ...] | None, remedy: str) -> Floats:
    """The values, each of which is one of `allowed` or, without those, a count."""
    try:
        numbers = np.asarray(values, np.float64).reshape(len(values))
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` is not a flat sequence of numbers. {remedy}") from error
    valid = is_count(numbers) if allowed is None else np.isin(numbers, allowed)
    if not valid.all():
        position = int(valid.argmin())
        raise InputError(f"`{name}` has {numbers[position]:g} at position {position}. {remedy}")
    return numbers
