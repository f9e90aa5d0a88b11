"""Narrowing many columns to those worth a model's time, on training rows alone."""

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.models.forest import Forest
from featsift.scores.marginal import marginal_log_pvalues

MODEL_CELLS, MODEL_COLUMNS = 15_000_000, 5000
FOREST_CELLS = 100_000_000


def affordable(train: Dataset, forced: np.ndarray, n_rows: int, fewest: int) -> np.ndarray:
    """The columns that models are fitted on, ascending: all, unless the table is too large."""
    room = max(min(MODEL_COLUMNS, MODEL_CELLS // n_rows), 100, fewest, len(forced))
    if train.n_columns <= room:
        return np.arange(train.n_columns)
    marginal = np.argsort(marginal_log_pvalues(train), kind="stable")
    seen = np.sort(marginal[: max(room, FOREST_CELLS // n_rows)])
    joint = seen[np.argsort(-forest_gains(train.take(columns=seen)), kind="stable")]
    return np.sort(merged(forced, joint, marginal)[:room])


def forest_gains(data: Dataset) -> np.ndarray:
    """Each column's permutation importance in a forest, which sees interactions."""
    forest, rng = Forest.on(data, tree_rows=8000), data.rng("shortlist")
    features, gains = forest.features(np.arange(data.n_columns)), np.zeros(data.n_columns)
    for _ in range(3):
        parallel.checkpoint()
        trees = forest.grow(features, forest.bags(rng, 30), rng, int(2 * np.sqrt(data.n_columns)))
        gains += forest.permutation_losses(features, trees, rng).sum(axis=0)
    return gains


def merged(first: np.ndarray, *orders: np.ndarray) -> np.ndarray:
    """``first``, then each other column by its best place in any order, earlier orders ahead."""
    places = np.concatenate([np.full(len(first), -1), *(np.arange(len(order)) for order in orders)])
    columns = np.concatenate([first, *orders])[np.argsort(places, kind="stable")]
    return columns[np.sort(np.unique(columns, return_index=True)[1])]
