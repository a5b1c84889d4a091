import collections

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pairrank
from pairrank import Comparisons, InputError
from pairrank.data.pairs import Pairs
from pairrank.numerics.arrays import ones, tally
from tests.helpers import ranks, votes


@pytest.mark.parametrize(
    "kind",
    [list, tuple, np.array, pd.Series, pd.Categorical, pl.Series, lambda labels: np.array(labels, object)],
)
@pytest.mark.parametrize(("top", "middle", "last"), [("z", "007", "7"), (5, 0, 2), (10**15, -3, 40)])
def test_labels_come_back_as_they_were_given(kind, top, middle, last):
    data = Comparisons.from_pairs(kind([top, top, middle]), kind([middle, last, last]))
    assert pairrank.rank(data).items.tolist() == [top, middle, last]


def test_a_label_that_occurs_once_among_many_rows_is_found():
    winners = ["a"] * 100_000
    winners[12_346] = "rare"
    assert ranks(pairrank.rank(Comparisons.from_pairs(winners, ["b"] * 100_000))) == {
        "a": 1,
        "rare": 2,
        "b": 3,
    }


def test_the_arrays_are_read_only_and_the_callers_are_untouched():
    winners = np.array([0, 1], np.int32)
    data = Comparisons.from_pairs(winners, [1, 2])
    winners[0] = 2
    assert data.left.tolist() == [0, 1]
    for array in (data.left, data.items, pairrank.rank(data).scores):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_a_count_of_zero_is_no_row():
    data = Comparisons.from_pairs(["a", "c"], ["b", "a"], ["ana", "bo"], counts=[3, 0])
    assert (data.items.tolist(), data.judges.tolist(), len(data)) == (["a", "b"], ["ana"], 3)


def test_without_judges_drops_their_votes_and_what_only_they_saw():
    data = votes("ana:A>B bo:B>C cy:B>A*2").without_judges("bo")
    assert (data.items.tolist(), data.judges.tolist(), len(data)) == (["A", "B"], ["ana", "cy"], 3)
    with pytest.raises(InputError, match=r"no judge 'di'.*'ana', 'cy'"):
        data.without_judges("di")


@pytest.mark.parametrize(
    ("winners", "losers", "options", "message"),
    [
        ([], [], {}, "no votes"),
        (["a"], ["a"], {}, "single item, 'a'"),
        (["a", "b"], ["a", "b"], {}, "no votes"),
        (["a"], ["b", "c"], {}, r"different lengths, \[1, 2\]"),
        ("ab", "cd", {}, "a single str"),
        ({"a", "b"}, ["c", "d"], {}, "set has no order"),
        (["a", "b"], ["c", "d"], {"counts": frozenset([1, 2])}, "set has no order"),
        (np.array(1), np.array(2), {}, "sequence"),
        (iter("ab"), ["c", "d"], {}, "sequence"),
        (["a", None], ["b", "c"], {}, "position 1 is missing"),
        ([1.0, np.nan], [2, 3], {}, "position 1 is missing"),
        (pd.Series(["a", None]), ["b", "c"], {}, "missing"),
        (["a", 1], ["b", "c"], {}, "mixed"),
        (["a"], [1], {}, "text and some are integers"),
        ([1.5], [2.5], {}, "of type Float64"),
        (["a"], ["b"], {"counts": [-1]}, "-1 at position 0"),
        (["a"], ["b"], {"counts": [0.5]}, "whole number"),
        (["a"], ["b"], {"counts": ["many"]}, "not a flat sequence of numbers"),
        (["a", "a"], ["b", "b"], {"counts": [10**15, 10**15]}, "limit"),
        (["a"], ["b"], {"ties": [2]}, "true for a tie"),
    ],
)
def test_bad_input_is_refused_with_its_cause(winners, losers, options, message):
    with pytest.raises(InputError, match=message):
        Comparisons.from_pairs(winners, losers, **options)


def test_an_outcome_is_one_a_half_or_zero():
    with pytest.raises(InputError, match="-1 at position 1"):
        Comparisons.from_sides(["a", "a"], ["b", "b"], [1, -1])


@given(
    rows=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 2), st.integers(1, 3))),
    scale=st.sampled_from([1, 2**12, 2**29]),
    counted=st.booleans(),
)
def test_tally_is_a_sorted_counter_whatever_the_width_of_its_key(rows, scale, counted):
    table = np.array(rows, np.int32).reshape(-1, 4)
    count = table[:, 3].astype(np.int64) if counted else ones(len(rows))
    expected = collections.Counter()
    for row, number in zip(table[:, :3] * scale, count, strict=True):
        expected[tuple(row)] += number
    columns, totals = tally(list(table.T[:3] * scale), count)
    assert list(zip(zip(*columns, strict=True), totals, strict=True)) == sorted(expected.items())


@pytest.mark.parametrize("sided", [False, True])
@pytest.mark.parametrize("size", [4, 30], ids=["by table", "by sorting"])
def test_pair_totals_are_those_of_a_loop(size, sided):
    rng = np.random.default_rng(size)
    left = rng.integers(size, size=200, dtype=np.int32)
    right = (left + rng.integers(1, size, size=200, dtype=np.int32)) % size
    outcome, count = rng.integers(-1, 2, 200, dtype=np.int8), rng.integers(1, 5, 200)
    expected = collections.defaultdict(lambda: [0, 0, 0])
    for first, second, result, number in zip(left, right, outcome, count, strict=True):
        if first > second and not sided:
            first, second, result = second, first, -result
        expected[first, second][1 - result] += number
    pairs = Pairs.total(size, left, right, outcome, count, sided=sided)
    found = zip(pairs.first, pairs.second, pairs.wins, pairs.ties, pairs.losses, strict=True)
    assert sorted(found) == [(*pair, *totals) for pair, totals in sorted(expected.items())]


@pytest.mark.parametrize(
    "kinds",
    [(pl.Categorical, pl.Categorical), (pl.Enum(list("zcba")), pl.Categorical), (pl.Enum(list("cba")), pl.String)],
)
def test_categories_are_read_as_their_text(kinds):
    found = Comparisons.from_pairs(
        *(pl.Series(list(text), dtype=kind) for text, kind in zip(("cac", "bba"), kinds, strict=True))
    )
    assert (found.items.tolist(), found.left.tolist(), found.right.tolist()) == (list("abc"), [2, 0, 2], [1, 1, 0])
