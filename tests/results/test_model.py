"""Rows, probabilities and printing."""

import math

import numpy as np
import polars as pl
import pytest

import pairrank
from pairrank import BradleyTerry, Comparisons, CrowdRank, InputError
from tests.helpers import random_rows, votes

LIKELIHOOD = BradleyTerry(prior_sd=math.inf)


def test_an_items_row_is_its_row_of_the_json():
    ranking = pairrank.intervals(votes("A>B*9 B>A B>C*3 C>B X>Y"), top=1)
    assert [ranking[item] for item in ranking] == ranking.to_dict()["items"]
    assert (ranking["B"].rank, ranking["X"]["p_top"]) == (2, None)
    assert ("A" in ranking, "Z" in ranking) == (True, False)


def test_integer_labels_are_looked_up_as_labels_and_not_as_places():
    assert pairrank.rank(Comparisons.from_pairs([7, 7], [0, 1]))[7]["rank"] == 1


@pytest.mark.parametrize("kind", [KeyError, InputError])
def test_an_unknown_item_is_named(kind):
    with pytest.raises(kind, match=r"^There is no item 'Z'"):
        pairrank.rank(votes("A>B"))["Z"]


@pytest.mark.parametrize("scale", ["logit", "elo"])
def test_the_probability_between_two_items_is_their_share_of_the_votes(scale):
    ranking = BradleyTerry(prior_sd=math.inf, scale=scale).fit(votes("A>B*6 B>A*2 A=B*2"))
    assert ranking.probability("A", "B") == pytest.approx(0.7)
    assert ranking.probability(pl.Series(["A", "B", "A"]), np.array(["B", "A", "A"])) == pytest.approx([0.7, 0.3, 0.5])
    assert ranking.probability("B", ["A", "B"]) == pytest.approx([0.3, 0.5])
    assert ranking.probability([], []).shape == (0,)


def test_the_side_counts_only_when_asked_for():
    data = Comparisons.from_sides(list("AABB"), list("BBAA"), [1, 0, 1, 0], counts=[8, 2, 8, 2])
    ranking = BradleyTerry(prior_sd=math.inf, side_bias=True).fit(data)
    assert (ranking.probability("A", "B"), ranking.probability("A", "B", side_bias=True)) == pytest.approx((0.5, 0.8))
    with pytest.raises(InputError, match="side_bias=True"):
        LIKELIHOOD.fit(data).probability("A", "B", side_bias=True)


def test_a_judges_own_probability_follows_their_margin():
    crowd = CrowdRank(penalty=1.0).fit(Comparisons.from_sides(**random_rows(0)))
    (margin,) = crowd.margins([2], [0], [1])
    assert crowd.for_judge(2).probability(0, 1) == pytest.approx(1 / (1 + math.exp(-margin)))


@pytest.mark.parametrize(
    "method", ["serialrank", "fewest-upsets", "win-rate", "least-squares", "rank-centrality", CrowdRank(loss="hinge")]
)
def test_a_method_without_odds_gives_no_probability(method):
    with pytest.raises(InputError, match=r"no odds.*bradley-terry"):
        pairrank.rank(votes("A>B*2 B>C A>C"), method).probability("A", "B")


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [("A", "Z", "no item 'Z'"), ("A", "X", "No chain of votes"), (["A"], ["A", "B"], "lengths"), ({"A"}, ["B"], "set")],
)
def test_a_probability_that_cannot_be_given_is_refused(left, right, message):
    with pytest.raises(InputError, match=message):
        pairrank.rank(votes("A>B X>Y")).probability(left, right)


def test_a_printed_ranking_shows_its_groups_and_intervals():
    heading, columns, _, first, *_ = str(pairrank.intervals(votes("A>B*90 B>A*10 X>Y"), top=1)).splitlines()
    assert "in 2 groups" in heading
    assert all(name in columns for name in ("Group", "Score, 95%", "Rank, 95%", "Verdict"))
    assert first.split()[:3] == ["1", "1", "A"]
    assert str(pairrank.rank(Comparisons.from_sides(**random_rows(0, 50, 900)))).endswith("and 30 more")
