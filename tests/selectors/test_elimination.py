import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import feature_selection
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, scale
from sklearn.svm import SVC

from featsift import RFE, RFECV, InputError
from featsift.search import weighers
from tests.selectors.checks import assert_passes_estimator_checks
from tests.selectors.tables import FOLDS, messy, regression

ESTIMATORS = [Ridge(), Ridge(fit_intercept=False), LinearRegression()]


@pytest.mark.parametrize(
    "selector",
    [RFE(RidgeClassifier(tol=1e-12), step=0.5), RFECV(Ridge(), cv=2, step=0.5, n_jobs=1)],
)
def test_estimator_checks(selector):
    assert_passes_estimator_checks(selector)


@pytest.mark.parametrize("step", [1, 3])
@pytest.mark.parametrize("kind", ["plain", "collinear", "wide", "units"])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rfe_ranks_as_scikit_learn_does(estimator, kind, step):
    X, y = regression(kind)
    options = {"n_features_to_select": 2, "step": step}
    peer = feature_selection.RFE(estimator, **options).fit(X, y)
    ours = RFE(estimator, standardize=False, **options).fit(X, y)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize("kind", ["collinear", "wide", "units"])
@pytest.mark.parametrize("estimator", [*ESTIMATORS, RandomForestRegressor(3, random_state=1)])
def test_rfecv_gives_scikit_learns_results(estimator, kind):
    X, y = regression(kind)
    peer = feature_selection.RFECV(estimator, cv=FOLDS, step=2).fit(X, y)
    ours = RFECV(estimator, cv=FOLDS, step=2, standardize=False, n_jobs=1).fit(X, y)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)
    for key, expected in peer.cv_results_.items():
        np.testing.assert_allclose(ours.cv_results_[key], expected, atol=1e-7, err_msg=key)


def count_fits(monkeypatch, kind):
    fits, fit = [], kind.fit
    monkeypatch.setattr(kind, "fit", lambda *given, **more: fits.append(1) or fit(*given, **more))
    return fits


def test_ridge_is_fitted_only_once(monkeypatch):
    X = np.random.default_rng(0).normal(size=(30, 61))
    peer = feature_selection.RFE(Ridge(), n_features_to_select=3).fit(scale(X[:, 1:]), X[:, 0])
    fits = count_fits(monkeypatch, Ridge)
    ours = RFE(Ridge(), n_features_to_select=3).fit(X[:, 1:], X[:, 0])
    assert (len(fits), ours.ranking_.tolist()) == (1, peer.ranking_.tolist())


@pytest.mark.parametrize("seed", range(5))
def test_removals_from_a_nearly_singular_system_stay_exact(seed):
    rng = np.random.default_rng(seed)
    X, y = 3e3 * rng.normal(size=(20, 24)), rng.normal(size=20)
    peer = feature_selection.RFECV(Ridge(), cv=FOLDS).fit(X, y)
    ours = RFECV(Ridge(), cv=FOLDS, standardize=False, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, peer)), rtol=1e-4)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)


@pytest.mark.parametrize("units", [1, np.geomspace(1e-3, 1e6, 120)])
@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_a_table_too_wide_to_invert_is_solved_by_its_rows(monkeypatch, estimator, units):
    monkeypatch.setattr(weighers, "WIDEST_INVERSE", 40)
    rng = np.random.default_rng(0)
    X = rng.normal(2, size=(30, 120)) * units
    y = rng.normal(size=30)
    weights = np.arange(30) % 3 + 1
    peer = feature_selection.RFECV(estimator, cv=FOLDS, step=7).fit(X, y)
    ours = RFECV(estimator, cv=FOLDS, step=7, standardize=False, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, peer)), rtol=1e-5)
    peer = feature_selection.RFE(estimator).fit(X, y, sample_weight=weights)
    fits = count_fits(monkeypatch, Ridge)
    ours = RFE(estimator, standardize=False).fit(X, y, repeats=weights)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)
    assert len(fits) == 1 or np.ndim(units)


@pytest.mark.parametrize("classes", [2, 3])
def test_warm_started_logistic_regression_selects_as_scikit_learn_does(monkeypatch, classes):
    X, y = make_classification(1300, 40, n_informative=8, n_classes=classes, random_state=0)
    peer = feature_selection.RFE(LogisticRegression(), n_features_to_select=6).fit(X, y)
    fits = count_fits(monkeypatch, LogisticRegression)
    ours = RFE(LogisticRegression(), n_features_to_select=6, standardize=False).fit(X, y)
    np.testing.assert_array_equal(ours.support_, peer.support_)
    assert len(fits) < 10


@pytest.mark.filterwarnings("ignore:lbfgs failed")
def test_iris_keeps_the_petals():
    X, y = load_iris(return_X_y=True)
    selector = RFE(LogisticRegression(), n_features_to_select=2, standardize=False)
    assert selector.fit(X, y).ranking_.tolist() == [3, 2, 1, 1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_units_never_decide(form):
    X, y = regression("plain")
    selector = RFE(make_pipeline(Ridge()), n_features_to_select=3)
    rescaled = form(X * [1e4, 1, 1, 1e-3, 1, 1, 1])
    assert selector.fit(rescaled, y).get_support(indices=True).tolist() == [0, 1, 2]


def test_whole_weights_equal_repeated_rows():
    X, y = regression("wide")
    weights = np.arange(12) % 4 + 1
    peer = feature_selection.RFE(Ridge(), n_features_to_select=1)
    peer.fit(scale(np.repeat(X, weights, axis=0)), np.repeat(y, weights))
    ours = RFE(Ridge(), n_features_to_select=1).fit(X, y, repeats=weights)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier()])
