"""Who may do what. Every request passes `admit`, which goes by the first part of its route.

| Route | Needs | Reaches |
|---|---|---|
| `/app/KEY` | The app's key | Every study, and the files that were ranked |
| `/chair/KEY` | A chair's key, or the app's followed by a study's tag | That study |
| `/judge`, `/open`, `/document` | As under `pairrank study serve` | That judge's pairs |
"""

from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from flask import Response, current_app, g, request

from pairrank.app.library import Library, tag_of
from pairrank.app.uploads import MAX_UPLOAD_BYTES
from pairrank.app.web.shared import shared
from pairrank.study.judging import Refusal, same_key, unknown_link
from pairrank.study.study import Study


def admit() -> None:
    """Set `g.study`, and for the chair's and the app's pages `g.key` and `g.is_owner`; or refuse."""
    if request.url_rule is None or request.view_args is None:
        return
    library, kind = shared().library, request.url_rule.rule.split("/")[1]
    secret = request.view_args.get("key") or request.view_args.get("assignment", "")
    if kind in ("judge", "open", "document"):
        g.study = _found(library.holding(secret))
    elif kind in ("app", "chair"):
        g.study = _managed(library, secret, of_study=kind == "chair")
        # With no referrer at all, a browser would also hide that a form comes from this origin.
        g.key, g.referrer_policy = secret, "same-origin"
        g.app_key = library.key if g.is_owner else None
        if request.method not in ("GET", "HEAD") and not _is_from_own_page():
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                "That form came from another site, so nothing was changed. Use the app's own page.",
            )


def owners_key(study: Study) -> str:
    """Opens a study's pages for whoever has the app's link, even after the chair's link is replaced."""
    return f"{shared().library.key}-{tag_of(study)}"


def body_limit(library: Library, path: str) -> int | None:
    """Room for an upload, if the path has a key that may upload."""
    key = "".join(path.split("/")[2:3])
    return MAX_UPLOAD_BYTES + 1 if same_key(key.partition("-")[0], library.key) or library.knows_chair(key) else None


def fill_in_key(endpoint: str, values: dict[str, Any]) -> None:
    """A page's links carry the key with which it was opened."""
    if "key" in g and current_app.url_map.is_endpoint_expecting(endpoint, "key"):
        values.setdefault("key", g.key)


def with_referrer_policy(response: Response) -> Response:
    if "referrer_policy" in g:
        response.headers["Referrer-Policy"] = g.referrer_policy
    return response


def _managed(library: Library, key: str, of_study: bool) -> Study | None:
    own, _, tag = key.partition("-")
    g.is_owner = same_key(own if of_study else key, library.key)
    if g.is_owner:
        return _found(library.tagged(tag)) if of_study else None
    study = _found(library.holding(key) if of_study else None)
    with study.reading() as state:
        return _found(study if same_key(key, state.chair_key) else None)


def _found(study: Study | None) -> Study:
    if study is None:
        raise unknown_link()
    return study


def _is_from_own_page() -> bool:
    """Browsers send the first header over HTTPS and to loopback, and the second always. A script sends neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is None or origin.partition("://")[2] == urlsplit(request.host_url).netloc
