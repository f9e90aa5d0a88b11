"""Small tables that are hard on a linear fast path."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

FOLDS = KFold(3, shuffle=True, random_state=0)


def regression(kind, seed=0):
    rng = np.random.default_rng(seed)
    n, p = (12, 11) if kind == "wide" else (60, 7)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    if kind == "collinear":
        X[:, 4] = X[:, 0] + 1e-7 * rng.normal(size=n)
        X[:, 5] = X[:, 1] - X[:, 2] + 1e-4 * rng.normal(size=n)
    y = X[:, :3] @ [3, -2, 1] + rng.normal(size=n)
    return X * np.geomspace(1e-4, 1e4, p) + 100 if kind == "units" else X, y


def messy(n=120):
    """A table whose target is decided by the category "town"."""
    rng = np.random.default_rng(0)
    town = rng.choice(list("uvw"), n)
    gaps = np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n))
    columns = {"flat": 7.0, "gaps": gaps, "town": pd.Categorical(town), "x": rng.normal(size=n)}
    return pd.DataFrame({**columns, "y": np.where(town == "v", "yes", "no")})
