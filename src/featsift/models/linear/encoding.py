"""A table as the parts of `Rows`. A category stores one entry a row, whatever its levels."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.sums import column_sums
from featsift.models.design import Design, common_levels


class Encoding:
    """A 0/1 place for each level that an estimator would get, and then the standardised numbers.

    ``owner`` gives the table's column behind each place. `learn` must come before `apply`.
    """

    def __init__(self, train: Dataset) -> None:
        self.numbers, categories = np.flatnonzero(~train.category), np.flatnonzero(train.category)
        self.levels = {j: self._levels(train, j) for j in categories.tolist()}
        widths = [len(levels) or 1 for levels in self.levels.values()]
        self.coded = np.repeat(categories, widths)
        self.owner = np.concatenate([self.coded, self.numbers])
        self.design = Design(self.numbers, {}, True, *np.empty((3, 0)))

    def _levels(self, train: Dataset, column: int) -> list[str | None]:
        return common_levels(train, column, None)

    def _numbers(self, data: Dataset) -> Dataset:
        return data.take(columns=self.numbers)

    def learn(self, train: Dataset) -> list[Any]:
        """Learn the numbers' means and spreads, and return these rows' parts."""
        if not len(self.numbers):
            return self.apply(train)
        self.design, matrix = Design.learn(self._numbers(train), standardize=True)
        return self._beside(train, [matrix])

    def survey(self, train: Dataset) -> None:
        """`learn`, without holding the table. The scale of ticks and blanks is their distance."""
        if not len(self.numbers):
            return
        with np.errstate(invalid="ignore"):
            sums = column_sums(self._numbers(train))
            means = np.nan_to_num(sums.mean * sums.unit)
            spreads = np.sqrt(sums.xx / train.total_weight) * sums.unit
        fills = np.where(sums.constant & (sums.counts > 0), means == 0, means)
        scales = np.where(spreads > 0, spreads, np.abs(means) + (means == 0))
        self.design = Design(np.arange(len(means)), {}, True, fills, means, scales)

    def apply(self, data: Dataset) -> list[Any]:
        """The parts of other rows with the same columns. Levels are matched by their labels."""
        numbers = [self.design.apply(self._numbers(data))] if len(self.numbers) else []
        return self._beside(data, numbers)

    def _beside(self, data: Dataset, numbers: list[Any]) -> list[Any]:
        if not self.levels:
            return numbers
        from scipy.sparse import csr_array, hstack

        codes = data.matrix(list(self.levels)).T
        places = np.empty(codes.shape, np.int32)
        for own, out, (j, levels) in zip(codes, places, self.levels.items(), strict=True):
            known = dict(zip(levels, np.flatnonzero(self.coded == j), strict=False))
            recoded = np.array([known.get(label, -1) for label in (*data.levels(j), None)])
            out[:] = recoded[np.fmin(own, len(recoded) - 1).astype(np.intp)]
        flat, bounds = places.ravel("F"), np.arange(data.n_rows + 1) * len(codes)
        entries = (flat >= 0).astype(float), np.maximum(flat, 0), bounds
        stored = csr_array(entries, (data.n_rows, len(self.coded)))
        return [hstack([stored, *numbers], format="csr")] if data.is_sparse else [stored, *numbers]
