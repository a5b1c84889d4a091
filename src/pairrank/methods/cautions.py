"""The warnings that any method's ranking may carry."""

from collections.abc import Iterator

from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.numerics.convergence import Convergence
from pairrank.options import option
from pairrank.results.solution import Solution
from pairrank.text import counted, listed


def warnings_of(method: str, votes: Comparisons, solution: Solution) -> tuple[RankingWarning, ...]:
    """Those of reading, then those about the votes, then the solver's."""
    found = [*votes.warnings, *_disconnected(votes), *_unbounded(votes), *solution.warnings]
    if not solution.convergence.converged:
        found.append(_not_converged(method, solution.convergence))
    return tuple(found)


def _disconnected(votes: Comparisons) -> Iterator[RankingWarning]:
    if (groups := votes.pairs.groups).any():
        message = (
            f"The votes fall into {groups.max() + 1:,} groups that never met, so each is ranked on its own. "
            f"Outside the largest: {listed(votes.items[groups > 0])}. Add votes between the groups to join them."
        )
        yield RankingWarning("disconnected", message)


def _unbounded(votes: Comparisons) -> Iterator[RankingWarning]:
    won, lost = votes.pairs.item_points
    for code, verb, side, never in (("undefeated", "won", "ahead", lost), ("winless", "lost", "behind", won)):
        if len(items := votes.items[(never == 0) & (won + lost > 0)]):
            message = (
                f"{counted(len(items), 'item')} {verb} every vote, so the votes do not say by how much "
                f"{'it is' if len(items) == 1 else 'they are'} {side}: {listed(items)}."
            )
            yield RankingWarning(code, message)


def _not_converged(method: str, convergence: Convergence) -> RankingWarning:
    return RankingWarning(
        "not-converged",
        f"{method} stopped after {counted(convergence.iterations, 'iteration')} with its {convergence.criterion} "
        f"at {convergence.value:.2g}, above the tolerance of {convergence.tolerance:.2g}, so this ranking is not "
        f"final. Raise {option('max_iterations')}, or loosen {option('tolerance')}.",
    )
