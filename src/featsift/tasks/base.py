"""The Task: a target, with all that depends on its kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from featsift.errors import InputError, listed
from featsift.kernels.derivatives import Derivatives
from featsift.kernels.sorting import Ranks, rank_dense
from featsift.lazy import lazy


class Response(NamedTuple):
    """One column that describes the outcome, on the rows that are used.

    With ``labels``, the values index them; they are sorted, or if ``ordered`` in their own order.
    ``typed`` gives a file's own words for False and True. Only one of several targets has NaN.
    """

    name: str
    values: np.ndarray
    labels: np.ndarray | None = None
    ordered: bool = False
    typed: tuple[str, str] | None = None

    def numbers(self, role: str) -> np.ndarray:
        """The values, for a role that text cannot fill."""
        if self.labels is not None:
            raise InputError(f"{self.name!r} is not numeric, so it cannot be {role}")
        return np.ascontiguousarray(self.values, np.float64)

    def amounts(self, role: str) -> np.ndarray:
        """The values, for a role that nothing negative can fill either."""
        numbers = self.numbers(role)
        if negative := np.count_nonzero(numbers < 0):
            raise InputError(
                f"{self.name!r} is negative in {negative:,} of {len(numbers):,} rows, down to "
                f"{numbers.min():g}, so it cannot be {role}; correct or remove those rows"
            )
        return numbers


class Scored(NamedTuple):
    """A score, NaN where it is undefined, and each row's influence on it.

    Influences sum to 0, and the score's variance is the sum of their squares over independent
    units of rows. So the difference of two scores of the same rows has a paired interval.
    """

    value: float
    influence: np.ndarray


KINDS: dict[str, type[Task]] = {}
"""Every kind of target by name. A subclass of `Task` that sets ``kind`` enters by itself."""


@dataclass(frozen=True)
class Task(ABC):
    """What is to be predicted, on some rows.

    A model adds up *raw* scores, rows x `outputs`, and `predictions` turns those into what is
    scored. Raw scores have no units, so that a penalty means the same for every target.

    ``values`` holds a number for each row: the target's own, or 0, 1, ... for classes named by
    text, in which case ``numeric`` is false. Only classification has ``classes``, which ``codes``
    indexes. ``inferred`` says that the caller did not name the kind, and ``assumed`` tells the
    caller what was inferred and how to say otherwise, a sentence each. ``grades`` names the values
    0, 1, ... of a target that came as ordered levels.
    """

    name: str
    values: np.ndarray
    numeric: bool = True
    codes: np.ndarray | None = None
    classes: np.ndarray | None = None
    inferred: bool = True
    assumed: tuple[str, ...] = ()
    grades: tuple[str, ...] = field(default=(), kw_only=True)

    kind: ClassVar[str]
    """The name that ``task=`` takes."""
    metric: ClassVar[str]
    """The name of what `score` gives."""
    marginal: ClassVar[str] = "trend"
    """The registered score that tests one column for a monotone link."""
    compared: ClassVar[tuple[str, ...]] = ("trend", "score_test")
    """The registered scores that a selection shows side by side."""
    by_row: ClassVar[tuple[str, ...]] = ("values",)
    """The fields that have an entry for each row."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @classmethod
    def named(cls, target: Response) -> Self:
        """The Task that ``task=kind`` makes of one column, for a kind that needs no other."""
        return cls(target.name, target.numbers(f"a target of task {cls.kind!r}"), inferred=False)

    @property
    def outputs(self) -> int:
        return 1

    @property
    def n_classes(self) -> int:
        """The number of classes, and 0 for any other kind."""
        return 0 if self.classes is None else len(self.classes)

    @property
    def is_labels(self) -> bool:
        """Whether a classifier can predict it: classes, or several targets that are all yes/no."""
        return all(part.n_classes for part in [part for _, part in self.parts] or [self])

    @property
    def class_names(self) -> list[str]:
        """The classes as the caller wrote them."""
        return []

    @property
    def positive(self) -> str | None:
        """The name of the class that counts as yes, where there are two."""
        return self.class_names[1] if self.n_classes == 2 else None

    @property
    def strata(self) -> np.ndarray | None:
        """Small whole numbers whose shares folds and samples keep, if there are any."""
        return None

    @property
    def labels(self) -> np.ndarray:
        """The values as the caller had them, which is what an estimator is fitted to."""
        return self.values

    @property
    def exposure(self) -> np.ndarray | None:
        """What `labels` are rates of, if they are. It multiplies an estimator's weights."""
        return None

    @property
    def parts(self) -> list[tuple[np.ndarray, Task]]:
        """Each of several targets, after the rows on which it is known."""
        return []

    @property
    @abstractmethod
    def aspects(self) -> list[tuple[np.ndarray | None, Task]]:
        """The plain numbers and classes that make up the target, each after its rows if not all.

        A column that gives one of them away is a leak.
        """

    @property
    def names(self) -> list[str]:
        """The names of several targets."""
        return [part.name for _, part in self.parts]

    @property
    def times(self) -> list[float]:
        """The times at which `summary` gives the share surviving."""
        return []

    @property
    def response(self) -> np.ndarray:
        """Class codes for classification, and otherwise the numbers."""
        return self.values

    @lazy
    def ranks(self) -> Ranks:
        return rank_dense(self.values[np.newaxis])

    @lazy
    def levels(self) -> np.ndarray:
        """For each row, the number of its value among the distinct ones, ascending."""
        levels = np.empty(len(self.values), np.int32)
        levels[self.ranks.order] = self.ranks.level
        return levels

    def indicators(self) -> np.ndarray:
        """Rows x outputs: what a perfect model would predict."""
        return self.response.astype(float)[:, np.newaxis]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in self.by_row})

    def like(self, first: Task) -> Task:
        """This target of another table, read as the ``first`` was: with its classes or loss."""
        return replace(self, values=self.numbered_like(first))

    def numbered_like(self, first: Task) -> np.ndarray:
        """The values. Another table may lack some of the grades, or hold them as plain numbers."""
        if not (self.grades or first.grades):
            return self.values
        used, codes = np.unique(self.values, return_inverse=True)
        names = [self.grades[int(k)] if self.grades else as_written(k) for k in used.tolist()]
        return self._places(names, first.grades)[codes].astype(float)

    def _places(self, names: list[str], known: Sequence[str]) -> np.ndarray:
        """Where the test table's classes or grades stand among those of the first table."""
        if new := [name for name in names if name not in known]:
            raise InputError(
                f"{self.name!r} has classes in the test table that the first lacks: {listed(new)}"
            )
        return np.array([known.index(name) for name in names], np.int32)

    @property
    @abstractmethod
    def derivatives(self) -> Derivatives:
        """The compiled derivatives of the training loss, which read `facts`."""

    @property
    @abstractmethod
    def facts(self) -> np.ndarray:
        """Fields x rows, C-ordered: all that `derivatives` needs to know of these rows."""

    @abstractmethod
    def baseline(self, weights: np.ndarray) -> np.ndarray:
        """The raw score of each output in the model with no columns."""

    @abstractmethod
    def predictions(self, raw: np.ndarray) -> np.ndarray:
        """The predictions for any rows, from the raw scores of a model trained on these."""

    @abstractmethod
    def losses(self, predictions: np.ndarray) -> np.ndarray:
        """Each row's loss, from 0 up, before weighting."""

    @abstractmethod
    def score(self, predictions: np.ndarray, weights: np.ndarray) -> Scored:
        """The default metric, for which higher is better."""

    @abstractmethod
    def summary(self, rows: np.ndarray, weights: np.ndarray) -> list[float]:
        """The target on some of the rows, as `Profile.summary` holds it."""

    def by_target(self, predictions: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """The own score of each of several targets."""
        return {}

    def gradients(self, raw: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weighted residual and curvature at these raw scores, rows x outputs."""
        residual, curvature = self.derivatives(self.facts, raw.T, weights)
        return residual.T, curvature.T

    def null_gradients(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`gradients` for the model with no columns."""
        return self.gradients(np.tile(self.baseline(weights), (len(weights), 1)), weights)

    def null_losses(self, weights: np.ndarray) -> np.ndarray:
        """`losses` for the model with no columns."""
        return self.losses(self.predictions(np.tile(self.baseline(weights), (len(weights), 1))))


def share_explained(losses: np.ndarray, null_losses: np.ndarray, weights: np.ndarray) -> Scored:
    """One less the ratio of the predictions' loss to that of the best constant."""
    left, whole = weights * losses, weights * null_losses
    if not whole.sum() > 1e-20 * weights.sum():
        return Scored(np.nan, np.zeros(len(weights)))
    ratio = left.sum() / whole.sum()
    return Scored(float(1 - ratio), (ratio * whole - left) / whole.sum())


def as_written(label: object) -> str:
    """A label as text: 3.0 is "3"."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
