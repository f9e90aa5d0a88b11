"""Scores from tree models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import TRAIN, generator
from featsift.errors import require_count
from featsift.models.forest import Forest
from featsift.models.lightgbm import LightGBM
from featsift.scores.registry import MODELLED, Statistic, method

TREES: dict[str, Any] = {**MODELLED, "family": "embedded", "fewest_rows": 5}
BATCH = 10
MOST_ROWS = 150_000


@method(**TREES, bins=True, cost="trees · n · √p", reference="Nembrini et al. 2018")
def forest_impurity(data: Dataset, *, n_trees: int = 300, max_depth: int = 8) -> Statistic:
    """A forest's decrease in impurity, less that of the column's shuffled twin, so noise scores 0.

    The value is a share of the target's own impurity.
    """
    return _over_batches(_corrected_gains, data, n_trees, max_depth)


@method(**TREES, bins=True, cost="trees · n · √p", reference="Breiman 2001")
def forest_permutation(data: Dataset, *, n_trees: int = 200, max_depth: int = 8) -> Statistic:
    """The rise in a forest's out-of-bag error when the column is shuffled.

    The value is a share of the target's variance, or of its Gini impurity.
    """
    return _over_batches(_permutation_losses, data, n_trees, max_depth)


@method(**TREES, sparse=True, learns_blanks=True, cost="100 · n · p", reference="Ke et al. 2017")
def lightgbm_gain(data: Dataset) -> Statistic:
    """The column's share of LightGBM's total gain, at default settings. It is no split count."""
    settings = {"num_threads": parallel.workers(), "deterministic": True, "force_col_wise": True}
    gains = LightGBM(data, settings).fit(np.arange(data.n_columns)).importances()
    return Statistic(gains / (gains.sum() or 1.0))


def _over_batches(
    batch: Callable[[int, Forest], np.ndarray], data: Dataset, n_trees: int, max_depth: int
) -> Statistic:
    """The mean of ``batch``'s importance for a tree, and its standard error over the batches."""
    require_count("n_trees", n_trees, 1)
    require_count("max_depth", max_depth, 1)
    forests = Forest.each(data.sample(MOST_ROWS), depth=min(max_depth, 20))
    numbers = range(max(2, -(-n_trees // (BATCH * len(forests)))))
    found = np.mean(
        [
            np.array(parallel.run(batch, numbers, forest, label="Growing trees")) / forest.impurity
            for forest in forests
        ],
        axis=0,
    )
    return Statistic(found.mean(axis=0), errors=found.std(axis=0, ddof=1) / np.sqrt(len(found)))


def _corrected_gains(number: int, forest: Forest) -> np.ndarray:
    rng = generator(forest.resampler.seed, "impurity", number)
    columns = np.arange(len(forest.table.codes))
    features = forest.features(columns, columns, (forest.resampler.donors(rng),))
    trees = forest.grow(features, forest.bags(rng, BATCH), rng)
    real, twin = forest.training_gains(features, trees).reshape(2, -1)
    return (real - twin) / (BATCH * max(np.mean(trees.roles == TRAIN), 1e-9))


def _permutation_losses(number: int, forest: Forest) -> np.ndarray:
    rng, p = generator(forest.resampler.seed, "permutation", number), len(forest.table.codes)
    features = forest.features(np.arange(p))
    trees = forest.grow(
        features, forest.bags(rng, BATCH), rng, tries=min(p // 3 + 1, int(2 * p**0.5))
    )
    return forest.permutation_losses(features, trees, rng).mean(axis=0)
