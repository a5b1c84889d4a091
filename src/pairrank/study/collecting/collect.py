"""Calling the function: a few calls at a time, with every answer kept whatever goes wrong."""

import inspect
import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from pairrank.checks import bad_option, require_path, require_range, require_truth, require_whole
from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError
from pairrank.options import option
from pairrank.study import chair
from pairrank.study.cautions import ENOUGH_VOTES
from pairrank.study.collecting.calls import Call, Calls, keep
from pairrank.study.collecting.opening import labels_by_name, opened
from pairrank.study.state import OUTCOMES
from pairrank.study.study import Study
from pairrank.text import quoted

MAX_VOTES = 1_000_000
MAX_WORKERS = 256

Judge = Callable[[Any, Any], str]


def collect(
    items: Iterable[str] | Iterable[int],
    judge: Judge,
    top: int | None = None,
    votes: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    *,
    workers: int = 1,
    name: str = "function",
    seed: int = 0,
    progress: bool = True,
) -> Comparisons:
    """Ask a function to judge the pairs that tell most, each chosen from the answers so far and on random sides.

    No pair is asked twice until every pair has been asked once, except the close pairs at the end of a short list,
    and those only while repeating them often changes the answer.

    Args:
        items: Distinct labels, all text or all integers.
        judge: Takes the left and the right label, and returns `"left"`, `"right"` or `"tie"`.
        top: The size of a short list. Pairs then aim at it, and the calls end early once each of its items is `in`
            by `intervals`. Without one, they aim at the whole order.
        votes: The most answers to get from this judge, with those that `folder` holds already. By default, ten
            times the number of items.
        folder: A study that keeps each answer as it comes, and is made if there is none. A second run resumes it.
        workers: How many calls may be under way at once. With more than one, `judge` runs in other threads.
        name: The judge's name among the votes. Give each function that shares a folder its own.
        seed: With one worker, the same seed and answers give the same pairs.
        progress: Show a bar on standard error.

    Returns:
        The votes, for `rank` or `intervals`. Those of a folder's other judges are among them.

    Raises:
        InputError: An argument or an answer is not valid, or the folder holds a study of other items. An exception
            from `judge` is passed on as it is, once the other calls under way have ended and been kept.

    Example:
        >>> words = ["fig", "banana", "pear", "clementine"]
        >>> votes = pairrank.collect(words, lambda a, b: "left" if len(a) > len(b) else "right", top=1, progress=False)
        >>> pairrank.rank(votes).items[0]
        'clementine'
    """
    labels = labels_by_name(items)
    votes = ENOUGH_VOTES * len(labels) if votes is None else votes
    _check(judge, len(labels), top, votes, workers, seed)
    require_truth("progress", progress)
    if not isinstance(name, str):
        raise bad_option("name", "text", name)
    chair.check_text("The judge's name", name)
    if folder is not None:
        require_path(folder)
    top, home = top and int(top), None if folder is None else Path(folder).absolute()
    with opened(home, list(labels), name, top) as (study, number):
        calls = Calls(study, number, labels, top, int(votes), seed)
        try:
            with _bar(progress) as bar:
                task = bar.add_task(quoted(name), total=votes, completed=calls.kept)
                _run(calls, judge, workers, lambda: bar.update(task, completed=calls.kept))
                bar.update(task, description=quoted(name) + " settled the short list" * calls.settled)
        except BaseException as error:
            if home is None:
                error.add_note("The answers so far are lost. With `folder=`, they are kept, and a second run resumes.")
                raise
            # Ctrl-C may have left the state half way through an event, so it is read anew.
            with Study.open(home) as fresh:
                keep(fresh, number, [call for call in calls.under_way if call.winner])
            error.add_note(f"Every answer so far is kept in {quoted(folder)}. Run the same call again to resume.")
            raise
        return calls.comparisons()


def _check(judge: object, items: int, top: Any, votes: object, workers: object, seed: object) -> None:
    if not callable(judge):
        raise bad_option("judge", "a function of two items", judge)
    if inspect.iscoroutinefunction(judge):
        raise InputError(
            f"The judge must be a plain function, not an async one. For several calls at once, set {option('workers')}."
        )
    if top is not None:
        require_whole("top", top, 1)
    chair.check_size(items, top)
    for name, value, most in (("votes", votes, MAX_VOTES), ("workers", workers, MAX_WORKERS)):
        require_whole(name, value, 1)
        require_range(name, value, 1, most)
    require_whole("seed", seed)


def _run(calls: Calls, judge: Judge, workers: int, on_kept: Callable[[], None]) -> None:
    def ask(call: Call) -> Call:
        call.winner = _understood(judge(*call.labels), call, calls.ties)
        return call

    if workers == 1:
        while (call := calls.next()) is not None:
            calls.keep([ask(call)])
            on_kept()
        return
    # Leaving this block waits for the calls under way, even after an exception.
    with ThreadPoolExecutor(workers, "pairrank-judge") as pool:
        running: set[Future[Call]] = set()
        while True:
            while len(running) < workers and (call := calls.next()) is not None:
                running.add(pool.submit(copy_context().run, ask, call))
            if not running:
                return
            # A wait without a time limit can sleep through Ctrl-C.
            done, running = wait(running, 0.2, FIRST_COMPLETED)
            if done:
                calls.keep([future.result() for future in done])
                on_kept()


def _understood(answer: object, call: Call, ties: bool) -> str:
    choices = [choice for choice in OUTCOMES if ties or choice != "tie"]
    if isinstance(answer, str) and (word := answer.strip().lower()) in choices:
        return word
    left, right = map(quoted, call.labels)
    raise InputError(
        f"For {left} against {right}, the judge returned {quoted(answer)}. Have it return one of these words: "
        f"{', '.join(choices)}."
    )


def _bar(is_shown: bool) -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn()
    # What the judge prints stays on standard output.
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=not is_shown)
