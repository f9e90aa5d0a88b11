"""The Learner: the one way in which featsift fits a model and asks it for predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from featsift.data.dataset import Dataset


class Predictions(NamedTuple):
    """``values`` is rows x outputs, as `Task.predictions` gives them.

    A model with rules of its own adds what a scorer would have asked it for: the ``labels`` from
    its ``predict``, and the ``margins`` from its ``decision_function``.
    """

    values: np.ndarray
    labels: np.ndarray | None = None
    margins: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions._make(None if part is None else part[rows] for part in self)


class Fitted(Protocol):
    """A model that was fitted to some columns."""

    def predict(self, encoded: Any) -> Predictions:
        """The predictions for the rows that its Learner encoded."""

    def importances(self) -> np.ndarray | None:
        """How much it relies on each of its columns, from 0 up, if it can tell."""


class Learner(ABC):
    """A model with its training rows, prepared once, to be fitted on any of the columns.

    Fits may run at the same time on several threads, so none may write to the Learner.
    """

    restrained: ClassVar[bool] = False
    """Whether fits are quick, and so regularised that `training_loss` can compare columns."""
    flattery = 0.0
    """The share of that loss which a useless column takes off, for each bit of its entropy."""

    def __init__(self, train: Dataset) -> None:
        self.train = train

    @abstractmethod
    def encode(self, other: Dataset) -> Any:
        """Other rows of the same table and columns, in the form that every fit can predict."""

    @abstractmethod
    def fit(self, columns: np.ndarray) -> Fitted:
        """Fit on one or more columns, given by ascending position."""

    def training_loss(self, fitted: Any) -> float:
        """One of its fits' mean loss on the training rows."""
        return mean_loss(self.train, fitted.predict(self.encode(self.train)).values)


def mean_loss(rows: Dataset, predictions: np.ndarray) -> float:
    losses = rows.target.losses(predictions)
    return float(
        losses.mean() if rows.weights is None else losses @ rows.unit_weights / len(losses)
    )


Model = Callable[[Dataset], Learner]
"""What ``model=`` stands for: a way to make a Learner from training rows. It pickles."""
