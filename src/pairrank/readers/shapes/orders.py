"""Rankings and ratings: every two items that one judge placed or rated together make a vote."""

from typing import Any

import numpy as np

from pairrank.data.ballots import Ballots, Entries
from pairrank.data.columns import take, without_unused
from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError
from pairrank.numerics.arrays import Bools, Floats, Ints, Labels, run_starts
from pairrank.options import option
from pairrank.readers import cells
from pairrank.readers.detect.layouts import Layout
from pairrank.readers.detect.scales import RANKS_OR_RATINGS, could_be_ranks
from pairrank.readers.formats.preflib import MAX_VOTERS, Orders
from pairrank.readers.reading import Omissions, Reading, roles
from pairrank.readers.table import Table
from pairrank.text import counted, quoted

MAX_PAIRS = 100_000_000

DIRECTIONS = {"rankings": "a lower number is better", "ratings": "a higher number is better"}


def require_few_pairs(sizes: Ints, times: Ints | None = None) -> None:
    """Refuse rankings of these sizes, each given so many times, if they make too many votes."""
    pairs = sizes * (sizes - 1.0) / 2
    total = float((pairs if times is None else pairs * times).sum())
    if total > MAX_PAIRS:
        raise InputError(
            f"The rankings or ratings make {total:,.0f} pairs, and the limit is {MAX_PAIRS:,}. "
            "Use a sample of the judges, or fewer items."
        )
    if times is not None and times.sum(dtype=np.float64) > MAX_VOTERS:
        raise InputError(f"There are more than the limit of {MAX_VOTERS:,} voters. Check the counts.")


def as_ballots(
    shape: str, items: Labels, ballot: Ints, item: Ints, value: Floats, omissions: Omissions, **columns: Any
) -> Ballots:
    """The ballots of entries that each give an item a value.

    `columns` may hold `judges` with each entry's `judge`, and each entry's `cluster`, which by default is its ballot.
    """
    sizes = np.bincount(ballot)
    require_few_pairs(sizes)
    if sizes.max(initial=0) < 2:
        raise InputError(
            f"No judge's {shape} hold two items, so there is nothing to compare. Check the columns' roles."
        )
    if alone := int((sizes == 1).sum()):
        omissions.note(f"Left out {counted(alone, shape[:-1])} of a single item, with none to compare it to.")
    merit = np.unique(-value if shape == "rankings" else value, return_inverse=True)[1].astype(np.int32)
    entries = Entries(items=items, ballot=ballot, item=item, merit=merit, **{"cluster": ballot} | columns)
    order = np.argsort(ballot.astype(np.int64) * len(items) + item)
    entries = take(entries, order[sizes[ballot[order]] > 1])
    return Ballots(without_unused(entries), "rankings" if shape == "rankings" else "ratings")


def from_voters(orders: Orders, omissions: Omissions) -> Comparisons:
    """The votes of orders that were each given by so many voters. Each voter is a judge, numbered from 1."""
    if orders.unranked:
        omissions.note(f"Left out {orders.unranked:,} of the alternatives, which no voter ranked.")
    items, item, rank, times = orders.items, orders.item, orders.rank, orders.voters
    sizes = np.bincount(orders.order, minlength=len(times))
    require_few_pairs(sizes, times)
    lengths = np.repeat(sizes, times)
    shift = np.repeat(np.cumsum(sizes) - sizes, times) - (np.cumsum(lengths) - lengths)
    entry = np.arange(lengths.sum()) + np.repeat(shift, lengths)
    voter = np.repeat(np.arange(len(lengths)), lengths)
    judges = np.arange(1, len(lengths) + 1)
    return as_ballots("rankings", items, voter, item[entry], rank[entry], omissions, judges=judges, judge=voter)


def combined(*codes: Ints) -> Ints:
    """Numbers, from 0 and in sorted order, the distinct rows of these columns."""
    number = codes[0]
    for code in codes[1:]:
        number = np.unique(number.astype(np.int64) * (int(code.max()) + 1) + code, return_inverse=True)[1]
    return number


def repeats(table: Table, first: Ints, second: Ints) -> Bools:
    """Which rows have the same two codes as an earlier one."""
    both = first.astype(np.int64) * (int(second.max()) + 1) + second
    repeated = np.zeros(len(both), bool) if table.times is None else table.times > 1
    if not run_starts(np.sort(both)).all():
        order = np.argsort(both, kind="stable")
        repeated[order[~run_starts(both[order])]] = True
    return repeated


def read_orders(table: Table, layout: Layout, omissions: Omissions) -> Reading:
    """Rows that each hold one judge's rank or rating of one item."""
    columns, shape = layout.columns, layout.shape
    value = cells.numbers(table, columns["value"])
    table = omissions.leave_out(table, np.isnan(value), f"with no {shape[:-1]}")
    value = value[~np.isnan(value)]
    items, (item,) = cells.labels(table, columns["item"])
    keys = {role: cells.labels(table, columns[role]) for role in ("judge", "question", "cluster") if role in columns}
    omissions.labels |= {f"{role}s": found for role, (found, _) in keys.items()}
    ballot = combined(*(code for _, (code,) in keys.values()))
    within = " and ".join(quoted(columns[role]) for role in keys)
    table.refuse(
        repeats(table, ballot, item),
        columns["item"],
        f" more than once for the same {within}. Keep one row, or name with {option('question')} the column that tells "
        "them apart.",
    )
    if layout.assumed and could_be_ranks(ballot, value, len(items)):
        raise InputError(f"The name {quoted(columns['value'])} does not say which way is up. {RANKS_OR_RATINGS}")

    fields: dict[str, Any] = {role: code for role, (_, (code,)) in keys.items() if role != "question"}
    judges = keys["judge"][0] if "judge" in keys else None
    votes = as_ballots(shape, items, ballot, item, value, omissions, judges=judges, **fields)
    details = f"{roles(columns)} ({DIRECTIONS[shape]}; compared within each {within})"
    return Reading(votes, shape, details)
