"""How one table's cells became numbers, so that another's become the same numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from featsift.data.dataset import LABELLED, Dataset
from featsift.data.kinds import Kind
from featsift.data.sources import CodedSource
from featsift.data.text import numbers_of


@dataclass(frozen=True, eq=False)
class Coding:
    """Each column's kind, its ``levels`` if it has any, and its least and greatest value.

    Left to itself, a batch of a few rows would number its levels, tell numbers from text and
    place its infinities in a way of its own.
    """

    kinds: np.ndarray
    levels: dict[int, list[str]]
    extremes: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> Coding:
        labelled = np.flatnonzero(np.isin(data.kinds, LABELLED)).tolist()
        extremes = np.hstack(data.scan(lambda block: block.extremes, dense=False))
        return cls(data.kinds, {j: data.levels(j) for j in labelled}, extremes)

    def apply(self, new: Dataset) -> Dataset:
        """The same columns of another table. A category's new levels follow the known ones."""
        values = new.source.read_as_is(new.columns, new.rows)
        values = np.where(np.isinf(values), values.clip(*self.extremes[..., np.newaxis]), values)
        levels = dict(self.levels)
        for j, (was, now) in enumerate(zip(self.kinds.tolist(), new.kinds.tolist(), strict=True)):
            if now not in LABELLED or (now == Kind.BOOLEAN and was <= Kind.BOOLEAN):
                continue
            if was in LABELLED:
                every, meanings = _matched(self.levels[j], new.levels(j))
                if was == Kind.CATEGORY:
                    levels[j] = every
                else:  # a new level has no place in an order
                    meanings[meanings >= len(levels[j])] = np.nan
            else:
                meanings = numbers_of(new.levels(j), new.names[j])
            values[j] = np.append(meanings, np.nan)[np.nan_to_num(values[j], nan=-1).astype(int)]
        return replace(new.on(CodedSource(values.T, new.names, self.kinds, levels)), rows=None)


def _matched(known: list[str], levels: list[str]) -> tuple[list[str], np.ndarray]:
    """The known levels and then the new ones, and each level's code among those."""
    spelt, exact = {_plainly(label): label for label in known}, set(known)
    levels = [own if own in exact else spelt.get(_plainly(own), own) for own in levels]
    code = {label: k for k, label in enumerate(dict.fromkeys([*known, *levels]))}
    return list(code), np.array([code[own] for own in levels], float)


def _plainly(label: str) -> str:
    """A gap turns whole codes into floats. A reader merges case, and makes yes and no booleans."""
    from featsift.files.spellings import TRUTH

    word = label.strip().removesuffix(".0").lower()
    return str(TRUTH.get(word, word))
