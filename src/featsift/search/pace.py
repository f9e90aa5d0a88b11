"""Deciding whether a search's fits go to threads or to processes. The answer is the same."""

import multiprocessing
import time
from typing import Any

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.models.estimator import Trainer, is_lightgbm

# Fits of larger tables spend their time outside the GIL, and copies of them are dear.
MOST_CELLS_TO_SEND = 5_000_000
SECONDS_TO_START, SECONDS_TO_REUSE = 3.0, 0.3


def worth_processes(estimator: Any, sample: Dataset, fits: float, standardize: bool) -> bool:
    """Whether this many fits like the one on ``sample`` would repay the use of processes."""
    cells = sample.source.n_rows * len(sample.source.kinds)
    if parallel.workers() == 1 or parallel.on_cluster() or is_lightgbm(estimator):
        return False
    if fits < 20 or (cells > MOST_CELLS_TO_SEND and not sample.is_sparse):
        return False
    try:
        trainer = Trainer(estimator, sample, standardize=standardize)
        started = time.perf_counter()
        trainer.fit()
    except Exception:  # the search itself will meet this, and report it
        return False
    running = any("Loky" in child.name for child in multiprocessing.active_children())
    needed = SECONDS_TO_REUSE if running else SECONDS_TO_START
    return (time.perf_counter() - started) * fits > needed
