"""How closely columns go together, from 0 to 1, whatever their kinds.

Two numbers: the size of their correlation. A number and a category: the correlation ratio. Two
categories: Cramér's V. The last two are corrected for their number of levels, and every pair is
measured on the rows that both have.
"""

import numpy as np

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.data.scanning import pieces
from featsift.kernels.concordance import centred_ranks
from featsift.kernels.scaling import locate, rescale

FEWEST_SHARED_ROWS = 10


class Associations:
    """A Dataset's columns, ready to be compared. ``ranked`` makes the correlation Spearman's."""

    def __init__(self, data: Dataset, ranked: bool = False) -> None:
        require_memory(16 * data.n_rows * data.n_columns, f"comparing {data.n_columns:,} columns")
        self.category, n = data.category, data.n_rows
        self.weights = np.ones(n) if data.weights is None else data.weights
        self.fewest = min(FEWEST_SHARED_ROWS, n) * self.weights.min()
        self.values = np.empty((data.n_columns, n))
        self.present = np.empty((data.n_columns, n), bool)
        parallel.run(self._load, pieces(data.n_columns, n), data, ranked, local=True)
        self.complete = np.asarray(self.present.all(axis=1))

    def _load(self, span: slice, data: Dataset, ranked: bool) -> None:
        """Store numbers with mean 0 and length 1, and categories as codes; 0 where missing."""
        block, values = Block(data.take(columns=span)), self.values[span]
        values[:] = block.values
        present = np.isfinite(values, out=self.present[span])
        for j in np.flatnonzero(~block.category) if ranked else ():
            ranks = block.dense_ranks
            rows = slice(ranks.start[j], ranks.start[j] + ranks.count[j])
            values[j] = centred_ranks(
                ranks.order[rows], ranks.level[rows], self.weights, data.n_rows
            )[0]
            values[j] /= self.weights
        if not present.all():
            values[~present] = np.nan
        means, spreads = np.empty((2, len(values)))
        locate(values, self.weights, means, spreads)
        lengths = np.where(
            (spreads > 0) & ~block.category, spreads * np.sqrt(self.weights.sum()), 1.0
        )
        means[block.category] = 0
        rescale(values, means, means, lengths)

    def between(self, some: np.ndarray, others: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The matrix of ``some`` columns against ``others``, by default all."""
        positions = np.arange(len(self.values))[others]
        with np.errstate(all="ignore"):
            result = np.abs(self._correlations(some, others))
            numbers = ~self.category[positions]
            for i in np.flatnonzero(self.category[some]):
                result[i, numbers] = self._ratios(some[i], positions[numbers])
                result[i, ~numbers] = [self._cramer(some[i], j) for j in positions[~numbers]]
            if len(rest := np.flatnonzero(~self.category[some])):
                for k in np.flatnonzero(~numbers):
                    result[rest, k] = self._ratios(positions[k], some[rest])
        return np.minimum(np.nan_to_num(result, posinf=0.0), 1.0)

    def _correlations(self, some: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        a, b = self.values[some], self.values[others]
        ab = (a * self.weights) @ b.T
        if self.complete[some].all() and self.complete[others].all():
            return ab
        has_a, has_b = self.present[some] * self.weights, self.present[others].astype(float)
        n, sum_b = has_a @ has_b.T, has_a @ b.T
        sum_a, squares_a = (a * self.weights) @ has_b.T, (a * a * self.weights) @ has_b.T
        spread = (squares_a - sum_a**2 / n) * (has_a @ (b * b).T - sum_b**2 / n)
        return np.where(
            (n >= self.fewest) & (spread > 1e-18), (ab - sum_a * sum_b / n) / np.sqrt(spread), 0
        )

    def _ratios(self, category: int, numbers: np.ndarray) -> np.ndarray:
        from scipy.sparse import csr_array

        weights, rows = self.weights * self.present[category], np.arange(len(self.weights))
        members = csr_array((weights, (self.values[category].astype(np.int64), rows)))
        x = self.values[numbers].T
        sums, sizes = members @ x, members @ self.present[numbers].T.astype(float)
        n, levels = sizes.sum(axis=0), np.count_nonzero(sizes, axis=0)
        grand = sums.sum(axis=0) ** 2 / n
        total = weights @ (x * x) - grand
        within = total - (np.sum(sums**2 / sizes, axis=0, where=sizes > 0) - grand)
        explained = 1 - within / total * (n - 1) / (n - levels)
        return np.sqrt(np.where((n >= self.fewest) & (n > levels), np.maximum(explained, 0), 0))

    def _cramer(self, first: int, second: int) -> float:
        both = self.present[first] & self.present[second]
        a, b = self.values[[first, second]][:, both].astype(np.int64)
        weights = self.weights[both]
        if (n := weights.sum()) < max(self.fewest, 2):
            return 0.0
        down, across = np.bincount(a, weights), np.bincount(b, weights)
        cell = a * len(across) + b
        if len(down) * len(across) > 4 * len(cell):
            cell = np.unique(cell, return_inverse=True)[1]
        phi2 = np.sum(weights * np.bincount(cell, weights)[cell] / (down[a] * across[b])) - 1
        r, c = np.count_nonzero(down) - 1, np.count_nonzero(across) - 1
        # Bergsma's correction, over the longer side: to reach 1, each must determine the other.
        most = max(r - r * r / (n - 1), c - c * c / (n - 1))
        return float(np.sqrt(max(phi2 - r * c / (n - 1), 0) / most)) if most > 0 else 0.0
