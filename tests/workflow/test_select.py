import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
from lightgbm import LGBMClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featsift as fs
from examples.make_churn import CAUSES, make_churn
from tests.selectors.checks import assert_passes_estimator_checks
from tests.tables import CHURN, MADELON_RELEVANT


def linear(n=300, p=8, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, 3 * X[:, 2] - 2 * X[:, 5] + rng.normal(size=n)


def kinds(result):
    return [finding.kind for finding in result.findings]


@pytest.fixture(scope="module")
def churn():
    return fs.select(CHURN, "churned")


def test_the_example_file_is_what_its_script_makes():
    assert CHURN.read_text() == make_churn().write_csv()


def test_the_known_causes_are_kept_and_every_column_has_its_verdict(churn):
    assert set(churn.kept) == set(CAUSES)
    verdicts = dict(churn.table.select("name", "verdict").iter_rows())
    expected = dict.fromkeys(verdicts, "uninformative") | dict.fromkeys(CAUSES, "kept")
    assert verdicts == expected | {
        "annual_fee": "redundant",
        "customer_id": "excluded",
        "currency": "excluded",
    }
    assert churn.table.filter(name="annual_fee")["stand_ins"].to_list() == [["monthly_fee"]]


def test_the_estimate_covers_the_score_on_new_rows(churn):
    frames = [
        churn.transform(table).to_pandas().astype({"contract": "category"})
        for table in (make_churn(), make_churn(20_000, 1))
    ]
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(frames[0], make_churn()["churned"])
    truth = roc_auc_score(make_churn(20_000, 1)["churned"], model.predict_proba(frames[1])[:, 1])
    low, high = churn.estimate.interval
    assert low < truth < high and high - low < 0.06 and churn.estimate.no_features == 0.5


def test_all_columns_score_what_scikit_learn_gives_on_the_same_folds():
    X, y = linear()
    folds, model = KFold(4, shuffle=True, random_state=1), KNeighborsRegressor()
    estimate = fs.select(X, y, model=model, cv=folds, scoring="neg_mean_absolute_error").estimate
    assert estimate.all_features == pytest.approx(
        cross_val_score(model, X, y, cv=folds, scoring="neg_mean_absolute_error").mean()
    )


def test_a_selectors_estimate_is_that_of_a_pipeline_refitted_in_each_fold():
    X, y = linear(60, 200)
    folds, selector = KFold(5, shuffle=True, random_state=0), SelectKBest(f_regression, k=8)
    expected = cross_val_score(
        make_pipeline(selector, StandardScaler(), Ridge()), X, y, cv=folds
    ).mean()
    assert fs.select(
        X, y, method=selector, model="linear", cv=folds
    ).estimate.selected == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(400, 8), (50, 400)])
@pytest.mark.parametrize("classes", [False, True])
def test_noise_gives_nothing(shape, classes):
    rng = np.random.default_rng(1)
    y = rng.normal(size=shape[0])
    result = fs.select(rng.normal(size=shape), y > 0 if classes else y)
    assert result.kept == [] and kinds(result) == ["no_signal"]
    assert result.estimate.selected == result.estimate.no_features
    assert result.transform(np.ones((3, shape[1]))).shape == (3, 0)


def test_k_columns_of_noise_are_given_but_not_flattered():
    rng = np.random.default_rng(2)
    result = fs.select(rng.normal(size=(60, 1000)), np.arange(60) % 2, k=20, method="anova")
    assert (
        len(result.kept) == 20 and "no_signal" in kinds(result) and result.estimate.selected < 0.7
    )


def test_one_weak_column_is_found_among_forty():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(600, 40))
    assert fs.select(X, 0.35 * X[:, 7] + 0.937 * rng.normal(size=600)).kept[0] == "x7"


def test_workers_do_not_change_the_result():
    one, three = (fs.select(*linear(), n_jobs=n_jobs).to_json() for n_jobs in (1, 3))
    assert one == three


def test_keep_drop_k_and_tolerance():
    X, y = linear()
    assert fs.select(X, y, keep="x0", drop=["x5"], k=2).kept == ["x2", "x0"]
    assert fs.select(X, y, tolerance=0.5).kept == ["x2"]


@pytest.mark.parametrize(
    "method",
    [
        "auto",
        "consensus",
        "boruta",
        "rfe",
        "rfecv",
        "forward",
        "backward",
        "stability",
        "mrmr",
        "jmi",
        "cmim",
        "spearman",
        "lasso",
    ],
)
@pytest.mark.parametrize("model", ["lightgbm", "linear"])
def test_every_method_finds_a_clear_signal(method, model):
    X, y = linear(200, 6)
    result = fs.select(X, y, method=method, model=model, cv=2)
    assert set(result.kept[:2]) == {"x2", "x5"} and 0.6 < result.estimate.selected < 0.96


