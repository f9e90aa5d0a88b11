"""Fitting the caller's estimator to a Dataset, whatever the estimator can and cannot take."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.inputs import is_instance, is_sparse
from featsift.errors import InputError, unknown
from featsift.models.design import Design, coefficient_sizes
from featsift.models.learner import Learner, Predictions
from featsift.models.threads import native_threads
from featsift.tasks import CLASSIFICATION, REGRESSION, Task

FEWEST_CELLS_TO_SHARE = 20_000
THREADED = ("RandomForest", "ExtraTrees")
Getter = str | Callable[[Any], Any]


def fit_estimator(
    estimator: Any, data: Dataset, *, standardize: bool = False, threads: int = 1
) -> Fitted:
    """Fit a copy of the estimator. Outside `parallel.run`, ``threads`` may be every worker."""
    return Trainer(estimator, data, standardize=standardize, threads=threads).fit()


class Trainer(Learner):
    """An estimator with its training rows, encoded once, to be fitted on any of the columns."""

    def __init__(
        self, estimator: Any, data: Dataset, *, standardize: bool = False, threads: int = 1
    ) -> None:
        super().__init__(data)
        threads = threads if data.n_rows * data.n_columns >= FEWEST_CELLS_TO_SHARE else 1
        self.estimator, self.threads = prepared(estimator, data.seed, threads), threads
        self.y, self.weights = labels_of(data), data.weights
        self.options = {} if data.weights is None else {_weight_keyword(estimator): data.weights}
        tags = _tags(estimator)
        self.design, self.matrix = Design.learn(
            data,
            standardize=standardize and not (tags and tags.input_tags.positive_only),
            center=getattr(estimator, "fit_intercept", True),
            impute=data.is_sparse or not _takes_missing(estimator),
            most_codes=_most_codes(estimator),
        )

    def encode(self, other: Dataset) -> Any:
        return self.design.apply(other)

    def fit(self, columns: np.ndarray | None = None) -> Fitted:
        """Fit on these columns, given in ascending order, or on all."""
        from sklearn.base import clone

        model, design = clone(self.estimator), self.design
        options: dict[str, Any] = dict(self.options)
        places = slice(None) if columns is None else design.places(columns)
        design, matrix = design if columns is None else design.take(columns), self.matrix[:, places]
        if design.levels and is_lightgbm(model):
            options["categorical_feature"] = list(design.levels)
        elif design.levels and not design.one_hot:
            model.set_params(categorical_features=list(design.levels))
        with plain_calls(self.threads):
            model.fit(matrix, self.y, **options)
        return Fitted(model, design, places, self.train.known_target, self.threads)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted estimator, and the design that turns other rows into what it expects.

    ``places`` says where its columns are in the matrices that its Trainer encodes.
    """

    estimator: Any
    design: Design
    places: np.ndarray | slice = field(default_factory=lambda: slice(None))
    target: Task | None = None
    threads: int = 1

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
        scorer = Scorer(scoring, labels_of(other), other.weights, self.threads)
        return scorer(self.estimator, self.inputs(other))

    def importances(self, getter: Getter | None = None) -> Any:
        if getter is not None:
            return self.read_importances(getter)
        try:
            sizes = self.read_importances()
        except InputError:
            return None
        return np.abs(sizes) if np.isfinite(sizes).all() else None

    def read_importances(self, getter: Getter = "auto") -> np.ndarray:
        """For each column, the size of its coefficients or its importance in the trees.

        ``getter`` may instead name an attribute of the estimator, or be a function of it.
        """
        values, additive = _read_importances(self.estimator, getter)
        values = np.asarray(values.toarray() if is_sparse(values) else values, float)
        owner = self.design.owner
        if values.shape[-1:] != owner.shape:
            raise InputError(
                f"the estimator has importances of shape {values.shape} for {len(owner)} columns; "
                "use importance_getter='permutation'"
            )
        return np.bincount(owner, values) if additive else coefficient_sizes(values, owner)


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
        if self.options and not _accepts_weights(self.function):
            raise InputError("scoring must take sample_weight, since the rows have weights")

    def __call__(self, model: Any, X: Any) -> float:
        with plain_calls(self.threads):
            return float(self.function(model, X, self.y, **self.options))


