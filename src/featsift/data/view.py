"""The View: some rows and columns of a source, with their target and roles."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from featsift.data.base import Source
from featsift.data.kinds import Kind
from featsift.data.labels import locate
from featsift.data.memory import DEFAULT_LIMIT
from featsift.data.resampling import generator
from featsift.data.sources import ArraySource, SparseSource, as_slice
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.tasks import Task

NO_WEIGHTS = np.empty(0)


class Given(NamedTuple):
    """The caller's table: its columns' names, its height, and which of its rows a copy holds."""

    names: list[str]
    n_rows: int
    rows: np.ndarray | None


@dataclass(frozen=True, eq=False)
class View:
    """Some columns and rows of a source, and what is known about those rows.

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
        return self.rows if self.given is None else compose(self.given.rows, self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @lazy
    def names(self) -> list[str]:
        names = self.source.names
        run = as_slice(self.columns)
        return names[run] if isinstance(run, slice) else [names[j] for j in run.tolist()]

    @lazy
    def positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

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
        busy = dict.fromkeys(self.targets, "the target")
        busy |= {name: f"used as {role}" for role, name in self.roles}
        for name in wanted:
            if name not in self.positions:
                why = busy.get(name, "excluded")
                raise InputError(f"{option} names {name!r}, which is {why}")
        return np.array([self.positions[name] for name in wanted], np.int64)

    def named(self, labels: Any, option: str) -> list[str]:
        """The names of the caller's columns that an option gives by label or position."""
        if labels is None:
            return []
        names = (self.given or self.source).names
        return [names[j] for j in locate(self.header, labels, f"{option}: column")]

    @lazy
    def header(self) -> dict[str, int]:
        """The positions of the columns in the caller's table."""
        if self.given is None:
            return self.source.positions
        return {name: j for j, name in enumerate(self.given.names)}

    def rng(self, *key: int | str) -> np.random.Generator:
        """The random stream named by ``key``, under this run's seed."""
        return generator(self.seed, *key)

    def take(self, rows: np.ndarray | None = None, columns: Any = None) -> Self:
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

    @property
    def covariates(self) -> Self:
        """The ``adjust`` columns, on the same rows."""
        return replace(self, columns=np.array(self.adjust, np.int64), adjust=())

    def changed(self, **fields: Any) -> Self:
        """The same cells with other fields, such as groups. Bins and copies are passed on."""
        return self._pass_on(replace(self, **fields), None, None)

    def with_ticks(self, ticks: bool = True) -> Self:
        """This view, with blanks as the second value of any column that has only one, or not.

        It is for methods that pass over missing values, and would find such a column constant.
        """
        if self.source.ticks == ticks:
            return self
        return self.changed(source=self.source.with_ticks(ticks))

    def with_target(self, target: Task) -> Self:
        return self.changed(known_target=target)

    def with_covariates(self) -> Self:
        """The columns, followed by the ``adjust`` columns as ordinary ones."""
        return replace(self, columns=np.append(self.columns, self.covariates.columns), adjust=())

    def on(self, source: Source) -> Self:
        """The same rows of another source, whose last columns are the covariates."""
        width = len(source.kinds)
        first = width - len(self.adjust)
        adjust = tuple(range(first, width))
        return replace(self, source=source, columns=np.arange(first), adjust=adjust)

    @property
    def row_major(self) -> np.ndarray | None:
        """The source's C-ordered array, where a pass along its rows beats reading blocks."""
        source = self.source
        if not isinstance(source, ArraySource) or self.rows is not None:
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

    def _pass_on(self, view: Self, rows: np.ndarray | None, columns: np.ndarray | None) -> Self:
        """Hand a view of this one whatever has been computed already."""
        return view


def compose(outer: np.ndarray | None, inner: np.ndarray | None) -> np.ndarray | None:
    """Positions among the ``outer`` ones, as positions in the whole. None stands for all."""
    return outer if inner is None else inner if outer is None else outer[inner]
