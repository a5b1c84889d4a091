"""The posterior's parts against dense NumPy and finite differences."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.designs import band, ladder, leagues, random_pairs
from pairrank import BradleyTerry, Comparisons
from pairrank.data import mixing
from pairrank.model import fitting
from pairrank.model.design import Design
from pairrank.model.fitting import fit_design
from pairrank.model.posterior import Posterior
from pairrank.model.priors import Independent, Relaxed
from pairrank.model.trust import Trust
from pairrank.numerics import linear
from tests.helpers import random_rows


def mixing_weights(votes):
    met = np.zeros((len(votes.items),) * 2)
    np.add.at(met, (votes.left, votes.right), votes.count)
    met += met.T
    return met * (1 / met.sum(axis=1)[:, None] + 1 / met.sum(axis=1)) / 2


def relaxed_precision(votes):
    """As the manual writes it."""
    weights = mixing_weights(votes)
    step = weights / weights.sum(axis=1)[:, None]
    reach = (np.linalg.matrix_power(step, 5) + np.linalg.matrix_power(step, 6)) / 2 / weights.sum(axis=1)
    contrast = np.diag(reach.sum(axis=1)) - reach
    return 0.95 * contrast @ contrast + 0.05 * contrast


def posteriors():
    rng = np.random.default_rng(0)
    votes = Comparisons.from_sides(**random_rows(0, 6, 40, judges=3))
    pairs, trust = votes.pairs, Trust(votes)
    with_covariates = Design.of(dataclasses.replace(votes, covariates=rng.normal(size=(40, 2))), side_bias=True)
    return {
        "plain": Posterior(Design(pairs), Independent(6, 2.0)),
        "relaxed": Posterior(Design(pairs), Relaxed(pairs, 2.0)),
        "narrowed": Posterior(Design(pairs), Relaxed(pairs, 2.0).with_true_spread(0.5)),
        "covariates": Posterior(with_covariates, Independent(6, 2.0), imitations=rng.normal(size=(6, 3))),
        "trust": Posterior(trust.design, Independent(6, 2.0), trust),
    }


@pytest.mark.parametrize("name", posteriors())
def test_the_derivatives_are_those_of_the_value(name):
    posterior = posteriors()[name]
    point = np.random.default_rng(1).normal(size=6 + posterior.design.coefficients)
    gradient, hessian = posterior.derivatives(point)
    dense = hessian.dense()
    for unit, slope, row in zip(np.eye(len(point)), gradient, dense, strict=True):
        ahead, behind = point + 1e-5 * unit, point - 1e-5 * unit
        assert (posterior.value(ahead) - posterior.value(behind)) / 2e-5 == pytest.approx(slope, abs=1e-6)
        change = posterior.derivatives(ahead).gradient - posterior.derivatives(behind).gradient
        assert change / 2e-5 == pytest.approx(row, abs=1e-6)
        assert hessian @ unit == pytest.approx(row)


@pytest.mark.parametrize("items", [8, 200])
def test_covariates_get_the_coefficients_of_the_objective_written_vote_by_vote(items):
    rows = random_rows(1, items, 15 * items)
    covariates = np.random.default_rng(0).normal(size=(15 * items, 2)) + rows["outcomes"][:, None]
    design = np.c_[np.eye(items)[rows["left"]] - np.eye(items)[rows["right"]], covariates]
    ridge = np.r_[np.full(items, 2.0**-2), (covariates**2).mean(axis=0) / 10**2]

    def objective(point):
        lead = design @ point
        value = np.logaddexp(0, lead).sum() - rows["outcomes"] @ lead + ridge @ point**2 / 2
        return value, design.T @ (1 / (1 + np.exp(-lead)) - rows["outcomes"]) + ridge * point

    expected = minimize(objective, np.zeros(items + 2), jac=True, method="L-BFGS-B", tol=1e-15).x
    votes = dataclasses.replace(Comparisons.from_sides(**rows), covariates=covariates, sided=False)
    fit = fit_design(Design.of(votes), 2.0)
    assert np.r_[fit.scores, fit.coefficients / fit.posterior.design.sizes] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dense_items", [0, 1000], ids=["conjugate gradients", "dense"])
@pytest.mark.parametrize(
    "design",
    [lambda rng: ladder(rng, 250, 0.5, 8), lambda rng: leagues(rng, 1, size=150), lambda rng: band(rng, 200, 2000, 5)],
    ids=["ladder", "leagues", "band"],
)
def test_relaxed_scores_solve_the_equations_of_the_documented_prior(design, dense_items, monkeypatch):
    monkeypatch.setattr(linear, "DENSE_ITEMS", dense_items)
    votes = design(np.random.default_rng(0)).votes
    fit = BradleyTerry().solve(votes).fit
    rows = np.eye(len(votes.items))[votes.left] - np.eye(len(votes.items))[votes.right]
    chance, precision = 1 / (1 + np.exp(-rows @ fit.scores)), relaxed_precision(votes) / 4
    hessian = rows.T * chance * (1 - chance) @ rows + precision + 1
    assert fit.convergence.converged
    assert np.linalg.solve(hessian, rows.T @ (votes.share - chance) - precision @ fit.scores) == pytest.approx(
        0, abs=1e-5
    )


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), items=st.sampled_from([20, 200]), each=st.integers(2, 9))
def test_votes_are_well_mixed_where_a_full_decomposition_says_so(seed, items, each):
    votes = random_pairs(np.random.default_rng(seed), items, each * items, 1.0).votes
    weights = mixing_weights(votes)
    lowest = np.linalg.eigvalsh(np.diag(weights.sum(axis=1)) - weights)[votes.pairs.groups.max() + 1]
    assert mixing.is_well_mixed(votes.pairs) == (lowest >= 0.3) or abs(lowest - 0.3) < 0.005


@pytest.mark.parametrize("exact_items", [0, 1000], ids=["by the diagonal", "exactly"])
@pytest.mark.parametrize("spread", [3.0, 6.0])
def test_the_prior_widens_to_the_true_spread(spread, exact_items, monkeypatch):
    monkeypatch.setattr(fitting, "_EXACT_ITEMS", exact_items)
    sample = random_pairs(np.random.default_rng(0), 200, 20_000, spread)
    assert fit_design(Design(sample.votes.pairs)).posterior.prior.spread == pytest.approx(sample.truth.std(), rel=0.1)
