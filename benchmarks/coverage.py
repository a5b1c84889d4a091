"""Whether intervals and verdicts keep their word on each design."""

from functools import partial

import numpy as np

import pairrank
from benchmarks.designs import DESIGNS, ladder, leagues, one_busy_judge
from benchmarks.measure import Figure

RUNS = 100


def outcome(sample, method="bradley-terry"):
    """In the largest group, the number of scores and ranks within their intervals, and so on."""
    ranking = pairrank.intervals(sample.votes, method, top=sample.top)
    main = ranking.groups == 1
    truth = sample.truth[ranking.items[main]]
    truth, place = truth - truth.mean(), np.argsort(np.argsort(-truth)) + 1
    low, high, verdict = ranking.rank_low[main], ranking.rank_high[main], ranking.verdict[main]
    return {
        "items": main.sum(),
        "warned": any(warning.code in ("poorly-mixed", "dominant-judges") for warning in ranking.warnings),
        "scores": ((ranking.score_low[main] <= truth) & (truth <= ranking.score_high[main])).sum(),
        "ranks": ((low <= place) & (place <= high)).sum(),
        "places": (high - low + 1).sum(),
        "verdicts": (verdict != "borderline").sum(),
        "wrong": (verdict == np.where(place <= sample.top, "out", "in")).sum(),
    }


def measured(design, runs, method="bradley-terry"):
    """Coverage of scores and of ranks, the width of rank intervals, and the wrong verdicts among those given."""
    outcomes = [outcome(design(np.random.default_rng(seed)), method) for seed in range(runs)]
    total = {name: int(sum(one[name] for one in outcomes)) for name in outcomes[0]}
    return total | {name: total[name] / total["items"] for name in ("scores", "ranks", "places")}


def described(found):
    return "ranks {ranks:.3f}, {places:.1f} places wide; {wrong} of {verdicts} verdicts wrong".format(**found)


def figures():
    for name, design in DESIGNS.items():
        found = measured(design, RUNS)
        yield Figure(f"{name}: scores held", found["scores"], at_least=0.9)
        yield Figure("Ranks held", found["ranks"], at_least=0.93, detail=described(found))
        yield Figure("Share of verdicts that are wrong", found["wrong"] / max(found["verdicts"], 1), at_most=0.05)
    for method in ("win-rate", "least-squares", "serialrank", pairrank.BradleyTerry(prior_sd=2.0)):
        for name, design in (("leagues", partial(leagues, between=20)), ("the ladder", ladder)):
            found = measured(design, 10, method)
            work = f"{getattr(method, 'name', method)} on {name}: ranks held"
            detail = f"{described(found)}; warned of in {found['warned']} of 10 runs"
            yield Figure(work, found["ranks"], "", 0.93, None, detail)
    for name, options in {"differs": {}, "differs, clustered": {"clustered": True}, "agrees": {"taste": 0}}.items():
        found = measured(partial(one_busy_judge, **options), RUNS)
        work = f"One judge with half the votes {name}: runs of {RUNS} that warn"
        yield Figure(work, found["warned"], detail=described(found))
