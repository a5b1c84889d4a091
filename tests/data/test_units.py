"""The units whose votes depend on each other, and the pairing, through every derived set of votes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import pairrank
from pairrank import Comparisons
from pairrank.data.columns import take
from pairrank.data.comparisons import merged
from tests.helpers import random_rows

ROWS = random_rows(0)
PLAIN = Comparisons.from_sides(**ROWS)
PROMPTED = replace(PLAIN, prompt=np.arange(300) % 20)


def sizes(votes, automatic=True):
    return {noun: len(set(codes)) for noun, codes in votes.units(automatic).items()}


def test_the_judge_and_the_prompt_are_units_only_where_that_is_asked():
    assert (sizes(PLAIN), sizes(PROMPTED), sizes(PROMPTED, False)) == ({"judge": 5}, {"judge": 5, "prompt": 20}, {})
    assert sizes(Comparisons.from_pairs(["a"], ["b"])) == {}


@pytest.mark.parametrize("automatic", [True, False])
def test_a_named_unit_replaces_the_automatic_ones(automatic):
    assert sizes(Comparisons.from_sides(**ROWS, clusters=np.arange(300) % 7), automatic) == {"cluster": 7}
    assert sizes(Comparisons.from_sides(**ROWS, clusters=ROWS["judges"]), automatic) == {"judge": 5}


def test_units_are_numbered_without_gaps():
    assert take(PROMPTED, np.array([19, 3, 39])).units(True)["prompt"].tolist() == [1, 0, 1]
    assert sizes(take(PROMPTED, np.zeros(300, bool))) == {"judge": 0, "prompt": 0}


def test_one_cluster_or_none_replaces_every_unit_and_shares_the_totals():
    crossed = pairrank.read(b"a,b,winner,loser\n1,1,P,Q\n1,2,Q,P\n", shape="pairs", cluster=["a", "b"])
    assert sizes(crossed.with_cluster(np.array([1, 0]))) == {"cluster": 2}
    single, independent = PROMPTED.with_cluster(np.arange(300) % 3), PROMPTED.with_cluster(None)
    assert (sizes(single), single.clusters, sizes(independent), independent.clusters) == ({"cluster": 3}, 3, {}, None)
    assert single.pairs is independent.pairs is PROMPTED.pairs
    assert sizes(merged(independent)) == {}


DERIVED = {
    "take": lambda votes: take(votes, votes.left > 3),
    "merged": merged,
    "trimmed": lambda votes: take(votes, votes.left > 3).trimmed(),
    "category": lambda votes: votes.of_category(1),
    "split": lambda votes: next(votes.splits(4, 0))[0],
    "in order": lambda votes: next(votes.splits(4, 0, in_order=True))[0],
    "resample": lambda votes: votes.resampler(judged=True)(np.random.default_rng(0)),
}


@pytest.mark.parametrize("derive", DERIVED.values(), ids=DERIVED)
@pytest.mark.parametrize("named", [None, ["batch", "prompt", "room"]])
def test_units_and_the_pairing_follow_their_rows(derive, named):
    table = {
        "left": ROWS["left"] + 10,
        "right": ROWS["right"] + 10,
        "winner": ROWS["outcomes"],
        "judge": ROWS["judges"],
    }
    table |= {"prompt": ROWS["left"], "room": ROWS["right"], "batch": np.arange(300) % 9, "kind": np.arange(300) % 2}
    votes = derive(pairrank.read(table, cluster=named, by="kind", pairing="adaptive"))
    units = votes.units(True)
    assert list(units) == (["cluster", "prompt", "cluster 2"] if named else ["judge", "prompt"])
    assert units["prompt"].tolist() == np.unique(votes.left, return_inverse=True)[1].tolist()
    assert not named or units["cluster 2"].tolist() == np.unique(votes.right, return_inverse=True)[1].tolist()
    assert votes.pairing == "adaptive"


def test_ballots_and_results_keep_their_pairing():
    ratings = pairrank.read(np.random.default_rng(0).random((6, 4)), shape="ratings", pairing="adaptive")
    results = pairrank.read(np.eye(4, dtype=bool), shape="results", pairing="adaptive")
    for votes in (ratings, results):
        derived = [
            votes.trimmed(),
            votes.by_evidence(),
            merged(votes),
            *votes.blocks(),
            *next(votes.splits(2, 0, True)),
        ]
        derived.append(votes.resampler(judged=True)(np.random.default_rng(0)))
        assert {one.pairing for one in derived} == {"adaptive"}


def test_prompts_are_held_out_whole():
    for fitted, held in PROMPTED.splits(4, seed=0):
        assert len(set(held.prompt)) == 5
        assert not set(fitted.prompt) & set(held.prompt)


def test_too_few_prompts_leave_no_part_empty():
    assert all(len(fitted) and len(held) for fitted, held in replace(PLAIN, prompt=np.arange(300) % 2).splits(4, 0))


def test_of_named_judges_and_prompts_the_prompts_are_held_out():
    votes = replace(PLAIN, cluster=PLAIN.judge, crossed=PROMPTED.prompt[:, None], cluster_nouns=("judge", "prompt"))
    assert not any(set(fitted.crossed[:, 0]) & set(held.crossed[:, 0]) for fitted, held in votes.splits(4, 0))


def test_adaptive_votes_are_predicted_from_the_rows_before_them():
    votes = replace(PROMPTED, pairing="adaptive", seconds=np.arange(300.0))
    found = [(fitted.seconds.tolist(), held.seconds.tolist()) for fitted, held in votes.splits(5, 0, in_order=True)]
    assert found == [(list(range(start)), list(range(start, start + 30))) for start in range(150, 300, 30)]


@pytest.mark.parametrize(
    ("votes", "in_order"),
    [
        (replace(PLAIN, pairing="adaptive"), False),
        (replace(PLAIN, pairing="fixed"), True),
        (PLAIN, True),
        (merged(replace(PLAIN, pairing="adaptive")), True),
        (pairrank.read(np.full((3, 3), 9) - 9 * np.eye(3), shape="matrix", pairing="adaptive"), True),
        (replace(PLAIN, pairing="adaptive", times=np.arange(300.0), time=np.arange(300)[::-1]), True),
    ],
    ids=["not asked", "fixed", "unknown", "merged", "matrix", "with times"],
)
def test_otherwise_the_order_of_the_rows_changes_no_split(votes, in_order):
    def held(splits):
        return [Counter(zip(one.left, one.right, one.outcome, one.count, strict=True)) for _, one in splits]

    assert held(votes.splits(3, 0, in_order)) == held(replace(votes, pairing=None).splits(3, 0))
