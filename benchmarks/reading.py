"""Reading: against Polars alone, as each shape grows tenfold, and streaming many files.

`PAIRRANK_STREAM_ROWS` sets how many rows are streamed; the default is 20 million.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import pairrank
from benchmarks.measure import Figure, duration, in_new_process, seconds
from benchmarks.workloads import logistic_votes, model_names

ROWS = 100_000


def sides(rows, items=130, seed=0):
    winners, losers, _ = logistic_votes(items, rows, seed=seed)
    swap = np.random.default_rng(seed).random(rows) < 0.5
    names = pl.Series(model_names(items).tolist())
    left, right = names[np.where(swap, losers, winners)], names[np.where(swap, winners, losers)]
    outcome = pl.Series(["left", "right"])[swap.astype(np.int8)]
    return pl.DataFrame({"left": left, "right": right, "winner": outcome})


def numbers(size, high):
    return np.random.default_rng(high).integers(high, size=size)


def long_table(rows, width, names, values):
    """`width` rows for each value of the first column."""
    first, second = np.divmod(np.arange(rows), width)
    return pl.DataFrame(dict(zip(names, (first, second, values), strict=True)))


def wide_table(label, values):
    columns = {f"q{place}": column for place, column in enumerate(values.T)}
    return pl.DataFrame({label: np.arange(len(values)), **columns})


def orders(voters):
    return np.random.default_rng(0).permuted(np.tile(np.arange(1, 11), (voters, 1)), axis=1)


def matrix(cells):
    size = int(cells**0.5)
    return wide_table("", numbers((size, size), 9)).with_columns(pl.format("q{}", pl.first()).alias(""))


def preflib(rows):
    lines = (f"1: {','.join(map(str, order))}\n" for order in orders(rows // 10).tolist())
    return "# DATA TYPE: soc\n" + "".join(lines)


def sets(rows):
    """Four of ten items in each row, of which the first is the best and the last the worst."""
    shown = {f"item{place}": column for place, column in enumerate(orders(rows).T[:4], 1)}
    return pl.DataFrame({"judge": np.arange(rows) // 10, **shown, "best": shown["item1"], "worst": shown["item4"]})


def long_best_worst(rows):
    table = long_table(rows, 4, ("block", "item", "value"), np.tile([1, 0, 0, -1], rows // 4))
    return table.with_columns(id=pl.col("block") // 10, item=orders(rows // 4)[:, :4].ravel())


def named_ranks(rows):
    ranks = {f"rank{place}": numbers(rows, 3 + place) + 1 for place in range(1, 5)}
    return sets(rows).drop("best", "worst").with_columns(**ranks)


def survey(cells):
    codes = ["ResponseId", "StartDate", *(f"Q1_{item}" for item in range(10))]
    titles = ["Response ID", "Start Date", *(f"Order these - item {item}" for item in range(10))]
    body = wide_table("id", orders(cells // 10)).select(pl.format("R_{}", "id"), pl.lit("today"), pl.exclude("id"))
    return f"{','.join(codes)}\n{','.join(titles)}\n{body.write_csv(include_header=False)}"


def season(rows):
    games = sides(rows // 2).select(date=pl.int_range(pl.len()), team="left", opponent="right", result=pl.lit("W"))
    return pl.concat([games, games.select("date", team="opponent", opponent="team", result=pl.lit("L"))])


def arena_hard(games):
    scores = pl.concat_list(pl.struct(score=pl.lit(score)) for score in ("A>B", "A=B"))
    return sides(games // 2).select(uid=pl.int_range(pl.len()) % 500, model="left", games=scores).write_ndjson()


def inspect_logs(samples):
    """The logs of ten models."""
    found = [{"id": number, "scores": {"match": {"value": "CI"[number % 2]}}} for number in range(samples // 10)]
    return [json.dumps({"eval": {"model": f"m{model}", "task": "sums"}, "samples": found}) for model in range(10)]


def harness_samples(samples):
    table = pl.DataFrame({"doc_id": np.arange(samples // 10), "filter": "none", "acc": numbers(samples // 10, 2)})
    return [table.write_ndjson()] * 10


# Each makes a file or a list of files, of so many rows or, where they are wide, so many cells.
SHAPES = {
    "winner and loser": lambda rows: sides(rows).select(winner="left", loser="right"),
    "two sides and an outcome": sides,
    "goals": lambda rows: sides(rows)[:, :2].with_columns(left_goals=numbers(rows, 5), right_goals=numbers(rows, 4)),
    "win counts": lambda rows: sides(rows)[:, :2].with_columns(left_wins=numbers(rows, 5), right_wins=numbers(rows, 4)),
    "win matrix": matrix,
    "long results": lambda rows: long_table(rows, 50, ("question", "model", "correct"), numbers(rows, 2)),
    "wide results": lambda rows: wide_table("model", numbers((50, rows // 50), 2)),
    "long rankings": lambda rows: long_table(rows, 10, ("judge", "item", "rank"), orders(rows // 10).ravel()),
    "PrefLib": preflib,
    "long ratings": lambda rows: long_table(rows, 10, ("judge", "item", "rating"), numbers(rows, 100)),
    "wide ratings": lambda rows: wide_table("judge", numbers((rows // 10, 10), 100)),
    "shares": lambda rows: sides(rows).with_columns(winner=numbers(rows, 10**6) / 10**6),
    "a season from both sides": season,
    "Arena-Hard": arena_hard,
    "Inspect": inspect_logs,
    "lm-evaluation-harness": harness_samples,
    "long metrics": lambda rows: long_table(rows, 10, ("dataset", "model", "accuracy"), numbers(rows, 100) / 101),
    "wide metrics": lambda rows: wide_table("dataset", numbers((rows // 10, 10), 100) / 101).with_columns(
        dataset=pl.format("d{}", "dataset")
    ),
    "a survey's export": survey,
    "wide best-worst": lambda cells: sets(cells // 4),
    "long best-worst": long_best_worst,
    "items and ranks in one row": lambda cells: named_ranks(cells // 4),
}

_COST = """
import warnings, pairrank.readers
from benchmarks.measure import seconds
warnings.simplefilter("ignore")
print(seconds(lambda: pairrank.read({path!r}), 3))
"""


def against_polars(folder):
    path = Path(folder, "votes.csv")
    sides(1_700_000).write_csv(path)
    ours = seconds(lambda: pairrank.read(path))
    theirs = seconds(lambda: pl.read_csv(path, schema=dict.fromkeys(sides(2).columns, pl.Categorical)))
    work = "Time to read a CSV file of 1,700,000 votes, over that of Polars reading it as categories"
    yield Figure(work, ours / theirs, "x", detail=f"{duration(ours)} against {duration(theirs)}")


def growth(folder):
    for number, (shape, make) in enumerate(SHAPES.items()):
        costs = []
        for rows in (ROWS, 10 * ROWS):
            made = make(rows)
            for file, each in enumerate(made if isinstance(made, list) else [made]):
                text = each if isinstance(each, str) else each.write_csv()
                Path(folder, f"shape{number}_m{file}.txt").write_text(text, encoding="utf-8")
            printed, peak = in_new_process(_COST.format(path=str(Path(folder, f"shape{number}_*.txt"))))
            costs.append((float(printed), peak))
        (short, small), (long, large) = costs
        work = f"Ten times the rows, {shape}"
        yield Figure(f"{work}: time", long / short, "x", at_most=12, detail=f"{duration(long)} for a million")
        yield Figure(f"{work}: peak memory", large / small, "x", at_most=12, detail=f"{large / 1e6:,.0f} MB")


def streaming(folder):
    """Every file is a link to one, so that little disk is needed."""
    rows = int(os.environ.get("PAIRRANK_STREAM_ROWS", 20_000_000))
    part = sides(min(rows, 5_000_000), items=200)
    for kind, write in (("parquet", part.write_parquet), ("csv", part.write_csv)):
        write(first := Path(folder, f"log-0.{kind}"))
        for number in range(1, files := rows // len(part)):
            Path(folder, f"log-{number}.{kind}").hardlink_to(first)
        arguments = ["rank", str(Path(folder, f"log-*.{kind}")), "-o", str(Path(folder, "ranking.json"))]
        printed, peak = in_new_process(
            "import contextlib, io\nfrom benchmarks.measure import seconds\nfrom pairrank.cli import main\n"
            "with contextlib.redirect_stderr(io.StringIO()):\n"
            f"    print(seconds(lambda: main({arguments!r}, standalone_mode=False), 1))"
        )
        assert f'"comparisons": {files * len(part)},' in Path(arguments[-1]).read_text(encoding="utf-8")
        work = f"Peak memory of `pairrank rank 'log-*.{kind}'`, {files * len(part):,} rows on 200 items"
        yield Figure(work, peak / 1e6, "MB", at_most=1000, detail=duration(float(printed)))


def figures():
    with tempfile.TemporaryDirectory() as folder:
        yield from against_polars(folder)
        yield from growth(folder)
        yield from streaming(folder)
