"""The caller's estimator as a Learner, whatever the estimator can and cannot take."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.inputs import is_sparse
from featsift.errors import InputError, unknown
from featsift.lazy import lazy
from featsift.models.design import Design, coefficient_sizes, spreads_of, units_of, varying
from featsift.models.learner import Learner, Predictions
from featsift.models.own.blueprint import Blueprint
from featsift.models.own.narrowing import NothingLeft
from featsift.models.own.nesting import (
    accepts_weights,
    cores,
    direct_weights,
    is_lightgbm,
    is_xgboost,
    own_score,
    prepared,
    tags_of,
)
from featsift.models.own.tracing import Core, fitted_cores
from featsift.models.threads import native_threads
from featsift.tasks import CLASSIFICATION, REGRESSION, Task

FEWEST_CELLS_TO_SHARE = 20_000
Getter = str | Callable[[Any], Any]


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
        matrix, model = self.matrix if columns is None else self.matrix[:, places], None
        with plain_calls(self.threads, self.routed):
            with suppress(NothingLeft):
                model = self._build(columns, design, matrix).fit(matrix, self.y, **self.options)
            if model is None:
                model = self.without_columns()
        return Fitted(model, design, places, self.train.known_target, self.threads, self.matrix)

    def without_columns(self) -> Any:
        """A fitted estimator that knows only the target's mean, or the shares of its classes."""
        from sklearn.dummy import DummyClassifier, DummyRegressor

        from featsift.models.own.adapter import EachTarget

        target = self.train.target
        dummy = DummyClassifier() if target.n_classes else DummyRegressor()
        y = np.zeros(len(target.values)) if target.kind == "survival" else target.labels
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
        if frame is None and self._coded_classes is None and self._unit == 1:
            return model
        return Adapter(model, frame, self._coded_classes, self._unit)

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
    def _coded_classes(self) -> np.ndarray | None:
        """XGBoost takes only 0, 1, ... Other labels are numbered with the positive one last."""
        target = self.train.known_target
        if (
            target is None
            or target.classes is None
            or not any(map(is_xgboost, cores(self.estimator)))
        ):
            return None
        seen = target.classes[np.unique(target.response)]
        return None if set(seen.tolist()) == set(range(len(seen))) else seen

    @lazy
    def _unit(self) -> Any:
        """What a target in extreme units is divided by."""
        target = self.train.known_target
        if target is None or target.kind != REGRESSION:
            return 1.0
        return float(units_of(target.values.astype(float)[:, np.newaxis])[0])


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted estimator, and the design that turns other rows into what it expects.

    ``places`` says where its columns are in the matrices that its Trainer encodes, such as that
    of the ``training`` rows.
    """

    estimator: Any
    design: Design
    places: np.ndarray | slice = field(default_factory=lambda: slice(None))
    target: Task | None = None
    threads: int = 1
    training: Any = None

    def predict(self, encoded: Any) -> Predictions:
        """Margins, like values, are rows x outputs: of two classes, for the positive one."""
        assert self.target is not None
        model, X, classes = self.estimator, encoded[:, self.places], self.target.classes
        with plain_calls(self.threads):
            answers = np.asarray(model.predict(X))
            if classes is None:
                return Predictions(answers.astype(float).reshape(X.shape[0], -1))
            return _class_predictions(model, X, answers.ravel(), classes)

    def inputs(self, other: Dataset) -> Any:
        """The X to predict or score with, for a Dataset of the same columns."""
        return self.design.apply(other)

    def score(self, other: Dataset, scoring: Any = None) -> float:
        """The weighted score on other rows, by a scorer, its name, or the estimator's own."""
        scorer = Scorer(scoring, labels_of(other), weights_of(other), self.threads)
        return scorer(self.estimator, self.inputs(other))

    @property
    def width(self) -> int:
        """The number of the table's columns that it was fitted to."""
        return int(self.design.owner[-1]) + 1

    @property
    def own(self) -> Any:
        """The copy of the caller's estimator, where ``estimator`` is an adapter around it."""
        from featsift.models.own.adapter import Adapter

        return self.estimator.model if isinstance(self.estimator, Adapter) else self.estimator

    def own_inputs(self, matrix: Any) -> Any:
        """What `own` takes for a matrix of the design."""
        return matrix if self.own is self.estimator else self.estimator.inputs(matrix)

    def importances(self, getter: Getter | None = None) -> Any:
        """Coefficients count by the spread of what they multiply, so that units decide nothing."""
        if getter is not None:
            return self.read_importances(getter)
        try:
            sizes = _pooled([self._without_units(core) for core in fitted_cores(self.own)])
        except InputError:
            return None
        return np.abs(sizes) if np.isfinite(sizes).all() else None

    def read_importances(self, getter: Getter = "auto") -> np.ndarray:
        """For each column, the size of its coefficients or its importance in the trees.

        ``getter`` may instead name an attribute of the estimator, or be a function of it.
        """
        found = fitted_cores(self.own)
        if getter != "auto":
            return self._by_column(_get(self.own, getter), False, found[0])
        return _pooled([self._by_column(*_own_importances(core.model), core) for core in found])

    def _without_units(self, core: Core) -> np.ndarray:
        values, additive = _own_importances(core.model)
        if not additive:
            X = core.inputs(self.own_inputs(self.training[:, self.places]))
            values = (values.toarray() if is_sparse(values) else values) * spreads_of(X)
        return self._by_column(values, additive, core)

    def owners(self, core: Core) -> np.ndarray:
        """The column behind each input of one of the models inside."""
        return self.design.owner[core.origins(len(self.design.owner))]

    def _by_column(self, values: Any, additive: bool, core: Core) -> np.ndarray:
        sizes = np.zeros(self.width)
        if type(core.model).__name__.startswith("Dummy"):
            return sizes
        values, owner = (
            np.asarray(values.toarray() if is_sparse(values) else values, float),
            self.owners(core),
        )
        if values.shape[-1:] != owner.shape:
            raise InputError(
                f"the estimator has importances of shape {values.shape} for {len(owner)} columns; "
                "use importance_getter='permutation'"
            )
        if additive:
            return np.bincount(owner, values, len(sizes))
        order = np.argsort(owner, kind="stable")
        sizes[np.unique(owner)] = coefficient_sizes(values[..., order], owner[order])
        return sizes


