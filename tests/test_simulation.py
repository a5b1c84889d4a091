import polars as pl
import pytest

import pairrank
from pairrank import InputError, simulate
from tests.helpers import scores


def with_true_lead(simulated, column="score"):
    truth = dict(simulated.truth.select("item", column).iter_rows())
    lead = pl.col("left").replace_strict(truth) - pl.col("right").replace_strict(truth)
    return simulated.votes.with_columns(lead=lead).join(simulated.judges, on="judge")


def share_right(frame):
    return ((frame["lead"] > 0) == (frame["winner"] == "left")).mean()


def test_a_seed_fixes_the_votes():
    assert simulate(seed=3).votes.equals(simulate(seed=3).votes)
    assert not simulate(seed=3).votes.equals(simulate(seed=4).votes)


def test_bradley_terry_recovers_the_true_scores():
    simulated = simulate(items=6, judges=4, votes_per_judge=20_000, spread=1)
    truth = simulated.truth.with_columns(pl.col("score") - pl.col("score").mean())
    assert scores(pairrank.rank(simulated.votes)) == pytest.approx(dict(truth.iter_rows()), abs=0.05)


def test_without_noise_the_higher_tier_wins_and_equals_tie():
    simulated = simulate(items=12, tiers=3, noise=0)
    assert simulated.truth["score"].value_counts()["count"].to_list() == [4, 4, 4]
    frame = with_true_lead(simulated)
    assert frame["winner"].replace_strict({"left": 1.0, "tie": 0.0, "right": -1.0}).equals(frame["lead"].sign())


def test_noisy_judges_toss_coins_and_each_camp_follows_its_own_scores():
    simulated = simulate(judges=7, noisy_judges=3, camps=2, noise=0, votes_per_judge=2000)
    assert simulated.judges["camp"].sort().to_list() == [None, None, None, 1, 1, 2, 2]
    frame = with_true_lead(simulated, "camp_1")
    assert share_right(frame.filter(camp=1)) == 1
    assert share_right(frame.filter(camp=2)) < 0.75
    assert share_right(frame.filter("noisy")) == pytest.approx(0.5, abs=0.03)


def test_the_share_of_ties():
    assert (simulate(ties=0.3, votes_per_judge=1000).votes["winner"] == "tie").mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {"items": 1},
        {"tiers": 21},
        {"noisy_judges": 11},
        {"ties": 2},
        {"votes_per_judge": 10**12},
        {"camps": 0},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError, match="must be from"):
        simulate(**settings)
