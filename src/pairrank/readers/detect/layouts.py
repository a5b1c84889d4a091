"""From a header and the options to a shape, and the column that has each role in it."""

from dataclasses import dataclass

from pairrank.errors import InputError
from pairrank.options import option
from pairrank.readers.detect import names
from pairrank.readers.detect.names import ROLES, Header, key
from pairrank.readers.options import Options
from pairrank.text import quoted

_GOALS = "goals score points runs goal pts"
_WINS = "wins win won count votes winner"
_ROLES_OF_SHAPES = {
    "winner and loser": "winner loser",
    "two sides and an outcome": "left right winner",
    "two sides and their goals": "left right left_score right_score",
    "two sides and their wins": "left right left_count right_count",
    "benchmark results": "item question value",
    "ranks or ratings": "judge item value shape",
}


@dataclass(frozen=True)
class Layout:
    """How a table with a row for each vote, answer, rank or rating is read."""

    shape: str
    columns: dict[str, str]
    """The column that has each role."""
    assumed: bool = False
    """Whether nothing but a default says that the values are ratings and not ranks."""


class _Search:
    """Gives each role the column that the user named, or else a recognised one that is still free."""

    def __init__(self, free: Header, given: dict[str, str], options: Options) -> None:
        self.given = given
        self.shape = options.shape
        self.refused = options.columns.keys() - given.keys()
        self.found: dict[str, str] = {}
        self.free = free

    def one(self, role: str, keys: list[str] | None = None) -> bool:
        if role in self.given:
            self.found[role] = self.given[role]
        elif role not in self.refused:
            name = self.free.first(ROLES.get(role, []) if keys is None else keys)
            if name is not None and name not in self.found.values():
                self.found[role] = name
        return role in self.found

    def two(self, first: str, second: str, keys: list[tuple[str, str]]) -> bool:
        if first in self.given or second in self.given:
            return self.one(first, [pair[0] for pair in keys]) and self.one(second, [pair[1] for pair in keys])
        pair = None if {first, second} & self.refused else self.free.pair(keys)
        self.found.update(zip((first, second), pair or (), strict=False))
        return pair is not None

    def any_of(self, *roles: str) -> None:
        for role in roles:
            self.one(role)


def _sides(search: _Search) -> Layout | None:
    if not search.two("left", "right", names.sides()):
        return None
    left, right = search.found["left"], search.found["right"]
    goals = names.beside_sides(left, right, _GOALS)
    if names.markers(left, right) == ("home", "away"):
        goals += [("fthg", "ftag"), ("hg", "ag")]
    numbers = {"score": goals, "count": names.beside_sides(left, right, _WINS)}
    asked = [kind for kind in numbers if {f"left_{kind}", f"right_{kind}"} & search.given.keys()]
    if asked or not search.one("winner", ROLES["outcome"]):
        if any(search.two(f"left_{kind}", f"right_{kind}", numbers[kind]) for kind in asked or numbers):
            search.one("ties" if "left_count" in search.found else "count")
        elif asked or not search.one("winner", _verdicts(left, right)):
            return None
    if "winner" in search.found:
        search.one("count")
    search.any_of("judge", "cluster", "valid", "seconds")
    return Layout("sides", search.found)


def _verdicts(left: str, right: str) -> list[str]:
    first, second = names.markers(left, right) or (key(left), key(right))
    return names.says_who_won(left, first) + names.says_who_won(right, second)


def _pairs(search: _Search) -> Layout | None:
    if not search.two("winner", "loser", names.WINNER_AND_LOSER):
        return None
    search.one("count", [*ROLES["count"], "wins"])
    search.any_of("judge", "cluster", "ties", "valid", "seconds")
    return Layout("pairs", search.found)


