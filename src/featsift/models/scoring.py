"""Scoring predictions that were already made, by the Task's own metric or the caller's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, unknown
from featsift.models.learner import Predictions
from featsift.tasks import Scored, Task

JACKKNIFE_PARTS = 4
UP_TO_ONE = ("accuracy", "balanced_accuracy", "f1", "precision", "recall", "average_precision")


@dataclass(frozen=True)
class Metric:
    """The Task's own score, for which 1 is perfect."""

    name: str

    @property
    def ceiling(self) -> float:
        return 1.0

    def __call__(self, rows: Dataset, predictions: Predictions) -> float:
        """The score of the predictions for these rows; NaN where it is undefined on them."""
        return rows.target.score(predictions.values, rows.unit_weights).value

    def scored(self, rows: Dataset, predictions: Predictions, units: np.ndarray) -> Scored:
        """The score, and the influence of each independent part of the rows."""
        value, influence = rows.target.score(predictions.values, rows.unit_weights)
        return Scored(value, np.bincount(units, influence))

    def perfect(self, rows: Dataset) -> float:
        return 1.0


@dataclass(frozen=True)
class Replayed(Metric):
    """One of scikit-learn's scorers. Its influences are a jackknife's."""

    scorer: Any

    @property
    def ceiling(self) -> float:
        return 0.0 if self.name.startswith("neg_") else 1.0 if self.name in UP_TO_ONE else np.inf

    def __call__(self, rows: Dataset, predictions: Predictions) -> float:
        from featsift.models.replay import replay

        return replay(self.scorer, rows, predictions)

    def scored(self, rows: Dataset, predictions: Predictions, units: np.ndarray) -> Scored:
        value, parts = self(rows, predictions), min(JACKKNIFE_PARTS, int(units.max()) + 1)
        rests = [np.flatnonzero(units % parts != part) for part in range(parts) if parts > 1]
        without = np.array([self(rows.take(rest), predictions.take(rest)) for rest in rests])
        without = np.nan_to_num(without, nan=value) if rests else np.zeros(1)
        return Scored(value, (without.mean() - without) * (parts - 1) / parts)

    def perfect(self, rows: Dataset) -> float:
        return self(rows, Predictions(rows.target.indicators()))


def make_metric(scoring: Any, target: Task) -> Metric:
    """The Task's metric by default; otherwise a scikit-learn scorer, by name or as a callable."""
    if scoring is None or scoring in (target.metric, "auc" if target.n_classes else None):
        return Metric(target.metric)
    from sklearn.metrics import get_scorer, get_scorer_names

    from featsift.models.replay import with_positive

    if callable(scoring):
        name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "score")
        return Replayed(name, with_positive(scoring, target))
    if scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    scorer = get_scorer(scoring)
    for_numbers = getattr(scorer._score_func, "__module__", "").endswith("_regression")
    if for_numbers == bool(target.n_classes) or target.labels.dtype.names:
        raise InputError(f"scoring {scoring!r} does not suit {target.kind}; see task (--task)")
    return Replayed(scoring, with_positive(scorer, target))
