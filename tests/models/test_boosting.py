import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.metrics import mean_poisson_deviance, r2_score

from featsift.data.intake import make_dataset
from featsift.kernels.boosting import Rules
from featsift.models.boosting import Boosting
from featsift.models.folds import held

PLAIN = Rules(rounds=6, depth=3, rate=0.3, l2=2.0, least=1.5, bar=0.0, tries=99, patience=99)


def sample(kind, n=400, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(12, size=(n, 5)).astype(float)
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 40 + rng.normal(0, 0.5, n)
    return X, {"number": y, "two": y > 0.8, "three": np.digitize(y, [0.3, 1.3])}[kind]


def held_out(X, y, share=0.5, **keywords):
    """The booster's predictions for the last rows, from the first, and its importances."""
    data = held(make_dataset(X, y, **keywords))
    train, test = np.split(np.arange(data.n_rows), [int(share * data.n_rows)])
    learner = Boosting(data.take(train))
    fitted = learner.fit(np.arange(data.n_columns))
    return fitted.predict(learner.encode(data.take(test))).values, fitted.importances()


def naive_tree(X, g, h, rules, depth):
    """Each row's step, by trying every cut of every column."""

    def merit(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + rules.l2)

    everything, steps = np.ones(len(g), bool), np.full(len(g), g.sum() / (h.sum() + rules.l2))
    cuts = [x <= value for x in X.T for value in np.unique(x)] if depth else []
    cuts = [left for left in cuts if min(h[left].sum(), h[~left].sum()) >= rules.least]
    best = max(cuts, key=lambda left: merit(left) + merit(~left), default=None)
    if best is not None and merit(best) + merit(~best) > merit(everything):
        for side in (best, ~best):
            steps[side] = naive_tree(X[side], g[side], h[side], rules, depth - 1)
    return steps


@pytest.mark.parametrize("kind", ["number", "two", "three"])
def test_it_equals_a_naive_twin_under_weights(kind):
    X, y = sample(kind)
    data = make_dataset(X, y, sample_weight=np.random.default_rng(1).uniform(0.5, 2, len(y)))
    task, weights = data.target, data.unit_weights
    raw = np.tile(task.baseline(weights), (len(y), 1))
    for _ in range(PLAIN.rounds):
        g, h = task.gradients(raw, weights)
        steps = [naive_tree(X, *each, PLAIN, PLAIN.depth) for each in zip(g.T, h.T, strict=True)]
        raw = raw + PLAIN.rate * np.transpose(steps)
    learner = Boosting(data, PLAIN)
    found = learner.fit(np.arange(5)).predict(learner.encode(data)).values
    assert_allclose(found, task.predictions(raw), atol=1e-4)


@pytest.mark.parametrize(("kind", "objective"), [("number", "regression"), ("two", "binary")])
def test_it_equals_lightgbm_with_the_same_trees(kind, objective):
    X, y = sample(kind)
    settings = {"max_depth": 3, "learning_rate": 0.3, "lambda_l2": 2, "min_data_in_leaf": 0}
    settings |= {"min_sum_hessian_in_leaf": 1.5, "min_data_in_bin": 1, "objective": objective}
    peer = lightgbm.train(
        settings | {"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, 1.0 * y), 6
    )
    learner = Boosting(data := make_dataset(X, y), PLAIN)
    fitted = learner.fit(np.arange(5))
    assert_allclose(fitted.predict(learner.encode(data)).values[:, 0], peer.predict(X), atol=1e-4)
    shares = (own / own.sum() for own in (fitted.importances(), peer.feature_importance("gain")))
    assert_allclose(*shares, atol=1e-4)


def test_pruned_trees_predict_their_training_rows_as_they_moved_them():
    learner = Boosting(data := make_dataset(*sample("three")))
    fitted = learner.fit(np.array([0, 2, 3]))
    assert_allclose(
        fitted.predict(learner.encode(data)).values, data.target.predictions(fitted.raw.T)
    )


def test_noise_is_hardly_fitted():
    rng = np.random.default_rng(0)
    y = rng.normal(size=4000)
    assert r2_score(y[2000:], held_out(rng.normal(size=(4000, 3)), y)[0]) > -0.05


def test_missing_values_may_go_with_either_end():
    rng = np.random.default_rng(0)
    x, gap = rng.normal(size=1000), rng.random(1000) < 0.3
    for y in ((x > 0) | gap, (x > 0) & ~gap):
        made = held_out(np.where(gap, np.nan, x)[:, np.newaxis], y)[0]
        assert np.mean((made[:, 0] > 0.5) == y[500:]) > 0.95


def test_many_small_levels_are_learned_if_strong_and_gain_nothing_if_noise():
    rng = np.random.default_rng(0)
    store, other = rng.integers(300, size=(2, 4000))
    x = rng.normal(size=4000)
    X = pd.DataFrame({"store": store, "other": other, "x": x})
    y = 2 * rng.normal(size=300)[store] + x + rng.normal(0, 0.3, 4000)
    made, gains = held_out(X, y, 0.75, categorical=["store", "other"])
    assert r2_score(y[3000:], made) > 0.88 and gains[1] < gains[2] / 10


def test_a_sparse_table_gives_the_dense_ones_predictions():
    X, y = sample("number")
    X[X < 7] = 0
    assert_allclose(held_out(scipy.sparse.csr_array(X), y)[0], held_out(X, y)[0])


def test_every_column_of_a_wide_table_has_its_turn():
    X = np.random.default_rng(0).normal(size=(200, 3000))
    for j in (0, 1499, 2999):
        assert held_out(X, X[:, j])[1].argmax() == j


def test_poisson_deviance_is_near_lightgbms():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 6))
    y = rng.poisson(np.exp(0.5 * X[:, 0] - 0.3 * X[:, 1] ** 2 + 0.3 * X[:, 2]))
    peer = lightgbm.LGBMRegressor(objective="poisson", n_jobs=1, verbose=-1).fit(X[:5000], y[:5000])
    own, its = held_out(X, y, task="count")[0], peer.predict(X[5000:])
    assert mean_poisson_deviance(y[5000:], own) < 1.01 * mean_poisson_deviance(y[5000:], its)
