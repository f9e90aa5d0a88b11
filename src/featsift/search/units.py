"""What a search may move: columns, or families of them that are kept or dropped whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from featsift.data import units as data_units
from featsift.data.dataset import Dataset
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
        self._all = data_units.Units.of(data, np.arange(data.n_columns), kept, families)
        self.unit = self._all.owner
        self.alive = np.bincount(self.unit, self.live) > 0
        self.count, self.forced = len(self._all), self._all.forced.tolist()

    @lazy
    def free(self) -> list[int]:
        return np.setdiff1d(np.flatnonzero(self.alive), self.forced).tolist()

    def columns(self, units: Iterable[int]) -> np.ndarray:
        """These units' live columns, in the same order."""
        columns = self._all.members(np.fromiter(units, np.int64))
        return columns[self.live[columns]]

    def require_room(self, size: int) -> None:
        if size < len(self.forced):
            raise InputError(f"{size} is too few to select: keep already holds {len(self.forced)}")

    def name(self, unit: int) -> str:
        return ", ".join(self.names[j] for j in self.columns([unit]).tolist())