def _pooled(each: list[np.ndarray]) -> np.ndarray:
    """The importances of one model, or the mean of several models' shares."""
    return each[0] if len(each) == 1 else np.mean([s / (s.sum() or 1) for s in each], axis=0)


def _class_predictions(model: Any, X: Any, labels: np.ndarray, classes: np.ndarray) -> Predictions:
    """A classifier's answers, in the order of ``classes``, of which it may have seen only some."""
    from scipy.special import softmax

    codes = {label: code for code, label in enumerate(classes.tolist())}
    seen = [codes[label] for label in np.asarray(model.classes_).tolist()]
    shown = slice(1 if len(classes) == 2 else 0, None)
    shares, margins = np.zeros((len(labels), len(classes))), None
    if hasattr(model, "decision_function"):
        own = np.asarray(model.decision_function(X), float).reshape(len(labels), -1)
        own = np.hstack([-own, own]) if own.shape[1] == 1 else own
        if own.shape[1] == len(seen):  # and not one for each pair of classes
            margins = np.full(shares.shape, own.min() - 1)
            margins[:, seen] = own
    if hasattr(model, "predict_proba"):
        shares[:, seen] = model.predict_proba(X)
    elif margins is not None:
        shares[:, seen] = softmax(margins[:, seen] / (2 if len(seen) == 2 else 1), axis=1)
    else:
        shares[:, seen] = labels[:, np.newaxis] == model.classes_
    return Predictions(shares[:, shown], labels, None if margins is None else margins[:, shown])


class Scorer:
    """A metric with the target and weights of some rows. Call it with a model and their X."""

    def __init__(self, scoring: Any, y: Any, weights: np.ndarray | None, threads: int = 1) -> None:
        self.function, self.y, self.threads = scoring_function(scoring), y, threads
        self.options = {} if weights is None else {"sample_weight": weights}
        if self.options and not accepts_weights(self.function):
            raise InputError("scoring must take sample_weight, since the rows have weights")

    def __call__(self, model: Any, X: Any) -> float:
        with plain_calls(self.threads):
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


def task_of(estimator: Any) -> str | None:
    """The task that an estimator is made for, if it says."""
    tasks = {"classifier": CLASSIFICATION, "regressor": REGRESSION}
    return tasks.get(tags.estimator_type) if (tags := tags_of(estimator)) else None


@contextmanager
def plain_calls(threads: int = 1, routed: bool = False) -> Iterator[None]:
    """Call estimators the same way on every worker, whatever scikit-learn's settings there are."""
    from sklearn import config_context

    with native_threads(threads), config_context(enable_metadata_routing=routed):
        yield


def _get(model: Any, getter: Getter) -> Any:
    if callable(getter):
        return getter(model)
    try:
        return operator.attrgetter(getter)(model)
    except AttributeError as error:
        raise InputError(f"importance_getter={getter!r}: {error}") from error


def _own_importances(model: Any) -> tuple[Any, bool]:
    """The model's importances, and whether those of a category's levels add up."""
    if type(model).__name__.startswith("Dummy"):
        return None, True
    if is_lightgbm(model):
        return model.booster_.feature_importance("gain"), True
    if hasattr(model, "coef_"):
        return model.coef_, False
    if (importances := getattr(model, "feature_importances_", None)) is not None:
        return importances, True
    raise InputError(
        f"{type(model).__name__} has neither coef_ nor feature_importances_; use an estimator "
        "that has, or importance_getter='permutation' in RFE and RFECV"
    )
