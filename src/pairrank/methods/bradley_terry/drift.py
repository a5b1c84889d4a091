"""From the solution for fixed scores to the one for scores that change over time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from pairrank.data.comparisons import Comparisons
from pairrank.data.labels import positions
from pairrank.data.times import DAYS_A_YEAR, in_drift_units, is_dated, one_time, shown
from pairrank.errors import InputError, RankingWarning
from pairrank.methods.bradley_terry.errors import coefficient_estimates, score_deviations
from pairrank.methods.statistics import item_fit
from pairrank.model.drift.errors import DriftErrors, Origin
from pairrank.model.drift.fitting import DriftFit, fit_drift
from pairrank.model.drift.timeline import Moment, Timeline
from pairrank.numerics.arrays import Floats, Ints, Labels
from pairrank.options import option
from pairrank.results.history import History
from pairrank.results.model import Model
from pairrank.results.solution import Solution
from pairrank.text import counted, quoted

_WATCHED_PLACES = 10
# Beyond this standard deviation over the whole time, nothing is left of an item's past.
_WIDEST_CHANGE = 1000.0


def ranking_time(votes: Comparisons, at: Any) -> Labels:
    """The time of the ranking, as an array of one: by default that of the last vote."""
    assert votes.times is not None
    assert votes.time is not None
    if at is None:
        return votes.times[[votes.time.max(initial=0)]]
    if (time := one_time("at", at, is_dated(votes.times))) < votes.times[0]:
        first = shown(votes.times[:1])[0]
        raise InputError(
            f"The first vote is of {first}, so there is no ranking before. Give {option('at')} a later time."
        )
    return time


def over_time(
    votes: Comparisons,
    fixed: Solution,
    time: Labels,
    drift: float | Literal["auto"],
    chooses_prior: bool,
    max_iterations: int,
    centre: float,
) -> Solution:
    """The solution with the scores of this time, and their history. `centre` is the mean score of a group."""
    assert votes.times is not None
    assert fixed.fit is not None
    if drift != "auto":
        _require_bearable(drift, votes.times)
    timeline, between = Timeline.of(votes)
    moment, drifting = timeline.at(float(in_drift_units(time)[0])), None
    if drift and len(timeline) > len(votes.items):
        drifting = fit_drift(timeline, between, fixed.fit, drift, chooses_prior, max_iterations)
    history = partial(
        History,
        at=shown(time).tolist()[0],
        times=votes.times,
        last_seen=np.where(moment.seen, timeline.time[moment.before], -1),
        item=timeline.item,
        time=timeline.time,
    )
    if drifting is None:
        level = history(
            drift=0.0,
            upsets=votes.pairs.upsets(fixed.model.levelled),
            variances=np.zeros(len(votes.items)),
            scores=fixed.model.levelled[timeline.item],
            errors=partial(_fixed_errors, votes.without_times(), fixed, timeline.item),
        )
        solution = replace(fixed, model=replace(fixed.model, history=level))
    else:
        solution = _drifted(fixed, votes.pairs.groups, drifting, moment, history, centre, max_iterations)
    return replace(solution, warnings=(*solution.warnings, *_not_seen_lately(solution.model, votes, timeline, time)))


def _require_bearable(drift: float, times: Labels) -> None:
    span = float(np.ptp(in_drift_units(times)))
    if drift * span**0.5 > _WIDEST_CHANGE or (is_dated(times) and drift > DAYS_A_YEAR**0.5):
        unit = "a year" if is_dated(times) else "in one unit of the times"
        raise InputError(
            f"A drift of {drift:g} log-odds {unit} leaves nothing of an item's past. It is in log-odds on any scale: "
            f"0.2 is 35 Elo points. Give a smaller one, or {option('drift', 'auto')}."
        )


def _drifted(
    fixed: Solution,
    groups: Ints,
    drifting: DriftFit,
    moment: Moment,
    history: Callable[..., History],
    centre: float,
    max_iterations: int,
) -> Solution:
    model, fit, item = fixed.model, drifting.fit, drifting.walk.timeline.item
    unit, anchors = model.unit or 1.0, positions(model.items, model.anchors)
    origin, scores = Origin.of(groups, moment, anchors.tolist()), moment.scores(fit.scores)
    offset = np.where(np.isin(groups, groups[anchors]), sum(model.anchors.values()), centre) - unit * origin.level(
        scores
    )
    errors, statistics = DriftErrors(drifting, moment, origin, unit), dict(fixed.statistics)
    if "infit" in statistics:
        statistics |= item_fit(drifting.votes, fit, item)
    if "control_shift" in statistics:
        shift = scores - moment.scores(drifting.without_covariates(max_iterations).scores)
        statistics["control_shift"] = unit * (shift - origin.level(shift))
    past = history(
        drift=drifting.walk.drift,
        upsets=fit.posterior.design.totals.upsets(fit.scores),
        variances=drifting.variances(moment),
        scores=unit * fit.scores + offset[item],
        errors=errors.of_nodes,
    )
    estimates = coefficient_estimates(drifting.votes, fit, unit, 1e-4)
    model = replace(model, scores=unit * scores + offset, history=past, **estimates)
    return Solution(model, fit.convergence, fixed.warnings, statistics=statistics, drift_errors=errors)


def _fixed_errors(votes: Comparisons, fixed: Solution, item: Ints) -> Floats:
    return np.asarray(np.linalg.norm(score_deviations(votes, fixed), axis=1)[item], np.float64)


def _not_seen_lately(model: Model, votes: Comparisons, timeline: Timeline, time: Labels) -> Iterator[RankingWarning]:
    history, groups = model.history, votes.pairs.groups
    assert history is not None
    seen, when = np.flatnonzero(history.last_seen >= 0), shown(history.times)
    seen = seen[groups[seen] == groups[seen].min()]
    leaders = seen[np.argsort(-model.levelled[seen], kind="stable")[:_WATCHED_PLACES]]
    now = min(float(in_drift_units(time)[0]), timeline.clock[timeline.time[-1]])
    absent = leaders[timeline.clock[history.last_seen[leaders]] < now - timeline.long_absence]
    if len(absent):
        names = ", ".join(f"{quoted(model.items[one])} ({when[history.last_seen[one]]})" for one in absent)
        message = (
            f"{len(absent):,} of the first {counted(len(leaders), 'item')} had no vote for a long time. "
            f"Last seen: {names}. Such an item keeps its last score, which may no longer hold."
        )
        yield RankingWarning("not-seen-lately", message)
