"""A table whose rows have counts, as the rows that it stands for."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import is_count

# A frequency table is thinned to this many times max_rows, so that a rare class outlasts it.
WRITTEN = 4


def written_out(data: Dataset, cv: Any = None, max_rows: int = 50_000) -> Dataset:
    """A frequency table with each row as often as it counts, so that folds can share those out.

    Rows that chance would not have repeated are copies, and stay single rows with weights. So do
    those of a caller's own ``cv``, which counts the rows as given.
    """
    if not (data.repeated and is_count(cv)) or data.weights is None or data.n_rows > max_rows:
        return data
    share = min(WRITTEN * max_rows / data.total_weight, 1.0)
    counts = data.rng("repeats").binomial(data.weights.astype(np.int64), share)
    rows = np.repeat(np.arange(data.n_rows), counts)
    written = replace(data.take(rows), weights=None, repeated=False)
    copied = written.copies is not None and len(np.unique(written.copies)) <= data.n_rows
    return data if copied else written
