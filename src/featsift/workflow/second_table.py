"""Reading a test table by the first table's rules: its target, roles, levels and bins."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from featsift.data.base import Source
from featsift.data.blocks import Bins
from featsift.data.coding import Coding
from featsift.data.dataset import Dataset
from featsift.data.inputs import open_source
from featsift.data.intake import make_dataset
from featsift.data.kinds import Kind
from featsift.data.text import numbers_of
from featsift.errors import InputError, listed
from featsift.files import ReadOptions
from featsift.models.steps import needs_declaring

# The other kinds that a column may take in the test table, and still mean the same.
STANDS_FOR = {
    Kind.NUMBER: (Kind.BOOLEAN,),
    Kind.BOOLEAN: (Kind.NUMBER,),
    Kind.ORDINAL: (Kind.CATEGORY, Kind.BOOLEAN),
    Kind.CATEGORY: (Kind.ORDINAL, Kind.BOOLEAN),
}


def read_second_table(
    test: Any, first: Dataset, options: dict[str, Any], reading: ReadOptions | None
) -> Dataset:
    """``test`` is a table or a path that holds the target, or a pair (X, y).

    ``options`` are the run's.
    """
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    if np.isscalar(X) and not isinstance(X, str | os.PathLike):
        raise InputError(f"test (--test) must be a table, a path or a pair (X, y), not {X!r}")
    try:
        return _read(X, y, first, options, reading)
    except InputError as error:
        if "test table" in str(error):
            raise
        raise InputError(f"the test table: {error}") from error


def _read(
    X: Any, y: Any, first: Dataset, options: dict[str, Any], reading: ReadOptions | None
) -> Dataset:
    # A reader tells words from numbers by itself, so only levels that look like numbers are named.
    source, target = first.source, first.target
    categories = np.flatnonzero(np.isin(source.kinds, (Kind.CATEGORY, Kind.ORDINAL))).tolist()
    labels = [source.names[j] for j in categories if needs_declaring(source.levels(j))]
    labels = [name for name in labels if name not in first.targets]
    needed = {*source.names} - {*first.named(options.get("drop"), "drop")}
    needed |= {name for _, name in first.roles} | {*_sought(first)}
    needed |= {y} if isinstance(y, str) else set()
    only = tuple(needed) if source.given_names else None
    reading = replace(reading or ReadOptions(), categorical=tuple(labels), only=only)
    opened = open_source(X, reading, first.memory_limit)[0]
    if not (opened.given_names and source.given_names) and len(opened.names) != len(source.names):
        raise InputError(
            f"the test table has {len(opened.names):,} columns and the first {len(source.names):,}"
            ", and without names they are matched by position"
        )
    roles = {r: name for r, name in first.roles if r != "adjust" and name in opened.positions}
    if y is None:
        y = _target_names(first, opened)
    if absent := [n for r, n in first.roles if r in ("event", "exposure") and r not in roles]:
        raise InputError(f"the test table lacks {listed(absent)}, which is part of the target")
    if target.exposure is not None and (target.exposure != 1).any() and "exposure" not in roles:
        raise InputError("give exposure as the name of a column that the test table has too")
    later = make_dataset(
        opened if isinstance(X, str | os.PathLike) else X,
        y,
        task=target.kind,
        positive=None if target.n_classes else options.get("positive"),
        categorical=[name for name in labels if name in opened.positions],
        random_state=first.seed,
        memory_limit=first.memory_limit,
        unread=[name for name in opened.names if name not in needed],
        **roles,  # type: ignore[arg-type]
    )
    return replace(later, known_target=later.target.like(target), refused=first.refused)


def _sought(first: Dataset) -> list[str]:
    """The target's columns. One that came as a named series is sought under that name."""
    return list(first.targets or first.target.names or [first.target.name])


def _target_names(first: Dataset, opened: Source) -> Any:
    names = _sought(first)
    if not (absent := [name for name in names if name not in opened.positions]):
        return names if len(names) > 1 else names[0]
    if opened.target is None:
        raise InputError(
            f"the test table lacks the target {listed(absent)}; add it, or give test=(X, y)"
        )
    return None


def mismatch(first: Dataset, column: int, later: Dataset, own: int) -> str | None:
    """Why the test table's column cannot stand for the first table's, if it cannot."""
    was = Kind(first.source.kinds[first.columns[column]])
    now = Kind(later.source.kinds[later.columns[own]])
    if was == now or now in STANDS_FOR.get(was, ()):
        return None
    if now != Kind.OTHER and np.isnan(later.matrix([own])).all():
        return None
    name = first.names[column]
    if (was, now) == (Kind.NUMBER, Kind.CATEGORY):  # too few rows to show that it spells numbers
        with suppress(InputError):
            numbers_of(later.levels(own), name)
            return None
    return f"{name!r} is a {was.label} in the table, but a {now.label} in the test table"


def as_seen_by(train: Dataset, own: Dataset) -> Dataset:
    """The same columns of the test table, with the training rows' own levels and bins."""
    seen, codes = Coding.of(train).apply(own), np.empty((train.n_columns, own.n_rows), np.uint8)
    for j, kind in enumerate(train.kinds.tolist()):
        known, values = (data.matrix([j])[:, 0] for data in (train, seen))
        codes[j] = _binned_like(known, train.bins.codes[j], values, kind)
    seen.keep_bins(Bins(codes, train.bins.counts, train.bins.category))
    return seen


def _binned_like(known: np.ndarray, bins: np.ndarray, values: np.ndarray, kind: int) -> np.ndarray:
    """The bins that these values would have had. A new level gets one that no row has."""
    levels, first = np.unique(known, return_index=True)
    levels, bins = levels[bins[first] > 0], bins[first][bins[first] > 0]
    if not len(levels):
        return np.zeros(len(values), np.uint8)
    place = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
    new = (kind == Kind.CATEGORY) & (levels[place] != values)
    return np.where(np.isnan(values), 0, np.where(new, min(int(bins.max()) + 1, 255), bins[place]))
