"""The app's first page: its studies, drafts and ranked files."""

from http import HTTPStatus
from typing import Any

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from pairrank.app.uploads import files_in
from pairrank.app.web import files, wizard
from pairrank.app.web.access import chair_key
from pairrank.app.web.shared import go_to, received, said, shared
from pairrank.errors import InputError
from pairrank.study import chair, demo, summary
from pairrank.study.inputs import Additions
from pairrank.study.judging import Refusal
from pairrank.study.progress import progress
from pairrank.study.state import Settings
from pairrank.study.study import Study
from pairrank.study.web.work import working

routes = Blueprint("front", __name__)


@routes.get("/start/<ticket>")
def start(ticket: str) -> ResponseReturnValue:
    try:
        shared().tickets.remove(ticket)
    except KeyError:
        message = "This address opens the app only once. Use the link in the window in which the app runs."
        raise Refusal(HTTPStatus.NOT_FOUND, message) from None
    return redirect(url_for(".page", key=shared().library.key), HTTPStatus.SEE_OTHER)


@routes.get("/app/<key>")
def page(key: str, errors: dict[str, str] | None = None) -> str:
    library = shared().library
    ranked = {folder.name: files_in(folder / "files") for folder in sorted(files.home().glob("*/"))}
    return render_template(
        "front.html",
        studies=sorted((_row(entry.study) for entry in library.scan()), key=lambda row: (row["closed"], row["title"])),
        library=library,
        drafts=wizard.unfinished(None),
        ranked={name: [path.name for path in paths] for name, paths in ranked.items() if paths},
        errors=errors or {},
    )


@routes.post("/app/<key>/sample")
def sample(key: str) -> ResponseReturnValue:
    library = shared().library
    with working(), shared().changing:
        if (study := _sample()) is None:
            try:
                start = Additions(items=demo.documents(), judges=demo.JUDGES)
                chair.create(library.free_folder("sample"), Settings(**demo.SETTINGS), start)
            except InputError as error:
                return page(key, {"sample": error.template}), HTTPStatus.UNPROCESSABLE_ENTITY
            study = _sample()
    assert study is not None
    told = said("This study is made up, for you to try. Open a judge's page, cast some votes, and see the overview.")
    return go_to("running.judges", told, key=chair_key(study))


@routes.post("/app/<key>/restore")
def restore(key: str) -> ResponseReturnValue:
    try:
        with working(), received() as (_, arrived), shared().changing:
            if len(backups := files_in(arrived / "backup")) != 1:
                raise InputError("Choose one backup: the zip file from a study's page Finish.")
            study, done, warnings = shared().library.restore(backups[0])
    except InputError as error:
        return page(key, {"backup": error.template}), HTTPStatus.UNPROCESSABLE_ENTITY
    return go_to("chair.dashboard", said(done, warnings), key=chair_key(study))


def _sample() -> Study | None:
    studies = (entry.study for entry in shared().library.scan())
    return next((study for study in studies if study.last_read.settings.title == demo.SETTINGS["title"]), None)


def _row(study: Study) -> dict[str, Any]:
    row = {"key": chair_key(study), "folder": study.folder.name}
    try:
        with study.reading() as state:
            now = progress(state)
    except InputError as error:
        return row | {"title": study.folder.name, "closed": True, "headline": str(error)}
    return row | {"title": now["title"], "closed": now["closed"], "headline": summary.headline(now)}
