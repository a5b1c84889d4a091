import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import pairrank
from pairrank import BradleyTerry, Comparisons, InputError
from tests.helpers import random_rows, run, scores, votes

ELO = 400 / math.log(10)


def test_one_anchor_shifts_the_scale_and_errors_are_those_of_differences_from_it():
    data = Comparisons.from_sides(**random_rows(0))
    plain, anchored = (pairrank.intervals(data, BradleyTerry(prior_sd=2.0, anchor=own)) for own in (None, {3: 10}))
    gaps = [plain.difference(item, 3) for item in anchored]
    assert anchored.scores == pytest.approx([10 + gap.value for gap in gaps])
    assert anchored.score_error == pytest.approx([gap.error for gap in gaps])
    assert (anchored[3].score, anchored.to_dict()["anchors"]) == (10, {"3": 10})


@pytest.mark.parametrize("seed", range(3))
def test_several_anchors_give_the_maximum_over_the_other_scores_and_its_errors(seed):
    rows, given = random_rows(seed, 8, 500, ties=0), {1: 2.0, 4: 0.5, 6: 1.0}
    free = [item for item in range(8) if item not in given]
    design = np.eye(8)[rows["left"]] - np.eye(8)[rows["right"]]

    def leads(values):
        return design[:, free] @ values + design[:, list(given)] @ list(given.values())

    best = minimize(lambda values: -log_expit((2 * rows["outcomes"] - 1) * leads(values)).sum(), np.zeros(5)).x
    information = design[:, free].T * (expit(leads(best)) * expit(-leads(best))) @ design[:, free]
    ranking = pairrank.intervals(Comparisons.from_sides(**rows), BradleyTerry(prior_sd=math.inf, anchor=given))
    assert {item: ranking[item].score for item in given} == given
    assert [ranking[item].score for item in free] == pytest.approx(best, abs=1e-4)
    errors = np.sqrt(np.linalg.inv(information).diagonal())
    assert [ranking[item].score_error for item in [*free, *given]] == pytest.approx([*errors, 0, 0, 0], abs=1e-4)


@pytest.mark.parametrize("given", [{0: 0.3}, {0: 0.3, 5: -1.0}], ids=["one", "several"])
def test_anchors_in_elo_points_give_the_same_fit(given):
    data = Comparisons.from_sides(**random_rows(1))
    logit = pairrank.intervals(data, BradleyTerry(anchor=given))
    elo = pairrank.intervals(data, BradleyTerry(scale="elo", anchor={k: 1500 + ELO * v for k, v in given.items()}))
    assert elo.scores == pytest.approx(1500 + ELO * logit.scores)
    assert elo.score_error == pytest.approx(ELO * logit.score_error, abs=1e-5)


def test_an_anchor_moves_only_its_own_group_and_does_not_join_groups():
    data, gap = votes("A>B*3 B>A X>Y*2 Y>X"), math.log(3)
    one = pairrank.rank(data, BradleyTerry(prior_sd=math.inf, anchor={"A": 5}))
    assert scores(one) == pytest.approx({"A": 5, "B": 5 - gap, "X": math.log(2) / 2, "Y": -math.log(2) / 2})
    both = pairrank.intervals(data, BradleyTerry(prior_sd=math.inf, anchor={"A": 5, "Y": 0}))
    assert scores(both) == pytest.approx({"A": 5, "B": 5 - gap, "X": math.log(2), "Y": 0})
    assert both["X"].score_error == pytest.approx(math.sqrt(1 / 2 + 1))
    with pytest.raises(InputError, match="No chain of votes"):
        both.probability("A", "X")


def test_anchors_bound_an_item_that_maximum_likelihood_alone_could_not_place():
    ranking = pairrank.rank(votes("A>B B>C"), BradleyTerry(prior_sd=math.inf, anchor={"A": 3, "C": 1}))
    assert ranking["B"].score == pytest.approx(2)


@pytest.mark.parametrize(
    ("anchors", "message"),
    [
        (["Z=0"], "no item 'Z'"),
        (["A"], "not ITEM=SCORE"),
        (["A=nan"], "finite score for 'A'"),
        (["A=1", "A=2"], "two scores"),
        (["A=1500", "B=1000"], "--scale elo"),
    ],
)
def test_a_bad_anchor_is_refused(anchors, message):
    options = [f"--anchor={anchor}" for anchor in anchors]
    assert message in run("rank", "-", *options, stdin="winner,loser\nA,B\n", code=2).stderr


def test_an_anchors_label_may_hold_an_equals_sign():
    printed = run("rank", "-", "--anchor", "t=0.7=2", "--format", "csv", stdin="winner,loser\nt=0.7,t=0\n").stdout
    assert printed.splitlines()[1].startswith("t=0.7,1,2.0,")
