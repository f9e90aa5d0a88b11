"""What a search may move: columns, or families of them that are kept or dropped whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.units import find_families
from featsift.errors import InputError
from featsift.lazy import lazy
from featsift.models.design import varying


class Units:
    """``unit`` numbers each column's family, or the column alone, in the order of the table.

    A column is ``live`` unless it is constant, and a unit is ``alive`` if one of its columns is.
    ``forced`` units are in every subset, and ``free`` ones are searched over.
    """

    def __init__(self, data: Dataset, keep: Any = None, families: Any = None) -> None:
        self.names, kept, self.live = data.names, data.find(keep, "keep"), varying(data)
        if not self.live.any():
            raise InputError("every column is constant or empty, so none can be selected")
        self.live[kept] = True
        first = np.arange(data.n_columns)
        for columns in find_families(data, families).values():
            first[columns] = columns[0]
        self.unit = (np.cumsum(first == np.arange(len(first))) - 1)[first]
        self.alive = np.bincount(self.unit, self.live) > 0
        self.count, self.forced = len(self.alive), np.unique(self.unit[kept]).tolist()

    @lazy
    def free(self) -> list[int]:
        return np.setdiff1d(np.flatnonzero(self.alive), self.forced).tolist()

    def columns(self, units: Iterable[int]) -> np.ndarray:
        """These units' live columns, in the same order."""
        if self.count < len(self.unit):
            units = [j for u in units for j in self._members[u]]
        columns = np.fromiter(units, np.int64)
        return columns[self.live[columns]]

    def require_room(self, size: int) -> None:
        if size < len(self.forced):
            raise InputError(f"{size} is too few to select: keep already holds {len(self.forced)}")

    def name(self, unit: int) -> str:
        return ", ".join(self.names[j] for j in self.columns([unit]).tolist())

    @lazy
    def _members(self) -> list[list[int]]:
        members: list[list[int]] = [[] for _ in range(self.count)]
        for column, unit in enumerate(self.unit.tolist()):
            members[unit].append(column)
        return members
