import json

import polars as pl

from tests.helpers import run


def test_simulated_votes_rank_in_their_true_order(tmp_path):
    votes = run("simulate", "--items", 5, "--noise", 0, "--truth", tmp_path / "truth.csv").stdout
    ranking = json.loads(run("rank", "-", "--format", "json", stdin=votes).stdout)
    assert [row["item"] for row in ranking["items"]] == pl.read_csv(tmp_path / "truth.csv")["item"].to_list()


def test_the_votes_and_the_truth_cannot_share_a_file(tmp_path):
    assert "same file" in run("simulate", "-o", tmp_path / "a.csv", "--truth", tmp_path / "a.csv", code=2).stderr
