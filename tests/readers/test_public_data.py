"""The public data sets, against the sizes and values that their sources give."""

import pytest
from scipy.stats import rankdata

import pairrank
from tests.helpers import public_data, scores, warned
from tests.readers.helpers import refusal, tally


@pytest.mark.parametrize(
    ("name", "votes", "items", "judges"),
    [
        ("llmfao.csv", 8931, 59, 124),
        ("mt-bench.jsonl", 3355, 6, 65),
        ("chatbot-arena.json", 26919, 20, None),
        ("humaneval.jsonl", 49 * 24 * 164, 49, None),
        ("premier-league-2013.csv", 380, 20, None),
        ("baseball.csv", 21 * 13, 7, None),
        ("cems.csv", 303 * 15 - 91, 6, 303),
        ("topmodel.csv", 192 * 15, 6, 192),
        ("reading.csv", 12728 - 2, 490, 624),
        ("tone-mapping.csv", 1213, 7, 18),
        ("breakfast.soc", 42 * 105, 15, 42),
        ("cities.soi", 392 * 15, 36, 392),
        ("nasa.toc", 10 * 496, 32, 10),
        ("education.toi", None, 12, 15),
        ("jester.csv", None, 100, 300),
        ("upsets-parakeets.csv", 159, 19, None),
        ("international.csv", 29746, None, None),
        ("nfl.csv", 5593, 32, None),
        ("alpaca-eval.csv", 8046, 11, None),
        ("classifiers.csv", 15 * 10, 5, None),
        ("best-worst.csv", 350 * 13 * 5, 13, 350),
    ],
)
def test_each_file_is_read_with_no_option(name, votes, items, judges):
    found = pairrank.read(public_data(name))
    assert votes in (None, len(found))
    assert items in (None, len(found.items))
    assert warned(found).keys() <= {"skipped-rows", "self-comparison"}
    assert (None if found.judges is None else len(found.judges)) == judges


@pytest.mark.parametrize(
    ("name", "base", "expected"),
    [
        ("baseball.csv", "Baltimore", {"Boston": 1.1077, "Milwaukee": 1.5814}),
        ("citations.csv", "Biometrika", {"Comm Statist": -2.9491, "JRSS-B": 0.2690}),
    ],
)
def test_counts_give_the_scores_of_the_bradleyterry2_vignette(name, base, expected):
    found = scores(pairrank.rank(public_data(name), pairrank.BradleyTerry(prior_sd=float("inf"))))
    assert {item: found[item] - found[base] for item in expected} == pytest.approx(expected, abs=1e-4)


def test_ice_hockey_needs_its_sides_named_and_then_goals_and_results_agree():
    path, sides = public_data("icehockey.csv"), {"left": "visitor", "right": "opponent"}
    assert "'visitor', 'v_goals'" in refusal(path)
    by_goals = pairrank.read(path, **sides, left_score="v_goals", right_score="o_goals")
    assert tally(by_goals) == tally(pairrank.read(path, **sides))


@pytest.mark.parametrize(("model", "rate"), [("claude-2.1", 0.15734), ("alpaca-7b", 0.02591)])
def test_alpaca_eval_gives_the_published_win_rates(model, rate):
    found = pairrank.read(public_data("alpaca-eval.csv"))
    assert 1 - found.share[found.items[found.right] == model].mean() == pytest.approx(rate, abs=1e-5)


def test_the_classifiers_figures_give_their_mean_ranks():
    found = pairrank.read(public_data("classifiers.csv"))
    grid = found.metrics.table(found.items)
    assert rankdata(-grid, axis=0).mean(axis=1) == pytest.approx([4.2, 3.767, 1.533, 3.5, 2], abs=1e-3)


def test_inspect_logs_give_the_accuracies_that_they_report():
    found = pairrank.read(public_data("logs/inspect-*.json"))
    assert found.correct.sum(axis=1) / found.attempted.sum(axis=1) == pytest.approx([1, 1 / 3])
    assert "sonnet" in pairrank.rank(found).items[0]


def test_one_models_samples_need_a_second_model():
    assert "needs a second model" in refusal(public_data("logs/lm-eval-samples.jsonl"))
