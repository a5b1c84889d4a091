"""`rank`: where reading and the methods meet."""

from typing import Any

from pairrank.methods import DEFAULT, as_method
from pairrank.methods.base import Method
from pairrank.readers import as_votes
from pairrank.results.ranking import Ranking


def rank(votes: Any, method: str | Method = DEFAULT) -> Ranking:
    """Rank the items.

    Args:
        votes: `Comparisons`, or anything that `read` takes without options: a path, a frame, an array.
        method: A name, such as `"serialrank"`, or a method with its options, such as `BradleyTerry(scale="elo")`.
    """
    chosen = as_method(method)
    return chosen.fit(as_votes(votes))
