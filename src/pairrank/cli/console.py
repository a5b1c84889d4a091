"""Standard error: messages, warnings, progress and failures."""

import io
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from pairrank.errors import InputError, RankingWarning
from pairrank.options import flag, spelled
from pairrank.progress import listening
from pairrank.text import printable

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 1.0
_LOG_EVERY_SECONDS = 5.0


class Commands(click.Group):
    """A group whose commands answer bad input with a message and exit code 2."""

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                # Commands print their result's warnings themselves, once each.
                warnings.simplefilter("ignore", RankingWarning)
                return super().invoke(ctx)
        except InputError as error:
            say(f"Error: {spelled(error.template, flag)}")
        except MemoryError:
            say("Error: there is not enough memory for this input. Use a larger machine, or fewer items.")
        raise click.exceptions.Exit(2)


def say(text: str) -> None:
    """Print a message for the user, apart from the results."""
    print("\n".join(printable(line) for line in text.split("\n")), file=sys.stderr, flush=True)


def say_warnings(found: Iterable[RankingWarning]) -> None:
    """Print each warning with its code."""
    for warning in found:
        say(f"Warning ({warning.code}): {spelled(warning.template, flag)}")


@contextmanager
def recorded_warnings() -> Iterator[list[RankingWarning]]:
    """For work whose result holds no warnings: a list that has them once the block ends, when they are also printed."""
    found: list[RankingWarning] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RankingWarning)
        yield found
    found += dict.fromkeys(one.message for one in caught if isinstance(one.message, RankingWarning))
    say_warnings(found)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what long work is doing: as a spinner on a terminal, and as an occasional line in a log."""
    started = logged = time.monotonic()
    spinner: Status | None = None

    def show(status: str) -> None:
        nonlocal logged, spinner
        now = time.monotonic()
        if not sys.stderr.isatty():
            if now - logged >= _LOG_EVERY_SECONDS:
                logged = now
                say(f"[{now - started:.0f} s] {status}")
        elif now - started >= _QUIET_SECONDS:
            from rich.console import Console
            from rich.text import Text

            spinner = spinner or cleanup.enter_context(Console(stderr=True).status(""))
            spinner.update(Text(printable(status)))

    with ExitStack() as cleanup, listening(show):
        yield
