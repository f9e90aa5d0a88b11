import numpy as np
import pytest
import scipy.signal
import scipy.sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

import featsift as fs
from tests.workflow.planted import column, noise


@pytest.fixture(scope="module")
def table():
    """Age drives both the target and grey hair. Only the dose adds to it."""
    X, rng = noise(1000, ["age", "dose", "grey", "other"], 1)
    return X.assign(grey=X.age + 0.5 * X.grey, y=2 * X.age + X.dose + rng.normal(size=1000))


def test_no_features_is_the_model_on_the_covariates(table):
    model, folds = LinearRegression(), KFold(4)
    estimate = fs.select(table, "y", adjust="age", model=model, cv=folds).estimate
    for found, names in (estimate.no_features, ["age"]), (estimate.selected, ["age", "dose"]):
        expected = cross_val_score(model, table[names], table.y, cv=folds).mean()
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [{}, {"model": "linear"}, {"method": "pearson", "fdr": 0.01}, {"method": "forward", "k": 1}],
    ids=str,
)
def test_a_column_that_only_stands_in_for_a_covariate_is_not_kept(table, options):
    result = fs.select(table, "y", adjust="age", **options)
    assert result.kept == ["dose"] and column(result, "grey").verdict == "uninformative"
    assert column(result, "age").verdict == "excluded"
    assert column(result, "dose").worth == pytest.approx(1 / 6, abs=0.04)


def test_a_covariate_given_by_position_is_recorded_by_name(table):
    assert fs.select(table, "y", adjust=0).run.options == {"adjust": ["age"]}


def test_columns_are_no_leak_where_the_covariates_predict_all_but_perfectly(table):
    result = fs.select(table.assign(y=table.y + 30 * table.age), "y", adjust="age", model="linear")
    assert result.kept == ["dose"] and result.estimate.selected > 0.99
    assert "leak" not in [finding.kind for finding in result.findings]


def test_there_is_no_signal_if_the_covariates_know_it_all(table):
    result = fs.select(table, "y", adjust=["age", "dose"])
    assert result.kept == [] and result.estimate.selected == result.estimate.no_features > 0.75


@pytest.mark.parametrize("binary", [False, True])
def test_a_strong_covariate_does_not_hide_a_sure_effect(binary):
    X, rng = noise(500, ["age", "dose", "a", "b", "c"], 0)
    y = (3 - 1.5 * binary) * X.age + 0.5 * X.dose + rng.normal(size=500)
    assert fs.select(X, y > 0 if binary else y, adjust="age").kept == ["dose"]


@pytest.mark.parametrize("role", ["groups", "time"])
@pytest.mark.parametrize("count", [3, 5, 6])
def test_few_groups_or_times_do_not_hide_a_strong_column(table, role, count):
    keywords = {role: np.arange(1000) % count, "adjust": "age"}
    assert fs.select(table, "y", **keywords).kept == ["dose"]


@pytest.mark.parametrize("adjust", [None, "age"])
def test_two_groups_show_a_link_within_them_and_none_between_them(adjust):
    for seed in range(5):
        X, rng = noise(400, ["age", "dose", "a", "b"], seed)
        site = np.arange(400) % 2
        X, y = X.assign(a=X.a + 2 * site), site + rng.normal(size=400)
        assert fs.select(X, y, groups=site, adjust=adjust).kept == []
        assert "dose" in fs.select(X, y + 0.6 * X.dose, groups=site, adjust=adjust).kept


def test_two_groups_of_slow_series_are_no_signal():
    for rng in map(np.random.default_rng, range(10)):
        series = scipy.signal.lfilter([0.3], [1, -0.95], rng.normal(size=(360, 9)), axis=0)
        keywords = {"groups": np.arange(360) // 180, "time": False}
        assert fs.select(series[:, 1:], series[:, 0], **keywords).kept == []


def test_a_stand_in_for_a_product_of_covariates_is_no_signal():
    for seed in range(8):
        X, rng = noise(300, ["age", "weight", "a", "b"], seed)
        y = X.age + X.age * X.weight + rng.normal(size=300) > 0
        X["a"] = X.age * X.weight + 0.5 * X.a
        assert fs.select(X, y, adjust=["age", "weight"]).kept == []


def test_a_file_read_by_blocks_and_a_sparse_table_give_the_same(table, tmp_path):
    table = table.join(noise(1000, [f"n{j}" for j in range(40)], 2)[0])
    table.to_parquet(tmp_path / "table.parquet")
    expected = fs.select(table, "y", adjust="age")
    on_disk = fs.select(tmp_path / "table.parquet", "y", adjust="age", memory_limit=200_000)
    sparse = fs.select(scipy.sparse.csr_array(table.drop(columns="y")), table.y, adjust=[0])
    assert "read a block of columns at a time" in on_disk.run.notes
    assert (on_disk.kept, sparse.kept) == (["dose"], ["x1"])
    assert on_disk.estimate == sparse.estimate == expected.estimate


def test_covariates_stay_in_the_models_of_a_screened_table(table, monkeypatch):
    monkeypatch.setattr("featsift.search.shortlist.MODEL_COLUMNS", 100)
    wide = table.join(noise(1000, [f"n{j}" for j in range(150)], 2)[0])
    result = fs.select(wide[:700], "y", adjust="age", test=wide[700:])
    assert result.kept == ["dose"] and "screened" in result.run.notes[0]
    assert np.allclose([result.estimate.no_features, result.estimate.test.no_features], 0.66, 0.15)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"drop": "age"}, "drop names 'age', which is used as adjust"),
        ({"keep": "age"}, "keep names 'age', which is used as adjust"),
        ({"adjust": "y"}, "is the target"),
        ({"adjust": "aeg"}, "did you mean 'age'"),
        ({"method": "mrmr"}, "no adjusted form"),
    ],
)
def test_bad_input_names_its_cause(table, keywords, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(table, "y", **{"adjust": "age"} | keywords)
