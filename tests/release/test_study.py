"""A script written against the release's study keeps working: its commands, routes and fields.

The figures were recorded from commit 6175961.
"""

import csv
import io
import json
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest

import pairrank
from tests.helpers import run

TREES = ["alder", "birch", "cedar", "damson", "elm", "fir"]
EXPORT = ["judge", "left", "right", "winner", "seconds", "time", "comment", "pairing"]
PROGRESS = ["judge", "votes", "counted", "skips", "last_active", "withdrawn", "agreement", "flags"]


def table(text, columns):
    """The rows of CSV that has these columns, in this order."""
    reader = csv.DictReader(io.StringIO(text))
    assert [name for name in reader.fieldnames if name in columns] == columns
    return list(reader)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


class Study:
    """A study of trees, each of whose documents is its name."""

    def __init__(self, home, *options):
        self.folder, self.address = home / "study", "http://127.0.0.1:8000"
        for tree in TREES:
            write(home / "trees" / f"{tree}.txt", tree)
        self.run("create", "--items", home / "trees", "--judges", write(home / "judges.txt", "Ana\nBo\n"), *options)

    def run(self, command, *options):
        return run("study", command, self.folder, *options).stdout

    def status(self):
        return json.loads(self.run("status", "--format", "json"))

    def progress(self, name):
        return next(row for row in self.status()["judges"] if row["judge"] == name)

    def links(self):
        return {
            row["judge"]: row["link"] for row in table(self.run("links", "--base-url", self.address), ["judge", "link"])
        }

    def chair(self):
        return self.run("links", "--chair", "--base-url", self.address).strip()

    def votes(self, judge=None):
        return [row for row in table(self.run("export"), EXPORT) if judge in (None, row["judge"])]

    def newcomer(self, name):
        self.run("add", "--judge", name)
        return self.links()[name]

    @contextmanager
    def served(self, *options):
        log = self.folder.with_suffix(".log")
        command = [sys.executable, "-m", "pairrank", "study", "serve", self.folder, "--port", "0", *options]
        with log.open("wb") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file)
        try:
            deadline = time.monotonic() + 60
            while not (found := re.search(r"(http://127\.0\.0\.1:\d+)\D", log.read_text("utf-8"))):
                assert process.poll() is None, log.read_text("utf-8")
                assert time.monotonic() < deadline
                time.sleep(0.02)
            self.address = found[1]
            yield self
        finally:
            process.kill()
            process.wait()


def ask(url, body=None, status=200, headers=None):
    """A GET or, with a body, a POST. Redirects are not followed."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", address.path, body, headers or {})
        response = connection.getresponse()
        text = response.read().decode()
    assert response.status == status, text
    return SimpleNamespace(text=text, headers=response.headers)


def next_pair(link):
    return json.loads(ask(f"{link}/next").text)


def shown(pair):
    return [ask(pair[side]["url"]).text.strip() for side in ("left", "right")]


def send(link, action, pair, status=200, **fields):
    answer = json.loads(ask(f"{link}/{action}", json.dumps({"assignment": pair["assignment"], **fields}), status).text)
    assert answer["saved"] is True if status == 200 else answer["error"]


def submit(link, pair, answer, comment=""):
    form = urlencode({"assignment": pair["assignment"], "answer": answer, "comment": comment})
    response = ask(link, form, 303, {"Content-Type": "application/x-www-form-urlencoded"})
    assert link.endswith(urlsplit(response.headers["Location"]).path)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One running study, in which each test has judges of its own."""
    home = tmp_path_factory.mktemp("served")
    options = ["--title", "Orchard", "--question", "Which first?", "--top", 2, "--votes-per-judge", 15, "--ties"]
    options += [
        "--pairing",
        "adaptive",
        "--open",
        "--conflicts",
        write(home / "conflicts.csv", "judge,item\nBo,cedar\n"),
    ]
    with Study(home, *options).served() as running:
        yield running


def test_a_script_votes_repeats_and_undoes(study):
    link = study.newcomer("script")
    pair = next_pair(link)
    assert (pair["done"], pair["question"], pair["ties"]) == (False, "Which first?", True)
    for winner in ("left", "right", "tie"):
        send(link, "undo", pair)
        assert (study.votes("script"), next_pair(link)["assignment"]) == ([], pair["assignment"])
        send(link, "vote", pair, winner=winner, comment="=close")
        send(link, "vote", pair, winner=winner, comment="=close")
        (row,) = study.votes("script")
        assert [row["left"], row["right"], row["winner"], row["comment"]] == [*shown(pair), winner, "'=close"]
    assert float(row["seconds"]) >= 0
    assert datetime.fromisoformat(row["time"]).timestamp() == pytest.approx(time.time(), abs=600)


