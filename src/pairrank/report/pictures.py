"""A figure as a picture within the page."""

import base64
import io
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

# Matplotlib's settings and fonts are shared by all threads.
_DRAWING = threading.Lock()


class Picture(NamedTuple):
    """A `data:` address, and the picture's natural width in pixels."""

    address: str
    width: int


def picture(draw: Callable[[], Figure]) -> Picture:
    """The figure as SVG whose labels are text, so that the reader's own fonts draw any script."""
    content = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "pairrank", "svg.image_inline": True, "text.usetex": False}
    with _DRAWING, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = draw()
        figure.savefig(content, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    address = "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
    return Picture(address, round(96 * figure.get_figwidth()))