def scoring_function(scoring: Any) -> Callable[..., float]:
    """``function(model, X, y)`` for a scorer, a scorer's name or None."""
    from sklearn.metrics import get_scorer, get_scorer_names

    if scoring is None or callable(scoring):
        return scoring or _own_score
    try:
        return get_scorer(str(scoring))
    except ValueError:
        raise unknown("scoring", scoring, get_scorer_names()) from None


def labels_of(data: Dataset) -> np.ndarray | None:
    """What an estimator is fitted to, if anything."""
    return None if data.known_target is None else data.target.labels


def task_of(estimator: Any) -> str | None:
    """The task that an estimator is made for, if it says."""
    tasks = {"classifier": CLASSIFICATION, "regressor": REGRESSION}
    return tasks.get(tags.estimator_type) if (tags := _tags(estimator)) else None


def prepared(estimator: Any, seed: int, threads: int = 1) -> Any:
    """A seeded copy that keeps to its threads and, if it is LightGBM, is quiet and repeatable."""
    from sklearn.base import clone

    if isinstance(estimator, type) or not all(hasattr(estimator, a) for a in ("fit", "get_params")):
        raise InputError(f"estimator must be a scikit-learn estimator, not {estimator!r}")
    model = clone(estimator)
    changes: dict[str, Any] = {}
    for name, value in model.get_params().items():
        option = name.rpartition("__")[2]
        if option == "random_state" and value is None:
            changes[name] = seed % 2**31
        elif option == "n_jobs" and value is not None:
            changes[name] = threads if value < 1 else min(value, threads)
    if type(model).__name__.startswith(THREADED) and getattr(model, "n_jobs", 1) is None:
        changes["n_jobs"] = threads
    model.set_params(**changes)
    if is_lightgbm(last := _last_step(model)):
        given = last.get_params()
        wanted = {"deterministic": True, "n_jobs": threads}
        wanted |= {} if "verbosity" in given else {"verbose": -1}
        wanted |= {} if "force_row_wise" in given else {"force_col_wise": True}
        last.set_params(**{key: wanted[key] for key in wanted if given.get(key) is None})
    return model


@contextmanager
def plain_calls(threads: int = 1) -> Iterator[None]:
    """Call estimators the same way on every worker: limited threads, and no metadata routing."""
    from sklearn import config_context

    with native_threads(threads), config_context(enable_metadata_routing=False):
        yield


def _own_score(model: Any, X: Any, y: Any, **options: Any) -> float:
    return model.score(X, y, **options)


def _tags(estimator: Any) -> Any:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        return None
    return estimator.__sklearn_tags__()


def is_lightgbm(estimator: Any) -> bool:
    return is_instance(estimator, "lightgbm", "LGBMModel")


def _is_pipeline(estimator: Any) -> bool:
    return is_instance(estimator, "sklearn.pipeline", "Pipeline")


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if _is_pipeline(estimator) else estimator


def _most_codes(estimator: Any) -> int | None:
    """How many levels of a category the estimator takes as codes, if it takes any."""
    if is_lightgbm(estimator):
        return 2**31 - 1
    return estimator.max_bins if type(estimator).__name__.startswith("HistGradientB") else None


def _takes_missing(estimator: Any) -> bool:
    if not _is_pipeline(estimator):
        return bool((tags := _tags(estimator)) and tags.input_tags.allow_nan)
    for _, step in estimator.steps:
        if type(step).__name__.endswith("Imputer"):
            break
        if step not in (None, "passthrough") and not _takes_missing(step):
            return False
    return True


def _accepts_weights(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in parameters)


def _weight_keyword(estimator: Any) -> str:
    if _is_pipeline(estimator):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    if not _accepts_weights(estimator.fit):
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight; "
            "use an estimator that does, or leave the weights (--weights) out"
        )
    return "sample_weight"


def _read_importances(model: Any, getter: Getter) -> tuple[Any, bool]:
    """The model's importances, and whether those of a category's levels add up."""
    if callable(getter):
        return getter(model), False
    if getter != "auto":
        try:
            return operator.attrgetter(getter)(model), False
        except AttributeError as error:
            raise InputError(f"importance_getter={getter!r}: {error}") from error
    model = _last_step(getattr(model, "best_estimator_", model))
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
