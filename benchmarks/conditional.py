"""Which columns matter given the others: false picks, power and time, beside other tools.

A word picks the parts to run: "rates", "speed", "boruta" or "wide". The default is all four.
"""

import functools
import warnings

import numpy as np
from scipy import signal, stats

import featsift as fs
from benchmarks import tables
from benchmarks.harness import CORES, Case, compare, compiled, duration, heading, row, seconds

FDR = 0.1
SEEDS, PEER_SEEDS = 30, 2


def chained(rng, n, p):
    """Normal columns, each correlated 0.5 with the one before."""
    return signal.lfilter([0.75**0.5], [1, -0.5], rng.normal(size=(n, p + 10)), axis=1)[:, 10:]


def lines(rng):
    X, truth = chained(rng, 600, 150), rng.choice(150, 15, replace=False)
    slopes = np.linspace(0.1, 0.3, 15) * rng.choice([-1, 1], 15)
    return X, X[:, truth] @ slopes + rng.normal(size=600), truth


def curves(rng):
    X, truth = chained(rng, 1000, 80), rng.choice(80, 7, replace=False)
    a, b, c, d, e, f, g = X[:, truth].T
    y = 0.3 * (a + b**2 + np.cos(2 * c) + 2 * (d > 1) + abs(e)) + 0.4 * f * g
    return X, y + rng.normal(size=1000), truth


def wide_classes(rng):
    X, truth = chained(rng, 300, 800), rng.choice(800, 8, replace=False)
    return X, (X[:, truth].sum(axis=1) + rng.logistic(size=300) > 0).astype(int), truth


def echoes(rng):
    """Null columns are noisy curves of the true ones."""
    X = rng.normal(size=(800, 30))
    X[:, 4:8] += 2 * abs(X[:, :4])
    return X, 0.4 * np.square(X[:, :4]).sum(axis=1) + rng.normal(size=800), np.arange(4)


@functools.cache
def _house_columns():
    numbers = fs.read_table(tables.DATA / "ames.csv").to_pandas().select_dtypes("number")
    numbers = numbers.drop(columns=["Id", "SalePrice"])
    return numbers.fillna(numbers.median()).to_numpy(float)


def houses(rng):
    """Real columns, with lines in the rank and steps planted on six of them."""
    X = _house_columns()
    truth = rng.choice(X.shape[1], 6, replace=False)
    ranks = stats.rankdata(X[:, truth], axis=0)
    ranks[:, :2] = ranks[:, :2] > ranks[:, :2].mean(axis=0)
    return X, 0.3 * stats.zscore(ranks).sum(axis=1) + rng.normal(size=len(X)), truth


def noise(rng):
    return np.exp(chained(rng, 400, 100)), np.exp(rng.normal(size=400)), np.arange(0)


def ours(X, y):
    return np.flatnonzero(fs.score(X, y, "conditional").qvalues <= FDR)


def by_ipss(selector, X, y):
    from ipss import ipss

    return ipss(X, y, selector=selector, target_fdr=FDR, n_jobs=CORES)["selected_features"]


def by_hidimstat(X, y):
    from hidimstat import D0CRT
    from sklearn.linear_model import LassoCV

    test = D0CRT(LassoCV(), n_jobs=CORES, random_state=0)
    test.fit_importance(X, y.astype(float))
    return np.flatnonzero(test.fdr_selection(FDR))


DESIGNS = [lines, curves, wide_classes, echoes, houses, noise]
PEERS = {"ipss, l1": functools.partial(by_ipss, "l1"), "hidimstat, dCRT": by_hidimstat}


def _runs(choose, design):
    """hidimstat takes too long on the wide table, where ipss is by far the faster."""
    return (choose, design) != (by_hidimstat, wide_classes)


def _rates(choose, design, seeds):
    if not _runs(choose, design):
        return "not run"
    shares = []
    for seed in range(seeds):
        X, y, truth = design(np.random.default_rng(seed))
        true = np.isin(choose(X, y), truth)
        shares.append([np.sum(~true) / max(len(true), 1), true.sum() / max(len(truth), 1)])
    return "{:.2f} / {:.2f}".format(*np.mean(shares, axis=0))


def rates():
    heading(
        "False picks / power", f"featsift, {SEEDS} seeds", *(f"{p}, {PEER_SEEDS}" for p in PEERS)
    )
    for design in DESIGNS:
        theirs = (_rates(peer, design, PEER_SEEDS) for peer in PEERS.values())
        row(design.__name__, _rates(ours, design, SEEDS), *theirs)


def _timed(design):
    X, y, _ = design(np.random.default_rng(0))
    calls = {name: functools.partial(f, X, y) for name, f in PEERS.items() if _runs(f, design)}
    return lambda: ours(X, y), calls


def speed():
    """The aim of 5x is for tables on which the fastest peer takes over half a second."""
    compare(
        Case(f"conditional ({design.__name__})", 5, functools.partial(_timed, design))
        for design in (lines, curves, wide_classes, houses)
    )


def boruta():
    from bankai_boruta import BankaiBoruta

    heading("20,000 x 100, 20 effects from 1 to 0.03", "True", "False")
    for seed in range(2):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(20_000, 100))
        y = (X[:, :20] @ np.geomspace(1, 0.03, 20) + rng.normal(size=20_000) > 0).astype(int)
        for name, selector in ("featsift", fs.Boruta()), ("bankai", BankaiBoruta(random_state=0)):
            kept = selector.fit(X, y).get_support()
            row(f"{name}, seed {seed}", kept[:20].sum(), kept[20:].sum())


def wide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 50_000))
    y = X[:, :10].sum(axis=1) + rng.normal(size=200)
    heading("200 x 50,000", "featsift", "Target")
    for name, call, target in (
        ("RedundancyFilter", lambda: fs.RedundancyFilter().fit(X, y), 2.0),
        ("single_feature_model", lambda: fs.score(X, y, "single_feature_model"), 3.6),
    ):
        row(name, duration(seconds(compiled(call))), duration(target))


def main(words):
    with warnings.catch_warnings(action="ignore"):
        for part in (rates, speed, boruta, wide):
            if not words or part.__name__ in words:
                part()
