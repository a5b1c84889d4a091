"""The side's advantage, which `auto` fits unless the votes cannot show it."""

import numpy as np
import pytest

import pairrank
from benchmarks.designs import among, band
from pairrank import BradleyTerry, Comparisons
from tests.helpers import run, scores


def sided(advantage):
    """Item 0 is 0.3 behind four equal ones, and always on the left."""
    rng = np.random.default_rng(0)
    left, right = np.hstack([among(rng, np.arange(1, 5), 4000), [np.zeros(1500, int), rng.integers(1, 5, 1500)]])
    return Comparisons.from_sides(left, right, rng.logistic(advantage - 0.3 * (left == 0)) > 0)


def test_an_item_that_wins_by_its_side_alone_comes_last():
    ranking = pairrank.rank(sided(0.6))
    assert ranking.items[-1] == 0
    assert ranking.side_bias.value == pytest.approx(0.6, abs=2 * ranking.side_bias.error)
    assert pairrank.rank(sided(0.6), BradleyTerry(side_bias=False)).items[0] == 0


def test_an_advantage_within_chance_is_reported_only_if_asked_for():
    assert pairrank.rank(sided(0.0)).side_bias is None
    assert abs(pairrank.rank(sided(0.0), BradleyTerry(side_bias=True)).side_bias.value) < 0.1


def winner_first():
    data = sided(0.0)
    return Comparisons.from_sides(
        *np.where(data.outcome > 0, [data.left, data.right], [data.right, data.left]), [1] * 5500
    )


def one_baseline():
    return Comparisons.from_sides(list("AABB"), ["base"] * 4, [1, 0, 1, 0], counts=[70, 30, 60, 40])


def stronger_first():
    return band(np.random.default_rng(0), 60, 3000, 6).votes


@pytest.mark.parametrize("design", [winner_first, one_baseline, stronger_first])
def test_there_is_no_term_where_the_sides_follow_the_outcome_or_the_items(design):
    ranking = pairrank.rank(design())
    assert ranking.side_bias is None
    assert scores(ranking) == scores(pairrank.rank(design(), BradleyTerry(side_bias=False)))


def test_the_command_reports_the_advantage_and_can_leave_it_out():
    text = "left,right,winner\n" + "A,B,left\nB,A,left\n" * 40 + "A,B,right\nB,A,right\n" * 10
    assert "side's advantage is 1.3" in run("rank", "-", stdin=text).stdout
    assert "advantage" not in run("rank", "-", "--no-side-bias", stdin=text).stdout
