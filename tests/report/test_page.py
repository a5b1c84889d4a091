import hashlib
import html
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import pairrank
from pairrank import Comparisons, InputError
from pairrank.report import render_report
from pairrank.study import judging
from pairrank.study.study import Study
from tests.helpers import random_rows, run, votes
from tests.report.helpers import section, text_of


def headline(text, **options):
    return section(render_report(votes(text), **options), "verdict")


@pytest.fixture(scope="module")
def two_camps():
    simulation = pairrank.simulate(items=6, judges=12, votes_per_judge=60, camps=2, spread=3, seed=1)
    return simulation.votes.with_columns(judge="secret-" + pl.col("judge"))


@pytest.mark.parametrize(
    ("text", "top", "expected"),
    [
        ("A>B*40 B>C*40", None, "A ranks first, with 95% confidence."),
        (
            "A>B*6 B>A*5 B>C*60",
            None,
            "that is not settled. With 95% confidence, the votes do not rule out first place for: B",
        ),
        ("A=B", None, "2 items share first place. They are: A B"),
        ("A>B*40 B>C*40", 2, "The short list of 2 is settled, with 95% confidence for each item. In: A B Out: C"),
        (
            "A>B*50 B>C*6 C>B*5",
            2,
            "settle 1 of the 2 places, with 95% confidence. In: A Borderline, for 1 open place: B C",
        ),
        ("A>B*40 B>C*40 X>Y", 1, "Within group 1, of 3 items, the leader is: A Within group 2, of 2 items, any"),
    ],
)
def test_the_verdict_says_what_is_settled(text, top, expected):
    assert expected in headline(text, top=top)


def test_an_unconverged_fit_is_in_the_verdict():
    assert "not final" in headline("A>B*40 B>A", method=pairrank.BradleyTerry(max_iterations=1))


def test_the_command_in_the_page_makes_the_same_page(tmp_path, monkeypatch, two_camps):
    monkeypatch.chdir(tmp_path)
    two_camps.write_csv("my votes.csv")
    run("report", "my votes.csv", "--top", 2, "--scale", "elo", "--title", "It's $HOME", "-o", "report.html")
    first = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert hashlib.sha256((tmp_path / "my votes.csv").read_bytes()).hexdigest() in first
    assert f"pairrank {pairrank.__version__}" in first
    (tmp_path / "report.html").unlink()
    run(*shlex.split(html.unescape(re.search("<pre>(.*)</pre>", first)[1]))[1:])
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == first


def test_many_items_are_all_listed_in_a_page_that_can_be_mailed():
    page = render_report(Comparisons.from_sides(**random_rows(0, 500, 6000) | {"judges": None}))
    assert page.count('scope="row"') == 500
    assert len(page) < 400_000


def test_the_input_is_never_overwritten(tmp_path, two_camps):
    two_camps.write_csv(tmp_path / "votes.csv")
    with pytest.raises(InputError, match="is the input"):
        pairrank.write_report(tmp_path / "votes.csv", tmp_path / "votes.csv")
    assert np.array_equal(pl.read_csv(tmp_path / "votes.csv"), two_camps)


def test_a_title_typed_under_an_ascii_locale_is_kept():
    assert "<h1>Größe</h1>" in render_report(votes("A>B"), title="Größe".encode().decode("ascii", "surrogateescape"))


def test_a_studys_report_has_its_title_and_short_list_and_names_items_without_votes(tmp_path):
    (tmp_path / "items.csv").write_text("item\nP\nQ\n", encoding="utf-8")
    (tmp_path / "judges.txt").write_text("ana\n", encoding="utf-8")
    (tmp_path / "late.txt").write_text("Late.", encoding="utf-8")
    folder, inputs = tmp_path / "study", ["--items", tmp_path / "items.csv", "--judges", tmp_path / "judges.txt"]
    run("study", "create", folder, *inputs, "--top", 1, "--title", "Grants")
    assert "no votes yet" in run("rank", folder, code=2).stderr
    key = run("study", "links", folder).stdout.split("/")[-1].strip()
    with Study.open(folder) as study:
        judging.vote(study, key, judging.next_turn(study, key).assignment, "left")
    run("study", "add", folder, "--item", tmp_path / "late.txt")
    page = html.unescape(run("report", folder, "-o", "-").stdout)
    assert all(text in page for text in ("<h1>Grants</h1>", "In top 1", "without a vote: 'late'"))


