"""The held-out score of each column alone."""

from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.kernels.alone import fit_and_score
from featsift.models.catalogue import make_model
from featsift.models.crossfit import CrossFit
from featsift.models.learner import Model, Predictions
from featsift.models.scoring import Metric, make_metric
from featsift.scores.registry import MODELLED, Statistic, method

MOST_TASKS = 64


@method(
    **MODELLED,
    family="wrapper",
    bins=True,
    inflated=True,
    fewest_rows=5,
    cost="folds · n",
    reference="Guyon and Elisseeff 2003",
)
def single_feature_model(
    data: Dataset, *, estimator: Any = None, cv: Any = None, scoring: Any = None
) -> Statistic:
    """The cross-validated score of the column alone, on a shrunken tree or any ``estimator``."""
    folds, metric = data.resampler.folds(cv), make_metric(scoring, data.target)
    spans = np.array_split(np.arange(data.n_columns), min(data.n_columns, MOST_TASKS))
    if estimator is None and not data.target.parts:
        data.keep_bins(data.bins)
        job: tuple[Any, ...] = _in_tree, spans, data, folds, metric
    else:
        model = make_model("boosting" if estimator is None else estimator, data)
        job = _in_model, spans, data, folds, metric, model
    by_fold = np.ma.masked_invalid(np.vstack(parallel.run(*job, label="Scoring columns")))
    errors = by_fold.std(axis=1, ddof=1) / np.sqrt(by_fold.count(axis=1))
    return Statistic(by_fold.mean(axis=1).filled(np.nan), errors=errors.filled(np.nan))


def _in_model(
    columns: np.ndarray, data: Dataset, folds: list[Fold], metric: Metric, model: Model
) -> np.ndarray:
    crossfit = CrossFit(model, data, folds, metric, columns)
    return np.array(
        [crossfit.values(each) for each in crossfit.predictions(list(columns[:, None]))]
    )


def _in_tree(columns: np.ndarray, data: Dataset, folds: list[Fold], metric: Metric) -> np.ndarray:
    """Columns x folds. The kernel has the default scores of numbers and classes at hand."""
    target, bins = data.target, data.bins.take(None, columns)
    weights = data.unit_weights * (1 if target.exposure is None else target.exposure)
    weights, truth = weights / weights.mean(), target.indicators().T
    unit = np.abs(truth).max() or 1.0
    centre = 0.0 if target.n_classes else (truth / unit).mean()
    outputs = np.ascontiguousarray(truth / unit - centre)
    predicted = np.empty((len(outputs), len(columns), bins.counts.max()))
    scores = np.empty((len(columns), len(folds)))
    for k, (train, test) in enumerate(folds):
        parallel.checkpoint()
        given = bins.codes, bins.category, train, test
        each = [
            fit_and_score(*given, y, weights, target.n_classes > 0, table)
            for y, table in zip(outputs, predicted, strict=True)
        ]
        if metric in (Metric("r2"), Metric("roc_auc")):
            scores[:, k] = np.ma.masked_invalid(each).mean(axis=0).filled(np.nan)
            continue
        held_out = data.take(test)
        for j, codes in enumerate(bins.codes[:, test]):
            values = (predicted[:, j, codes].T + centre) * unit
            if target.n_classes:
                values = values.clip(1e-6, 1 - 1e-6)
                values /= values.sum(axis=1, keepdims=True) if len(outputs) > 1 else 1
            scores[j, k] = metric(held_out, Predictions(values))
    return scores
