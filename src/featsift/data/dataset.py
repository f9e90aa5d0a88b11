"""The Dataset: columns, target and row roles behind one face, whatever the input was."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np

from featsift import parallel
from featsift.data.blocks import Bins, Block
from featsift.data.copies import MOST_KEYS, find_copies, is_key
from featsift.data.kinds import Kind
from featsift.data.memory import require_memory
from featsift.data.resampling import Resampler, renumber
from featsift.data.scanning import BLOCK_CELLS, part_width, pieces, scan, spans_of
from featsift.data.sources import CodedSource
from featsift.data.view import Given, View, compose
from featsift.lazy import lazy

Result = TypeVar("Result")

LABELLED = (Kind.BOOLEAN, Kind.ORDINAL, Kind.CATEGORY)


class Dataset(View):
    """A View that reads its cells, and keeps what it finds in them: bins, copies and units."""

    def _pass_on(self, view: Self, rows: np.ndarray | None, columns: np.ndarray | None) -> Self:
        if "bins" in self.__dict__:
            view.__dict__["_inherited_bins"] = (self.bins, rows, columns)
        elif "_inherited_bins" in self.__dict__:
            bins, old_rows, old_columns = self.__dict__["_inherited_bins"]
            inherited = (bins, compose(old_rows, rows), compose(old_columns, columns))
            view.__dict__["_inherited_bins"] = inherited
        if "copies" in self.__dict__:
            copies = self.copies
            view.__dict__["copies"] = copies if copies is None or rows is None else copies[rows]
        return view

    def sample(self, most: int) -> Dataset:
        """About ``most`` rows at random. A rare class keeps its rows, and the rest are weighted."""
        if self.n_rows <= 1.2 * most:
            return self
        rows, factor = self.resampler.sample(most)
        view = self.take(rows)
        if factor is None:
            return view
        weights = relative_weights(factor * view.unit_weights)
        return view.changed(weights=weights, repeated=False)

    def in_memory(self) -> Dataset:
        """These rows and columns as an array of their own, for work that reads them often."""
        held = self.with_covariates()
        return self._pass_on(self._holding(held.matrix(), held.columns), None, None)

    def with_shadows(self, columns: np.ndarray, donors: list[np.ndarray]) -> Dataset:
        """Some columns, followed by a shuffled copy of every column for each set of donors."""
        real, covariates = np.split(self.with_covariates().matrix().T, [self.n_columns])
        values = np.vstack([real[columns], *(real[:, rows] for rows in donors), covariates])
        like = [self.columns[columns], np.tile(self.columns, len(donors)), self.covariates.columns]
        return self._holding(values.T, np.concatenate(like))

    def _holding(self, matrix: np.ndarray, like: np.ndarray) -> Dataset:
        """A Dataset of this matrix, whose columns are like these of the source."""
        source, kinds = self.source, self.source.kinds[like]
        labelled = np.flatnonzero(np.isin(kinds, LABELLED)).tolist()
        labels = {k: source.levels(like[k]) for k in labelled}
        held = CodedSource(matrix, [source.names[j] for j in like.tolist()], kinds, labels)
        whole = self.given or source
        return replace(
            self.on(held), rows=None, given=Given(whole.names, whole.n_rows, self.origin)
        )

    def matrix(self, columns: Any = None) -> np.ndarray:
        """A fresh rows x columns array in Fortran order: NaN for missing, codes for levels."""
        picked = self.columns if columns is None else self.columns[np.asarray(columns, np.int64)]
        require_memory(8 * self.n_rows * len(picked), f"holding {len(picked):,} columns at once")
        values = np.empty((len(picked), self.n_rows))

        def fill(span: slice) -> None:
            values[span] = self.source.read(picked[span], self.rows)

        if self.source.on_disk:
            spans = spans_of(len(picked), part_width(self))
        else:
            spans = pieces(len(picked), self.n_rows, fewest=12)
        parallel.run(fill, spans, local=True)
        return values.T

    def scan(
        self,
        function: Callable[..., Result],
        *shared: Any,
        label: str | None = None,
        dense: bool = True,
    ) -> list[Result]:
        """``function(block, *shared)`` for consecutive blocks of columns, in parallel.

        ``dense=False`` promises that the function uses a sparse block as it is stored.
        """
        return scan(self, function, shared, label, dense)

    @lazy
    def bins(self) -> Bins:
        """Every column binned once, without the target, for the forest and other counting."""
        if "_inherited_bins" in self.__dict__:
            bins, rows, columns = self.__dict__["_inherited_bins"]
            return bins.take(rows, columns)
        require_memory(2 * self.n_rows * self.n_columns, f"binning {self.n_columns:,} columns")
        return Bins.join(self.scan(Block.bins, label="Binning"))

    @property
    def has_bins(self) -> bool:
        return "bins" in self.__dict__ or "_inherited_bins" in self.__dict__

    @property
    def wants_bins(self) -> bool:
        """Whether the bins are yet to be made, and small enough to make ahead of need."""
        return not self.has_bins and self.n_rows * self.n_columns <= self.memory_limit // 2

    def keep_bins(self, bins: Bins) -> None:
        """Keep bins that a scan made on its way."""
        self.__dict__["bins"] = bins

    @lazy
    def copies(self) -> np.ndarray | None:
        """A group for each row that its copies share, or None where chance explains all repeats."""
        return find_copies(self.n_rows, self._row_keys)

    def without_copies(self) -> Dataset:
        """This Dataset with only the first of each set of copied rows."""
        if self.copies is None:
            return self
        return self.take(np.sort(np.unique(self.copies, return_index=True)[1]))

    @lazy
    def resampler(self) -> Resampler:
        groups = self.copies if self.groups is None else self.groups
        return Resampler(
            n=self.n_rows,
            seed=self.seed,
            classes=None if self.known_target is None else self.known_target.strata,
            groups=None if groups is None else renumber(groups),
            time=None if self.time is None else renumber(self.time),
            origin=self.origin,
            n_given=self.source.n_rows if self.given is None else self.given.n_rows,
            copies=self.groups is None and groups is not None,
        )

    def _row_keys(self) -> Iterator[np.ndarray]:
        if self.known_target is not None:
            yield self.known_target.values
        if self.is_sparse and self.n_rows * self.n_columns > 100 * BLOCK_CELLS:
            yield from (self.stored() @ self.rng("copies").random((self.n_columns, 3))).T
            return
        first, width, keys = 0, 1, 0
        while first < self.n_columns:  # most tables are cleared by their first column
            span = slice(first, first + width)
            for values, kind in zip(
                self.source.read(self.columns[span], self.rows), self.kinds[span], strict=True
            ):
                # Copies may differ in a key or in the time at which they were loaded.
                if keys < MOST_KEYS and is_key(values, kind == Kind.DATE):
                    keys += 1
                else:
                    yield values
            first += width
            width = min(2 * width, max(1, 10 * BLOCK_CELLS // self.n_rows))


def relative_weights(weights: np.ndarray) -> np.ndarray:
    """Weights that sum to Kish's effective sample size, whatever their scale was."""
    relative = weights / weights.max()
    return relative * (relative.sum() / np.square(relative).sum())
