"""The lists against other tools' lists, on the suite of real tables. Selection is inside the folds.

Each table is cut in three folds, and the training rows come in three orders. A list is scored on
the held-out fold by the mean of two LightGBM judges. Words choose tables and the slow peers, which
get one order: "catboost" and "rfecv".
"""

import functools
import itertools
import time
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.feature_selection import RFECV
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold

import featsift as fs
from benchmarks.harness import heading, row
from benchmarks.tables import SUITE, Table, suite

SIZES = (3, 5, 10)
ORDERS = 3
SMALL_ROWS = 600
MILD = {
    "num_leaves": 7,
    "n_estimators": 120,
    "learning_rate": 0.07,
    "min_child_samples": 10,
    "reg_lambda": 5,
    "max_bin": 63,
    "colsample_bynode": 0.6,
}


def has_classes(table):
    return table.task == "classification"


def metric(table):
    return "roc_auc_ovr" if has_classes(table) else "r2"


def booster(table, **settings):
    build = LGBMClassifier if has_classes(table) else LGBMRegressor
    return build(importance_type="gain", verbose=-1, n_jobs=1, **settings)


def judged(train, test, names):
    if not names:
        return 0.5 if has_classes(train) else 0.0
    names = [name for name in train.X if name in set(names)]
    judges = (booster(train, **settings).fit(train.X[names], train.y) for settings in ({}, MILD))
    return np.mean([get_scorer(metric(train))(judge, test.X[names], test.y) for judge in judges])


def take(table, rows):
    return Table(table.X.iloc[rows], table.y[rows], table.task)


@functools.cache
def split(name):
    """Each fold's training rows, and the function that scores a list on its held-out rows."""
    table = suite(name)
    folds = (StratifiedKFold if has_classes(table) else KFold)(3, shuffle=True, random_state=41)
    parts = [[take(table, rows) for rows in fold] for fold in folds.split(table.X, table.y)]
    return [
        (train, functools.cache(functools.partial(judged, train, test))) for train, test in parts
    ]


def by_featsift(table, k):
    return fs.select(table.X, table.y, task=table.task, k=k, n_jobs=1).kept


def by_gain(table, k):
    gains = booster(table).fit(table.X, table.y).feature_importances_
    return list(table.X.columns[np.argsort(-gains, kind="stable")[:k]])


def by_catboost(table, k):
    import catboost

    labels = list(table.X.select_dtypes("category"))
    X = table.X.assign(**{name: table.X[name].cat.codes for name in labels})
    build = catboost.CatBoostClassifier if has_classes(table) else catboost.CatBoostRegressor
    model = build(150, depth=5, border_count=32, thread_count=1, allow_writing_files=False)
    found = model.select_features(
        catboost.Pool(X, table.y, cat_features=labels),
        features_for_select=list(range(X.shape[1])),
        num_features_to_select=k,
        steps=6,
        algorithm="RecursiveByShapValues",
        train_final_model=False,
        logging_level="Silent",
    )
    return found["selected_features_names"]


def by_rfecv(table, k):
    coded = table.X.apply(lambda own: own.cat.codes if own.dtype == "category" else own)
    selector = RFECV(booster(table), step=0.1, scoring=metric(table))
    return list(table.X.columns[selector.fit(coded.to_numpy(float), table.y).support_])


METHODS = {
    "featsift": (by_featsift, (*SIZES, None)),
    "catboost": (by_catboost, SIZES),
    "rfecv": (by_rfecv, (None,)),
}


def timed(choose, table, k):
    start = time.process_time()
    return choose(table, k), time.process_time() - start


def measure(name, order, method):
    """One method's figures on one order of a table."""
    (choose, sizes), figures, lists = METHODS[method], [], []
    for rows, judge in split(name):
        train = take(rows, np.random.default_rng(order).permutation(len(rows.y)))

        def score(names, judge=judge):
            return judge(frozenset(names))

        by_gains, one_fit = timed(by_gain, train, None)
        own = {k: score(choose(train, k)) - score(by_gains[:k]) for k in sizes if k}
        if None in sizes:
            names, seconds = timed(choose, train, None)
            lists.append(set(names))
            own |= {"loss": score(by_gains) - score(names), "cost": seconds / one_fit}
        figures.append(own)
    found = dict(pd.DataFrame(figures).mean())
    if lists:
        counts = [max(len(names), 1) for names in lists]
        pairs = itertools.combinations(lists, 2)
        found["overlap"] = np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs])
        found |= {"size": np.mean(counts), "swing": max(counts) / min(counts)}
    return found


def summary(figures):
    """Means over tables and orders, geometric for the ratios and the size."""
    cells = [f"{figures[k].mean():+.3f}" if k in figures else "" for k in SIZES]
    if "loss" not in figures:
        return [*cells, *[""] * 5]
    size, swing, cost = (
        f"{np.exp(np.log(figures[key]).mean()):.1f}" for key in ("size", "swing", "cost")
    )
    return [
        *cells,
        f"{figures.loss.mean():+.4f}",
        size,
        f"{figures.overlap.mean():.2f}",
        swing,
        cost,
    ]


def main(words):
    warnings.simplefilter("ignore")
    tables = {name: suite(name) for name in [name for name in SUITE if name in words] or SUITE}
    small = [
        name for name, table in tables.items() if len(table.y) < SMALL_ROWS and name != "meats"
    ]
    by_featsift(next(iter(tables.values())), None)  # compiles
    for method in [name for name in METHODS if name in words] or ["featsift"]:
        leads = (f"Over gain's top {k}" for k in SIZES)
        heading(method, *leads, "Loss", "Size", "Overlap", "Swing", "Cost in LightGBM fits")
        found, orders = {}, ORDERS if method == "featsift" else 1
        for name in tables:
            found[name] = pd.DataFrame(measure(name, order, method) for order in range(orders))
            row(name, *summary(found[name]))
        for label, names in ("Under 600 rows, but for meats", small), ("All", tables):
            if names:
                row(label, *summary(pd.concat(found[name] for name in names)))
