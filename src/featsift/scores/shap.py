"""How far each column moves a tree model's output on rows that the model has not seen."""

import functools
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.models.catalogue import make_model
from featsift.models.lightgbm import LightGBM, settings_for
from featsift.models.own.fitted import Fitted
from featsift.models.shap import lightgbm_values, mean_absolute_shap, mean_sizes
from featsift.scores.registry import MODELLED, Statistic, method

FOLDS, MOST_ROWS = 3, 3000
TALL_FOLDS = 10
ROWS_A_BIN, FEWEST_BINS = 8, 15


@method(
    **MODELLED,
    family="embedded",
    learns_blanks=True,
    sparse=True,
    fewest_rows=6,
    cost="folds · trees · (n · p + leaves · depth)",
    reference="Lundberg et al. 2020",
)
def shap(data: Dataset, *, estimator: Any = None, cv: Any = None) -> Statistic:
    """The mean absolute TreeSHAP value on held-out rows, of LightGBM or any tree ``estimator``.

    Values are in the units of the model's raw output. LightGBM's are log odds for classes, and
    standard deviations for a number. At most about 3,000 rows are explained.
    """
    if isinstance(estimator, str) and estimator != "lightgbm":
        raise InputError(f"shap's estimator is 'lightgbm' or a tree model, not {estimator!r}")
    folds = _folds(data) if cv is None else data.resampler.folds(cv)
    if estimator is None or isinstance(estimator, str):
        model: Any = functools.partial(_lightgbm, fits=len(folds))
    else:
        model = make_model(estimator, data)
    sizes = parallel.run(_in_fold, folds, data, model, MOST_ROWS // len(folds))
    shares = [data.unit_weights[test].sum() for _, test in folds]
    return Statistic(np.average(sizes, axis=0, weights=shares))


def _folds(data: Dataset) -> list[Fold]:
    """Where a tenth of the rows are enough to explain, one model of the rest beats three."""
    if data.resampler.n_units >= TALL_FOLDS * MOST_ROWS and data.time is None:
        return data.resampler.folds(TALL_FOLDS)[:1]
    return data.resampler.folds(FOLDS)


def _lightgbm(train: Dataset, fits: int) -> LightGBM:
    """One of ``fits`` that share the cores. By columns, its threads do not change its sums."""
    settings = settings_for(train) | {"num_threads": max(1, parallel.workers() // fits)}
    settings |= {"force_row_wise": False, "force_col_wise": True, "deterministic": True}
    if train.n_columns > train.n_rows:  # trying each column's cuts is then most of the work
        bins = max(train.n_rows // ROWS_A_BIN, FEWEST_BINS)
        settings["max_bin"] = min(settings["max_bin"], bins)
        settings["enable_bundle"] = train.is_sparse  # the search for bundles is quadratic
    return LightGBM(train, settings)


def _in_fold(fold: Fold, data: Dataset, model: Any, most: int) -> np.ndarray:
    learner, columns = model(data.take(fold[0])), np.arange(data.n_columns)
    held_out = data.take(fold[1]).sample(max(most, 100))
    fitted, matrix = learner.fit(columns), learner.encode(held_out)
    if isinstance(fitted, Fitted):
        return mean_absolute_shap(fitted, matrix, held_out.weights)
    explain = functools.partial(lightgbm_values, fitted.booster)
    return mean_sizes(explain, matrix, columns, held_out.weights, len(columns))
