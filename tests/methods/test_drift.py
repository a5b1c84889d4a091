import json
import math
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import pairrank
from benchmarks.careers import careers
from pairrank import BradleyTerry, InputError
from tests.helpers import run, scores, warned

LEAGUE = "examples/league.csv"
ELO = 400 / math.log(10)


def games(seed=0, items=6, size=120, rounds=8):
    """Games with ties and shares, neutral ground and a covariate, in rounds that are unevenly spaced."""
    rng = np.random.default_rng(seed)
    left = rng.integers(items, size=size)
    right, rest = (left + rng.integers(1, items, size=size)) % items, rng.normal(size=size)
    share = np.where(rng.random(size) < 0.2, rng.choice([0.5, 0.8], size), rng.logistic((left - right) / 3 + rest) > 0)
    columns = {"left": left, "right": right, "result": share, "rest": rest, "neutral": rng.random(size) < 0.3}
    return pl.DataFrame(columns | {"round": rng.integers(rounds, size=size) ** 2})


def read(frame, **options):
    return pairrank.read(frame, left_wins=1, right_wins=0, **{"time": "round"} | options)


def dense(frame, drift, sd, times, columns=()):
    """Newton's method with a score for every item at each of these times. Gives items x times, effects, covariance."""
    items, number = frame["left"].max() + 1, len(times)
    step, rows = np.searchsorted(times, frame["round"]), np.arange(len(frame))
    design = np.zeros((len(frame), items * number))
    design[rows, frame["left"].to_numpy() * number + step] = 1
    design[rows, frame["right"].to_numpy() * number + step] = -1
    design = np.column_stack([design, *columns])
    walk = np.diff(np.eye(number), axis=0) / (drift * np.sqrt(np.diff(times)))[:, None]
    prior = np.zeros((design.shape[1],) * 2)
    prior[: items * number, : items * number] = np.kron(np.eye(items), walk.T @ walk)
    for item in range(items):
        first = item * number + step[((frame["left"] == item) | (frame["right"] == item)).to_numpy()].min()
        prior[first, first] += sd**-2
    for place, column in enumerate(columns, items * number):
        prior[place, place] = (1 if set(column) <= {0, 1} else np.mean(column**2)) / 100
    point = np.zeros(len(prior))
    for _ in range(30):
        chance = expit(design @ point)
        hessian = design.T * (chance * (1 - chance)) @ design + prior
        point += np.linalg.solve(hessian, design.T @ (frame["result"].to_numpy() - chance) - prior @ point)
    return point[: items * number].reshape(items, number), point[items * number :], np.linalg.inv(hessian)


def by_item(ranking, values):
    return values[np.argsort(ranking.items)]


@pytest.mark.parametrize(("seed", "at"), [(0, 49), (1, 20), (2, 60)])
def test_a_dense_solver_agrees_at_between_and_after_the_votes(seed, at):
    frame = games(seed)
    times = np.unique([*frame["round"], at])
    columns = 1.0 - frame["neutral"].to_numpy(), frame["rest"].to_numpy()
    expected, effects, _ = dense(frame, 0.2, 1.5, times, columns)
    method = BradleyTerry(drift=0.2, prior_sd=1.5, side_bias=True, at=at, fit_statistics=True)
    ranking = pairrank.rank(read(frame, covariate="rest"), method)
    now = expected[:, np.searchsorted(times, at)]
    assert by_item(ranking, ranking.scores) == pytest.approx(now - now.mean(), abs=1e-6)
    assert [ranking.side_bias.value, ranking.covariates["rest"].value] == pytest.approx(effects, abs=1e-6)
    plain = dense(frame, 0.2, 1.5, times, columns[:1])[0][:, np.searchsorted(times, at)]
    shift = now - now.mean() - (plain - plain.mean())
    assert by_item(ranking, ranking.statistics["control_shift"]) == pytest.approx(shift, abs=1e-6)
    step = np.searchsorted(times, frame["round"])
    chance = expit(expected[frame["left"], step] - expected[frame["right"], step] + effects @ columns)
    own = ((frame["left"] == 0) | (frame["right"] == 0)).to_numpy()
    infit = ((frame["result"].to_numpy() - chance)[own] ** 2).sum() / (chance * (1 - chance))[own].sum()
    assert ranking[0].infit == pytest.approx(infit, abs=1e-5)


