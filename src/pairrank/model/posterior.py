"""The posterior of the scores and the coefficients, and its mode."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from pairrank.data.pairs import Pairs
from pairrank.model.design import Design
from pairrank.model.likelihoods import Likelihood, Logistic, OfBallots, residuals_and_information
from pairrank.model.priors import Prior
from pairrank.numerics.arrays import Floats, Ints, dot
from pairrank.numerics.convergence import Convergence
from pairrank.numerics.graph import Graph
from pairrank.numerics.linear import conjugate_gradients, regular, solve
from pairrank.numerics.matrices import Bordered, Matrix, Restricted, averaged
from pairrank.numerics.newton import Derivatives, Solver, minimise
from pairrank.numerics.passes import is_large

TOLERANCE = 1e-6
MAX_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Posterior:
    """The negative log posterior, as an objective for Newton's method."""

    design: Design
    prior: Prior
    likelihood: Likelihood = field(default_factory=Logistic)
    coefficient_sd: Floats | float = 10.0
    """Of each coefficient's prior: wide enough to move no estimate, and still finite where one side won every vote."""
    imitations: Floats | None = None
    """For each coefficient, a column of scores whose multiple is added to the scores before the prior sees them."""
    held: tuple[Ints, ...] = ()
    """Sets of items whose scores move only together, and so keep the gaps that they start with."""
    mean: Floats | None = None
    """That of the prior, where it is not zero."""

    @property
    def graph(self) -> Graph:
        return self.design.totals if self.prior.graph is None else self.prior.graph

    @property
    def convex(self) -> bool:
        return self.likelihood.convex

    @cached_property
    def precision(self) -> Matrix:
        """That of the prior on the scores and the coefficients together."""
        if not (number := self.design.coefficients):
            return self.prior
        own = np.eye(number) / self.coefficient_sd**2
        if self.imitations is None:
            return Bordered(self.prior, np.zeros((self.graph.size, number)), own)
        edge = np.column_stack([self.prior @ column for column in self.imitations.T])
        return Bordered(self.prior, edge, self.imitations.T @ edge + own)

    def value(self, point: Floats) -> float:
        away = point if self.mean is None else point - self.mean
        return self.likelihood.value(self.design, point) + dot(away, self.precision @ away) / 2

    def derivatives(self, point: Floats, scratch: dict[str, Floats] | None = None) -> Derivatives:
        gradient, hessian = self.likelihood.derivatives(self.design, point, {} if scratch is None else scratch)
        gradient = gradient + self.precision @ (point if self.mean is None else point - self.mean)
        hessian = hessian + self.precision
        return Derivatives(averaged(gradient, self.held), Restricted(hessian, self.held) if self.held else hessian)

    def solver(self, hessian: Matrix) -> Solver:
        if (precondition := self.prior.preconditioner(hessian.diagonal)) is None:
            return lambda target, tolerance: solve(hessian, self.graph, target, tolerance)[0]
        iterate = partial(conjugate_gradients, hessian, max_iterations=10_000, precondition=precondition, weighted=True)
        return lambda target, tolerance: iterate(target, tolerance).solution

    def prior_noise(self, rng: np.random.Generator) -> Floats:
        """A normal vector whose covariance is `precision`."""
        noise = self.prior.noise(rng)
        own = rng.standard_normal(self.design.coefficients) / self.coefficient_sd
        return np.append(noise, own if self.imitations is None else own + noise @ self.imitations)

    def move(self, step: Floats, enough: float) -> float:
        size = self.graph.size
        if (bound := float(np.ptp(step[:size]) + self._largest_covariate * np.abs(step[size:]).sum())) <= enough:
            return bound
        return float(np.abs(self.design.leads(step)).max(initial=0.0))

    @cached_property
    def _largest_covariate(self) -> float:
        covariates = self.design.covariates
        return 0.0 if covariates is None else float(max(covariates.max(initial=0), -covariates.min(initial=0)))

    def given(self, pairs: Pairs) -> "Posterior":
        """The same posterior with other totals in the rows of its design."""
        return replace(self, design=replace(self.design, pairs=pairs))

    def with_ties(self, ties: Floats) -> "Posterior":
        """The same posterior with so many more ties in each row of its design."""
        pairs = self.design.pairs
        if not isinstance(self.likelihood, OfBallots):
            return self.given(pairs.with_ties(ties))
        added = replace(pairs, wins=0 * ties, losses=0 * ties, ties=ties, graded=None)
        return replace(self, likelihood=self.likelihood.with_ties(added))

    def mode(
        self, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS, start: Floats | None = None
    ) -> "Fit":
        """The most probable point or, where the likelihood is not convex, the peak that is nearest to the start."""
        point, hessian, convergence = minimise(
            self, self.guess() if start is None else start, tolerance, max_iterations
        )
        fit = Fit(self, point, hessian.diagonal, convergence)
        if self.design.coefficients and is_large(self.design.pairs) and convergence.value <= TOLERANCE:
            # The coefficients' errors need the Hessian, and so small a step has not changed it.
            vars(fit)["hessian"] = hessian
        return fit

    def guess(self) -> Floats:
        """The log-odds of each item's record, which are close to its score where opponents are drawn at random."""
        (won, lost), even = self.design.totals.item_points, 0.5 + 2 * self.prior.ridge
        return np.append(self.graph.centred(np.log((won + even) / (lost + even))), np.zeros(self.design.coefficients))


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior's mode. Laplace's approximation is the Gaussian that has the same mode and Hessian."""

    posterior: Posterior
    point: Floats
    curvature: Floats
    """The Hessian's diagonal, as it was before the last step."""
    convergence: Convergence

    @property
    def scores(self) -> Floats:
        return self.point[: self.posterior.graph.size]

    @property
    def coefficients(self) -> Floats:
        return self.point[self.posterior.graph.size :]

    @property
    def precision(self) -> float:
        """Scores closer than this are tied. The last step was taken too, which leaves a thousandth of it or less."""
        return max(min(self.convergence.value, 1e-6) * 1e-3, 1e-12)

    @cached_property
    def information(self) -> Floats:
        """The logistic likelihood's curvature along each row's lead."""
        return residuals_and_information(self.posterior.design, self.point)[1]

    @cached_property
    def hessian(self) -> Matrix:
        return self.posterior.derivatives(self.point).hessian

    def dense_hessian(self) -> tuple[Floats, float]:
        """The Hessian, made regular by raising the curvature of each group's mean, and that raised curvature."""
        size = self.posterior.graph.size
        matrix = regular(self.hessian, self.posterior.graph)
        return matrix, float(matrix[:size, :size].sum()) / size

    def laplace(self) -> tuple[Floats, float]:
        """The upper Cholesky factor of `dense_hessian`, and the log evidence for the spread, up to a constant."""
        graph, (matrix, raised) = self.posterior.graph, self.dense_hessian()
        factor, groups = np.linalg.cholesky(matrix, upper=True), int(graph.groups.max()) + 1
        volume = float(np.log(factor.diagonal()).sum()) - groups * math.log(raised) / 2
        width = self.posterior.prior.log_volume(graph.size - groups)
        return factor, -self.posterior.value(self.point) - width - volume
