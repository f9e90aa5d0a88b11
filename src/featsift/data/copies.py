"""Finding rows that repeat more than chance can explain."""

from collections.abc import Callable, Iterator

import numpy as np

from featsift.data.resampling import renumber

CHANCE = 0.02
FEWEST_DISTINCT_ROWS = 20
LEAST_SHARE = 0.01
MOST_KEYS = 3
MIX = np.uint64(0x9E3779B97F4A7C15)

Columns = Callable[[], Iterator[np.ndarray]]


def find_copies(n: int, columns: Columns) -> np.ndarray | None:
    """A group for each row, shared by copies, or None where too few rows are copies to matter.

    Equal rows are copies if independent columns would all but never have produced a second one,
    or if the whole table is repeated.
    """
    groups = _equal_rows(n, columns)
    if groups is None or groups.max() + 1 < FEWEST_DISTINCT_ROWS:
        return None
    sizes = np.bincount(groups)
    rows = np.flatnonzero(sizes[groups] > 1)
    size = sizes[groups[rows]]
    log_expected = np.full(len(rows), np.log(n))
    for values in columns():
        level = renumber(values)
        log_expected += np.log((np.bincount(level)[level[rows]] - size + 1) / n)
        if log_expected.max(initial=-np.inf) < np.log(CHANCE):
            break
    copied = rows[(log_expected < np.log(CHANCE)) & (size <= n / FEWEST_DISTINCT_ROWS)]
    result = np.arange(n)
    repeats = np.gcd.reduce(sizes)
    if repeats > 1 and len(copied) < n:
        result[np.argsort(groups, kind="stable")] = np.arange(n) // repeats
        return result
    # Dependent columns repeat more than independent ones, so a table whose repeats are mostly
    # due to chance is given the benefit of the doubt.
    if len(copied) < max(2 * LEAST_SHARE * n, len(rows) / 2):
        return None
    result[copied] = n + groups[copied]
    return renumber(result)


def is_key(values: np.ndarray, is_date: bool) -> bool:
    """Whether a column gives each row a whole number or a date of its own."""
    start = values[:50]
    whole = is_date or (np.floor(start) == start).all()
    return bool(whole and len(set(start.tolist())) == len(start) and np.diff(np.sort(values)).all())


def _equal_rows(n: int, columns: Columns) -> np.ndarray | None:
    """Equal rows share a number. Gives up as soon as the columns read tell nearly all apart."""
    hashes = np.zeros(n, np.uint64)
    for read, values in enumerate(columns(), start=1):
        hashes = (hashes ^ np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)) * MIX
        hashes ^= hashes >> np.uint64(29)
        if read & (read - 1) == 0 and _mostly_distinct(hashes):
            return None
    return None if _mostly_distinct(hashes) else renumber(hashes)


def _mostly_distinct(hashes: np.ndarray) -> bool:
    ordered = np.sort(hashes.astype(np.uint32))  # twice as quick, and it errs towards a search
    return int(np.count_nonzero(ordered[1:] == ordered[:-1])) < LEAST_SHARE * len(hashes)
