"""One fold: a Learner on its training rows, and what each set of columns does there."""

from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.lazy import lazy
from featsift.models.boosting import Boosting
from featsift.models.learner import Fitted, Learner, Model, Predictions, mean_loss

# A column's own link counts a little. That orders the many that a model leaves unused, and makes
# the choice among near-twins the same from one sample to the next.
ALONE = 0.05


class FoldFits:
    """Fits a set of columns once, whatever is asked of it.

    If the rows hold only some of a table's columns, ``pool`` gives their positions in it.
    `importances` and `training_loss` never depend on the held-out rows.
    """

    def __init__(
        self, model: Model, train: Dataset, test: Dataset, pool: np.ndarray | None = None
    ) -> None:
        self.model, self.pool = model, np.arange(train.n_columns) if pool is None else pool
        self.train, self.test = train, test
        # A search asks for thousands of losses, so it keeps them without their predictions.
        self._answered: dict[bytes, tuple[Predictions, np.ndarray | None]] = {}
        self._losses: dict[tuple[bytes, bool], float] = {}
        self._bits: dict[int, float] = {}
        self._varies = bool(np.ptp(self.train.target.values))

    @lazy
    def learner(self) -> Learner:
        return self.model(self.train)

    @lazy
    def _encoded(self) -> Any:
        return self.learner.encode(self.test)

    def predictions(self, columns: np.ndarray) -> Predictions:
        """The held-out rows' predictions from a model of these columns, which ascend."""
        return self._answers(columns)[0]

    def importances(self, columns: np.ndarray) -> np.ndarray:
        """Each column's share. A model that may credit noise shares the say with the booster."""
        found, places = [self._answers(columns)[1]], self._places(columns)
        if not self.learner.restrained:
            found.append(self._booster.fit(places).importances())
        shares = np.mean([own / (own.sum() or 1.0) for own in found if own is not None], axis=0)
        return (shares + ALONE * self._alone[places]) / self._design_effects[places]

    def held_out_loss(self, columns: np.ndarray) -> float:
        if (key := (columns.tobytes(), False)) not in self._losses:
            self._losses[key] = mean_loss(self.test, self._predict(self._fit(columns)).values)
        return self._losses[key]

    def halves_loss(self, columns: np.ndarray) -> float:
        """The loss of each half of the training rows, under a fit on the other."""
        return float(np.mean([half.held_out_loss(self._places(columns)) for half in self._halves]))

    def training_loss(self, columns: np.ndarray) -> float:
        """The loss of the fit on its own rows."""
        if (key := (columns.tobytes(), True)) not in self._losses:
            if (fitted := self._fit(columns)) is None:
                return mean_loss(self.train, prior(self.train, self.train.n_rows).values)
            self._losses[key] = self.learner.training_loss(fitted)
        return self._losses[key]

    def optimism(self, columns: np.ndarray) -> float:
        """By what share the most varied of these columns would lower that loss if it were noise."""
        return max(map(self._entropy, self._places(columns).tolist())) * self.learner.flattery

    def _entropy(self, place: int) -> float:
        if place not in self._bits:
            shares = np.bincount(self.train.bins.codes[place]) / self.train.n_rows
            self._bits[place] = -float(shares @ np.log2(shares.clip(1e-300)))
        return self._bits[place]

    @lazy
    def trusts_training(self) -> bool:
        """Whether a fit's own rows can judge it. They cannot if it may memorise them or groups."""
        return self.learner.restrained and not self._grouped

    @lazy
    def _grouped(self) -> bool:
        """Whether an independent unit has two training rows or more, on average."""
        return 2 * self.train.resampler.n_units <= self.train.n_rows

    @lazy
    def _residual(self) -> np.ndarray:
        return self.train.target.null_gradients(self.train.unit_weights)[0]

    @lazy
    def _alone(self) -> np.ndarray:
        """Each column's squared correlation with the target, by its bins."""
        residual, codes = self._residual, self.train.bins.codes
        centred = codes - codes.mean(axis=1, keepdims=True, dtype=np.float32)
        links = np.square(centred @ residual.astype(np.float32)).sum(axis=1)
        return links / (
            np.einsum("jr,jr->j", centred, centred) * np.vdot(residual, residual) + 1e-30
        )

    @lazy
    def _design_effects(self) -> np.ndarray:
        """How many times its due a column gains by chance, where it and the target go by unit.

        That is 1 + (m − 1) ρx ρy, for units of m rows and correlations ρ within them (Moulton).
        """
        train, resampler = self.train, self.train.resampler
        if not self._grouped:
            return np.ones(train.n_columns)
        sizes = np.bincount(resampler.units)
        companions = sizes @ sizes / train.n_rows - 1

        def alike(values: np.ndarray) -> float:
            values = values - values.mean()
            pairs = np.square(np.bincount(resampler.units, values)).sum() / (values @ values or 1.0)
            return max(pairs - 1, 0.0) / companions

        target = np.mean([alike(own) for own in self._residual.T])
        columns = np.array([alike(codes) for codes in train.bins.codes])
        return 1 + companions * target * columns

    @lazy
    def _booster(self) -> Boosting:
        return Boosting(self.train)

    @lazy
    def _halves(self) -> list["FoldFits"]:
        halves = self.train.resampler.halves(self.train.rng("halves"))
        first, second = (self.train.take(rows if len(rows) else None) for rows in halves)
        return [FoldFits(self.model, first, second), FoldFits(self.model, second, first)]

    def _places(self, columns: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.pool, columns)

    def _fit(self, columns: np.ndarray) -> Fitted | None:
        """None stands for the model that knows no columns, or has nothing to tell apart."""
        parallel.checkpoint()
        return self.learner.fit(self._places(columns)) if len(columns) and self._varies else None

    def _predict(self, fitted: Fitted | None) -> Predictions:
        return (
            prior(self.train, self.test.n_rows) if fitted is None else fitted.predict(self._encoded)
        )

    def _answers(self, columns: np.ndarray) -> tuple[Predictions, np.ndarray | None]:
        if (key := columns.tobytes()) not in self._answered:
            fitted = self._fit(columns)
            shares = np.zeros(len(columns)) if fitted is None else fitted.importances()
            made = self._predict(fitted)
            self._losses[key, False] = mean_loss(self.test, made.values)
            if fitted is not None and self.trusts_training:
                self._losses[key, True] = self.learner.training_loss(fitted)
            self._answered[key] = made, shares
        return self._answered[key]


def prior(train: Dataset, n_rows: int) -> Predictions:
    """What the model with no columns predicts for any rows."""
    raw = np.tile(train.target.baseline(train.unit_weights), (n_rows, 1))
    return Predictions(train.target.predictions(raw))


def held(data: Dataset) -> Dataset:
    """The Dataset where it is quick to read, and binned, so that all its folds share the bins."""
    data = data if data.is_sparse else data.in_memory()
    data.keep_bins(data.bins)
    return data


def narrowed(data: Dataset, pool: np.ndarray) -> Dataset:
    """Some ascending columns, ready for many fits."""
    if len(pool) == data.n_columns:
        return held(data) if data.source.on_disk or data.wants_bins else data
    return held(data.take(columns=pool))