def test_a_linear_model_gets_the_list_that_suits_it():
    X = np.random.default_rng(4).normal(size=(500, 6))
    y = 2 * X[:, 0] ** 2 + X[:, 1]
    assert fs.select(X, y, k=1).kept == ["x0"] and fs.select(X, y, k=1, model="linear").kept == [
        "x1"
    ]


def test_many_classes_named_in_text():
    X, y = linear(400)
    result = fs.select(X, np.array(["low", "mid", "high"])[np.digitize(y, [-2, 2])])
    assert set(result.kept[:2]) == {"x2", "x5"} and result.run.classes == ["high", "low", "mid"]


def test_group_level_noise_is_not_kept():
    rng = np.random.default_rng(5)
    groups = np.arange(600) // 15
    X = np.column_stack([rng.normal(size=600), rng.normal(size=(40, 4))[groups]])
    y = X[:, 0] + rng.normal(size=40)[groups] + rng.normal(0, 0.3, 600)
    assert fs.select(X, y, groups=groups).kept == ["x0"]


def test_noise_copied_four_times_has_no_signal():
    rng = np.random.default_rng(6)
    result = fs.select(rng.normal(size=(150, 8)).repeat(4, axis=0), rng.normal(size=150).repeat(4))
    assert result.kept == [] and kinds(result) == ["duplicate_rows", "no_signal"]


def test_random_walks_have_no_signal_in_time():
    walks = np.random.default_rng(7).normal(size=(600, 6)).cumsum(axis=0)
    assert fs.select(walks[:, 1:], walks[:, 0], time=np.arange(600)).kept == []


def test_weights_decide_the_list_and_the_score():
    X = np.random.default_rng(8).normal(size=(600, 3))
    first = np.arange(600) < 300
    result = fs.select(
        X, np.where(first, X[:, 0], X[:, 1]), sample_weight=np.where(first, 1e-3, 1), k=1
    )
    assert result.kept == ["x1"] and result.estimate.selected > 0.9


def test_a_sum_of_kept_columns_names_its_terms():
    parts = np.random.default_rng(9).normal(size=(400, 3))
    frame = pd.DataFrame(parts, columns=list("abc")).assign(
        total=parts.sum(axis=1), y=np.abs(parts) @ [1, 2, 3]
    )
    row = fs.select(frame, "y", keep=list("abc"), k=3).table.row(3, named=True)
    assert (
        row["verdict"] == "redundant"
        and set(row["stand_ins"]) == set("abc")
        and "exact" in row["reason"]
    )


def test_useless_columns_are_excluded_with_their_reason():
    X, y = linear(120)
    frame = pl.DataFrame(
        {
            "x": X[:, 2],
            "twin": X[:, 2],
            "flat": 1,
            "blank": [None] * 120,
            "row": np.arange(120),
            "key": [f"k{i}" for i in range(120)],
            "text": [f"the quick fox number {i % 90}" for i in range(120)],
            "lists": [[i] for i in range(120)],
            "shop": np.arange(120) // 4,
        }
    )
    assert fs.select(frame, y, groups="shop").table["reason"].to_list()[1:] == [
        "a duplicate of 'x'",
        "constant",
        "empty",
        "a row counter",
        "an identifier",
        "free text",
        "holds neither numbers, dates nor text",
        "used as groups",
    ]


def test_a_tall_table_is_sampled_and_says_so():
    result = fs.select(*linear(3000), max_rows=400)
    assert result.kept[:2] == ["x2", "x5"] and "400 of 3,000 rows" in result.run.notes[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"method": "boruto"}, "did you mean 'boruta'"),
        ({"k": 0}, "k must be"),
        ({"keep": "x9"}, "keep: column 'x9' not found"),
        ({"keep": "x1", "drop": "x1"}, "both"),
        ({"keep": ["x1", "x2"], "k": 1}, "keep names 2"),
        ({"model": "forest"}, "model 'forest'"),
        ({"scoring": "f1"}, "does not suit regression"),
        ({"cv": 1}, "cv"),
        ({"cv": GroupKFold(3)}, "cv cannot split"),
        ({"cv": [([0, 1], [999])]}, "rows that the table lacks"),
        ({"cv": [(range(300), range(300))] * 2}, "also trains on"),
        ({"method": "anova"}, "can score no column"),
        ({"groups": [1, 2]}, "groups has 2 values"),
        ({"sample_weight": -np.ones(300)}, "row 1"),
        ({"tolerence": 0.1}, "no option 'tolerence'"),
        ({"drop": range(8)}, "no column is usable"),
    ],
)
def test_bad_input_names_its_cause(keywords, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(*linear(), **keywords)


def test_the_selector_works_in_a_search_over_a_pipeline():
    X, y = linear(150, 6)
    search = GridSearchCV(
        make_pipeline(fs.AutoSelector(model="linear", cv=2), Ridge()),
        {"autoselector__k": [1, 2]},
        cv=2,
    )
    assert search.fit(X, y).best_estimator_[0].selection_.kept == ["x2", "x5"]


def test_the_selectors_estimator_checks():
    assert_passes_estimator_checks(fs.AutoSelector("chi2", k=1, model="linear", cv=2))


def test_madelon(shared):
    file = scipy.io.loadmat(shared / "data" / "madelon.mat")
    X, y = file["X"], file["Y"].ravel()
    kept = [int(name[1:]) for name in fs.select(X[:2000], y[:2000]).kept]
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[:2000, kept], y[:2000])
    assert len(kept) <= 12 and set(kept) <= MADELON_RELEVANT
    assert roc_auc_score(y[2000:], model.predict_proba(X[2000:, kept])[:, 1]) >= 0.92


