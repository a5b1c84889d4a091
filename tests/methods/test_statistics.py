"""The figures beside a score: item fit, win rates, accuracy, mean score and mean rank."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit

import pairrank
from pairrank import BradleyTerry, Comparisons
from tests.helpers import random_rows, run, votes, warned

METRICS = "model,maths,prose,code,loss\nFig,0.81,0.92,0.44,0.3\nPlum,0.7,0.92,,0.2\nLime,0.64,0.9,0.31,0.45\n"


def interval(row, name):
    return row[f"{name}_low"], row[f"{name}_high"]


def wilson(right, answers):
    return stats.binomtest(right, answers).proportion_ci(0.95, "wilson")


@pytest.mark.parametrize("side_bias", [False, True])
def test_infit_and_outfit_follow_their_definitions(side_bias):
    rows = random_rows(0)
    data = Comparisons.from_sides(**rows | {"judges": None})
    ranking = pairrank.rank(data, BradleyTerry(fit_statistics=True, side_bias=side_bias))
    chance = ranking.probability(rows["left"], rows["right"], side_bias=side_bias)
    squares, variance = (rows["outcomes"] - chance) ** 2, chance * (1 - chance)
    for item in ranking:
        own = (rows["left"] == item) | (rows["right"] == item)
        expected = squares[own].sum() / variance[own].sum(), (squares / variance)[own].mean()
        assert (ranking[item].infit, ranking[item].outfit) == pytest.approx(expected, rel=0.01)


def test_an_item_whose_votes_ignore_its_opponents_fits_worst():
    rows = random_rows(0, size=3000, spread=2, ties=0)
    erratic = (rows["left"] == 4) | (rows["right"] == 4)
    rows["outcomes"][erratic] = np.random.default_rng(0).integers(2, size=erratic.sum())
    ranking = pairrank.rank(Comparisons.from_sides(**rows), BradleyTerry(fit_statistics=True))
    assert ranking.items[ranking.statistics["infit"].argmax()] == 4


def test_a_win_rate_is_the_share_against_the_baseline_with_wilsons_interval():
    ranking = pairrank.intervals(votes("A>Z*7 Z>A*3 B=Z B>Z*4 A>C*9"), BradleyTerry(anchor={"Z": 0}))
    assert [ranking[item].win_rate for item in "ABCZ"] == pytest.approx([0.7, 0.9, None, 0.5])
    assert interval(ranking["A"], "win_rate") == pytest.approx(wilson(7, 10))
    assert "win_rate" not in pairrank.rank(votes("A>Z Z>B"), BradleyTerry(anchor={"Z": 0, "A": 1})).statistics


def test_a_win_rates_interval_counts_clusters_and_not_their_repeats():
    sides = ["A"] * 200, ["Z"] * 200, np.repeat([1, 0], [140, 60])
    data = Comparisons.from_sides(*sides, clusters=np.arange(200) // 10)
    ranking = pairrank.intervals(data, BradleyTerry(anchor={"Z": 0}))
    assert interval(ranking["A"], "win_rate") == pytest.approx(wilson(14, 20))


def test_accuracy_is_over_the_answers_given_and_has_wilsons_interval():
    results = (np.random.default_rng(0).random((3, 40)) < [[0.8], [0.5], [2]]) * 1.0
    results[1, :10] = np.nan
    ranking = pairrank.intervals(results)
    for model, answers in enumerate([40, 30, 40]):
        right = int(np.nansum(results[model]))
        assert ranking[model].accuracy == pytest.approx(right / answers)
        assert interval(ranking[model], "accuracy") == pytest.approx(wilson(right, answers))


def test_trials_that_repeat_each_other_do_not_narrow_the_accuracys_interval():
    results = np.random.default_rng(0).random((3, 40, 1)) < 0.6
    once, repeated = pairrank.intervals(results), pairrank.intervals(np.repeat(results, 5, axis=2))
    assert interval(repeated[0], "accuracy") == pytest.approx(interval(once[0], "accuracy"))


def test_the_accuracys_interval_holds_the_truth_where_questions_differ():
    rng = np.random.default_rng(0)
    results = rng.random((400, 60, 4)) < expit(rng.normal(0, 2, (400, 60, 1)))
    figures = pairrank.intervals(results).statistics
    assert 0.92 <= np.mean((figures["accuracy_low"] <= 0.5) & (figures["accuracy_high"] >= 0.5)) <= 0.98


def test_mean_score_and_mean_rank_have_students_intervals():
    table = np.random.default_rng(0).random((4, 25))
    rows = [(f"m{model}", f"t{task}", value) for (model, task), value in np.ndenumerate(table)]
    ranking = pairrank.intervals(pl.DataFrame(rows, ["model", "dataset", "accuracy"], orient="row"), confidence=0.9)
    for name, values in (("mean_score", table[2]), ("mean_rank", stats.rankdata(-table, axis=0)[2])):
        assert ranking["m2"][name] == pytest.approx(values.mean())
        assert interval(ranking["m2"], name) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(0.9))


def test_a_mean_rank_follows_each_tasks_direction_and_mixed_directions_have_no_mean_score():
    ranking = pairrank.rank(pairrank.read(METRICS.encode(), lower_is_better="loss"))
    expected = {"Fig": (1 + 1.5 + 1 + 2) / 4, "Plum": (2 + 1.5 + 1) / 3, "Lime": (3 + 3 + 2 + 3) / 4}
    assert {item: ranking[item].mean_rank for item in ranking} == pytest.approx(expected)
    assert "mean_score" not in ranking.statistics


def test_a_single_task_gives_no_interval_on_its_mean():
    ranking = pairrank.intervals(pairrank.read(b"model,dataset,accuracy\nFig,iris,0.9\nPlum,iris,0.8\n"))
    assert (ranking["Fig"].mean_score, *interval(ranking["Fig"], "mean_score")) == (0.9, None, None)
    assert math.isfinite(ranking["Fig"].score_low)


@pytest.mark.parametrize("shape", [[], ["--shape", "ratings"]], ids=["detected", "given"])
def test_a_table_of_models_by_metrics_speaks_of_tasks(shape):
    options = "--lower-is-better", "loss", *shape
    board = run("rank", "-", "--intervals", *options, stdin=METRICS).output
    versus = run("versus", "-", "Fig", "Lime", *options, stdin=METRICS).output
    assert "rest on 4 tasks" in board
    assert "more tasks would settle it" in versus
    assert [word for word in ("judge", " cluster", "Ties") if word in board + versus] == []


def test_a_sheet_of_ratings_speaks_of_judges():
    sheet = pairrank.read(b"judge,P,Q,R\nana,70,50,30\nbo,60,65,20\n", shape="ratings")
    assert "2 judges" in warned(pairrank.intervals(sheet))["few-clusters"]
