"""What the wrappers and the linear scores share: targets, units, adjustment and families."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn import feature_selection
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    MultiTaskLasso,
    PoissonRegressor,
    Ridge,
)
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

import featsift as fs
from featsift.data import scanning
from featsift.data.intake import make_dataset
from featsift.models.linear import problem
from featsift.models.linear.learner import Linear
from featsift.search.elimination import CrossValidated
from featsift.search.stability import Stability
from featsift.search.subsets import Stepwise
from tests.selectors.tables import FOLDS, messy

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 8))
y = 2 * X[:, 1] - X[:, 4] + rng.normal(size=400)
Y = np.column_stack([1e3 * y, X[:, 6] + rng.normal(size=400)])
SCORES = ["linear", "ridge", "lasso", "rfe", "stability"]


def selectors(estimator, size, **options):
    options["n_jobs"] = 1
    return [
        fs.RFE(estimator, n_features_to_select=size, **options),
        fs.SequentialFeatureSelector(estimator, n_features_to_select=size, cv=3, **options),
        fs.ExhaustiveSelector(estimator, min_features=size, max_features=size, cv=2, **options),
        fs.StabilitySelector(max_features=size, n_resamples=10, threshold=0.7, **options),
    ]


def chosen(selector, *given, **roles):
    return selector.fit(*given, **roles).get_support(indices=True).tolist()


@pytest.mark.parametrize("estimator", [Ridge(), MultiTaskLasso(0.01)])
def test_rfe_on_several_targets_is_scikit_learns_on_standardised_ones(estimator):
    peer = feature_selection.RFE(estimator, n_features_to_select=1).fit(scale(X), scale(Y))
    ours = fs.RFE(estimator, n_features_to_select=1).fit(X * np.geomspace(0.01, 100, 8), Y)
    np.testing.assert_array_equal(ours.ranking_, peer.ranking_)
    assert ours.predict(X).shape == Y.shape


@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error", "neg_root_mean_squared_error"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_shortcut_scores_several_targets_as_scikit_learn_does(scoring, direction):
    options = {"scoring": scoring, "cv": FOLDS}
    ours = fs.SequentialFeatureSelector(Ridge(), direction=direction, **options).fit(X, Y)
    for found in ours.subsets_.values():
        expected = cross_val_score(Ridge(), X[:, found["feature_idx"]], Y, **options)
        np.testing.assert_allclose(found["cv_scores"], expected)


def planted(kind):
    """A target driven by columns 1 and 4, while column 0 drives only exposure or censoring."""
    rng, risk = np.random.default_rng(1), np.exp(0.7 * X[:, 1] - 0.7 * X[:, 4])
    if kind == "count":
        return rng.poisson(risk * np.exp(X[:, 0])), {"exposure": np.exp(X[:, 0])}
    if kind == "survival":
        times, ends = rng.exponential(1 / risk), rng.exponential(3 * np.exp(X[:, 0]))
        return np.minimum(times, ends), {"event": times < ends}
    several = X[:, [1, 4]] * [1e3, 1] + rng.normal(size=(400, 2)) * [1e3, 1]
    several[::7, 0] = np.nan
    return several, {}


@pytest.mark.parametrize("kind", ["count", "survival", "several"])
@pytest.mark.parametrize("name", SCORES)
def test_the_scores_take_every_kind_of_target(name, kind):
    target, roles = planted(kind)
    assert set(fs.score(X, target, name, **roles).order[:2]) == {1, 4}


@pytest.mark.parametrize(
    ("kind", "estimator"), [("count", PoissonRegressor()), ("several", Ridge())]
)
@pytest.mark.parametrize("which", range(4))
def test_the_selectors_take_counts_and_targets_with_gaps(which, kind, estimator):
    target, roles = planted(kind)
    assert chosen(selectors(estimator, 2)[which], X[:, :5], target, **roles) == [1, 4]


@pytest.mark.parametrize("which", range(3))
def test_an_estimator_that_knows_no_censoring_is_refused(which):
    target, roles = planted("survival")
    with pytest.raises(fs.InputError, match="Ridge"):
        selectors(Ridge(), 2)[which].fit(X, target, **roles)


@pytest.mark.parametrize("search", [CrossValidated, Stepwise, Stability])
def test_a_search_takes_a_learner_for_any_target(search):
    target, roles = planted("survival")
    options = {"n_resamples": 6} if search is Stability else {"cv": 3}
    assert set(search(Linear, **options).choose(make_dataset(X, target, **roles)).order[:2]) == {
        1,
        4,
    }


@pytest.mark.parametrize(("columns", "unit"), [(1e-200, 1e200), (1e200, 1e-200)])
def test_extreme_units_and_infinities_decide_nothing(columns, unit):
    table = X.copy()
    table[X[:, 1].argmax(), 1] = np.inf
    for name in SCORES:
        expected, found = (fs.score(table * a, y * b, name) for a, b in [(1, 1), (columns, unit)])
        np.testing.assert_allclose(found.values, expected.values, atol=1e-6, err_msg=name)
    for selector in [
        *selectors(Ridge(), 2),
        fs.RFECV(LinearRegression(), min_features_to_select=2),
    ]:
        assert {1, 4} <= set(chosen(selector, table[:, :5] * columns, y * unit))
        assert selector.n_features_ <= 3


CONFOUNDED = pd.DataFrame(X[:, :5], columns=list("abcde")).assign(a=X[:, 1] + 0.1 * X[:, 0])


@pytest.mark.parametrize("name", SCORES)
def test_a_score_credits_no_column_for_what_is_adjusted(name):
    scores = fs.score(
        CONFOUNDED, y, name, adjust="b", **{"max_features": 1} if name == "stability" else {}
    )
    assert list(scores.names) == list("acde")
    if name not in ("linear", "rfe"):  # least squares cannot tell a from b
        assert scores.names[scores.order[0]] == "e"


@pytest.mark.parametrize("estimator", [Ridge(), LGBMRegressor(n_estimators=20)])
@pytest.mark.parametrize("which", range(4))
def test_an_adjusted_column_is_in_every_fit_and_never_chosen(which, estimator):
    assert chosen(selectors(estimator, 1)[which], CONFOUNDED.drop(columns="b"), y) == [0]
    assert chosen(selectors(estimator, 1, adjust="b")[which], CONFOUNDED, y) == [4]


@pytest.mark.parametrize("which", range(4))
def test_a_family_is_kept_whole_and_counts_as_one(which):
    selector = selectors(Ridge(), 2, families={"first": "x[01]", "last": ["x6", "x7"]})[which]
    assert chosen(selector, X, y) == [0, 1, 4]


@pytest.mark.parametrize("which", range(3))
def test_a_name_is_no_estimator(which):
    with pytest.raises(fs.InputError, match="estimator must be"):
        selectors("linear", 2)[which].fit(X, y)


def test_a_kept_column_never_leaves():
    assert chosen(fs.RFE(Ridge(), n_features_to_select=2, keep=[7]), X, y) == [1, 7]
    assert 7 in chosen(fs.RFECV(Ridge(), keep=[7]), X, y)


@pytest.mark.parametrize(("positive", "scored"), [(None, "fraud"), ("ok", "ok")])
def test_a_scorer_is_told_the_positive_class(positive, scored):
    labels, model = np.where(y > 2, "fraud", "ok"), LogisticRegression()
    search = fs.SequentialFeatureSelector(
        model, n_features_to_select=1, scoring="f1", cv=FOLDS, positive=positive, n_jobs=1
    )
    peer = make_scorer(f1_score, pos_label=scored)
    expected = cross_val_score(model, X[:, [1]], labels, scoring=peer, cv=FOLDS)
    np.testing.assert_allclose(search.fit(X[:, :3], labels).subsets_[1]["cv_scores"], expected)
    ours = fs.RFE(model, scoring="f1", positive=positive).fit(X, labels)
    assert ours.score(X, labels) == f1_score(labels, ours.predict(X), pos_label=scored)


def test_elimination_by_shap_values():
    model = LGBMRegressor(n_estimators=20)
    assert chosen(fs.RFE(model, n_features_to_select=2, importance_getter="shap"), X, y) == [1, 4]
    assert {1, 4} <= set(chosen(fs.RFECV(model, step=3, cv=2, importance_getter="shap"), X, y))


@pytest.mark.parametrize("name", ["linear", "ridge", "lasso", "lda", "rfe"])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_reading_in_pieces_changes_nothing(monkeypatch, name, form):
    table = np.where(X > 2, np.nan, X + 100)
    table[:, 7] = X[:, 7].round()
    table[:, 6] = np.where(y > 1, 1e-30, np.nan)
    table[:, 5] = np.nan
    table[[3, 200, 390], 5] = 1, 2, 4
    table[:, 4] *= 1e200
    table = form(table)
    options = {"categorical": [7], "sample_weight": np.arange(400) % 3 + 1}
    whole = fs.score(table, y > 0 if name == "lda" else y, name, **options)
    monkeypatch.setattr(problem, "MOST_CELLS_TO_COPY", 0)
    monkeypatch.setattr(scanning, "PIECE_CELLS", 1)
    pieces = fs.score(table, y > 0 if name == "lda" else y, name, **options)
    np.testing.assert_allclose(pieces.values, whole.values, atol=1e-8)


def test_a_categorys_sums_are_those_of_its_indicators():
    table = messy().drop(columns=["flat", "gaps"])
    target = (table.pop("y") == "yes") + table["x"] ** 2
    dummies = scale(pd.get_dummies(table).astype(float))
    coefficients = Ridge(2.0).fit(dummies, scale(target)).coef_
    expected = [np.linalg.norm(coefficients[1:]), coefficients[0]]
    np.testing.assert_allclose(fs.score(table, target, "ridge", alpha=2.0).values, expected)