def test_a_refusal_has_a_status_and_an_error(study):
    link = study.newcomer("clumsy")
    pair = next_pair(link)
    send(link, "vote", pair, 400, winner="both")
    send(link, "vote", pair, 413, winner="left", comment="x" * 300_000)
    send(link, "vote", {"assignment": "unknown"}, 404, winner="left")
    send(link, "vote", pair, winner="left")
    send(link, "vote", pair, 409, winner="right")


@pytest.mark.parametrize("by_form", [False, True])
@pytest.mark.parametrize("side", [None, "left", "right", "both"])
def test_a_judge_skips_or_declares_a_conflict(study, side, by_form):
    link = study.newcomer(name := f"skipper {side} {by_form}")
    pair = next_pair(link)
    left, right = shown(pair)
    if by_form:
        submit(link, pair, f"conflict-{side}" if side else "skip")
    else:
        send(link, "skip", pair, reason="conflict" if side else "unsure", **({"side": side} if side else {}))
    row = study.progress(name)
    assert row["conflicts"] == {None: [], "left": [left], "right": [right], "both": sorted([left, right])}[side]
    assert (row["skips"], row["votes"]) == (1, 0)
    assert next_pair(link)["assignment"] != pair["assignment"]
    if side:
        ask(pair["left" if side == "both" else side]["url"], status=410)


def test_a_conflict_is_with_both_by_default_and_the_chair_reads_a_reason(study):
    link = study.newcomer("wary")
    send(link, "skip", next_pair(link), reason="cannot tell them apart")
    assert "cannot tell them apart" in ask(study.chair()).text
    send(link, "skip", next_pair(link), reason="conflict")
    assert len(study.progress("wary")["conflicts"]) == 2


def test_a_browser_votes_and_undoes_by_form(study):
    link = study.newcomer("browser")
    page, pair = ask(link).text, next_pair(link)
    assert all(text in page for text in ["Orchard", "Which first?", pair["assignment"], *shown(pair)])
    for answer in ("left", "right", "tie"):
        submit(link, pair, answer, "by hand")
        assert [(row["winner"], row["comment"]) for row in study.votes("browser")] == [(answer, "by hand")]
        submit(link, pair, "undo")
        assert study.votes("browser") == []
    assert "<html" in ask(f"{study.address}/").text
    for name in ("study.css", "judge.js", "chair.js", "icon.svg"):
        assert ask(f"{study.address}/static/{name}").text


def test_the_open_link_makes_a_judge_and_remembers_them(study):
    name, link = next(iter(study.links().items()))
    assert name == "(open link)"
    assert "Which first?" in ask(link).text
    joined = ask(link, "", 303).headers
    assert not next_pair(study.address + urlsplit(joined["Location"]).path)["done"]
    assert ask(link, "", 303, {"Cookie": joined["Set-Cookie"].split(";")[0]}).headers["Location"] == joined["Location"]
    assert study.progress("visitor 1")["votes"] == 0


def test_addresses_follow_a_proxys_headers(study):
    headers = {"Host": "vote.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/trees"}
    pair = json.loads(ask(f"{study.newcomer('remote')}/next", headers=headers).text)
    assert pair["left"]["url"].startswith("https://vote.example.org/trees/document/")


@pytest.mark.parametrize("option", [["--judge", "Ana"], ["--chair"], ["--open"]])
def test_a_new_link_replaces_the_old_one(study, option):
    old = study.chair() if option == ["--chair"] else study.links()["Ana" if "Ana" in option else "(open link)"]
    assert "Orchard" in ask(study.run("relink", *option, "--base-url", study.address).strip()).text
    ask(old, status=404)


def test_a_judge_is_done_once_every_pair_without_a_conflict_is_voted(study):
    link, seen = study.links()["Bo"], []
    while not (pair := next_pair(link))["done"]:
        seen += shown(pair)
        send(link, "vote", pair, winner="tie")
    assert (len(seen), set(seen)) == (20, set(TREES) - {"cedar"})


