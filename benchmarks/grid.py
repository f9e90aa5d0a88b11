"""Every score and selector, on shapes and contents that nothing was tuned on.

One thing varies at a time. Words choose parts (shapes, contents, forms, interfaces, selectors) and
methods. A peer that would take too long is timed on a slice of the table and scaled up, which a ~
marks. Each table ends with its worst cells.
"""

import functools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse
from scipy import stats
from sklearn import feature_selection
from sklearn.linear_model import Ridge

import featsift as fs
from benchmarks.harness import (
    CORES,
    compiled,
    duration,
    heading,
    peak_megabytes,
    row,
    seconds,
    times,
)
from benchmarks.peers import PEERS
from benchmarks.startup import FEATSIFT, process
from featsift.parallel import run, session
from featsift.search.catalogue import METHODS

SHAPES = [(150, 4), (12_000, 80), (1_000_000, 20), (200, 50_000)]
MIDDLE = 30_000, 60
SLOW = ("mic", "mic_e", "tic_e")
SMALL_CALLS = {
    "pearson": stats.pearsonr,
    "spearman": stats.spearmanr,
    "kendall": stats.kendalltau,
    "xi": stats.chatterjeexi,
}
CONTENTS = {
    "continuous": lambda X, rng: X,
    "heavy ties": lambda X, rng: X.round(),
    "sorted": lambda X, rng: np.sort(X, axis=0),
    "zero-inflated": lambda X, rng: X * (rng.random(X.shape) < 0.2),
    "20% missing": lambda X, rng: np.where(rng.random(X.shape) < 0.2, np.nan, X),
    "categorical": lambda X, rng: X.round(),
    "20 classes": lambda X, rng: X,
}


def sample(name, n, p, classes=2):
    rng = np.random.default_rng(n)
    X = rng.gamma(6, size=(n, p))
    y = X[:, 0] - X[:, 1] + np.sqrt(X[:, 2]) + 2 * rng.normal(size=n)
    if METHODS[name].kinds == ("survival",):
        return X, np.rec.fromarrays([rng.random(n) < 0.7, np.exp(y / 4)], names="event,time")
    if classes > 2 or name in ("anova", "relieff") or METHODS[name].kinds == ("classification",):
        y = stats.rankdata(y).astype(int) * classes // (n + 1)
    return X, y


def ours(name, X, y, **keywords):
    """Kernels are cached on disk, so a first run of several seconds is taken as it is."""
    return seconds(lambda: fs.score(X, y, name, **keywords), 0.15)


