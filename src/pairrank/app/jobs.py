"""Long work, done outside any request so that the server's threads stay free for the judges."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pairrank.errors import InputError
from pairrank.progress import listening

_log = logging.getLogger(__name__)


@dataclass
class Job:
    status: str = "Waiting for other work to finish"
    share: float | None = None
    error: str | None = None
    """The template of the message, if the work failed."""
    ended: threading.Event = field(default_factory=threading.Event)
    unwanted: threading.Event = field(default_factory=threading.Event)
    """Asks the work to stop, where it can."""

    def report(self, status: str, share: float | None) -> None:
        self.status, self.share = status, share


class Jobs:
    """Work by name, of which two pieces run at a time. Whatever it leaves must be on the disk."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._places = threading.Semaphore(2)

    def start(self, name: str, work: Callable[[Job], None]) -> Job:
        """Start the work, unless work of that name is under way."""
        with self._lock:
            if (job := self.running(name)) is None:
                job = self._jobs[name] = Job()
                threading.Thread(target=self._run, args=[job, work], daemon=True).start()
            return job

    def running(self, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and not job.ended.is_set() else None

    def failure(self, name: str) -> str | None:
        """Why the last work of that name failed, if it did."""
        return self._jobs[name].error if name in self._jobs else None

    def cancel(self, name: str) -> None:
        """Stop any such work, and forget how it ended."""
        if job := self._jobs.pop(name, None):
            job.unwanted.set()

    def _run(self, job: Job, work: Callable[[Job], None]) -> None:
        try:
            with self._places, listening(job.report):
                job.report("Starting", None)
                if not job.unwanted.is_set():
                    work(job)
        except InputError as error:
            job.error = error.template
        except Exception:
            _log.exception("Work in the background failed")
            job.error = "Something went wrong in pairrank itself. The window in which the app runs has the details."
        finally:
            job.ended.set()