def test_a_whole_study_gives_the_releases_figures_and_closes(tmp_path):
    study = Study(tmp_path, "--no-ties", "--carry-over", "--pairing", "random", "--top", 2, "--title", "Orchard")
    study.run("add", "--judge", "Cy", "--judge", "Di")
    with study.served("--host", "127.0.0.1"):
        # Each judge votes on all 15 pairs, so the votes do not depend on the pairing.
        for number, link in enumerate(study.links().values()):
            pairs = []
            while not (pair := next_pair(link))["done"]:
                assert pair["ties"] is False
                a, b = map(TREES.index, shown(pair))
                upset = (a + b + a * b + number) % 4 == 0 and abs(a - b) < 4
                send(link, "vote", pair, winner="left" if (a < b) != upset else "right", comment="well grown")
                pairs.append({a, b})
                last = pair
            assert all(pairs[turn] & pairs[turn + 1] for turn in range(3))
        chair, exported = study.chair(), study.run("export")
        assert all(text in ask(chair).text for text in ["Orchard", "Ana", "alder", "well grown"])
        assert all(text in ask(f"{chair}/report").text for text in ["Orchard", "alder"])
        assert ask(f"{chair}/export").text.removeprefix("\ufeff") == exported
        study.run("close")
        send(link, "undo", last, 409)
        assert next_pair(study.links()["Ana"])["done"]

    status = study.status()
    settings = {"title": "Orchard", "question": "Which is better?", "closed": True, "top": 2, "pairing": "random"}
    counts = {"items": 6, "votes": 60, "votes_per_judge": 15, "camps": 1, "unranked": []}
    assert status.items() >= (settings | counts | {"short_list": ["alder", "birch"]}).items()
    rows, outlook = status["ranking"]["items"], status["outlook"]
    assert [row["item"] for row in rows] == TREES
    scores = [1.493381, 0.799528, 0.194836]
    given = pairrank.rank(io.StringIO(exported), pairrank.BradleyTerry(prior_sd=2.0))
    assert given.scores == pytest.approx(scores + [-score for score in scores[::-1]], abs=1e-5)
    assert status["ssr"] == pytest.approx(status["ranking"]["reliability"])
    assert [row["agreement"] for row in status["judges"][:2]] == pytest.approx([1, 2 / 3], abs=0.07)
    assert outlook["settled"] is True
    assert 0.1 < outlook["expected_changes"] < 0.5
    assert outlook["message"]
    assert rows == pairrank.intervals(io.StringIO(exported), top=2).to_dict()["items"]
    assert rows == json.loads(run("rank", study.folder, "--top", 2, "--format", "json").stdout)["items"]
    panel = json.loads(run("judges", study.folder, "--format", "json").stdout)
    assert status["split_half"] == pytest.approx(panel["split_half"])
    assert "Orchard" in run("report", study.folder, "-o", "-").stdout
    lines = table(study.run("status", "--format", "csv"), PROGRESS)
    for row, line in zip(status["judges"], lines, strict=True):
        assert [row[name] for name in ("votes", "counted", "skips", "withdrawn")] == [15, 15, 0, False]
        assert datetime.fromisoformat(row["last_active"]).tzinfo
        assert [line[name] for name in PROGRESS] == [
            *(str(row[name]) for name in PROGRESS[:-1]),
            " ".join(row["flags"]),
        ]

    study.run("withdraw", "--item", "fir", "--item", "elm", "--judge", "Cy", "--judge", "Di")
    assert (len(study.votes()), study.status()["items"]) == (12, 4)
    assert [study.progress("Di")[name] for name in ("votes", "counted", "withdrawn")] == [15, 0, True]


def test_the_chair_adds_items_judges_conflicts_and_votes(tmp_path):
    study = Study(tmp_path)
    study.run("add", "--item", write(tmp_path / "ginkgo.txt", "ginkgo"), "--votes-per-judge", 20)
    items, judges = (
        write(tmp_path / "more.csv", "item,text\nhazel,Nuts\nivy,Leaves\n"),
        write(tmp_path / "more.txt", "Cy\n"),
    )
    study.run(
        "add", "--items", items, "--judges", judges, "--conflicts", write(tmp_path / "c.csv", "judge,item\nCy,ivy\n")
    )
    status = study.status()
    assert (status["unranked"], status["votes_per_judge"]) == ([*TREES, "ginkgo", "hazel", "ivy"], 20)
    assert (status["title"], status["pairing"], status["top"], status["ranking"]) == ("Study", "adaptive", None, None)
    assert (list(study.links()), study.progress("Cy")["conflicts"]) == (["Ana", "Bo", "Cy"], ["ivy"])


@pytest.mark.parametrize("option", ["-o", "--output"])
def test_a_demo_study_writes_its_links_status_and_export_to_files(option, tmp_path):
    run("study", "create", tmp_path / "demo", "--demo")
    for command, name in [("links", "links.csv"), ("status", "status.json"), ("export", "votes.csv")]:
        assert not run("study", command, tmp_path / "demo", option, tmp_path / name).stdout
    links = table((tmp_path / "links.csv").read_text("utf-8"), ["judge", "link"])
    assert links[0]["link"].startswith("http://127.0.0.1:8000/judge/")
    assert len(json.loads((tmp_path / "status.json").read_bytes())["judges"]) == len(links)
    assert table((tmp_path / "votes.csv").read_text("utf-8"), EXPORT) == []
    assert links[0]["judge"] in run("study", "status", tmp_path / "demo", "--format", "table").stdout
