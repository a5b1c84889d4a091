"""The parts of the factored solver, each against dense NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest

from pairrank import Comparisons
from pairrank.methods.crowd import kernels, passes
from pairrank.methods.crowd.problem import Problem
from pairrank.methods.crowd.spectrum import norm_bounds, patterns_above
from pairrank.methods.crowd.sweeps import Sweeps
from pairrank.model.tastes.factors import Factors
from pairrank.model.tastes.losses import LOSSES
from tests.helpers import random_rows


def matrix(shape, judge, winner, loser, residuals, sign=-1):
    """`A`, with a cell for each judge and item."""
    cells = np.zeros(shape)
    np.add.at(cells, (judge, winner), residuals)
    np.add.at(cells, (judge, loser), sign * residuals)
    return cells


@pytest.mark.parametrize("module", [passes, kernels], ids=["numpy", "compiled"])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-12)])
@pytest.mark.parametrize("columns", [1, 16, 37])
def test_each_pass_equals_its_dense_product(module, dtype, error, columns):
    rng = np.random.default_rng(columns)
    judge = np.repeat(np.arange(5), [7, 0, 1, 30, 0])
    winner, loser = rng.integers(9, size=(2, len(judge)), dtype=np.uint32)
    graph = np.searchsorted(judge, np.arange(6)).astype(np.uint64), winner, loser
    residuals = rng.random(len(judge)).astype(dtype)

    def table(rows):
        values = passes.padded(rows, columns, dtype)
        values[:, :columns] = rng.standard_normal((rows, columns))
        return values

    judges, items, out = table(5), table(9), np.empty_like(residuals)
    module.margins(graph, judges, items, out)
    scores = judges @ items.T
    assert out == pytest.approx(scores[judge, winner] - scores[judge, loser], abs=error)

    for sign in (1, -1):
        cells = matrix((5, 9), judge, winner, loser, residuals, sign)
        on_judges, on_items = judges.copy(), items.copy()
        module.to_judges(graph, residuals, sign, items, on_judges)
        module.to_items(graph, residuals, sign, judges, on_items)
        assert on_judges == pytest.approx(judges + cells @ items, abs=error)
        assert on_items == pytest.approx(items + cells.T @ judges, abs=error)

    vector, image = rng.standard_normal(9), np.ones(9)
    module.round_trip(graph, residuals, vector, image)
    assert image == pytest.approx(1 + cells.T @ cells @ vector, abs=error)


def test_the_kernels_run_where_no_cache_can_be_written():
    code = """if True:
        import numpy as np
        from numba.core import caching
        places = caching.CacheImpl._locator_classes
        places[:] = [place for place in places if "UserProvided" in place.__name__]
        from pairrank.methods.crowd import kernels
        out = np.zeros(2)
        kernels.round_trip((np.array([0, 1]), np.array([0]), np.array([1])), np.ones(1), np.array([3.0, 1.0]), out)
        print(out.tolist(), kernels.round_trip.stats.cache_path)
    """
    # Numba's only place for a cache is then one beneath a device, which not even root can create.
    nowhere = {"NUMBA_CACHE_DIR": f"{os.devnull}/cache"}
    run = subprocess.run([sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True)
    assert run.stdout == "[2.0, -2.0] None\n", run.stderr


@pytest.fixture(params=[(40, 90, 1), (300, 400, 0), (3, 50, 1)], ids=["one taste", "noise", "three judges"])
def at_zero(request):
    """The sweeps at `F = 0`, where every dual is one half, and their `A`."""
    judges, items, spread = request.param
    votes = Comparisons.from_sides(**random_rows(0, items, 6000, judges, spread))
    problem = Problem.of(votes, LOSSES["logistic"], None)
    sweeps = Sweeps(problem, 1.0, 1e-9)
    sweeps.evaluate(np.zeros((judges, 1)), np.zeros((items, 1)))
    return sweeps, matrix(problem.shape, problem.judge, problem.winner, problem.loser, problem.weight / 2)


def test_the_norms_bounds_always_hold_and_close_in(at_zero):
    sweeps, cells = at_zero
    norm = np.linalg.norm(cells, 2)
    for seed in range(5):
        for lower, upper in norm_bounds(sweeps, np.random.default_rng(seed)):
            assert lower <= norm * (1 + 1e-12)
            assert upper >= norm * (1 - 1e-12)
            if upper < lower * (1 + 1e-6):
                break
        assert upper == pytest.approx(norm, rel=1e-6)


def test_new_patterns_are_the_singular_triplets_above_the_level_that_are_not_known(at_zero):
    sweeps, cells = at_zero
    _, values, vectors = np.linalg.svd(cells)
    level = values[2] * 0.9999
    found = patterns_above(sweeps, (values[1] + level) / 2, values[1], vectors[:1].T, 16, np.random.default_rng(0))
    judges, (value,), items = found
    assert value == pytest.approx(values[1], rel=1e-3)
    assert abs(items[:, 0] @ vectors[1]) == pytest.approx(1, abs=1e-2)
    assert cells @ items == pytest.approx(judges * value)


def test_balanced_factors_keep_the_scores_and_hold_the_singular_values():
    rng = np.random.default_rng(0)
    judges, items = rng.standard_normal((9000, 6)), rng.standard_normal((20, 6))
    items[:, 5] = items[:, 0]
    balanced = Factors(np.zeros(20), judges, items).balanced()
    np.testing.assert_allclose(balanced.judges @ balanced.items.T, judges @ items.T, atol=1e-10)
    assert balanced.strengths == pytest.approx(np.linalg.svd(judges @ items.T, compute_uv=False)[:5])


@pytest.mark.parametrize("loss", LOSSES.values(), ids=list(LOSSES))
def test_pulls_are_slopes_and_duals_are_least_values(loss):
    margins = np.linspace(-30, 30, 60_001)
    values, duals = loss.at(margins)
    np.testing.assert_allclose(duals, -np.gradient(values, margins), atol=1e-3)
    some = np.linspace(0, 1, 11)
    assert loss.dual(some) == pytest.approx((values + some[:, None] * margins).min(axis=1), abs=1e-6)
