"""A column cut into a few steps, by a rule that can be saved and applied to other rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from featsift.data.blocks import Block
from featsift.data.kinds import Kind
from featsift.kernels.binning import bin_extremes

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
            for digits in range(6, 18):
                ends = (f"%.{digits}g " * len(self.edges) % tuple(self.edges)).split()
                if len(set(ends)) == len(ends):
                    break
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


def learn_steps(
    block: Block, wanted: int = STEPS, least: float = 0.0
) -> tuple[list[Steps], np.ndarray]:
    """Each column's steps: one for each value if ``wanted`` suffice, and else of even weight.

    Of more levels than that, the commonest that weigh at least ``least`` are told apart. Also
    returns each row's step, columns x rows.
    """
    bins, found = block.bins(wanted), []
    above, below = bin_extremes(block.values, bins.codes, bins.counts.max())
    above, below = above[:, 1:], below[:, :-1]
    with np.errstate(invalid="ignore"):
        middles = below / 2 + above / 2
    edges, counts = np.where(middles < above, middles, below), np.maximum(bins.counts - 2, 0)
    placed = np.where(bins.codes, bins.codes - 1, (counts + 1).astype(np.uint8)[:, np.newaxis])
    for j, (kind, count) in enumerate(zip(block.data.kinds.tolist(), counts.tolist(), strict=True)):
        if has_levels(kind):
            found.append(Steps(Kind(kind), levels=_levels(block, j, wanted, least)))
            placed[j] = found[j].place(block, j)
        else:
            found.append(Steps(Kind(kind), edges[j, :count].tolist()))
    return found, placed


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
