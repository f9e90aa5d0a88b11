"""The Dataset: columns, target and row roles behind one face, whatever the input was."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from featsift import parallel
from featsift.data.base import Source
from featsift.data.blocks import Bins, Block
from featsift.data.copies import MOST_KEYS, find_copies, is_key
from featsift.data.kinds import Kind
from featsift.data.labels import locate
from featsift.data.memory import DEFAULT_LIMIT, require_memory
from featsift.data.resampling import Resampler, generator, renumber
from featsift.data.scanning import BLOCK_CELLS, part_width, pieces, scan, spans_of
from featsift.data.sources import (
    ArraySource,
    CodedSource,
    SparseSource,
    as_slice,
)
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.tasks import Task

Result = TypeVar("Result")

NO_WEIGHTS = np.empty(0)
LABELLED = (Kind.BOOLEAN, Kind.ORDINAL, Kind.CATEGORY)


class Given(NamedTuple):
    """The caller's table: its columns' names, its height, and which of its rows a copy holds."""

    names: list[str]
    n_rows: int
    rows: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Dataset:
    """A view of a source: some columns, some rows, and what is known about those rows.

    Methods see positions 0 to ``n_columns`` and 0 to ``n_rows``. ``weights`` are positive. If
    ``repeated``, they count the identical rows that each row stands for; otherwise they are
    relative, and the table's sum to its effective sample size. ``adjust`` holds the source's
    columns that are in every model and test; they are not among ``columns``. ``refused`` names
    those of groups and time that the caller set to False. ``targets`` names the targets that are
    columns. ``given`` describes the caller's table where the source is a copy of a part of it.
    """

    source: Source
    columns: np.ndarray
    rows: np.ndarray | None = None
    known_target: Task | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    seed: int = 0
    memory_limit: int = DEFAULT_LIMIT
    notes: tuple[str, ...] = ()
    roles: tuple[tuple[str, str], ...] = ()
    adjust: tuple[int, ...] = ()
    refused: frozenset[str] = frozenset()
    repeated: bool = False
    targets: tuple[str, ...] = ()
    given: Given | None = None

    def __sizeof__(self) -> int:
        # Dask sends an argument ahead, and only once, if it says that it is large.
        return self.n_rows * self.n_columns * 8

    @property
    def n_rows(self) -> int:
        return self.source.n_rows if self.rows is None else len(self.rows)

    @property
    def origin(self) -> np.ndarray | None:
        """Each row's position in the caller's table, or None if these are all its rows."""
        return self.rows if self.given is None else _compose(self.given.rows, self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @lazy
    def names(self) -> list[str]:
        names = self.source.names
        run = as_slice(self.columns)
        return names[run] if isinstance(run, slice) else [names[j] for j in run.tolist()]

    @property
    def kinds(self) -> np.ndarray:
        return self.source.kinds[self.columns]

    @property
    def category(self) -> np.ndarray:
        """Which columns are categories."""
        return self.kinds == Kind.CATEGORY

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.source, SparseSource)

    @property
    def target(self) -> Task:
        if self.known_target is None:
            raise InputError(
                "this method requires y to be passed, but the target y is None (--target)"
            )
        return self.known_target

    @property
    def kernel_weights(self) -> np.ndarray:
        """The weights as kernels take them: empty where all rows count alike."""
        return NO_WEIGHTS if self.weights is None else self.weights

    @property
    def unit_weights(self) -> np.ndarray:
        """The weights as models take them: with a mean of 1, and ones where there are none."""
        return np.ones(self.n_rows) if self.weights is None else self.weights / self.weights.mean()

    @property
    def total_weight(self) -> float:
        return float(self.n_rows if self.weights is None else self.weights.sum())

    def levels(self, column: int) -> list[str]:
        """The labels of the values 0, 1, ... of a category, or an ordinal or boolean column."""
        return self.source.levels(self.columns[column])

    def find(self, names: Iterable[str | int] | str | None, option: str) -> np.ndarray:
        """The positions here of the columns that an option names.

        A number that is no column's label counts the columns of the caller's table.
        """
        wanted = self.named(names, option)
        known = {name: j for j, name in enumerate(self.names)} if wanted else {}
        busy = dict.fromkeys(self.targets, "the target")
        busy |= {name: f"used as {role}" for role, name in self.roles}
        for name in wanted:
            if name not in known:
                why = busy.get(name, "excluded")
                raise InputError(f"{option} names {name!r}, which is {why}")
        return np.array([known[name] for name in wanted], np.int64)

    def named(self, labels: Any, option: str) -> list[str]:
        """The names of the caller's columns that an option gives by label or position."""
        if labels is None:
            return []
        header = (self.given or self.source).names
        return [header[j] for j in locate(header, labels, f"{option}: column")]

    def rng(self, *key: int | str) -> np.random.Generator:
        """The random stream named by ``key``, under this run's seed."""
        return generator(self.seed, *key)

    def take(self, rows: np.ndarray | None = None, columns: Any = None) -> Dataset:
        """A view of some rows and columns, by position. Bins already made are passed on."""
        changes: dict[str, Any] = {}
        if isinstance(columns, slice):
            columns = np.arange(*columns.indices(self.n_columns))
        if columns is not None:
            columns = np.asarray(columns, np.int64)
            changes["columns"] = self.columns[columns]
        if rows is not None:
            changes["rows"] = rows if self.rows is None else self.rows[rows]
            if self.known_target is not None:
                changes["known_target"] = self.known_target.take(rows)
            for role in ("weights", "groups", "time"):
                if (values := getattr(self, role)) is not None:
                    changes[role] = values[rows]
        return self._pass_on(replace(self, **changes), rows, columns)

    def _pass_on(
        self, view: Dataset, rows: np.ndarray | None, columns: np.ndarray | None
    ) -> Dataset:
        if "bins" in self.__dict__:
            view.__dict__["_inherited_bins"] = (self.bins, rows, columns)
        elif "_inherited_bins" in self.__dict__:
            bins, old_rows, old_columns = self.__dict__["_inherited_bins"]
            inherited = (bins, _compose(old_rows, rows), _compose(old_columns, columns))
            view.__dict__["_inherited_bins"] = inherited
        if "copies" in self.__dict__:
            copies = self.copies
            view.__dict__["copies"] = copies if copies is None or rows is None else copies[rows]
        return view

    @property
    def covariates(self) -> Dataset:
        """The ``adjust`` columns, on the same rows."""
        return replace(self, columns=np.array(self.adjust, np.int64), adjust=())

    def changed(self, **fields: Any) -> Dataset:
        """The same cells with other fields, such as groups. Bins and copies are passed on."""
        return self._pass_on(replace(self, **fields), None, None)

    def with_ticks(self) -> Dataset:
        """This Dataset, with blanks as the second value of any column that has only one.

        It is for methods that pass over missing values, and would find such a column constant.
        """
        if self.source.ticks:
            return self
        return self.changed(source=self.source.with_ticks())

    def with_target(self, target: Task) -> Dataset:
        return self.changed(known_target=target)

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

    def with_covariates(self) -> Dataset:
        """The columns, followed by the ``adjust`` columns as ordinary ones."""
        return replace(self, columns=np.append(self.columns, self.covariates.columns), adjust=())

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

    def on(self, source: Source) -> Dataset:
        """The same rows of another source, whose last columns are the covariates."""
        width = len(source.kinds)
        first = width - len(self.adjust)
        adjust = tuple(range(first, width))
        return replace(self, source=source, columns=np.arange(first), adjust=adjust)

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

    @property
    def row_major(self) -> np.ndarray | None:
        """The source's C-ordered array, where a pass along its rows beats reading blocks."""
        source = self.source
        if not isinstance(source, ArraySource) or self.rows is not None or parallel.on_cluster():
            return None
        most = 2 * self.n_columns > len(source.kinds) and not self.category.any()
        return source.row_major if most else None

    @property
    def compressed(self) -> Any:
        """A sparse table of numbers as a CSR or CSC array, whichever is at hand; otherwise None."""
        if not isinstance(self.source, SparseSource) or self.category.any():
            return None
        whole = self.rows is None and np.array_equal(
            self.columns, np.arange(len(self.source.kinds))
        )
        return self.source.given if whole else self.stored()

    def stored(self) -> Any:
        """A sparse table's columns as a SciPy CSC array."""
        assert isinstance(self.source, SparseSource)
        return self.source.stored(self.columns, self.rows)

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
            bins, rows, columns = self.__dict__.pop("_inherited_bins")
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


def _compose(outer: np.ndarray | None, inner: np.ndarray | None) -> np.ndarray | None:
    return outer if inner is None else inner if outer is None else outer[inner]
