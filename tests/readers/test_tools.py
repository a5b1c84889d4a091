"""What evaluation tools write, and tables of models by metrics."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pairrank
from tests.helpers import run, warned
from tests.readers.helpers import followed, holds, lines, offers, read, refusal, saved_every_way


def nested_every_way(records):
    pl.DataFrame(records).write_parquet(buffer := io.BytesIO())
    jsonl = "".join(json.dumps(record) + "\n" for record in records)
    return [jsonl, json.dumps(records), buffer.getvalue(), records, pd.DataFrame(records), pl.LazyFrame(records)]


@pytest.mark.parametrize("baseline", [{"baseline": "T"}, {}])
def test_arena_hard_shows_the_baseline_first_and_then_second(baseline):
    games = [("P", "B>A", "A>>B"), ("P", "A=B", None), ("Q", "A>B", "A>B")]
    records = [
        {"uid": f"q{number}", "judge": "j", "model": model, **baseline, "games": [{"score": one}, {"score": two}]}
        for number, (model, one, two) in enumerate(games)
    ]
    for source in nested_every_way(records):
        found = read(source)
        holds(found, "j:P>T*2 j:P=T j:T>Q j:Q>T".replace("T", baseline.get("baseline", "baseline")))
        assert (found.sided, found.clusters) == (True, 3)
        assert found.items[found.left[found.strong == 1]].tolist() == ["P"]
        assert sorted(found.outcome.tolist()) == [-1, 0, 1, 1, 1]


def test_mt_bench_has_two_games_with_the_sides_swapped():
    games = [("model_1", "model_1"), ("model_1", "model_2"), ("tie", "error")]
    shared = {"model_1": "P", "model_2": "Q", "judge": ["j", "pair-v2"]}
    records = [shared | {"question_id": n, "g1_winner": one, "g2_winner": two} for n, (one, two) in enumerate(games)]
    for source in nested_every_way(records):
        found = read(source)
        holds(found, "P>Q*3 Q>P P=Q")
        assert sorted(found.outcome.tolist()) == [-1, 0, 1, 1, 1]
    assert read(records, judge="judge.0").judges.tolist() == ["j"]
    holds(read(records, winner="g1_winner", judge=""), "P>Q*2 P=Q")


def inspect_log(model, values, epochs=1):
    samples = [
        {"id": number, "epoch": epoch, "scores": value and {"match": {"value": value}}, "events": [{"event": "x"}]}
        for epoch in range(1, epochs + 1)
        for number, value in enumerate(values)
    ]
    return json.dumps({"version": 2, "eval": {"task": "sums", "model": model}, "samples": samples, "reductions": [{}]})


@pytest.mark.parametrize(
    ("first", "second", "votes"),
    [
        ("CCI", "NCI", "P>Q*2 P=Q*4"),
        ("CP", "PI", "P>Q*4"),
        (["C", None], "IC", "P>Q*2"),
        ([0.7, True], [0.2, "I"], "P>Q*4"),
    ],
)
def test_inspect_logs_are_compared_by_sample_and_epoch(first, second, votes, tmp_path):
    for name, model, values in (("a", "P", first), ("b", "Q", second)):
        (tmp_path / f"{name}.json").write_text(inspect_log(model, values, epochs=2), "utf-8")
    found = read(tmp_path / "*.json")
    holds(found, votes)
    assert found.clusters == len(first)


def test_an_inspect_log_that_cannot_be_ranked_says_why():
    assert "one model, 'P', and a ranking needs a second model" in refusal(inspect_log("P", "CI"))
    assert "no samples" in refusal(inspect_log("P", ""))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("_journal/start.json", "{}")
    assert "inspect log convert" in refusal(buffer.getvalue())


def test_lm_evaluation_harness_has_a_folder_for_each_model_and_a_file_for_each_task(tmp_path):
    for day, (model, right) in enumerate({"tern": 3, "skua": 2, "auk": 0}.items(), 1):
        (tmp_path / model).mkdir()
        for task, metric, filters in (("arc_easy", "acc", ["none"]), ("gsm8k", "exact_match", ["strict", "loose"])):
            rows = [{"doc_id": n, "doc": {}, "filter": f, metric: float(n < right)} for f in filters for n in range(3)]
            path = tmp_path / model / f"samples_{task}_2031-01-0{day}T10-11-12.5.jsonl"
            path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    pattern = tmp_path / "*" / "samples_*.jsonl"
    assert followed(pattern, offers(pattern)[0]) == "tern skua auk"
    assert read(pattern, where={"filter": ["none", "loose"]}).correct.sum(axis=1).tolist() == [0, 4, 6]
    assert "one model, 'auk'" in refusal(tmp_path / "auk" / "*", where="filter=none")
    assert "pattern" in run("rank", tmp_path, code=2).stderr


FIGURES = {("P", "acc"): 0.9, ("Q", "acc"): 0.8, ("R", "acc"): 0.7, ("P", "rmse"): 1.5, ("Q", "rmse"): 2.5}


@pytest.mark.parametrize(
    "text",
    [
        "model,acc,rmse / P,0.9,1.5 / Q,0.8,2.5 / R,0.7,",
        "metric,P,Q,R / acc,0.9,0.8,0.7 / rmse,1.5,2.5,",
        "method,metric,value" + "".join(f" / {model},{metric},{value}" for (model, metric), value in FIGURES.items()),
    ],
)
def test_models_by_metrics_keep_their_figures_and_have_tasks_in_place_of_judges(text):
    for source in saved_every_way(lines(text)):
        found = read(source, lower_is_better="rmse")
        holds(found, "P>Q*2 P>R Q>R")
        assert (found.judges, found.clusters, found.warnings) == (None, 2, ())
        kept = found.metrics
        assert (
            dict(zip(zip(kept.items[kept.item], kept.tasks[kept.task], strict=True), kept.value, strict=True))
            == FIGURES
        )
        np.testing.assert_equal(kept.table(found.items), [[0.9, 1.5], [0.8, 2.5], [0.7, np.nan]])
        assert kept.lower_is_better.tolist() == [False, True]
    said = run("rank", "-", "--lower-is-better", "rmse", "--shape", "ratings", stdin=lines(text)).stderr
    assert "2 tasks" in said
    assert "judge" not in said


def test_the_seeds_of_a_task_are_one_cluster():
    rows = [
        f"{name},{task},{seed},{value + seed}"
        for name, value in (("P", 9.5), ("Q", 7))
        for task in "xy"
        for seed in (1, 2)
    ]
    found = read("\n".join(["algorithm,task,seed,reward", *rows]))
    holds(found, "P>Q*4")
    assert (found.clusters, found.metrics.tasks.tolist()) == (2, ["x", "y"])
    assert found.metrics.table(found.items[::-1]).tolist() == [[8.5, 8.5], [11, 11]]


def test_a_leaderboard_is_ranked_by_its_benchmarks_alone():
    found = read(
        lines("Rank,Model,Maker,#Params (B),Average,Maths,Prose / 1,P,Acme,7,80%,81.5%,78% / 2,Q,Bolt,70,60%,61%,-")
    )
    holds(found, "P>Q")
    assert "'#Params (B)'" in warned(found)["skipped-rows"]


def test_figures_give_the_votes_of_a_plain_count():
    values = np.random.default_rng(0).integers(5, size=(6, 9)) + 10.5
    frame = pd.DataFrame(values, index=pd.Index(list("PQRSTU"), name="model")).add_prefix("bench")
    wins = pairrank.rank(frame).to_frame().sort("item")["wins"]
    assert wins.to_list() == (values[:, None] > values).sum(axis=(1, 2)).tolist()
