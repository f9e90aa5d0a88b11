"""``model="scorecard"``: logistic regression on weights of evidence from the training rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.data.scanning import pieces
from featsift.data.sources import ArraySource
from featsift.models.learner import Learner, Predictions, mean_loss
from featsift.models.linear.learner import Linear, LinearFit
from featsift.models.steps import STEPS, Steps, learn_steps

LEAST_SHARE = 0.01
EVENTS_EACH = 20


def class_counts(block: Block, bins: int = STEPS) -> tuple[list[Steps], np.ndarray]:
    """Each column's steps, and the classes' weights in them: columns x most steps x classes."""
    data, classes = block.data, block.data.target.n_classes
    steps, placed = learn_steps(block, bins, LEAST_SHARE * data.total_weight)
    cells, size = placed.astype(np.intp) * classes + data.target.response, max(map(len, steps))
    counts = np.array([np.bincount(own, data.weights, size * classes) for own in cells], float)
    return steps, counts.reshape(-1, size, classes)


class Scorecard(Learner):
    """Each column becomes the log odds of its step, less those of all rows.

    A number has from 3 to 10 steps, with about 20 rows of the rarer class for each. A step's rate
    is drawn toward the whole table's, as far as chance could explain how the column's steps differ.
    An empty step has no evidence either way.
    """

    restrained = True

    def __init__(self, train: Dataset) -> None:
        super().__init__(train)
        rarer = np.bincount(
            train.target.response, train.weights if train.repeated else None, 2
        ).min()
        bins = int(np.clip(rarer // EVENTS_EACH, 3, STEPS))
        parts = (class_counts(block, bins) for block in _blocks(train))
        found = [(own, c[: len(own)]) for part in parts for own, c in zip(*part, strict=True)]
        self.steps = [steps for steps, _ in found]
        self.evidence = [_shrunken_evidence(counts) for _, counts in found]
        # The regression sees one number for each column, but its steps were all fitted.
        self.freedom = np.array([max(np.count_nonzero(c.any(axis=1)) - 1, 1) for _, c in found])
        self.linear = Linear(self._as_evidence(train))

    def encode(self, other: Dataset) -> Any:
        return self.linear.encode(self._as_evidence(other))

    def fit(self, columns: np.ndarray) -> Card:
        return Card(self.linear.fit(columns), self.freedom[columns])

    def training_loss(self, fitted: Card) -> float:
        """With Akaike's charge for the steps."""
        loss = mean_loss(self.train, fitted.predict(self.linear.X).values)
        return loss + fitted.freedom.sum() / self.train.total_weight

    def _as_evidence(self, data: Dataset) -> Dataset:
        require_memory(8 * data.n_rows * data.n_columns, "a scorecard's weights of evidence")
        values, first = np.empty((data.n_columns, data.n_rows)), 0
        for block in _blocks(data):
            for j in range(block.data.n_columns):
                values[first] = self.evidence[first][self.steps[first].place(block, j)]
                first += 1
        columns = np.arange(data.n_columns)
        return replace(data, source=ArraySource(values.T), columns=columns, rows=None, adjust=())


@dataclass(frozen=True, eq=False)
class Card:
    """A fitted regression, and the degrees of freedom behind each of its columns."""

    regression: LinearFit
    freedom: np.ndarray

    def predict(self, encoded: Any) -> Predictions:
        return self.regression.predict(encoded)

    def importances(self) -> np.ndarray:
        """The deviance that each column explains, less what its extra steps would by chance."""
        explained = self.regression.importances()
        return np.maximum(explained / self.freedom, explained - (self.freedom - 1))


def _blocks(data: Dataset) -> Iterator[Block]:
    return (Block(data.take(columns=span)) for span in pieces(data.n_columns, data.n_rows))


def _shrunken_evidence(counts: np.ndarray) -> np.ndarray:
    """Empirical Bayes, with the spread of the steps' true rates by the method of moments."""
    sizes, total = counts.sum(axis=1), counts.sum()
    rate = counts[:, 1].sum() / total
    used = sizes > 0
    if used.sum() < 2 or not 0 < rate < 1:
        return np.zeros(len(counts))
    noise = rate * (1 - rate)
    chi2 = (np.square(counts[used, 1] - rate * sizes[used]) / (noise * sizes[used])).sum()
    spread = max(chi2 - (used.sum() - 1), 1) / (total - sizes @ sizes / total)
    prior = max(1 / spread - 1, 1)  # rows at the table's rate, added to every step
    odds = (counts[:, 1] + prior * rate) / (counts[:, 0] + prior * (1 - rate))
    return np.log(odds * (1 - rate) / rate)
