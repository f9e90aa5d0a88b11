import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.data.resampling import HELD_OUT, TRAIN
from featsift.models.forest import Forest
from tests.scores.causes import driven_by_two


def one_tree(X, y, depth, **keywords):
    """Predictions for the last 100 rows from a tree on the others that tries every column."""
    data = make_dataset(X, y, **keywords)
    forest = Forest.each(data, depth=depth, leaf_rows=1)[0]
    roles = np.where(np.arange(len(y)) < len(y) - 100, TRAIN, HELD_OUT).astype(np.uint8)[None]
    features = forest.features(np.arange(data.n_columns))
    tree, leaves = forest.grow(features, roles, data.rng(), data.n_columns), []
    for codes in data.bins.codes.T[-100:].tolist():
        node = 0
        for _ in range(depth):
            word, bit = divmod(codes[tree.feature[0, node]], 64)
            node = tree.child[0, node] + (int(tree.right[0, node, word]) >> bit & 1)
        leaves.append(tree.value[0, node])
    if data.target.n_classes > 2:
        return np.array(leaves)
    y, weights = data.target.response, data.unit_weights
    return np.array(leaves) * np.cov(y, aweights=weights, ddof=0) ** 0.5 + y @ weights / len(y)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tree_matches_scikit_learns(classes, weighted):
    rng = np.random.default_rng(classes)
    X = rng.integers(12, size=(1500, 5)).astype(float)
    y = X[:, 0] * (X[:, 1] > 4) + X[:, 2] + rng.normal(size=1500)
    y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y
    weights = rng.uniform(1, 1.4, 1500) if weighted else np.ones(1500)
    peer = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=3)
    peer.fit(X[:-100], y[:-100], sample_weight=weights[:-100])
    expected = (
        peer.predict_proba(X[-100:])[:, int(classes == 2) :]
        if classes
        else peer.predict(X[-100:])[:, None]
    )
    np.testing.assert_allclose(one_tree(X, y, 3, sample_weight=weights), expected, atol=1e-4)


def test_one_split_can_gather_any_levels_or_send_missing_values_either_way():
    rng = np.random.default_rng(0)
    level = rng.choice(list("abcdef"), 600)
    x = np.where(rng.random(600) < 0.2, np.nan, rng.integers(9, size=600))
    for column, y in [(level, np.isin(level, list("adf"))), (x, x > 4), (x, ~(x <= 4))]:
        np.testing.assert_allclose(
            one_tree(pd.DataFrame({"x": column}), y, 1)[:, 0], y[-100:], atol=1e-4
        )


@pytest.mark.parametrize("method", ["forest_impurity", "forest_permutation"])
def test_noise_scores_about_zero_whatever_its_number_of_levels(method):
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=2000)
    table = {f"{count} levels": rng.integers(count, size=2000) for count in (2, 50, 500)}
    frame = pd.DataFrame(
        {"signal": np.where(rng.random(2000) < 0.75, y, 1 - y), "id": rng.random(2000), **table}
    )
    values = fs.score(frame, y, method, categorical=list(table)).values
    assert np.abs(values[1:]).max() < 0.12 * values[0]


def test_permutation_importance_is_twice_the_variance_that_a_lone_cause_explains():
    X = np.random.default_rng(2).integers(2, size=(4000, 2)) + np.arange(4000)[:, None] * [0, 1e-6]
    assert fs.score(X, 3.0 * X[:, 0], "forest_permutation", task="regression").values[
        0
    ] == pytest.approx(2, abs=0.2)


def test_a_single_feature_estimator_gives_scikit_learns_cross_validated_score():
    X = np.random.default_rng(3).normal(size=(200, 3))
    y, folds = X @ [2, 1, 0], KFold(4, shuffle=True, random_state=0)
    expected = [
        cross_val_score(LinearRegression(), X[:, [j]], y, cv=folds).mean() for j in range(3)
    ]
    scores = fs.score(X, y, "single_feature_model", estimator=LinearRegression(), cv=folds)
    np.testing.assert_allclose(scores.values, expected, rtol=1e-9)


@pytest.mark.parametrize("method", ["single_feature_model", "forest_permutation"])
def test_lstat_and_rm_lead_boston(shared, method):
    assert set(fs.score(shared / "data" / "boston.csv", "medv", method).top(2)) == {"lstat", "rm"}


def test_lightgbm_gain_is_gain_and_not_a_count_of_splits():
    from lightgbm import LGBMClassifier

    rng = np.random.default_rng(4)
    y = rng.integers(2, size=1000)
    X = np.column_stack([np.where(rng.random(1000) < 0.85, y, 1 - y), rng.random(1000)])
    gains = (
        LGBMClassifier(importance_type="gain", n_jobs=1, verbose=-1).fit(X, y).feature_importances_
    )
    np.testing.assert_allclose(
        fs.score(X, y, "lightgbm_gain").values, gains / gains.sum(), rtol=1e-6
    )


@pytest.mark.parametrize("method", ["forest_permutation", "boruta", "single_feature_model"])
@pytest.mark.parametrize("kind", ["count", "survival", "several"])
def test_trees_find_the_causes_of_every_kind_of_target(method, kind):
    X, y, keywords = driven_by_two(kind, np.random.default_rng(5))
    scores = fs.score(X, y, method, **keywords)
    assert set(scores.order[:2]) == {0, 1}


@pytest.mark.parametrize("method", ["forest_permutation", "single_feature_model"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_change_no_tree(method, unit):
    X, y, _ = driven_by_two("regression", np.random.default_rng(6))
    plain, scaled = fs.score(X, y, method), fs.score(X * unit, y * unit, method)
    np.testing.assert_allclose(scaled.values, plain.values, atol=1e-6)


@pytest.mark.parametrize(("kind", "scorer"), [("regression", "r2"), ("classification", "roc_auc")])
def test_the_lone_trees_own_scores_are_scikit_learns(kind, scorer):
    rng = np.random.default_rng(7)
    X, y, _ = driven_by_two(kind, rng)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:, 1] = np.round(X[:, 1])
    given = {"sample_weight": rng.uniform(1, 3, len(y)), "categorical": [1]}
    own = fs.score(X, y, "single_feature_model", **given)
    theirs = fs.score(X, y, "single_feature_model", scoring=get_scorer(scorer), **given)
    np.testing.assert_allclose(own.values, theirs.values, atol=1e-3)


def test_a_lone_tree_comes_near_what_a_curve_levels_or_blanks_explain():
    rng = np.random.default_rng(8)
    x, level, blank = rng.uniform(-np.pi, np.pi, 6000), rng.integers(8, size=6000), rng.random(6000)
    parts = np.array([np.cos(2 * x), rng.normal(size=8)[level], 2.0 * (blank < 0.3)])
    X = np.column_stack([x, level, np.where(blank < 0.3, np.nan, rng.random(6000)), blank[::-1]])
    y = parts.sum(axis=0)
    found = fs.score(X, y, "single_feature_model", categorical=[1]).values
    np.testing.assert_allclose(found, np.append(parts.var(axis=1) / y.var(), 0), atol=0.03)
