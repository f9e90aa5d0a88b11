"""ReliefF: columns that tell near neighbours of different targets apart."""

from dataclasses import dataclass

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.scanning import pieces, spans_of
from featsift.errors import require_count
from featsift.kernels.relief import STEP, distances, nearest, weighted_differences
from featsift.scores.registry import Statistic, method
from featsift.tasks import Task

MOST_CANDIDATES = 20_000
QUERIES_AT_ONCE = 32


@dataclass(frozen=True)
class _Space:
    """Where rows look for their ``k`` neighbours of each class, outside their own unit."""

    columns: np.ndarray
    levels: bool
    classes: np.ndarray
    units: np.ndarray
    k: int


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
    columns = np.zeros((-(-data.n_columns // STEP) * STEP, -(-n // 32) * 32), np.float32)

    def load(span: slice) -> np.ndarray:
        some = data.take(columns=span)
        scaled = _on_unit_range(some.matrix(), some.category)
        columns[span, :n] = scaled.T
        return np.ascontiguousarray(scaled)

    parts = parallel.run(load, pieces(data.n_columns, n, fewest=64), local=True)
    classes = target.response if target.n_classes else np.zeros(n, np.int32)
    space = _Space(columns, bool(data.category.any()), classes, data.resampler.units, neighbors)
    queries = np.sort(data.rng("relief").permutation(n)[:n_samples])
    tasks = [queries[span] for span in spans_of(len(queries), QUERIES_AT_ONCE)]
    found = np.concatenate(parallel.run(_neighbours, tasks, space, label="Finding neighbours"))
    weights = _pair_weights(target, queries, found) / len(queries)
    pairs = queries, found.reshape(len(queries), -1), weights
    sums = np.hstack(parallel.run(weighted_differences, parts, *pairs, local=True))
    if target.n_classes:
        return Statistic(sums[0])
    (with_target, alone), (unlike, everyone) = sums, weights.sum(axis=(1, 2))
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


def _neighbours(queries: np.ndarray, space: _Space) -> np.ndarray:
    apart = distances(space.columns, queries, space.levels)
    return nearest(apart, queries, space.classes, space.classes.max() + 1, space.units, space.k)


def _pair_weights(target: Task, queries: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Sets x queries x neighbours. Classes have one set, in which a row's own class counts against.

    Numbers have two: one by how far the targets differ, and one even.
    """
    even = (found >= 0) / np.maximum((found >= 0).sum(axis=2, keepdims=True), 1)
    if target.n_classes:
        shares = np.bincount(target.response) / len(target.response)
        own = target.response[queries, np.newaxis]
        signs = np.where(np.arange(len(shares)) == own, -1, shares / (1 - shares[own]))
        sets = [even * signs[..., np.newaxis]]
    else:
        y = target.values / np.ptp(target.values)
        sets = [even * np.abs(y[found] - y[queries, None, None]), even]
    return np.reshape(sets, (len(sets), len(queries), -1))
