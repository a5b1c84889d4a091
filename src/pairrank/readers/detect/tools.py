"""The layouts in which evaluation tools write their judgments and samples."""

import re
from pathlib import Path

from pairrank.readers.detect.names import ROLES, Header

ARENA_HARD_GAMES = ("games.0.score", "games.1.score")
"""Arena-Hard shows the baseline as A in the first game, and as B in the second."""
MT_BENCH_GAMES = ("g1_winner", "g2_winner")
"""MT-Bench shows `model_1` first in the first game, and `model_2` in the second. Both name the winner's column."""


def is_lm_eval(names: list[str]) -> bool:
    """Whether these are the columns of lm-evaluation-harness's samples, which do not name their model."""
    is_sample = "doc_id" in names and any(name in names for name in ("filter", "doc_hash", "filtered_resps"))
    return is_sample and not Header(names).all_of(ROLES["item"])


def lm_eval_task(file: Path) -> str | None:
    """The task in the name that lm-evaluation-harness gives a file of samples."""
    found = re.match(r"samples_(.+)_\d{4}-\d\d-\d\dT", file.name)
    return found[1] if found else None
