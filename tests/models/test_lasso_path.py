import numpy as np
import pytest
from sklearn.linear_model import lars_path, lasso_path
from sklearn.preprocessing import scale

from featsift.models.linear.gram import Rows
from featsift.models.linear.lasso_path import LassoPath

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
