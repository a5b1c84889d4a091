import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import pairrank
from pairrank import BradleyTerry, Comparisons, InputError
from tests.helpers import public_data, random_rows, votes, warned

WEIGHED = BradleyTerry(weigh_judges=True)


def test_the_scores_maximise_the_posterior_with_trust_integrated_out():
    rows = random_rows(0, 5, 60, judges=4)
    trust = np.linspace(0, 1, 2001)[:, None]

    def objective(scores):
        plain = expit(scores[rows["left"]] - scores[rows["right"]])
        chance = trust * plain + (1 - trust) * (1 - plain)
        likelihood = chance ** rows["outcomes"] * (1 - chance) ** (1 - rows["outcomes"])
        each = [np.trapezoid(trust[:, 0] * likelihood[:, rows["judges"] == judge].prod(axis=1)) for judge in range(4)]
        return scores @ scores / 8 - np.log(each).sum()

    ranking = BradleyTerry(weigh_judges=True, prior_sd=2.0).fit(Comparisons.from_sides(**rows))
    assert ranking.scores == pytest.approx(minimize(objective, np.zeros(5)).x[ranking.items], abs=1e-3)


def test_contrary_and_random_judges_are_found_out_and_do_less_harm():
    rows = random_rows(0, 40, 2000, judges=10, spread=1.5, ties=0)
    truth = np.random.default_rng(0).normal(0, 1.5, 40)
    rows["outcomes"] = np.select(
        [rows["judges"] < 3, rows["judges"] == 3], [1 - rows["outcomes"], np.arange(2000) % 2], rows["outcomes"]
    )
    data = Comparisons.from_sides(**rows)
    weighed, plain = WEIGHED.fit(data), pairrank.rank(data)
    assert list(weighed.trust.values()) == pytest.approx([0] * 3 + [0.5] + [1] * 6, abs=0.13)
    fit = [np.corrcoef(ranking.scores, truth[ranking.items])[0, 1] for ranking in (plain, weighed)]
    assert fit[0] < 0.93 < 0.96 < fit[1]


def test_judges_with_one_vote_each_still_give_an_order():
    data = Comparisons.from_sides(**random_rows(0, 10, 2000) | {"judges": np.arange(2000)})
    weighed, plain = (method.fit(data).to_frame().sort("item")["rank"] for method in (WEIGHED, BradleyTerry()))
    assert np.corrcoef(weighed, plain)[0, 1] > 0.9


def test_texts_are_ordered_by_their_true_grades_better_than_without():
    grades = dict(pl.read_csv(public_data("reading-grades.csv"), schema_overrides={"item": pl.String}).rows())
    ranking = pairrank.rank(public_data("reading.csv"), WEIGHED)
    grade = np.array([grades[item] for item in ranking.items])
    assert (ranking.scores[:, None] > ranking.scores)[grade[:, None] > grade].mean() >= 0.69


def test_stopping_early_is_never_silent():
    assert "not-converged" in warned(BradleyTerry(weigh_judges=True, max_iterations=1).fit(votes("A>B*9 bo:B>A")))


def test_what_it_cannot_do_is_refused():
    with pytest.raises(InputError, match="judge="):
        WEIGHED.fit(Comparisons.from_pairs(["A"], ["B"]))
    with pytest.raises(InputError, match="no finite scores"):
        BradleyTerry(weigh_judges=True, prior_sd=float("inf"))


def test_newton_steps_converge_quickly_where_trust_moves_with_the_scores():
    # Exact steps double the digits each time. With the curvature amiss, each gains only a fixed share.
    method = BradleyTerry(weigh_judges=True, prior_sd=2.0)
    convergence = method.fit(Comparisons.from_sides(**random_rows(1, 12, 300, judges=30))).convergence
    assert convergence.converged
    assert convergence.iterations <= 8
