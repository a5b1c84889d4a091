"""The scores of judges, given the consensus and the items' factors."""

from dataclasses import dataclass

import numpy as np

from pairrank.model.tastes.cells import CellLoss
from pairrank.model.tastes.objective import Minimum, Objective, Point
from pairrank.numerics.arrays import Floats


@dataclass(frozen=True)
class Settings:
    """How a judge's votes become scores. The defaults are those of the trace norm, which has no own tastes."""

    ridge: float = 1.0
    """On a judge's factors."""
    loss: str = "logistic"
    by_evidence: bool = False
    """Whether a ballot counts for the evidence that it holds, or each of its pairs in full."""
    noise_sd: float = 0.0
    """The spread of own tastes that is allowed for while the factors are fitted."""
    own_sd: float = 0.0
    """That of the own tastes that are then fitted, with the factors fixed."""
    consensus_scale: float = 1.0
    pattern_scale: float = 1.0
    own_scale: float = 1.0
    """The three parts are multiplied by these at the end."""


def placed(
    loss: CellLoss, items: Floats, variances: Floats, settings: Settings, tolerance: float, max_iterations: int
) -> Minimum:
    """Each judge's factors, where the items' factors are known up to these variances."""
    cells, noise = loss.cells, settings.noise_sd**2
    judges = np.zeros((cells.shape[0], items.shape[1]))
    judges[:, 0] = 1.0
    curvature = loss.at(items[cells.item, 0]).curvature
    ridge = settings.ridge + cells.matrix(curvature / (1 + noise * curvature)) @ variances
    start = Point(judges, items, np.zeros(len(cells)))
    return Objective(loss, settings.noise_sd, ridge).minimise(start, curvature, tolerance, max_iterations)


def with_own_tastes(loss: CellLoss, fit: Minimum, own_sd: float, tolerance: float, max_iterations: int) -> Minimum:
    """The fit's factors, with the own tastes that are most probable at this spread."""
    start = fit.point if own_sd else fit.point._replace(own=np.zeros(len(loss.cells)))
    return Objective(loss, own_sd).minimise(start, fit.evaluation.curvature, tolerance, max_iterations)
