"""What the readers' tests share."""

from collections import Counter

import pytest

import pairrank
from pairrank.options import flag, spelled
from tests.helpers import votes


def read(source, **options):
    """Read a source; text stands for a file's content."""
    return pairrank.read(source.encode() if isinstance(source, str) else source, **options)


def refusal(source, **options):
    """The message with which a source is refused, as the command spells it."""
    with pytest.raises(pairrank.InputError) as caught:
        read(source, **options)
    return spelled(caught.value.template, flag)


def tally(found, by_judge=False):
    """How often each (winner, '>', loser) and each sorted (item, '=', item) occurs."""
    total = Counter()
    for row, (outcome, count) in enumerate(zip(found.outcome.tolist(), found.count.tolist(), strict=True)):
        pair = [str(found.items[found.left[row]]), str(found.items[found.right[row]])]
        first, second = pair[::outcome] if outcome else sorted(pair)
        judge = (str(found.judges[found.judge[row]]),) if by_judge else ()
        total[*judge, first, ">" if outcome else "=", second] += count
    return total


def holds(found, text):
    """Assert that these are the votes of `tests.helpers.votes(text)`, by the same judges if it names any."""
    assert tally(found, ":" in text) == tally(votes(text), ":" in text)
