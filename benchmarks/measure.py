"""Timing, peak memory, and the row in which a benchmark reports."""

import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from unittest.mock import patch

from pairrank import RankingWarning


@dataclass(frozen=True)
class Figure:
    """One measured number, beside the bounds that it is meant to keep."""

    work: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


def seconds(work, repeats=5):
    """The shortest of several runs. With more than one, that leaves out warming up."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(ours, theirs, turns, repeats):
    """The shortest time of each, measured in turns so that a busy spell of the machine meets both."""
    times = [(seconds(ours, repeats), seconds(theirs, 1)) for _ in range(turns)]
    return tuple(map(min, zip(*times, strict=True)))


def duration(value):
    """Seconds, for a figure's detail."""
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def in_new_process(code):
    """Run Python code in a process of its own. Returns what it printed, and its peak memory in bytes.

    Linux only. The peak is the process's own: `ru_maxrss` would include its parent's.
    """
    report = "\nprint(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"
    run = subprocess.run([sys.executable, "-c", code + report], stdout=subprocess.PIPE, text=True, check=True)
    printed, _, peak = run.stdout.strip().rpartition("\n")
    return printed, int(peak) * 1024


@contextmanager
def worker_pool(workers=2):
    """Processes for simulations, each on one thread. They are spawned, since Polars does not survive a fork."""
    with (
        patch.dict(os.environ, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1"),
        ProcessPoolExecutor(workers, get_context("spawn"), warnings.simplefilter, ("ignore", RankingWarning)) as pool,
    ):
        yield pool
