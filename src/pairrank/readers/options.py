"""What the user says about how to read a source."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pairrank.checks import require_choice, require_truth
from pairrank.data.comparisons import Pairing
from pairrank.errors import InputError
from pairrank.options import option
from pairrank.text import from_argument, printable, quoted

SHAPES = ("pairs", "sides", "matrix", "results", "rankings", "ratings")
PAIRINGS: dict[str, Pairing] = {"adaptive": "adaptive", "fixed": "fixed", "random": "fixed"}
"""The words for a pairing, and what each means."""
FILE_COLUMN = "(file)"
"""The column that `item_from_file` adds."""

_OUTCOMES = ("left_wins", "right_wins", "tie")
_SINGLE = ("unranked", "shape", "sheet", "encoding", "separator", "date_format")
_REPEATABLE = ("item", "ignore", "missing", "lower_is_better", "covariate")


@dataclass(frozen=True)
class Options:
    """The keywords of `read`. Any keyword that is no field here names the column of the role that it is called."""

    columns: dict[str, str] = field(default_factory=dict)
    """The column named for each role. An empty name says that no column has that role."""
    outcomes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values given for `left_wins`, `right_wins` and `tie`."""
    item: tuple[str, ...] = ()
    """The columns that make an item's label. Of several, `columns` has the name that they go by once joined."""
    cluster: tuple[str, ...] = ()
    """The columns of the units whose votes depend on each other. `columns` has the first."""
    pairing: Pairing | None = None
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    lower_is_better: tuple[str, ...] = ()
    covariate: tuple[str, ...] = ()
    relative: tuple[tuple[str, ...], ...] = ()
    style_control: bool = False
    by: str | None = None
    finds_time: bool = False
    """Whether a plainly named column of dates is taken as the time."""
    date_format: str | None = None
    unranked: str | None = None
    shape: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None

    @staticmethod
    def of(**keywords: Any) -> "Options":
        """The options among these keywords that were given."""
        require_truth("item_from_file", from_file := keywords.pop("item_from_file", False))
        where = _conditions(keywords.pop("where", None))
        require_truth("style_control", style_control := keywords.pop("style_control", False))
        relative = _column_pairs(keywords.pop("relative", None))
        if len(by := _texts(keywords.pop("by", None))) > 1:
            raise InputError(f"{option('by')} takes one column. Join the columns into one, or choose between them.")
        pairing = _pairing(keywords.pop("pairing", None))
        cluster = _texts(keywords.get("cluster"))
        if "" in cluster and len(cluster) > 1:
            raise InputError(
                f"{option('cluster', '')} says that the votes are independent, so it goes with no other "
                f"{option('cluster')}. Leave one out."
            )
        keywords["cluster"] = cluster[0] if cluster else None
        finds_time = isinstance(keywords.get("time"), bool) and keywords.pop("time")
        lists = {name: _texts(keywords.pop(name, None)) for name in _REPEATABLE}
        lists["item"] += (FILE_COLUMN,) * bool(from_file)
        outcomes = {name: values for name in _OUTCOMES if (values := _texts(keywords.pop(name, None)))}
        columns = {name: from_argument(str(value)) for name, value in keywords.items() if value is not None}
        if lists["item"]:
            columns["item"] = " + ".join(lists["item"])
        single = {name: columns.pop(name, None) for name in _SINGLE}
        for name, choices in (("shape", SHAPES), ("unranked", ("ignore", "last"))):
            if single[name] is not None:
                require_choice(name, single[name], choices)
        single["separator"] = _separator(single["separator"])
        fields: dict[str, Any] = lists | single | {"by": "".join(by) or None, "style_control": bool(style_control)}
        fields |= {"cluster": tuple(filter(None, cluster)), "pairing": pairing}
        return Options(columns, outcomes, where=where, relative=relative, finds_time=finds_time, **fields)

    @property
    def covariate_columns(self) -> list[str]:
        """The columns that `covariate` and `relative` name."""
        return [*self.covariate, *(name for pair in self.relative for name in pair)]

    @property
    def carried(self) -> list[str]:
        """The columns that are read beside those of the shape's roles."""
        return self.covariate_columns + ([self.by] if self.by else []) + list(self.cluster[1:])

    @property
    def independent(self) -> bool:
        """Whether the votes were declared independent."""
        return self.columns.get("cluster") == ""

    @property
    def named(self) -> dict[str, str]:
        """The roles that were given a column."""
        return {role: name for role, name in self.columns.items() if name}


def setting(name: str, *values: object) -> str:
    """Stands in a message for the option set to these cells or column names, in a form that can be copied."""
    return " ".join(option(name, printable(value).strip() or " " * bool(value)) for value in values)


def _texts(given: object) -> tuple[str, ...]:
    """The values of an option that may be repeated, given alone or in a list."""
    values = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return tuple(from_argument(str(value)) for value in values if value is not None)


def _pairing(given: object) -> Pairing | None:
    if len(words := _texts(given)) > 1:
        raise InputError(f"{option('pairing')} takes one value. If any pairs were chosen adaptively, give 'adaptive'.")
    if not words:
        return None
    require_choice("pairing", words[0], PAIRINGS)
    return PAIRINGS[words[0]]


def _column_pairs(given: object) -> tuple[tuple[str, ...], ...]:
    """The pairs of columns of `relative`, which may be one pair alone."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    if given is None or not values:
        return ()
    pairs = tuple(map(_texts, [values] if all(isinstance(value, str) for value in values) else values))
    if any(len(set(pair)) != 2 or len(pair) != 2 for pair in pairs):
        raise InputError(f"{option('relative')} takes two different columns. Name the left's, and then the right's.")
    return pairs


def _conditions(where: object) -> dict[str, tuple[str, ...]]:
    if isinstance(where, Mapping):
        return {str(column): _texts(values) or ("",) for column, values in where.items()}
    conditions: dict[str, tuple[str, ...]] = {}
    for condition in _texts(where):
        column, sign, value = condition.partition("=")
        if not sign:
            raise InputError(f"{quoted(condition)} is no condition. Write it like {option('where', 'turn=1')}.")
        conditions[column.strip()] = (*conditions.get(column.strip(), ()), value)
    return conditions


def _separator(given: str | None) -> str | None:
    separator = "\t" if given in ("\\t", "tab") else given
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError(
            f"{quoted(separator)} cannot separate cells. Give {option('separator')} one ASCII character, or 'tab'."
        )
    return separator
