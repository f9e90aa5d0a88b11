import io
import json
import sys

import polars as pl
import pytest

from featsift.cli.printing import show
from featsift.report import notebook_html, render_report
from featsift.report.judgement import judge
from featsift.workflow.drift import drift
from tests.report import records
from tests.report.records import AWKWARD, PLAIN
from tests.report.test_page import Page

RESULTS = [records.selection, records.weighed, records.ranking, records.comparison]


@pytest.fixture
def printed(capsys):
    def lines(result, as_json=False):
        show(result, as_json)
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


@pytest.mark.parametrize("make", RESULTS)
def test_the_terminal_the_notebook_and_the_page_give_one_judgement(make, printed):
    result = make()
    judgement, lines = judge(result), printed(result)
    assert lines[0] == judgement.headline
    pages = [Page(html).text for html in (notebook_html(result), render_report(result))]
    for view in " ".join(lines), *pages:
        for sentences in judgement.headline, *judgement.points.values():
            assert sentences.replace("'", "") in view.replace("'", "")


def test_the_first_screen_states_the_positive_class_and_what_was_assumed(printed):
    run = records.run(PLAIN, ["ok", "fraud"], assumed=["Rows are in time order."])
    lines = printed(records.weighed(run=run))
    assert "Target: 'price', 2 classes, of which 'fraud' is the positive one; 5 folds" in lines
    assert "Assumed: Rows are in time order." in lines


def test_kept_columns_show_worth_direction_and_what_could_replace_them(printed):
    lines = printed(records.weighed())
    assert "area 0.210 0.180 to 0.240 up 100% 0.05 0.02 rooms" in lines
    assert "survey (2 columns) 0.010 -0.010 to 0.030 60% 0.4 0.14" in lines
    assert "street 0.015 0.005 to 0.025 down 0% 2" in lines


def test_a_warning_comes_first_and_marks_its_column(printed):
    lines = printed(records.selection())
    assert lines[2].startswith("WARNING. Possible leak")
    assert "featsift select homes.csv --target price --drop area --seed 0" in lines
    assert any(line.startswith("area (!) ") for line in lines)


def test_a_ranking_prints_each_methods_own_statistic(printed):
    statistics = {"spearman": [-0.7912] * 8, "anova": [1234.56] * 8}
    ranking = records.ranking(methods=list(statistics), statistics=statistics)
    assert "area high 1.00 -0.791 1235" in printed(ranking)


def test_a_comparison_prints_each_lead_with_its_interval(printed):
    assert "district 2 0.840 +0.040 0.030 to 0.050 better" in printed(records.comparison())


def test_drift_names_the_columns_that_changed(printed):
    old = pl.DataFrame({"same": [1, 2] * 100, "plan": ["a"] * 160 + ["b"] * 40, "gone": [1] * 200})
    scores = drift(old, old.with_columns(plan=pl.Series(["a", "b"] * 100)).drop("gone"))
    assert printed(scores)[0] == "2 of 3 columns changed: 'plan' and 'gone'"
    rows = json.loads("".join(printed(scores, True)))["columns"]
    assert [row["name"] for row in rows] == ["plan", "same", "gone"]


@pytest.mark.parametrize("make", RESULTS)
def test_no_name_steers_the_terminal(make, printed):
    names = ["[/bold]\x1b[31m", "a\u202eb", *AWKWARD]
    screen = "\n".join(printed(make(names)))
    assert "[/bold]" in screen and "\\x1b[31m" in screen
    assert not {"\x1b", "\u202e"} & set(screen)


@pytest.mark.parametrize(
    ("encoding", "label", "name"),
    [
        ("ascii", "R2", "\\u8d1f\\u503a\\u7387"),
        ("gbk", "R2", "负债率"),
        ("cp1252", "R²", "\\u8d1f"),
    ],
)
def test_results_print_on_a_console_that_is_not_utf8(monkeypatch, encoding, label, name):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), encoding))
    show(records.weighed(["负债率", *PLAIN]), False)
    console.flush()
    screen = console.buffer.getvalue().decode(encoding)
    assert f"{label} 0.871" in screen and name in screen


@pytest.mark.parametrize("n_methods", [7, 20])
def test_a_narrow_terminal_breaks_no_name_and_no_figure(printed, monkeypatch, n_methods):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    statistics = {f"correlation{i}": [0.123] * 8 for i in range(n_methods)}
    ranking = records.ranking(["Neighborhood", *PLAIN[1:]], [*statistics], statistics=statistics)
    lines = printed(ranking)
    assert "Neighborhood high 1.00" + " 0.123" * n_methods in lines
    assert "[7] correlation6" in " ".join(lines)
