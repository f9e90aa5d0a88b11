"""What a selection keeps or drops: a column, or a family of them, at a cost."""

from __future__ import annotations

import fnmatch
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.labels import name_list
from featsift.errors import InputError, listed, unknown
from featsift.lazy import lazy


@dataclass(frozen=True, eq=False)
class Units:
    """``owner`` gives each candidate column's unit; units are numbered by their first column.

    ``forced`` units are in every list, and the ``covariates``, which are columns that follow the
    candidates, in every model. ``families`` holds the units that the caller named.
    """

    owner: np.ndarray
    names: list[str]
    forced: np.ndarray
    covariates: np.ndarray
    families: frozenset[int] = frozenset()
    costs: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        table: Dataset,
        usable: np.ndarray,
        forced: np.ndarray,
        families: Any = None,
        costs: Any = None,
    ) -> Units:
        """The units of a table's ``usable`` columns. Options may also name its other columns."""
        members, first = find_families(table, families), np.arange(table.n_columns)
        label, is_usable = {}, np.isin(first, usable)
        for name, columns in members.items():
            if len(inside := columns[is_usable[columns]]):
                first[inside], label[int(inside[0])] = inside[0], name
        heads, owner = np.unique(first[usable], return_inverse=True)
        names = [label.get(j) or table.names[j] for j in heads.tolist()]
        unit_of = np.full(table.n_columns, -1)
        unit_of[usable] = owner
        return cls(
            owner,
            names,
            np.unique(unit_of[forced]),
            len(usable) + np.arange(len(table.adjust)),
            frozenset(unit_of[list(label)].tolist()),
            None if costs is None else _unit_costs(table, members, unit_of, costs),
        )

    def __len__(self) -> int:
        return len(self.names)

    @lazy
    def _members(self) -> list[np.ndarray]:
        ends = np.cumsum(np.bincount(self.owner))
        return np.split(np.argsort(self.owner, kind="stable"), ends[:-1])

    def members(self, units: Any) -> np.ndarray:
        """These units' columns, in the same order."""
        units = np.asarray(units, np.int64)
        if len(self) == len(self.owner) or not len(units):
            return units
        return np.concatenate([self._members[unit] for unit in units.tolist()])

    def columns(self, units: Any) -> np.ndarray:
        """The columns of a model of these units, ascending."""
        return np.concatenate([np.sort(self.members(units)), self.covariates])

    def holding(self, columns: Any) -> np.ndarray:
        """The units of these columns, in the order in which they first appear."""
        return first_of_each(self.owner[np.asarray(columns, np.int64)])

    def candidates(self, modelled: Dataset) -> Dataset:
        """A model's Dataset as scores take it: without its last columns, and adjusted for them."""
        if not len(self.covariates):
            return modelled
        first = modelled.n_columns - len(self.covariates)
        view = modelled.take(columns=slice(first))
        return view.changed(adjust=tuple(modelled.columns[first:].tolist()))

    def cost(self, units: Any) -> float:
        return 0.0 if self.costs is None else math.fsum(self.costs[np.asarray(units, np.int64)])


def first_of_each(*parts: Any) -> np.ndarray:
    """The numbers in these sequences, in order, without repeats."""
    joined = np.concatenate([np.asarray(part, np.int64) for part in parts])
    return joined[np.sort(np.unique(joined, return_index=True)[1])]


def find_families(data: Dataset, families: Any) -> dict[str, np.ndarray]:
    """Each family's columns, from names, positions and patterns such as "race_*"."""
    if families is None:
        return {}
    if not isinstance(families, Mapping):
        raise InputError(
            "families must map each name to its columns or a pattern, such as {'race': 'race_*'}"
        )
    header, found = data.header, {}
    taken: dict[int, str] = {}
    for key, given in families.items():
        name, columns = str(key), []
        for label in name_list(given, header):
            if isinstance(label, str) and label not in header and set(label) & set("*?["):
                matches = [j for j, own in enumerate(data.names) if fnmatch.fnmatchcase(own, label)]
                if not matches:
                    raise InputError(f"family {name!r}: the pattern {label!r} matches no column")
                columns += matches
            else:
                columns += data.find([label], f"family {name!r}").tolist()
        if not columns:
            raise InputError(f"family {name!r} has no columns")
        if name in data.positions and data.positions[name] not in columns:
            raise InputError(f"family {name!r} has the name of a column that is not in it")
        for j in columns:
            if taken.setdefault(j, name) != name:
                both = listed([taken[j], name])
                raise InputError(f"column {data.names[j]!r} is in two families: {both}")
        found[name] = np.unique(columns)
    return found


def _unit_costs(
    table: Dataset, families: dict[str, np.ndarray], unit_of: np.ndarray, costs: Any
) -> np.ndarray:
    """A family costs what is named for it, and what is named for its columns besides."""
    if not hasattr(costs, "items"):
        raise InputError("costs must map the names of families or columns to numbers")
    found, header, positions = np.zeros(unit_of.max() + 1), table.header, table.positions
    for key, cost in costs.items():
        name = str(key)
        if not isinstance(cost, numbers.Real) or not 0 <= float(cost) < math.inf:
            raise InputError(f"the cost of {name!r} must be a number from 0, not {cost!r}")
        if name not in families and name not in header and not isinstance(key, numbers.Integral):
            raise unknown("costs: family or column", name, [*families, *table.names])
        named = [] if name in families else table.named([key], "costs")
        columns = families.get(name, [positions[own] for own in named if own in positions])
        if (unit := unit_of[np.asarray(columns, np.int64)].max(initial=-1)) >= 0:
            found[unit] += float(cost)
    return found
