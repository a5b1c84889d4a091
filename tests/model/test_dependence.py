"""Votes that share a judge or a prompt, and what the intervals then speak of."""

import numpy as np
import polars as pl
import pytest

import pairrank
from benchmarks import real_votes
from benchmarks.designs import among
from pairrank import BradleyTerry, Comparisons
from tests.helpers import public_data, scores, votes, warned


def panel(judges, each, taste, seed=0, items=10):
    """Judges whose own scores differ from standard normal ones by `taste`."""
    rng, judge = np.random.default_rng(seed), np.repeat(np.arange(judges), each)
    own = rng.normal(size=items) + rng.normal(0, taste, (judges, items))
    left, right = among(rng, np.arange(items), len(judge))
    return Comparisons.from_sides(left, right, rng.logistic(own[judge, left] - own[judge, right]) > 0, judge)


def test_one_judge_with_sixty_votes_does_not_outvote_thirty_judges():
    ranking = pairrank.intervals(votes("A>B*60 " + " ".join(f"j{number}:B>A" for number in range(30))), top=1)
    assert (ranking.items[0], ranking["A"].verdict != "in") == ("B", True)


@pytest.mark.parametrize("judges", [3, 5])
def test_a_few_judges_who_plainly_agree_settle_a_list(judges):
    rows = (f"j{judge}:{pair}*8" for judge in range(judges) for pair in ("A>B", "A>C", "A>D", "B>C", "B>D", "C>D"))
    assert pairrank.intervals(votes(" ".join(rows)), top=2).verdict.tolist() == ["in", "in", "out", "out"]


@pytest.mark.parametrize(("judges", "words"), [(1, "this one judge"), (2, "these two judges"), (3, None)])
def test_the_intervals_say_when_they_speak_of_these_judges_alone(judges, words):
    ranking = pairrank.intervals(panel(judges, 100, 0.5))
    assert words in warned(ranking)["few-clusters"] if words else "few-clusters" not in warned(ranking)
    assert (ranking.doubt_from_judges is None) == (judges < 3)


def test_more_votes_by_judges_who_differ_leave_the_doubt_that_only_more_judges_remove():
    few, busy, many = (pairrank.intervals(panel(*size, 1.0)) for size in ((5, 200), (5, 4000), (100, 200)))
    assert busy.score_error.mean() > 0.8 * few.score_error.mean() > 2 * many.score_error.mean()
    assert busy.doubt_from_judges > 0.9 > pairrank.intervals(panel(5, 30, 1.0)).doubt_from_judges


def test_judges_who_agree_cost_little_width():
    data = panel(40, 50, 0.0)
    judged, independent = (pairrank.intervals(one).score_error.mean() for one in (data, data.with_cluster(None)))
    assert independent < judged < 1.2 * independent


def test_a_given_prior_adds_no_term_for_judges_or_sides():
    data, method = panel(5, 200, 1.0), BradleyTerry(prior_sd=2.0)
    winners, losers = np.where(data.outcome > 0, [data.left, data.right], [data.right, data.left])
    judged, plain = (pairrank.intervals(one, method) for one in (data, Comparisons.from_pairs(winners, losers)))
    assert scores(judged) == pytest.approx(scores(plain))
    assert judged.score_error == pytest.approx(plain.score_error)
    assert (judged.side_bias, judged.spread) == (None, None)


def test_judges_who_differ_in_an_effect_widen_its_error_with_intervals_too():
    rng, judge = np.random.default_rng(0), np.arange(4000) % 8
    left, right = among(rng, np.arange(6), 4000)
    length, leans = rng.normal(size=4000), np.linspace(-1, 1, 8)[judge]
    winner = np.where(rng.logistic(leans * (length + 1)) > 0, "left", "right")
    frame = pl.DataFrame({"judge": judge, "left": left, "right": right, "winner": winner, "length": length})
    ranking = pairrank.intervals(pairrank.read(frame, covariate="length"), BradleyTerry(side_bias=True))
    assert min(ranking.covariates["length"].error, ranking.side_bias.error) > 0.7 * leans.std() / 8**0.5


@pytest.mark.parametrize("judges", [2, 3])
def test_a_few_equal_rankings_settle_a_list(judges):
    rows = [{"judge": judge, "item": item, "rank": item + 1} for judge in range(judges) for item in range(12)]
    assert pairrank.intervals(rows, top=4).verdict[[0, -1]].tolist() == ["in", "out"]


@pytest.mark.parametrize("method", ["bradley-terry", "plackett-luce"])
@pytest.mark.parametrize("spread", [0, 0.3, 1.5])
def test_intervals_on_rankings_hold(method, spread):
    held = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = rng.normal(0, spread, 15)
        shown = np.array([rng.permutation(15)[:6] for _ in range(40)])
        places = np.argsort(np.argsort(-rng.gumbel(truth[shown]), axis=1), axis=1) + 1
        frame = pl.DataFrame({"judge": np.arange(240) // 6, "item": shown.ravel(), "rank": places.ravel()})
        ranking = pairrank.intervals(frame, method)
        truth = truth[ranking.items] - truth.mean()
        held += list((ranking.score_low <= truth) & (truth <= ranking.score_high))
    assert np.mean(held) >= 0.92


def test_halves_of_real_votes_agree_within_their_errors():
    frame = pl.read_csv(public_data("llmfao.csv"))
    assert np.mean([real_votes.agreement(real_votes.halved(frame, "prompt", seed)) for seed in range(5)]) >= 0.92
