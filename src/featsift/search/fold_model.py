"""Fitting the reported model to subsets of one fold's columns, each subset once."""

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.lazy import lazy
from featsift.models.catalogue import fit_model
from featsift.models.lightgbm import Boosted
from featsift.scores.marginal import marginal_log_pvalues


class FoldModel:
    """Fits on ``train``. A search gets importances from it, and never sees the held-out rows."""

    def __init__(
        self, model: Any, train: Dataset, test: Dataset | None, cautious: bool = False
    ) -> None:
        self.given, self.train, self._test = model, train, test
        self._cautious = cautious
        self._predictions: dict[bytes, np.ndarray] = {}

    @property
    def built_in(self) -> str | None:
        """The model's name, unless it is the caller's own estimator."""
        return self.given if isinstance(self.given, str) else None

    @lazy
    def marginal(self) -> np.ndarray:
        """Each column's log p-value alone."""
        return marginal_log_pvalues(self.train)

    def gains(self, columns: np.ndarray) -> np.ndarray:
        """LightGBM's gain for each of these columns. If it is the model, the fit is also scored."""
        ascending = np.sort(columns)
        fitted = Boosted(self.train.take(columns=ascending), cautious=self._cautious)
        if self._test is not None and self.built_in == "lightgbm":
            self._predictions[ascending.tobytes()] = fitted.predict(
                self._test.take(columns=ascending)
            )
        return fitted.importances()[np.searchsorted(ascending, columns)]

    def predictions(self, columns: np.ndarray) -> np.ndarray:
        """The held-out rows' predictions from the model on these columns."""
        assert self._test is not None
        ascending = np.sort(np.asarray(columns, np.int64))
        if (key := ascending.tobytes()) not in self._predictions:
            fitted = fit_model(self.given, self.train.take(columns=ascending), self._cautious)
            self._predictions[key] = fitted.predict(self._test.take(columns=ascending))
        return self._predictions[key]
