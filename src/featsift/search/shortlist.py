"""Narrowing many columns to those worth a model's time, on training rows alone."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.units import Units, first_of_each
from featsift.models.boosting import Boosting
from featsift.scores.marginal import marginal_log_pvalues

MODEL_CELLS, MODEL_COLUMNS = 15_000_000, 5000
BINNED_CELLS = 100_000_000


def room_for(data: Dataset, units: Units, k: int | None) -> int:
    """How many columns the models may be fitted on."""
    return max(min(MODEL_COLUMNS, MODEL_CELLS // data.n_rows), 100, k or 0, len(units.forced))


def shortlist(train: Dataset, units: Units, room: int) -> np.ndarray:
    """The columns to fit, ascending: by turns the best in one boosted model, and the best alone."""
    if len(units.owner) <= room:
        return np.arange(train.n_columns)
    alone = np.argsort(marginal_log_pvalues(units.candidates(train)), kind="stable")
    seen = np.sort(alone[: max(room, BINNED_CELLS // train.n_rows)])
    gains = Boosting(train.take(columns=seen)).fit(np.arange(len(seen))).importances()
    together = seen[np.argsort(-gains, kind="stable")[: min(np.count_nonzero(gains), room // 2)]]
    return units.columns(
        first_of_each(units.forced, units.holding([*together, *alone[:room]][:room]))
    )
