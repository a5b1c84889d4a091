"""Options in messages. A message holds an option's name, and whoever shows it spells it as their user types it."""

import json
import math
import re
import shlex
from collections.abc import Callable

Value = str | float | None
Spelling = Callable[[str, Value], str]

# `text.printable` spells out these control characters, so no label in a message can pass for an option.
_MARKED = re.compile("\x02(.*?)\x03")


def option(name: str, value: Value = None) -> str:
    """Stands in a message for the option with this Python keyword, alone or set to a value."""
    return f"\x02{json.dumps([name, value])}\x03"


def spelled(template: str, spelling: Spelling) -> str:
    """The message, with each option in it spelled out."""
    return _MARKED.sub(lambda found: spelling(*json.loads(found[1])), template)


def runs_of_options(template: str) -> list[str | list[tuple[str, Value]]]:
    """The message in parts: its words, and between them the names and values of options that stand side by side."""
    parts = re.split("(\x02[^\x03]*\x03(?: \x02[^\x03]*\x03)*)", template)
    return [[tuple(json.loads(one)) for one in _MARKED.findall(part)] or part for part in parts if part]


def keyword(name: str, value: Value = None) -> str:
    """`judge=`, `shape="ratings"` or `side_bias=True`."""
    if isinstance(value, str):
        return f"{name}={json.dumps(value, ensure_ascii=False)}"
    return f"{name}={'' if value is None else 'math.inf' if value == math.inf else value}"


def flag(name: str, value: Value = None) -> str:
    """`--judge`, `--shape ratings` or `--side-bias`."""
    word = ("--no-" if value is False else "--") + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return word
    return f"{word} {value if re.fullmatch(r'[-+=.|a-zA-Z0-9_]+', str(value)) else _in_quotes(str(value))}"


def _in_quotes(text: str) -> str:
    return shlex.quote(text) if text else '""'
