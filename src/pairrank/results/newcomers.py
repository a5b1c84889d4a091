"""Matching the votes of new judges to a fitted crowd's labels."""

from dataclasses import replace

import numpy as np

from pairrank.data.ballots import Ballots
from pairrank.data.columns import take
from pairrank.data.comparisons import Comparisons, judges_of
from pairrank.data.labels import positions
from pairrank.errors import InputError, RankingWarning
from pairrank.numerics.arrays import Ints, Labels
from pairrank.text import counted, listed


def on_known_items(votes: Comparisons, items: Labels) -> Comparisons:
    """The votes between these items. All the judges stay, and one who is left without a vote gets the consensus."""
    judges_of(votes)
    if votes.covariates is not None:
        raise InputError(
            f"crowd takes no covariates, and these votes have {listed(votes.covariate_names)}. Leave them out."
        )
    if (known := positions(items, votes.items.tolist()) >= 0).all():
        return votes
    renumbered, labels = np.cumsum(known, dtype=np.int32) - 1, votes.items[known]
    if isinstance(votes, Ballots):
        entries = votes.entries.among(known[votes.entries.item])
        kept: Comparisons = Ballots(replace(entries, items=labels, item=renumbered[entries.item]), votes.origin)
    else:
        kept = take(votes, known[votes.left] & known[votes.right])
        kept = replace(kept, items=labels, left=renumbered[kept.left], right=renumbered[kept.right])
    unknown = listed(votes.items[~known])
    if not len(kept):
        raise InputError(
            f"None of these votes is between two of the ranking's items, which do not include {unknown}. "
            "Check the labels, or rank all the votes together."
        )
    message = (
        f"Left out {counted(len(votes) - len(kept), 'vote')} on items that the ranking does not have: {unknown}. "
        "To add items, rank all the votes together."
    )
    return kept.with_warnings(*votes.warnings, RankingWarning("unknown-items", message))


def with_newcomers(judges: Labels, newcomers: Labels) -> tuple[Labels, Ints]:
    """All the labels, sorted, and the place among them of each judge and then of each newcomer.

    Where some are text and some are integers, all become text.
    """
    labels = np.append(judges, newcomers)
    if judges.dtype != newcomers.dtype:
        labels = np.array([str(label) for label in labels.tolist()], object)
    order = np.argsort(labels, kind="stable")
    labels = labels[order]
    if len(twice := labels[1:][labels[1:] == labels[:-1]]):
        raise InputError(
            f"The ranking already has {counted(len(twice), 'judge')} of these votes: {listed(twice)}. To add to a "
            "judge's votes, fold all of them into a ranking without that judge, or rank all the votes together."
        )
    return labels, np.argsort(order)
