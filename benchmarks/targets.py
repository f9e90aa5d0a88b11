"""The headline jobs, each with the ratio that it aims for."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from sklearn.feature_selection import RFECV

import featsift as fs
from benchmarks import peers, tables, wrappers
from benchmarks.harness import CORES, Case, compare


def sample(n, p, classes=False):
    X, y = wrappers.table(n, p, min(p, 10))
    return X, (y > 0).astype(int) if classes else y


def score(method, n, p, classes=False, order="C"):
    X, y = sample(n, p, classes)
    X = np.asarray(X, order=order)
    calls = {name: functools.partial(peer, X, y) for name, peer in peers.PEERS[method].items()}
    if "polars" in calls:  # it is timed on its own kind of table
        calls["polars"] = functools.partial(peers.PEERS[method]["polars"], pl.DataFrame(X), y)
    return lambda: fs.score(X, y, method), calls


def pearson_against_scikit_learn():
    ours, calls = score("pearson", 100_000, 100)
    return ours, {"scikit-learn": calls["scikit-learn"]}


def mic_on_one_core(n, p):
    X, y = sample(n, p)
    peer = peers.by_column(peers.mine("EST_MIC_APPROX"), threads=1)
    np.testing.assert_allclose(fs.score(X, y, "mic").values, peer(X, y), atol=1e-10)
    return lambda: fs.score(X, y, "mic", n_jobs=1), {"fast-mine": lambda: peer(X, y)}


def madelon():
    table = tables.matlab("madelon.mat")
    return np.ascontiguousarray(table.X), table.y


def boruta(X, y):
    from bankai_boruta import BankaiBoruta

    peer = BankaiBoruta(random_state=0)
    return lambda: fs.Boruta().fit(X, y), {"bankai-boruta": lambda: peer.fit(X, y)}


def select():
    X, y = madelon()
    peer = RFECV(LGBMClassifier(n_jobs=1, verbose=-1), step=0.1, cv=5, n_jobs=CORES)
    threaded = RFECV(LGBMClassifier(n_jobs=CORES, verbose=-1), step=0.1, cv=5)
    calls = {
        "RFECV by folds": lambda: peer.fit(X, y),
        "RFECV by threads": lambda: threaded.fit(X, y),
    }
    return lambda: fs.select(X, y), calls


def mrmr_fcq(n, p, k):
    import mrmrs

    X, y = sample(n, p, classes=True)
    frame, target = pl.DataFrame(X), pl.Series("y", y)
    return lambda: fs.MRMR(k).fit(frame, y), {
        "mrmrs": lambda: mrmrs.mrmr(frame, target, k, "classification")
    }


def mrmr_mid(n, p, k):
    from fast_select import mRMR

    X, y = sample(n, p, classes=True)
    X = np.digitize(X, [-1, -0.3, 0.3, 1])
    peer = mRMR(k, method="MID", backend="cpu")
    return lambda: fs.MRMR(k, "mid").fit(X, y), {"fast-select": lambda: peer.fit(X, y)}


def reading(n, p):
    folder = tempfile.TemporaryDirectory()
    pl.DataFrame(sample(n, p)[0].round(6)).write_csv(Path(folder.name, "table.csv"))
    return lambda: fs.read_table(Path(folder.name, "table.csv")), {
        "polars": lambda: pl.read_csv(Path(folder.name, "table.csv"))
    }


def scoring(method, target, n, p, classes=False, order="C"):
    size = f"{n // 1000}k x {p}" + (", Fortran order" if order == "F" else "")
    return Case(f"{method} ({size})", target, lambda: score(method, n, p, classes, order))


CASES = [
    Case("pearson (100k x 100), scikit-learn alone", 4, pearson_against_scikit_learn),
    scoring("pearson", 4, 100_000, 100),
    scoring("pearson", 4, 100_000, 100, order="F"),
    scoring("anova", 10, 100_000, 100, classes=True),
    scoring("variance", 10, 100_000, 100),
    scoring("spearman", 10, 100_000, 100),
    scoring("kendall", 5, 100_000, 100),
    scoring("distance_correlation", 40, 100_000, 20),
    scoring("mutual_info", 10, 100_000, 20),
    Case("mic, one core (1k x 40)", 10, lambda: mic_on_one_core(1000, 40)),
    Case("mic, one core (10k x 4)", 10, lambda: mic_on_one_core(10_000, 4)),
    scoring("forest_permutation", 20, 5000, 50, classes=True),
    scoring("relieff", 2, 4000, 200, classes=True),
    Case("mRMR, FCQ (10k x 1000, 30 picks)", 2, lambda: mrmr_fcq(10_000, 1000, 30)),
    Case("mRMR, MID (5k x 500, 30 picks)", 2, lambda: mrmr_mid(5000, 500, 30)),
    Case("Boruta (Madelon)", 5, lambda: boruta(*madelon())),
    Case("Boruta (20k x 100)", 5, lambda: boruta(*sample(20_000, 100, classes=True))),
    Case("select (Madelon)", 15, select),
    *wrappers.CASES,
    Case("read_table (1 GB CSV)", 1 / 1.3, lambda: reading(1_060_000, 100)),
    Case("read_table (500 x 20,000 CSV)", 1 / 2, lambda: reading(500, 20_000)),
]


def main(words):
    compare(CASES, words)
