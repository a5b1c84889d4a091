"""A channel through which long work says how far it is. Silent unless somebody listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(status: str) -> None:
    """Say what is being done, in a few words that replace the last ones."""
    listener = _listener.get()
    if listener is not None:
        listener(status)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's announcements to `listener`. None silences an inner loop."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
