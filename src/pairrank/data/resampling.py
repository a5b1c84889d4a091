"""Splitting votes into parts to fit and to test on, and drawing them with replacement."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pairrank.data.columns import Table, signed_by, take
from pairrank.numerics.arrays import Ints, ones, sum_by, tally

if TYPE_CHECKING:
    from pairrank.data.comparisons import Comparisons


def splits_of_rows(
    votes: "Comparisons", number: int, rng: np.random.Generator
) -> Iterator[tuple["Comparisons", "Comparisons"]]:
    """`Comparisons.splits`, for merged rows."""
    if votes.time is not None:
        yield from splits_in_time(votes, votes.time, number)
    elif (unit := _held_out_whole(votes, number)) is not None:
        part = deal(int(unit.max()) + 1, number, rng)[unit]
        yield from ((take(votes, part != fold), take(votes, part == fold)) for fold in range(number))
    else:
        remaining = votes.count
        for fold in range(number):
            count = rng.binomial(remaining, 1 / (number - fold))
            remaining = remaining - count
            yield _recounted(votes, votes.count - count), _recounted(votes, count)


def splits_in_time(votes: "Comparisons", time: Ints, number: int) -> Iterator[tuple["Comparisons", "Comparisons"]]:
    """Each of so many parts of the later half of the votes, after all the votes that came before it."""
    part = _later_parts(time, votes.count, number)
    return ((take(votes, part < fold), take(votes, part == fold)) for fold in range(number))


def _held_out_whole(votes: "Comparisons", number: int) -> Ints | None:
    """The first unit that leaves the judges votes to learn from. Prompts serve only if there is one for each part."""
    if votes.cluster is not None:
        units = [votes.cluster, *list(votes.units(False).values())[1:]]
    else:
        prompt = votes.units(True).get("prompt")
        units = [] if prompt is None or prompt.max(initial=0) + 1 < number else [prompt]
    return next((unit for unit in units if not _lie_within(votes.judge, unit)), None)


def resampler_of_rows(votes: "Comparisons") -> Callable[[np.random.Generator], "Comparisons"]:
    """`Comparisons.resampler`, for merged rows."""
    played = sum_by(np.append(votes.left, votes.right), np.tile(votes.count, 2), len(votes.items))

    def single_votes(rng: np.random.Generator) -> tuple["Comparisons", Ints]:
        count = rng.multinomial(len(votes), votes.count / len(votes))
        turned = rng.binomial(count, reversal_chance(np.minimum(played[votes.left], played[votes.right])))
        counts = np.append(count - turned, turned)
        turn, rows = np.divmod(np.flatnonzero(counts), len(count))
        return replace(take(votes, rows), count=counts[counts > 0]), (1 - 2 * turn).astype(np.int8)

    def resample(rng: np.random.Generator) -> "Comparisons":
        drawn, signs = single_votes(rng) if votes.cluster is None else draw_clusters(votes, rng)
        return replace(drawn, **signed_by(signs, outcome=drawn.outcome, margin=drawn.margin))

    return resample


def deal(units: int, number: int, rng: np.random.Generator) -> Ints:
    """For each unit, one of `number` parts of equal size."""
    return rng.permutation(units) % number


def reversal_chance(votes: Any) -> Any:
    """The chance with which a resample reverses each of so many votes or clusters.

    Three wins out of three would come back the same in every resample, and look certain. This is the chance of a
    loss after so many wins, under Jeffreys's prior.
    """
    return 0.5 / (votes + 1)


def judges_within_clusters(table: Any) -> bool:
    """Whether all of each judge's rows lie in one cluster."""
    return _lie_within(table.judge, table.cluster)


def _lie_within(judge: Ints | None, unit: Ints | None) -> bool:
    if judge is None or unit is None:
        return False
    (judge, _), _ = tally([judge, unit], ones(len(judge)))
    return len(np.unique(judge)) == len(judge)


def draw_clusters(table: Table, rng: np.random.Generator) -> tuple[Table, Ints]:
    """The rows of clusters drawn with replacement, and for each row -1 where it is to be reversed, else 1."""
    original: Any = table
    sizes = np.bincount(original.cluster)
    drawn = rng.integers(len(sizes), size=len(sizes))
    draw = np.repeat(np.arange(len(drawn)), sizes[drawn])
    offsets = (np.cumsum(sizes) - sizes)[drawn] - (np.cumsum(sizes[drawn]) - sizes[drawn])
    rows = np.argsort(original.cluster, kind="stable")[np.arange(len(draw)) + offsets[draw]]
    signs = np.where(rng.random(len(drawn)) < reversal_chance(len(drawn)), -1, 1).astype(np.int8)
    changes: dict[str, Any] = {"cluster": draw}
    if judges_within_clusters(table):
        # A judge who is drawn twice stands for two people.
        judges, judge = np.unique(draw * len(original.judges) + original.judge[rows], return_inverse=True)
        changes |= {"judges": judges, "judge": judge.astype(np.int32)}
    return replace(take(table, rows), **changes), signs[draw]


def _recounted(votes: "Comparisons", count: Ints) -> "Comparisons":
    return take(replace(votes, count=count), count > 0)


def _later_parts(time: Ints, count: Ints, number: int) -> Ints:
    """Numbers so many stretches of time that share the later half of the votes. Earlier rows get a negative number."""
    votes = np.bincount(time, count)
    middle = (np.cumsum(votes) - votes / 2) / votes.sum()
    return np.asarray(np.floor((middle - 0.5) * 2 * number), np.int64)[time]
