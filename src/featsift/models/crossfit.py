"""CrossFit: any set of columns' held-out predictions and scores, always on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.models.folds import FoldFits, narrowed
from featsift.models.held_out import HeldOut
from featsift.models.learner import Model, Predictions
from featsift.models.scoring import Metric


class CrossFit(HeldOut):
    """A model on some folds. Only ``pool``'s columns may be fitted, and ``pooled`` holds those."""

    def __init__(
        self,
        model: Model,
        data: Dataset,
        folds: Sequence[Fold],
        metric: Metric,
        pool: np.ndarray | None = None,
    ) -> None:
        super().__init__(data, folds, metric)
        self.model, self.pool = model, np.arange(data.n_columns) if pool is None else pool
        self.pooled = narrowed(data, self.pool)
        self._fits: dict[int, FoldFits] = {}

    def __sizeof__(self) -> int:
        return self.data.__sizeof__()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_fits": {}}

    def fits(self, fold: int) -> FoldFits:
        if fold not in self._fits:
            train, test = map(self.pooled.take, self.folds[fold])
            self._fits.setdefault(fold, FoldFits(self.model, train, test, self.pool))
        return self._fits[fold]

    def predictions(
        self, sets: Sequence[np.ndarray], label: str | None = None
    ) -> list[list[Predictions]]:
        """For each set of columns, its predictions on each fold."""
        return self.refits(sets, label)[0]

    def refits(
        self, sets: Sequence[np.ndarray], label: str | None = None
    ) -> tuple[list[list[Predictions]], np.ndarray]:
        """`predictions`, and sets x 2: the mean loss on held-out rows, and on training rows.

        The second repeats the first for a model whose own rows cannot judge it.
        """
        by_fold = parallel.run(_refit, range(len(self)), self, sets, label=label)
        made, losses = zip(*by_fold, strict=True)
        return [list(own) for own in zip(*made, strict=True)], np.mean(losses, axis=0)


def _refit(
    fold: int, crossfit: CrossFit, sets: Sequence[np.ndarray]
) -> tuple[list[Predictions], list[tuple[float, float]]]:
    fits = crossfit.fits(fold)
    made = [fits.predictions(columns) for columns in sets]
    training = fits.training_loss if fits.trusts_training else fits.held_out_loss
    return made, [(fits.held_out_loss(columns), training(columns)) for columns in sets]
