import numpy as np
import pytest
import scipy.sparse
from sklearn.linear_model import lars_path, lasso_path
from sklearn.preprocessing import scale

from featsift.models.linear.gram import Rows
from featsift.models.linear.lasso_path import LassoPath
from featsift.models.linear.sample import Sample

rng = np.random.default_rng(0)
X = scale(rng.normal(size=(80, 300)) + rng.normal(size=(80, 1)))
y = X[:, :6] @ [3, -3, 2, -2, 1, -1] + rng.normal(size=80)


def start(X, y, most):
    gram = Rows.of([X], y[:, None], np.ones(len(y))).standardized()
    return LassoPath(gram, most, np.zeros(X.shape[1], bool))


def test_the_path_matches_scikit_learn_and_stops_at_the_limit():
    path = start(X, y, 12)
    penalties = path.top * 0.85 ** np.arange(1, 40)
    columns, found = path.advance(penalties)
    assert len(columns) < X.shape[1]
    solutions = np.zeros((len(found), X.shape[1]))
    solutions[:, columns] = found[:, 0]
    expected = lasso_path(X, y - y.mean(), alphas=penalties[: len(found)], tol=1e-10)[1].T
    np.testing.assert_allclose(solutions, expected, atol=0.01)
    used = np.count_nonzero(solutions, axis=1)
    assert used[-1] >= 12 > used[:-1].max()


@pytest.mark.parametrize("gap", [1e-2, 1e-3])
def test_near_twins_get_the_exact_solution(gap):
    twins = scale(X[:, :1] + gap * X[:, 10:40])
    target = twins @ np.cos(np.arange(30)) / gap
    expected = lars_path(twins, target, method="lasso", alpha_min=gap / 20)[2][:, -1]
    found = start(twins, target, 100).polish(gap / 20)[0][0]
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


TABLES = {
    "correlated": X + 2 * X[:, -1:],
    "duplicated": X[:, np.arange(300) % 20],
    "walk": X.cumsum(axis=1),
    "sparse": X * (rng.random(X.shape) < 0.1),
}


@pytest.mark.parametrize("single", [False, True], ids=["double", "single"])
@pytest.mark.parametrize(("outputs", "adjusted"), [(1, 0), (1, 2), (3, 2)])
@pytest.mark.parametrize("kind", TABLES)
def test_a_working_set_with_little_room_ends_at_the_optimum(
    monkeypatch, kind, outputs, adjusted, single
):
    monkeypatch.setattr("featsift.models.linear.lasso_path.ROOM", 2)
    table, weights, fixed = TABLES[kind], 1.0 + np.arange(80) % 5, np.arange(300) >= 300 - adjusted
    targets = np.column_stack([y, table[:, 7] - table[:, 50], X[:, 8]])[:, :outputs]
    if single:
        gram = Sample.of(table.astype(np.float32), np.arange(80), targets, weights, np.ones(300))
    else:
        part = scipy.sparse.csr_array(table) if kind == "sparse" else table
        gram = Rows.of([part], targets, weights).standardized()
    path = LassoPath(gram, 301, fixed)
    penalties = path.top * 0.8 ** np.arange(1, 20)
    places, solutions = path.advance(penalties)

    share = weights / weights.sum()
    Z = table - share @ table
    Z /= np.sqrt(share @ Z**2)
    for penalty, solution in zip(penalties, solutions, strict=True):
        B = np.zeros((outputs, 300))
        B[:, places] = solution
        # The optimum is the fixed point of a gradient step followed by shrinking.
        step = B + (targets - Z @ B.T).T * share @ Z
        lengths = np.maximum(np.linalg.norm(step, axis=0), penalty)
        shrunk = step * (1 - penalty * ~fixed / lengths)
        np.testing.assert_allclose(shrunk, B, atol=5e-3 * penalty)


def test_a_sample_is_standardised_whatever_the_other_rows_hold():
    table = X[:, :4].astype(np.float32)
    table[:, 1] += 1000
    table[:, 2], table[0] = 0.1, 1e30
    rows, weights = rng.integers(1, 80, 50), rng.random(50)
    sample = Sample.of(table, rows, y[rows, None], weights, np.array([1, 1, 1, 0.5]))
    covariance = np.cov(table[rows].T, y[rows], aweights=weights, bias=True)
    factors = np.append([1, 1, 0, 0.5] / np.sqrt(covariance.diagonal()[:4] + 1e-20), 1)
    np.testing.assert_allclose(sample.products, covariance * np.outer(factors, factors), atol=1e-4)
