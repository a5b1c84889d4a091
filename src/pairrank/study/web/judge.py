"""The judge's page, and the documents on it."""

from http import HTTPStatus

from flask import Blueprint, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from pairrank.study import judging
from pairrank.study.judging import Refusal, Turn
from pairrank.study.state import OUTCOMES
from pairrank.study.web.panes import pane, send_document

routes = Blueprint("judge", __name__)


@routes.get("/judge/<key>")
def page(key: str) -> str:
    turn = judging.next_turn(g.study, key)
    panes = [
        pane(g.study.folder, own.item.file, side, document_url(turn, side)) | {"kept": own.kept}
        for side, own in turn.sides.items()
    ]
    return render_template("judge.html", turn=turn, panes=panes, max_comment=judging.MAX_COMMENT)


@routes.post("/judge/<key>")
def answer(key: str) -> ResponseReturnValue:
    assignment, choice, comment = (request.form.get(name, "") for name in ("assignment", "answer", "comment"))
    action, _, side = choice.partition("-")
    answers = request.form.get("answers", type=int)
    if choice in OUTCOMES:
        judging.vote(g.study, key, assignment, choice, comment, answers)
    elif choice == "undo":
        judging.undo_latest(g.study, key, assignment, answers)
    elif choice == "skip":
        judging.skip(g.study, key, assignment, comment, answers=answers)
    elif action == "conflict":
        judging.skip(g.study, key, assignment, comment, side, answers)
    else:
        raise Refusal(HTTPStatus.BAD_REQUEST, "The form came without an answer. Press one of its buttons.")
    return redirect(url_for(".page", key=key), HTTPStatus.SEE_OTHER)


@routes.get("/document/<assignment>/<side>/<seal>")
@routes.get("/document/<assignment>/<side>/<seal>/<int(max=99999):number>")
def document(assignment: str, side: str, seal: str, number: int | None = None) -> Response:
    return send_document(g.study.folder, judging.sealed_item(g.study, assignment, side, seal).file, side, number)


def document_url(turn: Turn, side: str, *, whole: bool = False) -> str:
    """The address of one side's document: from the root, or with the scheme and host too."""
    seal = turn.sides[side].seal
    return url_for("judge.document", assignment=turn.assignment, side=side, seal=seal, _external=whole)
