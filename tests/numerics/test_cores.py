import multiprocessing
import os
import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pairrank.numerics import cores


def threads_used():
    """The threads that run eight tasks, each of which shares out eight more."""
    found = cores.in_threads(lambda _: cores.in_threads(lambda _: threading.get_ident(), range(8)), range(8))
    return {thread for inner in found for thread in inner}


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 1, 2}, raising=False)


@pytest.mark.parametrize(("limit", "expected"), [("1", 1), ("2", 2), ("64", 3), ("0", 3), ("many", 3)])
def test_users_can_limit_the_cores(three_cores, monkeypatch, limit, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert cores.processors() == expected
    assert min(expected, 2) <= len(threads_used()) <= expected


def test_results_come_in_the_order_of_the_tasks(three_cores):
    assert cores.in_threads(str, range(10)) == list("0123456789")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_starts_threads_of_its_own(three_cores):
    threads_used()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert len(pool.apply_async(threads_used).get(timeout=60)) > 1


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = counts()
        with cores.quiet_blas:
            with cores.quiet_blas:
                pass
            assert counts() <= {1}
        assert counts() == before
