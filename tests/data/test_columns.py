"""Declared columns through selecting, merging and resampling; and outcomes that are shares."""

import dataclasses
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pairrank
from pairrank import BradleyTerry, Comparisons, InputError
from pairrank.data.columns import column, take
from pairrank.data.comparisons import merged
from pairrank.methods import METHODS
from tests.helpers import random_rows, scores


def full(seed, sided):
    """Votes with a column of every kind, and many equal rows."""
    rng = np.random.default_rng(seed)
    rows = random_rows(seed, 3, 60, judges=2) | {"outcomes": rng.choice([0, 0.25, 0.5, 0.75, 1], 60)}
    votes = Comparisons.from_sides(**rows, counts=rng.integers(1, 4, 60))
    return dataclasses.replace(votes, sided=sided, covariates=rng.choice([-1.0, 1.0], (60, 1)), seconds=rng.random(60))


def facts(votes, sided):
    """How often each vote occurs, as the item with the lower index sees it unless sides count."""
    total = Counter()
    for row, count in enumerate(votes.count):
        left, right, share, covariate = votes.left[row], votes.right[row], votes.share[row], votes.covariates[row, 0]
        seen = (left, right, share, covariate) if sided or left < right else (right, left, 1 - share, -covariate)
        total[votes.judge[row], *seen] += count
    return total


@given(seed=st.integers(0, 10**6), sided=st.booleans())
def test_merging_keeps_every_vote_once_and_drops_annotations(seed, sided):
    votes = full(seed, sided)
    together = merged(votes)
    assert facts(together, sided) == facts(votes, sided)
    assert len(together.left) == len(facts(votes, sided))
    assert together.seconds is None


def test_a_split_divides_the_votes_with_all_their_columns():
    votes = full(0, True)
    for fitted, held in votes.splits(3, seed=0):
        assert facts(fitted, True) + facts(held, True) == facts(votes, True)


def test_a_resample_reverses_outcomes_and_never_covariates():
    votes = dataclasses.replace(Comparisons.from_sides(["a"], ["b"], [0.9], counts=[3]), covariates=np.ones((1, 1)))
    resample = votes.resampler(judged=False)
    drawn = [resample(np.random.default_rng(seed)) for seed in range(400)]
    assert all(len(one) == 3 and (one.covariates == 1).all() for one in drawn)
    # Each vote is reversed with chance 0.5 / 4.
    assert np.mean([one.count @ one.share / 3 for one in drawn]) == pytest.approx(0.9 - 0.8 / 8, abs=0.02)


def test_a_newly_declared_column_follows_its_rows():
    @dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
    class Dated(Comparisons):
        day: np.ndarray = column("key")

    votes = Dated(**vars(Comparisons.from_pairs(list("abc"), list("bca"))), day=np.array([4, 5, 9]))
    assert take(votes, np.array([2, 0])).day.tolist() == [9, 4]
    with pytest.raises(ValueError, match="differ in length"):
        dataclasses.replace(votes, day=np.arange(2))


def test_a_share_gives_its_log_odds_and_counts_as_a_win_for_the_larger_side():
    votes = Comparisons.from_sides(list("ABA"), list("BAB"), [0.8, 0.3, 0.75])
    ranking = BradleyTerry(prior_sd=math.inf).fit(votes)
    assert np.ptp(ranking.scores) == pytest.approx(math.log(3))
    assert (ranking.wins.tolist(), ranking.ties.tolist(), ranking.comparisons) == ([3, 0], [0, 0], 3)


# A prior that is learned depends on how the votes scatter too.
GIVEN_PRIORS = {
    "bradley-terry": BradleyTerry(prior_sd=2.0),
    "plackett-luce": pairrank.PlackettLuce(prior_sd=2.0),
    "crowd": pairrank.CrowdRank(penalty=1.0, tolerance=1e-9),
}


@pytest.mark.parametrize("name", [name for name in METHODS if name != "fewest-upsets"])
def test_four_shares_of_three_quarters_score_as_three_wins_and_a_loss(name):
    rows = random_rows(0, 8, 60, ties=0)
    shares = Comparisons.from_sides(**rows | {"outcomes": 0.25 + rows["outcomes"] / 2}, counts=np.full(60, 4))
    both = {key: np.tile(values, 2) for key, values in rows.items()}
    both["outcomes"] = np.append(rows["outcomes"], 1 - rows["outcomes"])
    whole = Comparisons.from_sides(**both, counts=np.repeat([3, 1], 60))
    method = GIVEN_PRIORS.get(name, name)
    assert scores(pairrank.rank(shares, method)) == pytest.approx(scores(pairrank.rank(whole, method)), abs=1e-4)


def test_shares_scatter_less_than_wins_and_losses():
    votes = Comparisons.from_sides(["A", "A"], ["B", "B"], [0.4, 0.6], counts=[50_000, 50_000])
    error = pairrank.intervals(votes, BradleyTerry(prior_sd=math.inf)).difference("A", "B").error
    # The shares' standard deviation is 0.1, and the log-odds move four times as far as their mean.
    assert error == pytest.approx(4 * 0.1 / math.sqrt(100_000), rel=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_a_weight_moves_the_scores_as_a_count_does_and_is_no_more_votes(name):
    rows, times = random_rows(0, 8, 60), np.arange(60) % 4 + 1
    weighted = dataclasses.replace(Comparisons.from_sides(**rows), weight=times.astype(float))
    method = GIVEN_PRIORS.get(name, name)
    found, expected = (pairrank.rank(one, method) for one in (weighted, Comparisons.from_sides(**rows, counts=times)))
    assert scores(found) == pytest.approx(scores(expected), abs=1e-4)
    assert found.comparisons == 60


@pytest.mark.parametrize("weight", [0.01, 50.0])
def test_equal_weights_of_any_size_leave_the_errors_as_they_were(weight):
    votes, method = Comparisons.from_sides(**random_rows(0)), BradleyTerry(prior_sd=math.inf)
    weighted = dataclasses.replace(votes, weight=np.full(300, weight))
    assert pairrank.intervals(weighted, method).score_error == pytest.approx(
        pairrank.intervals(votes, method).score_error
    )


@pytest.mark.parametrize("bad", [1.01, -0.01, math.nan])
def test_a_share_lies_from_0_to_1(bad):
    with pytest.raises(InputError, match="at position 1"):
        Comparisons.from_sides(["a", "a"], ["b", "b"], [0.7, bad])
