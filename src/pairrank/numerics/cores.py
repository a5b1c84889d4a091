"""Long passes over arrays, on several cores. NumPy and SciPy release the GIL, so threads are enough."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

Result = TypeVar("Result")

WORTH_THREADS = 300_000
# The temporary arrays of a block this long stay in the processor's cache.
_BLOCK = 2**15


def processors() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(rows: int, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """The result of each job: all at once where they pass over enough rows to repay starting threads."""
    if rows < WORTH_THREADS or len(jobs) == 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        others = [pool.submit(job) for job in jobs[1:]]
        return [jobs[0](), *(other.result() for other in others)]


def in_blocks(rows: int, work: Callable[[slice], Result], length: int = _BLOCK) -> list[Result]:
    """The result of the work on each block of the rows, in order. The blocks do not depend on the machine."""
    blocks = [slice(start, start + length) for start in range(0, rows, length)]
    share = -(-len(blocks) // processors()) or 1

    def job(first: int) -> Callable[[], list[Result]]:
        return lambda: [work(block) for block in blocks[first : first + share]]

    done = side_by_side(rows, [job(first) for first in range(0, len(blocks), share)])
    return [result for results in done for result in results]


class _QuietBlas:
    """A context in which BLAS uses no threads of its own: after each call they would spin, and starve ours.

    The setting belongs to the whole process, so the first thread to enter makes it and the last to leave undoes it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._users:
                self._undo.enter_context(threadpool_limits(1, "blas"))
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


quiet_blas = _QuietBlas()
