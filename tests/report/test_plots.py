import warnings

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

import pairrank
from pairrank import Comparisons, InputError
from tests.helpers import random_rows, votes


def names(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_the_ranking_is_drawn_best_first_with_its_intervals():
    ranking = pairrank.intervals(votes("C>A*9 A>C A>B*9 B>A"))
    axes = pairrank.plot(ranking).axes[0]
    assert (names(axes.yaxis), axes.yaxis_inverted()) == (["C", "A", "B"], True)
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends.T, [ranking.score_low, ranking.score_high])


def test_head_to_head_has_the_rows_share_in_ranked_order():
    data = votes("C>A*3 A>C A>B*4 A=B")
    axes = pairrank.plot(pairrank.rank(data), "head-to-head", votes=data).axes[0]
    assert names(axes.xaxis) == names(axes.yaxis) == ["C", "A", "B"]
    assert axes.images[0].get_array().tolist() == [[None, 75, None], [25, None, 90], [None, 10, None]]


def test_the_judges_map_has_each_judges_own_taste_on_their_row():
    data = votes(
        " ".join(f"{judge}:{order}*30" for judge, order in zip("abcdef", ["X>Y", "Y>X", "X>Y"] * 2, strict=True))
    )
    axes = pairrank.plot(pairrank.rank(data), "judges", votes=data).axes[0]
    likes_x = dict(zip(names(axes.yaxis), axes.images[0].get_array()[:, 0] > 0, strict=True))
    assert likes_x == {judge: judge not in "be" for judge in "abcdef"}


def test_many_items_are_pooled_into_bands():
    data = Comparisons.from_sides(**random_rows(0, 2000, 40_000))
    shares = pairrank.plot(pairrank.rank(data), "head-to-head", votes=data).axes[0].images[0].get_array()
    assert shares.shape == (60, 60)
    assert shares[0, -1] > 90


def test_labels_stay_text_in_a_picture_and_in_a_notebook():
    ranking = pairrank.rank(Comparisons.from_pairs(["$\\nonsense{$", "<b>x</b>"], ["<b>x</b>", "a\x1b[31m"]))
    assert pairrank.plot(ranking)._repr_png_().startswith(b"\x89PNG")
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in ranking._repr_html_()
    assert "<b>" not in ranking._repr_html_()


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [("pie", None, "Choose one of"), ("judges", None, "votes="), ("head-to-head", votes("A>C"), "other items")],
)
def test_a_plot_that_cannot_be_drawn_says_why(kind, data, message):
    with pytest.raises(InputError, match=message):
        pairrank.plot(pairrank.rank(votes("A>B")), kind, votes=data)


@pytest.mark.parametrize("kind", ["ranking", "head-to-head", "judges"])
def test_a_plot_is_drawn_on_the_axes_that_are_given(kind):
    data, figure = votes("A>B*3 bo:B>C*3"), Figure()
    other, own = figure.subfigures(1, 1).subplots(1, 2)
    assert pairrank.plot(pairrank.rank(data), kind, votes=data, ax=own) is figure
    assert (other.has_data(), own.has_data()) == (False, True)
    assert names(own.yaxis if kind == "ranking" else own.xaxis) == ["A", "B", "C"]
    with pytest.raises(InputError, match="Matplotlib axes"):
        pairrank.plot(pairrank.rank(data), kind, votes=data, ax=figure)


def test_long_names_that_differ_in_the_middle_get_labels_that_differ():
    places = ["Kent", "Fife", "Devon", "Devon, " + "x" * 40 + "1", "Devon, " + "x" * 40 + "2"]
    long = [f"A longitudinal study of erosion in {place} and its effect on fishing villages" for place in places]
    shown = names(pairrank.plot(pairrank.rank(Comparisons.from_pairs(long[:-1], long[1:]))).axes[0].yaxis)
    assert len(set(shown)) == 5
    assert all(place[:4] in label and len(label) <= 40 for place, label in zip(places, shown, strict=True))


def test_groups_that_never_met_get_no_short_list():
    axes = pairrank.plot(pairrank.intervals(votes("A>B*40 B>C*40 X>Y"), top=1)).axes[0]
    assert (axes.get_legend(), "only within one" in axes.get_xlabel()) == (None, True)


def test_an_installed_font_draws_the_characters_that_matplotlibs_own_lacks(tmp_path, monkeypatch):
    pen, font, rare = TTGlyphPen(None), FontBuilder(1000), "\U0002b81d"
    pen.moveTo((0, 0))
    pen.lineTo((500, 900))
    pen.lineTo((900, 0))
    pen.closePath()
    font.setupGlyphOrder([".notdef", "rare"])
    font.setupCharacterMap({ord(rare): "rare"})
    font.setupGlyf(dict.fromkeys([".notdef", "rare"], pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "rare"], (1000, 0)))
    font.setupHorizontalHeader(ascent=900, descent=-100)
    font.setupNameTable({"familyName": "One Ideograph", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "rare.ttf")
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(path) for path in tmp_path.iterdir()])
    figure = pairrank.plot(pairrank.rank([(rare, "plain")]))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        figure.savefig(tmp_path / "plot.png")
    assert figure.axes[0].get_yticklabels()[0].get_fontfamily()[-1] == "One Ideograph"


def test_the_history_has_a_line_and_a_band_for_each_item():
    ranking = pairrank.rank("examples/league.csv", pairrank.BradleyTerry(drift=0.3))
    (axes,) = pairrank.plot(ranking, "history").axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == list(ranking)
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx(ranking.scores)
    own = ranking.history().filter(item="Fairhaven")
    top = axes.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((own["score"] + 1.96 * own["score_error"]).max(), abs=1e-3)


@pytest.mark.parametrize("days", [1, 3, 9, 20, 45, 70, 100, 150, 240, 400, 700, 1500, 9000, 50_000])
def test_the_dates_of_a_history_differ_and_do_not_overlap_beside_a_wide_legend(days):
    dates = (np.datetime64("1880-01-27") + np.linspace(0, days, 8).astype(int)).astype(str).tolist()
    first, second = "The Wolverhampton Wanderers Women team", "Q"
    rows = {"winner": [first, second] * 4, "loser": [second, first] * 4, "date": dates}
    figure = pairrank.plot(pairrank.rank(pairrank.read(rows, time="date"), pairrank.BradleyTerry(drift=0.3)), "history")
    figure.draw_without_rendering()
    low, high = figure.axes[0].get_xlim()
    labels = [label for label in figure.axes[0].get_xticklabels() if low <= label.get_position()[0] <= high]
    assert len({label.get_text() for label in labels}) == len(labels) >= 2
    edges = np.array([label.get_window_extent().intervalx for label in labels])
    assert (edges[1:, 0] > edges[:-1, 1] + 4).all()
