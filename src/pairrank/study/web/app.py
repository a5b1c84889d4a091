"""The Flask application: its routes, the headers of every answer, and the form of every refusal."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from flask import Flask, Response, g, jsonify, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.middleware.proxy_fix import ProxyFix

from pairrank.errors import InputError
from pairrank.study.judging import PART_NAMES, Refusal, unknown_link
from pairrank.study.study import Study
from pairrank.study.web import chair, judge, scripts, visitors
from pairrank.text import counted

# A form can hold three comments of the greatest length, with nine bytes for each character.
MAX_REQUEST_BYTES = 288 * 1024

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-src 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": PAGE_POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}

_log = logging.getLogger(__name__)


def create_app(study: Study) -> Flask:
    """The application that serves one study."""
    return create_app_with(lambda: setattr(g, "study", study))


def create_app_with(find_study: Callable[[], ResponseReturnValue | None]) -> Flask:
    """An application in which this function, ahead of each request, sets `g.study` or refuses."""
    app = Flask(__name__)
    app.config["DASHBOARD"] = "chair.html"
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.url_map.strict_slashes = False
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters["counted"] = counted
    # These headers only shape the addresses in the answer to whoever sent them, so any proxy may set them.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1, x_prefix=1)  # type: ignore[method-assign]
    app.before_request(find_study)
    for routes in (judge.routes, visitors.routes, scripts.routes, chair.routes):
        app.register_blueprint(routes)
    app.add_url_rule("/", "home", lambda: render_template("home.html"))
    app.after_request(_with_headers)
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(InputError, _unavailable)
    app.register_error_handler(HTTPException, _not_understood)
    return app


def _with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if not (request.endpoint or "").endswith("static"):
        response.headers["Cache-Control"] = "no-store"
    return response


def _refused(refusal: Refusal) -> Response:
    """A page for a browser, and JSON for anything else."""
    if request.blueprint == "scripts" or "text/html" not in request.headers.get("Accept", ""):
        return make_response(jsonify(error=str(refusal)), refusal.status)
    key = (request.view_args or {}).get("key") if request.endpoint == "judge.answer" else None
    readable = key and refusal.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    page = render_template(
        "refusal.html",
        message=str(refusal),
        is_undo=bool(readable) and request.form.get("answer") == "undo",
        key=key,
        typed=request.form if readable else {},
        part_names=PART_NAMES,
        can_retry=refusal.status >= HTTPStatus.INTERNAL_SERVER_ERROR,
    )
    return make_response(page, refusal.status)


def _unavailable(error: InputError) -> Response:
    """The record cannot be used. The cause may name paths and items, so it goes to the log alone."""
    _log.error("%s", error)
    message = (
        "The server cannot use the study's record, perhaps because its disk is full, so nothing was saved "
        "just now. Earlier votes are safe. Tell the chair, and try again later."
    )
    return _refused(Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message))


def _not_understood(error: HTTPException) -> Response:
    status = HTTPStatus(error.code or HTTPStatus.INTERNAL_SERVER_ERROR)
    reasons = {
        HTTPStatus.NOT_FOUND: str(unknown_link()),
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE: (
            f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes. Shorten the comments."
        ),
    }
    response = _refused(Refusal(status, reasons.get(status, str(error.description))))
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response
