"""What every selector shares: intake, the mask, and a `transform` that only picks columns."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.frequencies import written_out
from featsift.data.inputs import is_sparse
from featsift.data.intake import dataset_of
from featsift.data.picking import as_pandas, column_names, opened, pick_names, pick_positions
from featsift.data.queries import computed
from featsift.errors import InputError
from featsift.models.estimator import task_of
from featsift.search.choice import Choice
from featsift.tasks import CLASSIFICATION


def by_input_column(data: Dataset, values: Any, fill: Any = np.nan) -> np.ndarray:
    """Line up the last axis of ``values`` with the caller's columns instead of the Dataset's.

    A column that is no feature, such as a target given by name, gets ``fill``.
    """
    values = np.asarray(values)
    dtype = object if values.dtype.kind in "OU" else np.result_type(values, fill)
    spread = np.full((*values.shape[:-1], len(data.source.kinds)), fill, dtype)
    spread[..., data.columns] = values
    return spread


@dataclass(eq=False, repr=False, kw_only=True)
class Selector(SelectorMixin, BaseEstimator):
    """The base of the selectors. A subclass adds its parameters as fields, and writes `_choose`.

    These parameters are acted on here, and so are ``positive``, ``adjust`` and ``memory_limit``
    where a subclass has them. Without a ``task``, that of ``estimator`` is taken.
    """

    task: str | None = None
    categorical: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    progress: bool | None = None

    # Ignoring any of these would give a wrong selection, so they are requested from the start.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ("sample_weight", "repeats", "groups", "time", "event", "exposure"), True
    )

    _weights_as_given = False
    _resamples = False

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        repeats: Any = None,
        groups: Any = None,
        time: Any = None,
        event: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : array, sparse matrix, table or path
        y, sample_weight, repeats, groups, time, event, exposure : str or array-like, optional
            Each is a column of ``X`` by name, which is then never selected, or a value for each
            row. Rows of a group stay together in every split, and splits run forward in time.

        Returns
        -------
        self
        """
        for stale in ("support_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        estimator_task = task_of(getattr(self, "estimator", getattr(self, "model", None)))
        if task_of(self):
            y = _as_predictors_take(y, self.task or estimator_task)
        with parallel.session(self.n_jobs, self.progress):
            data = dataset_of(
                vars(self) | locals(),
                estimator_task=estimator_task,
                unread=getattr(self, "drop", None),
                weights_as_given=self._weights_as_given,
            )
            self.n_features_in_ = len(data.source.kinds)
            self._labels = data.source.given_names
            labels = X.columns if hasattr(X, "iloc") else ()
            if data.source.given_names and all(isinstance(label, str) for label in labels):
                self.feature_names_in_ = np.array(data.source.names, object)
            rows = written_out(data, getattr(self, "cv", None)) if self._resamples else data
            self._adopt(data, self._choose(rows))
        return self

    @abstractmethod
    def _choose(self, data: Dataset) -> Choice:
        """Set the subclass's own fitted attributes, and return a Choice that has a size."""

    def _adopt(self, data: Dataset, choice: Choice) -> None:
        """Make this choice the selection."""
        assert choice.size is not None
        chosen = np.isin(np.arange(data.n_columns), choice.best(choice.size))
        self.support_, self.n_features_ = by_input_column(data, chosen, False), int(chosen.sum())

    def transform(self, X: Any) -> Any:
        """Keep the selected columns, in the order that they had in `fit`.

        Parameters
        ----------
        X : array, sparse matrix, table or path
            Columns are found by name if they had names in `fit`, and otherwise by position.

        Returns
        -------
        The same kind of table, with its values and types untouched.
        """
        picked = self._pick(X)
        own = getattr(self, "_sklearn_output_config", {})
        wanted = own.get("transform", get_config()["transform_output"])
        picked = picked if wanted == "default" else computed(picked)
        return as_pandas(picked) if wanted == "pandas" else picked

    def _pick(self, X: Any) -> Any:
        """`transform`, whatever `set_output` says."""
        chosen = self.get_support(indices=True)
        X = opened(X)
        names, labels = column_names(X), self._labels
        if labels and names and _are_positions(labels):  # unless the new table has them too
            labels = labels if set(names) <= set(labels) else None
        if names is None or labels is None:
            if (width := _width(X) if names is None else len(names)) != self.n_features_in_:
                raise InputError(
                    f"X has {width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            return pick_positions(X, chosen)
        return pick_names(X, [labels[j] for j in chosen], labels)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The selected columns' names. Labels that were not text, such as years, are made so."""
        chosen = self.get_support()
        if input_features is None and self._labels and not _are_positions(self._labels):
            return np.array(self._labels, object)[chosen]
        return super().get_feature_names_out(input_features)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _needs_target(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        estimator: Any = getattr(self, "estimator", None)
        tagged = hasattr(estimator, "__sklearn_tags__")
        tags.input_tags.sparse = not tagged or get_tags(estimator).input_tags.sparse
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = self._needs_target()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class AdjustableSelector(Selector):
    """A selector whose method can hold covariates fixed, and tells two classes apart."""

    adjust: Any = None
    positive: Any = None


def _are_positions(labels: list[str]) -> bool:
    """Whether these are the labels 0, 1, ... that pandas makes up."""
    return all(label == str(j) for j, label in enumerate(labels))


def _as_predictors_take(y: Any, task: str | None) -> Any:
    """scikit-learn's rules for the target of an estimator that also predicts."""
    if not isinstance(y, np.ndarray):
        return y
    if task == CLASSIFICATION and y.dtype.kind == "f" and (y[np.isfinite(y)] % 1).any():
        raise InputError("y is continuous, but the estimator is a classifier; pass a regressor")
    return column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y


def _width(array: Any) -> int:
    shape = array.shape if is_sparse(array) else np.asarray(array).shape
    if len(shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {shape}. "
            "Reshape your data: X.reshape(1, -1) makes one row"
        )
    return int(shape[1])
