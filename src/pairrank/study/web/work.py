"""A short queue for the chair's long work, which leaves the other threads to the judges."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from pairrank.study.judging import Refusal

MOST_AT_ONCE = 3

_places = threading.Semaphore(MOST_AT_ONCE)


@contextmanager
def working() -> Iterator[None]:
    """A place among the requests that may take seconds, or a refusal."""
    if not _places.acquire(blocking=False):
        raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, "Earlier requests are still being worked on. Reload in a moment.")
    try:
        yield
    finally:
        _places.release()
