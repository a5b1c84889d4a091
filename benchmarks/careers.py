"""Simulated games between players whose true scores follow random walks."""

from dataclasses import dataclass

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Careers:
    """The games, and each player's true score at the end."""

    games: pl.DataFrame
    truth: np.ndarray


def careers(rng, items, votes, years, drift, *, career=None, spread=1.0, handicap=0.0, gap=0.0, across=1.0, near=None):
    """Random pairs of those who are playing. True scores change once a month.

    With a `career` in years, players come and go, and newcomers start `handicap` below the first players. With a
    `gap`, the odd players lie so far above the even ones, and only the share `across` of games between them is kept.
    With `near`, an opponent is within that share of the players in the true order, as on a game server.
    """
    months = round(12 * years)
    length = 10 * months if career is None else round(12 * career)
    start = np.zeros(items) if career is None else np.sort(rng.integers(1 - length, months, items))
    scores = rng.normal(0, spread, items) - handicap * (start > 0) + gap * (np.arange(items) % 2)
    parts = []
    for month, number in enumerate(rng.multinomial(votes, np.full(months, 1 / months))):
        low, high = np.searchsorted(start, [month - length, month], "right")
        scores[:high] += rng.normal(0, drift / 12**0.5, high)
        left = rng.integers(high - low, size=number)
        left, right = low + left, low + (left + rng.integers(1, high - low, size=number)) % (high - low)
        if near is not None:
            order, reach = low + np.argsort(scores[low:high]), max(round(near * (high - low)), 1)
            place, distance = rng.integers(high - low, size=number), rng.integers(1, reach + 1, size=number)
            left, right = (
                order[place],
                order[np.where(place + distance < high - low, place + distance, place - distance)],
            )
        day = np.floor((month + rng.random(number)) * 365.25 / 12).astype(np.int32)
        kept = ((left - right) % 2 == 0) | (rng.random(number) < across)
        won = rng.logistic(scores[left] - scores[right]) > 0
        columns = {"date": day, "winner": np.where(won, left, right), "loser": np.where(won, right, left)}
        parts.append(pl.DataFrame(columns).filter(kept).cast(pl.Int32))
    return Careers(pl.concat(parts).with_columns(pl.col("date").cast(pl.Date)), scores)
