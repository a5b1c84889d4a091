"""A ranking for each category of votes, and the items whose scores differ between categories."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.errors import InputError, RankingWarning
from pairrank.model.covariance import covariance
from pairrank.model.likelihoods import OfBallots
from pairrank.model.posterior import Fit, Posterior
from pairrank.model.priors import Independent
from pairrank.numerics.arrays import Floats, holm
from pairrank.options import option
from pairrank.progress import announce, listening
from pairrank.results.ranking import Ranking
from pairrank.results.solution import Solution
from pairrank.text import listed, quoted

MAX_CATEGORIES = 1000
MAX_TESTED_ITEMS = 2000
"""Each category's test needs a dense matrix."""

_FEW_VOTES = 10
_FALSE_ALARMS = 0.05


def with_categories(
    ranking: Ranking, votes: Comparisons, solution: Solution, rank: Callable[[Comparisons], Ranking]
) -> Ranking:
    """The overall ranking, with what `rank` gives each category's votes, if they have categories."""
    if votes.categories is None:
        return ranking
    if len(votes.categories) > MAX_CATEGORIES:
        raise InputError(
            f"There are {len(votes.categories):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            f"Give {option('by')} a column with fewer values."
        )
    by, found, sparse, parts = {}, [], [], {}
    for number, category in enumerate(votes.categories.tolist()):
        announce(f"Category {number + 1:,} of {len(votes.categories):,}", number, len(votes.categories))
        part = votes.of_category(number).with_warnings()
        try:
            if not len(part):
                raise InputError("It has no vote between two items.")
            with listening(None):
                own = rank(part.trimmed())
        except InputError as error:
            message = f"The category {quoted(category)} has no ranking. {error.template}"
            found.append(RankingWarning("unranked-category", message))
            continue
        if np.median(own.wins + own.losses + own.ties) < _FEW_VOTES:
            sparse.append(category)
            own = replace(own, warnings=(*own.warnings, _too_few([category])))
        by[category], parts[category] = own, part
    found += [_too_few(sparse)] if sparse else []
    fit, tested = solution.fit, len(by) > 1 and len(votes.items) <= MAX_TESTED_ITEMS
    differing = _differing(parts, fit) if fit is not None and tested else None
    return replace(ranking, by=by, differing=differing, warnings=(*ranking.warnings, *found))


def _too_few(categories: list[Any]) -> RankingWarning:
    message = (
        f"Too few votes for a ranking to rely on in {listed(categories, 10)}: half the items there have under "
        f"{_FEW_VOTES}. Add votes, or join small categories."
    )
    return RankingWarning("small-category", message)


def _differing(parts: dict[Any, Comparisons], fit: Fit) -> tuple[dict[str, Any], ...]:
    """By Cochran's Q on each item's moves from its overall score, with Holm's correction over the items."""
    from scipy.special import chdtrc

    moves, precisions = np.array([_moves(part, fit) for part in parts.values()]).transpose(1, 0, 2)
    seen = precisions > 0
    mean = (precisions * moves).sum(axis=0) / np.maximum(precisions.sum(axis=0), 1e-300)
    tested = np.flatnonzero(seen.sum(axis=0) > 1)
    chances = holm(chdtrc(seen.sum(axis=0)[tested] - 1, (precisions * (moves - mean) ** 2).sum(axis=0)[tested]))
    standard, names, items = (
        (moves - mean) * np.sqrt(precisions),
        list(parts),
        next(iter(parts.values())).items.tolist(),
    )
    return tuple(
        {
            "item": items[tested[place]],
            "best_in": names[standard[:, tested[place]].argmax()],
            "worst_in": names[standard[:, tested[place]].argmin()],
            "p_value": float(chances[place]),
        }
        for place in np.argsort(chances, kind="stable")
        if chances[place] < _FALSE_ALARMS
    )


def _moves(votes: Comparisons, fit: Fit) -> tuple[Floats, Floats]:
    """How one Newton step on these votes alone would move the overall scores, and the precision of each move.

    Unlike a category's own scores, these are not drawn towards zero by the prior. They are measured from their
    median, so that one item which does differ does not make all the others seem to.
    """
    design, size = fit.posterior.design.like(votes), len(votes.items)
    posterior = Posterior(design, Independent(size, fit.posterior.prior.spread if fit.posterior.prior.ridge else 100.0))
    if isinstance(likelihood := fit.posterior.likelihood, OfBallots):
        posterior = replace(posterior, likelihood=likelihood.like(votes))
    there = replace(fit, posterior=posterior)
    gradient = posterior.likelihood.derivatives(design, fit.point, {}).gradient
    moves = np.linalg.solve(there.dense_hessian()[0], -gradient)[:size]
    main = posterior.graph.groups == 0
    variances = np.maximum(covariance(votes, there).diagonal()[:size], 1e-300)
    # The median has an error of its own.
    variances += (math.pi / 2 - 1) * np.median(variances[main]) / main.sum()
    return moves - np.median(moves[main]), main / variances
