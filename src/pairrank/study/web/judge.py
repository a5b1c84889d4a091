"""The judge's page, the documents on it, and the open link that leads to it."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from pairrank.errors import InputError
from pairrank.study import documents, judging
from pairrank.study.judging import Refusal, Turn
from pairrank.study.state import OUTCOMES, Item
from pairrank.study.study import Study

_LETTERS = {"left": "A", "right": "B"}
_COOKIE = "pairrank-judge"
_COOKIE_SECONDS = 365 * 24 * 3600

_DOCUMENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; "
# Browsers' PDF viewers do not start in a sandbox. They keep a PDF's own scripts from the page by themselves.
_PDF_POLICY = _DOCUMENT_POLICY + "object-src 'self'"
_SANDBOX_POLICY = _DOCUMENT_POLICY + "img-src 'self' data:; font-src data:; sandbox"


def routes(study: Study) -> Blueprint:
    pages = Blueprint("judge", __name__)

    @pages.get("/judge/<key>")
    def page(key: str) -> str:
        turn = judging.next_turn(study, key)
        panes = [_pane(study, turn, side) for side in turn.sides]
        return render_template("judge.html", turn=turn, panes=panes, max_comment=judging.MAX_COMMENT)

    @pages.post("/judge/<key>")
    def answer(key: str) -> ResponseReturnValue:
        _answer(study, key, *(request.form.get(name, "") for name in ("assignment", "answer", "comment")))
        return redirect(url_for(".page", key=key), HTTPStatus.SEE_OTHER)

    @pages.get("/document/<assignment>/<side>/<seal>")
    def document(assignment: str, side: str, seal: str) -> Response:
        path = _path(study, judging.sealed_item(study, assignment, side, seal))
        response = send_file(path, documents.MEDIA_TYPES[path.suffix], download_name=_LETTERS[side] + path.suffix)
        response.headers["Content-Security-Policy"] = _PDF_POLICY if path.suffix == ".pdf" else _SANDBOX_POLICY
        return response

    # Only the button makes a judge: previews in mail and chat fetch a link, and would use up the cap.
    @pages.get("/open/<key>")
    def welcome(key: str) -> str:
        settings, returning = judging.invitation(study, key, request.cookies.get(_COOKIE, ""))
        return render_template("welcome.html", settings=settings, returning=returning)

    @pages.post("/open/<key>")
    def join(key: str) -> ResponseReturnValue:
        own = judging.join(study, key, request.cookies.get(_COOKIE, ""))
        response = redirect(url_for(".page", key=own), HTTPStatus.SEE_OTHER)
        path, secure = url_for(".welcome", key=key), request.is_secure
        response.set_cookie(_COOKIE, own, _COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax")
        return response

    return pages


def document_url(turn: Turn, side: str, *, whole: bool = False) -> str:
    """The address of one side's document: from the root, or with the scheme and host too."""
    seal = turn.sides[side].seal
    return url_for("judge.document", assignment=turn.assignment, side=side, seal=seal, _external=whole)


def _answer(study: Study, key: str, assignment: str, answer: str, comment: str) -> None:
    action, _, side = answer.partition("-")
    if answer in OUTCOMES:
        judging.vote(study, key, assignment, answer, comment)
    elif answer == "undo":
        judging.undo(study, key, assignment)
    elif answer == "skip":
        judging.skip(study, key, assignment, comment)
    elif action == "conflict":
        judging.skip(study, key, assignment, comment, conflict=side)
    else:
        raise Refusal(HTTPStatus.BAD_REQUEST, "The form came without an answer. Press one of its buttons.")


def _path(study: Study, item: Item) -> Path:
    try:
        return documents.stored_path(study.folder, item.file)
    except InputError as error:
        raise Refusal(HTTPStatus.NOT_FOUND, str(error)) from error


def _pane(study: Study, turn: Turn, side: str) -> dict[str, Any]:
    item = turn.sides[side].item
    pane = {"side": side, "letter": _LETTERS[side], "kept": turn.sides[side].kept}
    try:
        path = _path(study, item)
    except Refusal as refusal:
        return pane | {"kind": "missing", "text": str(refusal)}
    kind = documents.kind_of(path.suffix)
    if kind in ("text", "markdown"):
        text = path.read_text("utf-8", "replace")
        pane["text"] = documents.markdown_as_html(text) if kind == "markdown" else text
    return pane | {"kind": kind, "url": document_url(turn, side)}
