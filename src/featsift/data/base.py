"""The Source: any table, as columns of numbers."""

from __future__ import annotations

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from featsift.data.columns import Column, text_of
from featsift.data.kinds import Kind, infinite_stand_ins
from featsift.data.labels import is_label, locate
from featsift.lazy import lazy

BLANK = "(blank)"
ROWS_GLANCED = 64


class Source(ABC):
    """A table that hands out its columns as numbers.

    ``spellings`` holds a file's own words for False and True, by the column's name, ``target``
    the column that its format marks as such, and ``index`` the row labels of a pandas table.
    """

    n_rows: int
    kinds: np.ndarray
    given_names: list[str] | None = None
    spellings: Mapping[str, tuple[str, str]] = {}
    target: str | None = None
    index: Any = None
    on_disk = False
    ticks = False

    @lazy
    def names(self) -> list[str]:
        return self.given_names or _numbered(len(self.kinds))

    @lazy
    def positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    def is_label(self, value: object) -> bool:
        """Whether an argument stands for one of these columns, as opposed to holding values."""
        return is_label(value, self.names if isinstance(value, tuple) else ())

    def locate(self, labels: Any, what: str) -> list[int]:
        """The positions of the columns that an option names."""
        return [] if labels is None else locate(self.positions, labels, what)

    def read(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """The values, as C-ordered float64 (columns x rows): NaN for missing, codes for levels.

        Infinities become finite values beyond all others of the whole column, so every view and
        every method takes them as the largest and the smallest.
        """
        values = self.read_as_is(columns, rows)
        return values if np.isfinite(values).all() else self.mended(values, columns, rows)

    def mended(
        self, values: np.ndarray, columns: np.ndarray, rows: np.ndarray | None
    ) -> np.ndarray:
        """What `read` makes of cells read as they are: the same array, if no different."""
        if len(affected := np.flatnonzero(np.isinf(values).any(axis=1))):
            values, known = values.copy(), self._stand_ins
            if new := [j for j in affected if columns[j] not in known]:
                whole = values[new] if rows is None else self.read_as_is(columns[new], None)
                known.update(dict(zip(columns[new], map(infinite_stand_ins, whole), strict=True)))
            for j in affected:
                np.clip(values[j], *known[columns[j]], out=values[j])
        return self._fill_blanks(columns, values) if self.ticks else values

    def with_ticks(self, ticks: bool) -> Self:
        """This table, with blanks as the second value of any column that has only one, or not."""
        ticked = copy.copy(self)
        ticked.__dict__.update(ticks=ticks, _coded=self._coded, _stand_ins=self._stand_ins)
        return ticked

    def _fill_blanks(self, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        start, filled = values[:, :ROWS_GLANCED], values
        for j in np.flatnonzero(~(np.fmin.reduce(start, 1) < np.fmax.reduce(start, 1))):
            if (tick := np.fmin.reduce(values[j])) != np.fmax.reduce(values[j]):
                continue
            if self.kinds[columns[j]] != Kind.CATEGORY or self.levels(columns[j])[1] == BLANK:
                filled = values.copy() if filled is values else filled
                filled[j, np.isnan(values[j])] = tick == 0
        return filled

    def levels(self, column: int) -> list[str]:
        """The labels of the values 0, 1, ... of a category, or an ordinal or boolean column."""
        labels = self._levels(column)
        return [*labels, BLANK] if self.ticks and len(labels) == 1 else labels

    @abstractmethod
    def read_as_is(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """`read`, with infinities and blanks as they are."""

    @abstractmethod
    def column(self, column: int) -> Column:
        """One column with its own type."""

    @abstractmethod
    def part(self, columns: np.ndarray) -> Source:
        """A source of only these columns, light enough to send to a worker."""

    def _levels(self, column: int) -> list[str]:
        if self.kinds[column] == Kind.BOOLEAN:
            return list(self.spellings.get(self.names[column], ("false", "true")))
        if self.kinds[column] == Kind.ORDINAL:
            return [text_of(label) for label in self.column(column).labels or ()]
        return self._code(column)[1]

    @lazy
    def _stand_ins(self) -> dict[int, tuple[float, float]]:
        return {}

    @lazy
    def _coded(self) -> dict[int, tuple[np.ndarray, list[str]]]:
        return {}

    def _code(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A category's codes and labels. They are kept, unless the table itself is not."""
        known = {} if self.on_disk else self._coded
        if column not in known:
            known[column] = self.column(column).coded()
        return known[column]

    def _with_codes(
        self, values: np.ndarray, columns: np.ndarray, rows: np.ndarray | None
    ) -> np.ndarray:
        """These numbers, or a copy in which those that are labels have become their codes."""
        categories = np.flatnonzero(self.kinds[columns] == Kind.CATEGORY)
        values = values.copy() if len(categories) else values
        for j in categories:
            values[j] = self._code(columns[j])[0][slice(None) if rows is None else rows]
        return values

    def _narrowed(self, part: Source, columns: np.ndarray) -> Source:
        part.kinds, part.ticks = self.kinds[columns], self.ticks
        part.given_names = [self.names[j] for j in columns]
        part.spellings = {n: self.spellings[n] for n in part.given_names if n in self.spellings}
        return part


@functools.lru_cache(maxsize=1)
def _numbered(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]
