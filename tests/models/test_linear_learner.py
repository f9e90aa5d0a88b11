import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.preprocessing import scale

from featsift.data.intake import make_dataset
from featsift.models.linear import newton
from featsift.models.linear.learner import Linear


def problem(n, p):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * (rng.random((n, p)) < 0.8)
    return X, X[:, 0] - 0.5 * X[:, 1] + 0.5 * rng.normal(size=n)


def fitted(data, other=None):
    learner = Linear(data)
    fit = learner.fit(np.arange(data.n_columns))
    return fit, fit.predict(learner.encode(other or data)).values


def held_out_score(table, y):
    data, half = make_dataset(table, y), len(y) * 4 // 5
    train, test = data.take(np.arange(half)), data.take(np.arange(half, len(y)))
    return test.target.score(fitted(train, test)[1], test.unit_weights).value


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("shape", "largest"), [((200, 6), 1000), ((40, 150), 1000), ((90, 20), 5)])
@pytest.mark.parametrize("kind", ["number", "two", "three", "count"])
def test_predictions_are_scikit_learns(monkeypatch, kind, shape, largest, form):
    monkeypatch.setattr(newton, "LARGEST_INVERSE", largest)
    X, y = problem(*shape)
    peer, options = LogisticRegression(tol=1e-9, max_iter=1000), {}
    if kind == "number":
        peer = Ridge()
    elif kind == "count":
        y, options = np.round(np.exp(y)), {"task": "count"}
        peer = PoissonRegressor(alpha=y.var() / y.sum(), solver="newton-cholesky")
    else:
        y = np.digitize(y, [0] if kind == "two" else [-0.5, 0.5])
    found = fitted(make_dataset(form(X * np.geomspace(1e-200, 1e200, shape[1])), y, **options))[1]
    expected = getattr(peer.fit(scale(X), y), "predict_proba", peer.predict)(scale(X))
    expected = expected.reshape(len(y), -1)[:, -found.shape[1] :]
    np.testing.assert_allclose(found, expected, atol=0.02, rtol=0.02)


def test_the_training_loss_charges_for_a_category_of_noise():
    X, y = problem(1000, 2)
    table = pd.DataFrame({"a": X[:, 0], "idle": pd.Categorical(np.arange(1000) % 125)})
    for target in (y, y > 0):
        learner = Linear(make_dataset(table, target))
        alone, both = (learner.training_loss(learner.fit(np.arange(k))) for k in (1, 2))
        assert alone < both


def test_survival_is_coxs_model():
    from statsmodels.duration.hazard_regression import PHReg

    X, risk = problem(600, 4)
    rng = np.random.default_rng(1)
    times, events = rng.exponential(np.exp(-risk)), rng.random(600) < 0.7
    fit, _ = fitted(make_dataset(X, times, event=events))
    expected = PHReg(times, scale(X), events).fit().params
    np.testing.assert_allclose(fit.coefficients[0], expected, atol=0.02)


@pytest.mark.parametrize("shape", [(100, 5), (20, 60)])
def test_importance_is_what_a_refit_without_the_column_loses(shape):
    X, y = problem(*shape)

    def objective(Z):
        peer = Ridge().fit(Z, scale(y))
        return np.square(scale(y) - peer.predict(Z)).sum() + peer.coef_ @ peer.coef_

    expected = [objective(np.delete(scale(X), j, 1)) - objective(scale(X)) for j in range(5)]
    np.testing.assert_allclose(fitted(make_dataset(X, y))[0].importances()[:5], expected, 1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("row", [5, 995])
@pytest.mark.parametrize("cell", [1e4, -1e200])
def test_one_wild_cell_costs_little(form, row, cell):
    X, y = problem(1000, 4)
    clean = held_out_score(X, y)
    X[row, 0] = cell
    assert held_out_score(form(X), y) > clean - 0.15


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_being_missing_predicts(form):
    X, y = problem(500, 3)[0], np.arange(500) % 3 == 0
    X[y, 2] = np.nan
    assert held_out_score(form(X), y) > 0.99


def test_a_category_of_many_small_levels_counts_for_what_it_explains():
    rng = np.random.default_rng(0)
    store, idle = (rng.permutation(np.arange(2000) % 250) for _ in range(2))
    table = pd.DataFrame({"a": rng.normal(size=2000), "store": store, "idle": idle})
    table = table.astype({"store": "category", "idle": "category"})
    y = 2 * rng.normal(size=250)[store] + 0.3 * table["a"] + rng.normal(size=2000)
    assert held_out_score(table[["a", "store"]], y) > 0.7
    assert np.argsort(fitted(make_dataset(table, y))[0].importances()).tolist() == [2, 0, 1]
