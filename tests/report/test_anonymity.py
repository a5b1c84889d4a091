"""An anonymous report names no judge anywhere, and its warnings are still of use."""

import re

import polars as pl
import pytest

import pairrank
from pairrank.report import render_report
from tests.helpers import run
from tests.report.helpers import section, text_of

NAMES = ["Zelda O'Hara", "zelda o'hara", "Quintus", "Xanthe", "Yorick", "Wystan"]


@pytest.fixture(scope="module")
def frame():
    votes = pairrank.simulate(items=6, judges=6, votes_per_judge=60, camps=2, spread=3, seed=1).votes
    items = dict(zip(sorted(set(votes["left"])), ["Fig", "fig", "Plum", "Lime", "Pear", "Sloe"], strict=True))
    judges = dict(zip(sorted(set(votes["judge"])), NAMES, strict=True))
    return votes.with_columns(pl.col("left", "right").replace(items), pl.col("judge").replace(judges))


def leaked(page):
    everything = (re.sub(r'base64,[^"]+', "", page) + text_of(page)).lower()
    return [word for word in ("zelda", "hara", "quintus", "xanthe", "yorick", "wystan") if word in everything]


def test_no_name_is_in_a_path_an_option_a_table_a_picture_or_a_warning(frame, tmp_path):
    folder = tmp_path / "from Quintus"
    folder.mkdir()
    blank = frame.head(1).with_columns(winner=pl.lit("skip"))
    pl.concat([frame, blank]).with_columns(chair=pl.lit("Xanthe"), Yorick=1).write_csv(folder / "wystan.csv")
    frame.head(9).with_columns(chair=pl.lit("Xanthe"), Yorick=1).write_csv(folder / "quintus.csv")
    options = ["--where", "chair=Xanthe", "--ignore", "Yorick", "--without-judge", "Wystan", "--missing", "skip"]
    arguments = "report", folder / "*.csv", "-o", folder / "out.html", "--title", "As QUINTUS asked", *options
    run(*arguments)
    assert len(leaked((folder / "out.html").read_text(encoding="utf-8"))) == 6
    run(*arguments, "--anonymous")
    page = (folder / "out.html").read_text(encoding="utf-8")
    assert leaked(page) == []
    assert "The votes of 1 judge were left out." in section(page, "verdict")
    assert "pairrank report FILE -o PATH" in section(page, "reproduce")
    assert "Left out 1 row" in section(page, "warnings")


def test_the_warning_of_names_spelled_alike_keeps_its_items_and_numbers_its_judges(frame):
    page = render_report(pairrank.read(frame), anonymous=True)
    expected = r"different items: 'Fig', 'fig'\. These count as different judges: Judge (\d), Judge (\d)\. Where they"
    numbers = re.search(expected, section(page, "warnings")).groups()
    agreement = pairrank.judges(frame).to_frame().filter(pl.col("judge").is_in(NAMES[:2]))["agreement"]
    for number, own in zip(numbers, agreement, strict=True):
        assert f"Judge {number} 60 {own:.0%}" in section(page, "judges")


def test_a_judge_who_is_also_an_item_is_named_only_as_an_item(frame):
    peers = frame.with_columns(pl.col("judge").replace(NAMES[:2], ["Fig", "fig"]))
    warnings = section(render_report(pairrank.read(peers), anonymous=True), "warnings")
    assert re.search(r"items: 'Fig', 'fig'\. These count as different judges: Judge \d, Judge \d\.", warnings)


def test_categories_that_are_the_judges_get_their_numbers(frame):
    page = render_report(pairrank.read(frame, by="judge"), anonymous=True)
    assert leaked(page) == []
    assert "does better in 'Judge " in section(page, "categories")


@pytest.mark.parametrize(
    ("content", "shape"),
    [
        (b"item,Ana,Bo,Cy,Di,Zelda O'Hara\nP,70,60,50,80,absent\nQ,50,65,40,70,absent\n", "ratings"),
        ("judge,winner,loser\nZelda Müller,P,Q\nBo,Q,P\n".encode("cp1252"), None),
    ],
    ids=["a column that was left out", "a guessed encoding"],
)
def test_a_name_that_only_a_warning_holds_is_hidden(content, shape):
    data = pairrank.read(content, shape=shape)
    assert "Zelda" in section(render_report(data), "warnings")
    assert leaked(render_report(data, anonymous=True)) == []
