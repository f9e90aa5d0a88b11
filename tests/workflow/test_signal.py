import numpy as np
import pytest

import featsift as fs


@pytest.mark.parametrize("uneven", [False, True])
def test_noise_seldom_keeps_anything(uneven):
    kept = 0
    for rng in map(np.random.default_rng, range(60)):
        X, y = rng.normal(size=(250, 4)), rng.normal(size=250)
        kept += bool(fs.select(X, y * np.exp(X[:, 0]) if uneven else y > 0, cv=5).kept)
    assert kept <= 4


def test_a_strong_column_is_found_in_thirty_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 5))
    assert fs.select(X, 2 * X[:, 0] + rng.normal(size=30)).kept[0] == "x0"


def test_two_columns_that_matter_only_together_are_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 30))
    y = (X[:, 4] * X[:, 21] > 0) ^ (rng.random(2000) < 0.1)
    assert set(fs.select(X, y).kept[:2]) == {"x4", "x21"}


def test_a_rare_class_in_a_sampled_table_is_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 2))
    assert fs.select(X, rng.random(100_000) < 1e-3 * np.exp(X[:, 1]), max_rows=5000).kept == ["x1"]
