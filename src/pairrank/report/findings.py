"""What a report is written from."""

from collections.abc import Sequence
from dataclasses import dataclass

from pairrank.assess.judges.panel import Panel
from pairrank.data.comparisons import Comparisons
from pairrank.results.ranking import Ranking


@dataclass(frozen=True)
class Findings:
    """The votes, their ranking with intervals, and the panel where there are judges to compare."""

    votes: Comparisons
    ranking: Ranking
    panel: Panel | None
    left_out: int
    """How many judges were taken out of the votes."""
    left_out_names: Sequence[object]
    """Their names, unless the report is anonymous."""
    has_numbered_categories: bool

    @property
    def level(self) -> str:
        """The confidence, as in `95%`."""
        assert self.ranking.confidence is not None
        return f"{100 * self.ranking.confidence:g}%"
