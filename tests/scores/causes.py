"""Tables in which the first two columns drive a target of any kind."""

import numpy as np

KINDS = ["regression", "classification", "classes", "count", "survival", "several"]


def driven_by_two(kind, rng, n=600, p=8):
    """X, y and keywords. Column 2 drives only exposure or censoring, and 3 resembles 0."""
    X = rng.normal(size=(n, p))
    X[:, 3] = 0.3 * X[:, 0] + X[:, 3]
    a, b, span = X[:, 0], X[:, 1], np.exp(X[:, 2])
    if kind == "count":
        rate = np.exp(0.5 * (a - b)) * rng.gamma(3, 1 / 3, n)
        return X, rng.poisson(rate * span), {"exposure": span}
    if kind == "survival":
        time = rng.exponential(np.exp(0.7 * (b - a)))
        return X, np.minimum(time, 2 * span), {"event": time < 2 * span}
    if kind == "several":
        y = np.column_stack([1e6 * (a + rng.normal(size=n)), b + rng.normal(size=n) > 0])
        y[::7, 0] = np.nan
        return X, y, {}
    if kind == "classes":
        return X, np.argmax(1.5 * np.column_stack([a, b, 0 * a]) + rng.gumbel(size=(n, 3)), 1), {}
    y = a - b + rng.normal(size=n)
    return X, y > 0 if kind == "classification" else y, {}
