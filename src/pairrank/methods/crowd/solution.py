"""What either model of crowdranking finds."""

from dataclasses import dataclass

from pairrank.methods.crowd.selection import Choice
from pairrank.results.solution import Solution
from pairrank.results.tastes import Tastes


@dataclass(frozen=True, eq=False)
class CrowdSolution(Solution):
    """The tastes, with the objective that they reach under the penalty."""

    model: Tastes
    objective: float = 0.0
    penalty: float = 0.0
    choice: Choice | None = None
    """What the default model chose from the votes, unless that was the consensus alone."""
