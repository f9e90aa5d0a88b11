"""What a subset search may move, and its record of the best subset of each size."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError, listed
from featsift.models.design import varying
from featsift.records import Trace


@dataclass(frozen=True)
class Units:
    """Sets of columns that move together, by their first column. Constant columns are in none.

    ``forced`` units are in every subset, and ``free`` ones are searched over. ``count`` includes
    the units that were constant throughout.
    """

    members: list[np.ndarray]
    names: list[str]
    forced: list[int]
    free: list[int]
    count: int

    @classmethod
    def of(cls, data: Dataset, keep: Any = None, feature_groups: Any = None) -> Units:
        kept, live = data.find(keep, "keep"), live_columns(data)
        live[kept] = True
        groups = column_sets(data, feature_groups)
        members = [unit for group in groups if len(unit := group[live[group]])]
        names = [", ".join(data.names[j] for j in unit.tolist()) for unit in members]
        wanted = set(kept.tolist())
        is_free = [wanted.isdisjoint(unit.tolist()) for unit in members]
        forced = [u for u, free in enumerate(is_free) if not free]
        return cls(members, names, forced, np.flatnonzero(is_free).tolist(), len(groups))

    def columns(self, units: Iterable[int]) -> np.ndarray:
        """These units' columns, in the same order."""
        return np.concatenate([np.empty(0, np.int64), *(self.members[u] for u in units)])


@dataclass(frozen=True)
class Record:
    """A subset of units, best first, with its mean score and the score on each fold."""

    units: list[int]
    score: float
    fold_scores: np.ndarray


def live_columns(data: Dataset) -> np.ndarray:
    """Which columns can be selected."""
    live = varying(data)
    if not live.any():
        raise InputError("every column is constant or empty, so none can be selected")
    return live


def column_sets(data: Dataset, feature_groups: Any) -> list[np.ndarray]:
    """The given groups of columns, and each other column alone."""
    if isinstance(feature_groups, dict):
        feature_groups = feature_groups.values()
    given = () if feature_groups is None else feature_groups
    groups = [np.sort(data.find(group, "feature_groups")) for group in given]
    uses = np.bincount(np.concatenate([np.empty(0, int), *groups]), minlength=data.n_columns)
    if len(twice := np.flatnonzero(uses > 1)):
        raise InputError(f"feature_groups lists {listed(data.names[j] for j in twice)} twice")
    alone = np.flatnonzero(uses == 0)[:, np.newaxis]
    return sorted([*filter(len, groups), *alone], key=lambda group: group[0])


def search_trace(units: Units, records: Sequence[Record], scoring: Any) -> Trace:
    """The records' scores by size, each with what it changed from the one before."""
    steps, before = [], None
    for record in records:
        now = set(record.units)
        if before is None:
            before = now if len(now) > len(units.forced) + 1 else set(units.forced)
        changes = [f"+ {units.names[u]}" for u in sorted(now - before)]
        steps.append(", ".join(changes + [f"− {units.names[u]}" for u in sorted(before - now)]))
        before = now
    sizes = [len(units.columns(record.units)) for record in records]
    return score_trace(sizes, [record.score for record in records], scoring, steps)


def score_trace(sizes: Sequence[int], scores: Any, scoring: Any, steps: list[str]) -> Trace:
    """Cross-validated scores by the number of columns, in the order in which they were found."""
    metric = scoring if isinstance(scoring, str) else "score"
    series = {metric: [float(score) for score in scores]}
    x = [float(size) for size in sizes]
    return Trace("search", "columns", f"cross-validated {metric}", x, series, steps=steps)
