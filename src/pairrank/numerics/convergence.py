"""How a solver ended."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Convergence:
    """How a solver ended.

    Attributes:
        converged: Whether `value` is within the `tolerance`. If not, the result is not final.
        iterations: How many steps the solver took.
        criterion: What `value` measures, such as `step` or `duality gap`.
        value: What the solver reached.
        tolerance: What it had to reach.

    Example:
        >>> pairrank.rank("examples/committee.csv").convergence.converged
        True
    """

    converged: bool
    iterations: int
    criterion: str
    value: float
    tolerance: float


EXACT = Convergence(converged=True, iterations=0, criterion="exact", value=0.0, tolerance=0.0)
