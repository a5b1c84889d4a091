"""Text for an anonymous report, in which no judge is named."""

import re
from collections.abc import Mapping, Sequence

from pairrank.data.comparisons import Comparisons
from pairrank.errors import RankingWarning
from pairrank.options import option, spelled
from pairrank.text import printable, quoted

_HIDDEN = "(name hidden)"

# These warnings quote only the columns that hold a role, which are never named after a judge.
_ABOUT_ROLES = ("unused-column", "ambiguous-column", "metric-direction")
_OPTIONS_WITH_NAMES = ("ignore", "item", "where")
# A quotation ends where the message goes on, and not at an apostrophe within it.
_QUOTATION = r"(?<!\w)'.*?(?:'(?=[,;.:)]|$| [a-z(])|$)"
_SHORTEST_NAME = 2


class Aliases:
    """Puts each judge's number, such as `Judge 3`, in place of their name."""

    def __init__(self, votes: Comparisons, numbers: Mapping[object, str], left_out: Sequence[object]) -> None:
        judges = [*left_out, *([] if votes.judges is None else votes.judges.tolist())]
        self._names = {printable(judge): numbers.get(judge, _HIDDEN) for judge in judges}
        categories = [] if votes.categories is None else votes.categories.tolist()
        self._items = {quoted(item) for item in votes.items.tolist()}
        self._others = {quoted(label) for label in [*categories, *votes.covariate_names]}

    def in_text(self, text: str) -> str:
        """A title or a category, with an alias wherever a judge's name stands as a word of its own, in any case."""
        names = self._names
        if text in names:
            return names[text]
        # A number or a single letter in a title is hardly a judge.
        found = [name for name in names if len(name) >= _SHORTEST_NAME and not name.isdigit()]
        found = sorted((name for name in found if name.lower() in text.lower()), key=len, reverse=True)
        if not found:
            return text
        pattern = "|".join(f"({re.escape(name)})" for name in found)
        return re.sub(
            rf"(?i)(?<![^\W_])(?:{pattern})(?![^\W_])", lambda one: names[found[(one.lastindex or 1) - 1]], text
        )

    def in_warning(self, warning: RankingWarning) -> RankingWarning:
        """The warning with its items and categories. Whatever else it quotes may be a judge's file or column."""
        is_safe = warning.code in _ABOUT_ROLES

        def hide(name: str, value: str | float | None) -> str:
            return option(name, "NAME" if name in _OPTIONS_WITH_NAMES and value and not is_safe else value)

        template = spelled(warning.template, hide)
        judges = {label: alias for judge, alias in self._names.items() if (label := quoted(judge)) in template}
        known = [label for label in {*judges, *self._items, *self._others} if label in template]
        labels = [re.escape(label) for label in sorted(known, key=len, reverse=True)]
        parts = re.split(f"({'|'.join([*labels, _QUOTATION])})", template)
        about_judges = False
        for place in range(1, len(parts), 2):
            label, before = parts[place], parts[place - 1]
            # Where people judge each other's work, only the sentence tells whether a name stands for a judge.
            if re.search("[a-z]{4}", before):
                about_judges = "judge" in before.rpartition(". ")[2]
            if label in judges and (about_judges or label not in self._items):
                parts[place] = judges[label]
            elif label in self._others:
                parts[place] = self.in_text(label)
            elif label not in self._items and not is_safe:
                parts[place] = _HIDDEN
        return RankingWarning(warning.code, "".join(parts))
