import base64
import hashlib
import html
import re
import shlex

import numpy as np
import polars as pl
import pytest

import pairrank
from pairrank import Comparisons, InputError
from pairrank.report import render_report
from pairrank.study import judging
from pairrank.study.study import Study
from tests.helpers import random_rows, run, votes

HOSTILE = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "$\\frac{x$", "{{7*7}}", "中文", "w" * 300]


def everything_in(page):
    """The page and its pictures, as the text that they hold."""
    pictures = [base64.b64decode(code).decode() for code in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    return html.unescape(re.sub(r'base64,[^"]+', "", "".join([page, *pictures])))


def headline(text, **options):
    return " ".join(
        re.sub(
            "<.*?>", "", render_report(votes(text), **options).split('id="verdict">')[1].split("</section>")[0]
        ).split()
    )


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
            "that is not settled. With 95% confidence, the votes do not rule out first place for B.",
        ),
        ("A=B", None, "A and B share first place."),
        ("A>B*40 B>C*40", 2, "The short list of 2 is settled, with 95% confidence for each item. In: A and B. Out: C."),
        (
            "A>B*50 B>C*5 C>B*5",
            2,
            "settle 1 of the 2 places, with 95% confidence. In: A. Borderline, for 1 open place: C and B.",
        ),
        ("A>B*40 B>C*40 X>Y", 1, "Only the largest group can be placed."),
    ],
)
def test_the_verdict_says_what_is_settled(text, top, expected):
    assert expected in headline(text, top=top)


def test_an_unconverged_fit_is_in_the_verdict():
    assert "not final" in headline("A>B*40 B>A", method=pairrank.BradleyTerry(max_iterations=1))


@pytest.mark.parametrize("width", [375, 1200])
def test_the_page_opens_alone_and_labels_stay_text(browser, tmp_path, two_camps, width):
    names = dict(zip(sorted(set(two_camps["left"])), HOSTILE, strict=True))
    frame = two_camps.with_columns(pl.col("left", "right").replace(names), judge="<i>" + pl.col("judge"))
    path = tmp_path / "report.html"
    pairrank.write_report(frame, path, top=2, title=HOSTILE[0])
    page = browser.new_page(viewport={"width": width, "height": 800})
    troubles, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert (troubles, [url for url in requests if not url.startswith("data:")]) == ([], [path.as_uri()])
    assert page.inner_text("h1") == HOSTILE[0]
    assert sorted(page.locator(".ranking tbody th").all_inner_texts()) == sorted(HOSTILE)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    sections = page.evaluate("[...document.querySelectorAll('section')].map(section => section.id)")
    assert sections == ["verdict", "ranking", "head-to-head", "tastes", "camps", "judges", "warnings", "reproduce"]
    assert "2 camps, of 6 and 6" in page.inner_text("#camps")


def test_anonymous_hides_judges_in_tables_pictures_warnings_and_the_command(tmp_path, two_camps):
    path = tmp_path / "votes.csv"
    two_camps.with_columns(pl.col("judge").replace("secret-j02", "Secret-j01")).write_csv(path)
    arguments = "report", path, "-o", "-", "--without-judge", "secret-j03"
    assert "secret-j05" in everything_in(run(*arguments).stdout).split("<svg")[-1]
    hidden = everything_in(run(*arguments, "--anonymous").stdout)
    assert "secret" not in hidden.lower()
    assert "Judge 11" in hidden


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
    assert "The other 440 items" in page


def test_the_input_is_never_overwritten(tmp_path, two_camps):
    two_camps.write_csv(tmp_path / "votes.csv")
    with pytest.raises(InputError, match="is the input"):
        pairrank.write_report(tmp_path / "votes.csv", tmp_path / "votes.csv")
    assert np.array_equal(pl.read_csv(tmp_path / "votes.csv"), two_camps)


def test_anonymous_hides_a_judge_whose_column_was_left_out():
    sheet = b"item,Ana,Bo,Cy,Di,Zelda\nP,70,60,50,80,absent\nQ,50,65,40,70,absent\n"
    data = pairrank.read(sheet, shape="ratings")
    assert "Zelda" in render_report(data)
    assert "Zelda" not in render_report(data, anonymous=True)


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
