"""Samples of the calibration suite. Each bound allows for two of the simulation's standard errors."""

from functools import partial

import pytest

from benchmarks import calibration, hard_cases
from benchmarks.measure import worker_pool
from benchmarks.random_designs import LEVELS


def misses(runs):
    """The targets that these runs miss beyond doubt."""
    found = {}
    for name, estimate in calibration.summary(runs).items():
        low, high = estimate.value - 2 * estimate.error, estimate.value + 2 * estimate.error
        if high < calibration.TARGETS[name].get("at_least", 0) or low > calibration.TARGETS[name].get("at_most", 1):
            found[name] = estimate
    return found


def test_intervals_and_verdicts_hold_on_small_designs_drawn_at_random():
    assert not misses([calibration.simulated_run(seed, items=(5, 40), votes=(2, 20)) for seed in range(40)])


def test_coin_tosses_in_a_study_do_not_look_like_a_ranking():
    fixed = calibration.COIN_TOSSES | {"pairing": "study", "items": 30, "votes": 10}
    runs = [calibration.simulated_run(seed, **fixed) for seed in range(8)]
    assert calibration.mean(run["reliability"] for run in runs).value < 0.2
    assert not any(run["any in"] for run in runs)


@pytest.mark.slow
def test_intervals_and_verdicts_hold_at_each_level_of_each_factor():
    with worker_pool() as pool:
        runs = list(pool.map(calibration.simulated_run, range(400)))
    cells = {
        (factor, level): [run for run in runs if run["levels"][factor] == level]
        for factor in LEVELS
        for level in LEVELS[factor]
    }
    assert not {cell: found for cell, own in cells.items() if (found := misses(own))}


@pytest.mark.slow
def test_coin_tosses_meet_their_targets_under_any_pairing():
    with worker_pool() as pool:
        measure = partial(calibration.simulated_run, measure=calibration.coin_outcome, **calibration.COIN_TOSSES)
        runs = list(pool.map(measure, range(60)))
    assert [figure for figure in calibration.coin_figures(runs) if not figure.met] == []


@pytest.mark.slow
def test_a_ladder_of_20_000_items_is_put_in_order():
    correlation, ranking = hard_cases.large_ladder()
    assert (correlation >= 0.99, ranking.warnings) == (True, ())
