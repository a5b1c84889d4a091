import numpy as np

import pairrank
from pairrank import Comparisons
from pairrank.data.responses import as_answers, from_answers
from tests.helpers import random_rows


def cells(part):
    return {(judge, item) for side in (part.left, part.right) for judge, item in zip(part.judge, side, strict=True)}


def test_each_vote_is_held_out_once_even_from_one_counted_row():
    splits = list(Comparisons.from_pairs(["a"], ["b"], counts=[1000]).splits(5, seed=0))
    assert sum(len(test) for _, test in splits) == 1000
    assert all(len(train) + len(test) == 1000 and 150 < len(test) < 250 for train, test in splits)


def test_a_cluster_is_never_split():
    data = Comparisons.from_sides(**random_rows(0), clusters=np.arange(300) % 20)
    for train, test in data.splits(4, seed=0):
        assert len(set(test.cluster)) == 5
        assert not set(train.cluster) & set(test.cluster)


def test_judges_who_are_their_own_clusters_keep_votes_to_learn_from():
    rows = random_rows(0)
    for train, _ in Comparisons.from_sides(**rows, clusters=rows["judges"]).splits(4, seed=0):
        assert len(set(train.judge)) == 5


def test_a_held_out_pair_of_a_ranking_has_an_item_that_its_judge_has_not_placed():
    data = pairrank.read(np.tile(np.arange(1, 9), (10, 1)), shape="rankings")
    for train, test in data.splits(5, seed=0):
        known = cells(train)
        assert len(train) > len(test) > 0
        for judge, left, right in zip(test.judge, test.left, test.right, strict=True):
            assert not {(judge, left), (judge, right)} <= known


def test_benchmark_results_are_split_by_question_with_their_trials():
    correct, _, question = as_answers(np.random.default_rng(0).random((3, 10, 4)) < 0.5)
    data = from_answers(np.arange(3), correct, np.ones_like(correct), question)
    splits = list(data.splits(5, seed=0))
    assert [(len(train), len(test)) for train, test in splits] == [(3 * 8 * 4, 3 * 2 * 4)] * 5
    assert sum(test.correct.sum() for _, test in splits) == correct.sum()


def test_votes_with_times_are_predicted_only_from_earlier_ones():
    data = pairrank.read({"winner": ["a", "b"] * 50, "loser": ["b", "a"] * 50, "round": range(100)}, time="round")
    rounds = [[sorted(part.times[part.time]) for part in split] for split in data.splits(5, seed=0)]
    assert rounds == [[list(range(start)), list(range(start, start + 10))] for start in range(50, 100, 10)]