def test_permutation_importance_lets_any_estimator_rank(estimator):
    X = np.random.default_rng(0).normal(size=(150, 4))
    y = X[:, 1] * X[:, 3] > 0
    with pytest.raises(InputError, match="importance_getter='permutation'"):
        RFE(estimator).fit(X, y)
    selector = RFE(estimator, importance_getter="permutation").fit(X * [1e3, 1, 1, 1], y)
    assert selector.get_support(indices=True).tolist() == [1, 3]


@pytest.mark.parametrize("estimator", [LGBMClassifier(n_estimators=20), LogisticRegression()])
def test_a_category_is_selected_and_predicted_from(estimator):
    table = messy()
    selector = RFECV(estimator, cv=2, n_jobs=1).fit(table, "y")
    assert selector.get_feature_names_out().tolist() == ["town"]
    assert selector.ranking_[[0, 2, 4]].tolist() == [4, 1, 5]
    other = table.sort_values("town")[30:]
    assert selector.predict(other.drop(columns="y")).tolist() == other["y"].tolist()


def test_a_model_that_uses_no_column_is_an_error():
    with pytest.raises(InputError, match="Lasso used none"):
        RFE(Lasso(100)).fit(*regression("plain"))


@pytest.mark.filterwarnings("ignore")
def test_nan_on_every_fold_is_an_error():
    X, y = regression("plain")
    with pytest.raises(InputError, match="NaN on every fold"):
        RFECV(Ridge(), cv=3).fit(X[:3], y[:3])


@pytest.mark.parametrize("y", ["y", ["y", "other"]])
def test_score_takes_names_as_fit_does(y):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 4)), columns=["a", "b", "y", "other"])
    table = table.assign(y=table.y + table.a, w=rng.uniform(1, 3, 100))
    table.loc[:9, ["y", "other"]] = np.nan
    selector = RFE(Ridge(), n_features_to_select=1).fit(table, y, sample_weight="w")
    known = table[10:]
    expected = selector.estimator_.score(known[["a"]].to_numpy(), known[y], known.w)
    assert selector.score(table, y, "w") == pytest.approx(expected)


def test_a_level_is_not_credited_to_a_column_that_has_its_encoded_name():
    rng = np.random.default_rng(0)
    town = rng.choice(["Ayr", "Bath"], 200)
    table = pd.DataFrame({"town": town, "town_Bath": rng.choice(["p", "q"], 200)})
    pipeline = make_pipeline(OneHotEncoder(drop="first"), Ridge())
    selector = RFE(pipeline, n_features_to_select=1).fit(table, 3.0 * (town == "Bath"))
    assert selector.get_feature_names_out().tolist() == ["town"]


SIGNAL = np.random.default_rng(0).normal(size=200)
THIRD = np.digitize(SIGNAL, [-0.5, 0.5])
GRADES = np.array(["low", "middle", "high"])
FITTED_AND_LATER = {
    "numbers as text": (SIGNAL, [f"{value!r}" for value in SIGNAL.tolist()]),
    "grades as text": (pd.Categorical(GRADES[THIRD], GRADES, True), GRADES[THIRD]),
    "grades in another order": (
        pd.Categorical(GRADES[THIRD], GRADES, True),
        pd.Categorical(GRADES[THIRD], ordered=True),
    ),
    "codes without their gaps": (pd.Categorical(THIRD.astype(float)), THIRD),
    "yes and no": (np.where(SIGNAL > 0, "yes", "no"),) * 2,
    "yes and no as booleans": (np.where(SIGNAL > 0, "Yes", "No"), SIGNAL > 0),
    "infinities": (np.where(SIGNAL > 1, np.inf, SIGNAL + 100),) * 2,
}


@pytest.mark.parametrize("case", FITTED_AND_LATER)
def test_a_later_row_is_read_as_the_fitted_table_was(case, tmp_path):
    fitted, later = (pd.DataFrame({"x": cells}) for cells in FITTED_AND_LATER[case])
    selector = RFE(Ridge(), n_features_to_select=1).fit(fitted, SIGNAL)
    expected = selector.predict(fitted)
    for row in SIGNAL.argmin(), SIGNAL.argmax():
        assert selector.predict(later.iloc[[row]]) == pytest.approx(expected[row])
    later.to_csv(path := tmp_path / "later.csv", index=False)
    assert selector.predict(path) == pytest.approx(expected)


def test_words_where_numbers_were_fitted_are_refused():
    selector = RFE(Ridge(), n_features_to_select=1).fit(pd.DataFrame({"x": SIGNAL}), SIGNAL)
    with pytest.raises(InputError, match=r"'x' now holds text.*forty"):
        selector.predict(pd.DataFrame({"x": ["1.5", "forty"]}))
