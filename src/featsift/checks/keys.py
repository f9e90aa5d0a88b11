"""A column that names who each row is about, where the same one comes up in several rows."""

from typing import NamedTuple

import numpy as np

from featsift.checks.naming import names_a_key, names_a_time
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.resampling import renumber

ROWS_READ, COLUMNS_READ = 20_000, 256
FEWEST_VALUES = FEWEST_REPEATS = 20
LABEL, MEASUREMENT = (0.05, 0.25), (0.4, 0.05)
"""The least share of rows that repeat a value, and the most that share one. Measurements often
tie by chance, so more is asked of them."""
LEAST_FIXED = 0.05
"""The share of columns that a measurement must fix. Among hundreds, a few always share a cause."""
SLIPS = 0.05
"""A column is constant within a key if it changes at most this often, of what chance would give."""
PROBES = 16


class Key(NamedTuple):
    """A repeated key: its position, and what stays the same within it.

    One that is not a ``label`` is a measurement, such as an income, which happens to tell who
    is who.
    """

    column: int
    named: bool
    label: bool
    n_values: int
    fixed: list[str]


def find_keys(data: Dataset, eligible: np.ndarray, copies: np.ndarray | None) -> list[Key]:
    """The repeated keys among the eligible columns, the likeliest first. Copies prove nothing."""
    kinds, names = data.kinds, data.names
    named = np.array([names_a_key(name) for name in names])
    if data.is_sparse and not (named | data.category).any():
        return []
    read = np.lexsort((~data.category, ~named))[:COLUMNS_READ]
    rows = None
    if data.n_rows > ROWS_READ:
        rows = np.sort(data.rng("keys").choice(data.n_rows, ROWS_READ, replace=False))
        copies = None if copies is None else copies[rows]
    table = _Table(data.take(rows, read), copies)
    suspects = (
        eligible[read]
        & np.isin(kinds[read], (Kind.NUMBER, Kind.CATEGORY))
        & (table.n_values >= FEWEST_VALUES)
        & (table.repeats >= FEWEST_REPEATS)
    )
    keys = []
    for k, j in zip(np.flatnonzero(suspects).tolist(), read[suspects].tolist(), strict=True):
        is_named = bool(named[j]) and not (table.values[k] % 1 > 0).any()
        label = is_named or kinds[j] == Kind.CATEGORY
        if not table.recurs(k, label, table.n_rows / data.n_rows) or names_a_time(names[j]):
            continue
        if (fixed := table.fixed_within(k, label)) or is_named:
            keys.append(Key(j, is_named, label, int(table.n_values[k]), fixed))
    # Of orders within customers, customers are the units. A name alone says less the fewer
    # values there are: a region_id may well be a category.
    return sorted(
        keys,
        key=lambda key: (
            not key.named,
            not key.label,
            not key.fixed,
            key.n_values if key.fixed else -key.n_values,
        ),
    )


def groups_of(values: np.ndarray) -> np.ndarray:
    """A number for each value of a key. A row without one is a group of its own."""
    missing = np.isnan(values)
    return np.where(missing, len(values) + np.cumsum(missing), renumber(values))


class _Table:
    """Some columns in memory, to ask what is constant within what."""

    def __init__(self, data: Dataset, copies: np.ndarray | None) -> None:
        self.data, self.copies, self.n_rows = data, copies, data.n_rows
        self.values = data.matrix().T
        self.ordered = ordered = np.sort(self.values, axis=1)
        self.repeats = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
        self.n_values = np.count_nonzero(ordered == ordered, axis=1) - self.repeats
        self.measured = np.isin(data.kinds, (Kind.NUMBER, Kind.DATE)) & (self.n_values > 2)
        self.shuffle = data.rng("pairs").permutation(self.n_rows)

    def recurs(self, key: int, label: bool, share_read: float) -> bool:
        """Whether many rows repeat a value, and no one value holds many."""
        least, most = LABEL if label else MEASUREMENT
        ordered, reach = self.ordered[key], max(1, int(most * self.n_rows))
        # The chance that a row's twin was read too is the share of the rows that were.
        often = self.repeats[key] >= least * self.n_rows * share_read
        return bool(often and not (ordered[reach:] == ordered[:-reach]).any())

    def fixed_within(self, key: int, label: bool) -> list[str]:
        """The names of what is constant within a column, if that marks it as a key."""
        values, y = self.values[key], self.data.target.values
        order = np.argsort(values)
        first, second = order[:-1], order[1:]
        tied = values[first] == values[second]
        if self.copies is not None:
            tied &= self.copies[first] != self.copies[second]
        first, second = first[tied], second[tied]
        if len(first) < FEWEST_REPEATS:
            return []
        # A few pairs of rows clear most columns.
        probe = slice(None, None, max(1, len(first) // PROBES))
        agree = (
            _same(self.values[:, first[probe]], self.values[:, second[probe]]).mean(axis=1) > 0.8
        )
        agree[key] = False
        by_target = self._constant(y, first, second)
        # Related measurements often agree; two that each tell most people apart do not by chance.
        telling = self.measured & (label | (2 * self.n_values >= self.n_values[key]))
        if not by_target and not (agree & telling).any():
            return []
        present = np.flatnonzero(~np.isnan(values))
        _, heads, level, sizes = np.unique(values[present], True, True, True)
        heads = present[heads]
        means = np.bincount(level, y[present]) / sizes
        fixed = [
            j
            for j in np.flatnonzero(agree).tolist()
            if self._constant(self.values[j], first, second)
            and not _recodes(self.values[j, heads], self.measured[j], label, sizes, means)
        ]
        names = [self.data.names[j] for j in fixed]
        if by_target and not _recodes(y[heads], not self.data.target.n_classes, label):
            return [self.data.target.name, *names]
        several = len(fixed) >= max(2, 0 if label else LEAST_FIXED * len(self.values))
        return names if several and telling[fixed].any() else []

    def _constant(self, values: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
        by_chance = np.count_nonzero(~_same(values[first], values[self.shuffle[: len(first)]]))
        changes = np.count_nonzero(~_same(values[first], values[second]))
        return bool(by_chance >= FEWEST_REPEATS / 2 and changes <= SLIPS * by_chance)


def _same(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one == other) | (np.isnan(one) & np.isnan(other))


def _recodes(by_level: np.ndarray, measured: bool, label: bool, *summaries: np.ndarray) -> bool:
    """Whether a value for each of a column's levels only restates the column.

    It does if it is a dummy, another label or number for each level, follows a measurement
    up or down or smoothly, or in the order of one of the levels' ``summaries``, as an encoding is.
    """
    rank = renumber(by_level)
    sizes = np.bincount(rank)
    if len(rank) - sizes.max() < 3:
        return True
    if sizes.max() == 1 and (not measured or (np.diff(np.sort(by_level)) == 1).all()):
        return True
    trend = abs(_correlation(rank, np.arange(len(rank))))
    if not label and max(trend, _correlation(rank[1:], rank[:-1])) > 0.5:
        return True
    return any(abs(_correlation(rank, renumber(summary))) > 0.98 for summary in summaries)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
