"""Scoring predictions that were already made.

Predictions are rows x outputs, as `Task.indicators` is: the number, the second class's
probability, or each class's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, unknown
from featsift.tasks import Task


@dataclass(frozen=True)
class Metric:
    """A score of predictions; higher is better. ``scorer`` is scikit-learn's, if not built in."""

    name: str
    scorer: Any = None

    def __call__(self, data: Dataset, rows: np.ndarray, predictions: np.ndarray) -> float:
        """The score of the predictions for these rows; NaN where it is undefined on them."""
        target = data.target
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        if not len(rows):
            return np.nan
        if self.scorer is not None:
            return self._by_scorer(data, rows, predictions)
        if self.name == "r2":
            return _r2(target.values[rows], predictions[:, 0], weights)
        if self.name == "rank_correlation":
            return _rank_correlation(target.values[rows], predictions[:, 0], weights)
        codes = target.response[rows]
        if target.n_classes == 2:
            return _auc(codes == 1, predictions[:, 0], weights)
        present = np.flatnonzero(np.bincount(codes))
        return float(np.mean([_auc(codes == k, predictions[:, k], weights) for k in present]))

    def _by_scorer(self, data: Dataset, rows: np.ndarray, predictions: np.ndarray) -> float:
        from featsift.models.replay import score_replayed

        return score_replayed(self.scorer, data, rows, predictions)


def make_metric(scoring: Any, target: Task) -> Metric:
    """AUC or R² by default; otherwise any of scikit-learn's scorers, by name or as a callable."""
    default = "roc_auc" if target.n_classes else "r2"
    if scoring is None or scoring in (default, "auc" if target.n_classes else None):
        return Metric(default)
    if callable(scoring):
        return Metric(
            getattr(getattr(scoring, "_score_func", scoring), "__name__", "score"), scoring
        )
    from sklearn.metrics import get_scorer, get_scorer_names

    if scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    scorer = get_scorer(scoring)
    for_numbers = getattr(scorer._score_func, "__module__", "").endswith("_regression")
    if for_numbers == bool(target.n_classes):
        raise InputError(f"scoring {scoring!r} does not suit {target.kind}; see task (--task)")
    return Metric(scoring, scorer)


def order_metric(target: Task) -> Metric:
    """A metric of the predictions' order alone, which no outlier or threshold can swamp."""
    return Metric("roc_auc" if target.n_classes else "rank_correlation")


def prior(data: Dataset) -> np.ndarray:
    """What a model with no columns predicts: the target's mean, or the classes' shares."""
    return np.average(data.target.indicators(), axis=0, weights=data.weights)


def _r2(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    if y.min() == y.max():
        return np.nan
    centred = y - (weights * y).sum() / weights.sum()
    return float(1 - (weights * np.square(y - predicted)).sum() / (weights * centred**2).sum())


def _rank_correlation(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    from scipy.stats import rankdata as mid_ranks

    (yy, yp), (_, pp) = np.cov(mid_ranks(y), mid_ranks(predicted), aweights=weights, bias=True)
    return float(yp / np.sqrt(yy * pp)) if min(np.ptp(y), np.ptp(predicted)) else 0.0


def _auc(positive: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    level = np.unique(predicted, return_inverse=True)[1]
    ones, zeros = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    pairs = ones.sum() * zeros.sum()
    return float((ones * (np.cumsum(zeros) - zeros / 2)).sum() / pairs) if pairs else np.nan
