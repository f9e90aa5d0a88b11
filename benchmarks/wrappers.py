"""The wrappers against scikit-learn, with the same cores for each side."""

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from lightgbm import LGBMRegressor
from sklearn import feature_selection
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge, lasso_path
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import featsift as fs
from benchmarks.harness import CORES, Case, compare, heading, peak_megabytes, row

FOLDS = KFold(5, shuffle=True, random_state=0)


def table(n, p, informative=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, X[:, :informative] @ np.linspace(1, 0.3, informative) + rng.normal(size=n)


def forward(estimator, n, p, size):
    X, y = table(n, p, size)
    options = {"n_features_to_select": size, "cv": FOLDS, "n_jobs": CORES}
    ours = fs.SequentialFeatureSelector(estimator, **options)
    peer = feature_selection.SequentialFeatureSelector(estimator, **options)
    return lambda: ours.fit(X, y), {"scikit-learn": lambda: peer.fit(X, y)}


def elimination(estimator, n, p, step=1, classes=False):
    X, y = table(n, p, 20)
    y = y > 0 if classes else y
    options = {"n_features_to_select": 20, "step": step}
    ours = fs.RFE(estimator, standardize=False, n_jobs=CORES, **options)
    peer = feature_selection.RFE(estimator, **options)

    def on_one_thread():
        with threadpool_limits(1):
            peer.fit(X, y)

    return lambda: ours.fit(X, y), {
        "scikit-learn": lambda: peer.fit(X, y),
        "scikit-learn, one thread": on_one_thread,
    }


def cross_validated_elimination(estimator, n, p):
    X, y = table(n, p)
    options = {"step": 0.1, "cv": FOLDS, "n_jobs": CORES}
    ours = fs.RFECV(estimator, standardize=False, **options)
    peer = feature_selection.RFECV(estimator, **options)
    return lambda: ours.fit(X, y), {"scikit-learn": lambda: peer.fit(X, y)}


def stability():
    X, y = table(500, 2000)
    ours = fs.StabilitySelector(n_resamples=100, n_jobs=CORES)

    def chosen(seed):
        """A short path, which ends near where ours stops."""
        rows = np.random.default_rng(seed).permutation(len(X))[: len(X) // 2]
        half = (X[rows] - X[rows].mean(axis=0)) / X[rows].std(axis=0)
        return lasso_path(half, y[rows] - y[rows].mean(), alphas=20, eps=0.1)[1].any(axis=1)

    def loop():
        with threadpool_limits(1):
            return np.mean(Parallel(CORES, prefer="threads")(map(delayed(chosen), range(100))), 0)

    return lambda: ours.fit(X, y), {"lasso_path": loop}


def scoring(name, X, y, cores=CORES):
    return lambda: fs.score(X, y > 0 if name == "lda" else y, name, n_jobs=cores)


def categories(name):
    """Columns of 12 levels, against the numbers that they were cut from."""
    X, y = table(20_000, 40)
    codes = np.digitize(X, np.quantile(X, np.arange(1, 12) / 12))
    levels = pl.DataFrame(codes).cast(pl.String).cast(pl.Categorical)
    return scoring(name, levels, y), {"numbers": scoring(name, X, y)}


def second_core(name):
    X, y = table(1_000_000, 20)
    return scoring(name, X, y, 2), {"one core": scoring(name, X, y, 1)}


def twins():
    X, y = table(30_000, 60)
    X = np.sort(X, axis=0)
    y += X[:, 0]
    return scoring("lasso", X, y), {"LassoCV": lambda: LassoCV(n_jobs=CORES).fit(scale(X), y)}


def many_classes():
    X, y = table(10_000, 40)
    y = np.digitize(y, np.quantile(y, np.arange(1, 20) / 20))
    peer = feature_selection.RFE(LogisticRegression(max_iter=1000), n_features_to_select=1)
    return scoring("rfe", X, y), {"scikit-learn": lambda: peer.fit(scale(X), y)}


LINEAR = ["linear", "ridge", "lasso", "lda"]
CORNERS = [
    *(
        Case(f"categories, {name} (20k x 40)", 1 / 15, lambda name=name: categories(name))
        for name in ["ridge", "lasso", "rfe", "stability"]
    ),
    *(
        Case(f"two cores, {name} (1M x 20)", 1.6, lambda name=name: second_core(name))
        for name in LINEAR
    ),
    Case("twins, lasso (30k x 60)", 2, twins),
    Case("20 classes, rfe (10k x 40)", 2, many_classes),
]
CASES = [
    Case(
        "forward search, ridge (5k x 200, 20 steps)", 500, lambda: forward(Ridge(), 5000, 200, 20)
    ),
    Case("RFE, ridge (5k x 500, to 20)", 100, lambda: elimination(Ridge(), 5000, 500)),
    Case(
        "RFE, logistic regression (5k x 200, to 20)",
        3,
        lambda: elimination(LogisticRegression(), 5000, 200, classes=True),
    ),
    Case("stability, lasso (500 x 2000, 100 fits)", 6, stability),
    Case(
        "forward search, kNN (2k x 30, 4 steps)",
        1,
        lambda: forward(KNeighborsRegressor(), 2000, 30, 4),
    ),
    Case(
        "RFE, LightGBM (5k x 100, step 10)",
        1,
        lambda: elimination(
            LGBMRegressor(importance_type="gain", n_jobs=CORES, verbose=-1), 5000, 100, 10
        ),
    ),
    Case(
        "RFECV, random forest (500 x 30, step 3)",
        1,
        lambda: cross_validated_elimination(RandomForestRegressor(30, random_state=0), 500, 30),
    ),
]


def main(words):
    """The linear models' slow corners. `CASES` are among the headline targets."""
    compare(CORNERS, words)
    if not words or "memory" in words:
        heading("Score on 1M x 20", "Peak memory over the input's size")
        X, y = table(1_000_000, 20)
        for name in [*LINEAR, "rfe"]:
            scoring(name, X[:1000], y[:1000])()
            row(name, f"{peak_megabytes(scoring(name, X, y)) / (X.nbytes / 1e6):.2f}")
