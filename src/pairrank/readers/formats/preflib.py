"""PrefLib's files of orders: `.soc`, `.soi`, `.toc` and `.toi`."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from pairrank.data.labels import encode
from pairrank.errors import InputError
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.readers.table import tidy
from pairrank.text import quoted

MAX_VOTERS = 10_000_000
SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_NAME = re.compile(r"ALTERNATIVE NAME (\d{1,9})")
_TIER = r"\s*(?:\d{1,9}|\{\s*(?:\d{1,9}\s*(?:,\s*\d{1,9}\s*)*)?\})\s*"
_ORDER = re.compile(rf"(\d{{1,30}})\s*:((?:{_TIER}(?:,{_TIER})*)?)")
_OLD = re.compile(rb"\s*\d+\s*[\r\n]+[01], ?[^\d\s][^\r\n]*[\r\n]+[12],")


@dataclass(frozen=True)
class Orders:
    """An entry for each item in each order, sorted by order, and how many voters gave each order."""

    items: Labels
    order: Ints
    item: Ints
    rank: Floats
    voters: Ints
    unranked: int = 0
    """How many more items the file names."""


def is_preflib(start: bytes) -> bool:
    """Whether text that starts so has PrefLib's header."""
    return bool(_OLD.match(start) or re.search(rb"^# ?(DATA TYPE|ALTERNATIVE NAME \d+):", start[:4096], re.MULTILINE))


def read_preflib(text: bytes) -> Orders:
    """The file's orders."""
    if re.match(rb"\s*\d+\s*[\r\n]+[01],", text):
        raise InputError(
            "This is PrefLib's format from before 2022, which is not read. Download the file again from preflib.org, "
            "or write each name as '# ALTERNATIVE NAME 1: Fig' and each order as '4: 1,2,3'."
        )
    facts: dict[str, str] = {}
    lines = []
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.decode().strip()
        if line.startswith("#"):
            name, _, value = line[1:].partition(":")
            facts[" ".join(name.upper().split())] = value.strip()
        elif line:
            lines.append((number, line))
    kind = facts.get("DATA TYPE", "toi").lower()
    if f".{kind}" not in SUFFIXES:
        raise InputError(f"This is PrefLib data of type {quoted(kind)}. Use a file of orders: soc, soi, toc or toi.")
    names = {int(found[1]): name or found[1] for fact, name in facts.items() if (found := _NAME.fullmatch(fact))}

    times, sizes, alternatives, ranks = [], [], [], []
    for number, line in lines:
        voters, tiers = _order(number, line, names, complete=kind.endswith("c"))
        times.append(voters)
        sizes.append(sum(map(len, tiers)))
        alternatives += [alternative for tier in tiers for alternative in tier]
        ranks += [rank for rank, tier in enumerate(tiers) for _ in tier]
    if not alternatives:
        raise InputError("The file holds no orders, so there are no votes to rank. Download it again.")
    if facts.get("NUMBER VOTERS", str(sum(times))) != str(sum(times)):
        raise InputError(
            f"The header gives {quoted(facts['NUMBER VOTERS'])} voters and the orders have {sum(times):,}. "
            "If the file is not cut short, correct its NUMBER VOTERS."
        )
    used, alternative = np.unique(alternatives, return_inverse=True)
    items, (item,) = encode("item", _labels(used.tolist(), names))
    order = np.repeat(np.arange(len(sizes)), sizes)
    return Orders(
        items, order, item[alternative], np.array(ranks, float), np.array(times), max(len(names) - len(used), 0)
    )


def _order(number: int, line: str, names: dict[int, str], complete: bool) -> tuple[int, list[list[int]]]:
    """How many voters gave this order, and its tiers of tied alternatives, best first."""
    found = _ORDER.fullmatch(line)
    if found is None:
        raise InputError(
            f"Line {number}: {quoted(line)} is not an order. Write it as PrefLib has since 2022: '2: 1,{{3,4}},2'."
        )
    tiers = [list(map(int, re.findall(r"\d+", tier))) for tier in re.findall(r"\{[^}]*\}|\d+", found[2])]
    ranked = [alternative for tier in tiers for alternative in tier]
    problem = None
    if int(found[1]) > MAX_VOTERS:
        problem = f"has more than the limit of {MAX_VOTERS:,} voters"
    elif len(set(ranked)) < len(ranked):
        problem = "ranks an alternative twice"
    elif names and not names.keys() >= set(ranked):
        problem = f"ranks alternative {min(set(ranked) - names.keys())}, which the header does not name"
    elif complete and 0 < len(ranked) < len(names):
        problem = "leaves out alternatives, in a file of complete orders"
    if problem:
        raise InputError(f"Line {number}: {quoted(line)} {problem}. Correct it, or download the file again.")
    return int(found[1]), tiers


def _labels(used: list[int], names: dict[int, str]) -> list[str]:
    """The alternatives' names. Those that share one stay apart, with their numbers added."""
    typed = tidy(pl.Series([names.get(number, str(number)) for number in used], dtype=pl.String)).to_list()
    times = Counter(typed)
    return [name if times[name] == 1 else f"{name} ({number})" for name, number in zip(typed, used, strict=True)]