def _results(search: _Search) -> Layout | None:
    if not (search.one("item", ROLES["model"] + ROLES["item"]) and search.one("question")):
        return None
    if not search.one("value", ROLES["correct"]):
        judged = search.shape is None and search.free.first(ROLES["judge"]) is not None
        if judged or not search.one("value", ["score", "result", "accuracy", "value"]):
            return None
    if search.shape is None and key(search.found["value"]) in ROLES["rank"] + ["rating"]:
        return None
    search.any_of("trial", "benchmark")
    if search.given.get("cluster") == search.found["question"]:  # As results always are.
        search.one("cluster")
    return Layout("results", search.found)


def _orders(search: _Search) -> Layout | None:
    judged = search.one("judge")
    if not (search.one("question", ROLES["contest"]) or judged):
        return None
    known = {"rankings": ROLES["rank"], "ratings": ROLES["rating"]}
    wanted = [*known[search.shape], "value"] if search.shape else ROLES["rank"] + ROLES["rating"]
    if key(search.found.get("question", "")) == "ranking" and not search.free.first(set(wanted) - {"ranking"}):
        del search.found["question"]
    if not search.one("value", wanted) or len(search.found) < 2:
        return None
    search.one("cluster")
    if not search.one("item"):
        others = [name for name in search.free.names if name not in search.found.values() and _is_named(name)]
        if len(others) != 1 or "item" in search.refused:
            return None
        search.found["item"] = others[0]
    value = key(search.found["value"])
    shape = search.shape or ("rankings" if value in ROLES["rank"] else "ratings")
    return Layout(shape, search.found, assumed=search.shape is None and value not in known[shape])


def _is_named(name: str) -> bool:
    return not is_index(name) and key(name) not in names.BESIDE_ITEMS


def is_index(name: str) -> bool:
    """Whether this is how data frames head their row numbers."""
    return not name.strip() or key(name) in ("unnamed0", "index", "indexlevel0")


_SHAPES = {"sides": _sides, "pairs": _pairs, "results": _results, "rankings": _orders, "ratings": _orders}


def find_layout(columns: list[str], options: Options) -> Layout | None:
    """The layout that the names and the options settle, if they do. It uses every column that was named."""
    header = Header(columns)
    given = {role: header.named(name) or "" for role, name in options.named.items()}
    if not all(given.values()):
        return None
    taken = {name for role, name in given.items() if role != "cluster"}
    free = Header([name for name in columns if name not in taken]) if taken else header
    for attempt in dict.fromkeys(_SHAPES[shape] for shape in _SHAPES if options.shape in (None, shape)):
        layout = attempt(_Search(free, given, options))
        if layout is not None and given.keys() <= layout.columns.keys():
            return layout
    return None


def require_named(columns: list[str], options: Options) -> None:
    """Refuse options that name no column, or one column for two purposes."""
    header = Header(columns)
    roles: dict[str, str] = {}
    for role, name in options.named.items():
        found = header.named(name)
        if found is None:
            raise InputError(f"There is no column {quoted(name)} for {option(role)}. The columns are {header}.")
        if found in roles and "cluster" not in (role, roles[found]):
            raise InputError(f"{option(roles[found])} and {option(role)} both name {quoted(found)}. Change one.")
        roles[found] = role


def no_rows() -> InputError:
    """The error for a header alone."""
    return InputError("There are no votes to rank: the table has no rows below its header. Export it again.")


def unsettled(columns: list[str], options: Options) -> InputError:
    """The error for a table whose meaning is not plain."""
    given = [option(role) for role in options.named] + [option("shape", options.shape)] * bool(options.shape)
    return InputError(
        f"Cannot tell how to read the columns {Header(columns)}{' with ' * bool(given)}{', '.join(given)}. "
        "Give the options of one of these shapes:\n"
        + "\n".join(
            f"  {shape + ':':27}{' '.join(map(option, own.split()))}" for shape, own in _ROLES_OF_SHAPES.items()
        )
        + f"\n  {'a grid of numbers:':27}{option('shape', 'matrix|results|rankings|ratings')}"
    )
