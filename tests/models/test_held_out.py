import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from featsift.data.intake import make_dataset
from featsift.models.held_out import HeldOut
from featsift.models.learner import Predictions
from featsift.models.scoring import make_metric


def scored(y, made, scoring=None, repeats=1, **keywords):
    data = make_dataset(made[:, np.newaxis], y, **keywords)
    folds = data.resampler.folds(None, repeats)
    rows = HeldOut(data, folds, make_metric(scoring, data.target))
    return rows, rows.scores([Predictions(made[test, np.newaxis]) for _, test in folds])


@pytest.mark.parametrize(
    ("classes", "scoring", "peer"),
    [(False, None, r2_score), (True, None, roc_auc_score), (False, "explained_variance", None)],
)
def test_the_error_is_a_little_over_the_spread_over_samples(classes, scoring, peer):
    figures = []
    for rng in map(np.random.default_rng, range(60)):
        x, noise = rng.normal(size=(2, 300))
        y, made = (x + noise > 0, 1 / (1 + np.exp(-x))) if classes else (x + noise, x)
        rows, scores = scored(y, made, scoring)
        figures.append([scores.mean, rows.error(scores)])
    if peer:
        assert scores.by_fold == pytest.approx([peer(y[own], made[own]) for _, own in rows.folds])
    means, errors = np.transpose(figures)
    assert 1 < errors.mean() / means.std() < 1.6


def test_neither_repeated_folds_nor_rows_of_one_group_narrow_the_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    copies = np.arange(200).repeat(9)
    plain, *others = (
        rows.error(scores)
        for rows, scores in (
            scored(x + noise, x),
            scored(x + noise, x, repeats=3),
            scored((x + noise)[copies], x[copies], groups=copies),
        )
    )
    assert min(others) > 0.7 * plain


def test_a_difference_of_equal_scores_still_has_an_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    rows, scores = scored(x + noise, x)
    low, high = rows.interval(scores - scores)
    assert -0.02 < low < 0 < high < 0.02
