"""One test of each column alone, for any kind of column and target."""

from dataclasses import replace

import numpy as np

from featsift.data.dataset import Dataset
from featsift.scores.engine import compute_all, find_method


def marginal_log_pvalues(data: Dataset) -> np.ndarray:
    """The better of a monotone and a contingency test, doubled. It takes rows as independent."""
    monotone = "auc" if data.target.n_classes else "spearman"
    jobs = [
        (find_method(monotone), {}),
        (find_method("chi2"), {"bins": 4 if data.n_rows < 500 else 8}),
    ]
    weights = (
        None
        if data.weights is None
        else data.weights / np.square(data.weights).sum() * data.weights.sum()
    )
    tests = compute_all(replace(data, groups=None, time=None, weights=weights), jobs)
    best = np.fmin.reduce(np.array([test.log_pvalues for test in tests]))
    return np.nan_to_num(best) + np.log(2)
