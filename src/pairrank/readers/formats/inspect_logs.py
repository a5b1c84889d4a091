"""The JSON log of an evaluation by Inspect, which holds one model's answers on one task."""

from typing import Any

from pairrank.errors import InputError
from pairrank.readers.formats.nested import field_of_cell

# Correct, incorrect, partly correct and no answer, at the values that Inspect's own accuracy gives them.
_VALUES = {"C": "1", "I": "0", "P": "0.5", "N": "0"}


def is_inspect_log(whole: dict[str, Any]) -> bool:
    """Whether a file's only JSON object is such a log."""
    return all(isinstance(field_of_cell(whole, ["eval", name]), str) for name in ("model", "task"))


def inspect_records(log: dict[str, Any]) -> list[dict[str, Any]]:
    """A record for each sample. Its `score` is the first scorer's; with several, each also has its own column."""
    samples = log.get("samples")
    if not isinstance(samples, list) or not samples or not all(isinstance(sample, dict) for sample in samples):
        raise InputError("The Inspect log holds no samples. Use the log of a run that ended, and that logged them.")
    scores = [_scores(sample.get("scores")) for sample in samples]
    scorers = list(dict.fromkeys(name for own in scores for name in own))
    shared = {"model": log["eval"]["model"], "benchmark": log["eval"]["task"]}
    return [
        (own if len(scorers) > 1 else {})
        | shared
        | {"question": sample.get("id"), "trial": sample.get("epoch", "1"), "metadata": sample.get("metadata")}
        | {"score": own.get(scorers[0]) if scorers else None}
        for sample, own in zip(samples, scores, strict=True)
    ]


def _scores(scores: object) -> dict[str, Any]:
    found = {}
    for scorer, score in scores.items() if isinstance(scores, dict) else ():
        value = field_of_cell(score, ["value"])
        for name, part in value.items() if isinstance(value, dict) else [("", value)]:
            number = str(int(part)) if isinstance(part, bool) else _VALUES.get(str(part), part)
            found[f"{scorer} {name}".strip()] = number
    return found
