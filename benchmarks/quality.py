"""The lists against other tools' lists. Every selection is made inside a fold.

Words choose the tables ("tuning", "final", or names), and "quick" leaves out the slow peers.
"""

import collections
import time
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import feature_selection
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import featsift as fs
from benchmarks.harness import CORES, heading, row
from benchmarks.tables import FINAL, TUNING, Table
from featsift.workflow.estimate import stability

SIZES = (3, 5, 10, 20)


def has_classes(table):
    return table.task == "classification"


def metric(table):
    return "roc_auc_ovr" if has_classes(table) else "r2"


def booster(table, **settings):
    """Default LightGBM, with smaller leaves only where the default could not split."""
    build = LGBMClassifier if has_classes(table) else LGBMRegressor
    leaves = {"min_child_samples": min(20, len(table.y) // 10)}
    return build(**{"importance_type": "gain", "verbose": -1, "n_jobs": CORES} | leaves | settings)


def linear(table):
    encode = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
        remainder=SimpleImputer(),
    )
    return make_pipeline(
        encode,
        StandardScaler(),
        LogisticRegression(max_iter=1000) if has_classes(table) else Ridge(),
    )


def judged(judge, train, test, names):
    if not names:
        return 0.5 if has_classes(train) else 0.0
    names = [name for name in train.X if name in set(names)]
    return get_scorer(metric(train))(
        judge(train).fit(train.X[names], train.y), test.X[names], test.y
    )


def split(table, folds):
    for rows in folds.split(table.X, table.y):
        yield tuple(Table(table.X.iloc[part], table.y[part], table.task) for part in rows)


def numeric(table):
    """The table as the peers need it: codes for levels, and medians for what is missing."""
    coded = table.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return coded.fillna(coded.median()).fillna(0).reset_index(drop=True)


def fronts(table, scores):
    order = table.X.columns[np.argsort(-np.nan_to_num(scores), kind="stable")]
    return {k: list(order[:k]) for k in SIZES}


def featsift(table, model="lightgbm", sizes=(*SIZES, None)):
    def kept(k):
        if k and k >= table.X.shape[1]:
            return list(table.X)
        return fs.select(table.X, table.y, task=table.task, k=k, model=model).kept

    return {k or "auto": kept(k) for k in sizes}


def f_test(table):
    test = feature_selection.f_classif if has_classes(table) else feature_selection.f_regression
    return fronts(table, test(numeric(table), table.y)[0])


def mutual_information(table):
    module = feature_selection
    score = module.mutual_info_classif if has_classes(table) else module.mutual_info_regression
    return fronts(table, score(numeric(table), table.y, random_state=0, n_jobs=CORES))


def mrmr_selection(table):
    import mrmr

    pick = mrmr.mrmr_classif if has_classes(table) else mrmr.mrmr_regression
    X = numeric(table)
    # It correlates one pair at a time, so wide tables are first cut to the 300 best by its own F.
    X = (
        X[
            list(
                X.columns[
                    np.argsort(-np.nan_to_num(feature_selection.f_regression(X, table.y)[0]))[:300]
                ]
            )
        ]
        if X.shape[1] > 500
        else X
    )
    order = pick(X, pd.Series(table.y), K=max(SIZES), show_progress=False, n_jobs=1)
    return {k: order[:k] for k in SIZES}


def rfecv(table):
    selector = feature_selection.RFECV(
        booster(table, n_jobs=1), step=0.1, scoring=metric(table), n_jobs=CORES
    )
    return {
        "auto": list(table.X.columns[selector.fit(numeric(table).to_numpy(), table.y).support_])
    }


def borutapy(table):
    from boruta import BorutaPy

    forest = (RandomForestClassifier if has_classes(table) else RandomForestRegressor)(
        max_depth=5, max_features="sqrt", n_jobs=CORES
    )
    selector = BorutaPy(forest, n_estimators=50, max_iter=20, random_state=0)
    return {
        "auto": list(table.X.columns[selector.fit(numeric(table).to_numpy(), table.y).support_])
    }


QUICK = {
    "featsift": featsift,
    "LightGBM gain": lambda table: fronts(
        table, booster(table).fit(table.X, table.y).feature_importances_
    ),
    "all columns": lambda table: {"auto": list(table.X)},
    "F-test": f_test,
}
SLOW = {
    'featsift, model="linear"': lambda table: featsift(table, "linear", (5, None)),
    "mutual information": mutual_information,
    "mrmr-selection": mrmr_selection,
    "RFECV": rfecv,
    "BorutaPy": borutapy,
}


def measure(table, methods):
    """For each method, the mean of every figure over three folds."""
    figures, lists = collections.defaultdict(list), collections.defaultdict(list)
    folds = (StratifiedKFold if has_classes(table) else KFold)(3, shuffle=True, random_state=0)
    for train, test in split(table, folds):
        for method, choose in methods.items():
            start = time.perf_counter()
            found = choose(train)
            figures[method, "seconds"].append(
                (time.perf_counter() - start) / (len(found) if "featsift" in method else 1)
            )
            for size, names in found.items():
                figures[method, size].append(judged(booster, train, test, names))
                figures[method, f"linear {size}"].append(judged(linear, train, test, names))
            own = found.get("auto", found.get(5))
            lists[method].append(table.X.columns.get_indexer(own))
            figures[method, "size"].append(len(own))
            if table.truth:
                figures[method, "precision"].append(len(table.truth & set(own)) / max(len(own), 1))
                figures[method, "recall"].append(len(table.truth & set(own)) / len(table.truth))
    means = {key: np.mean(values) for key, values in figures.items()}
    return means | {
        (method, "stability"): stability(own, table.X.shape[1]) or np.nan
        for method, own in lists.items()
    }


def main(words):
    warnings.simplefilter("ignore")
    halves = {"tuning": TUNING, "final": FINAL}
    tables = {
        name: make
        for half, some in halves.items()
        for name, make in some.items()
        if half in words or name in words
    } or FINAL
    methods, results = QUICK if "quick" in words else QUICK | SLOW, []
    heading(
        "Table",
        *(f"Over gain's top {k}" for k in SIZES),
        "Automatic: size, score",
        "RFECV: size, score",
        "All columns",
    )
    for name, make in tables.items():
        results.append(found := measure(make(), methods))
        leads = [f"{found['featsift', k] - found['LightGBM gain', k]:+.3f}" for k in SIZES]
        own = [
            f"{found[m, 'size']:.0f}, {found[m, 'auto']:.3f}" if m in methods else ""
            for m in ("featsift", "RFECV")
        ]
        row(name, *leads, *own, f"{found['all columns', 'auto']:.3f}")
    mean = pd.DataFrame(results).mean()
    keys = [
        *SIZES,
        "auto",
        *(f"linear {size}" for size in (3, 5, 10, "auto")),
        "size",
        "stability",
        "precision",
        "recall",
        "seconds",
    ]
    heading("Mean over tables", *keys)
    for method in methods:
        row(
            method,
            *(
                f"{mean[method, key]:.3g}"
                if (method, key) in mean and mean[method, key] == mean[method, key]
                else ""
                for key in keys
            ),
        )
