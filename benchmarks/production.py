"""Information value, drift and elimination by SHAP, beside the tools that credit modellers use."""

import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

import featsift as fs
from benchmarks.harness import CORES, Case, compare, heading, row

KEPT = 10


def loans(n, p, seed=0):
    """Twelve columns matter, less and less: by a line, a bend or a step. Some cells are empty."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    shapes = [lambda x: x, lambda x: 1.6 * np.abs(x), lambda x: 2.0 * (x > 0.5)]
    effects = [size * shapes[j % 3](X[:, j]) for j, size in enumerate(np.linspace(0.7, 0.1, 12))]
    y = (np.sum(effects, axis=0) + rng.logistic(size=n) > 5).astype(int)
    X[:, ::4] = np.exp(X[:, ::4])
    X[:, 1::5] = (3 * X[:, 1::5]).round()
    X[:, ::7][rng.random(X[:, ::7].shape) < 0.1] = np.nan
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(p)]).iloc[:, ::-1].copy(), y


def booster(jobs=1):
    return LGBMClassifier(n_estimators=50, num_leaves=15, n_jobs=jobs, verbose=-1, random_state=0)


def information_value(seed=0):
    from optbinning import BinningProcess

    X, y = loans(100_000, 100, seed)

    def peer(jobs):
        summary = BinningProcess(list(X.columns), n_jobs=jobs).fit(X, y).summary()
        return summary.sort_values("iv", ascending=False)["name"].head(KEPT).tolist()

    return lambda: fs.score(X, y, "information_value", n_jobs=CORES).top(KEPT), {
        "optbinning": lambda: peer(CORES),
        "optbinning, one job": lambda: peer(1),
    }


def drift():
    from feature_engine.selection import DropHighPSIFeatures

    X = loans(100_000, 100)[0]
    X.iloc[50_000:, :5] += 1
    old, new = X.iloc[:50_000], X.iloc[50_000:]
    peer = DropHighPSIFeatures(split_frac=0.5, bins=10, missing_values="ignore")

    def ours():
        found = fs.drift(old, new, n_jobs=CORES)
        return [name for name, note in zip(found.names, found.notes, strict=True) if note]

    return ours, {"feature-engine": lambda: peer.fit(X).features_to_drop_}


def elimination(seed=0):
    from probatus.feature_elimination import ShapRFECV

    X, y = loans(5000, 50, seed)
    ours = fs.RFE(
        booster(), n_features_to_select=KEPT, step=5, importance_getter="shap", n_jobs=CORES
    )

    def peer():
        search = ShapRFECV(
            booster(), step=5, min_features_to_select=KEPT, n_jobs=CORES, random_state=0
        )
        search.fit(X, y)
        return search.get_reduced_features_set(KEPT)

    return lambda: list(ours.fit(X, y).get_feature_names_out()), {"probatus": peer}


CASES = [
    Case("Information value, 100,000 x 100", 10, information_value),
    Case("Drift, 100,000 x 100", 5, drift),
    Case("Elimination by SHAP, 5,000 x 50", 5, elimination),
]


def fresh_auc(names, n, p, seed):
    """What a booster makes of a list on rows that neither side has seen."""
    (X, y), (later, outcome) = loans(n, p, seed), loans(50_000, p, 1000 + seed)
    names = sorted(names)
    return roc_auc_score(outcome, booster(CORES).fit(X[names], y).predict_proba(later[names])[:, 1])


def lists():
    heading(f"AUC of the best {KEPT} on fresh rows", "featsift", "Peer")
    for name, setup, shape, seeds in [
        ("Information value", information_value, (100_000, 100), 1),
        ("Elimination by SHAP", elimination, (5000, 50), 4),
    ]:
        scores = []
        for seed in range(seeds):
            ours, peers = setup(seed)
            calls = ours, next(iter(peers.values()))
            scores.append([fresh_auc(call(), *shape, seed) for call in calls])
        row(name, *(f"{score:.4f}" for score in np.mean(scores, axis=0)))
    ours, peers = drift()
    row("Drifted columns named, of 5", len(ours()), len(peers["feature-engine"]()))


def main(words):
    """With "lists", how good each side's lists are; otherwise the times."""
    with warnings.catch_warnings(action="ignore"):
        lists() if "lists" in words else compare(CASES, words)
