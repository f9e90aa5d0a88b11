"""The caller's estimator once it is fitted: its answers, and what it relies on."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.errors import InputError
from featsift.models.design import Design, dense, spreads_of
from featsift.models.learner import Predictions
from featsift.models.own.nesting import is_lightgbm
from featsift.models.own.tracing import Core, fitted_cores
from featsift.models.threads import native_threads
from featsift.tasks import Task

Getter = str | Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted estimator, and the design that turns other rows into what it expects.

    ``places`` says where its columns are in the matrices that its Trainer encodes, such as that
    of the ``training`` rows.
    """

    estimator: Any
    design: Design
    places: np.ndarray | slice
    target: Task | None
    threads: int
    training: Any

    def predict(self, encoded: Any) -> Predictions:
        """Margins, like values, are rows x outputs: of two classes, for the positive one."""
        assert self.target is not None
        X, classes = encoded[:, self.places], self.target.classes
        with plain_calls(self.threads):
            answers = np.asarray(self.estimator.predict(X))
            if classes is None:
                return Predictions(answers.astype(float).reshape(X.shape[0], -1))
            return self._class_predictions(X, answers.ravel(), classes)

    def _class_predictions(self, X: Any, labels: np.ndarray, classes: np.ndarray) -> Predictions:
        """The answers in the order of ``classes``, of which it may have seen only some."""
        from scipy.special import softmax

        model = self.estimator
        codes = {label: code for code, label in enumerate(classes.tolist())}
        seen = [codes[label] for label in np.asarray(model.classes_).tolist()]
        shown = slice(1 if len(classes) == 2 else 0, None)
        shares, margins = np.zeros((len(labels), len(classes))), None
        if hasattr(model, "decision_function"):
            own = np.asarray(model.decision_function(X), float).reshape(len(labels), -1)
            own = np.hstack([-own, own]) if own.shape[1] == 1 else own
            # Margins may be for each pair of classes, and three classes make three pairs.
            shapes = [vars(c.model).get("decision_function_shape") for c in fitted_cores(self.own)]
            if own.shape[1] == len(seen) and not (len(seen) == 3 and "ovo" in shapes):
                margins = np.full(shares.shape, own.min() - 1)
                margins[:, seen] = own
        if hasattr(model, "predict_proba"):
            shares[:, seen] = model.predict_proba(X)
        elif margins is not None:
            shares[:, seen] = softmax(margins[:, seen] / (2 if len(seen) == 2 else 1), axis=1)
        else:
            shares[:, seen] = labels[:, np.newaxis] == model.classes_
        return Predictions(shares[:, shown], labels, None if margins is None else margins[:, shown])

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

    def importances(self) -> np.ndarray | None:
        """Coefficients count by the spread of what they multiply, so that units decide nothing."""
        try:
            sizes = self.read_importances(by_spread=True)
        except InputError:
            return None
        return np.abs(sizes) if np.isfinite(sizes).all() else None

    def read_importances(self, getter: Getter = "auto", by_spread: bool = False) -> np.ndarray:
        """For each column, the size of its coefficients or its importance in the trees.

        ``getter`` may instead name an attribute of the estimator, or be a function of it.
        """
        found = fitted_cores(self.own)
        if getter != "auto" and found:
            return self._by_column(_get(self.own, getter), np.hypot, found[0])
        each = [self._by_column(*_own_importances(core.model), core, by_spread) for core in found]
        if len(each) == 1:
            return each[0]
        # Several models count alike, each by its shares.
        return sum((own / (own.sum() or 1) / len(each) for own in each), np.zeros(self.width))

    def owners(self, core: Core) -> np.ndarray:
        """The column behind each input of one of the models inside."""
        return self.design.owner[core.origins(len(self.design.owner))]

    def _by_column(
        self, values: Any, combine: np.ufunc, core: Core, by_spread: bool = False
    ) -> np.ndarray:
        values = np.asarray(dense(values), float)
        sizes, owner = np.zeros(self.width), self.owners(core)
        if values.shape[-1:] != owner.shape:
            raise InputError(
                f"the estimator has importances of shape {values.shape} for {len(owner)} columns; "
                "use importance_getter='permutation'"
            )
        if by_spread and combine is np.hypot:
            X = core.inputs(self.own_inputs(self.training[:, self.places]))
            values = values * spreads_of(X)
        combine.at(sizes, owner, combine.reduce(np.atleast_2d(values)))
        return sizes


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


def _own_importances(model: Any) -> tuple[Any, np.ufunc]:
    """The model's importances, and how those of a category's levels make one."""
    if is_lightgbm(model):
        return model.booster_.feature_importance("gain"), np.add
    if hasattr(model, "coef_"):
        return model.coef_, np.hypot
    if (importances := getattr(model, "feature_importances_", None)) is not None:
        return importances, np.add
    raise InputError(
        f"{type(model).__name__} has neither coef_ nor feature_importances_; use an estimator "
        "that has, or importance_getter='permutation' in RFE and RFECV"
    )
