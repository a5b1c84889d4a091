import math

import choix
import numpy as np
import pytest

from pairrank import Comparisons, LeastSquares, RankCentrality, WinRate
from tests.helpers import random_rows, scores, votes


def test_win_rate_counts_a_tie_as_half():
    assert scores(WinRate().fit(votes("A>B*2 A=B B>C"))) == pytest.approx({"A": 2.5 / 3, "B": 1.5 / 4, "C": 0})


@pytest.mark.parametrize(("size", "rows"), [(8, 60), (200, 1500)])
def test_least_squares_is_numpys(size, rows):
    data = random_rows(0, size, rows)
    design = np.eye(size)[data["left"]] - np.eye(size)[data["right"]]
    expected = np.linalg.lstsq(design, 2 * data["outcomes"] - 1)[0]
    found = scores(LeastSquares().fit(Comparisons.from_sides(**data)))
    assert found == pytest.approx(dict(enumerate(expected)), abs=1e-8)


def test_least_squares_solves_a_long_chain():
    ranking = LeastSquares().fit(Comparisons.from_pairs(np.arange(20_000), np.arange(1, 20_001)))
    assert ranking.convergence.converged
    assert ranking.scores == pytest.approx(10_000 - np.arange(20_001), abs=1e-4)


@pytest.mark.parametrize(("size", "rows"), [(8, 200), (170, 9000)])
def test_rank_centrality_is_choixs(size, rows):
    data = random_rows(0, size, rows, spread=0.7, ties=0)
    won = data["outcomes"] == 1
    winners, losers = np.where(won, data["left"], data["right"]), np.where(won, data["right"], data["left"])
    expected = choix.rank_centrality(size, list(zip(winners, losers, strict=True)))
    ranking = RankCentrality().fit(Comparisons.from_pairs(winners, losers))
    assert ranking.convergence.converged
    assert scores(ranking) == pytest.approx(dict(enumerate(expected)), abs=1e-7)


def test_rank_centrality_does_not_overflow_on_a_long_chain():
    # The tie that each one-way pair is given makes its odds 1.5 to 0.5.
    ranking = RankCentrality().fit(Comparisons.from_pairs(np.arange(2000), np.arange(1, 2001)))
    assert ranking.convergence.converged
    assert -np.diff(ranking.scores) == pytest.approx(math.log(3))


def test_rank_centrality_solves_a_ring_that_mixes_slowly():
    size, rng = 400, np.random.default_rng(0)
    here, there = np.arange(size), (np.arange(size) + 1) % size
    winners, losers = np.repeat([np.r_[here, there], np.r_[there, here]], rng.integers(8, 12, 2 * size), axis=1)
    expected = choix.rank_centrality(size, list(zip(winners, losers, strict=True)))
    ranking = RankCentrality().fit(Comparisons.from_pairs(winners, losers))
    assert ranking.convergence.converged
    assert scores(ranking) == pytest.approx(dict(enumerate(expected)), abs=1e-6)
