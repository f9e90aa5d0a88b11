from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.models.estimator import fit_estimator
from featsift.models.shap import shap_values

xgboost, catboost = pytest.importorskip("xgboost"), pytest.importorskip("catboost")

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 4))
town = rng.choice(list("uvwz"), 300)
y = 2 * X[:, 0] + X[:, 1] * X[:, 2] + 3 * (town == "v") + 0.3 * rng.normal(size=300)
TABLE = pd.DataFrame(np.where(rng.random(X.shape) < 0.05, np.nan, X), columns=list("abcd"))
TABLE["town"] = town


def expectation(tree, row, known, node=0):
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return tree.value[node, 0, 0]
    if tree.feature[node] in known:
        child = left if row[tree.feature[node]] <= tree.threshold[node] else right
        return expectation(tree, row, known, child)
    parts = [expectation(tree, row, known, child) for child in (left, right)]
    return np.average(parts, weights=tree.weighted_n_node_samples[[left, right]])


def test_a_trees_values_are_shapleys():
    model = DecisionTreeRegressor(max_depth=7, random_state=0).fit(X, y, 1 + np.arange(300) % 3)
    for row, found in zip(X[:3], shap_values(model, X[:3])[:, 0], strict=True):
        expected = [
            sum(
                (expectation(model.tree_, row, {*some, j}) - expectation(model.tree_, row, some))
                / (4 * comb(3, size))
                for size in range(4)
                for some in combinations(set(range(4)) - {j}, size)
            )
            for j in range(4)
        ]
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "builds, options, raw",
    [
        (
            (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
            {"n_estimators": 4},
            None,
        ),
        ((ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier), {"n_estimators": 4}, None),
        (
            (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
            {"n_estimators": 5},
            None,
        ),
        (
            (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
            {"max_iter": 5},
            None,
        ),
        ((LGBMRegressor, LGBMClassifier), {"n_estimators": 5}, {"raw_score": True}),
        (
            (xgboost.XGBRegressor, xgboost.XGBClassifier),
            {"n_estimators": 5},
            {"output_margin": True},
        ),
        (
            (catboost.CatBoostRegressor, catboost.CatBoostClassifier),
            {"iterations": 5},
            {"prediction_type": "RawFormulaVal"},
        ),
    ],
)
def test_values_sum_to_the_prediction(builds, options, raw, classes):
    target = np.digitize(y, [0, 2][: classes - 1]) if classes else y
    data = make_dataset(TABLE, target)
    fitted = fit_estimator(builds[classes > 0](**options), data.take(np.arange(200)))
    model, rows = fitted.own, fitted.own_inputs(fitted.design.apply(data))
    if raw or not classes:
        expected = model.predict(rows, **raw or {})
    elif hasattr(model, "decision_function"):
        expected = model.decision_function(rows)
    else:
        expected = model.predict_proba(rows)[:, int(classes == 2) :]
    base = expected.reshape(300, -1) - shap_values(model, rows).sum(axis=2)
    np.testing.assert_allclose(base - base[0], 0, atol=1e-5)


def test_the_score_is_the_mean_size_on_held_out_rows():
    model, cv = LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1), KFold(3)
    values = [model.fit(X[a], y[a]).predict(X[b], pred_contrib=True) for a, b in cv.split(X)]
    found = fs.score(X, y, "shap", estimator=model, cv=cv)
    np.testing.assert_allclose(found.values, np.abs(np.vstack(values)).mean(axis=0)[:-1])


@pytest.mark.parametrize("estimator", [None, ensemble.RandomForestRegressor(10)])
def test_a_category_is_scored_whole(estimator):
    found = fs.score(TABLE, y, "shap", estimator=estimator)
    assert found.top(2) == ["a", "town"]
    unit = y.std() if estimator is None else 1
    assert found.values[4] * unit == pytest.approx(2 * 3 * 0.25 * 0.75, rel=0.25)


def test_a_model_without_trees_is_refused():
    with pytest.raises(fs.InputError, match="Ridge has no TreeSHAP"):
        fs.score(X, y, "shap", estimator=Ridge())


def test_a_tall_table_scores_its_slopes_on_any_number_of_workers():
    rng = np.random.default_rng(0)
    tall = rng.normal(size=(30_000, 3))
    target = 2 * tall[:, 0] + tall[:, 1] + rng.normal(size=len(tall))
    one, two = (fs.score(tall, target, "shap", n_jobs=jobs).values for jobs in (1, 2))
    assert (one == two).all()
    assert one == pytest.approx(np.array([2, 1, 0]) * np.sqrt(2 / np.pi / 6), abs=0.03)