@pytest.mark.parametrize(("at", "anchor"), [(20, None), (80, {2: 1200.0})])
def test_the_history_and_all_errors_are_those_of_the_dense_posterior(at, anchor):
    frame = games(3).with_columns(pl.col("result").round())
    times = np.unique([*frame["round"], at])
    expected, _, covariance = dense(frame, 0.2, 1.5, times)
    ranking = pairrank.intervals(read(frame), BradleyTerry(drift=0.2, prior_sd=1.5, at=at, scale="elo", anchor=anchor))
    origin = np.zeros(expected.shape)
    origin[:, np.searchsorted(times, at)] = np.eye(6)[2] if anchor else 1 / 6
    contrast = np.eye(origin.size) - origin.ravel()
    errors = ELO * np.sqrt(np.diag(contrast @ covariance @ contrast.T).clip(0)).reshape(expected.shape)
    history = ranking.history()
    cells = history["item"].to_numpy(), np.searchsorted(times, history["time"])
    centred = (1200 if anchor else 1000) + ELO * (expected - (origin * expected).sum())
    assert history["score"].to_numpy() == pytest.approx(centred[cells], abs=1e-3)
    assert history["score_error"].to_numpy() == pytest.approx(errors[cells], rel=0.08)
    assert by_item(ranking, ranking.score_error) == pytest.approx(errors[:, np.searchsorted(times, at)], rel=0.08)
    assert history["item"].unique(maintain_order=True).to_list() == list(ranking)


@pytest.mark.parametrize("prior_sd", ["auto", 2.0, math.inf])
@pytest.mark.parametrize("drift", [0, 1e-9, 1e-4])
def test_a_tiny_drift_gives_the_fixed_scores(drift, prior_sd):
    leagues = careers(np.random.default_rng(0), 12, 1500, 3, 0, gap=1, across=0.05).games
    fixed = pairrank.rank(leagues, BradleyTerry(prior_sd=prior_sd))
    ranking = pairrank.rank(pairrank.read(leagues, time="date"), BradleyTerry(drift=drift, prior_sd=prior_sd))
    assert scores(ranking) == pytest.approx(scores(fixed), abs=0.005 if prior_sd == "auto" else 1e-5)


