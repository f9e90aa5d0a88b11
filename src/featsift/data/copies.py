"""Finding rows that repeat more than chance can explain."""

from collections.abc import Callable, Iterator

import numpy as np

from featsift.data.resampling import renumber

CHANCE = 0.02
FEWEST_DISTINCT_ROWS = 20


def find_copies(n: int, columns: Callable[[], Iterator[np.ndarray]]) -> np.ndarray | None:
    """A group for each row, shared by copies, or None where no row is a copy.

    Equal rows are copies if independent columns would all but never have produced a second one.
    """
    rows, groups = np.arange(n), np.zeros(n, np.int64)
    for values in columns():
        groups = renumber(groups * len(rows) + renumber(values[rows]))
        repeated = np.bincount(groups)[groups] > 1
        rows, groups = rows[repeated], groups[repeated]
        if len(rows) < max(2, 0.01 * n):
            return None
    groups = renumber(groups)
    size = np.bincount(groups)[groups]
    if n - len(rows) + groups.max() < FEWEST_DISTINCT_ROWS:
        return None
    log_expected = np.full(len(rows), np.log(n))
    for values in columns():
        level = renumber(values)
        log_expected += np.log((np.bincount(level)[level[rows]] - size + 1) / n)
        if log_expected.max() < np.log(CHANCE):
            break
    copied = (log_expected < np.log(CHANCE)) & (size <= max(2, n / FEWEST_DISTINCT_ROWS))
    # Dependent columns repeat more than independent ones, so a table that mostly repeats by
    # chance is given the benefit of the doubt.
    if copied.sum() < max(2, 0.01 * n, len(rows) / 2):
        return None
    result = np.arange(n)
    result[rows[copied]] = n + groups[copied]
    return renumber(result)
