"""Each column as one or more orderings of its bins, so that a tree only ever cuts an order."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.kernels.boosting import BINS

MOST_DIRECTIONS = 3
ENCODING_FOLDS = 10


class Views:
    """Learned from training rows. ``codes`` is views x rows, and ``owner`` gives their columns.

    A number is seen through its bins, and if it has gaps once more with those last. A category's
    levels are ordered by their mean residual. Where they are too many for a bin each, a training
    row takes its level's mean in other folds, or a small level would give its target away.
    """

    def __init__(self, train: Dataset) -> None:
        bins = train.bins
        ordered = bins.category & (bins.counts > 3)
        self._plain = np.flatnonzero(~ordered)
        self._gappy = self._plain[bins.codes.min(axis=1, initial=1)[self._plain] == 0]
        self._gappy = self._gappy[bins.counts[self._gappy] > 2]
        self._tables: list[tuple[int, np.ndarray]] = []
        rows = [self._by_bins(train)]
        if ordered.any():
            weights = train.unit_weights
            residual = train.target.null_gradients(weights)[0]
            for j in np.flatnonzero(ordered).tolist():
                rows += self._order_levels(train, j, residual, weights)
        self.codes = np.vstack(rows)
        self.owner = np.concatenate([self._plain, self._gappy, [j for j, _ in self._tables]])
        self.owner = self.owner.astype(np.int64)

    def apply(self, other: Dataset) -> np.ndarray:
        """The codes of other rows of the same table."""
        rows = [table[np.minimum(_levels(other, j), len(table) - 1)] for j, table in self._tables]
        return np.vstack([self._by_bins(other), *rows])

    def _by_bins(self, data: Dataset) -> np.ndarray:
        codes = data.bins.codes
        return np.vstack([codes[self._plain], (codes[self._gappy] - 1) % BINS])

    def _order_levels(
        self, train: Dataset, column: int, residual: np.ndarray, weights: np.ndarray
    ) -> list[np.ndarray]:
        level = _levels(train, column)
        count = int(level.max()) + 2  # the last stands for all that training has not met
        sizes = np.bincount(level, weights, count)
        if residual.shape[1] > 1:
            sums = np.array([np.bincount(level, output, count) for output in residual.T])
            directions = np.linalg.svd(sums / np.sqrt(sizes + 1), full_matrices=False)[0]
            residual = residual @ directions[:, :MOST_DIRECTIONS]
        rows = []
        for key in residual.T:
            sums = np.bincount(level, key, count)
            means = sums / (sizes + 1)
            if count <= BINS:
                table = np.argsort(np.argsort(means, kind="stable")).astype(np.uint8)
                rows.append(table[level])
            else:
                fold = train.resampler.deal(ENCODING_FOLDS, train.rng("levels"))
                cell = level * ENCODING_FOLDS + fold
                own_sum, own_size = (np.bincount(cell, part)[cell] for part in (key, weights))
                others = (sums[level] - own_sum) / (sizes[level] - own_size + 1)
                edges = np.unique(np.quantile(others, np.arange(1, BINS) / BINS))
                table = np.searchsorted(edges, means).astype(np.uint8)
                rows.append(np.searchsorted(edges, others).astype(np.uint8))
            self._tables.append((column, table))
        return rows


def _levels(data: Dataset, column: int) -> np.ndarray:
    """A category's levels from 1, and 0 for missing. Its bins tell only the first 255 apart."""
    if data.bins.counts[column] < 256:
        return data.bins.codes[column].astype(np.int64)
    return np.nan_to_num(data.matrix([column])[:, 0] + 1).astype(np.int64)
