"""How far each column moves a tree model's output on rows that the model has not seen."""

import functools
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.resampling import Fold
from featsift.errors import InputError
from featsift.models.catalogue import make_model
from featsift.models.own.fitted import Fitted
from featsift.models.shap import lightgbm_values, mean_absolute_shap, mean_sizes
from featsift.scores.registry import MODELLED, Statistic, method

FOLDS, MOST_ROWS = 3, 3000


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
    model = make_model("lightgbm" if estimator is None else estimator, data)
    folds = data.resampler.folds(FOLDS if cv is None else cv)
    sizes = parallel.run(_in_fold, folds, data, model, MOST_ROWS // len(folds))
    shares = [data.unit_weights[test].sum() for _, test in folds]
    return Statistic(np.average(sizes, axis=0, weights=shares))


def _in_fold(fold: Fold, data: Dataset, model: Any, most: int) -> np.ndarray:
    learner, columns = model(data.take(fold[0])), np.arange(data.n_columns)
    held_out = data.take(fold[1]).sample(max(most, 100))
    fitted, matrix = learner.fit(columns), learner.encode(held_out)
    if isinstance(fitted, Fitted):
        return mean_absolute_shap(fitted, matrix, held_out.weights)
    explain = functools.partial(lightgbm_values, fitted.booster)
    return mean_sizes(explain, matrix, columns, held_out.weights, len(columns))
