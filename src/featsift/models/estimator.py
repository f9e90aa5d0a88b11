"""The caller's estimator as a Learner, whatever the estimator can and cannot take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, unknown
from featsift.lazy import lazy
from featsift.models.design import Design, units_of, varying
from featsift.models.learner import Learner
from featsift.models.own.blueprint import Blueprint
from featsift.models.own.fitted import Fitted, plain_calls
from featsift.models.own.narrowing import NothingLeft
from featsift.models.own.nesting import (
    accepts_weights,
    cores,
    direct_weights,
    is_xgboost,
    own_score,
    prepared,
    tags_of,
)
from featsift.tasks import CLASSIFICATION, REGRESSION, Task
from featsift.tasks.survival import Survival

FEWEST_CELLS_TO_SHARE = 20_000


def fit_estimator(
    estimator: Any, data: Dataset, *, standardize: bool = False, threads: int = 1
) -> Fitted:
    """Fit a copy of the estimator. Outside `parallel.run`, ``threads`` may be every worker."""
    return Trainer(estimator, data, standardize=standardize, threads=threads).fit()


class Trainer(Learner):
    """An estimator with its training rows, encoded once, to be fitted on any of the columns.

    Its options that speak of columns follow them into every subset. A ``blueprint`` that was
    settled on the whole table knows more of that table than these rows may.
    """

    def __init__(
        self,
        estimator: Any,
        data: Dataset,
        *,
        standardize: bool = False,
        threads: int = 1,
        blueprint: Blueprint | None = None,
    ) -> None:
        super().__init__(data)
        if data.known_target is not None and data.target.kind == Survival.kind:
            require_suited(estimator, data.target)
        threads = threads if data.n_rows * data.n_columns >= FEWEST_CELLS_TO_SHARE else 1
        self.estimator, self.threads = prepared(estimator, data.seed, threads), threads
        self.blueprint = blueprint or Blueprint(self.estimator, data)
        self.design, self.matrix = self.blueprint.design(data, standardize)
        self.fields = self.blueprint.fields_for(data)
        self.y, self.weights = labels_of(data), weights_of(data)
        self.options: dict[str, Any] = {}
        self.routed = False
        if self.weights is not None:
            keyword, self.routed = direct_weights(self.estimator)
            self.options[keyword] = self.weights

    def encode(self, other: Dataset) -> Any:
        return self.design.apply(other)

    def fit(self, columns: np.ndarray | None = None) -> Fitted:
        """Fit on these columns, given in ascending order, or on all."""
        places = slice(None) if columns is None else self.design.places(columns)
        design = self.design if columns is None else self.design.take(columns)
        matrix = self.matrix[:, places] if columns is not None else self.matrix
        with plain_calls(self.threads, self.routed):
            try:
                model = self._build(columns, design, matrix)
                model.fit(matrix, self.y, **self.options)
            except NothingLeft:
                model = self.without_columns()
        return Fitted(model, design, places, self.train.known_target, self.threads, self.matrix)

    def without_columns(self) -> Any:
        """A fitted estimator that knows only the target's mean, or the shares of its classes."""
        from sklearn.dummy import DummyClassifier, DummyRegressor

        from featsift.models.own.adapter import EachTarget

        target = self.train.target
        dummy = DummyClassifier() if target.n_classes else DummyRegressor()
        y = np.zeros(len(target.values)) if target.kind == Survival.kind else target.labels
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        return (EachTarget(dummy) if target.parts else dummy).fit(self.matrix, y, **weights)

    def _build(self, columns: np.ndarray | None, design: Design, matrix: Any) -> Any:
        from featsift.models.own.adapter import Adapter, EachTarget

        data, target = self.train, self.train.known_target
        wanted = range(data.n_columns) if columns is None else columns.tolist()
        if self._has_one_class or (self.blueprint.catboost and not self._varying[wanted].any()):
            raise NothingLeft
        names = [data.names[j] for j in wanted]
        fields = [self.fields[j] for j in wanted] if self.fields else []
        model, frame = self.blueprint.build(self.estimator, design, names, fields, (matrix, self.y))
        if target is not None and target.parts and not self._takes_all_targets:
            model = EachTarget(model)
        return Adapter(model, frame, **self._recoding) if frame or self._recoding else model

    @lazy
    def _varying(self) -> np.ndarray:
        return varying(self.train)

    @lazy
    def _has_one_class(self) -> bool:
        target = self.train.known_target
        return bool(target and target.n_classes and not np.ptp(target.response))

    @lazy
    def _takes_all_targets(self) -> bool:
        tags = tags_of(self.estimator)
        joint = tags and tags.target_tags.multi_output and tags.estimator_type != "classifier"
        return bool(joint and not np.isnan(self.train.target.labels).any())

    @lazy
    def _recoding(self) -> dict[str, Any]:
        """What an Adapter must do to the target, if anything."""
        if (target := self.train.known_target) is None:
            return {}
        if task_of(self.estimator) == Survival.kind:
            return {"signed_times": True}
        if target.kind == REGRESSION:
            unit = float(units_of(target.values.astype(float)[:, np.newaxis])[0])
            return {} if unit == 1 else {"unit": unit}
        if target.classes is None or not any(map(is_xgboost, cores(self.estimator))):
            return {}
        # XGBoost takes only 0, 1, ... Other labels are numbered with the positive one last.
        seen = target.classes[np.unique(target.response)]
        return {} if set(seen.tolist()) == set(range(len(seen))) else {"classes": seen}


