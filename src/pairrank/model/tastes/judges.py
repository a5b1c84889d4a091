"""The scores of judges, given the consensus and the items' factors."""

from dataclasses import dataclass

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.model.tastes.cells import CellLoss, Cells, cell_loss
from pairrank.model.tastes.losses import LOSSES
from pairrank.model.tastes.objective import Minimum, Objective, Point
from pairrank.numerics.arrays import Floats, dot

# A variance times a curvature of this size changes a cell's weight by as small a share.
_SLIGHT = 0.005


@dataclass(frozen=True)
class Settings:
    """How a judge's votes become scores. The defaults are those of the trace norm, which has no own tastes."""

    ridge: float = 1.0
    """On a judge's factors."""
    loss: str = "logistic"
    by_evidence: bool = False
    """Whether a ballot counts for the evidence that it holds, or each of its pairs in full."""
    worth: float = 1.0
    """Multiplies the weight of every vote."""
    noise_sd: float = 0.0
    """The spread of own tastes that is allowed for while the factors are fitted."""
    own_sd: float = 0.0
    """That of the own tastes that are then fitted, with the factors fixed."""
    consensus_scale: float = 1.0
    pattern_scale: float = 1.0
    own_scale: float = 1.0
    """The three parts are multiplied by these at the end."""

    def loss_of(self, votes: Comparisons) -> CellLoss:
        """The loss of these votes."""
        return cell_loss(votes.by_evidence() if self.by_evidence else votes, LOSSES[self.loss], self.worth)


def unknown_variances(cells: Cells, judges: Floats, items: Floats, curvature: Floats) -> Floats | float:
    """From the variances of both sides' factors, that which neither side explains in each cell; or zero if slight."""
    if dot(judges.ravel(), (cells.matrix(curvature) @ items).ravel()) <= _SLIGHT * len(cells):
        return 0.0
    return cells.products(judges, items) + 1e-6


def judges_alone(
    loss: CellLoss, items: Floats, variances: Floats, settings: Settings
) -> tuple[Objective, tuple[Point, Floats], Floats]:
    """The objective in the judges' factors, where the items' are known up to these variances.

    With it come a point at which to start with the curvature there, and the variances of the judges' factors.
    """
    cells, free = loss.cells, np.arange(items.shape[1]) > 0
    curvature = loss.at(items[cells.item, 0]).curvature
    information = cells.matrix(curvature / (1 + settings.noise_sd**2 * curvature))
    judge_variances = free / (settings.ridge + information @ items**2)
    added = unknown_variances(cells, judge_variances, variances, curvature)
    objective = Objective(loss, settings.noise_sd, settings.ridge + information @ variances, added=added)
    start = Point(np.tile(1.0 - free, (cells.shape[0], 1)), items, np.zeros(len(cells)))
    return objective, (start, curvature), judge_variances


def with_own_tastes(loss: CellLoss, fit: Minimum, own_sd: float, tolerance: float, max_iterations: int) -> Minimum:
    """The fit's factors, with the own tastes that are most probable at this spread."""
    return Objective(loss, own_sd).minimise(fit.point, fit.evaluation.curvature, tolerance, max_iterations)
