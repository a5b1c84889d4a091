import math

import numpy as np
import pytest
from scipy.stats import kendalltau, sem

import pairrank
from pairrank import Comparisons, InputError, SerialRank
from tests.helpers import random_rows, scores, votes, warned


def by_method(contest):
    return {row["method"]: row for row in contest.to_dict()["methods"]}


def test_accuracy_is_the_share_that_the_better_item_wins():
    (row,) = pairrank.compare(votes("A>B*7000 B>A*3000 A=B*500"), ["win-rate"]).to_dict()["methods"]
    assert row["accuracy"] == pytest.approx(0.7)
    assert 1 <= row["error"] / math.sqrt(0.7 * 0.3 / 10_000) < 2.5


def test_coin_tosses_cannot_be_predicted_though_they_can_be_fitted():
    data = Comparisons.from_sides(**random_rows(0, 100, 1000, spread=0))
    assert 1 - pairrank.rank(data).upsets > 0.6
    assert by_method(pairrank.compare(data, "bradley-terry"))["bradley-terry"]["accuracy"] == pytest.approx(
        0.5, abs=0.05
    )


def test_repeated_verdicts_do_not_leak_from_their_cluster():
    rows = random_rows(0, 100, 300, spread=0, ties=0)
    repeated = {name: np.repeat(column, 10) for name, column in rows.items() if name != "judges"}
    leaky, sealed = (
        pairrank.compare(
            Comparisons.from_sides(**repeated, clusters=clusters).with_pairing("fixed"), ["bradley-terry"]
        ).to_frame()["accuracy"][0]
        for clusters in (None, np.repeat(np.arange(300), 10))
    )
    assert sealed < 0.58 < 0.66 < leaky


def test_crowdranking_wins_where_tastes_differ():
    data = pairrank.simulate(items=15, judges=20, votes_per_judge=60, camps=2, spread=2).votes
    first, second = pairrank.compare(data, ["bradley-terry", "crowd"]).to_dict()["methods"]
    assert first["method"] == "crowd"
    assert first["accuracy"] > second["accuracy"] + 2 * second["error"]


def test_orders_are_compared_by_kendalls_tau_and_unfit_methods_are_named():
    rows = random_rows(1)
    data = Comparisons.from_sides(**rows | {"judges": None})
    contest = pairrank.compare(data)
    assert list(contest.skipped) == ["crowd"]
    assert len(contest.to_frame()) == 6
    one, other = (scores(pairrank.rank(data, name)) for name in ("win-rate", "serialrank"))
    expected = kendalltau(list(one.values()), [other[item] for item in one]).statistic
    assert by_method(contest)["win-rate"]["tau"]["serialrank"] == pytest.approx(expected)


def test_one_method_can_enter_with_several_options_and_says_when_it_did_not_converge():
    data = Comparisons.from_sides(**random_rows(1))
    contest = pairrank.compare(
        data, ["serialrank", SerialRank(similarity="glm"), pairrank.BradleyTerry(max_iterations=1)]
    )
    assert sum("glm" in name for name in by_method(contest)) == 1
    assert "bradley-terry" in warned(contest)["not-converged"]


def test_too_few_votes_are_refused():
    with pytest.raises(InputError, match="too few"):
        pairrank.compare(votes("A>B"))


def test_the_error_of_five_equal_clusters_is_that_of_their_mean():
    wins = np.array([60, 70, 80, 90, 95])
    data = Comparisons.from_pairs(
        list("AAAAABBBBB"), list("BBBBBAAAAA"), counts=np.r_[wins, 100 - wins], clusters=[*range(5)] * 2
    )
    row = by_method(pairrank.compare(data, "win-rate"))["win-rate"]
    assert (row["accuracy"], row["error"]) == pytest.approx((wins.mean() / 100, sem(wins / 100)))
