"""The figures that people publish, from the public data sets as they are, against those of their sources and peers."""

import math

import pytest

import pairrank
from pairrank import BradleyTerry
from tests.helpers import public_data


def test_alpaca_evals_win_rates():
    ranking = pairrank.rank(public_data("alpaca-eval.csv"), BradleyTerry(anchor={"gpt4_1106_preview": 0}))
    rates = [ranking[model]["win_rate"] for model in ("claude-2.1", "alpaca-7b")]
    assert rates == pytest.approx([0.15734, 0.02591], abs=1e-5)


def test_alpaca_evals_length_effect_is_that_of_statsmodels():
    votes = pairrank.read(public_data("alpaca-eval.csv"), relative=("length_1", "length_2"))
    ranking = pairrank.rank(votes, BradleyTerry(prior_sd=math.inf, anchor={"gpt4_1106_preview": 0}))
    (effect,) = ranking.covariates.values()
    assert (effect.value, ranking["claude-2.1"]["score"]) == pytest.approx((3.2102, -1.1164), abs=1e-4)
    assert effect.error == pytest.approx(0.1465, abs=1e-4)


@pytest.mark.parametrize(("ignore", "advantage"), [(None, 0.571), ("neutral", 0.437)])
def test_home_advantage_in_international_football(ignore, advantage):
    votes = pairrank.read(public_data("international.csv"), ignore=ignore)
    ranking = pairrank.rank(votes, BradleyTerry(side_bias=True, prior_sd=2))
    assert ranking.side_bias.value == pytest.approx(advantage, abs=1e-3)


def test_humaneval_gives_mcnemars_exact_test():
    found = pairrank.versus(public_data("humaneval.jsonl"), "claude-3-opus-20240229", "claude-3-sonnet-20240229")
    assert found["p_value"][0] == pytest.approx(0.000821, abs=1e-6)


def test_the_classifiers_mean_ranks():
    ranking = pairrank.rank(public_data("classifiers.csv"))
    ranks = [ranking[f"clf{number}"]["mean_rank"] for number in range(1, 6)]
    assert ranks == pytest.approx([4.2, 3.767, 1.533, 3.5, 2], abs=1e-3)


def test_the_inspect_logs_accuracies():
    ranking = pairrank.rank(str(public_data("logs/inspect-*.json")))
    assert [ranking[model]["accuracy"] for model in ranking.items] == pytest.approx([1, 1 / 3])