def sections(page):
    return re.findall(r'<section id="(.*?)"', page)


def test_a_picture_that_would_show_nothing_is_left_out(two_camps):
    alike = pairrank.simulate(items=6, judges=6, votes_per_judge=30, seed=0).votes
    assert "<img" not in render_report(votes("A>B*3 B>A"))
    assert {"tastes", "camps"} & set(sections(render_report(pairrank.read(alike)))) == set()
    assert {"tastes", "camps", "head-to-head"} <= set(sections(render_report(pairrank.read(two_camps))))


def test_the_verdict_says_who_was_left_out(two_camps):
    options = "--without-judge", "secret-j03", "--without-judge", "secret-j05"
    page = run("report", "-", "-o", "-", *options, stdin=two_camps.write_csv()).stdout
    assert "The votes of 2 judges were left out: secret-j03 secret-j05" in section(page, "verdict")


def test_covariates_and_categories_have_the_figures_of_the_ranking():
    data = pairrank.read(Path(__file__).parents[2] / "examples" / "arena.csv", style_control=True, by="category")
    page, ranking = render_report(data), pairrank.intervals(data)
    length, dune = ranking.covariates["length"], ranking["dune-chat"]
    assert f"length {length.value:.4f} {length.error:.4f}" in section(page, "covariates")
    assert f"dune-chat {dune.control_shift:+.3f} -2" in section(page, "covariates")
    overview, code, writing = re.split(r"(?:code|writing) Rank Item", section(page, "categories"))
    assert "'basalt-large' does better in category 'code' than in category 'writing'" in overview
    for text, row in ((code, ranking.by["code"]["ember-8b"]), (writing, ranking.by["writing"]["ember-8b"])):
        assert f"{row.score:.3f} {row.score_low:.3f} to {row.score_high:.3f}" in text


@pytest.mark.parametrize("shape", [None, "ratings"])
def test_a_table_of_models_by_metrics_speaks_of_tasks(shape):
    table = b"model,maths,prose,code\nFig,0.81,0.92,0.44\nPlum,0.7,0.93,0.4\nLime,0.64,0.9,0.31\n"
    text = text_of(render_report(pairrank.read(table, shape=shape)))
    assert "3 models, 3 tasks" in text
    assert "Fig 0.723" in text
    assert not re.search(r"(?i)\bjudge", text)


def test_a_covariate_is_explained_in_its_own_units_with_the_chance_that_the_model_gives():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"left": ["P", "Q"] * 300, "right": ["Q", "P"] * 300, "km": rng.choice([-200, 0, 200], 600)})
    wins = rng.random(600) < 1 / (1 + np.exp(rows["km"].to_numpy() / 200))
    rows = rows.with_columns(
        winner=np.where(wins, "left", "right"), a=rng.integers(1, 9, 600), b=rng.integers(1, 9, 600)
    )
    data = pairrank.read(rows, covariate="km", relative=("a", "b"))
    page, effect = render_report(data), pairrank.intervals(data).covariates["km"].value
    assert "The ranking is controlled for km and a vs b" in text_of(page.split("<section")[0])
    km, relative = section(page, "covariates").split("a vs b . ")
    assert (
        f"own units. In a column of true and false, true is one unit. One unit takes {-effect:.3g} log-odds from" in km
    )
    assert (
        f"200, which is typical here, turns an even chance of winning into {1 / (1 + np.exp(-200 * effect)):.0%}" in km
    )
    assert relative.startswith("The difference between the two columns, divided by their sum.")
    assert ["from luck" in text for text in (km, relative)] == [False, True]


def test_the_unit_of_length_is_given_as_a_ratio_of_lengths():
    rows = {"left": ["P", "Q"] * 4, "right": ["Q", "P"] * 4, "winner": ["left", "left", "left", "right"] * 2}
    rows |= {"length_a": [300, 300, 100, 100] * 2, "length_b": [100, 100, 300, 300] * 2}
    assert "an answer 3.00 times as long" in section(
        render_report(pairrank.read(rows, style_control=True)), "covariates"
    )


def test_the_terminal_has_the_categories_in_the_order_of_their_numbers():
    rows = "winner,loser,week\n" + "".join(f"P,Q,week {week}\n" for week in (10, 9, 1))
    assert re.findall(r"Category 'week (\d+)", run("rank", "-", "--by", "week", stdin=rows).stdout) == ["1", "9", "10"]
