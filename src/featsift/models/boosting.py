"""The default model: boosted trees on the table's bins, which any subset of columns shares."""

import math
from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.kernels import boosting
from featsift.kernels.boosting import Nodes, Rules
from featsift.models.learner import Learner, Predictions, mean_loss
from featsift.models.views import Views

T = dict(min=8, elite=.5, 
    rounds=40,
    depth=5,
    rate=0.25,
    l2=6.0,
    least=2.0,
    bar=4.5,
    tries=2.0,
    patience=3,
    power=1.0,
    look=1.0,
)


class Boosting(Learner):
    """Boosted trees. ``rules`` replaces those that follow from the table's size."""

    restrained = True

    def __init__(self, train: Dataset, rules: Rules | None = None) -> None:
        super().__init__(train)
        self.views, self.weights, self._rules = Views(train), train.unit_weights, rules
        # Each set of rows samples its own views, so that folds average out one another's luck.
        rows = 0 if train.rows is None else int(train.rows.sum())
        self._seed = int(train.rng("boosting", rows).integers(2**62))
        self.baseline = train.target.baseline(self.weights)[:, np.newaxis]
        residual, curvature = train.target.null_gradients(self.weights)
        self._dispersion = float(np.square(residual).sum() / (curvature.sum() + 1e-300)) + 1e-12

    def rules(self, n_views: int) -> Rules:
        tries = boosting.ABREAST * math.ceil(
            max(T["min"], T["tries"] * math.sqrt(n_views)) / boosting.ABREAST
        )
        return self._rules or Rules(
            rounds=T["rounds"],
            depth=T["depth"],
            rate=T["rate"],
            l2=T["l2"] * self._dispersion,
            least=T["least"] * self._dispersion,
            bar=T["bar"],
            tries=tries,
            power=T["power"],
            look=T["look"], elite=T["elite"],
            patience=1 if n_views <= tries else math.ceil(T["patience"] * n_views / tries),
        )

    def encode(self, other: Dataset) -> np.ndarray:
        return self.views.apply(other)

    def fit(self, columns: np.ndarray) -> "Trees":
        task, owner = self.train.target, self.views.owner
        wanted = np.zeros(self.train.n_columns, bool)
        wanted[columns] = True
        views = wanted[owner].nonzero()[0]
        rules = self.rules(len(views))
        shape = rules.rounds * task.outputs, 2 ** (rules.depth + 1)
        nodes = Nodes(
            np.empty(shape, np.int32),
            np.empty(shape, np.uint8),
            np.empty(shape, np.uint8),
            np.empty(shape),
            np.empty(shape[0], np.int64),
        )
        raw, gains = self.baseline.repeat(len(self.weights), axis=1), np.zeros(len(owner))
        loss = task.derivatives.address, task.facts, self.weights
        count = boosting.boost(
            self.views.codes, views, *loss, raw, rules, self._seed, nodes, gains
        )
        return Trees(self, nodes, count, np.bincount(owner, gains)[columns], raw)

    def training_loss(self, fitted: "Trees") -> float:
        return mean_loss(self.train, self.train.target.predictions(fitted.raw.T))


@dataclass(frozen=True, eq=False)
class Trees:
    learner: Boosting
    nodes: Nodes
    count: int
    gains: np.ndarray
    raw: np.ndarray

    def predict(self, encoded: np.ndarray) -> Predictions:
        raw = self.learner.baseline.repeat(encoded.shape[1], axis=1)
        boosting.predict(encoded, self.nodes, self.count, raw)
        return Predictions(self.learner.train.target.predictions(raw.T))

    def importances(self) -> np.ndarray:
        return self.gains
