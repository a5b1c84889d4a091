"""How well held-out votes are predicted: the mean of 20 random 80/20 splits of public data, default settings."""

import numpy as np

import pairrank
from benchmarks.measure import Figure
from benchmarks.workloads import public_data

METHODS = {
    "crowd": pairrank.CrowdRank(),
    "bradley-terry": pairrank.BradleyTerry(),
    "serialrank": pairrank.SerialRank(),
}
OPTIONS = {"icehockey.csv": {"left": "visitor", "right": "opponent", "left_score": "v_goals", "right_score": "o_goals"}}


def held_out(votes, method):
    """The accuracy on decided votes, where no lead counts half, and the log loss on all votes."""
    results = []
    for seed in range(20):
        train, test = next(votes.splits(5, seed))
        lead = method.solve(train).model.predict(test)
        accuracy = np.average((1 + np.sign(lead) * test.outcome) / 2, weights=test.count * np.abs(test.outcome))
        loss = np.average(np.logaddexp(0, lead) - lead * test.share, weights=test.count)
        results.append((accuracy, loss))
    return np.mean(results, axis=0)


def log_loss(train, test, prior_sd):
    model = pairrank.BradleyTerry(prior_sd=prior_sd).solve(train).model
    variances = 0 if model.variances is None else model.variances[test.left] + model.variances[test.right]
    lead = model.predict(test) / np.sqrt(1 + np.pi / 8 * variances)
    return np.average(np.logaddexp(0, lead) - lead * test.share, weights=test.count)


def priors():
    """On each public file that can be read, what `auto` loses against a prior of 2."""
    folder = public_data("")
    for path in sorted(folder.glob("*.*")) if folder else []:
        try:
            votes = pairrank.read(path, **OPTIONS.get(path.name, {}))
        except pairrank.InputError:
            continue
        if path.name == "essays-adaptive.csv":  # Its later pairs give away the votes that are held out.
            continue
        splits = (next(votes.splits(5, seed)) for seed in range(20))
        auto, fixed = np.array([[log_loss(*split, sd) for sd in ("auto", 2.0)] for split in splits]).T
        allowed = round(max(0.003, 2 * np.std(auto - fixed, ddof=1) / np.sqrt(20)), 4)
        work, detail = (
            f"{path.name}: log loss of `auto` less that of 2",
            f"{auto.mean():.4f} against {fixed.mean():.4f}",
        )
        yield Figure(work, round(np.mean(auto - fixed), 4), at_most=allowed, detail=detail)


def figures():
    yield from priors()
    for name, floor in (
        ("cems.csv", 0.82),
        ("topmodel.csv", 0.75),
        ("llmfao.csv", None),
        ("reading.csv", None),
    ):
        if path := public_data(name):
            votes = pairrank.read(path)
            crowd, plain, serial = (held_out(votes, method) for method in METHODS.values())
            others = f"Bradley-Terry {plain[0]:.3f}, SerialRank {serial[0]:.3f}"
            yield Figure(f"{name}: crowd's accuracy", crowd[0], at_least=floor, detail=others)
            work, detail = (
                f"{name}: its log loss less Bradley-Terry's",
                f"{crowd[1]:.4f} against {plain[1]:.4f}",
            )
            yield Figure(work, round(crowd[1] - plain[1], 4), at_most=0.005, detail=detail)
