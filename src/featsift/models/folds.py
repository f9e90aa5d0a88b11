"""One fold: a Learner on its training rows, and what each set of columns does there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.lazy import lazy
from featsift.models.boosting import Boosting
from featsift.models.learner import Fitted, Learner, Model, Predictions, mean_loss


@dataclass
class _Known:
    """What one fit showed. Predictions are large, so they stay only where they were asked for."""

    importances: np.ndarray | None
    held_out_loss: float
    training_loss: float
    predictions: Predictions | None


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
        self._known: dict[bytes, _Known] = {}
        self._varies = bool(np.ptp(self.train.target.values))

    @lazy
    def learner(self) -> Learner:
        return self.model(self.train)

    @lazy
    def _encoded(self) -> Any:
        return self.learner.encode(self.test)

    def predictions(self, columns: np.ndarray) -> Predictions:
        """The held-out rows' predictions from a model of these columns, which ascend."""
        found = self._fit(columns, keep=True).predictions
        assert found is not None
        return found

    def importances(self, columns: np.ndarray) -> np.ndarray:
        """Each column's share. A model that may credit noise shares the say with the booster."""
        found = [self._fit(columns, keep=True).importances]
        if not self.learner.restrained:
            found.append(self._booster.fit(self._places(columns)).importances())
        shares = np.mean([own / (own.sum() or 1.0) for own in found if own is not None], axis=0)
        return shares / self._design_effects[self._places(columns)]

    def held_out_loss(self, columns: np.ndarray) -> float:
        return self._fit(columns).held_out_loss

    def training_loss(self, columns: np.ndarray) -> float:
        """The loss to expect: that of the fit itself, or else of each half's fit on the other."""
        if self.trusts_training:
            return self._fit(columns).training_loss
        return float(np.mean([half.held_out_loss(self._places(columns)) for half in self._halves]))

    @lazy
    def trusts_training(self) -> bool:
        """Whether a fit's own rows can judge it. They cannot if it may memorise them or groups."""
        return self.learner.restrained and 2 * self.train.resampler.n_units > self.train.n_rows

    @lazy
    def _design_effects(self) -> np.ndarray:
        """How many times its due a column gains by chance, where it and the target go by unit.

        That is 1 + (m − 1) ρx ρy, for units of m rows and correlations ρ within them (Moulton).
        """
        train, resampler = self.train, self.train.resampler
        if 2 * resampler.n_units > train.n_rows:
            return np.ones(train.n_columns)
        sizes = np.bincount(resampler.units)

        def alike(values: np.ndarray) -> float:
            values = values - values.mean()
            pairs = np.square(np.bincount(resampler.units, values)).sum() / (values @ values or 1.0)
            return max(pairs - 1, 0.0) / (sizes @ sizes / train.n_rows - 1)

        target = np.mean([alike(own) for own in train.target.null_gradients(train.unit_weights)[0].T])
        columns = np.array([alike(codes) for codes in train.bins.codes])
        return 1 + (sizes @ sizes / train.n_rows - 1) * target * columns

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

    def _fit(self, columns: np.ndarray, keep: bool = False) -> _Known:
        known = self._known.get(key := columns.tobytes())
        if known is None or (keep and known.predictions is None):
            parallel.checkpoint()
            if len(columns) and self._varies:
                known = self._learned(self.learner.fit(self._places(columns)))
            else:
                known = self._prior(len(columns))
            known.predictions = known.predictions if keep else None
            self._known[key] = known
        return known

    def _learned(self, fitted: Fitted) -> _Known:
        made = fitted.predict(self._encoded)
        own = self.learner.training_loss(fitted) if self.trusts_training else np.nan
        return _Known(fitted.importances(), mean_loss(self.test, made.values), own, made)

    def _prior(self, width: int) -> _Known:
        train, test = self.train, self.test
        constant = train.target.predictions(train.target.baseline(train.unit_weights)[np.newaxis])
        own, made = (constant.repeat(rows.n_rows, axis=0) for rows in (train, test))
        return _Known(
            np.zeros(width), mean_loss(test, made), mean_loss(train, own), Predictions(made)
        )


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
