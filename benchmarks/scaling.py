"""Two cores against one, and ten times the rows or the columns."""

import numpy as np

from benchmarks.grid import SLOW, ours, sample
from benchmarks.harness import heading, row
from featsift.search.catalogue import METHODS


def main(words):
    heading("Score", "One core over two", "10x the rows", "10x the columns")
    for name in words or METHODS:
        n = 300 if name in (*SLOW, "relieff") else 8000
        base, tall, wide = (sample(name, *shape) for shape in ((n, 40), (10 * n, 40), (n, 400)))
        one, two = (
            ours(name, np.asfortranarray(tall[0]), tall[1], n_jobs=cores) for cores in (1, 2)
        )
        unit = ours(name, *base)
        row(
            name,
            f"{one / two:.2f}",
            *(f"{ours(name, *table) / unit:.1f}" for table in (tall, wide)),
        )
