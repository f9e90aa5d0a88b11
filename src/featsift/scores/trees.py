"""Scores from tree models."""

from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import HELD_OUT, TRAIN, Fold, generator
from featsift.errors import require_count
from featsift.models.catalogue import check_model, fit_model
from featsift.models.forest import Forest
from featsift.models.lightgbm import Boosted
from featsift.models.metrics import Metric, make_metric
from featsift.scores.registry import Statistic, method

TREES: dict[str, Any] = {"scope": "table", "weights": True, "seeded": True, "fewest_rows": 5}
BATCH = 10
MOST_ROWS = 150_000
SINGLE_FEATURE_TREES = 8


@method(
    **TREES, family="embedded", bins=True, cost="trees · n · √p", reference="Nembrini et al. 2018"
)
def forest_impurity(data: Dataset, *, n_trees: int = 300, max_depth: int = 8) -> Statistic:
    """A forest's decrease in impurity, less that of the column's shuffled twin, so noise scores 0.

    The value is a share of the target's own impurity.
    """
    return _over_batches(_corrected_gains, data, n_trees, max_depth)


@method(**TREES, family="embedded", bins=True, cost="trees · n · √p", reference="Breiman 2001")
def forest_permutation(data: Dataset, *, n_trees: int = 200, max_depth: int = 8) -> Statistic:
    """The rise in a forest's out-of-bag error when the column is shuffled.

    The value is a share of the target's variance, or of its Gini impurity.
    """
    return _over_batches(_permutation_losses, data, n_trees, max_depth)


@method(**TREES, family="embedded", sparse=True, cost="100 · n · p", reference="Ke et al. 2017")
def lightgbm_gain(data: Dataset) -> Statistic:
    """The column's share of LightGBM's total gain, at default settings. It is no split count."""
    settings = {"num_threads": parallel.workers(), "deterministic": True, "force_col_wise": True}
    gains = Boosted(data, settings).importances()
    return Statistic(gains / (gains.sum() or 1.0))


@method(
    **TREES, family="wrapper", bins=True, cost="folds · n", reference="Guyon and Elisseeff 2003"
)
def single_feature_model(
    data: Dataset, *, estimator: Any = None, cv: Any = None, scoring: Any = None
) -> Statistic:
    """The cross-validated score of the column alone, on a shallow forest or any ``estimator``."""
    folds, metric = data.resampler.folds(cv), make_metric(scoring, data.target)
    spans = np.array_split(np.arange(data.n_columns), min(data.n_columns, 64))
    if estimator is None:
        forest = Forest.on(data, depth=4, leaf_rows=5)
        job: tuple[Any, ...] = _alone_in_forest, spans, data, folds, metric, forest
    else:
        check_model(estimator, data)
        job = _alone_in_model, spans, data, folds, metric, estimator
    by_fold = np.ma.masked_invalid(np.vstack(parallel.run(*job, label="Scoring columns")))
    errors = by_fold.std(axis=1, ddof=1) / np.sqrt(by_fold.count(axis=1))
    return Statistic(by_fold.mean(axis=1).filled(np.nan), errors=errors.filled(np.nan))


def _over_batches(batch: Any, data: Dataset, n_trees: int, max_depth: int) -> Statistic:
    """The mean of ``batch``'s importance for a tree, and its standard error over the batches."""
    require_count("n_trees", n_trees, 1)
    require_count("max_depth", max_depth, 1)
    forest = Forest.on(data.sample(MOST_ROWS), depth=min(max_depth, 20))
    numbers = range(max(2, -(-n_trees // BATCH)))
    found = np.array(parallel.run(batch, numbers, forest, label="Growing trees")) / forest.impurity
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


def _alone_in_forest(
    columns: np.ndarray, data: Dataset, folds: list[Fold], metric: Metric, forest: Forest
) -> np.ndarray:
    forest = forest.shaped(
        table=forest.table._replace(units=np.arange(data.n_rows, dtype=np.int32))
    )
    scores = np.empty((len(columns), len(folds)))
    for k, (train, test) in enumerate(folds):
        rng, roles = data.rng("single", k), np.zeros((SINGLE_FEATURE_TREES, data.n_rows), np.uint8)
        share = min(0.7, forest.tree_rows / len(train))
        roles[:, train] = TRAIN * (rng.random((len(roles), len(train))) < share)
        roles[:, test] = HELD_OUT
        for i, column in enumerate(columns):
            parallel.checkpoint()
            features = forest.features(column[np.newaxis])
            predictions = forest.predict_held_out(features, forest.grow(features, roles, rng))
            scores[i, k] = metric(data, test, predictions[test])
    return scores


def _alone_in_model(
    columns: np.ndarray, data: Dataset, folds: list[Fold], metric: Metric, model: Any
) -> list[list[float]]:
    def score(alone: Dataset, train: np.ndarray, test: np.ndarray) -> float:
        return metric(data, test, fit_model(model, alone.take(train)).predict(alone.take(test)))

    return [[score(data.take(columns=[j]), *fold) for fold in folds] for j in columns]