@pytest.mark.parametrize("seed", [0, 1, 6])
def test_a_weak_signal_that_lightgbm_overfits_is_still_found(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 40))
    result = fs.select(X, 0.35 * X[:, 0] + 0.937 * rng.normal(size=600))
    assert result.kept[0] == "x0" and 0 < result.estimate.selected < 0.2


@pytest.mark.parametrize(
    ("change", "keywords"),
    [
        (lambda X, y: (X, np.r_[y[:-1], 3000]), {}),
        (lambda X, y: (X, np.exp(y)), {}),
        (lambda X, y: (X, np.r_[y[:-1], 3000]), {"model": "linear"}),
        (lambda X, y: (X, y + 5 * np.sin(999 * y) > 9), {"scoring": "accuracy"}),
    ],
)
def test_outliers_skew_and_a_blind_metric_do_not_hide_a_strong_signal(change, keywords):
    assert "x2" in fs.select(*change(*linear(500)), **keywords).kept


def test_copies_are_seen_through_a_key_and_a_time_of_loading():
    rng = np.random.default_rng(10)
    frame = pd.DataFrame(rng.normal(size=(100, 5)).repeat(4, axis=0))
    y = rng.normal(size=100).repeat(4)
    assert (
        fs.select(frame.assign(loaded=pd.date_range("2020", periods=400, freq="s")), y).kept == []
    )
    assert fs.Boruta().fit(frame.assign(key=np.arange(400)), y).n_features_ == 0


def test_a_score_that_passes_over_a_category_says_so():
    X, y = linear()
    frame = pd.DataFrame(
        {"level": pd.qcut(X[:, 2], 4, labels=list("wxyz")).as_unordered(), "x": X[:, 5]}
    )
    assert "pearson cannot score 'level'" in fs.select(frame, y, method="pearson").run.notes[0]
    assert fs.select(frame[:200], y[:200], method="rfe", k=1).kept == ["level"]
    assert set(fs.select(frame, y, method="pearson", k=2).kept) == {"level", "x"}


def test_k_takes_the_best_of_what_a_selector_passed_and_not_the_leftmost():
    X, y = linear()
    method = SelectFromModel(Ridge())
    assert fs.select(X[:, ::-1], y, method=method, model="linear").kept == ["x5", "x2"]
    assert fs.select(X[:, ::-1], y, method=method, model="linear", k=1).kept == ["x5"]


@pytest.mark.parametrize("option", [{"tol": 0.5}, {"n_features_to_select": 1}])
def test_a_stepwise_searchs_own_option_settles_the_size(option):
    """The two causes add 9/14 and 4/14 to R²."""
    assert fs.select(*linear(), method="forward", model="linear", **option).kept == ["x2"]


def test_greedy_picks_go_on_past_a_column_that_is_too_dear():
    limits = {"k": 1, "costs": {"x2": 5, "x5": 1}, "budget": 1}
    assert fs.select(*linear(), method="mrmr", model="linear", **limits).kept == ["x5"]


def test_greedy_picks_go_on_until_k_families_are_in():
    X, _ = linear(p=110)
    X[:, :105] += 3 * X[:, [109]]
    families = {"wide": list(range(105))}
    result = fs.select(X, X[:, 109], method="mrmr", model="linear", families=families, k=4)
    assert len(result.kept) == 105 + 3


@pytest.mark.parametrize("option", ["drop", "keep", "adjust", "categorical"])
def test_columns_named_by_an_iterator_are_not_lost_in_silence(option):
    with pytest.raises(fs.InputError, match="wrap it in list"):
        fs.select(*linear(), **{option: iter(["x2"])})


