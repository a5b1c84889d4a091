"""The headings of surveys and ballots: what the tool adds, which question a column is part of, and which place."""

import re
from collections.abc import Collection, Mapping

from pairrank.errors import InputError
from pairrank.readers.cells import ORDINALS
from pairrank.readers.detect.names import key, words_of
from pairrank.readers.options import setting
from pairrank.text import listed

_METADATA = (
    "collectorid responseid responsetype startdate enddate recordeddate starttime completiontime durationinseconds "
    "ipaddress locationlatitude locationlongitude distributionchannel userlanguage externalreference customdata1 "
    "recipientfirstname recipientlastname recipientemail qrecaptchascore"
)
_METADATA_IN_SURVEYS = "id status progress finished duration firstname lastname"
_ORDINAL = rf"(\d+(?:st|nd|rd|th)|{'|'.join(ORDINALS)})"
_PLACE = re.compile(
    rf"(rank|choice|place|pref|preference)?(\d+|{'|'.join(ORDINALS)})(st|nd|rd|th)?(choice|place|preference)?"
)
_PLACE_IN_TITLE = re.compile(
    rf"(?<![a-z\d])({_ORDINAL}[ _](choice|place|preference)"
    rf"|(rank|choice|place|preference)[ _#]*\d+|(?<=\[)({_ORDINAL}|\d+)(?=\]))(?![a-z\d])",
    re.IGNORECASE,
)


def metadata_columns(columns: list[str]) -> set[str]:
    """The columns in which a survey tool records who answered, when and how."""
    found = {name for name in columns if key(name) in _METADATA.split()}
    return found | {name for name in columns if key(name) in _METADATA_IN_SURVEYS.split()} if found else found


def is_identifier(name: str) -> bool:
    """Whether the name is one such as `Batch ID`."""
    return name.strip()[-2:].lower() == "id" and words_of(name)[1:][-1:] == ["id"]


def one_question(body: list[str], captions: Mapping[str, str]) -> dict[str, str]:
    """The item of each column of the only question that has several, as in `Q4_1` or `Venues [Barn]`; or nothing."""
    form = r"(.+ \[).+\]|(.+_)\d+|(.+? - ).+" if captions else r"(.* \[).+\]|(Q[\d.]+_)\d+"
    groups: dict[str, list[str]] = {}
    for name in body:
        if found := re.fullmatch(form, name.strip(), re.DOTALL):
            groups.setdefault(next(filter(None, found.groups())), []).append(name)
    columns = only_group({f"{start}*": names for start, names in groups.items() if len(names) > 1})
    texts = [captions.get(name, name).strip() for name in columns]
    starts = [text[: found.end()] for text in texts[:1] for found in re.finditer(r" - | \[", text)]
    title = max((start for start in starts if all(text.startswith(start) for text in texts)), key=len, default="")
    items = [text.removeprefix(title).removesuffix("]" * title.endswith("[")) for text in texts]
    return dict(zip(columns, items if len(set(items)) == len(items) else columns, strict=True))


def only_group(groups: Mapping[str, Collection[str]]) -> list[str]:
    """The columns of the only question, or none. Each key is a pattern that fits its question's columns."""
    if len(groups) > 1:
        others = list(groups)[1:]
        raise InputError(
            f"The sheet holds several questions, in the columns {listed(groups, 10)}. Rank one at a time, leaving out "
            f"the others: for the first, give {setting('ignore', *others)}."
        )
    return [name for names in groups.values() for name in names]


def place_of(name: str) -> tuple[int, bool, str] | None:
    """The place that a heading such as `Venue [2nd choice]` stands for, whether it is more than a bare number, and
    a pattern that fits the other places of its question.
    """
    within = None if _PLACE.fullmatch(key(name)) else _PLACE_IN_TITLE.search(name)
    found = _PLACE.fullmatch(key(name if within is None else within[0]))
    if found is None:
        return None
    number = int(found[2]) if found[2].isdigit() else ORDINALS.index(found[2]) + 1
    if within is None:
        return number, not found[0].isdigit(), ""
    return number, False, f"{name[: within.start()]}*{name[within.end() :]}".strip()
