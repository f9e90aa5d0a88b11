"""Columns of every awkward sort, and targets to go with them."""

import numpy as np


def awkward_columns(n=240, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=n)
    columns = [
        signal,
        rng.normal(size=n),
        np.round(2 * signal),
        np.round(rng.normal(size=n) - signal, 1),
        (signal + rng.normal(size=n) > 0.5).astype(float),
        np.where(rng.random(n) < 0.7, 0.0, signal),
        np.where(rng.random(n) < 0.2, np.nan, signal**2),
        np.where(rng.random(n) < 0.3, np.nan, np.round(signal)),
        np.sort(rng.exponential(size=n)),
    ]
    y = signal + rng.normal(size=n)
    return np.column_stack(columns), y


def pairs(X, y):
    """Each column with the target, on the rows that it has."""
    for x in X.T:
        present = ~np.isnan(x)
        yield x[present], y[present]
