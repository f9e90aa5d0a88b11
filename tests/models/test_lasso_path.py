import numpy as np
from sklearn.linear_model import LogisticRegression, lasso_path
from sklearn.preprocessing import scale

from featsift.models.linear.lasso_path import LassoPath, LogisticLassoPath
from featsift.models.linear.standardized import Standardized

rng = np.random.default_rng(0)
X = scale(rng.normal(size=(80, 300)) + rng.normal(size=(80, 1)))
y = X[:, :6] @ [3, -3, 2, -2, 1, -1] + rng.normal(size=80)


def follow(kind, targets, most, steps):
    path = kind(Standardized.of(X), targets, most)
    penalties = path.top * 0.85 ** np.arange(1, steps)
    columns, solutions = path.advance(penalties)
    assert len(columns) < X.shape[1]
    full = np.zeros((*solutions.shape[:2], X.shape[1]))
    full[..., columns] = solutions
    return penalties[: len(full)], full


def test_the_path_matches_scikit_learn_and_stops_at_the_limit():
    penalties, solutions = follow(LassoPath, y[:, None], 12, 40)
    expected = lasso_path(X, y - y.mean(), alphas=penalties, tol=1e-10)[1].T
    np.testing.assert_allclose(solutions[:, 0], expected, atol=0.01)
    used = np.count_nonzero(solutions[:, 0], axis=1)
    assert used[-1] >= 12 > used[:-1].max()


def test_the_logistic_path_matches_scikit_learn():
    penalties, solutions = follow(LogisticLassoPath, (y > 1)[:, None] * 1.0, 12, 20)
    peer = LogisticRegression(C=1 / (80 * penalties[-1]), l1_ratio=1, solver="saga", tol=1e-6)
    expected = peer.set_params(max_iter=10**4, random_state=0).fit(X, y > 1).coef_
    np.testing.assert_allclose(solutions[-1], expected, atol=0.02)
