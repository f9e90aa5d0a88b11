"""Each column as a few terms: a line, curves, its levels, its blanks. Terms are rows here."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import special

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.errors import InputError
from featsift.scores.entries import quantiles
from featsift.scores.fitting import standardize

NEARLY_NORMAL = 0.9
FEWEST_LEVEL_ROWS = 3
ROWS_A_LEVEL = 8
MOST_LEVELS = 250
NOBODY = -1
# A term whose standard deviation is less than this varies only by rounding.
FLAT = 1e-9


class Shape(IntEnum):
    """A column has at most one LINE. A LEVEL marks some rows. The last two are suggested."""

    LINE = 0
    CURVE = 1
    LEVEL = 2
    STEP = 3
    PRODUCT = 4


@dataclass(frozen=True)
class Terms:
    """``values`` is terms x rows, each with mean 0 and variance 1, but for a constant first one.

    ``owners`` is 2 x terms: the column that a term is made of, twice, or a product's two. The
    first ``forced`` terms are the constant and the covariates'. For a covariate it says NOBODY,
    in steps and products too.
    """

    values: np.ndarray
    owners: np.ndarray
    shape: np.ndarray
    forced: int

    @classmethod
    def of(cls, data: Dataset) -> Terms:
        n, curves = data.n_rows, curve_count(data.n_rows)
        needed = 24 * n * (2 + curves) * data.n_columns
        require_memory(needed, f"testing {data.n_columns:,} columns given each other")
        given = data.covariates.scan(_expand) if data.adjust else []
        forced = 1 + sum(len(part[0]) for part in given)
        if 2 * forced > n:
            raise InputError(
                f"adjust takes {forced - 1:,} terms, which is too many for {n:,} rows; "
                "name fewer columns, or ones with fewer levels"
            )
        found = data.scan(_expand)
        counts = np.concatenate([part[2] for part in found])
        owner = np.append(np.full(forced, NOBODY), np.repeat(np.arange(len(counts)), counts))
        values = np.vstack([np.ones((1, n)), *(part[0] for part in given + found)])
        shape = np.concatenate([[Shape.CURVE], *(part[1] for part in given + found)])
        return cls(values, np.array([owner, owner]), shape, forced)

    @property
    def factors(self) -> np.ndarray:
        """The terms that may be multiplied together."""
        return np.flatnonzero((self.shape == Shape.LINE) | (self.shape == Shape.LEVEL))

    def owned_by(self, columns: np.ndarray) -> np.ndarray:
        """Which terms involve any of these columns."""
        marked = np.zeros(max(self.owners.max(), columns.max(initial=0)) + 2, bool)
        marked[columns] = True
        return marked[self.owners[0]] | marked[self.owners[1]]

    def extended(self, values: np.ndarray, owners: np.ndarray, shape: np.ndarray) -> Terms:
        varied = standardize(values) > FLAT
        return Terms(
            np.vstack([self.values, values[varied]]),
            np.hstack([self.owners, owners[:, varied]]),
            np.append(self.shape, shape[varied]),
            self.forced,
        )


def curve_count(n_rows: int) -> int:
    """As for any smoother, the detail that rows can show grows with their cube root."""
    return int(np.clip(round(n_rows ** (1 / 3) / 2.5), 2, 8))


def _expand(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms and their shapes, column after column, and how many each column has."""
    values, numbers = block.values, np.flatnonzero(~block.category)
    share = np.nan_to_num(quantiles(block)[numbers], copy=False, nan=0.5)
    terms, owner, shape = _of_numbers(values[numbers], share, block.ranks.levels[numbers])
    parts = [(terms, numbers[owner], shape)]
    for j in np.flatnonzero(block.category).tolist():
        marks = _of_levels(values[j])
        level = Shape.LINE if len(marks) == 1 else Shape.LEVEL
        parts.append((marks, np.full(len(marks), j), np.full(len(marks), level)))
    terms, owner, shape = (np.concatenate(field) for field in zip(*parts, strict=True))
    order = np.argsort(owner, kind="stable")
    return terms[order], shape[order], np.bincount(owner, minlength=len(values))


def _of_levels(codes: np.ndarray) -> np.ndarray:
    """A mark for each of the commoner levels, of which being blank is one."""
    codes = np.nan_to_num(codes + 1).astype(np.int64)
    sizes = np.bincount(codes)
    most = 1 if np.count_nonzero(sizes) == 2 else min(len(codes) // ROWS_A_LEVEL + 1, MOST_LEVELS)
    levels = np.argsort(-sizes, kind="stable")[:most]
    marks = (codes == levels[sizes[levels] >= FEWEST_LEVEL_ROWS, np.newaxis]).astype(float)
    return marks[standardize(marks) > FLAT]


def _of_numbers(
    plain: np.ndarray, share: np.ndarray, distinct: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Terms, their owners and their shapes, from numbers, their ranks and their counts of values.

    The line is the number itself, or its normal score if it is far from normal, and then the
    number is the first curve. The next is the score's square, and the rest are waves in the rank.
    """
    n, blank, score = plain.shape[1], np.isnan(plain), special.ndtri(share)
    standardize(score)
    standardize(plain)
    skewed = np.square(np.einsum("ji,ji->j", score, plain) / n) < NEARLY_NORMAL
    waves = np.arange(2, curve_count(n) + 1, dtype=np.float32)
    angle = (np.pi * share).astype(np.float32)
    candidates = [
        (np.where(skewed[:, np.newaxis], score, plain), distinct > 1),
        (plain, skewed & (distinct > 2)),
        (np.minimum(score * score, 9), distinct > 2 + skewed),
        *((np.cos(wave * angle), distinct > wave + 1 + skewed) for wave in waves[1:]),
        (np.cos(2 * angle), distinct > len(waves) + 2 + skewed),
        (blank, blank.any(axis=1)),
    ]
    owner = np.concatenate([np.flatnonzero(wanted) for _, wanted in candidates])
    shapes = [Shape.LINE, *[Shape.CURVE] * (len(candidates) - 2), Shape.LEVEL]
    shape = np.repeat(shapes, [wanted.sum() for _, wanted in candidates])
    terms = np.concatenate([term[wanted] for term, wanted in candidates], dtype=float)
    varied = standardize(terms) > FLAT
    return terms[varied], owner[varied], shape[varied]
