"""A block's values or ranks as `Entries`, the form in which tests read columns."""

import numpy as np

from featsift.data.blocks import Bins, Block
from featsift.data.dataset import Dataset
from featsift.kernels import exchange
from featsift.kernels.exchange import Entries


def dense_entries(values: np.ndarray) -> Entries:
    """Entries of an array of columns x rows."""
    width, n = values.shape
    flat, start = np.require(values, float, ["C", "W"]).ravel(), np.arange(width) * n
    rows, rest = np.arange(n, dtype=np.int32), np.full(width, np.nan)
    return Entries(flat, rows, start, 0 * start, np.full(width, n), rest)


def value_entries(block: Block) -> Entries:
    stored = block.stored
    if stored is None:
        return dense_entries(block.values)
    bounds, values = stored.indptr.astype(np.int64), stored.data.astype(float)
    rows, start = stored.indices.astype(np.int32), bounds[:-1]
    return Entries(values, rows, start, start, np.diff(bounds), np.zeros(len(start)))


def quantile_entries(block: Block) -> Entries:
    """`quantiles` as Entries. In the order of rows, tests read the residuals straight through.

    Adjusting fills in a sparse column's zeros, so then it is dense too.
    """
    if block.stored is None or block.data.adjust:
        return dense_entries(quantiles(block))
    (values, rest), ranks = _quantiles(block, by_row=False), block.ranks
    return Entries(values, ranks.order, ranks.start, ranks.start, ranks.count, rest)


def quantiles(block: Block) -> np.ndarray:
    """Columns x rows: each value's mid-rank, from 0 to 1, or a category's level."""
    return _quantiles(block, by_row=True)[0].reshape(-1, block.data.n_rows)


def _quantiles(block: Block, by_row: bool) -> tuple[np.ndarray, np.ndarray]:
    data = block.data
    return exchange.quantiles_of_ranks(
        block.ranks, block.category, data.kernel_weights, data.total_weight, data.n_rows, by_row
    )


def target_quantiles(data: Dataset) -> np.ndarray:
    """The target's mid-ranks from 0 to 1, as an array of one row."""
    levels = data.target.levels
    sizes = np.bincount(levels, data.weights)
    return ((sizes.cumsum() - sizes / 2) / sizes.sum())[levels][np.newaxis]


def binned_entries(bins: Bins, weights: np.ndarray) -> Entries:
    """`quantile_entries` as nearly as bins give them."""
    codes = np.ascontiguousarray(bins.codes)
    return dense_entries(exchange.quantiles_of_bins(codes, bins.category, weights))
