"""The chair's dashboard, with the report and the export."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from flask import Blueprint, Response, render_template, request

from pairrank.results.display import readable_columns
from pairrank.study import summary
from pairrank.study.export import as_csv, timestamp
from pairrank.study.judging import Refusal, same_key, unknown_link
from pairrank.study.state import State
from pairrank.study.status import Snapshot
from pairrank.study.study import Study

_REMARKS = 100
_MOST_WAITING = 3
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def routes(study: Study) -> Blueprint:
    pages = Blueprint("chair", __name__, url_prefix="/chair/<key>")
    queue, turn = threading.Semaphore(_MOST_WAITING), threading.Lock()
    latest: dict[int, Snapshot] = {}

    @contextmanager
    def working() -> Iterator[None]:
        """Results can take seconds. A short queue for them leaves the other threads to the judges."""
        if not queue.acquire(blocking=False):
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, "The results are being worked out. Reload in a moment.")
        try:
            with turn:
                yield
        finally:
            queue.release()

    @pages.before_request
    def require_chair() -> None:
        with study.reading() as state:
            if not same_key((request.view_args or {})["key"], state.chair_key):
                raise unknown_link()

    @pages.get("")
    def dashboard(key: str) -> str:
        with working():
            with study.reading() as state:
                event, remarks = state.last_event, _remarks(state)
            if event not in latest:
                latest.clear()
                latest[event] = Snapshot.of(study)
            status, ranking = latest[event].status, latest[event].ranking
        return render_template(
            "chair.html",
            key=key,
            status=status,
            ranking={} if ranking is None else readable_columns(ranking),
            summary=summary,
            remarks=remarks,
            now=timestamp(study.clock()),
        )

    @pages.get("/report")
    def report(key: str) -> Response:
        from pairrank.report import render_report  # The server starts without waiting for Matplotlib.

        now = Snapshot.of(study)
        if now.votes.is_empty():
            raise Refusal(HTTPStatus.CONFLICT, "There is no report before the first vote. Come back later.")
        with working():
            page = render_report(now.comparisons, top=now.drawable_top(), title=now.progress["title"])
        return Response(page, headers={"Content-Security-Policy": _REPORT_POLICY})

    @pages.get("/export")
    def export(key: str) -> Response:
        headers = {"Content-Disposition": "attachment; filename=votes.csv"}
        return Response(as_csv(Snapshot.of(study).votes), mimetype="text/csv", headers=headers)

    return pages


def _remarks(state: State) -> list[dict[str, str]]:
    """What judges wrote with their latest votes and skips, newest pair first."""
    found: list[dict[str, str]] = []
    for pair in reversed(state.assignments.values()):
        if text := pair.vote.comment if pair.vote else pair.skip_reason:
            left, right = state.items[pair.left].name, state.items[pair.right].name
            answer = pair.vote.winner if pair.vote else "skip"
            found.append({"judge": pair.judge.name, "left": left, "right": right, "answer": answer, "text": text})
            if len(found) == _REMARKS:
                break
    return found
