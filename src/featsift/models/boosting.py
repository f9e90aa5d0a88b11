"""The default model: boosted trees on the table's bins, which any subset of columns shares."""

import math
from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.kernels import boosting
from featsift.kernels.boosting import ABREAST, Nodes, Rules
from featsift.models.learner import Learner, Predictions, mean_loss
from featsift.models.views import Views

LEAST_DEPTH, RATE = 4, 0.18
# In rows' worth of information: the penalty on a leaf's value, and the least that a leaf holds.
# Both are halved where the whole table holds only SCARCE, or it could never be split.
L2, LEAST, SCARCE = 6.0, 2.0, 10.0
# The χ² that a split must gain: about what the best cut of one useless column does.
BAR = 4.5
# Each view has at least this many turns, and boosting stops if as many go by without a split.
TURNS = 3
# What a fit gains on its own rows from a bit of noise, in χ², over the root of its information.
FLATTERY = 0.3


class Boosting(Learner):
    """Boosted trees. ``rules`` replaces those that follow from the table's size."""

    restrained = True

    def __init__(self, train: Dataset, rules: Rules | None = None) -> None:
        super().__init__(train)
        self.views, self.weights, self._rules = Views(train), train.unit_weights, rules
        self.baseline = train.target.baseline(self.weights)[:, np.newaxis]
        residual, curvature = train.target.null_gradients(self.weights)
        total = float(curvature.sum()) / train.target.outputs + 1e-300
        dispersion = float(np.square(residual).sum()) / train.target.outputs / total + 1e-12
        self._penalty = dispersion * total / (total + SCARCE * dispersion)
        self.flattery = FLATTERY * math.sqrt(min(total / dispersion, train.n_rows)) / train.n_rows
        # Each set of rows has its own turns, so that folds average out one another's luck.
        rng = train.rng("boosting", 0 if train.rows is None else int(train.rows.sum()))
        self._turns = rng.permutation(len(self.views.owner))
        self._owners = self.views.owner[self._turns]

    def rules(self, n_views: int) -> Rules:
        """More rows feed more and deeper trees. Each sees 2√views, or enough to give all turns."""
        rounds = round(12 * self.train.n_rows**0.18)
        depth = max(LEAST_DEPTH, round(math.log2(self.train.n_rows) / 3))
        tries = max(2 * ABREAST, 2 * math.sqrt(n_views), 2 * TURNS * n_views / rounds)
        tries = ABREAST * math.ceil(tries / ABREAST)
        patience = math.ceil(TURNS * max(n_views / tries, 1))
        l2, least = L2 * self._penalty, LEAST * self._penalty
        return self._rules or Rules(rounds, depth, RATE, l2, least, BAR, tries, patience)

    def encode(self, other: Dataset) -> np.ndarray:
        return self.views.apply(other)

    def fit(self, columns: np.ndarray) -> "Trees":
        task, owner = self.train.target, self.views.owner
        wanted = np.zeros(self.train.n_columns, bool)
        wanted[columns] = True
        views = self._turns[wanted[self._owners]]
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
        count = boosting.boost(self.views.codes, views, *loss, raw, rules, nodes, gains)
        return Trees(self, nodes, count, np.bincount(owner, gains)[columns], raw)

    def training_loss(self, fitted: "Trees") -> float:
        return mean_loss(self.train, self.train.target.predictions(fitted.raw.T))


@dataclass(frozen=True, eq=False)
class Trees:
    """The first ``count`` trees of ``nodes``, each column's gain, and the training rows' scores."""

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
