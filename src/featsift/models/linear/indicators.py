"""Categories as a sparse matrix, which stores one entry for each row of each category."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.models.design import Levels


class Indicators:
    """A 0/1 place for each of the listed levels. ``owner`` gives the column behind each."""

    def __init__(self, levels: Levels) -> None:
        self.levels = levels
        self.owner = np.repeat(np.array(list(levels), int), [len(v) or 1 for v in levels.values()])

    def beside(self, data: Dataset, numbers: Sequence[Any]) -> list[Any]:
        """The parts of `Rows`: these places, followed by the matrix of any numbers."""
        if not self.levels:
            return list(numbers)
        from scipy.sparse import csr_array, hstack

        codes, n = data.matrix(list(self.levels)), data.n_rows
        places, listed = np.empty(codes.shape, np.int32), np.empty(codes.shape)
        for k, (j, levels) in enumerate(self.levels.items()):
            known = {label: place for place, label in enumerate(levels)}
            recoded = np.array([known.get(label, -1) for label in (*data.levels(j), None)])
            own = recoded[np.fmin(codes[:, k], len(recoded) - 1).astype(np.intp)]
            places[:, k] = np.maximum(own, 0) + np.searchsorted(self.owner, j)
            listed[:, k] = own >= 0
        bounds = np.arange(n + 1, dtype=np.int32 if codes.size < 2**31 else int) * codes.shape[1]
        stored = csr_array((listed.ravel(), places.ravel(), bounds), (n, len(self.owner)))
        return [hstack([stored, *numbers], format="csr")] if data.is_sparse else [stored, *numbers]