def test_a_tiny_drift_gives_the_fixed_errors_with_clusters_too():
    frame = games(4, size=300).with_columns(prompt=pl.int_range(300) // 3, round=pl.lit(0))
    frame = pl.concat([frame, frame.with_columns(round=pl.lit(1))])
    fixed = pairrank.intervals(read(frame, time=None, cluster="prompt"))
    ranking = pairrank.intervals(read(frame, cluster="prompt"), BradleyTerry(drift=1e-6))
    assert ranking.score_error == pytest.approx(fixed.score_error, rel=0.12)


def test_whr_agrees_once_its_prior_is_matched():
    whr = pytest.importorskip("whr")
    frame = careers(np.random.default_rng(1), 8, 300, 3, 0.5).games.sort("date")
    # Near zero, so many draws against a score of zero are a normal prior of variance 4 / 400.
    base = whr.Base(w2=(0.5 * ELO) ** 2 / 365.25, virtual_games=400)
    for day, winner, loser in frame.cast(pl.Int32).rows():
        base.create_game(str(winner), str(loser), "B", day)
    base.iterate(500)
    ranking = pairrank.rank(frame, BradleyTerry(drift=0.5, prior_sd=0.1, scale="elo"))
    theirs = np.array([elo for item in ranking for _, elo, _ in base.ratings_for_player(str(item))])
    assert np.ptp(theirs) > 200
    assert np.ptp(ranking.history()["score"].to_numpy() - theirs) < 0.1


@pytest.mark.parametrize("options", [{}, {"covariate": "rest"}])
def test_the_order_of_the_rows_never_matters(options):
    frame = games(5, size=600).with_columns(
        result=pl.when(pl.col("round") > 20).then("result").otherwise(1 - pl.col("result"))
    )
    one, other = (pairrank.rank(read(rows, **options)) for rows in (frame, frame.sample(600, shuffle=True, seed=1)))
    assert one.drift > 0
    assert one.drift == pytest.approx(other.drift, abs=1e-12)
    assert scores(one) == pytest.approx(scores(other), abs=1e-12)


def test_auto_finds_the_true_drift_and_the_weak_newcomers():
    sample = careers(np.random.default_rng(2), 400, 12_000, 8, 0.4, career=3, spread=0.4, handicap=1.5)
    votes = pairrank.read(sample.games, time="date")
    ranking = pairrank.rank(votes)
    assert ranking.drift == pytest.approx(0.4, rel=0.2)

    def error(found):
        return np.std(found.scores - sample.truth[found.items])

    assert error(ranking) < 0.95 * error(pairrank.rank(votes, BradleyTerry(drift=ranking.drift, prior_sd=2.0)))


@pytest.mark.parametrize("seed", range(4))
def test_auto_finds_little_drift_where_there_is_none_even_on_a_ladder(seed):
    rng = np.random.default_rng(seed)
    rung = rng.integers(29, size=3000)
    won = rng.logistic(0.5, size=3000) > 0
    ladder = pl.DataFrame({"winner": rung + won, "loser": rung + 1 - won, "round": np.arange(3000)})
    ranking = pairrank.rank(pairrank.read(ladder, time="round"))
    assert ranking.drift * math.sqrt(3000) < 0.2
    assert scores(ranking) == pytest.approx(scores(pairrank.rank(ladder)), abs=0.5)


def test_an_item_that_left_is_named_and_is_the_least_certain():
    ranking = pairrank.intervals(LEAGUE, BradleyTerry(drift=0.3))
    assert (ranking.items[0], ranking["Fairhaven"].last_seen, ranking.at) == ("Fairhaven", "2016-10-11", "2023-10-23")
    assert "'Fairhaven' (2016-10-11)" in warned(ranking)["not-seen-lately"]
    assert ranking.score_error[0] > 2 * ranking.score_error[1:].max()
    assert "Last seen" in str(ranking)


def test_an_early_ranking_lacks_later_items_and_warns_of_nobody():
    ranking = pairrank.rank(LEAGUE, BradleyTerry(drift=0.3, at=date(2015, 6, 30)))
    assert "Glenrock" not in ranking
    assert ranking.ranks.tolist() == [1, 2, 3, 4, 5, 6]
    assert ranking.scores.mean() == pytest.approx(0, abs=1e-9)
    assert ranking["Ashford"].score > ranking["Brookvale"].score
    assert not ranking.warnings


def test_a_forecast_is_the_expected_share_under_the_posterior():
    frame, rng = games(6), np.random.default_rng(0)
    times = np.unique([*frame["round"], 100])
    expected, _, covariance = dense(frame, 0.2, 1.5, times)
    draws = rng.multivariate_normal(expected.ravel(), covariance, 20_000).reshape(-1, *expected.shape)[:, :, -1]
    ranking = pairrank.rank(read(frame), BradleyTerry(drift=0.2, prior_sd=1.5, at=100))
    best, worst = ranking.items[[0, -1]].tolist()
    assert ranking.probability(best, worst) == pytest.approx(expit(draws[:, best] - draws[:, worst]).mean(), abs=0.015)
    assert ranking.probability(best, worst) < expit(np.ptp(ranking.scores)) - 0.05


@pytest.mark.parametrize("drift", [0.2, 0])
def test_a_saved_or_pickled_ranking_keeps_its_history(tmp_path, drift):
    frame = pl.concat([games(7), games(7)[:1].with_columns(left=pl.lit(9, pl.Int64), round=pl.lit(50, pl.Int64))])
    ranking = pairrank.rank(read(frame), BradleyTerry(drift=drift, at=30))
    ranking.save(tmp_path / "model.npz")
    for other in (pairrank.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(ranking))):
        assert other.to_dict() == ranking.to_dict()
        assert other.history().equals(ranking.history())
        assert pairrank.versus(other, 0, 5).equals(pairrank.versus(ranking, 0, 5))
    assert pairrank.versus(ranking, 0, 5)["probability"].item() == ranking.probability(0, 5)


def test_compare_forecasts_the_future_and_lets_every_method_try():
    turned = {"winner": ["a"] * 60 + ["b"] * 40, "loser": ["b"] * 60 + ["a"] * 40, "round": range(100)}
    contest = pairrank.compare(pairrank.read(turned, time="round"), ["bradley-terry", "win-rate"]).to_frame()
    # The last 50 votes are held out in tens. Fixed scores get only the first ten right; drift soon follows the turn.
    assert contest["method"].to_list() == ["bradley-terry", "win-rate"]
    assert contest["accuracy"][0] >= 0.6
    assert contest["accuracy"][1] == 0.2


