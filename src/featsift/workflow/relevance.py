"""Which columns bear on the target alone, whether or not a list needs them."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.cutoffs import significant
from featsift.scores.marginal import marginal_log_pvalues
from featsift.tasks import Regression

LEVEL = 0.05
MOST_OUTPUTS = 3


def linked_alone(data: Dataset) -> np.ndarray:
    """The columns that pass a Bonferroni-corrected test, most certain first."""
    views = [data, *_within_stretches(data)]
    log_p = np.min([marginal_log_pvalues(view) for view in views], axis=0) + np.log(len(views))
    return significant(log_p, LEVEL, family_wise=True)


def _within_stretches(data: Dataset) -> list[Dataset]:
    """A series with its target ranked within each stretch of time.

    The stretches' levels are few, and their swings hide a link that holds from one row to the next.
    What is left of one stretch says little of the next, so the stretches are tested as groups.
    """
    if data.time is None or data.resampler.n_units == data.n_rows:
        return []
    from scipy.stats import rankdata

    stretch, weights = data.resampler.units, data.unit_weights
    residuals = data.target.null_gradients(weights)[0].T[:MOST_OUTPUTS] / weights
    ranks = np.empty(residuals.shape)
    for rows in stretch == np.arange(data.resampler.n_units)[:, np.newaxis]:
        ranks[:, rows] = (rankdata(residuals[:, rows], axis=1) - 0.5) / rows.sum()
    apart = data.changed(time=None, groups=stretch) if data.groups is None else data
    return [apart.with_target(Regression(data.target.name, own)) for own in ranks if np.ptp(own)]
