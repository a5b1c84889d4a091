"""The app's Flask application, and serving it."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, Flask

from pairrank.app.fields import worded
from pairrank.app.library import Library
from pairrank.app.uploads import MAX_UPLOAD_BYTES
from pairrank.app.web import access, actions, downloads, files, home, running, wizard
from pairrank.app.web.shared import Shared, notices
from pairrank.study.web.app import create_app_with
from pairrank.study.web.server import Listener, start_log


def create_application(library: Library) -> Flask:
    """The pages of every study in the library, and those on which studies are made and run."""
    app = create_app_with(access.admit)
    app.extensions["pairrank"] = Shared(library)
    app.config["DASHBOARD"] = "overview.html"
    app.jinja_env.filters["worded"] = worded
    app.jinja_env.globals.update(notices=notices, mine=access.MINE, max_upload=MAX_UPLOAD_BYTES)
    app.url_defaults(access.fill_in_key)
    app.after_request(access.with_headers)
    app.register_blueprint(Blueprint("assets", __name__, "static", "/assets", "templates"))
    for routes in (home.routes, running.routes, actions.routes, downloads.routes, files.routes):
        app.register_blueprint(routes)
    app.register_blueprint(wizard.routes, name="new", url_prefix="/app/<key>/new")
    app.register_blueprint(wizard.routes, name="add", url_prefix="/chair/<key>/add")
    return app


def serve(library: Library, host: str, port: int, ready: Callable[[str, str], None]) -> None:
    """Serve until interrupted. `ready` gets the app's link, and an address that leads to it once."""
    start_log()
    app = create_application(library)
    shared: Shared = app.extensions["pairrank"]
    listen = partial(Listener, app, body_limit=partial(access.body_limit, library))
    listener, address = shared.network.start(listen, host, port), shared.network.own_address
    library.remove_leftovers()  # Only now, when it is clear that no other app has the port.
    ready(f"{address}/app/{library.key}", f"{address}/start/{shared.new_ticket()}")
    listener.run()
