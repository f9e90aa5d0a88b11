import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import digamma
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

import featsift as fs


def information(x, y, **options):
    return fs.score(np.reshape(x, (len(y), -1)), y, "mutual_info", **options).values


def steps(values):
    offset = stats.rankdata(values)[None] - stats.rankdata(values)[:, None]
    return np.maximum(2 * offset - 1, -2 * offset)


def gaussian_pair(n, rho, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho**2) * noise


@pytest.mark.parametrize(("n", "rho", "k"), [(5, 0, 3), (60, 0.5, 1), (700, 0, 3), (700, 0.99, 5)])
def test_continuous_pairs_match_a_naive_kraskov(n, rho, k):
    x, y = gaussian_pair(n, rho)
    reach = np.sort(np.maximum(steps(x), steps(y)), axis=1)[:, [k]]
    a, b = (steps(x) < reach).sum(axis=1), (steps(y) < reach).sum(axis=1)
    expected = digamma(n) + digamma(k) - digamma(a).mean() - digamma(b).mean()
    assert information(x, y, neighbors=k) == pytest.approx(expected, abs=1e-10)


def test_mixed_pairs_match_a_naive_ross_either_way_round():
    x, y = gaussian_pair(500, 0.7)
    level = np.digitize(y, [-0.6, 0.1, 0.8])
    same = np.where(level[:, None] == level, steps(x), np.inf)
    within = (steps(x) < np.sort(same, axis=1)[:, [3]]).sum(axis=1)
    sizes = np.bincount(level)[level]
    expected = digamma(500) + digamma(3) - digamma(sizes).mean() - digamma(within).mean()
    assert information(x, level) == pytest.approx(expected, abs=1e-10)
    assert information(level, x) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(("n", "levels"), [(300, 5), (2000, 400), (9000, 3)])
def test_discrete_pairs_match_scikit_learn_less_its_expectation(n, levels):
    rng = np.random.default_rng(n)
    x = rng.integers(levels, size=n)
    y = (x + rng.integers(2, size=n)) % 3
    chance = expected_mutual_information(contingency_matrix(x, y, sparse=True), n)
    found = fs.score(pd.DataFrame({"x": x}), y, "mutual_info", categorical="x").values
    assert found == pytest.approx(mutual_info_score(x, y) - chance, abs=1e-9)


@pytest.mark.parametrize("rho", [0, 0.3, 0.6, 0.9])
def test_gaussian_pairs_are_near_the_truth(rho):
    assert information(*gaussian_pair(20_000, rho)) == pytest.approx(
        -np.log(1 - rho**2) / 2, abs=0.015
    )


def test_an_outlier_or_a_monotone_change_moves_nothing():
    x, y = gaussian_pair(2000, 0.7)
    assert information(np.where(x == x.max(), 999999, x), y) == information(x, y)
    assert information(np.exp(4 * x), y) == information(x, y)


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("decimals", [10, 1])
def test_repeating_every_row_moves_nothing(classes, decimals):
    x, y = gaussian_pair(500, 0.0)
    x, y = x.round(decimals), y > 0 if classes else y
    noise = 0.05 if decimals == 1 else 1e-12
    assert information(np.repeat(x, 4), np.repeat(y, 4)) == pytest.approx(
        information(x, y), abs=noise
    )


def test_independent_zero_inflated_pairs_score_about_zero():
    rng = np.random.default_rng(0)
    values = rng.exponential(size=(2000, 21)) * (rng.random((2000, 21)) < 0.2)
    assert np.abs(information(values[:, 1:], values[:, 0])).max() < 0.01


def test_it_never_exceeds_the_entropy_of_a_rare_class():
    y = np.arange(20_000) < 5
    x = np.column_stack([y, y + np.random.default_rng(0).normal(0, 0.01, len(y))])
    assert (
        0 < information(x, y).min() <= information(x, y).max() <= stats.entropy([5, 19_995]) + 1e-15
    )
