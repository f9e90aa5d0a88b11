"""What `select` reports, against rows that it never saw; and what it does on noise."""

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

import featsift as fs
from benchmarks import tables
from benchmarks.harness import heading, row
from benchmarks.quality import booster, has_classes, judged, split

# Each table as it comes, with how many locked splits to average over.
RAW = {
    "Ames": (lambda: tables.public("ames.csv", "SalePrice", "regression"), 6),
    "Telco": (lambda: tables.public("telco.csv", "Churn", "classification"), 4),
    "Titanic": (lambda: tables.public("titanic.csv", "Survived", "classification"), 12),
    "bike": (lambda: tables.public("bike.csv", "cnt", "regression", ["casual", "registered"]), 2),
    "colon": (lambda: tables.matlab("colon.mat"), 25),
}


def locked_splits():
    heading(
        "Table", "Splits", "Loss against all columns", "Share kept", "Estimate less locked score"
    )
    means = []
    for name, (make, count) in RAW.items():
        table, figures = make(), []
        splitter = (StratifiedShuffleSplit if has_classes(table) else ShuffleSplit)(
            count, test_size=0.25, random_state=0
        )
        for train, test in split(table, splitter):
            result = fs.select(train.X, train.y)
            usable = [column.name for column in result.columns if column.verdict != "excluded"]
            locked, everything = (
                judged(booster, train, test, names) for names in (result.kept, usable)
            )
            figures.append(
                [
                    everything - locked,
                    len(result.kept) / table.X.shape[1],
                    result.estimate.selected - locked,
                ]
            )
        means.append(np.mean(figures, axis=0))
        row(name, count, "{:+.3f} | {:.0%} | {:+.3f}".format(*means[-1]))
    row("Mean", "", "{:+.3f} | {:.0%} | {:+.3f}".format(*np.mean(means, axis=0)))
    row("Target", "", "0.01", "40%", "0.01")


def noise(draws=20):
    heading(f"Table, {draws} draws", "Right answers")
    for n, p in [(1000, 10), (60, 1000)]:
        for task in ("classification", "regression"):
            empty = 0
            for rng in map(np.random.default_rng, range(draws)):
                y = rng.normal(size=n)
                empty += not fs.select(
                    rng.normal(size=(n, p)), y > 0 if task == "classification" else y
                ).kept
            row(f"noise, {n:,} x {p:,}, {task}: keeps nothing", empty)
    found = []
    for rng in map(np.random.default_rng, range(draws)):
        X = rng.normal(size=(600, 40))
        found.append(
            fs.select(X, 0.35 * X[:, 7] + np.sqrt(1 - 0.35**2) * rng.normal(size=600)).kept
        )
    others = np.mean([len(set(kept) - {"x7"}) for kept in found])
    row(
        f"one column with r = 0.35 in 600 x 40: keeps it (and {others:.1f} others)",
        sum("x7" in kept for kept in found),
    )


def main(words):
    for part in (locked_splits, noise):
        if not words or part.__name__ in words:
            part()
