"""The histogram forest over a Dataset's bins."""

from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import Resampler
from featsift.kernels import forest, walking
from featsift.kernels.forest import WEIGHT_BITS, Features, Table, Trees

BAG_SHARE = 0.632
# The packed sums have 35 bits: 27 for the total weight, and 7 for a target whose mean size is 1.
TARGET_UNIT = 2.0**7
NOTHING = np.empty(0)


@dataclass(frozen=True)
class Forest:
    """A table made ready for trees, and the shape of the trees to grow on it."""

    table: Table
    resampler: Resampler
    outputs: int
    depth: int = 6
    leaf_rows: int = 3
    tree_rows: int = 20_000

    def __sizeof__(self) -> int:
        return int(self.table.codes.nbytes)

    @classmethod
    def each(cls, data: Dataset, raw: np.ndarray | None = None, **shape: int) -> list["Forest"]:
        """A forest for each output of the target, or for what these raw scores leave of it.

        It fits Newton's step, weighted by the curvature: with no scores, the centred number or
        class, or a rate. Several classes share one forest, which splits by Gini's impurity.
        """
        target, weights = data.target, data.unit_weights
        if raw is None and target.n_classes > 2:
            table = _table(data, np.ones(data.n_rows), weights, target.response)
            return [cls(table, data.resampler, int(target.response.max()) + 1, **shape)]
        residual, curvature = target.null_gradients(weights)
        if raw is not None:
            residual = target.gradients(raw, weights)[0]
        tables = []
        for pull, bend in zip(residual.T, curvature.T, strict=True):
            y = np.divide(pull, bend, out=np.zeros(len(pull)), where=bend > 0)
            share = bend / bend.mean() if bend.any() else weights
            y -= np.average(y, weights=share)
            y /= np.sqrt(np.average(y * y, weights=share)) or 1.0
            tables.append(_table(data, y, share, np.zeros(len(y), np.int32)))
        return [cls(table, data.resampler, 1, **shape) for table in tables]

    @property
    def n_rows(self) -> int:
        return len(self.table.y)

    def features(
        self,
        columns: np.ndarray,
        shadowed: np.ndarray = NOTHING,
        donors: tuple[np.ndarray, ...] = (),
    ) -> Features:
        """The columns, followed by a shadow of each of ``shadowed`` for each set of donors."""
        column = np.concatenate([columns, np.tile(shadowed, len(donors))]).astype(np.int64)
        view = np.repeat(np.arange(len(donors) + 1), [len(columns)] + [len(shadowed)] * len(donors))
        return Features(column, view, np.array([np.arange(self.n_rows), *donors], np.int32))

    def bags(self, rng: np.random.Generator, n_trees: int) -> np.ndarray:
        share = min(BAG_SHARE, self.tree_rows / self.n_rows)
        share = max(share, min(BAG_SHARE, 12 / self.resampler.n_units))
        return self.resampler.bags(rng, n_trees, share, min(share, 1 - share))

    def grow(
        self,
        features: Features,
        roles: np.ndarray,
        rng: np.random.Generator,
        tries: int | None = None,
    ) -> Trees:
        """One tree for each row of ``roles``. By default a node tries √features of them."""
        n_trees, count = len(roles), len(features.column)
        leaf_rows = min(self.leaf_rows, max(1, self.n_rows // 15))
        shape = n_trees, min(2 ** (self.depth + 1), 2 * self.n_rows // leaf_rows + 2)
        trees = Trees(
            roles,
            np.zeros(shape, np.int32),
            np.zeros(shape, np.int32),
            np.zeros((*shape, 4), np.uint64),
            np.zeros((*shape, self.outputs)),
            np.zeros(shape),
        )
        seeds = rng.bit_generator.random_raw(n_trees)
        least = int((leaf_rows - 0.5) * 2 ** (WEIGHT_BITS - 1) / self.n_rows)
        tries = min(count, tries or int(np.ceil(np.sqrt(count))))
        forest.grow(self.table, features, trees, seeds, self.depth, least, tries, TARGET_UNIT)
        return trees

    def training_gains(self, features: Features, trees: Trees) -> np.ndarray:
        """Each feature's decrease in impurity on the trees' own rows, summed over trees."""
        gains = np.bincount(trees.feature.ravel(), trees.gain.ravel(), len(features.column))
        return gains / 2 ** (WEIGHT_BITS - 1)

    def permutation_losses(
        self, features: Features, trees: Trees, rng: np.random.Generator
    ) -> np.ndarray:
        """Trees x features: the rise in held-out error when the feature is shuffled."""
        losses = np.zeros((len(trees.roles), len(features.column)))
        donors = self.resampler.donors(rng)
        walking.permutation_losses(self.table, features, trees, self.depth, donors, losses)
        return losses

    @property
    def impurity(self) -> float:
        """The target's own impurity, in the units of the gains and losses."""
        if self.outputs == 1:
            return 1.0
        return 1 - np.square(np.bincount(self.table.output, self.table.weights) / self.n_rows).sum()


def _table(data: Dataset, y: np.ndarray, weights: np.ndarray, output: np.ndarray) -> Table:
    bins = data.bins
    whole = np.floor(weights * (2 ** (WEIGHT_BITS - 1) / data.n_rows)).astype(np.int64) + 1
    packed = (np.round(whole * y * TARGET_UNIT).astype(np.int64) << WEIGHT_BITS) + whole
    codes, units = np.ascontiguousarray(bins.codes), data.resampler.units.astype(np.int32)
    return Table(codes, bins.counts, bins.category, packed, output, y, weights, units)
