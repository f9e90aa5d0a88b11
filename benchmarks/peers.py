"""For each score, the other tools that give the same answer, using every core that they can."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import scipy.sparse
from scipy import stats
from sklearn import feature_selection, metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

from benchmarks.harness import CORES


def by_column(function, threads=CORES):
    """A two-column function over every column, on the rows that each has."""

    def one(x, y):
        present = ~np.isnan(x)
        return (
            function(np.ascontiguousarray(x), y)
            if present.all()
            else function(x[present], y[present])
        )

    def over_columns(X, y):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda x: one(x, y), np.asarray(X).T))

    return over_columns


def polars_correlation(method):
    def correlate(X, y):
        frame = X if isinstance(X, pl.DataFrame) else pl.DataFrame(np.asarray(X), nan_to_null=True)
        return frame.with_columns(target=y).select(
            pl.corr(name, "target", method=method) for name in frame.columns
        )

    return correlate


def distance_correlation(x, y):
    import dcor

    return dcor.distance_correlation(x.astype(float), y.astype(float), method="avl")


def mine(estimator):
    def score(x, y):
        import fast_mine

        problem = fast_mine.MineProblem(x=x.astype(float), y=y.astype(float), n=len(x))
        settings = fast_mine.MineParameter(alpha=0.6, c=15, est=getattr(fast_mine, estimator))
        return fast_mine.mine_mic(fast_mine.mine_compute_score(problem, settings))

    return score


def has_classes(y):
    return y.dtype.kind == "i"


def mutual_info(X, y):
    function = (
        feature_selection.mutual_info_classif
        if has_classes(y)
        else feature_selection.mutual_info_regression
    )
    return function(X, y, n_jobs=CORES)


def contingency(x, y):
    edges = np.unique(np.quantile(x, np.arange(1, 10) / 10))
    return stats.chi2_contingency(stats.contingency.crosstab(np.digitize(x, edges), y).count)


def forest(y, **settings):
    build = RandomForestClassifier if has_classes(y) else RandomForestRegressor
    return build(**{"max_depth": 8, "max_features": "sqrt", "n_jobs": CORES} | settings)


def forest_permutation(X, y):
    cut = 2 * len(y) // 3
    model = forest(y, n_estimators=200).fit(X[:cut], y[:cut])
    return permutation_importance(model, X[cut:], y[cut:], n_repeats=1)


def lightgbm_gain(X, y):
    import lightgbm

    build = lightgbm.LGBMClassifier if has_classes(y) else lightgbm.LGBMRegressor
    return build(importance_type="gain", n_jobs=CORES, verbose=-1).fit(X, y).feature_importances_


def single_feature(x, y):
    return cross_val_score(forest(y, n_estimators=8, max_depth=4, n_jobs=1), x[:, None], y)


def relieff(X, y):
    from fast_select import ReliefF

    return ReliefF(1, n_neighbors=10, backend="cpu", n_jobs=CORES).fit(X, y)


def variance(X, y):
    return feature_selection.VarianceThreshold().fit(X)


def fit_scaled(estimator):
    return lambda X, y: estimator.fit(scale(X, with_mean=not scipy.sparse.issparse(X)), y)


PEERS = {
    "variance": {"scikit-learn": variance},
    "pearson": {
        "scikit-learn": feature_selection.r_regression,
        "polars": polars_correlation("pearson"),
    },
    "f_regression": {"scikit-learn": feature_selection.f_regression},
    "anova": {"scikit-learn": feature_selection.f_classif},
    "chi2_counts": {"scikit-learn": feature_selection.chi2},
    "spearman": {"polars": polars_correlation("spearman"), "SciPy": by_column(stats.spearmanr)},
    "kendall": {"SciPy": by_column(stats.kendalltau)},
    "xi": {"SciPy": by_column(stats.chatterjeexi)},
    "auc": {"scikit-learn": by_column(lambda x, y: metrics.roc_auc_score(y > 0, x))},
    "distance_correlation": {
        "dcor": by_column(distance_correlation),
        "dcor, one thread": by_column(distance_correlation, 1),
    },
    "chi2": {"SciPy": by_column(contingency)},
    "mutual_info": {"scikit-learn": mutual_info},
    "mic": {"fast-mine": by_column(mine("EST_MIC_APPROX"))},
    "mic_e": {"fast-mine": by_column(mine("EST_MIC_E"))},
    "tic_e": {"fast-mine": by_column(mine("EST_MIC_E"))},
    "relieff": {"fast-select": relieff},
    "linear": {"scikit-learn": fit_scaled(LinearRegression())},
    "ridge": {"scikit-learn": fit_scaled(RidgeCV(np.logspace(-2, 5, 15)))},
    "lasso": {"scikit-learn": fit_scaled(LassoCV(n_jobs=CORES))},
    "lda": {"scikit-learn": fit_scaled(LinearDiscriminantAnalysis())},
    "forest_impurity": {"scikit-learn": lambda X, y: forest(y, n_estimators=300).fit(X, y)},
    "forest_permutation": {"scikit-learn": forest_permutation},
    "lightgbm_gain": {"LightGBM": lightgbm_gain},
    "single_feature_model": {"scikit-learn": by_column(single_feature)},
}
