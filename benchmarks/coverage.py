"""Whether intervals and verdicts keep their word on each named design, and how many verdicts they give."""

from functools import partial

import numpy as np

import pairrank
from benchmarks.designs import DESIGNS, ladder, leagues, one_busy_judge
from benchmarks.measure import Figure, worker_pool

RUNS = 100
RIGHT_VERDICTS = 54_831
"""Over all runs of all designs, under a prior that takes the spread to be 2 or more and the pairing to be fixed."""


def outcome(design, method, pairing, seed):
    """In the largest group, the number of scores and ranks within their intervals, and so on."""
    sample = design(np.random.default_rng(seed))
    votes = sample.votes.with_pairing(pairing) if pairing else sample.votes
    ranking = pairrank.intervals(votes, method, top=sample.top)
    main = ranking.groups == 1
    truth = sample.truth[ranking.items[main]]
    truth, place = truth - truth.mean(), np.argsort(np.argsort(-truth)) + 1
    low, high, verdict = ranking.rank_low[main], ranking.rank_high[main], ranking.verdict[main]
    return {
        "items": main.sum(),
        "scores": ((ranking.score_low[main] <= truth) & (truth <= ranking.score_high[main])).sum(),
        "ranks": ((low <= place) & (place <= high)).sum(),
        "places": (high - low + 1).sum(),
        "verdicts": (verdict != "borderline").sum(),
        "wrong": (verdict == np.where(place <= sample.top, "out", "in")).sum(),
    }


def measured(design, runs, method="bradley-terry", pairing=None, each=map):
    """Coverage of scores and of ranks, the width of rank intervals, and the wrong verdicts among those given."""
    outcomes = list(each(partial(outcome, design, method, pairing), range(runs)))
    total = {name: int(sum(one[name] for one in outcomes)) for name in outcomes[0]}
    return total | {name: total[name] / total["items"] for name in ("scores", "ranks", "places")}


def described(found):
    wording = "scores {scores:.3f}, ranks {ranks:.3f}, {places:.1f} places wide; {wrong} of {verdicts} verdicts wrong"
    return wording.format(**found)


def figures():
    with worker_pool() as pool:
        for pairing, share in ((None, 0.75), ("fixed", 0.95)):
            right, origin = 0, f"pairing {pairing or 'unknown'}"
            for name, design in DESIGNS.items():
                found = measured(design, RUNS, pairing=pairing, each=pool.map)
                right += found["verdicts"] - found["wrong"]
                yield Figure(f"{name}, {origin}: ranks held", found["ranks"], at_least=0.93, detail=described(found))
            work = f"Right verdicts, {origin}, as a share of {RIGHT_VERDICTS:,}"
            yield Figure(work, right / RIGHT_VERDICTS, at_least=share, detail=f"{right:,}")
        for method in ("win-rate", "least-squares", "serialrank", pairrank.BradleyTerry(prior_sd=2.0)):
            for name, design in (("leagues", partial(leagues, between=20)), ("the ladder", ladder)):
                found = measured(design, 10, method, each=pool.map)
                work = f"{getattr(method, 'name', method)} on {name}: ranks held"
                yield Figure(work, found["ranks"], at_least=0.93, detail=described(found))
        for name, taste in (("differs", 1.0), ("agrees", 0.0)):
            found = measured(partial(one_busy_judge, taste=taste), RUNS, each=pool.map)
            work = f"One judge with half the votes {name}: ranks held"
            yield Figure(work, found["ranks"], at_least=0.93, detail=described(found))
