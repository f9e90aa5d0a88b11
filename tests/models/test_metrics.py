import numpy as np
import pytest
from sklearn import metrics

from featsift.data.intake import make_dataset
from featsift.models.metrics import make_metric

RNG = np.random.default_rng(0)
WEIGHTS, SHARES = RNG.integers(1, 4, 200), RNG.dirichlet([1, 1, 1], 200)
CHANCE, LABELS, NUMBERS = SHARES[:, 0].round(1), RNG.integers(3, size=200), RNG.normal(size=200)
WORDS = np.where(LABELS > 0, "yes", "no")


@pytest.mark.parametrize(
    ("scoring", "y", "predictions", "expected"),
    [
        (None, NUMBERS, CHANCE, metrics.r2_score(NUMBERS, CHANCE, sample_weight=WEIGHTS)),
        (None, WORDS, CHANCE, metrics.roc_auc_score(WORDS, CHANCE, sample_weight=WEIGHTS)),
        (
            None,
            LABELS,
            SHARES,
            metrics.roc_auc_score(LABELS, SHARES, multi_class="ovr", sample_weight=WEIGHTS),
        ),
        ("f1", WORDS, CHANCE, metrics.f1_score(LABELS > 0, CHANCE > 0.5, sample_weight=WEIGHTS)),
        ("neg_log_loss", LABELS, SHARES, -metrics.log_loss(LABELS, SHARES, sample_weight=WEIGHTS)),
    ],
)
def test_weighted_scores_match_scikit_learn(scoring, y, predictions, expected):
    data = make_dataset(SHARES, y, sample_weight=WEIGHTS)
    metric = make_metric(scoring, data.target)
    assert metric(data, np.arange(200), predictions.reshape(200, -1)) == pytest.approx(expected)