@pytest.mark.parametrize("method", ["stability", fs.MRMR(2)])
def test_k_overrides_a_method_that_ranks_fewer_columns(method):
    kept = fs.select(*linear(), method=method, model="linear", k=5).kept
    assert len(kept) == 5 and kept[:2] == ["x2", "x5"]


def test_a_selectors_own_covariates_are_not_ignored():
    with pytest.raises(fs.InputError, match="give adjust to select"):
        fs.select(*linear(), method=fs.RFE(Ridge(), adjust="x2"))


def test_a_scikit_learn_selector_serves_several_targets_and_extreme_units():
    X, y = linear()
    options = {"method": SelectKBest(f_regression, k=1), "model": "linear"}
    assert sorted(fs.select(X, np.c_[y, X[:, 7] + X[:, 0] / 2], **options).kept) == ["x2", "x7"]
    assert fs.select(X, y * 1e40, **options).kept == ["x2"]


def test_elimination_by_a_model_that_uses_no_column_finds_no_signal():
    X, _ = linear(n=14)
    result = fs.select(X[:, :3], X[:, 7], method="rfe")
    assert result.kept == [] and "no_signal" in kinds(result)


@pytest.mark.parametrize(("width", "times"), [(2, 1), (4, 1), (4, 1000)])
def test_a_frequency_table_gives_what_its_rows_give(width, times):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((3000, width)) < [0.2, 0.5, 0.5, 0.5][:width]).add_prefix("c")
    rows["y"] = 1.5 * rows.c0 + rng.normal(size=3000) > 0.5
    table = (rows.value_counts() * times).reset_index()
    result = fs.select(table, "y", repeats="count", test=table, k=1, max_rows=5000)
    assert result.kept == ["c0"] and kinds(result) == kinds(fs.select(rows, "y", k=1))
    expected = roc_auc_score(rows.y, rows.c0)
    assert [result.estimate.selected, result.estimate.test.selected] == pytest.approx(
        [expected] * 2, abs=0.02
    )


@pytest.mark.parametrize(
    "selector",
    [
        fs.Boruta(),
        fs.StabilitySelector(max_features=2),
        fs.RFECV(Ridge()),
        fs.SequentialFeatureSelector(Ridge(), n_features_to_select=2),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_selectors_resample_the_rows_that_a_frequency_table_counts(selector):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(2, size=(3000, 4)), columns=list("abcd"))
    rows["y"] = 1.0 * (rows.a + 0.5 * rows.d + rng.normal(size=3000) > 0.75)
    selector.fit(rows.value_counts().reset_index(), "y", repeats="count")
    assert selector.get_feature_names_out().tolist() == ["a", "d"]


def test_repeats_of_measured_rows_are_not_parted_by_folds():
    rng = np.random.default_rng(0)
    X, y, repeats = rng.normal(size=(300, 4)), rng.normal(size=300), rng.integers(1, 30, 300)
    assert fs.select(X, y, repeats=repeats).estimate.all_features < 0.05


def test_an_exchange_on_a_sample_is_judged_by_all_the_rows(monkeypatch):
    monkeypatch.setattr("featsift.search.ladder.EXCHANGE_CELLS", 0)
    monkeypatch.setattr("featsift.search.ladder.EXCHANGE_ROWS", 30)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 12))
    y = np.digitize(X[:, 3] + 0.2 * X[:, 7] + rng.normal(size=3000), [-1, 0, 1])
    assert fs.select(X, y, k=2).kept == ["x3", "x7"]


@pytest.mark.parametrize("seed", range(3))
def test_noise_of_many_values_does_not_beat_a_category_that_has_a_proxy(seed):
    rng = np.random.default_rng(seed)
    plan = rng.integers(3, size=600)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=["age", "tenure", "noise1", "noise2"])
    X = X.assign(plan=pd.Categorical(plan), fee=plan + 0.3 * rng.normal(size=600))
    y = 0.8 * X.tenure + 0.5 * X.age + 1.1 * (plan == 1) + rng.normal(size=600)
    assert {"age", "tenure", "plan"} <= set(fs.select(X, y).kept) <= set(X) - {"noise1", "noise2"}
    assert set(fs.select(X, y, k=3).kept) == {"age", "tenure", "plan"}


def test_a_date_does_not_swamp_an_estimator_that_measures_distance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    X["born"] = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(9000, size=400), "D")
    y, folds = X.a + 0.3 * rng.normal(size=400), KFold(5)
    scaled = StandardScaler().fit_transform(X[["born"]].astype("int64"))
    peer = cross_val_score(KNeighborsRegressor(), X.assign(born=scaled), y, cv=folds).mean()
    found = fs.select(X, y, model=KNeighborsRegressor(), cv=folds).estimate.all_features
    assert found == pytest.approx(peer, abs=0.01)
