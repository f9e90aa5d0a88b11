import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance, r2_score, roc_auc_score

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


def test_a_deviance_scores_counts_that_hold_zeros():
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(size=200))
    counts = rng.poisson(rates)
    rows, scores = scored(counts, rates, "neg_mean_poisson_deviance", task="count")
    low, high = rows.interval(scores)
    assert high - 1 < low < -mean_poisson_deviance(counts, rates) < high < 0


@pytest.mark.parametrize("scoring", ["precision_macro", "roc_auc_ovr", "matthews_corrcoef"])
def test_an_interval_stops_at_a_perfect_score(scoring):
    y = np.arange(60) % 2
    rows, scores = scored(y, 0.1 + 0.8 * y, scoring)
    assert rows.interval(scores, rows.metric.ceiling)[1] == 1
