"""A second table, given as ``test``."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB

import featsift as fs
from tests.workflow.planted import KINDS, as_kind, column, noise, planted, severities

FIRST, LATER = planted(), planted(500, 1)
NUMBERS = list("abcdef")


@pytest.fixture(scope="module")
def tested():
    return fs.select(FIRST, "y", test=LATER)


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr("featsift.workflow.procedure.choose", None)


def test_the_test_table_changes_nothing_else(tested):
    alone, misleading = (fs.select(FIRST, "y", test=t) for t in (None, LATER.assign(y=LATER.f)))
    for result in tested, misleading:
        assert result.kept == alone.kept and replace(result.estimate, test=None) == alone.estimate
        assert result.table.drop("drift").equals(alone.table.drop("drift"))
    assert misleading.estimate.test.selected < 0 < 0.88 < tested.estimate.test.selected


@pytest.mark.parametrize("scoring", ["roc_auc", "accuracy", "neg_log_loss", "f1_macro"])
def test_the_score_is_that_of_the_model_fitted_on_all_rows(scoring):
    first, later = (as_kind(t.drop(columns="g"), "two classes")[0] for t in (FIRST, LATER))
    result = fs.select(first, "y", model=GaussianNB(), scoring=scoring, test=later, cv=2)
    found = result.estimate.test
    for names, score in (result.kept, found.selected), (NUMBERS, found.all_features):
        model = GaussianNB().fit(first[names], first.y)
        assert score == pytest.approx(get_scorer(scoring)(model, later[names], later.y))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_target_scores_about_its_estimate(kind):
    (first, arguments), (later, _) = as_kind(FIRST, kind), as_kind(LATER, kind, 1)
    estimate = fs.select(first, test=later, **arguments).estimate
    assert estimate.test.selected == pytest.approx(estimate.selected, abs=0.1)
    assert estimate.test.interval[0] > estimate.test.no_features


@pytest.mark.parametrize("model", ["boosting", "lightgbm", "linear", "scorecard"])
def test_every_model_takes_unseen_levels(model):
    first, later = (as_kind(t, "two classes")[0] for t in (FIRST, planted(500, 1, "zzwvu")))
    result = fs.select(first, "y", model=model, test=later, keep="g", cv=2)
    assert result.estimate.test.selected > 0.9 and severities(result)["drift"] == "warning"


def test_every_form_of_the_table_gives_the_same_scores(tested, tmp_path):
    LATER.to_csv(tmp_path / "later.csv", index=False)
    forms = [
        tmp_path / "later.csv",
        pl.from_pandas(LATER).lazy(),
        LATER[LATER.columns[::-1]].assign(extra=1),
        (LATER.drop(columns="y"), LATER.y.to_numpy()),
    ]
    for form in forms:
        assert fs.select(FIRST, "y", test=form).estimate == tested.estimate
    assert fs.select(FIRST.drop(columns="y"), FIRST.y, test=LATER).estimate == tested.estimate


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array])
def test_arrays_are_matched_by_position(convert):
    expected = fs.select(FIRST[NUMBERS], FIRST.y, test=LATER).estimate
    X, Z = convert(FIRST[NUMBERS]), convert(LATER[NUMBERS])
    assert fs.select(X, FIRST.y, test=(Z, LATER.y)).estimate == expected
    with pytest.raises(fs.InputError, match="5 columns and the first 6"):
        fs.select(X, FIRST.y, test=(Z[:, 1:], LATER.y))


@pytest.mark.parametrize("ordered", [False, True])
def test_numbered_levels_stay_themselves_when_they_come_back_as_floats(ordered):
    codes = {"u": 30, "v": 10, "w": 20}
    first = FIRST.assign(g=pd.Categorical(FIRST.g.map(codes), ordered=ordered))
    whole, floats = (LATER.assign(g=LATER.g.map(codes).astype(kind)) for kind in (int, float))
    one, other = (fs.select(first, "y", test=later).estimate.test for later in (whole, floats))
    assert one == other and one.selected > 0.88


def test_the_positive_class_is_the_first_tables_though_commoner_later():
    first, later = (as_kind(t, "two classes")[0] for t in (FIRST, LATER))
    later = later[(later.y == "yes") | (later.f > 1)]
    inferred, told = (
        fs.select(first, "y", test=later, scoring="recall", positive=positive, cv=2).estimate.test
        for positive in (None, "yes")
    )
    assert inferred == told


def test_only_a_kept_columns_drift_is_a_finding(tested):
    result = fs.select(FIRST, "y", test=LATER.assign(b=LATER.b + 1, f=LATER.f + 1))
    assert [each.columns for each in result.findings if each.kind == "drift"] == [["b"]]
    assert column(result, "f").drift > 0.5 > 0.1 > column(result, "a").drift
    assert "drift" not in severities(tested)


@pytest.mark.parametrize("later", [LATER.drop(columns="f"), LATER.assign(f="gone")])
def test_a_column_that_was_not_kept_may_be_lost(tested, later):
    found = fs.select(FIRST, "y", test=later).estimate.test
    assert found.selected == pytest.approx(tested.estimate.test.selected, abs=0.01)
    assert np.isnan(found.all_features) and found.loss is None


def test_a_dropped_column_may_hold_anything(tested, tmp_path):
    spoilt = LATER.assign(note=LATER.f.astype(str).mask(LATER.index == 4, "see above"))
    spoilt.to_csv(tmp_path / "later.csv", index=False)
    LATER.to_csv(tmp_path / "without.csv", index=False)
    for later in spoilt, tmp_path / "later.csv", LATER, tmp_path / "without.csv":
        found = fs.select(FIRST.assign(note=0.5), "y", drop="note", test=later)
        assert found.estimate == tested.estimate


def test_a_column_that_the_first_table_lacks_may_hold_anything(tested, tmp_path):
    spoilt = LATER.assign(note=LATER.f.astype(str).mask(LATER.index == 4, "see above"))
    spoilt.to_csv(tmp_path / "later.csv", index=False)
    for later in spoilt, tmp_path / "later.csv":
        assert fs.select(FIRST, "y", test=later).estimate == tested.estimate


def test_the_test_table_may_come_through_a_pipe(tested, monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(LATER.to_csv(index=False).encode()))
    monkeypatch.setattr("sys.stdin", piped)
    assert fs.select(FIRST, "y", test="-").estimate == tested.estimate


def test_a_few_rows_of_numbers_held_as_text_are_numbers():
    few = LATER.head(18)
    expected = fs.select(FIRST, "y", test=few).estimate.test
    as_text = few.astype(dict.fromkeys(NUMBERS, str))
    assert fs.select(FIRST, "y", test=as_text).estimate.test == expected


@pytest.mark.parametrize(("step", "task"), [(1, "regression"), (5, "regression"), (1.0, None)])
def test_a_target_of_numbered_levels_is_the_same_in_a_file(tmp_path, step, task):
    first, later = (
        table.assign(y=pd.Categorical(step * np.digitize(table.y, [-1, 1]), ordered=bool(task)))
        for table in (FIRST, LATER)
    )
    later.to_csv(path := tmp_path / "later.csv", index=False)
    in_memory, in_file = (fs.select(first, "y", task=task, test=t).estimate for t in (later, path))
    assert in_file.test.selected == pytest.approx(in_memory.test.selected)


def test_words_for_true_and_false_match_booleans():
    first, later = (t.assign(g=(t.g == "u").astype(str)) for t in (FIRST, LATER))
    words, booleans = (
        fs.select(first, "y", test=t).estimate for t in (later, later.assign(g=LATER.g == "u"))
    )
    assert words == booleans


def test_a_test_table_of_one_period_has_the_rows_interval():
    first = FIRST.assign(month=np.arange(600) // 50)
    found = fs.select(first, "y", time="month", test=LATER.assign(month=12)).estimate.test
    assert found.interval == fs.select(first, "y", time="month", test=LATER).estimate.test.interval


def test_an_inferred_key_widens_the_test_tables_interval_too():
    def visits(seed):
        users, rng = noise(80, "ae", seed)
        rows = users.assign(user_id=np.arange(80)).loc[np.arange(800) % 80]
        return rows.assign(y=2 * rows.a + rows.e + 0.1 * rng.normal(size=800)).drop(columns="e")

    inferred, named = (
        fs.select(visits(0), "y", test=visits(1), groups=groups).estimate.test
        for groups in (None, "user_id")
    )
    assert inferred.interval == pytest.approx(named.interval) and np.ptp(named.interval) > 0.1


@pytest.mark.parametrize(
    ("later", "message"),
    [(LATER.drop(columns="a"), "lacks 'a'"), (LATER.assign(a="high"), "'a' is a number")],
)
def test_a_kept_column_must_be_there(later, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(FIRST, "y", test=later)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"test": LATER.drop(columns="y")}, "lacks the target 'y'"),
        ({"test": LATER.drop(columns="f"), "keep": "f"}, "lacks 'f'"),
        ({"test": LATER.drop(columns="f"), "adjust": "f"}, "lacks 'f'"),
        ({"test": LATER.rename(columns=str.upper).assign(y=LATER.y)}, "lacks every column"),
        ({"test": LATER.assign(y=1.0)}, "the test table: the target 'y' has one"),
        ({"test": "absent.csv"}, "the test table: .*absent.csv"),
        ({"test": 0.2}, "must be a table"),
    ],
    ids=range(7),
)
def test_what_is_sure_to_fail_is_refused_before_the_search(no_search, keywords, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(FIRST, "y", **keywords)


def test_a_new_class_is_refused(no_search):
    first, later = (as_kind(t, kind)[0] for t, kind in zip((FIRST, LATER), KINDS[1:], strict=False))
    with pytest.raises(fs.InputError, match="classes in the test table that the first lacks"):
        fs.select(first, "y", test=later)


@pytest.mark.parametrize("targets", ["y", ["y", "a"]])
def test_an_ordered_target_keeps_its_numbers_where_the_test_table_lacks_a_level(targets):
    def graded(table):
        return table.assign(y=pd.cut(table.y, [-np.inf, -1, 0, 1, np.inf], labels=list("DCBA")))

    first, later = graded(FIRST), graded(LATER).query("y != 'D'")
    fewer = later.assign(y=later.y.cat.remove_unused_categories())
    options = {"task": "regression", "model": "linear"}
    scores = [fs.select(first, targets, test=t, **options).estimate.test for t in (later, fewer)]
    assert scores[0] == scores[1]


def test_several_targets_are_matched_by_name():
    def scored(order):
        test = LATER[["b", "c"]], LATER[order]
        return fs.select(FIRST[["b", "c"]], FIRST[["y", "a"]], test=test, model="linear").estimate

    assert scored(["a", "y"]).test == scored(["y", "a"]).test


def test_an_exposure_that_the_test_table_lacks_is_refused_though_it_is_constant(no_search):
    first, later = (table.assign(y=table.y.abs().round()) for table in (FIRST, LATER))
    with pytest.raises(fs.InputError, match="give exposure as the name"):
        fs.select(first, "y", exposure=np.full(len(first), 12.0), test=later)
