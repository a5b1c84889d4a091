"""The manual's examples run and print what it shows, and it leaves out no command, option, export or warning."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import click
import pytest

import pairrank
from pairrank.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXT = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
# The benchmarks' one example takes hours.
GUIDES = [name for name, text in TEXT.items() if re.search("^```(sh|python)", text, re.M) and name != "benchmarks.md"]
# CI itself runs the test command, and the servers have tests of their own.
NOT_RUN = re.compile(r".*(-m pytest|study serve|pairrank app).*|python -m pip install \. && ")


def commands(group=main, path="pairrank"):
    for name, command in group.commands.items():
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


@pytest.mark.skipif(os.name != "posix", reason="The examples are written for a POSIX shell")
@pytest.mark.parametrize("page", GUIDES)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", TEXT[page], re.MULTILINE | re.DOTALL)
    code = {kind: "\n".join(text for other, text in blocks if other == kind) for kind in ("sh", "python", "text")}
    environment = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PYTHONUTF8": "1",
    }
    printed = []
    for command in (["sh", "-ec", NOT_RUN.sub("", code["sh"])], [sys.executable, "-c", code["python"]]):
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert run.returncode == 0, run.stderr
        printed += run.stdout.splitlines()
    assert [line for line in code["text"].splitlines() if line and line not in printed] == []


@pytest.mark.parametrize(("name", "command"), dict(commands()).items(), ids=dict(commands()))
def test_each_command_and_option_is_documented_and_its_help_has_an_example(name, command):
    manual = TEXT["study.md"] if name.startswith("pairrank study") else TEXT["commands.md"] + TEXT["input.md"]
    assert name in manual
    assert f"  {name} " in command.help
    flags = [option.opts[-1] for option in command.params if isinstance(option, click.Option)]
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", manual + TEXT["commands.md"])] == []


def test_each_export_is_in_the_manual():
    assert [name for name in pairrank.__all__ if not re.search(rf"`{name}[`(]", TEXT["python.md"])] == []


def test_every_option_that_the_manual_names_exists():
    options = [option for _, command in commands() for option in command.params]
    known = {flag for option in options for flag in option.opts + option.secondary_opts} | {"--help", "--version"}
    named = {flag for text in TEXT.values() for flag in re.findall(r"(?<![\w-])--[a-z][\w-]*", text)}
    assert named - known == {"--log_samples"}  # An option of lm-evaluation-harness.


def test_the_signatures_and_defaults_in_the_manual_are_the_codes():
    functions = re.findall(r"^\| `(\w+)\((.*?)\)` \|", TEXT["python.md"].split("## Votes")[0], re.M)
    classes = re.findall(r"^\| (`[A-Z].*?`) \| `(\w+=.*)` \|$", TEXT["python.md"], re.M)
    classes = [(name, f"*, {listed}") for names, listed in classes for name in re.findall(r"\w+", names)]
    assert min(len(functions), len(classes)) > 5
    for name, listed in (row for row in functions + classes if "**" not in row[1]):
        shown, actual = (
            [(one.name, one.kind, one.default) for one in inspect.signature(function).parameters.values()]
            for function in (eval(f"lambda {listed.removesuffix(', ...')}: None"), getattr(pairrank, name))
        )
        assert shown == (actual[: len(shown)] if listed.endswith("...") else actual), name


def test_each_warning_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    codes = set(re.findall(r'RankingWarning\(\s*"([\w-]+)"', source))
    assert "disconnected" in codes
    assert [code for code in codes if f"`{code}`" not in TEXT["commands.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXT[page]):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert page == "README.md" or f"(docs/{page})" in TEXT["README.md"]
