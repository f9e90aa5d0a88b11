"""The rows that count as evidence in a test: each copied row once."""

import numpy as np

from featsift.data.copies import LEAST_SHARE, is_key
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind

GLANCES = (slice(0, 1), slice(1, 16), slice(16, 64))
FEWEST_ROWS_TO_SAMPLE = 30_000


def distinct_rows(data: Dataset) -> Dataset:
    """`Dataset.without_copies`, unless a glance shows that copies are too few to move a test."""
    return data if data.repeated or _seems_distinct(data) else data.without_copies()


def _seems_distinct(data: Dataset) -> bool:
    """The full search would cost as much as a one-pass score."""
    n, matrix = data.n_rows, data.compressed
    if matrix is None and (n < FEWEST_ROWS_TO_SAMPLE or data.source.on_disk):
        return False
    # Among m rows drawn at random, a share s of copies gives s m²/n equal pairs: 10 for a tenth.
    rng, m = data.rng("glance"), n if n < FEWEST_ROWS_TO_SAMPLE else int(10 * np.sqrt(n))
    rows = np.sort(rng.choice(n, m, replace=False, shuffle=False))
    if matrix is not None:
        mix = rng.random(data.n_columns)
        keys = np.sort(matrix[rows] @ mix if matrix.format == "csr" else (matrix @ mix)[rows])
        pairs = np.count_nonzero((keys[1:] == keys[:-1]) & (keys[1:] != 0))
        return bool(pairs < LEAST_SHARE * m * m / n)
    keys = data.target.values[rows]
    rows = rows if data.rows is None else data.rows[rows]
    for span in GLANCES:
        if np.diff(np.sort(keys)).all() or span.start >= data.n_columns:
            break
        columns = data.source.read(data.columns[span], rows)
        for values, kind in zip(columns, data.kinds[span], strict=True):
            if not is_key(values, kind == Kind.DATE):  # in which copies may differ
                keys = keys + rng.random() * np.nan_to_num(values)
    return bool(np.diff(np.sort(keys)).all())
