from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from featsift import InputError, plot
from featsift.records import Evidence
from featsift.report.pictures.lettering import CJK_FONTS, room_for, shorten, shorten_all
from featsift.report.pictures.scales import value_ticks
from tests.report import records
from tests.report.records import AWKWARD, PLAIN

MATH = "$a_{$"
LATIN = [name for name in AWKWARD if name.isascii()]
PICTURES = [plot.curve, plot.methods, plot.profile, plot.association, plot.trace]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn_texts(figure):
    """Draws the figure, which raises if a name is taken for mathematics."""
    FigureCanvasAgg(figure).draw()
    return {text.get_text() for text in figure.findobj(Text)}


def lines(ax):
    return [(list(line.get_xdata()), list(line.get_ydata())) for line in ax.lines]


def test_curve_marks_the_chosen_size_and_the_score_with_all_columns(ax):
    assert plot.curve(records.selection(), ax) is ax
    assert ([1, 2, 3, 5, 7], [0.61, 0.80, 0.88, 0.885, 0.89]) in lines(ax)
    assert ([3, 3], [0, 1]) in lines(ax)
    assert ([0, 1], [0.89, 0.89]) in lines(ax)


def test_methods_has_a_row_for_each_top_column_and_ends_with_the_ratio(ax):
    ranking = records.ranking()
    cells = plot.methods(ranking, ax, top=3).collections[0].get_array()
    expected = ranking.table.select(*ranking.methods, "rsr").head(3).to_numpy()
    np.testing.assert_array_equal(cells.filled(np.nan), expected)
    assert ax.get_ylabel() == "top 3 of 8 columns"


def test_profile_joins_the_medians_and_sets_missing_values_apart(ax):
    plot.profile(records.selection(), "area", ax)
    joined, apart = lines(ax)
    assert joined == ([40, 55, 70, 95, 160], [120e3, 145e3, 170e3, 195e3, 220e3])
    assert apart == ([ax.get_xticks()[-1]], [245e3])
    assert ax.get_xticklabels()[-1].get_text() == "missing"


def test_profile_of_two_classes_draws_the_class_that_it_names(ax):
    result = records.selection(classes=["no", "yes"])
    plot.profile(result, ax=ax)
    assert lines(ax)[0][1] == [yes for _, yes in result.evidence.profiles[0].summary[:5]]
    assert ax.get_ylabel() == "share with price = yes"


def test_many_classes_still_stack_to_the_whole(ax):
    plot.profile(records.selection(classes=[*"abcdefghijkl"]), "district", ax)
    assert ax.get_legend().get_texts()[-1].get_text() == "4 others"
    ends = [path.vertices[:, 0].max() for path in ax.collections[-1].get_paths()]
    assert ends == pytest.approx([1] * len(PLAIN))


def test_boruta_puts_the_most_important_column_on_top(ax):
    plot.trace(records.selection(), ax)
    assert [label.get_text() for label in ax.get_yticklabels()][:3] == PLAIN[:3]
    assert ax.yaxis_inverted()


@pytest.mark.parametrize(
    ("picture", "kind"),
    [
        (plot.methods, "boruta"),
        (plot.association, "boruta"),
        (plot.trace, "boruta"),
        (plot.trace, "stability"),
        (plot.trace, "search"),
    ],
)
def test_names_stay_text_on_the_callers_axes(picture, kind, ax):
    picture(records.selection(LATIN, kind=kind), ax)
    assert any(MATH in text for text in drawn_texts(ax.figure))


def test_levels_and_classes_stay_text_on_the_callers_axes(ax):
    plot.profile(records.selection(LATIN, classes=["_first", "$b^{$", "c"]), MATH, ax)
    assert {*LATIN, "_first", "$b^{$"} <= drawn_texts(ax.figure)


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_find_an_installed_font(ax):
    if not {font.name for font in font_manager.fontManager.ttflist} & set(CJK_FONTS):
        pytest.skip("no CJK font is installed")
    plot.methods(records.selection(AWKWARD), ax)
    assert "负债率" in drawn_texts(ax.figure)


@pytest.mark.parametrize("picture", PICTURES)
def test_without_axes_a_picture_makes_its_own_figure(picture):
    figure = picture(records.selection()).figure
    assert figure is pyplot.gcf()
    pyplot.close(figure)


@pytest.mark.parametrize("picture", PICTURES)
def test_a_missing_part_is_named_as_missing(picture):
    with pytest.raises(InputError, match="this result holds no"):
        picture(records.bare())


def test_an_unknown_column_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'area'"):
        plot.profile(records.selection(), "arae")


@pytest.mark.parametrize("classes", [[], ["0", "1"]])
def test_pairs_plots_the_kept_columns_against_each_other(classes, tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=50) for name in LATIN}
    columns[LATIN[2]] = rng.choice(["$b^{$", *"abcdefghij"], 50, p=[0.5] + [0.05] * 10)
    table = pl.DataFrame({**columns, "price": np.arange(50) % (2 if classes else 50)})
    table.write_csv(tmp_path / "homes.csv")
    figure, result = Figure(), records.selection(LATIN, classes, evidence=Evidence())
    axes = plot.pairs(result, tmp_path / "homes.csv", axes=figure.subplots(3, 3))
    np.testing.assert_allclose(axes[1, 0].collections[0].get_offsets(), table[LATIN[:2]].to_numpy())
    assert {*LATIN[:3], "$b^{$", "(other)", "price"} <= drawn_texts(figure)

    axes = plot.pairs(result, table, top=2, max_rows=20, axes=Figure().subplots(2, 2))
    assert len(axes[1, 0].collections[0].get_offsets()) == 20


