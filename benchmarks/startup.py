"""What a fresh process pays: importing, --help, compiling, and the report."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import duration, heading, row, seconds
from benchmarks.tables import DATA

FEATSIFT = [sys.executable, "-m", "featsift"]


def process(*command, **environment):
    """The seconds that a command takes."""
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def python(program):
    return seconds(functools.partial(process, sys.executable, "-c", program), 2)


def main(words):
    peer = python("import sklearn.feature_selection")
    heading("Process", "Time", "Target")
    row("`import sklearn.feature_selection`", duration(peer), "")
    row("`import featsift`", duration(python("import featsift")), duration(peer / 3))
    row(
        "`featsift --help`",
        duration(seconds(lambda: process(*FEATSIFT, "--help"))),
        duration(peer / 2),
    )
    select = [*FEATSIFT, "select", DATA / "ames.csv", "--target", "SalePrice"]
    with tempfile.TemporaryDirectory() as folder:
        first, second, third = (process(*select, NUMBA_CACHE_DIR=folder) for _ in range(3))
        row("`select` on Ames, compiled", duration(third), "")
        row("added to the first `select`", duration(first - third), "15 s")
        row("added to the second", duration(max(second - third, 0)), "nothing")
        process(*select, "--out", folder, NUMBA_CACHE_DIR=folder)
        saved = str(Path(folder, "selection.json"))
        load = f"import featsift as fs; result = fs.Selection.load({saved!r})"
        page = Path(folder, "report.html")
        added = python(f"{load}; result.report({str(page)!r})") - python(load)
        row(
            f"added by the report ({page.stat().st_size / 1e3:.0f} kB)",
            duration(added),
            "3 s, 2 MB",
        )
