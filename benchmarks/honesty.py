"""What `select` says, against the truth: on noise, and on tables whose fresh rows cost nothing.

Words choose the parts: "noise", "weak" and "coverage".
"""

import itertools

import numpy as np

import featsift as fs
from benchmarks.harness import heading, row

FRESH_ROWS = 5000


def noise(draws=125):
    heading(f"Noise, {draws} draws each", "Keeps anything")
    shares = []
    for (n, p), classes in itertools.product([(1000, 10), (60, 1000)], (True, False)):
        kept = []
        for rng in (np.random.default_rng([n, classes, draw]) for draw in range(draws)):
            y = rng.normal(size=n)
            kept.append(bool(fs.select(rng.normal(size=(n, p)), y > 0 if classes else y).kept))
        shares.append(np.mean(kept))
        row(f"{n:,} x {p:,}, {'classes' if classes else 'a number'}", f"{shares[-1]:.1%}")
    row("All (target: at most 4%)", f"{np.mean(shares):.1%}")


def weak(draws=40):
    heading("One column with r = 0.35 in 600 x 40", "Found (target: 95%)", "Others kept")
    lists = []
    for rng in map(np.random.default_rng, range(draws)):
        X = rng.normal(size=(600, 40))
        y = 0.35 * X[:, 7] + np.sqrt(1 - 0.35**2) * rng.normal(size=600)
        lists.append(set(fs.select(X, y).kept))
    found, others = np.mean([("x7" in kept, len(kept - {"x7"})) for kept in lists], axis=0)
    row(f"{draws} draws", f"{found:.0%}", f"{others:.2f}")


def planted(rng, n, classes):
    """Twenty correlated columns, of which four matter: three lines and a bend."""
    X = rng.normal(size=(n, 20)) + 0.5 * rng.normal(size=(n, 1))
    y = X[:, :3] @ [1.2, -0.8, 0.5] + np.abs(X[:, 3]) + rng.normal(size=n)
    return X, y > 1 if classes else y


def coverage(draws=60):
    """The list's true score is that of its model of all the rows, on many fresh ones."""
    heading("Rows", "Interval covers (target: 92%)", "Optimism (target: at most 0.005)", "Width")
    for n in (80, 300, 3000):
        figures = []
        for draw, classes in itertools.product(range(draws), (True, False)):
            rng = np.random.default_rng([n, classes, draw])
            table, fresh = (planted(rng, size, classes) for size in (n, FRESH_ROWS))
            estimate = fs.select(*table, test=fresh).estimate
            (low, high), truth = estimate.interval, estimate.test.selected
            figures.append([low <= truth <= high, estimate.selected - truth, high - low])
        row(f"{n:,}", "{:.1%} | {:+.3f} | {:.3f}".format(*np.mean(figures, axis=0)))


def main(words):
    for part in (noise, weak, coverage):
        if not words or part.__name__ in words:
            part()
