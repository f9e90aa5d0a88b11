"""Which kept columns carry a column that was left out, in that they predict it."""

from typing import NamedTuple

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import renumber
from featsift.models.linear.relations import EXACT, correlations, explain, forward

MOST_ROWS = 4000
# Stand-ins must explain half of a column, and each further one a twentieth more.
CARRIED, FURTHER = 0.5, 0.05
MOST_STAND_INS, MOST_FORMULAS = 4, 20


class Carried(NamedTuple):
    """``association`` is the root of the share of the column that ``by`` explains."""

    by: list[int]
    association: float


def find_stand_ins(
    data: Dataset, kept: np.ndarray, spare: np.ndarray
) -> tuple[dict[int, Carried], dict[int, list[int]]]:
    """The spare columns that are carried, and those that are exact linear functions of others."""
    if not len(kept) or not len(spare):
        return {}, {}
    columns = np.concatenate([kept, spare])
    local, first = _few_rows(data, columns), len(kept)
    matrix, carried = local.matrix(), {}
    shares = _explained_by_each(local, matrix, first)
    for i in np.flatnonzero(shares.max(axis=0) >= CARRIED).tolist():
        carried[first + i] = [int(shares[:, i].argmax())], float(shares[:, i].max())
    numbers = np.flatnonzero(~local.category)
    usable, gram = correlations(matrix[:, numbers])
    numbers, formulas = numbers[usable], {}
    carriers = int(np.searchsorted(numbers, first))
    spares = np.arange(carriers, len(gram))
    sums = forward(gram, spares, np.arange(carriers), MOST_STAND_INS, FURTHER)
    for j, terms, share in zip(numbers[spares], *sums, strict=True):
        if share >= max(CARRIED, carried.get(j, ((), 0.0))[1] + FURTHER):
            carried[j] = numbers[terms].tolist(), float(share)
    for place in _dependent(gram, carriers, local.n_rows)[:MOST_FORMULAS].tolist():
        for among in np.arange(carriers), np.delete(np.arange(len(gram)), place):
            terms, left = explain(gram, place, among)
            if left < EXACT and len(terms) > 1:
                formulas[int(columns[numbers[place]])] = columns[numbers[terms]].tolist()
                if max(terms) < carriers:
                    carried[numbers[place]] = numbers[terms].tolist(), 1.0
                break
    return {
        int(columns[j]): Carried(columns[by].tolist(), min(share, 1.0) ** 0.5)
        for j, (by, share) in carried.items()
    }, formulas


def find_replacements(data: Dataset, kept: np.ndarray, spare: np.ndarray) -> dict[int, list[int]]:
    """For each kept column, the spare ones that carry it, best first."""
    if not len(kept) or not len(spare):
        return {}
    local = _few_rows(data, np.concatenate([spare, kept]))
    shares = _explained_by_each(local, local.matrix(), len(spare)).T
    best = np.argsort(-shares, kind="stable")[:, :MOST_STAND_INS]
    found = zip(kept.tolist(), best, shares, strict=True)
    return {j: spare[places[own[places] >= CARRIED]].tolist() for j, places, own in found}


def _few_rows(data: Dataset, columns: np.ndarray) -> Dataset:
    return data.take(np.arange(0, data.n_rows, -(-data.n_rows // MOST_ROWS)), columns)


def _explained_by_each(data: Dataset, matrix: np.ndarray, first: int) -> np.ndarray:
    """Kept x spare: the share of a spare column's variance that lies between a kept one's steps.

    A number's variance is that of its bins, and a category's that of its indicators (Goodman and
    Kruskal's tau). Both are adjusted for the number of steps.
    """
    from scipy.sparse import csr_array

    n, category = data.n_rows, data.category
    steps = [
        renumber(np.nan_to_num(matrix[:, j], nan=-1)) if category[j] else codes.astype(np.int64)
        for j, codes in enumerate(data.bins.codes)
        if j < first or category[j]
    ]
    starts = np.cumsum([0, *(own.max() + 1 for own in steps[:first])])
    cells = np.transpose(steps[:first]) + starts[:-1]
    marks = np.ones(cells.size, np.float32), cells.ravel(), np.arange(n + 1) * first
    members = csr_array(marks, (n, starts[-1])).T
    sizes = np.bincount(cells.ravel())
    values = np.array(data.bins.codes[first:].T, np.float32, order="C")
    values -= values.mean(axis=0)
    between, total = np.square(members @ values).astype(float), np.square(values).sum(axis=0)
    for i, level in zip(np.flatnonzero(category[first:]), steps[first:], strict=True):
        shares = np.bincount(level) / n
        if len(shares) * len(sizes) > 100 * n:  # too many levels for any kept column to tell apart
            between[:, i] = 0
            continue
        pairs = (cells * len(shares) + level[:, np.newaxis]).ravel()
        table = np.bincount(pairs, minlength=len(sizes) * len(shares)).reshape(len(sizes), -1)
        between[:, i] = np.square(table - np.outer(sizes, shares)).sum(axis=1)
        total[i] = n * (1 - shares @ shares)
    between = np.add.reduceat(between / np.maximum(sizes, 1)[:, np.newaxis], starts[:-1])
    used = np.add.reduceat(sizes > 0, starts[:-1])[:, np.newaxis]
    left = (1 - between / np.where(total > 0, total, np.inf)) * (n - 1) / np.maximum(n - used, 1)
    return np.where(2 * used <= n, 1 - left, 0.0)


def _dependent(gram: np.ndarray, carriers: int, n_rows: int) -> np.ndarray:
    """The spare numbers that others explain exactly. Among few rows, only the kept ones count."""
    if 2 * len(gram) < n_rows:
        left = 1 / np.diag(np.linalg.inv(gram + 1e-9 * np.eye(len(gram))))[carriers:]
    else:
        links, own = gram[:carriers, carriers:], gram[:carriers, :carriers]
        left = 1 - (links * np.linalg.solve(own + 1e-9 * np.eye(carriers), links)).sum(axis=0)
    return carriers + np.flatnonzero(left < EXACT)
