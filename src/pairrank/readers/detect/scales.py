"""What the numbers among ranks and ratings say about their scale, their direction and their codes for "none"."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Bools, Floats, Ints
from pairrank.options import option
from pairrank.readers.detect.names import matching, words_of
from pairrank.readers.options import setting
from pairrank.readers.reading import Context
from pairrank.text import listed

_HIGH_CODES = (99, 999, 9999)
_LOWER_ANYWHERE = (
    "rmse rmsle mse mae mape smape wer cer fid lpips ppl perplexity nll logloss brier ece bpb latency runtime"
)
_LOWER_AT_THE_END = "loss losses error errors err time seconds ms duration cost price rank regret strokes penalties"
_QUALIFIERS = "rate usd s sec mean avg a b left right home away"
RANKS_OR_RATINGS = (
    "The numbers could be ranks, where 1 is best, or ratings, where higher is better. "
    f"Say which with {option('shape', 'rankings')} or {option('shape', 'ratings')}."
)


def could_be_ranks(ballot: Ints, value: Floats, items: int) -> bool:
    """Whether at least half of the ballots start at 1, or at 0, and stay within the number of items."""
    size = int(ballot.max(initial=0)) + 1
    starts = np.bincount(ballot, value <= 1, size) > 0
    strays = np.bincount(ballot, (value < 0) | (value > items) | (value * 2 % 1 != 0), size) > 0
    return bool(2 * (starts & ~strays).sum() >= np.count_nonzero(np.bincount(ballot)))


def is_better_lower(name: str, *, is_metric: bool = True) -> bool:
    """Whether a figure of this name is usually better when lower. A data set's name may end in `price` by chance."""
    words = [word.rstrip("0123456789") for word in words_of(re.sub(r"[(\[].*", "", name))]
    words = [word for word in words if word and word not in _QUALIFIERS.split()]
    is_known = "\u2193" in name or any(word in _LOWER_ANYWHERE.split() for word in words)
    return is_known or (is_metric and any(word in _LOWER_AT_THE_END.split() for word in words[-1:]))


def lower_is_better(
    names: Sequence[str], context: Context, *, ask: bool, together: bool = False, data_sets: int = 0
) -> Bools:
    """Which of these figures the user says are better when lower.

    Any other whose name suggests so brings a warning or, with `ask`, an error. With `together`, one stands for all.
    The first `data_sets` of the names are those of data sets, and the rest those of metrics.
    """
    patterns = context.options.lower_is_better
    lower: set[str] = set()
    for pattern in filter(None, patterns):
        if not (found := matching(pattern, names)):
            raise InputError(
                f"{setting('lower_is_better', pattern)} fits none of {listed(names, 20)}. Name one of them."
            )
        lower.update(found)
    context.applied.add("lower_is_better")
    lower = set(names) if together and lower else lower
    # Thousands of tasks are questions or folds, whose names say nothing of a direction.
    looked_at = islice(enumerate(names), max(len(names) - 1000, 0), None)
    usual = [name for place, name in looked_at if is_better_lower(name, is_metric=place >= data_sets)]
    if "" not in patterns and (usual := [name for name in usual if name not in lower]):
        message = (
            f"Higher values of {listed(usual)} {'would count' if ask else 'count'} as better, though lower ones "
            f"usually are. If lower is better, give {setting('lower_is_better', *usual[:20])}. "
            f"If not, give {option('lower_is_better', '')}."
        )
        if ask:
            raise InputError(message)
        context.warnings.append(RankingWarning("metric-direction", message))
    return np.array([name in lower for name in names], bool)


def without_rank_codes(ballot: Ints, rank: Floats, context: Context) -> Floats:
    """The ranks with NaN for a 0 or a negative number that plainly means "not ranked", and a warning if one may."""
    given = ~np.isnan(rank)
    sizes = np.bincount(ballot[given], minlength=int(ballot.max(initial=0)) + 1)
    low, high = float(rank[given].min(initial=1)), float(rank[given].max(initial=1))
    if high in _HIGH_CODES and high > 2 * rank[rank < high].max(initial=0):
        _warn_of_code(high, "the last rank", context)
    if low > 0 or not low.is_integer() or rank[rank > low].min(initial=2) != 1 or sizes.max() < 2:
        return rank
    # Ranks that count from 0 have a 0 on every ballot, and it is no more often tied than the next rank.
    lows, ones = (np.bincount(ballot[rank == each], minlength=len(sizes))[sizes > 1] for each in (low, 1))
    is_filler = len(lows) > 1 and (lows > 1).mean() > 0.5 and (ones == 1).all() and (rank == 2).any()
    is_lacking = ((lows == 0) & (ones > 0) & (sizes[sizes > 1] == sizes.max())).any()
    if low < 0 or is_filler or is_lacking:
        context.note(f"Read the rank {low:g} as none, since the other ranks count from 1.")
        return np.where(rank == low, np.nan, rank)
    if (lows != 1).mean() > 0.5 or not lows.all():
        _warn_of_code(low, "the best rank", context)
    return rank


def check_rating_codes(value: Floats, context: Context, *, by_judges: bool) -> None:
    """Warn of a rating or a score that lies apart from the rest, and is often written for "none"."""
    found, times = np.unique(value[~np.isnan(value)], return_counts=True)
    if len(found) < 3:
        return
    low, second, high = found[0], found[1], found[-1]
    # Judges may well rate on a scale of -1, 0, 1, 2.
    is_scale = by_judges and found.tolist() in ([-1, 0, 1], [-1, 0, 1, 2], [-1, 0, 1, 2, 3])
    is_negative_code = -low in (1, 9, *_HIGH_CODES) and second >= 0 and not is_scale
    is_far_below = len(found) > 3 and times[0] > 1 and second > max(1, (high - second) / 2)
    # On a short scale, real ratings thin out towards its bottom. A 0 for "none" is then commoner than any of them.
    is_second_peak = 4 < len(found) < 12 and second == 1 and times[0] > times[1:].max() > 3 * times[1]
    if is_negative_code or (low == 0 and (is_far_below or is_second_peak)):
        _warn_of_code(low, "the lowest value", context)
    elif high in _HIGH_CODES and high > 5 * found[-2]:
        _warn_of_code(high, "the highest value", context)


def _warn_of_code(code: float, meaning: str, context: Context) -> None:
    remedy = setting("missing", f"{code:g}")
    message = f"{code:g} was read as {meaning}. If it means that none was given, say so with {remedy}."
    context.warnings.append(RankingWarning("suspect-value", message))


def is_best_worst(ballot: Ints, value: Floats) -> bool:
    """Whether each ballot marks one item 1 and one item -1 and the rest 0, but for a few that were not finished."""
    if not np.isin(value[~np.isnan(value)], (-1, 0, 1)).all():
        return False
    best, worst = (np.bincount(ballot, value == mark) for mark in (1, -1))
    return bool(max(best.max(), worst.max()) == 1 and (best * worst).mean() > 0.75 and np.bincount(ballot).max() > 2)
