import re
from datetime import UTC, date, datetime, timedelta, timezone

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import pairrank
from pairrank import InputError

DAYS = [date(2019, 1, 31), date(2019, 2, 3), date(2020, 9, 1), date(1999, 12, 25)]
NOON = [datetime(day.year, day.month, day.day, 12, 30, tzinfo=UTC) for day in DAYS]


def table(times, name="date"):
    return {name: times, "winner": ["a", "b"] * (len(times) // 2), "loser": ["c"] * len(times)}


def times_of(source, **options):
    votes = pairrank.read(source, **{"time": "date"} | options)
    return votes.times[votes.time].tolist()


def csv(times, name="date"):
    return pl.DataFrame(table(times, name)).write_csv().encode()


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y-%m-%dT%H:%M:%S+02:00", "%Y.%m.%d"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y %I:%M %p", "%d. %m. %Y", " %Y-%m-%d %H:%M:%S.%f"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %b %Y %H:%M:%S GMT", "%Y年%m月%d日", "%b %d, %y"),
    ],
)
def test_dates_are_read_however_they_are_written(form):
    assert times_of(csv([moment.strftime(form) for moment in NOON])) == DAYS


@pytest.mark.parametrize(
    "numbers",
    [
        *([moment.timestamp() * 1000**power for moment in NOON] for power in range(4)),
        [(day - date(1899, 12, 30)).days + 0.75 for day in DAYS],
        [int(day.strftime("%Y%m%d")) for day in DAYS],
    ],
)
def test_numbers_that_are_dates(numbers):
    assert times_of(table(numbers)) == times_of(csv(numbers)) == DAYS


def test_dates_of_frames_workbooks_and_engines(tmp_path):
    frame = pl.DataFrame(table(DAYS))
    frame.write_excel(tmp_path / "games.xlsx")
    frame.write_parquet(tmp_path / "games.parquet")
    frame.write_ndjson(tmp_path / "games.jsonl")
    late = [datetime(day.year, day.month, day.day, 23, tzinfo=timezone(timedelta(hours=-8))) for day in DAYS]
    sources = [
        frame,
        frame.to_pandas(),
        pd.DataFrame(table(late)),
        table(NOON),
        table(np.array(DAYS, "datetime64[ns]")),
    ]
    for source in [*sources, *tmp_path.iterdir()]:
        assert times_of(source) == DAYS
    for source in (frame.lazy(), duckdb.from_arrow(frame.to_arrow())):
        assert sorted(times_of(source)) == sorted(DAYS)


@pytest.mark.parametrize("text", [["01/02/2019", "03/04/2019"], ["1.2.19 10:00", "3.4.19 11:30"]])
def test_where_day_and_month_could_be_swapped_each_advice_gives_its_reading(text):
    with pytest.raises(InputError, match="day or its month first") as raised:
        times_of(csv(text))
    day_first, month_first = re.findall(r'date_format="(.*?)"', str(raised.value))
    assert times_of(csv(text), date_format=day_first) == [date(2019, 2, 1), date(2019, 4, 3)]
    assert times_of(csv(text), date_format=month_first) == [date(2019, 1, 2), date(2019, 3, 4)]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("round", [1.0, 2.5], [1, 2.5]),
        ("date", [2019, 2020], [2019, 2020]),
        ("game", [43_000, 43_001], [43_000, 43_001]),
        ("season", ["1999/00", "2011-12"], [1999, 2011]),
        ("month", ["2011-12", "2012-01"], [date(2011, 12, 1), date(2012, 1, 1)]),
        ("month", [201112, 201201], [date(2011, 12, 1), date(2012, 1, 1)]),
    ],
)
def test_rounds_seasons_and_months(name, given, expected):
    assert times_of(csv(given, name), time=name) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["2019-01-31", "soon"], "Line 3: 'date' is 'soon'"),
        (["2019-01-31", ""], "Line 3: 'date' is empty"),
        (["31/01/2019", "01/31/2019"], "which is not a date"),
        (["2019-02-28", "2019-02-30"], "Line 3"),
        ([20190131] * 8 + [20190231, 20190301], "Line 10"),
        (["31/01/66", "31/01/75"], "two digits"),
    ],
)
def test_a_bad_date_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        times_of(csv(given))


SEASONS = [date(2014, 3, 1) + timedelta(9 * step) for step in range(200)]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([day.strftime("%d%m%Y") for day in SEASONS], "read as plain numbers"),
        ([day.strftime("%y%m%d") for day in SEASONS], "from 140301 to 190125"),
        ([day.strftime("%m.%Y") for day in SEASONS], "read as plain numbers"),
        ([*SEASONS[1:], date(9999, 12, 31)], "between 2019-01-25 and 9999-12-31"),
        ([*SEASONS[1:], date(2004, 3, 1)], "between 2004-03-01 and 2014-03-10"),
        ([1.6e9, 1.61e9, 1.62e12, 1.63e12], "between 1970-01-19 and 2021-05-03"),
        (SEASONS, None),
        (SEASONS[:10] + SEASONS[-10:], None),
        (list(range(1, 41, 2)), None),
        ([2014.25, 2015.5, 2016.0, 2016.75], None),
    ],
)
def test_dates_that_were_taken_for_numbers_or_lie_far_from_the_rest_bring_a_warning(given, message):
    found = [one.message for one in pairrank.read(csv(given), time="date").warnings if one.code == "suspect-time"]
    assert [message in one for one in found] == [True] * bool(message)


def test_rows_without_a_date_can_be_left_out():
    assert times_of(csv(["2019-01-31", "", "2019-02-03", "?"]), missing=["", "?"]) == DAYS[:2]


def test_fine_times_make_few_scores():
    seconds = 1.6e9 + np.arange(30_000) * 10.0
    assert len(pairrank.read(table(seconds), time="date").times) == 4
    assert len(pairrank.read(table(np.arange(30_000), "step"), time="step").times) <= 20_001


def test_a_column_is_found_only_where_it_was_asked_for_and_holds_dates():
    assert pairrank.read(csv(DAYS)).time is None
    assert times_of(csv(DAYS, "Match Date"), time=True) == DAYS
    with pytest.raises(InputError, match='time="time"'):
        pairrank.read(csv([3.2, 4.1], "time"), time=True)


def test_a_season_listed_from_both_sides_still_counts_once():
    rows = [("2020-01-01", "a", "b", "W"), ("2020-01-08", "a", "c", "L"), ("2020-01-15", "b", "a", "L")]
    rows += [(day, other, own, "L" if result == "W" else "W") for day, own, other, result in rows]
    votes = pairrank.read(pl.DataFrame(rows, ["date", "team", "opponent", "result"], orient="row"), time="date")
    assert (len(votes), len(votes.times)) == (3, 3)


def test_other_shapes_refuse_a_time():
    ratings = {"judge": ["x", "x"], "item": ["a", "b"], "rating": [1, 2], "date": DAYS[:2]}
    with pytest.raises(InputError, match="time"):
        pairrank.read(ratings, time="date")
