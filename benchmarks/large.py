"""Time and peak memory of whole processes on tables that are large on disk or sparse."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet
import scipy.sparse
from sklearn import feature_selection

import featsift as fs
from benchmarks.harness import duration, heading, row, seconds
from benchmarks.startup import FEATSIFT
from featsift.data.intake import make_dataset

ROWS, COLUMNS, PLANTED = 600_000, 1000, ["c17", "c250", "c333", "c708", "c999"]
# Linux hands a process's peak on to its children, so a small process starts the measured one.
WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def measured(*command):
    """A command's output, and its time and peak memory as text."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", WATCH, *map(str, command)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return (
        done.stdout,
        duration(time.perf_counter() - start),
        f"{int(done.stderr.split()[-1]) * 1024 / 1e9:.2f} GB",
    )


def write_parquet(path):
    rng, writer = np.random.default_rng(0), None
    for _ in range(ROWS // 50_000):
        frame = pl.DataFrame(
            rng.normal(size=(COLUMNS, 50_000)).T, schema=[f"c{j}" for j in range(COLUMNS)]
        )
        a, b, c, d, e = (pl.col(name) for name in PLANTED)
        part = frame.with_columns(
            y=a - 0.7 * b + 0.5 * c**2 + 0.5 * d + e.sin() + rng.normal(size=50_000)
        ).to_arrow()
        writer = writer or pyarrow.parquet.ParquetWriter(path, part.schema, use_dictionary=False)
        writer.write_table(part)
    writer.close()


def parquet(folder):
    write_parquet(path := folder / "large.parquet")
    size = f"{os.path.getsize(path) / 1e9:.1f} GB Parquet"
    printed, *cost = measured(
        *FEATSIFT, "rank", path, "--target", "y", "--methods", "pearson,spearman", "--json"
    )
    ranked = pl.DataFrame(json.loads(printed)["columns"]).sort("name")
    in_memory = fs.rank(pl.read_parquet(path), "y", ["pearson", "spearman"]).table.sort("name")
    gap = max(
        (ranked[name] - in_memory[name]).abs().max() for name in ("pearson", "spearman", "rsr")
    )
    row(
        f"`rank --methods pearson,spearman`, {size}",
        *cost,
        "1.5 GB",
        f"differs from in memory by {gap:.0e}",
    )
    printed, *cost = measured(*FEATSIFT, "select", path, "--target", "y", "--json")
    kept = json.loads(printed)["kept"]
    row(
        f"`select`, {size}",
        *cost,
        "4 GB",
        f"keeps {len(kept)}, with {len(set(kept) & set(PLANTED))} of 5 planted",
    )
    data = make_dataset(path, "y")
    task = len(pickle.dumps(data.source.part(data.columns[:25])))
    shared = len(pickle.dumps(data.target))
    row(
        "one task of 25 columns",
        duration(
            seconds(
                lambda: fs.score(
                    pl.scan_parquet(path).select("y", *data.names[:25]), "y", "spearman", n_jobs=1
                )
            )
        ),
        "",
        "",
        f"{task / 1e3:.0f} kB sent; the target is {shared / 1e6:.0f} MB",
    )


def sparse(folder):
    X = scipy.sparse.random_array((100_000, 200_000), density=2e-4, format="csr", rng=0)
    y = np.arange(100_000) % 2
    scipy.sparse.save_npz(folder / "sparse.npz", X, compressed=False)
    peers = {
        "variance": lambda: feature_selection.VarianceThreshold().fit(X),
        "f_regression": lambda: feature_selection.f_regression(X, y),
        "anova": lambda: feature_selection.f_classif(X, y),
        "chi2_counts": lambda: feature_selection.chi2(X, y),
    }
    load = "import featsift as fs, numpy as np, scipy.sparse; y = np.arange(100_000) % 2; "
    load += f"X = scipy.sparse.load_npz({str(folder / 'sparse.npz')!r})"
    for name in (*peers, "spearman", "kendall", "auc", "chi2", "mutual_info"):
        own = seconds(lambda name=name: fs.score(X, y, name))
        peak = measured(sys.executable, "-c", f"{load}; fs.score(X, y, {name!r})")[2]
        row(
            f"`{name}`, sparse",
            duration(own),
            peak,
            "1 GB",
            f"{seconds(peers[name]) / own:.2g}x scikit-learn" if name in peers else "",
        )
    row("`select`, sparse", *measured(sys.executable, "-c", f"{load}; fs.select(X, y)")[1:], "", "")


def main(words):
    heading("Job", "Time", "Peak memory", "Target", "Result")
    with tempfile.TemporaryDirectory() as folder:
        for job in (sparse, parquet):
            if not words or job.__name__ in words:
                job(Path(folder))
