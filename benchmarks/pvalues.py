"""What p-values that hold cost, and how often they find something in noise."""

import numpy as np
from scipy import signal
from sklearn.feature_selection import f_classif

import featsift as fs
from benchmarks.harness import Case, compare, heading, row
from benchmarks.wrappers import table

DRAWS = 100


def rare_class(n, p):
    X, y = table(n, p, 10)
    y = y > np.quantile(y, 0.9)
    return lambda: fs.score(X, y, "anova"), {"scikit-learn": lambda: f_classif(X, y)}


def by_statsmodels(X, y, fixed, **fit):
    from statsmodels.api import OLS

    return [OLS(y, np.column_stack([x, fixed])).fit(**fit).pvalues[0] for x in X.T]


def adjusted(n, p):
    X, y = table(n, p, 10)
    fixed = np.column_stack([np.ones(n), X[:, :3]])
    return lambda: fs.score(X, y, "pearson", adjust=[0, 1, 2]), {
        "statsmodels": lambda: by_statsmodels(X[:, 3:], y, fixed)
    }


def grouped(n, p):
    (X, y), groups = table(n, p, 10), np.arange(n) // 10
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    return lambda: fs.score(X, y, "pearson", groups=groups), {
        "statsmodels": lambda: by_statsmodels(X, y, np.ones(n), **robust)
    }


def noise(design, rng, n=100, p=1500):
    """Columns, a target that has no link with them, and the rows' roles."""
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    if design == "log-normal, a class of ten":
        return np.exp(X), np.arange(n) < 10, {}
    if design == "log-normal, both":
        return np.exp(X), np.exp(y), {}
    if design == "survey weights":
        return X, y, {"sample_weight": rng.integers(500, 3000, n)}
    if design == "20 groups":
        groups = np.arange(n) // 5
        return X[groups] + X / 2, y[groups] + y / 2, {"groups": groups}
    memory = 1 if design == "random walks" else 0.8
    X, y = (signal.lfilter([1], [1, -memory], part, axis=0) for part in (X, y))
    return X, y, {"time": np.arange(n)}


def levels():
    heading("Noise, 100 x 1,500", "Share of p under 0.05", f"Tables of {DRAWS} with a q under 0.05")
    skewed = ["log-normal, a class of ten", "log-normal, both"]
    for design in [*skewed, "survey weights", "20 groups", "series", "random walks"]:
        found = []
        for X, y, roles in (noise(design, np.random.default_rng(seed)) for seed in range(DRAWS)):
            found.append(fs.score(X, y, "anova" if y.dtype == bool else "pearson", **roles))
        share = np.mean([scores.pvalues < 0.05 for scores in found])
        row(design, f"{share:.3f}", sum(scores.qvalues.min() < 0.05 for scores in found))


CASES = [
    Case("anova, a class of a tenth (100k x 100)", 5, lambda: rare_class(100_000, 100)),
    Case("pearson with adjust (2k x 1000)", 2, lambda: adjusted(2000, 1000)),
    Case("pearson with groups (2k x 1000)", 2, lambda: grouped(2000, 1000)),
]


def main(words):
    if words != ["levels"]:
        compare(CASES, words)
    if not words or "levels" in words:
        levels()
