"""A channel through which long work says how far it is. Silent unless somebody listens."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]
"""Takes the status, and the share of the work that is done where that is known."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(status: str, done: float = 0, total: float | None = None) -> None:
    """Say what is being done, in a few words that replace the last ones, and how much of any total is done."""
    listener = _listener.get()
    if listener is not None:
        listener(status, min(done / total, 1.0) if total else None)


def announce_error(status: str, error: float, tolerance: float) -> None:
    """As `announce`, for a solver: the work is the orders of magnitude by which its error must fall from 1."""
    if _listener.get() is not None:
        announce(status, *(abs(math.log(min(max(own, 1e-300), 1.0))) for own in (error, tolerance)))


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's announcements to `listener`. None silences an inner loop."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(status: str, start: float, end: float) -> Iterator[None]:
    """Announce the part of some work that lies between two shares of it. What is announced within only moves it on."""
    outer, reached = _listener.get(), 0.0

    def forward(_: str, share: float | None) -> None:
        nonlocal reached
        reached = max(reached, share or 0.0)
        if outer is not None:
            outer(status, start + reached * (end - start))

    forward(status, None)
    with listening(outer and forward):
        yield
