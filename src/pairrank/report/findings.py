"""What a report is written from."""

from collections.abc import Sequence
from dataclasses import dataclass

from pairrank.assess.judges.panel import Panel
from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.report.anonymity import Aliases
from pairrank.results.ranking import Ranking
from pairrank.text import printable


@dataclass(frozen=True)
class Findings:
    """The votes, their ranking with intervals, and the panel where there are judges to compare."""

    votes: Comparisons
    ranking: Ranking
    panel: Panel | None
    left_out: Sequence[object]
    """The judges whose votes are not among these."""
    aliases: Aliases | None
    """None unless the report is anonymous."""

    @property
    def level(self) -> str:
        """The confidence, as in `95%`."""
        assert self.ranking.confidence is not None
        return f"{100 * self.ranking.confidence:g}%"

    def category(self, label: object) -> str:
        """A category as the page names it. It may be a judge's name."""
        return printable(label) if self.aliases is None else self.aliases.in_text(printable(label))

    def shown(self, warnings: Sequence[RankingWarning]) -> list[dict[str, str]]:
        """The `code` and `message` of each warning, as the page has them."""
        return [(one if self.aliases is None else self.aliases.in_warning(one)).to_dict() for one in warnings]
