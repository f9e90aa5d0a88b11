import numpy as np
import pytest

from featsift.workflow.size import Scoreboard, others_of
from featsift.workflow.trials import ladder

SIZES = np.array(ladder(100, 0, None))


def board(curve, noise, seed=0):
    rng = np.random.default_rng(seed)
    scores = curve + rng.normal(0, 0.02, (5, 1)) + rng.normal(0, noise, (5, len(SIZES)))
    return Scoreboard(SIZES.tolist(), scores, np.zeros(5))


@pytest.mark.parametrize("knee", [1, 3, 7])
def test_a_sharp_knee_is_the_size(knee):
    assert board(0.8 * np.minimum(SIZES / knee, 1), 0.002).choose(None) == knee


def test_the_peak_of_a_curve_that_falls_again_is_found():
    curve = np.where(SIZES <= 10, 0.08 * SIZES, 0.8 - 0.2 * np.log(SIZES / 10))
    assert board(curve, 0.002).choose(None) == 10


def test_noise_moves_the_size_less_than_it_moves_the_first_point_near_the_best():
    boards = [board(0.8 - 1.5 / (SIZES + 1) ** 2, 0.02, seed) for seed in range(40)]
    means = [each.scores.mean(axis=0) for each in boards]
    naive = [SIZES[np.argmax(own >= 0.99 * own.max())] for own in means]
    assert np.log([each.choose(None) for each in boards]).std() < 0.7 * np.log(naive).std()


def test_a_tolerance_is_in_the_scores_own_units():
    assert board(0.1 * np.minimum(SIZES, 8), 0.001).choose(0.25) == 6


def test_a_fold_hears_only_folds_that_score_none_of_its_rows():
    tests = [[0, 1], [2, 3], [0, 2], [1, 3]]
    folds = [(np.empty(0), np.array(test)) for test in tests]
    assert [others.tolist() for others in others_of(folds)] == [[1], [0], [3], [2]]


def test_a_tail_without_links_stays_only_if_it_shows_its_use():
    flat, rising = (board(0.2 * np.minimum(SIZES, knee), 0.002) for knee in (2, 4))
    assert [flat.trimmed(6, 2, None), flat.trimmed(6, 5, None), rising.trimmed(6, 2, None)] == [
        2,
        5,
        4,
    ]
