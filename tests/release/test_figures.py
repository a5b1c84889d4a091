"""The release's figures, under explicit options.

`figures.json` was recorded from commit 6175961, by calling each of `CASES`. Never record it from later code: a
figure that moves is a broken promise, unless CHANGELOG.md says why it was wrong, and then it is taken out.
Inputs come from `examples/` or from `random.random`, whose stream is fixed.
"""

import json
import math
import random
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import pairrank
from pairrank import BradleyTerry, Comparisons, CrowdRank, SerialRank

EXAMPLES = Path(__file__).parents[2] / "examples"
PRIOR_2 = BradleyTerry(prior_sd=2.0)
SAMPLED = {"rank_low": 1, "rank_high": 1, "p_top": 0.04}
BOOTSTRAPPED = {"scores": 1e-5, "score_error": 0.006, "p_top": 0.08}


def played(truth, pairs, bias=0.0):
    """A logistic vote on each pair of positions in `truth`, by six judges in turn. One in ten is a tie."""
    draw = random.Random(1).random
    left, right = zip(*pairs, strict=True)
    chances = [1 / (1 + math.exp(truth[b] - truth[a] - bias)) for a, b in pairs]
    outcomes = [0.5 if draw() < 0.1 else float(draw() < chance) for chance in chances]
    return Comparisons.from_sides(left, right, outcomes, [row % 6 for row in range(len(pairs))])


def answers(missing):
    """Six models x 40 questions x 2 trials, of which this share was not attempted."""
    draw = random.Random(2).random
    skills = [skill for skill in (0.5, 0.8, 0.3, 0.65, 0.4, 0.55) for _ in range(80)]
    return np.reshape([np.nan if draw() < missing else draw() < skill for skill in skills], (6, 40, 2))


def ratings():
    draw = random.Random(3).random
    rows = [(judge, item) for judge in range(24) for item in range(6) if draw() < 0.8]
    return pairrank.read([{"judge": j, "item": i, "rating": int(j % 3 + i / 2 + 6 * draw())} for j, i in rows])


LEAGUE = list(combinations(range(5), 2)) * 6
INPUTS = {
    "plain": lambda: played(
        [0.9, -0.3, 0.4, -1, 0, 0.6, -0.6], [(a, b) for a in range(7) for b in range(7) if a != b] * 11, 0.3
    ),
    "independent": lambda: votes("plain").with_cluster(None),
    "committee": lambda: pairrank.read(EXAMPLES / "committee.csv"),
    "clustered": lambda: pairrank.read(EXAMPLES / "battles.csv", cluster="prompt"),
    "rankings": lambda: pairrank.read(EXAMPLES / "tastes.csv"),
    "ratings": ratings,
    "results": lambda: pairrank.read(EXAMPLES / "results.csv"),
    "trials": lambda: pairrank.read(answers(0.2)),
    "ladder": lambda: played([-rung for rung in range(16)], [(rung, rung + 1) for rung in range(15)] * 12),
    "leagues": lambda: played(
        [3, 2.5, 2, 1.5, 1, 0, -0.5, -1, -1.5, -2], [*LEAGUE, *((a + 5, b + 5) for a, b in LEAGUE), (4, 5), (0, 9)]
    ),
    "baseline": lambda: played([0, -1, 0.5, 1, 2, 1.5], [(item, 0) for item in range(1, 6)] * 30, 0.5),
}
MIXED = ("plain", "clustered", "rankings", "ratings", "results", "trials")


@cache
def votes(name):
    return INPUTS[name]()


def by_label(ranking, *names):
    """These arrays in the order of the labels, so that a near tie cannot shuffle them."""
    return {name: getattr(ranking, name)[np.argsort(ranking.items)].tolist() for name in names}


def extras(ranking):
    bias, trust = ranking.side_bias, ranking.trust
    found = {"side_bias": [bias.value, bias.error]} if bias else {}
    return found | ({"trust": [trust[judge] for judge in sorted(trust)]} if trust else {})


def scores(name, method):
    return by_label(pairrank.rank(votes(name), method), "scores")


def fit(name, method):
    ranking = pairrank.rank(votes(name), method)
    return by_label(ranking, "scores", "ranks", "wins", "losses", "ties") | extras(ranking) | {"upsets": ranking.upsets}


def doubt(name, method, confidence=0.95):
    ranking = pairrank.intervals(votes(name), method, top=3, confidence=confidence, seed=1)
    gap = ranking.difference(*votes(name).items[:2])
    found = by_label(ranking, "scores", "score_error", "score_low", "score_high", *SAMPLED) | extras(ranking)
    # Sampling may tip a verdict whose chance is at the threshold.
    clear = np.abs(np.maximum(ranking.p_top, 1 - ranking.p_top) - confidence) > 0.02
    verdicts = dict(zip(map(str, ranking.items), ranking.verdict, strict=True))
    found |= {"verdict": verdicts, "tipping": [str(item) for item in ranking.items[~clear]]}
    return found | {"difference": [gap.value, gap.error]}


def crowd(**options):
    ranking = CrowdRank(prior_sd=options.pop("prior_sd", 2.0), seed=0, **options).fit(votes("rankings"))
    margins = ranking.margins(["p01", "p60", "newcomer"], ["fudge"] * 3, ["sorbet"] * 3).tolist()
    own = by_label(ranking.for_judge("p01"), "scores")["scores"]
    found = {"objective": ranking.objective, "penalty": ranking.penalty, "margins": margins, "for_judge": own}
    return found | by_label(ranking, "scores")


def hinge():
    """Its optimum is one number, but need not be one point."""
    method = CrowdRank(penalty=3.0, loss="hinge", consensus=False, tolerance=1e-4)
    return {"objective": method.fit(votes("plain")).objective}


