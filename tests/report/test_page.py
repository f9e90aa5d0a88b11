import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import pytest

from featsift import InputError
from featsift.records import Association, Curve, Estimate, Evidence, Finding, Profile, Trace
from featsift.report import notebook_html, render_report, rows
from featsift.report.reproduce import recipe
from featsift.results import Selection
from tests.report import records
from tests.report.records import AWKWARD, NAN


class Page(HTMLParser):
    """A page's tags, ids and pieces of text, with those inside pictures kept apart."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.texts, self.drawn = [], [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.ids += [value for key, value in attrs if key == "id"]

    def handle_data(self, data):
        (self.drawn if self.lasttag == "text" else self.texts).append(data)

    @property
    def text(self):
        return " ".join("".join(self.texts).split())


@pytest.fixture(scope="module")
def html():
    return render_report(records.selection(AWKWARD))


def test_parts_come_in_the_order_a_reader_needs(html):
    parts = ["findings", "kept", "curve", "profiles", "columns", "methods", "association", "trace"]
    assert [name for name in Page(html).ids if name in parts] == parts
    assert "3 of 8 columns: R² 0.871 [0.842, 0.900]; all columns 0.890" in Page(html).text


def test_names_stay_text_in_tables_and_pictures(html):
    page = Page(html)
    assert set(AWKWARD) <= set(page.texts) & set(page.drawn)
    assert "img" not in page.tags
    assert page.tags.count("script") == 1


def test_every_other_field_stays_text():
    mark = "<blink>"
    changes = {"target": mark, "source": mark, "split": mark, "options": {"keep": [mark]}}
    run = replace(records.run(AWKWARD, [mark, "a", "b"]), notes=[mark], **changes)
    plain = records.selection(AWKWARD, run.classes, run=run)
    column = replace(plain.columns[0], kind=mark, verdict='">' + mark, reason=mark)
    estimate = replace(plain.estimate, metric=mark)
    result = replace(plain, columns=[column], kept=[column.name], estimate=estimate)
    for html in render_report(result), notebook_html(result):
        assert "blink" not in Page(html).tags
        assert mark in Page(html).text


def test_pictures_share_no_id_and_every_reference_resolves(html):
    ids = Page(html).ids
    assert len(ids) == len(set(ids))
    references = set(re.findall(r'(?:href="#|url\(#)([^")]+)', html))
    assert references
    assert references <= set(ids)


def test_a_saved_selection_gives_the_same_page_under_any_style(html, tmp_path):
    records.selection(AWKWARD).save(tmp_path / "selection.json")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black", "font.size": 30}):
        before = dict(matplotlib.rcParams.copy())
        assert render_report(Selection.load(tmp_path / "selection.json")) == html
        assert dict(matplotlib.rcParams.copy()) == before


def test_kept_columns_lead_the_table_best_first():
    names = [column.name for column in rows.by_verdict(records.selection())]
    assert names[:4] == ["area", "district", "built", "rooms"]
    assert names[-1] == "sold on"


def test_absent_parts_leave_no_empty_section():
    page = Page(render_report(records.bare()))
    assert {"curve", "methods", "profiles", "association", "trace"}.isdisjoint(page.ids)
    assert {"columns", "run"} <= set(page.ids)


def test_no_signal_claims_no_score_for_a_selection():
    page = Page(render_report(records.bare(kept=[], curve=records.selection().curve)))
    assert "No signal: 0 of 8 columns" in page.text
    assert "0.871" not in page.text
    assert "no columns" in page.drawn


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [[], ["a", "b"], ["a", "b", "c"]])
def test_unknown_numbers_and_single_points_render(classes):
    step = records.summaries(1, classes)
    profiles = [
        Profile("empty", "number", [], [], [], []),
        Profile("constant", "number", ["7"], [9], step, [7.0]),
        Profile("all missing", "date", ["missing"], [9], step, [NAN]),
    ]
    trace = Trace("boruta", "round", "importance", [1.0], {"a": [NAN]})
    result = records.bare(
        classes=classes,
        estimate=Estimate("r2", 0.5, [0.4, 0.6], 0.5, NAN),
        curve=Curve([1], [0.5], [NAN], [NAN]),
        stability=NAN,
        evidence=Evidence(profiles, Association(["a", "b"], [[1, NAN], [NAN, 1]]), trace),
    )
    html = render_report(result)
    assert not re.search(r"\bnan\b", html)
    assert html.count("<figcaption>") == 2
    assert "trace" not in Page(html).ids


def test_20000_columns_are_all_listed_in_under_5_mb():
    html = render_report(records.selection([f"measurement_{i}" for i in range(20_000)]))
    assert len(html.encode()) < 5e6
    assert html.count("<th>measurement_") == 20_000 + 30
    assert "This shows the top 20 of 20,000 columns" in html
    assert "To stay small" not in html


@pytest.mark.parametrize("make", [records.bare, records.ranking])
def test_a_table_too_large_for_the_page_is_cut_and_says_so(make):
    html = render_report(make([f"{'长' * 400}{i}" for i in range(5000)]))
    assert len(html.encode()) < 5e6
    listed = html.partition('class="long-table"')[2].count(
        "<tr class=" if make is records.bare else "<th>长"
    )
    assert f"the first {listed:,} of 5,000 columns" in " ".join(html.split())


def test_report_is_written_as_utf8_with_nothing_left_beside_it(tmp_path):
    result = records.ranking(AWKWARD)
    result.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == render_report(result)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_report_never_replaces_the_table(tmp_path):
    table = tmp_path / "homes.csv"
    table.write_text("a,b\n")
    with pytest.raises(InputError, match="is an input"):
        records.bare(run=records.run(AWKWARD, source=str(table))).report(table)
    assert table.read_text() == "a,b\n"


def test_only_the_page_needs_matplotlib_and_it_needs_no_pyplot(pytestconfig):
    script = """