class Scorer:
    """A metric with the target and weights of some rows. Call it with a model and their X."""

    def __init__(self, scoring: Any, y: Any, weights: np.ndarray | None) -> None:
        self.function, self.y = scoring_function(scoring), y
        self.options = {} if weights is None else {"sample_weight": weights}
        if self.options and not accepts_weights(self.function):
            raise InputError("scoring must take sample_weight, since the rows have weights")

    def __call__(self, model: Any, X: Any) -> float:
        from featsift.models.replay import replay_several

        several = isinstance(self.y, np.ndarray) and self.y.ndim == 2 and self.y.dtype == float
        with plain_calls(1):
            if several and hasattr(self.function, "_score_func"):
                made = np.reshape(model.predict(X), self.y.shape)
                return replay_several(
                    self.function, self.y, made, self.options.get("sample_weight")
                )
            return float(self.function(model, X, self.y, **self.options))


def scoring_function(scoring: Any) -> Callable[..., float]:
    """``function(model, X, y)`` for a scorer, a scorer's name or None."""
    from sklearn.metrics import get_scorer, get_scorer_names

    if scoring is None or callable(scoring):
        return scoring or own_score
    try:
        return get_scorer(str(scoring))
    except ValueError:
        raise unknown("scoring", scoring, get_scorer_names()) from None


def labels_of(data: Dataset) -> np.ndarray | None:
    """What an estimator is fitted to, if anything."""
    return None if data.known_target is None else data.target.labels


def weights_of(data: Dataset) -> np.ndarray | None:
    """The weights that go with `labels_of`: a rate counts by its exposure."""
    exposure = None if data.known_target is None else data.target.exposure
    if exposure is None:
        return data.weights
    return exposure if data.weights is None else exposure * data.weights


def require_suited(estimator: Any, target: Task) -> None:
    """Raise if the estimator says that it is made for another kind of target."""
    suits = {
        CLASSIFICATION: target.is_labels,
        REGRESSION: target.kind not in (CLASSIFICATION, Survival.kind),
        Survival.kind: target.kind == Survival.kind,
    }
    if (made_for := task_of(estimator)) and not suits[made_for]:
        what = "censored times" if target.kind == Survival.kind else target.kind
        raise InputError(f"{type(estimator).__name__} does not suit {what}; see task")


def task_of(estimator: Any) -> str | None:
    """The task that an estimator is made for, if it says."""
    if any(is_xgboost(core) and core.objective == "survival:cox" for core in cores(estimator)):
        return Survival.kind
    tasks = {"classifier": CLASSIFICATION, "regressor": REGRESSION}
    return tasks.get(tags.estimator_type) if (tags := tags_of(estimator)) else None
