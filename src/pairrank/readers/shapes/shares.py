"""Numbers of wins that need not be whole, as whole wins and one vote that is shared."""

import numpy as np

from pairrank.numerics.arrays import Bools, Floats

_ROUNDING = 0.0151
"""How far from a whole number the sum of up to three figures with two decimals may lie."""

NOT_WINS = (
    ". Wins are 0 or more, with no thousands separator, and a fraction needs the rest of that vote on the other side, "
    "as in 2.5 and 1.5, or 0.7 and 0.3."
)


def shared_vote(own: Floats, other: Floats, ties: Floats | float = 0.0) -> tuple[Floats, Bools]:
    """The first side's share of the vote that the fractions add up to, or NaN; and where they add up to none."""
    total = own % 1 + other % 1 + ties % 1
    is_vote = np.abs(total - 1) < _ROUNDING
    share = np.where(is_vote, (own % 1 + ties % 1 / 2) / np.where(is_vote, total, 1), np.nan)
    return share, ~is_vote & (total > 0) & ~((total < _ROUNDING) & (own + other + ties > 0.5))


def completed(wins: Floats) -> tuple[Floats, Bools]:
    """A win matrix with 0 for its blanks, and its bad cells. In a matrix of shares, a blank is the rest of its pair."""
    diagonal = np.eye(len(wins), dtype=bool)
    wins = np.where(diagonal & ~((wins >= 0) & (wins % 1 == 0)), np.nan, wins)
    if not (wins % 1 > 0).any():
        return np.nan_to_num(wins), wins < 0
    if not (wins > 1).any():
        wins = np.where(diagonal, np.nan, np.where(np.isnan(wins), 1 - wins.T, wins))
    wins = np.nan_to_num(wins)
    return wins, (wins < 0) | (shared_vote(wins, wins.T)[1] & (wins % 1 > 0))