import sys
from featsift.report import notebook_html, render_report
from tests.report import records
notebook_html(records.selection())
assert "matplotlib" not in sys.modules
render_report(records.bare(curve=records.selection().curve))
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, check=True)


def test_a_selection_saved_by_the_first_release_gives_a_page(pytestconfig):
    saved = Selection.load(pytestconfig.rootpath / "tests/results/selection-1.json")
    page = Page(render_report(saved))
    assert "4 of 13 columns predict 'churned' about as well as all of them" in page.text
    assert {"kept", "curve", "profiles", "columns", "methods"} <= set(page.ids)
    assert "Worth" not in page.text


def test_a_warning_precedes_every_score_and_marks_its_column_everywhere():
    result = records.weighed(findings=[Finding("leak", ["area"], "It gives the answer")])
    html = render_report(result).partition("<body")[2]
    assert html.index("Do not accept") < html.index("--drop</span> area") < html.index("0.871")
    for section in re.findall(
        r'<section id="(?:kept|columns|methods|association)".*?</section>', html, re.S
    ):
        assert "<mark>area</mark>" in section
        assert not re.search("<(th|b)>area<", section)
    assert "<figcaption><b><mark>area</mark>" in html
    assert "area (!)" in Page(html).drawn


def test_marking_a_sentence_leaves_its_names_as_text():
    columns = [replace(c, reason=f"as '{AWKWARD[0]}' <i>") for c in records.bare(AWKWARD).columns]
    html = render_report(records.bare(AWKWARD, columns=columns))
    assert "as <mark>&lt;img src=x&gt;</mark> &lt;i&gt;" in html


def test_kept_columns_show_all_that_the_result_knows_of_them():
    page = Page(render_report(records.weighed()))
    assert "area 0.210 0.180 to 0.240 ↗ up 100% 0.05 0.02 little rooms" in page.text
    assert "a family: district, built 0.010" in page.text
    assert "street 0.015 0.005 to 0.025 ↘ down" in page.text
    assert "test table0.8600.830 to 0.890" in page.text
    assert "cost" in page.ids


def test_each_of_several_targets_has_its_own_score():
    assert "protein0.842" in Page(render_report(records.of_task("several"))).text


def test_a_comparison_shows_each_lead_and_what_each_list_changes():
    page = Page(render_report(records.comparison(AWKWARD)))
    assert "+0.040 0.030 to 0.050 better" in page.text
    assert "Adds [/bold]" in page.text and "Leaves out <img src=x>" in page.text
    assert "img" not in page.tags


def test_a_ranking_of_20000_columns_is_listed_whole_in_under_5_mb():
    html = render_report(records.ranking(records.numbered(20_000), [*"abcdefg"]))
    assert len(html.encode()) < 5e6
    assert html.count("<th>x") == 20_000


def test_a_ranking_says_what_each_method_and_a_grade_mean():
    ranking = records.ranking(methods=["spearman", "own"], meanings={"own": "A `new` measure."})
    text = Page(render_report(ranking)).text
    assert "spearman How steadily the target rises or falls" in text
    assert "own A new measure." in text
    assert "about the top sixth are high" in text


def test_the_page_gives_the_command_letter_for_letter():
    result = records.bare(run=records.run(AWKWARD, options={"drop": [*AWKWARD, "a  --b"]}))
    assert recipe(result).command in "".join(Page(render_report(result)).texts)