def camps():
    found = pairrank.judges(votes("rankings"), seed=1)
    return {"camps": found.camps, "camp": "".join(map(str, found.to_frame()["camp"]))}


def contest(name):
    methods = [PRIOR_2, "serialrank", "least-squares", "rank-centrality", "win-rate", "fewest-upsets"]
    methods += [CrowdRank(penalty=3.0, prior_sd=2.0)] if name == "rankings" else []
    rows = sorted(pairrank.compare(votes(name), methods, seed=1).to_dict()["methods"], key=lambda row: row["method"])
    found = {field: [row[field] for row in rows] for field in ("method", "accuracy", "error")}
    return found | {"tau": [row["tau"]["bradley-terry"] for row in rows]}


def simulated(**settings):
    found = pairrank.simulate(items=5, judges=4, votes_per_judge=4, seed=7, **settings)
    return {
        "votes": " ".join(map("/".join, found.votes.select("judge", "left", "right", "winner").rows())),
        "truth": found.truth.to_dict(as_series=False),
        "judges": found.judges.to_dict(as_series=False),
    }


def serial(missing, comparison):
    ranks, values = pairrank.serial_rank(answers(missing), comparison, return_scores=True)
    return {"ranks": ranks.tolist(), "scores": values.tolist()}


def case(function, *arguments, within=1e-5, but=None, **options):
    """What to call, the figures' tolerance, and the fields that have another."""
    return partial(function, *arguments, **options), within, SAMPLED | (but or {})


OTHERS = {
    "serialrank": SerialRank(),
    "serialrank-glm": SerialRank(similarity="glm"),
    "serialrank-balanced": SerialRank(similarity="balanced"),
    "serialrank-sign": SerialRank(comparison="sign"),
    "least-squares": pairrank.LeastSquares(),
    "rank-centrality": pairrank.RankCentrality(),
    "win-rate": pairrank.WinRate(),
}
TRUSTING = BradleyTerry(prior_sd=2.0, weigh_judges=True)
CASES = {
    **{f"fit-{name}": case(fit, name, PRIOR_2) for name in (*MIXED, "committee")},
    **{f"{label}-{name}": case(scores, name, method) for label, method in OTHERS.items() for name in MIXED[:5]},
    **{f"prior-{sd}-{name}": case(scores, name, BradleyTerry(prior_sd=sd)) for sd in (1.5, math.inf) for name in MIXED},
    **{
        f"prior-{sd}-{name}": case(scores, name, BradleyTerry(prior_sd=sd, side_bias=name == "baseline"))
        for sd in (1.5, 2.0)
        for name in ("ladder", "leagues", "baseline")
    },
    "fewest-upsets": case(fit, "clustered", pairrank.FewestUpsets(seed=0)),
    "side-bias": case(fit, "plain", BradleyTerry(prior_sd=2.0, side_bias=True)),
    "trust": case(fit, "committee", TRUSTING, within=1e-3),
    **{f"intervals-{name}": case(doubt, name, PRIOR_2) for name in (*MIXED, "committee")},
    "intervals-narrow-prior": case(doubt, "plain", BradleyTerry(prior_sd=1.5, side_bias=True), 0.8),
    "intervals-no-prior": case(doubt, "plain", BradleyTerry(prior_sd=math.inf)),
    "intervals-elo": case(doubt, "clustered", BradleyTerry(prior_sd=2.0, scale="elo", side_bias=True), within=2e-3),
    **{
        f"bootstrap-{label}-{name}": case(doubt, name, OTHERS[label], within=0.02, but=BOOTSTRAPPED)
        for label, name in (("win-rate", "results"), ("least-squares", "clustered"))
    },
    "bootstrap-win-rate-plain": case(doubt, "independent", OTHERS["win-rate"], within=0.02, but=BOOTSTRAPPED),
    "crowd": case(crowd, penalty=3.0, tolerance=1e-7, within=5e-3),
    "crowd-narrow-prior": case(crowd, penalty=3.0, prior_sd=0.5, tolerance=1e-7, within=5e-3),
    "crowd-no-consensus": case(crowd, penalty=3.0, consensus=False, tolerance=1e-7, within=5e-3),
    "crowd-auto": case(crowd, penalty="auto", consensus=False, tolerance=1e-7, within=5e-3, but={"objective": 0.05}),
    "crowd-hinge": case(hinge, within=0.1),
    "panel-camps": case(camps),
    **{f"compare-{name}": case(contest, name, within=0.01) for name in ("plain", "clustered", "rankings", "results")},
    "simulate": case(simulated),
    "simulate-camps": case(simulated, spread=0.7, tiers=3, noise=0.5, noisy_judges=1, camps=2, ties=0.2),
    **{f"serial_rank-{gaps}-{kind}": case(serial, gaps, kind) for gaps in (0, 0.2) for kind in ("prob_diff", "sign")},
}


def assert_holds(found, recorded, within, where):
    """Whatever was recorded is still there. A mapping may have gained keys."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value, within, f"{where}.{key}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), where
        for place, value in enumerate(recorded):
            assert_holds(found[place], value, within, f"{where}[{place}]")
    else:
        assert found == pytest.approx(recorded, abs=within), where


@pytest.mark.parametrize("name", CASES)
def test_the_figures_are_those_of_the_release(name):
    compute, within, but = CASES[name]
    found, recorded = compute(), json.loads(Path(__file__).with_name("figures.json").read_text("utf-8"))[name]
    for item in recorded.pop("tipping", []):
        del recorded["verdict"][item]
    assert recorded
    for field, value in recorded.items():
        assert_holds(found[field], value, but.get(field, within), field)
