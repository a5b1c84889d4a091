"""The dashboard's ranking and its checks of the judges, worked out no more often than they are worth."""

import threading
import time
from dataclasses import dataclass

from pairrank.study.status import Snapshot
from pairrank.study.study import Study

SMALL_ITEMS, SMALL_VOTES = 100, 1_000
"""Up to both of these, the results follow every vote."""
PAUSE_FACTOR = 80
"""A larger study's results are kept for this many times the processor time that they took."""


@dataclass(frozen=True)
class Results:
    """A snapshot whose status has been worked out."""

    snapshot: Snapshot
    time: float
    due: float
    """When newer votes are to be taken in."""


class ResultsCache:
    """The latest results of one study. Whatever the chair changes shows at once."""

    def __init__(self) -> None:
        self._latest: Results | None = None
        self._lock = threading.Lock()

    def get(self, study: Study, *, fresh: bool = False) -> Results:
        with self._lock:
            with study.reading() as state:
                revision, changes = state.revision, state.changes
            known = self._latest
            may_lag = known and not fresh and known.time <= study.clock() < known.due
            if known and known.snapshot.revision == revision and (may_lag or known.snapshot.changes == changes):
                return known
            started, snapshot = time.process_time(), Snapshot.of(study)
            is_small = snapshot.status["items"] <= SMALL_ITEMS and snapshot.status["votes"] <= SMALL_VOTES
            pause = 0 if is_small else PAUSE_FACTOR * (time.process_time() - started)
            self._latest = Results(snapshot, study.clock(), study.clock() + pause)
            return self._latest