def test_a_long_name_keeps_both_ends():
    short = shorten(records.LONG + "_2", 12)
    assert short.startswith("distance")
    assert short.endswith("flies_2")
    assert len(short) < 25


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1900, 2010, ["1900", "1950", "2000"]),
        (0, 3e5, ["0", "100k", "200k", "300k"]),
        (-0.1, 0.2, ["−0.1", "0", "0.1", "0.2"]),
        (0, 1, ["0", "1"]),
        (1e6, 1e6 + 1.5, ["1000000.0", "1000000.5", "1000001.0", "1000001.5"]),
    ],
)
def test_ticks_are_short_but_tell_values_apart(low, high, expected):
    assert list(value_ticks(np.array([low, high]), is_date=False).values()) == expected


def test_worth_draws_each_unit_in_its_interval_and_hollows_the_doubtful(ax):
    plot.worth(records.weighed(), ax)
    bars, dots = ax.collections
    assert [label.get_text() for label in ax.get_yticklabels()] == ["area", "survey", "street"]
    np.testing.assert_allclose(bars.get_segments()[0], [[0.18, 0], [0.24, 0]])
    np.testing.assert_allclose(dots.get_offsets()[:, 0], [0.21, 0.01, 0.015])
    assert (dots.get_facecolors() == 1).all(axis=1).tolist() == [False, True, False]


def test_cost_marks_the_lists_price_and_the_budget(ax):
    plot.cost(records.weighed(), ax)
    assert ([0.05, 0.45, 2.45, 2.5, 4.0], [0.61, 0.80, 0.88, 0.885, 0.89]) in lines(ax)
    assert lines(ax)[-2:] == [([0.45, 0.45], [0, 1]), ([0.5, 0.5], [0, 1])]


def test_comparison_draws_each_lead_over_the_first_list(ax):
    plot.comparison(records.comparison(LATIN), ax)
    np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], [0.04, 0.005, -0.05])
    assert MATH in drawn_texts(ax.figure)


def test_a_count_shows_its_rate_by_level_from_zero(ax):
    plot.profile(records.of_task("count"), "district", ax)
    ends = [path.vertices[:, 0].max() for path in ax.collections[0].get_paths()]
    assert ends == pytest.approx(np.arange(1, 9) / 10)
    assert (ax.get_xlim()[0], ax.get_xlabel()) == (0, "rate of price")


def test_survival_shows_a_curve_from_time_zero_for_each_of_the_largest_levels(ax):
    result = records.of_task("survival")
    plot.profile(result, "district", ax)
    assert lines(ax)[0] == ([0, 2, 4, 8, 16], [1, *result.evidence.profiles[1].summary[2]])
    labels = [text.get_text().partition(" (")[0] for text in ax.get_legend().get_texts()]
    assert labels == PLAIN[2:]


def test_several_targets_each_fill_the_scale_whatever_their_units(ax):
    plot.profile(records.of_task("several"), "district", ax)
    rising, falling = (x for x, _ in lines(ax))
    assert rising == pytest.approx(np.linspace(0, 1, 8))
    assert falling == pytest.approx(np.linspace(1, 0, 8))
    assert ax.get_legend().get_texts()[0].get_text() == "yield, 5000 to 5700"


@pytest.mark.parametrize(
    ("task", "options", "label"),
    [
        ("count", {"exposure": "years"}, "up to 6.125"),
        ("survival", {"event": "died"}, "no event seen"),
        ("several", {}, "yield"),
    ],
)
def test_pairs_suits_each_kind_of_target(task, options, label):
    rng, rows = np.random.default_rng(0), np.arange(50)
    outcomes = {"price": rows, "years": [2] * 50, "died": rows % 2, "yield": rows / 7}
    table = pl.DataFrame({name: rng.normal(size=50) for name in PLAIN} | outcomes)
    result, figure = records.of_task(task), Figure()
    result = replace(result, run=replace(result.run, options=options))
    plot.pairs(result, table, top=2, axes=figure.subplots(2, 2))
    assert label in drawn_texts(figure)


@pytest.mark.parametrize("room", [11, 22])
def test_names_that_differ_in_the_middle_keep_what_differs(room):
    names = [records.LONG.replace("railway", word) for word in ("railway", "police", "petrol")]
    labels = shorten_all(names, room)
    assert all(word in label for word, label in zip(("rail", "poli", "petr"), labels, strict=True))


def test_shortened_names_are_always_different_and_within_their_room():
    names = ["a" * 30 + x + "b" * 30 + y + "c" * 30 for x in "123" for y in "12"] + ["short"]
    assert len(set(shorten_all(names, 11))) == len(names)
    assert room_for(names, 11) <= 11
