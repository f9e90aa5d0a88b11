"""A few columns in memory, with what several methods want from them computed once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.view import View
from featsift.kernels.binning import bin_columns
from featsift.kernels.sorting import Ranks, rank_dense, rank_sparse
from featsift.lazy import lazy

NUMBER_BINS = 31

# glibc hands freed blocks back to the system, and faulting them in again costs as much as sorting
# them. It stops doing so for sizes below the largest block that it has seen freed.
np.empty(30 << 20, np.uint8)


@dataclass(frozen=True)
class Bins:
    """Columns as small integers. ``codes`` is uint8, columns x rows; bin 0 is for missing values.

    ``counts`` gives each column's number of bins, that one included.
    """

    codes: np.ndarray
    counts: np.ndarray
    category: np.ndarray

    def take(self, rows: np.ndarray | None, columns: np.ndarray | None) -> Bins:
        picked = slice(None) if columns is None else columns
        codes = self.codes[picked]
        codes = codes if rows is None else codes.take(rows, axis=1)
        return Bins(codes, self.counts[picked], self.category[picked])

    @staticmethod
    def join(parts: list[Bins]) -> Bins:
        fields = zip(*((part.codes, part.counts, part.category) for part in parts), strict=True)
        return Bins(*(np.concatenate(field) for field in fields))


class Block:
    """Some of a View's columns. ``data`` has those columns alone, and all the rest of it."""

    def __init__(self, data: View, shared: dict[Any, Any] | None = None) -> None:
        self.data = data
        self._shared = {} if shared is None else shared
        self.category = data.category

    @lazy
    def values(self) -> np.ndarray:
        """Read-only float64, columns x rows. Whatever is not finite counts as missing."""
        values = self.data.source.read(self.data.columns, self.data.rows).view()
        values.flags.writeable = False
        return values

    @lazy
    def as_is(self) -> np.ndarray:
        """`values` with their infinities, whose stand-ins would differ from another table's."""
        return self.data.source.read_as_is(self.data.columns, self.data.rows)

    def column(self, j: int) -> np.ndarray:
        """One column's values, without making the whole block dense."""
        return self.data.source.read(self.data.columns[[j]], self.data.rows)[0]

    @lazy
    def stored(self) -> Any:
        """The columns as a SciPy CSC array, if they are sparse, numeric and complete."""
        if not self.data.is_sparse or self.category.any():
            return None
        stored = self.data.stored()
        return stored if np.isfinite(stored.data).all() else None

    @lazy
    def ranks(self) -> Ranks:
        if (stored := self.stored) is None:
            return rank_dense(self.values)
        rows, bounds = stored.indices.astype(np.int32), stored.indptr.astype(np.int64)
        return rank_sparse(stored.data, rows, bounds, self.data.n_rows)

    @lazy
    def dense_ranks(self) -> Ranks:
        """The ranks with every zero in its place, for kernels that take no sparse columns."""
        return self.ranks if self.stored is None else rank_dense(self.values)

    def once(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """``function(data, *arguments)``, of the rows alone, computed once for all blocks."""
        key = (function, *arguments)
        if key not in self._shared:
            self._shared[key] = function(self.data, *arguments)
        return self._shared[key]

    @property
    def counts(self) -> np.ndarray:
        """The number of rows that each column has."""
        return np.where(self.ranks.zero >= 0, self.data.n_rows, self.ranks.count)

    @property
    def extremes(self) -> np.ndarray:
        """Each column's least value, and its greatest."""
        if (stored := self.stored) is not None:
            return np.array([stored.min(axis=0).toarray(), stored.max(axis=0).toarray()])
        extremes = np.array([self.values.min(axis=1), self.values.max(axis=1)])
        for j in np.flatnonzero(~np.isfinite(extremes).all(axis=0)):
            finite = self.values[j][np.isfinite(self.values[j])]
            extremes[:, j] = finite.min(initial=np.inf), finite.max(initial=-np.inf)
        return extremes

    def bins(self, even: int | None = None) -> Bins:
        """Categories by level. Numbers as trees want them, or in ``even`` bins of even weight."""
        data = self.data
        codes = np.empty((data.n_columns, data.n_rows), np.uint8)
        weights, total = data.kernel_weights, data.total_weight
        wanted = even or NUMBER_BINS
        counts = bin_columns(self.ranks, self.category, weights, total, wanted, not even, codes)
        return Bins(codes, counts, self.category)
