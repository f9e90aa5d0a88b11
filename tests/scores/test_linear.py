import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LinearRegression, MultiTaskLasso, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import scale

from featsift import InputError
from featsift.data.intake import make_dataset
from featsift.models.linear import ridge_path
from featsift.models.linear.gram import Rows
from featsift.scores.linear import lasso, lda, linear, ridge

SHAPES = [(200, 6), (40, 300)]
FORMS = [np.asarray, sparse.csr_array]


def problem(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.8)
    X[:, 3] += X[:, 0]
    return X, 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=n)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("function", "options", "peer"),
    [
        (linear, {}, LinearRegression()),
        (ridge, {"alpha": 3.0}, Ridge(3.0)),
        (lasso, {"alpha": 0.02}, Lasso(0.02, tol=1e-12, max_iter=10**5)),
    ],
)
def test_coefficients_match_scikit_learn_in_any_units(function, options, peer, shape, form):
    X, y = problem(*shape)
    data = make_dataset(form(X * np.geomspace(1e-8, 1e8, shape[1])), 1e6 + y)
    expected = peer.fit(scale(X), scale(y)).coef_
    np.testing.assert_allclose(function(data, **options).values, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(20, 50)])
def test_left_out_errors_are_those_of_refitting_without_each_row(shape):
    X, y = problem(*shape)
    weights = np.arange(len(y)) % 3 + 1.0
    X = (X - np.average(X, 0, weights)) / np.sqrt(np.cov(X.T, fweights=weights, ddof=0).diagonal())
    path = ridge_path.RidgePath(Rows.of([X], y[:, None], weights).standardized())
    found = path.left_out_errors(np.array([0.5, 0.01]))
    for k, penalty in enumerate([0.5, 0.01]):
        peer, params = Ridge(penalty * weights.sum()), {"sample_weight": weights}
        errors = (y - cross_val_predict(peer, X, y, cv=LeaveOneOut(), params=params)) ** 2
        np.testing.assert_allclose(found[:, k], errors * weights / weights.sum(), rtol=1e-6)


def test_conjugate_gradients_match_scikit_learn(monkeypatch):
    monkeypatch.setattr(ridge_path, "WIDEST_FORMED", 5)
    X, y = problem(40, 300)
    expected = Ridge(3.0).fit(scale(X), scale(y)).coef_
    np.testing.assert_allclose(ridge(make_dataset(X, y), alpha=3.0).values, expected, atol=1e-5)


def test_lasso_for_classes_is_the_multi_task_lasso_of_their_indicators():
    X, y = problem(90, 200)
    classes = np.digitize(y, [-2, 2])
    peer = MultiTaskLasso(0.15, tol=1e-10).fit(scale(X), scale(np.eye(3)[classes]))
    expected = np.sqrt(np.mean(peer.coef_**2, axis=0))
    values = lasso(make_dataset(X, classes), alpha=0.15).values
    np.testing.assert_allclose(values, expected, atol=1e-5)


@pytest.mark.parametrize("function", [lasso, ridge])
def test_condensing_the_rows_does_not_change_the_tuned_result(function):
    X, y = problem(600, 6)
    weights = np.arange(600) % 3 + 1
    dense, stored = (function(make_dataset(f(X), y, sample_weight=weights)) for f in FORMS)
    np.testing.assert_allclose(dense.values, stored.values, atol=1e-5)


@pytest.mark.parametrize("shape", [(2000, 8), (80, 1000)])
def test_tuned_lasso_finds_the_signal(shape):
    statistic = lasso(make_dataset(*problem(*shape)))
    assert np.argsort(-statistic.strength)[:2].tolist() == [0, 1]
    assert statistic.values[0] > 0 > statistic.values[1]
    assert np.count_nonzero(statistic.values) < shape[1] / 4 + 4


def test_lasso_keeps_next_to_nothing_of_noise():
    draws = (np.random.default_rng(seed).normal(size=(200, 51)) for seed in range(10))
    kept = [np.count_nonzero(lasso(make_dataset(z[:, 1:], z[:, 0])).values) for z in draws]
    assert np.mean(kept) < 1.5


@pytest.mark.parametrize("gap", [0, 1e-3, 1e-2])
def test_ridge_shares_between_near_twins_where_lasso_keeps_one(gap):
    rng = np.random.default_rng(1)
    seed, other = rng.normal(size=(2, 300))
    X = np.column_stack([seed, seed + gap * rng.normal(size=300), other])
    data = make_dataset(X, 2 * seed + other + rng.normal(size=300))
    shared, picked = ridge(data).values, lasso(data)
    assert shared[0] == pytest.approx(shared[1], rel=0.2)
    (dropped,) = np.flatnonzero(picked.values == 0)
    assert list(picked.notes) == [dropped]
    assert f"'x{1 - dropped}'" in picked.notes[dropped]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("cuts", [[1], [-2, 1]])
def test_lda_matches_scikit_learn_at_the_ledoit_wolf_shrinkage(shape, form, cuts):
    X, y = problem(*shape)
    Z, classes = scale(X), np.digitize(y, cuts)
    means = np.array([Z[classes == k].mean(axis=0) for k in range(len(cuts) + 1)])
    shrinkage = ledoit_wolf_shrinkage(Z - means[classes], assume_centered=True)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(Z, classes)
    expected = peer.coef_[0] if len(cuts) == 1 else np.sqrt(peer.priors_ @ peer.coef_**2)
    np.testing.assert_allclose(lda(make_dataset(form(X), classes)).values, expected, atol=1e-6)


@pytest.mark.parametrize("function", [linear, lda])
def test_whole_weights_equal_repeated_rows(function):
    X, y = problem(60, 5)
    X[::7, 2] = np.nan
    table = pl.DataFrame(X).with_columns(town=pl.Series(list("abcab") * 12), y=y > 0)
    weights = np.arange(60) % 3 + 1
    weighted = function(make_dataset(table, "y", repeats=weights))
    repeated = function(make_dataset(table[np.repeat(np.arange(60), weights)], "y"))
    np.testing.assert_allclose(weighted.values, repeated.values, atol=1e-8)


@pytest.mark.parametrize("function", [linear, ridge, lasso, lda])
@pytest.mark.parametrize("width", [1, 5])
def test_a_copy_of_the_target_ranks_first(function, width):
    X, y = problem(50, 5)
    X[:, 0] = y > 0
    values = function(make_dataset(X[:, :width], y > 0)).values
    assert values[0] > np.abs(values[1:]).max(initial=0)


def test_a_bad_penalty_is_named():
    with pytest.raises(InputError, match="alpha"):
        ridge(make_dataset(*problem(20, 4)), alpha=-1)
