"""The report: one page that needs no other file, no network and no script."""

import base64
import hashlib
import io
import os
import re
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
import polars as pl
from matplotlib.figure import Figure

from pairrank import __version__
from pairrank.assess.intervals.intervals import CONFIDENCE, intervals
from pairrank.assess.judges import wording
from pairrank.assess.judges.panel import Panel, judges
from pairrank.checks import require_path, require_truth
from pairrank.data.columns import columns_of
from pairrank.data.comparisons import Comparisons, merged
from pairrank.data.sources import Votes
from pairrank.errors import InputError, RankingWarning
from pairrank.files import write_atomically
from pairrank.methods import DEFAULT, as_method
from pairrank.methods.base import Method
from pairrank.progress import announce
from pairrank.readers import as_votes
from pairrank.report import plots
from pairrank.report.verdict import cautions, verdict
from pairrank.results.display import covariate_columns, differing_lines, readable_columns, statistic_columns
from pairrank.results.ranking import Ranking
from pairrank.text import counted, printable, quoted

MOST_JUDGES = 5_000
"""Rows in the judges' table, flagged judges first and then the busiest."""
_OPEN_ROWS = 60

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("pairrank.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# Matplotlib's settings and fonts are shared by all threads.
_DRAWING = threading.Lock()


def write_report(
    votes: Votes,
    path: str | os.PathLike[str],
    method: str | Method = DEFAULT,
    *,
    top: int | None = None,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    anonymous: bool = False,
    title: str | None = None,
) -> None:
    """Write one self-contained HTML page: the verdict, the ranking with intervals, the judges and the warnings.

    Args:
        votes: As for `rank`.
        path: The file to write, or to replace.
        method: As for `intervals`, and so are `top`, `confidence` and `seed`.
        anonymous: Number the judges instead of naming them.
        title: The page's heading.

    Returns:
        Nothing. The file is written whole or not at all.

    Raises:
        InputError: As for `intervals`; or the path cannot be written, or holds the votes.

    Example:
        >>> pairrank.write_report("examples/committee.csv", "report.html", top=4)
    """
    require_path(path)
    require_truth("anonymous", anonymous)
    comparisons, checksum = as_votes(votes), None
    if isinstance(votes, str | os.PathLike) and Path(votes).is_file():
        if Path(path).exists() and Path(path).samefile(votes):
            raise InputError(f"{quoted(path)} is the input, and would be overwritten. Give another path.")
        with Path(votes).open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    options: dict[str, Any] = {"top": top, "confidence": confidence, "seed": seed, "anonymous": anonymous}
    write_atomically(path, render_report(comparisons, method, **options, title=title, checksum=checksum))


def render_report(
    votes: Comparisons,
    method: str | Method = DEFAULT,
    *,
    top: int | None = None,
    confidence: float = CONFIDENCE,
    seed: int = 0,
    anonymous: bool = False,
    title: str | None = None,
    command: str | None = None,
    checksum: str | None = None,
) -> str:
    """The page. `command` is what reproduces it, and `checksum` the input file's."""
    method = as_method(method)
    ranking = intervals(votes, method, top=top, confidence=confidence, seed=seed)
    panel = judges(votes.with_warnings(), seed=seed) if votes.judges is not None and len(votes.judges) > 1 else None
    panel = panel.numbered() if panel and anonymous else panel
    found = ranking.warnings + (panel.warnings if panel else ())
    announce("Drawing the report")
    call = f"pairrank.write_report(votes, path, pairrank.{method!r}, {top=}, {confidence=}, {seed=}, {anonymous=})"
    return _PAGES.get_template("report.html").render(
        title=printable(title or "Ranking report"),
        ranking=ranking,
        size=[counted(len(ranking), "item"), counted(len(votes), "vote")]
        + ([] if votes.judges is None else [counted(len(votes.judges), "judge")]),
        level=f"{100 * confidence:g}%",
        verdict=verdict(ranking),
        cautions=cautions(ranking, panel),
        **_ranking_table(ranking),
        statistics=list(statistic_columns(ranking)),
        covariates=covariate_columns(ranking) if ranking.covariates else None,
        categories=_category_columns(ranking) if ranking.by else None,
        differing=differing_lines(ranking),
        head_to_head=_picture(lambda: plots.head_to_head(ranking, votes)),
        banded=len(ranking) > plots.NAMED,
        panel=panel and _panel_parts(ranking, votes, panel),
        warnings=[(_without_names(warning) if anonymous else warning).to_dict() for warning in found],
        command=printable(command or call),
        version=__version__,
        checksum=checksum or _votes_checksum(votes),
        checksum_of="input" if checksum else "votes as counted",
    )


def _ranking_table(ranking: Ranking) -> dict[str, Any]:
    assert ranking.score_low is not None
    assert ranking.score_high is not None
    start, end = ranking.score_low.min(), ranking.score_high.max()
    marks = (
        100 * (np.stack([ranking.score_low, ranking.scores, ranking.score_high], axis=1) - start) / (end - start or 1)
    )
    columns = readable_columns(ranking)
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    shown = max(_OPEN_ROWS, 2 * (ranking.top or 0))
    return {
        "rows": list(zip(rows, marks.round(1).tolist(), strict=True)),
        "open_rows": shown if len(rows) > shown + 20 else len(rows),
    }


def _category_columns(ranking: Ranking) -> dict[str, list[str]]:
    """Each item's rank in each category, with its interval."""
    columns = {"Item": [printable(item) for item in ranking]}
    for category, own in ranking.by.items():
        spans = zip(own, own.ranks, np.asarray(own.rank_low), np.asarray(own.rank_high), strict=True)
        cells = {item: f"{rank} ({low} to {high})" for item, rank, low, high in spans}
        columns[f"In {printable(category)}"] = [cells.get(item, "") for item in ranking]
    return columns


def _panel_parts(ranking: Ranking, votes: Comparisons, panel: Panel) -> dict[str, Any]:
    table = panel.to_frame().sort(pl.col("flags").list.len() == 0, -pl.col("votes"), maintain_order=True)
    return {
        "summary": wording.panel_summary(panel),
        "map": _picture(lambda: plots.judges_map(ranking, votes, panel)),
        "tastes": bool(panel.tastes.judge_factors.size),
        "banded": len(table) > plots.NAMED,
        "camps": wording.camp_columns(panel, 10) if panel.camps > 1 else None,
        "dividing": wording.dividing_columns(panel) if panel.dividing_items else None,
        "judges": wording.judge_columns(table.head(MOST_JUDGES), panel.camps),
        "open_rows": len(table) if len(table) <= 50 else 25,
        "unlisted": max(len(table) - MOST_JUDGES, 0),
    }


def _without_names(warning: RankingWarning) -> RankingWarning:
    if "judge" not in warning.message.lower() and warning.code != "skipped-rows":
        return warning
    return RankingWarning(warning.code, re.sub(r"(?<!\w)'.*'", "(names hidden)", warning.template, flags=re.DOTALL))


def _picture(draw: Callable[[], Figure]) -> dict[str, Any]:
    """The figure as SVG whose labels are text, so that the reader's own fonts draw any script."""
    picture = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "pairrank", "svg.image_inline": True, "text.usetex": False}
    with _DRAWING, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = draw()
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    address = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return {"address": address, "width": round(96 * figure.get_figwidth())}


def _votes_checksum(votes: Comparisons) -> str:
    votes = merged(votes)
    digest = hashlib.sha256(repr(votes.items.tolist()).encode())
    for column in columns_of(votes).values():
        digest.update(column.astype(f"<{column.dtype.kind}8").tobytes())
    return digest.hexdigest()