def test_each_category_has_its_own_history():
    ranking = pairrank.rank(read(games(8), by="neutral"), BradleyTerry(drift=0.2))
    alone = pairrank.rank(read(games(8).filter("neutral")), BradleyTerry(drift=0.2))
    assert scores(ranking.by["true"]) == pytest.approx(scores(alone))


def test_the_command_writes_the_history_and_says_when(tmp_path):
    path = tmp_path / "history.csv"
    shown = run("rank", LEAGUE, "--drift", "0.3", "--at", "2020-01-01", "--history", path, "--format", "json").stdout
    assert (json.loads(shown)["drift"], json.loads(shown)["at"]) == (0.3, "2020-01-01")
    assert path.read_text(encoding="utf-8").startswith("item,time,score,score_error\nFairhaven,2014-03-29,")
    assert pl.read_csv(path).height == 1200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--time date --method serialrank", "do not change over time"),
        ("--drift 0.2 --method win-rate", "--drift does not apply"),
        ("--at 2020-01-01", "--at needs the time"),
        ("--history past.csv", "--history needs the time"),
        ("--time date --at 2001-01-01", "The first vote is of 2014-03-01"),
        ("--time date --at 2020", "a whole date"),
        ("--drift -1", "above zero"),
        ("--drift 35", "Elo points"),
        ("--date-format %Y", "applies only to a column of dates"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    assert message in run("rank", LEAGUE, *options.split(), code=2).output


def test_two_anchors_keep_their_gap_at_every_time():
    history = pairrank.rank(LEAGUE, BradleyTerry(drift=0.3, anchor={"Ashford": 0, "Carrick": 1})).history()
    for item, score in (("Ashford", 0), ("Carrick", 1)):
        assert history.filter(item=item)["score"].to_numpy() == pytest.approx(score, abs=1e-6)
    assert history.filter(item="Brookvale")["score"].std() > 0.2


def test_drift_trust_and_a_covariate_are_found_together():
    rng, rounds = np.random.default_rng(0), np.arange(4000) // 200
    truth = rng.normal(0, 1, 8) + rng.normal(0, 0.25, (20, 8)).cumsum(axis=0)
    left, judge, length = rng.integers(8, size=4000), rng.integers(8, size=4000), rng.normal(size=4000)
    right = (left + rng.integers(1, 8, 4000)) % 8
    won = (rng.logistic(truth[rounds, left] - truth[rounds, right] + 0.7 * length) > 0) ^ (judge == 0)
    frame = pl.DataFrame({"left": left, "right": right, "winner": np.where(won, "left", "right"), "judge": judge})
    votes = pairrank.read(frame.with_columns(round=rounds, length=length), time="round", covariate="length")
    ranking = pairrank.intervals(votes, BradleyTerry(weigh_judges=True))
    assert ranking.trust[0] < 0.15 < 0.85 < min(ranking.trust[own] for own in range(1, 8))
    assert ranking.covariates["length"].value == pytest.approx(0.7, abs=0.2)
    assert ranking.drift == pytest.approx(0.25, abs=0.1)
    assert np.abs((ranking.scores - (truth[-1] - truth[-1].mean())[ranking.items]) / ranking.score_error).max() < 3


def test_a_drift_needs_times():
    with pytest.raises(InputError, match="time="):
        pairrank.rank(pairrank.read(LEAGUE), BradleyTerry(drift=0.2))
    with pytest.raises(InputError, match="no column of dates"):
        pairrank.rank("examples/committee.csv", BradleyTerry(drift=0.2))
    with pytest.raises(InputError, match="no history"):
        pairrank.rank(LEAGUE).history()


def test_a_fit_that_stops_early_says_so():
    assert "not-converged" in warned(pairrank.rank(LEAGUE, BradleyTerry(drift=0.3, max_iterations=1)))


def test_the_report_of_an_early_time_has_the_history_and_checks_the_judges(tmp_path):
    judged = pl.read_csv(LEAGUE).with_columns(judge=pl.int_range(600) % 4)
    pairrank.write_report(judged, tmp_path / "page.html", BradleyTerry(drift=0.3, at="2015-06-30"))
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Over time", "Last seen", "those of 2015-06-30", "unused-times"))
    assert "Glenrock" not in page
