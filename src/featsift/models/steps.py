"""A column cut into a few steps, by a rule that can be saved and applied to other rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from featsift.data.blocks import Block
from featsift.data.kinds import Kind

STEPS, MOST_LEVELS = 10, 50


@dataclass(frozen=True)
class Steps:
    """Ranges that end at ``edges``, or ``levels`` and then all others. The last step is missing."""

    kind: Kind
    edges: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.edges) + len(self.levels) + 2

    def place(self, block: Block, column: int) -> np.ndarray:
        """Each row's step. Levels are matched by their labels."""
        if not has_levels(self.kind):
            return self.place_numbers(block.values[column])
        return self.place_codes(block.values[column], block.data.levels(column))

    def place_numbers(self, values: np.ndarray) -> np.ndarray:
        steps = np.isnan(values) * np.uint8(len(self) - 1)
        for edge in self.edges:  # a few plain passes beat a search
            steps += (values > edge).view(np.uint8)
        return steps

    def place_codes(self, codes: np.ndarray, labels: list[str]) -> np.ndarray:
        known = {label: step for step, label in enumerate(self.levels)}
        # A gap turns a column of whole codes into floats.
        alike = {label.removesuffix(".0"): step for label, step in known.items()}
        by_code = [
            known.get(label, alike.get(label.removesuffix(".0"), len(known))) for label in labels
        ]
        return np.array([*by_code, len(self) - 1], np.uint8)[_whole(codes, len(labels))]

    @property
    def labels(self) -> list[str]:
        if has_levels(self.kind):
            return [*self.levels, "(other)", "(missing)"]
        if self.kind == Kind.BOOLEAN and self.edges:
            no, yes = self.place_numbers(np.array([0.0, 1.0])).tolist()
            words = {no: "false", yes: "true", len(self) - 1: "(missing)"}
            return [words.get(step, "(other)") for step in range(len(self))]
        if self.kind == Kind.DATE:
            ends = [str(np.datetime64(int(edge), "s")) for edge in self.edges]
        else:
            texts = ([f"{edge:.{digits}g}" for edge in self.edges] for digits in range(6, 18))
            ends = next((ends for ends in texts if len(set(ends)) == len(ends)), [])
        if not ends:
            return ["(any)", "(missing)"]
        between = [f"{low} to {high}" for low, high in pairwise(ends)]
        return [f"up to {ends[0]}", *between, f"over {ends[-1]}", "(missing)"]


def has_levels(kind: int) -> bool:
    return kind in (Kind.ORDINAL, Kind.CATEGORY)


def needs_declaring(levels: Sequence[str]) -> bool:
    """Whether a file's reader must be told that a column of these levels is text.

    Words need no telling, and without it their spellings are merged as they were the first time.
    """
    return any(not any(map(str.isalpha, level)) for level in levels)


def learn_steps(block: Block, wanted: int = STEPS, least: float = 0.0) -> list[Steps]:
    """Each column's steps: one for each value if ``wanted`` suffice, and else of even weight.

    Of more levels than that, the commonest that weigh at least ``least`` are told apart.
    """
    codes, found = block.bins(wanted).codes, []
    for j, kind in enumerate(map(Kind, block.data.kinds.tolist())):
        if has_levels(kind):
            found.append(Steps(kind, levels=_levels(block, j, wanted, least)))
            continue
        ranks = block.dense_ranks
        order = ranks.order[ranks.start[j] :][: ranks.count[j]]
        ends = np.cumsum(np.bincount(codes[j])[1:])[:-1]
        below, above = block.values[j][order[ends - 1]], block.values[j][order[ends]]
        middles = below / 2 + above / 2
        found.append(Steps(kind, np.where(middles < above, middles, below).tolist()))
    return found


def _levels(block: Block, column: int, wanted: int, least: float) -> list[str]:
    labels = block.data.levels(column)
    codes = _whole(block.values[column], len(labels))
    sizes = np.bincount(codes, block.data.weights, len(labels) + 1)[:-1]
    common = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(common) > wanted:
        common = common[sizes[common] >= least][:MOST_LEVELS]
    return [labels[code] for code in np.sort(common).tolist()]


def _whole(codes: np.ndarray, missing: int) -> np.ndarray:
    return np.fmin(codes, missing).astype(np.intp)
