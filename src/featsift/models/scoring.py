"""Scoring predictions that were already made, by the Task's own metric or the caller's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.estimator import scoring_function, weights_of
from featsift.models.learner import Predictions
from featsift.tasks import Scored, Task

JACKKNIFE_PARTS = 4
# Of scikit-learn's named scorers, the rest stop at 1 or, if they are negated losses, at 0.
UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")


@dataclass(frozen=True)
class Metric:
    """The Task's own score, for which 1 is perfect."""

    name: str
    ceiling: float = 1.0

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

    scorer: Any = None

    def __call__(self, rows: Dataset, predictions: Predictions) -> float:
        from featsift.models.replay import replay

        return replay(self.scorer, rows.target, predictions, weights_of(rows))

    def scored(self, rows: Dataset, predictions: Predictions, units: np.ndarray) -> Scored:
        value, parts = self(rows, predictions), min(JACKKNIFE_PARTS, int(units.max()) + 1)
        rests = [np.flatnonzero(units % parts != part) for part in range(parts) if parts > 1]
        without = np.array([self(rows.take(rest), predictions.take(rest)) for rest in rests])
        without = np.nan_to_num(without, nan=value) if rests else np.zeros(1)
        return Scored(value, (without.mean() - without) * (parts - 1) / parts)

    def perfect(self, rows: Dataset) -> float:
        """NaN if the scorer refuses the truth as a prediction, as a deviance does a rate of 0."""
        try:
            return self(rows, Predictions(rows.target.indicators()))
        except InputError:
            return np.nan


def make_metric(scoring: Any, target: Task) -> Metric:
    """The Task's metric by default; otherwise a scikit-learn scorer, by name or as a callable."""
    if scoring is None or scoring in (target.metric, "auc" if target.n_classes else None):
        return Metric(target.metric)
    from featsift.models.replay import is_for_numbers, with_positive

    scorer = with_positive(scoring_function(scoring), target)
    if callable(scoring):
        name = getattr(getattr(scoring, "_score_func", scoring), "__name__", "score")
        return Replayed(name, np.inf, scorer)
    suits = not target.n_classes if is_for_numbers(scorer) else target.is_labels
    if not suits or target.labels.dtype.names:
        raise InputError(f"scoring {scoring!r} does not suit {target.kind}; see task (--task)")
    ceiling = 0.0 if scoring.startswith("neg_") else np.inf if scoring in UNBOUNDED else 1.0
    return Replayed(scoring, ceiling, scorer)
