import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import pairrank
from pairrank import Comparisons, InputError
from tests.helpers import random_rows, scores, votes

ODD = ["random", "contrary", "one-sided"]


def panel_of(kinds, seed, each=70):
    """Judges of these kinds on 40 items of spread 1.8. An `other` is fair, with an unrelated taste."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 1.8, (2, 40))
    judge = np.repeat(np.arange(len(kinds)), each)
    kind = np.array(kinds)[judge]
    left = rng.integers(40, size=len(judge))
    right = (left + rng.integers(1, 40, size=len(judge))) % 40
    taste = (kind == "other").astype(int)
    lead = (truth[taste, left] - truth[taste, right]) * np.select([kind == "random", kind == "contrary"], [0, -1], 1)
    won = (rng.logistic(lead) > 0) | (kind == "one-sided")
    return pairrank.judges(Comparisons.from_sides(left, right, won, judge)), truth


@pytest.mark.parametrize("seed", range(4))
def test_odd_judges_are_flagged_for_what_they_are_and_form_no_camp(seed):
    panel, _ = panel_of(["fair"] * 24 + ODD, seed)
    assert panel.to_frame()["flags"].to_list() == [[]] * 24 + [[flag] for flag in ODD]
    assert panel.camps == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_fair_panel_is_one_camp(seed):
    panel, _ = panel_of(["fair"] * 24, seed)
    assert (panel.camps, panel.dividing_items) == (1, ())
    assert panel.split_half > 0.9


@pytest.mark.parametrize("seed", range(2))
def test_two_tastes_are_two_camps_with_their_own_rankings(seed):
    panel, truth = panel_of(["other"] * 16 + ["fair"] * 24, seed)
    assert panel.to_frame()["camp"].to_list() == [2] * 16 + [1] * 24
    assert not any(panel.to_frame()["flags"].to_list())
    for ranking, taste in zip(panel.camp_rankings, truth, strict=True):
        assert np.corrcoef(ranking.scores, taste[ranking.items])[0, 1] > 0.93
    gaps = np.abs(truth[0] - truth[1] - (truth[0] - truth[1]).mean())
    assert panel.dividing_items[0] in np.argsort(-gaps)[:5]


def test_a_contrary_judge_cannot_hide_in_the_smaller_camp():
    panel, _ = panel_of(["fair"] * 24 + ["other"] * 16 + ODD, 0)
    assert panel.to_frame()["flags"].to_list()[40:] == [[flag] for flag in ODD]


def test_judges_with_one_vote_each_are_one_camp_without_flags():
    panel = pairrank.judges(Comparisons.from_sides(**random_rows(0, 12, 2000) | {"judges": np.arange(2000)}))
    assert panel.camps == 1
    assert not any(panel.to_frame()["flags"].to_list())


def test_coin_tosses_are_not_reliable():
    panel, _ = panel_of(["random"] * 20, 0)
    assert max(abs(panel.split_half), panel.ssr) < 0.35
    assert (panel.camps, any(panel.to_frame()["flags"].to_list())) == (1, False)


def test_each_figure_comes_from_the_ranking_without_that_judge():
    rows = random_rows(3)
    data = Comparisons.from_sides(**rows)
    prior = pairrank.BradleyTerry().solve(data).uncertainty.inference.fit.posterior.prior
    method = pairrank.BradleyTerry(prior_sd=prior.ridge**-0.5)
    for found in pairrank.judges(data).to_dict()["judges"]:
        others = scores(pairrank.rank(data.without_judges(found["judge"]), method))
        own = rows["judges"] == found["judge"]
        won = rows["outcomes"][own]
        chance = expit([others[a] - others[b] for a, b in zip(rows["left"][own], rows["right"][own], strict=True)])
        expected = {
            "votes": own.sum(),
            "agreement": ((chance > 0.5) == (won == 1))[won != 0.5].mean(),
            "infit": ((won - chance) ** 2).sum() / (chance * (1 - chance)).sum(),
            "side_bias": (won - chance).mean(),
        }
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_times_are_given_where_known_and_sides_only_where_real():
    frame = pl.DataFrame(
        {
            "judge": list("aaab"),
            "left": list("XXYX"),
            "right": list("YZZY"),
            "winner": ["left"] * 4,
            "seconds": [1, 9, 2, None],
        }
    )
    table = pairrank.judges(frame).to_frame()
    assert table["median_seconds"].to_list() == [2, None]
    assert table["side_bias"].to_list() == [None, None]


def test_the_pairs_of_a_ranking_are_discounted_by_their_true_variance():
    frame = pl.DataFrame({"judge": ["a"] * 8, "item": list("ABCDEFGH"), "rank": range(1, 9)})
    rng = np.random.default_rng(0)
    gaps = np.subtract.outer(*[rng.normal(size=8)] * 2)
    sums = [(np.sign(np.subtract.outer(*[rng.permutation(8)] * 2)) * gaps).sum() / 2 for _ in range(5000)]
    assert pairrank.read(frame).design_effects()[0] == pytest.approx(np.var(sums) / ((gaps**2).sum() / 2), rel=0.06)


@pytest.mark.parametrize("text", ["A>B", "A>B bo:B>A", "A=B bo:A=B cy:B=C di:C=D", "A>B bo:C>D cy:A>B di:D>C"])
def test_the_smallest_panels_give_plain_json(text):
    found = json.loads(json.dumps(pairrank.judges(votes(text)).to_dict(), allow_nan=False))
    assert found["camps"] == 1
    assert found["split_half"] in (None, pytest.approx(0))


def test_shuffled_rows_give_the_same_panel():
    rows = random_rows(0)
    backwards = {name: column[::-1] for name, column in rows.items()}
    assert (
        pairrank.judges(Comparisons.from_sides(**rows)).to_dict()
        == pairrank.judges(Comparisons.from_sides(**backwards)).to_dict()
    )


def test_votes_without_judges_are_refused():
    with pytest.raises(InputError, match="judge="):
        pairrank.judges(Comparisons.from_pairs(["A"], ["B"]))


def test_a_judge_who_reverses_many_short_rankings_is_flagged():
    rng = np.random.default_rng(0)
    rows = [
        (judge, prompt, f"m{item}", rank)
        for judge, prompt in np.ndindex(6, 40)
        for rank, item in enumerate(np.argsort((-1 if judge else 1) * np.arange(4) + rng.normal(size=4)), 1)
    ]
    panel = pairrank.judges(pl.DataFrame(rows, ["judge", "prompt", "item", "rank"], orient="row"))
    assert panel.to_frame()["flags"].to_list() == [["contrary"]] + [[]] * 5
