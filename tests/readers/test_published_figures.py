"""The figures that people publish, as the command prints them, against those of their sources and peers."""

import json

import pytest

from tests.helpers import public_data, run

LIKELIHOOD = "--prior-sd", "inf"
BASELINE = "--anchor", "gpt4_1106_preview=0"


def printed(command, name, *options):
    """The command's JSON for a public data set, with any items by their labels."""
    found = json.loads(run(command, public_data(name), *options, "--format", "json").stdout)
    return found | {"items": {row["item"]: row for row in found.get("items", [])}}


def test_baseballs_abilities_and_errors_are_those_of_bradleyterry2():
    teams = printed("rank", "baseball.csv", *LIKELIHOOD, "--anchor", "Baltimore=0", "--intervals")["items"]
    assert {team: (round(row["score"], 4), round(row["score_error"], 4)) for team, row in teams.items()} == {
        "Baltimore": (0, 0),
        "Boston": (1.1077, 0.3339),
        "Cleveland": (0.6839, 0.3319),
        "Detroit": (1.4364, 0.3396),
        "Milwaukee": (1.5814, 0.3433),
        "New York": (1.2476, 0.3359),
        "Toronto": (1.2945, 0.3367),
    }
    home = printed("rank", "baseball.csv", *LIKELIHOOD, "--anchor", "Baltimore=0", "--side-bias")["side_bias"]
    assert home == pytest.approx({"value": 0.3023, "error": 0.1309}, abs=1e-4)


def test_alpaca_evals_win_rates():
    models = printed("rank", "alpaca-eval.csv", *BASELINE)["items"]
    rates = [models[model]["win_rate"] for model in ("claude-2.1", "alpaca-7b")]
    assert rates == pytest.approx([0.15734, 0.02591], abs=1e-5)


def test_alpaca_evals_length_effect_is_that_of_statsmodels():
    found = printed("rank", "alpaca-eval.csv", *BASELINE, *LIKELIHOOD, "--relative", "length_1", "length_2")
    (effect,) = found["covariates"]
    figures = effect["value"], effect["error"], found["items"]["claude-2.1"]["score"]
    assert figures == pytest.approx((3.2102, 0.1465, -1.1164), abs=1e-4)


@pytest.mark.parametrize(("options", "advantage"), [([], 0.571), (["--ignore", "neutral"], 0.437)])
def test_home_advantage_in_international_football(options, advantage):
    found = printed("rank", "international.csv", "--side-bias", "--prior-sd", 2, *options)
    assert found["side_bias"]["value"] == pytest.approx(advantage, abs=1e-3)


def test_humaneval_gives_mcnemars_exact_test():
    found = printed("versus", "humaneval.jsonl", "claude-3-opus-20240229", "claude-3-sonnet-20240229")
    assert (found["p_value"], found["mean_difference"]) == pytest.approx((0.000821, (27 - 7) / 164), abs=1e-6)


def test_the_classifiers_mean_ranks():
    found = printed("rank", "classifiers.csv")["items"]
    ranks = [found[f"clf{number}"]["mean_rank"] for number in range(1, 6)]
    assert ranks == pytest.approx([4.2, 3.767, 1.533, 3.5, 2], abs=1e-3)


def test_the_inspect_logs_accuracies():
    models = printed("rank", "logs/inspect-*.json")["items"]
    assert [row["accuracy"] for row in models.values()] == pytest.approx([1, 1 / 3])
