import shlex
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from featsift.checks.findings import examine
from featsift.data.intake import make_dataset
from featsift.records import Estimate, Finding
from featsift.records.run import WARNINGS
from featsift.report.judgement import judge
from tests.report import records
from tests.report.records import PLAIN


def selection(findings=(), options=None, classes=(), **changes):
    run = records.run(PLAIN, classes, options=options or {})
    return records.bare(findings=list(findings), run=run, **changes)


def auc(selected, loss_interval, **more):
    """All columns score 0.9, which is 0.4 above none."""
    interval = [selected - 0.01, selected + 0.01]
    return Estimate("roc_auc", selected, interval, 0.9, 0.5, 0.9 - selected, loss_interval, **more)


def text(result):
    return " ".join(judge(result).points.values())


@pytest.mark.parametrize(
    ("estimate", "standing", "cost"),
    [
        (auc(0.93, [-0.04, -0.02]), "better than", "Nothing"),
        (auc(0.901, [-0.01, 0.01]), "about as well as", "Nothing"),
        (auc(0.897, [-0.01, 0.01]), "about as well as", "Under 1% "),
        (auc(0.884, [0.01, 0.02]), "nearly as well as", "About 4% "),
        (auc(0.86, [-0.01, 0.09]), "less well, perhaps by chance, than", "About 10% "),
        (auc(0.86, [0.03, 0.05]), "less well than", "About 10% "),
        (auc(0.86, None), "less well than", "About 10% "),
    ],
)
def test_the_headline_follows_the_size_of_the_loss(estimate, standing, cost):
    judgement = judge(selection(estimate=estimate))
    assert judgement.headline == f"3 of 8 columns predict 'price' {standing} all of them"
    assert judgement.points["What that costs"].startswith(cost)


def test_a_size_that_was_asked_for_is_said_to_be():
    assert "fixed by request, at 3" in text(selection(options={"k": 3}))
    assert "by request" not in text(selection())
    assert "held to a budget of 2" in text(selection(options={"k": 5, "budget": 2}))
    assert "for 99, and there were no more" in text(selection(options={"k": 99}))
    assert "method was RFE(), by" in text(selection(options={"method": {"object": "RFE()"}}))
    assert "budget of 0.5" in text(records.weighed())


def test_the_score_is_explained_with_the_users_own_labels():
    said = text(selection(classes=["No", "Yes"], estimate=auc(0.9, None)))
    assert "rates a row with 'price' = 'Yes' above" in said
    assert "0.5 is a coin toss" in said


def test_adjusted_columns_are_the_baseline():
    said = text(selection(options={"adjust": ["age", "batch"]}))
    assert "only 'age' and 'batch'" in said
    assert "no columns" not in said


def test_a_fall_on_the_test_table_reaches_the_headline():
    falls, holds = (auc(0.9, None, test=auc(score, None)) for score in (0.8, 0.89))
    assert "falls on the test table" in judge(selection(estimate=falls)).headline
    assert "test table" not in judge(selection(estimate=holds)).headline


def test_a_family_counts_once():
    assert "3 columns, which count as 2" in text(records.weighed())


@pytest.mark.parametrize("kind", WARNINGS)
def test_every_warning_says_not_to_accept_the_list_and_gives_a_command(kind):
    finding = Finding(kind, ["area"], "Use --missing=-9.")
    judgement = judge(selection([finding], classes=["1", "2", "3"]))
    assert "do not accept this list" in judgement.headline.lower()
    assert judgement.warnings[0].command.startswith("featsift select homes.csv")


def test_a_note_leaves_the_headline_alone():
    judgement = judge(selection([Finding("identifier", ["street"], "Excluded 'street'")]))
    assert judgement.headline == judge(selection()).headline
    assert [len(judgement.warnings), len(judgement.notes)] == [0, 1]


def test_the_gravest_warning_leads():
    findings = [Finding("unstable", ["built"], ""), Finding("leak", ["area"], "")]
    assert judge(selection(findings)).headline.endswith("'area' may give the answer away")


@pytest.mark.parametrize("kept", [[], PLAIN[:3]])
def test_no_signal_is_the_headline_even_with_a_list(kept):
    findings = [Finding("sentinel", ["area"], ""), Finding("no_signal", [], "")]
    assert judge(selection(findings, {"k": 3}, kept=kept)).headline.startswith("No signal")


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("leak", {"drop": "floor", "keep": ["area", "built"]}, "--drop floor,area --keep built"),
        ("drift", {}, "--drop area"),
        ("large_loss", {"k": 2, "cv": 3}, "--cv 3"),
        ("large_loss", {}, "--tolerance 0"),
        ("unstable", {"k": 2}, "--k 2 --method stability"),
        ("no_signal", {}, "--model linear"),
        ("no_signal", {"model": "linear"}, ""),
    ],
)
def test_the_command_that_settles_a_warning_keeps_the_other_options(kind, options, expected):
    (warning,) = judge(selection([Finding(kind, ["area"], "")], options)).warnings
    assert shlex.split(warning.command)[5:-2] == expected.split()


def test_the_code_that_a_check_found_is_read_as_missing():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"area": np.r_[rng.normal(size=95), [-999] * 5], "y": rng.random(100)})
    (warning,) = judge(selection(examine(make_dataset(table, "y")))).warnings
    assert "--missing=-999" in warning.command


def test_a_table_from_memory_is_settled_in_python():
    plain = records.bare()
    (warning,) = judge(replace(plain, run=replace(plain.run, source=None))).warnings
    assert "fs.select(table, target, drop=['area']" in warning.command


def test_a_ranking_opens_with_its_first_columns_unless_one_may_leak():
    ranking = records.ranking()
    assert judge(ranking).headline == "'area', 'district' and 'built' rank highest for 'price'"
    leaking = judge(replace(ranking, findings=[Finding("leak", ["area"], "")]))
    assert leaking.headline.startswith("Do not accept this ranking yet")
    assert leaking.warnings[0].command.startswith("featsift rank ")


@pytest.mark.parametrize(
    ("leads", "headline"),
    [
        ([0.005, 0.04], "'built' predicts 'price' better than 'area'"),
        ([0.005, -0.04], "No list predicts 'price' clearly better than 'area'"),
        ([-0.04], "'area' predicts 'price' better than 'district'"),
    ],
)
def test_a_comparison_names_a_winner_only_if_the_lead_is_clear(leads, headline):
    assert judge(records.comparison(leads=leads)).headline == headline


def test_scores_in_small_units_keep_their_digits():
    errors = Estimate("neg_mean_squared_error", -4e-7, [-5e-7, -3e-7], -3.9e-7, -3.2e-6)
    assert "scores -4.00e-07, all the columns -3.90e-07" in text(selection(estimate=errors))


def test_a_list_of_every_column_is_not_compared_with_itself():
    assert judge(selection(kept=PLAIN)).headline == "Every column was kept to predict 'price'"
