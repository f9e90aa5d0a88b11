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
from featsift.kernels.association import may_exceed, with_category
from featsift.kernels.scaling import locate, rescale
from featsift.scores.entries import quantiles

FEWEST_SHARED_ROWS = 10
AT_ONCE, TILE = 256, 1024
DEVIATIONS = 4.0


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
        self.plain = self.complete & ~self.category

    def _load(self, span: slice, data: Dataset, ranked: bool) -> None:
        """Store numbers with mean 0 and length 1, and categories as codes; 0 where missing."""
        block, values = Block(data.take(columns=span)), self.values[span]
        values[:] = quantiles(block) if ranked else block.values
        self.present[span] = ~np.isnan(values)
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
        for i in np.flatnonzero(self.category[some]):
            result[i] = self._with_category(some[i], positions)
        if len(numbers := np.flatnonzero(~self.category[some])):
            for k in np.flatnonzero(self.category[positions]):
                result[numbers, k] = self._with_category(positions[k], some[numbers])
        return np.minimum(np.nan_to_num(result, posinf=0.0), 1.0)

    def absorb(self, order: np.ndarray, threshold: float) -> tuple[list[int], dict[int, int]]:
        """Take the columns in order, and keep each unless a kept one is closer than the threshold.

        Returns those kept, and for each of the others the closest of them at its turn.
        """
        threshold = min(threshold, 1 - 1e-12)
        sketch = _Sketch(self, threshold)
        kept, count, stand_ins = np.empty(len(order), np.int64), 0, {}
        with parallel.stage("Comparing columns", -(-len(order) // AT_ONCE)) as advance:
            for first in range(0, len(order), AT_ONCE):
                some = order[first : first + AT_ONCE]
                rivals = np.append(kept[sketch.suspects(some, count)], some)
                before = len(rivals) - len(some)
                closeness = np.tril(self.between(some, rivals), before - 1)
                standing = np.ones(len(rivals), bool)
                for i in np.flatnonzero(closeness.max(axis=1) > threshold).tolist():
                    nearest = int(np.argmax(closeness[i] * standing))
                    if standing[nearest] and closeness[i, nearest] > threshold:
                        stand_ins[int(some[i])], standing[before + i] = int(rivals[nearest]), False
                joining = some[standing[before:]]
                kept[count : count + len(joining)] = joining
                sketch.keep(joining, count)
                count += len(joining)
                advance()
        return kept[:count].tolist(), stand_ins

    def likeness(self) -> np.ndarray:
        """The sum of each column's squared associations with all the columns."""
        totals, n = np.zeros(len(self.values)), len(self.weights)
        plain = self.plain if self.plain.sum() > n else np.zeros(len(totals), bool)
        if plain.any():  # on a wide table the products of rows are fewer than those of columns
            rooted = self.values[plain] * np.sqrt(self.weights)
            totals[plain] = np.einsum("ji,ji->j", rooted @ (rooted.T @ rooted), rooted)
        rest = np.flatnonzero(~plain)
        for first in range(0, len(rest), AT_ONCE):
            parallel.checkpoint()
            squares = np.square(self.between(some := rest[first : first + AT_ONCE]))
            totals[some] = squares.sum(axis=1)
            totals[plain] += squares[:, plain].sum(axis=0)
        return totals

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

    def _with_category(self, category: int, others: np.ndarray) -> np.ndarray:
        codes, rows = self.values[category], np.flatnonzero(self.present[category])
        rows = rows[
            np.argsort(codes[rows].astype(np.min_scalar_type(int(codes.max()))), kind="stable")
        ]
        table = self.values, self.present, self.category
        squares = with_category(codes, rows, *table, others, self.weights, self.fewest)
        return np.sqrt(np.maximum(squares, 0))


class _Sketch:
    """Rules out most pairs of complete numbers from a few of their rows, and never a close one.

    Split two unit vectors into a head and a tail: |a·b| ≤ |heads' product| + |a's tail|·|b's tail|.
    The heads have just enough rows to bring that under the threshold for unrelated columns.
    """

    def __init__(self, associations: Associations, threshold: float) -> None:
        p, n = associations.values.shape
        half = DEVIATIONS / 2
        length = min(n, int((half + np.sqrt(half**2 + 1.5 * n * (1 - threshold))) ** 2))
        rows = np.arange(length) * n // length
        heads = associations.values[:, rows] * np.sqrt(associations.weights[rows])
        heads[~associations.plain] = 0
        tails = np.sqrt(np.maximum(1 - np.einsum("ji,ji->j", heads, heads), 0))
        tails[~associations.plain] = np.inf
        self.heads, self.tails = heads.astype(np.float32), (tails + 1e-6).astype(np.float32)
        self.kept_heads, self.kept_tails = (
            np.empty((p, length), np.float32),
            np.empty(p, np.float32),
        )
        self.threshold = np.float32(threshold - 1e-3)  # single precision rounds by far less

    def keep(self, columns: np.ndarray, first: int) -> None:
        span = slice(first, first + len(columns))
        self.kept_heads[span], self.kept_tails[span] = self.heads[columns], self.tails[columns]

    def suspects(self, some: np.ndarray, count: int) -> np.ndarray:
        """The places, among the first ``count`` kept, of those that may be close to ``some``."""
        heads, tails, found = self.heads[some], self.tails[some], np.zeros(count, bool)
        for first in range(0, count, TILE):
            span = slice(first, min(first + TILE, count))
            products = self.kept_heads[span] @ heads.T
            may_exceed(products, self.kept_tails[span], tails, self.threshold, found[span])
        return np.flatnonzero(found)
