import numpy as np
import pytest
from scipy import stats

from featsift.scores.consensus import grades, probits, rank_sum_ratio, unit_scale

RANKS = np.array([[4, 3, 4], [2.5, 4, 2], [2.5, 2, 3], [1, 1, 1]]).T


def test_the_worked_example():
    rsr = rank_sum_ratio(RANKS, np.ones(3))
    assert rsr == pytest.approx([0.9167, 0.7083, 0.625, 0.25], abs=5e-5)
    assert probits(rsr) == pytest.approx([6.5341, 5.6745, 5, 4.3255], abs=5e-5)
    assert grades(rsr).tolist() == ["high", "middle", "middle", "middle"]


def test_weights_give_the_weighted_mean_of_scipys_ranks():
    strengths = np.random.default_rng(0).integers(6, size=(3, 20)) / 7
    weights = np.array([3.0, 1, 2])
    expected = np.average(stats.rankdata(strengths, axis=1), axis=0, weights=weights) / 20
    assert rank_sum_ratio(strengths, weights) == pytest.approx(expected)


def test_a_method_without_a_score_neither_helps_nor_hurts():
    strengths = np.array([[1, 2, 3, np.nan], [5, np.nan, 7, np.nan]])
    np.testing.assert_allclose(rank_sum_ratio(strengths, np.ones(2)), [5 / 12, 2 / 3, 1, np.nan])


def test_scaling_puts_an_infinite_score_alone_at_the_top():
    np.testing.assert_array_equal(
        unit_scale(np.array([-1, 3, np.inf, np.nan])), [0, 0.5, 1, np.nan]
    )
