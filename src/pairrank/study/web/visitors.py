"""The open link's page, and the cookie that remembers a visitor."""

import re
from http import HTTPStatus

from flask import Blueprint, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from pairrank.study import visitors
from pairrank.study.study import KEY_PATTERN, new_key

_COOKIE = "pairrank-judge"
"""Begins the name of each study's cookie. The first release called them all this, and kept each to one link."""
_COOKIE_SECONDS = 365 * 24 * 3600

routes = Blueprint("visitors", __name__, url_prefix="/open/<key>")


# Only the button makes a judge: previews in mail and chat fetch a link, and would use up the cap.
@routes.get("")
def welcome(key: str) -> Response:
    tickets = _tickets()
    invitation = visitors.invitation(g.study, key, tickets)
    ticket = invitation.own_key or tickets[0]
    return _remembering(make_response(render_template("welcome.html", invitation=invitation, ticket=ticket)), ticket)


@routes.post("")
def join(key: str) -> Response:
    own_key = visitors.join(g.study, key, _tickets())
    return _remembering(redirect(url_for("judge.page", key=own_key), HTTPStatus.SEE_OTHER), own_key)


def _tickets() -> list[str]:
    """What the browser brings, or a new ticket. The form has one too, for a browser that keeps no cookies."""
    brought = (request.cookies.get(_cookie_name()), request.cookies.get(_COOKIE), request.form.get("ticket"))
    return [ticket for ticket in brought if ticket and re.fullmatch(KEY_PATTERN, ticket)] or [new_key()]


def _remembering(response: Response, ticket: str) -> Response:
    path, secure = f"{request.script_root}/open/", request.is_secure
    response.set_cookie(
        _cookie_name(), ticket, _COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def _cookie_name() -> str:
    return f"{_COOKIE}-{visitors.study_tag(g.study)}"