def scaled(peer, X, y, by_column):
    """A peer's time, and whether it was scaled up from a slice."""
    n, p = X.shape
    wide = by_column or p > n
    # Columns scored one by one add up, but a slice overstates a model with fixed costs.
    enough, longest = (0.6, 3) if by_column else (6, 100)
    size, first = min(max(CORES, p // 1000), p) if wide else min(n, 2000), True
    while True:
        part = (X[:, :size], y) if wide else (X[:size], y[:size])
        call = functools.partial(peer, *part)
        whole, taken = p if wide else n, seconds(compiled(call) if first else call, 0.1)
        estimate = taken * whole / size
        if size == whole or (taken > enough and estimate > longest):
            return estimate, size < whole
        size, first = min(whole, 4 * size), False


def against_peers(name, X, y, own):
    """The ratio to the fastest peer that takes this table, and that as text."""
    taken = []
    for peer in PEERS.get(name, {}).values():
        try:
            taken.append(scaled(peer, X, y, METHODS[name].scope != "table"))
        except ValueError:  # it refuses missing values
            continue
    if not taken:
        return np.inf, duration(own)
    best, estimated = min(taken)
    return (
        best / own if best > 0.05 else np.inf,
        f"{duration(own)}, {'~' * estimated}{times(best / own)}",
    )


def worst(cells):
    short = [f"{where} {ratio:.2g}x" for ratio, where in sorted(cells) if ratio < 2]
    print("\nUnder 2x where the peer takes over 50 ms:", "; ".join(short) or "none")


def bandwidth():
    """Bytes a second that all cores read."""
    parts = np.array_split(np.ones(20_000_000), CORES)
    with session():
        return 160e6 / seconds(lambda: run(np.max, parts))


def one_by_one(function, X, y):
    return [function(x, y) for x in X.T]


def shapes(names):
    heading("Score: time, ratio, peak MB", *(f"{n:,} x {p:,}" for n, p in SHAPES))
    ratios, speed = [], bandwidth()
    for name in names:
        cells = []
        ours(name, *sample(name, 3000, 40))
        for n, p in SHAPES:
            if (name in SLOW and n > 100_000) or (name == "lightgbm_gain" and p > 10_000):
                cells.append("not run")
                continue
            X, y = sample(name, n, p // 10 if name in SLOW and p > 20 else p)
            own = ours(name, X, y)
            ratio, text = against_peers(name, X, y, own)
            ratios.append((ratio, f"{name} on {n:,} x {p:,}"))
            text += (
                f", {peak_megabytes(functools.partial(fs.score, X, y, name)):.0f}"
                if own < 2
                else ""
            )
            one_pass = METHODS[name].scope == "moments" and X.size > 5e6
            cells.append(
                text + (f", {X.nbytes / own / speed:.0%} of bandwidth" if one_pass else "")
            )
        row(name, *cells)
    worst(ratios)
    print(f"Memory bandwidth: {speed / 1e9:.0f} GB/s. The MIC family gets a tenth of the columns.")
    heading("150 x 4", "featsift", "SciPy, column by column")
    for name in (name for name in SMALL_CALLS if name in names):
        X, y = sample(name, 150, 4)
        row(
            name,
            duration(ours(name, X, y)),
            duration(seconds(functools.partial(one_by_one, SMALL_CALLS[name], X, y), 0.3)),
        )


def contents(names):
    heading(f"Score on {MIDDLE[0]:,} x {MIDDLE[1]}: time, ratio", *CONTENTS)
    ratios = []
    for name in (name for name in names if name not in SLOW[1:]):
        cells = []
        for content, change in CONTENTS.items():
            X, y = sample(
                name,
                MIDDLE[0] // (10 if name in SLOW else 1),
                MIDDLE[1],
                20 if content == "20 classes" else 2,
            )
            X = np.asfortranarray(change(X, np.random.default_rng(0)))
            labels = content == "categorical"
            if labels:
                takes = METHODS[name].categories
                cells.append(
                    duration(ours(name, X, y, categorical=range(X.shape[1]))) if takes else ""
                )
                continue
            ratio, text = against_peers(name, X, y, ours(name, X, y))
            ratios.append((ratio, f"{name}, {content}"))
            cells.append(text)
        row(name, *cells)
    worst(ratios)


def saved(X, y, folder):
    frame = pl.DataFrame(X).with_columns(y=y)
    frame.write_csv(Path(folder, "table.csv"))
    frame.write_parquet(Path(folder, "table.parquet"))
    return Path(folder, "table.csv"), Path(folder, "table.parquet")


def forms(names):
    heading(
        "Time over the Fortran array's",
        "Fortran",
        "C",
        "float32",
        "integers",
        "pandas",
        "polars",
        "sparse",
        "CSV",
        "Parquet",
    )
    for name in (name for name in names if METHODS[name].scope != "table" and name not in SLOW):
        X, y = sample(name, *MIDDLE)
        plain = ours(name, np.asfortranarray(X), y)
        tables = (
            X,
            X.astype(np.float32),
            (1000 * X).astype(int),
            pd.DataFrame(X),
            pl.DataFrame(X),
            scipy.sparse.csc_array(X * (X > 8)),
        )
        costs = [ours(name, table, y) for table in tables]
        with tempfile.TemporaryDirectory() as folder:
            costs += [ours(name, path, "y") for path in saved(X, y, folder)]
        row(name, duration(plain), *(f"{taken / plain:.1f}" for taken in costs))


def interfaces(names):
    heading(
        "Score",
        "Function",
        "Selector",
        "Command, with screening and findings",
        "scikit-learn and polars, as a script",
    )
    for name in (
        name for name in names if name in ("pearson", "mutual_info", "forest_permutation")
    ):
        X, y = sample(name, *MIDDLE)
        selector = seconds(functools.partial(fs.ScoreSelector(name).fit, X, y))
        with tempfile.TemporaryDirectory() as folder:
            path = saved(X, y, folder)[1]
            command = seconds(
                functools.partial(
                    process, *FEATSIFT, "rank", path, "--target", "y", "--methods", name
                )
            )
            script = (
                f"import polars as pl; t = pl.read_parquet({str(path)!r}); "
                "from benchmarks.peers import PEERS; "
                f"PEERS[{name!r}]['scikit-learn'](t.drop('y').to_numpy(), t['y'].to_numpy())"
            )
            row(
                name,
                duration(ours(name, X, y)),
                duration(selector),
                duration(command),
                duration(process(sys.executable, "-c", script)),
            )


def selectors(_):
    ridge = Ridge()
    cases = {
        "AutoSelector": (fs.AutoSelector(), None),
        "ConsensusSelector": (fs.ConsensusSelector(), None),
        "Boruta": (fs.Boruta(), None),
        "MRMR": (fs.MRMR(), None),
        "MRMR, JMI": (fs.MRMR(criterion="jmi"), None),
        "RedundancyFilter": (fs.RedundancyFilter(), None),
        "StabilitySelector": (fs.StabilitySelector(), None),
        "ExhaustiveSelector, ridge": (fs.ExhaustiveSelector(ridge, max_features=1), None),
        "RFE, ridge": (fs.RFE(ridge, step=0.1), feature_selection.RFE(ridge, step=0.1)),
        "RFECV, ridge": (
            fs.RFECV(ridge, step=0.1),
            feature_selection.RFECV(ridge, step=0.1, n_jobs=CORES),
        ),
        "SequentialFeatureSelector, ridge": (
            fs.SequentialFeatureSelector(ridge, n_features_to_select=2),
            None,
        ),
    }
    heading("Selector: time, ratio to scikit-learn", *(f"{n:,} x {p:,}" for n, p in SHAPES))
    for name, (selector, peer) in cases.items():
        cells = []
        for shape in SHAPES:
            X, y = sample("pearson", *shape)
            own = seconds(functools.partial(selector.fit, X, y), 0.3)
            cells.append(
                duration(own)
                + (
                    f", {times(seconds(functools.partial(peer.fit, X, y), 0.3) / own)}"
                    if peer
                    else ""
                )
            )
        row(name, *cells)


def main(words):
    parts, start = [shapes, contents, forms, interfaces, selectors], time.perf_counter()
    for part in [part for part in parts if part.__name__ in words] or parts:
        part([name for name in METHODS if name in words] or list(METHODS))
    print(f"\n{duration(time.perf_counter() - start)} in all")
