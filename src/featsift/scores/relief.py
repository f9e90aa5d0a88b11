"""ReliefF: columns that tell near neighbours of different targets apart."""

from dataclasses import dataclass

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import require_count
from featsift.kernels.relief import distances, nearest, weighted_differences
from featsift.scores.registry import Statistic, method

MOST_CANDIDATES = 20_000
QUERIES_AT_ONCE = 16


@dataclass(frozen=True)
class _Space:
    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray
    units: np.ndarray
    shares: np.ndarray
    y: np.ndarray
    k: int
    levels: bool


@method(
    family="filter",
    scope="table",
    seeded=True,
    fewest_rows=4,
    cost="samples · n · p",
    reference="Robnik-Šikonja and Kononenko 2003",
)
def relieff(data: Dataset, *, neighbors: int = 10, n_samples: int = 5000) -> Statistic:
    """How a column differs between near rows of unlike and like targets; it sees interactions.

    For numbers this is RReliefF. At most ``n_samples`` rows look for their ``neighbors``, among
    at most about 20,000, and never in their own group.
    """
    require_count("neighbors", neighbors, 1)
    require_count("n_samples", n_samples, 1)
    data = data.sample(MOST_CANDIDATES)
    n, target = data.n_rows, data.target
    scaled = _on_unit_range(data.matrix(), data.category)
    columns = np.zeros((-(-data.n_columns // 4) * 4, -(-n // 64) * 64), np.float32)
    columns[: data.n_columns, :n] = scaled.T
    classes = target.response if target.n_classes else np.zeros(n, np.int32)
    y = np.empty(0) if target.n_classes else target.values / np.ptp(target.values)
    shares = np.bincount(classes) / n
    space = _Space(
        np.ascontiguousarray(scaled),
        columns,
        classes,
        data.resampler.units,
        shares,
        y,
        neighbors,
        bool(data.category.any()),
    )
    queries = np.sort(data.rng("relief").permutation(n)[:n_samples])
    tasks = np.array_split(queries, max(1, len(queries) // (8 * QUERIES_AT_ONCE)))
    sums = np.sum(parallel.run(_visit, tasks, space, label="Finding neighbours"), axis=0) / len(
        queries
    )
    if target.n_classes:
        return Statistic(sums[0, :-1])
    (with_target, unlike), (alone, everyone) = ((row[:-1], row[-1]) for row in sums)
    return Statistic(
        with_target / (unlike or 1.0) - (alone - with_target) / ((everyone - unlike) or 1.0)
    )


def _on_unit_range(matrix: np.ndarray, category: np.ndarray) -> np.ndarray:
    """A missing number takes the column's mean, and a missing level is one more level."""
    missing = np.isnan(matrix)
    low, high = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    matrix -= np.nan_to_num(low)
    matrix /= np.where(category | ~(high > low), 1.0, high - low)
    for j in np.flatnonzero(missing.any(axis=0)):
        blank = missing[:, j]
        matrix[blank, j] = -1 if category[j] or blank.all() else matrix[~blank, j].mean()
    return matrix


def _visit(queries: np.ndarray, space: _Space) -> np.ndarray:
    """Weighted differences summed over these rows' neighbours, with the weights' sum last."""
    found = np.concatenate(
        [
            nearest(
                distances(space.columns, some, space.levels),
                some,
                space.classes,
                len(space.shares),
                space.units,
                space.k,
            )
            for some in np.array_split(queries, -(-len(queries) // QUERIES_AT_ONCE))
        ]
    )
    even = (found >= 0) / np.maximum((found >= 0).sum(axis=2, keepdims=True), 1)
    if len(space.y):
        weights = np.array([even * np.abs(space.y[found] - space.y[queries, None, None]), even])
    else:
        own = space.classes[queries, np.newaxis]
        signs = np.where(
            np.arange(len(space.shares)) == own, -1, space.shares / (1 - space.shares[own])
        )
        weights = (even * signs[..., np.newaxis])[np.newaxis]
    weights = weights.reshape(len(weights), len(queries), -1)
    sums = weighted_differences(space.rows, queries, found.reshape(len(queries), -1), weights)
    return np.column_stack([sums, weights.sum(axis=(1, 2))])
