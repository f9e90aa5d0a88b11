"""The caller's estimator on a subset must equal one that was written for that subset."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    ColumnTransformer,
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.models.catalogue import make_model
from featsift.models.estimator import fit_estimator
from tests.models.scoring import score

xgboost, catboost = pytest.importorskip("xgboost"), pytest.importorskip("catboost")
pytestmark = pytest.mark.filterwarnings("error")

N, GRADES = 300, ["poor", "fair", "good"]
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.normal(size=(N, 3)), columns=["noise", "debt", "income"]).assign(
    branch=rng.integers(0, 4, N),
    town=rng.choice(["Ayr", "Bath", "Cork"], N),
    grade=rng.choice(GRADES, N),
)
NUMBERS = TABLE.iloc[:, :4]
RISK = (
    2 * TABLE.debt - 2 * TABLE.income + 2 * (TABLE.town == "Bath") + TABLE.branch % 2
).to_numpy() + rng.normal(size=N)
OUTCOME = np.where(RISK > 2.5, "bad", "good")


def xgb(build=xgboost.XGBRegressor, **options):
    return build(n_estimators=8, max_depth=3, n_jobs=1, **options)


def lgb(build=LGBMRegressor, **options):
    return build(n_estimators=8, num_leaves=8, n_jobs=1, verbose=-1, **options)


def cat(build=catboost.CatBoostRegressor, **options):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return build(iterations=8, depth=3, random_seed=0, **quiet, **options)


def hgb(**options):
    return HistGradientBoostingRegressor(max_iter=8, **options)


def forest(**options):
    return RandomForestRegressor(4, random_state=0, **options)


def on_subset(model, table, y, names, **roles):
    """As `select` fits it: on a copy of some of the columns, and then on fewer."""
    data = make_dataset(table, y, **roles)
    make = pickle.loads(pickle.dumps(make_model(model, data)))
    some = data.take(columns=np.arange(1, data.n_columns)).in_memory()
    learner = make(some)
    fitted = learner.fit(np.sort(some.find(names, "names")))
    return fitted, fitted.predict(learner.encode(some))


# Each constraint runs against the data, so one that shifts or vanishes changes the predictions.
@pytest.mark.parametrize(
    "build, option, whole, part",
    [
        (xgb, "monotone_constraints", {"income": 1, "debt": 1}, (1, 0)),
        (xgb, "monotone_constraints", (0, 1, 1, 0), (1, 0)),
        (xgb, "monotone_constraints", "(0,1,1,0)", (1, 0)),
        (xgb, "interaction_constraints", [["debt", "branch"], ["income"]], "[[1],[0]]"),
        (xgb, "interaction_constraints", "[[0, 2], [1, 3]]", "[[0],[1]]"),
        (xgb, "interaction_constraints", [["noise", "debt"]], "[[0],[1]]"),
        (lgb, "monotone_constraints", [0, 1, 1, 0], [1, 0]),
        (lgb, "mc", "0,1,1,0", [1, 0]),
        (lgb, "interaction_constraints", [[0, 2], [1, 3]], [[0], [1]]),
        (lgb, "categorical_column", [3], [1]),
        (lgb, "categorical_column", "name:branch", [1]),
        (cat, "monotone_constraints", {"income": 1, "debt": 1}, [1, 0]),
        (cat, "monotone_constraints", [0, 1, 1, 0], [1, 0]),
        (cat, "monotone_constraints", "1:1,income:1", [1, 0]),
        (cat, "ignored_features", ["debt", "income"], [0]),
        (cat, "ignored_features", ["debt"], None),
        (hgb, "monotonic_cst", {"income": 1, "debt": 1}, [1, 0]),
        (hgb, "interaction_cst", [{0, 2}, {1, 3}], [{0}, {1}]),
        (hgb, "categorical_features", ["branch"], [1]),
        (hgb, "categorical_features", [False, True, False, False], None),
        (forest, "monotonic_cst", [0, 1, 1, 0], [1, 0]),
    ],
)
def test_a_constraint_follows_its_column(build, option, whole, part):
    names = ["income", "branch"]
    _, found = on_subset(build(**{option: whole}), NUMBERS, RISK, names)
    X = NUMBERS[names].to_numpy()
    expected = build(**{option: part}).fit(X, RISK).predict(X)
    np.testing.assert_allclose(found.values[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        xgb(),
        xgb(feature_types=list("qqqccc"), enable_categorical=True),
        lgb(min_data_per_group=5, categorical_feature=["branch", "town", "grade"]),
        cat(learning_rate=0.5),
        cat(learning_rate=0.5, cat_features=["branch", "town", "grade"]),
        cat(learning_rate=0.5, cat_features=[3, 4, 5]),
        hgb(),
    ],
)
def test_boosters_take_categories_with_gaps(model):
    table = TABLE.assign(town=TABLE.town.mask(TABLE.town == "Ayr"))
    y = (TABLE.town == "Bath") + 0.5 * (TABLE.branch == 2)
    fitted, found = on_subset(model, table, y, ["income", "branch", "town"])
    assert np.corrcoef(found.values[:, 0], y)[0, 1] > 0.95
    assert fitted.own.n_features_in_ == 3


def test_positions_leave_the_target_out():
    table = NUMBERS.assign(risk=RISK)[["noise", "risk", "debt", "income", "branch"]]
    fitted, _ = on_subset(xgb(monotone_constraints=(0, 1, -1, 0)), table, "risk", ["income"])
    assert fitted.own.monotone_constraints == (-1,)


@pytest.mark.parametrize(
    "model, message",
    [
        (xgb(monotone_constraints={"incme": 1}), "did you mean 'income'"),
        (lgb(monotone_constraints=[1, 0]), "2 entries for 3 columns"),
        (cat(cat_features=[2]), "whether 'noise' is counted"),
        (cat(cat_features=[9]), "there are 4"),
    ],
)
def test_a_constraint_that_fits_no_column_is_refused(model, message):
    with pytest.raises(fs.InputError, match=message):
        make_model(model, make_dataset(NUMBERS, RISK, time="noise"))


def pipeline(last, numbers=("income", "noise", "debt"), text=("town",), grades=("grade",)):
    branches = [
        ("grades", OrdinalEncoder(categories=[GRADES] * len(grades)), list(grades)),
        ("text", OneHotEncoder(sparse_output=False), list(text)),
        ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), list(numbers)),
    ]
    return make_pipeline(ColumnTransformer(branches), last)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: FixedThresholdClassifier(model, threshold=0.8),
        lambda model: TunedThresholdClassifierCV(model, cv=2, thresholds=10),
        lambda model: GridSearchCV(model, {"logisticregression__C": [0.01, 1]}, cv=2),
    ],
)
def test_a_pipeline_that_names_columns_gets_the_callers_table(wrap):
    names = ["income", "town", "grade"]
    fitted, found = on_subset(wrap(pipeline(LogisticRegression())), TABLE, OUTCOME, names)
    peer = wrap(pipeline(LogisticRegression(), numbers=["income"])).fit(TABLE[names], OUTCOME)
    np.testing.assert_allclose(found.values[:, 0], peer.predict_proba(TABLE[names])[:, 0])
    np.testing.assert_array_equal(found.labels, peer.predict(TABLE[names]))
    assert np.argsort(-fitted.importances()).tolist() == [0, 1, 2]

    weights = np.where(OUTCOME == "bad", 1.0, 1 + 50.0 * (TABLE.town == "Bath"))
    model = wrap(pipeline(LogisticRegression()))
    _, weighted = on_subset(model, TABLE, OUTCOME, names, sample_weight=weights)
    assert weighted.values[TABLE.town == "Bath"].mean() < 0.1 < found.values.mean()


def test_a_constraint_after_a_column_transformer_follows_its_column():
    names = ["debt", "income", "grade"]
    model = pipeline(lgb(monotone_constraints=[0, 0, 0, 0, 1, 0, 0]))
    peer = pipeline(lgb(monotone_constraints=[0, 1, 0]), ["income", "debt"], [])
    _, found = on_subset(model, TABLE, RISK, names)
    np.testing.assert_allclose(found.values[:, 0], peer.fit(TABLE, RISK).predict(TABLE))
    model = pipeline(xgb(monotone_constraints={"numbers__income": 1}))
    fitted, _ = on_subset(model.set_output(transform="pandas"), TABLE, RISK, names)
    assert fitted.own[-1].monotone_constraints == (0, 1, 0)


def test_columns_may_be_picked_by_type_position_or_not_at_all():
    by_type = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include=["category", "int64"])),
        (StandardScaler(), slice(1, 3)),
    )
    table, model = TABLE.astype({"town": "category"}), make_pipeline(by_type, Ridge())
    _, found = on_subset(model, table, RISK, table.columns[1:])
    np.testing.assert_allclose(found.values[:, 0], model.fit(table, RISK).predict(table))
    fitted, found = on_subset(model, table, RISK, ["grade"])
    np.testing.assert_allclose(found.values, RISK.mean())
    assert fitted.importances().tolist() == [0]


def test_a_level_that_a_fold_lacks_is_borne():
    data = make_dataset(TABLE, RISK)
    fitted = fit_estimator(pipeline(Ridge()), data.take(np.flatnonzero(TABLE.town != "Ayr")))
    assert score(fitted, data) > 0.7


def test_a_searchs_candidates_follow_their_columns():
    grid = {"monotone_constraints": [(0, 0, 1, 0), (0, 0, -1, 0)], "max_depth": [2]}
    fitted, _ = on_subset(GridSearchCV(xgb(), grid, cv=2), NUMBERS, RISK, ["income", "branch"])
    assert fitted.own.best_params_["monotone_constraints"] == (-1, 0)


def test_a_search_forgets_a_transformer_that_has_no_columns():
    grid = {"columntransformer__numbers__simpleimputer__strategy": ["mean", "median"]}
    _, found = on_subset(GridSearchCV(pipeline(Ridge(1e-6)), grid, cv=2), TABLE, RISK, ["town"])
    expected = pd.Series(RISK).groupby(TABLE.town).transform("mean")
    np.testing.assert_allclose(found.values[:, 0], expected, atol=1e-5)


def test_components_are_capped_and_are_no_columns():
    fitted, _ = on_subset(make_pipeline(PCA(3), Ridge()), NUMBERS, RISK, ["debt", "income"])
    assert fitted.own[0].n_components == 2
    assert fitted.importances() is None


@pytest.mark.parametrize(
    "wrap",
    [lambda model: model, lambda m: CalibratedClassifierCV(m, cv=2), FixedThresholdClassifier],
)
@pytest.mark.parametrize(
    "model",
    [
        xgb(xgboost.XGBClassifier, monotone_constraints={"debt": 1, "income": -1}),
        lgb(LGBMClassifier, monotone_constraints=[0, -1, 1, 0, 0, 0], min_data_per_group=5),
        cat(catboost.CatBoostClassifier, cat_features=["town"], monotone_constraints={"debt": -1}),
    ],
)
def test_boosters_take_the_callers_labels_and_weights(model, wrap):
    weights = 1 + np.arange(N) % 2
    names = ["debt", "income", "town"]
    fitted, found = on_subset(wrap(model), TABLE, OUTCOME, names, sample_weight=weights)
    assert np.mean(found.labels == OUTCOME) > 0.8
    assert np.corrcoef(found.values[:, 0], RISK)[0, 1] > 0.7
    data = make_dataset(TABLE[names], OUTCOME, sample_weight=weights)
    assert score(fitted, data) == pytest.approx(
        np.average(found.labels == OUTCOME, weights=weights)
    )
    assert score(fitted, data, "roc_auc") > 0.88


@pytest.mark.parametrize(
    "model",
    [
        xgb(monotone_constraints={"debt": 1, "income": -1}),
        cat(learning_rate=0.5, cat_features=["town", "grade"], monotone_constraints={"debt": 1}),
        pipeline(Ridge()),
    ],
)
@pytest.mark.parametrize(
    "selector",
    [
        lambda model: fs.RFE(model, n_features_to_select=2),
        lambda model: fs.RFE(
            model, n_features_to_select=2, importance_getter="permutation", step=2
        ),
        lambda model: fs.RFECV(model, cv=2, step=2),
        lambda model: fs.SequentialFeatureSelector(model, n_features_to_select=2, cv=2),
        lambda model: fs.ExhaustiveSelector(model, min_features=5, max_features=5, cv=2),
        lambda model: fs.Boruta(model, max_iter=12),
    ],
)
def test_the_wrapper_selectors_take_such_models(selector, model):
    fitted = selector(model).fit(TABLE, RISK)
    assert {"debt", "income"} <= set(fitted.get_feature_names_out())
    if hasattr(fitted, "predict"):
        assert np.corrcoef(fitted.predict(TABLE), RISK)[0, 1] > 0.8


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize(
    "model", ["lightgbm", Ridge(), forest(), xgb(), cat(), pipeline(Ridge())], ids=str
)
def test_extreme_units_give_the_ordinary_answer(model, unit):
    names = ["debt", "income", "town"]
    _, expected = on_subset(model, TABLE, RISK, names)
    _, found = on_subset(model, TABLE.assign(debt=TABLE.debt * unit), RISK * unit, names)
    assert np.abs(found.values / unit - expected.values).mean() < 0.05


def test_counts_are_fitted_as_rates():
    years = rng.uniform(0.2, 3, N)
    claims = rng.poisson(years * np.exp(0.5 * TABLE.debt))
    roles = {"task": "count", "exposure": years}
    _, found = on_subset(PoissonRegressor(), NUMBERS, claims, ["debt"], **roles)
    peer = PoissonRegressor().fit(TABLE[["debt"]], claims / years, years)
    np.testing.assert_allclose(found.values[:, 0], peer.predict(TABLE[["debt"]]))


def test_each_of_several_targets_is_fitted_where_it_is_known():
    y = np.column_stack([RISK, np.where(np.arange(N) % 3, TABLE.income, np.nan)])
    _, found = on_subset(Ridge(), NUMBERS, y, ["income"])
    known = ~np.isnan(y[:, 1])
    peer = Ridge().fit(TABLE[["income"]][known], y[known, 1])
    np.testing.assert_allclose(found.values[:, 1], peer.predict(TABLE[["income"]]))


def test_xgboost_gets_censored_times_as_it_signs_them():
    times, events = np.exp(-RISK), np.arange(N) % 3 > 0
    _, found = on_subset(xgb(objective="survival:cox"), NUMBERS, times, ["debt"], event=events)
    X = TABLE[["debt"]].to_numpy()
    peer = xgb(objective="survival:cox").fit(X, np.where(events, times, -times))
    np.testing.assert_allclose(found.values[:, 0], peer.predict(X, output_margin=True), atol=1e-5)


def test_wrappers_judge_a_regressors_risks_by_the_c_index():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 5))).add_prefix("x")
    table = table.assign(t=rng.exponential(np.exp(-table.x1 - table.x3)), e=rng.random(300) < 0.6)
    model = xgb(objective="survival:cox")
    forward = fs.SequentialFeatureSelector(model, n_features_to_select=2, cv=2)
    assert forward.fit(table, "t", event="e").get_feature_names_out().tolist() == ["x1", "x3"]
    rfe = fs.RFE(model, n_features_to_select=2).fit(table, "t", event="e")
    risks, t = rfe.predict(table), table.t.to_numpy()
    pairs = (t[:, None] < t) & table.e.to_numpy()[:, None]
    expected = (np.sign(risks[:, None] - risks)[pairs].mean() + 1) / 2
    assert rfe.score(table, "t") == pytest.approx(expected)


def test_catboost_takes_a_sparse_table():
    X = np.maximum(NUMBERS.to_numpy(), 0)
    _, found = on_subset(cat(), X, RISK, ["x1", "x2"])
    fitted = fit_estimator(cat(), data := make_dataset(sparse.csr_array(X[:, 1:3]), RISK))
    np.testing.assert_allclose(fitted.predict(fitted.design.apply(data)).values, found.values)


@pytest.mark.parametrize("model", [xgb(monotone_constraints={"debt": 1}), pipeline(Ridge())])
def test_select_takes_such_models(model):
    later = TABLE.assign(town=TABLE.town.replace("Cork", "Derry"))
    result = fs.select(TABLE, RISK, model=model, k=3, cv=2, test=(later, RISK))
    assert set(result.kept) == {"debt", "income", "town"}
    assert result.estimate.test.selected > 0.6


@pytest.mark.parametrize("final", [xgb(), hgb()])
def test_a_stacks_final_booster_is_told_of_no_categories(final):
    def stack(**options):
        return StackingRegressor([("only", lgb(**options))], final_estimator=final, cv=2)

    table = TABLE[["noise", "debt", "town"]].assign(town=(TABLE.town == "Bath").map(str))
    _, found = on_subset(stack(), table, RISK, ["debt", "town"])
    X = np.column_stack([TABLE.debt, TABLE.town == "Bath"])
    expected = stack(categorical_column=[1]).fit(X, RISK).predict(X)
    np.testing.assert_allclose(found.values[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: VotingRegressor([("only", model)]),
        TransformedTargetRegressor,
        lambda model: StackingRegressor([("only", model)], cv=2),
    ],
)
def test_weights_reach_a_pipeline_inside_a_wrapper(wrap):
    X, weights = TABLE[["debt"]], make_dataset(TABLE, RISK, sample_weight=1 + RISK**2).weights
    model = wrap(make_pipeline(StandardScaler(), LinearRegression()))
    _, found = on_subset(model, TABLE, RISK, ["debt"], sample_weight=weights)
    expected = wrap(LinearRegression()).fit(X, RISK, sample_weight=weights).predict(X)
    np.testing.assert_allclose(found.values[:, 0], expected)


def test_weights_reach_each_class_against_the_rest():
    X, weights = TABLE[["debt"]], make_dataset(TABLE, RISK, sample_weight=1 + RISK**2).weights
    model = OneVsRestClassifier(LogisticRegression())
    _, found = on_subset(model, TABLE, RISK > 2, ["debt"], sample_weight=weights)
    expected = LogisticRegression().fit(X, RISK > 2, weights).predict_proba(X)[:, 1]
    np.testing.assert_allclose(found.values[:, 0], expected)


def test_a_catboost_keeps_its_categories_beside_another_model():
    model = VotingRegressor([("cat", cat(cat_features=["branch"])), ("ridge", Ridge())])
    _, found = on_subset(model, NUMBERS, RISK, ["debt", "branch"])
    X = NUMBERS[["debt", "branch"]]
    each = [m.fit(X, RISK).predict(X) for m in (cat(cat_features=["branch"]), Ridge())]
    np.testing.assert_allclose(found.values[:, 0], np.mean(each, axis=0))


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(PCA(np.int64(3)), Ridge()),
        GridSearchCV(make_pipeline(PCA(), Ridge()), {"pca__n_components": range(3, 5)}, cv=2),
        make_pipeline(make_column_transformer((PCA(3), make_column_selector())), Ridge()),
        make_pipeline(make_column_transformer(("drop", ["noise"]), remainder=PCA(3)), Ridge()),
    ],
)
def test_components_are_capped_wherever_they_are_counted(model):
    names = ["debt", "income"]
    _, found = on_subset(model, NUMBERS, RISK, names)
    expected = Ridge().fit(TABLE[names], RISK).predict(TABLE[names])
    np.testing.assert_allclose(found.values[:, 0], expected)


def test_only_components_that_the_columns_limit_are_capped():
    kernel = make_pipeline(KernelPCA(6, kernel="rbf"), Ridge())
    assert on_subset(kernel, NUMBERS, RISK, ["debt"])[0].own[0].n_components == 6
    lda = LinearDiscriminantAnalysis(n_components=2)
    assert on_subset(lda, NUMBERS, TABLE.town, ["debt"])[0].own.n_components == 1


def test_margins_for_three_pairs_are_not_taken_for_three_classes():
    y, model = np.digitize(RISK, [-1, 2]), SVC(decision_function_shape="ovo")
    _, found = on_subset(model, NUMBERS, y, ["debt", "income"])
    X = TABLE[["debt", "income"]]
    np.testing.assert_array_equal(found.values.argmax(axis=1), model.fit(X, y).predict(X))


def test_weights_reach_a_model_that_refuses_metadata_routing():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, 2)), rng.integers(1, 9, 200)
    y = X[:, 0] + rng.normal(size=200) > 0
    data = make_dataset(X, y, repeats=weights)
    model = AdaBoostClassifier(n_estimators=5, random_state=0)
    search = GridSearchCV(model, {"learning_rate": [0.5]})
    found = fit_estimator(search, data).own.predict_proba(X)
    assert found == pytest.approx(search.fit(X, y, sample_weight=weights).predict_proba(X))
    with pytest.raises(fs.InputError, match="through OneVsRestClassifier to AdaBoostClassifier"):
        fit_estimator(OneVsRestClassifier(model), data)
