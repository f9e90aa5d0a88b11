import numpy as np
import pytest

import featsift as fs


def differences(X):
    return np.abs(X[:, None] - X) / np.ptp(X, axis=0)


def neighbours(distance, i, among, k):
    among = among[among != i]
    return among[np.argsort(distance[i, among], kind="stable")[:k]]


def test_classes_match_a_naive_twin():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 6)), rng.choice(3, 90, p=[0.5, 0.3, 0.2])
    gaps, shares, expected = differences(X), np.bincount(y) / 90, np.zeros(6)
    for i in range(90):
        for c in range(3):
            near = gaps[i, neighbours(gaps.sum(axis=2), i, np.flatnonzero(y == c), 4)].mean(axis=0)
            expected += -near if c == y[i] else shares[c] / (1 - shares[y[i]]) * near
    np.testing.assert_allclose(
        fs.score(X, y, "relieff", neighbors=4).values, expected / 90, atol=1e-12
    )


def test_numbers_match_a_naive_twin():
    X = np.random.default_rng(1).normal(size=(80, 5))
    y, gaps = X[:, 0] * X[:, 1], differences(X)
    pairs = [(i, j) for i in range(80) for j in neighbours(gaps.sum(axis=2), i, np.arange(80), 10)]
    in_x = np.array([gaps[pair] for pair in pairs])
    in_y = np.array([abs(y[i] - y[j]) for i, j in pairs]) / np.ptp(y)
    expected = in_y @ in_x / in_y.sum() - (1 - in_y) @ in_x / (1 - in_y).sum()
    np.testing.assert_allclose(fs.score(X, y, "relieff").values, expected, atol=1e-12)


@pytest.mark.parametrize("classes", [False, True])
def test_it_sees_an_interaction_that_no_marginal_score_can(classes):
    X = np.random.default_rng(2).normal(size=(600, 12))
    y = X[:, 3] * X[:, 7]
    assert set(fs.score(X, y > 0 if classes else y, "relieff").top(2)) == {"x3", "x7"}
