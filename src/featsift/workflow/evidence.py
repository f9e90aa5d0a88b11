"""Summaries of the top columns, for the pictures."""

from datetime import datetime, timedelta

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.records import Association, Evidence, Profile, Trace
from featsift.scores.association import Associations

ROWS_SUMMARISED = 50_000
PROFILED, ASSOCIATED = 12, 20
MOST_STEPS, MOST_RANGES, MOST_LEVELS = 24, 12, 10


def summarise(data: Dataset, top: np.ndarray, trace: Trace | None = None) -> Evidence:
    """Evidence about these columns, which are given best first."""
    if not len(top):
        return Evidence(trace=trace)
    shown = data.take(columns=top[:ASSOCIATED]).sample(ROWS_SUMMARISED).in_memory()
    profiles = [_profile(shown, j) for j in range(min(PROFILED, shown.n_columns))]
    return Evidence(
        [p for p in profiles if p.counts], _association(shown) if len(top) > 1 else None, trace
    )


def _association(data: Dataset) -> Association:
    from scipy.cluster.hierarchy import leaves_list, linkage

    matrix = Associations(data, ranked=True).between(np.arange(data.n_columns))
    np.fill_diagonal(matrix, 1)
    order = leaves_list(linkage(1 - matrix[np.triu_indices(len(matrix), 1)].round(9), "average"))
    return Association(
        [data.names[j] for j in order], matrix[np.ix_(order, order)].round(4).tolist()
    )


def _profile(data: Dataset, column: int) -> Profile:
    x, kind = data.matrix([column])[:, 0], Kind(data.kinds[column])
    present = ~np.isnan(x)
    positions: list[float] | None = None
    if kind >= Kind.CATEGORY or kind == Kind.BOOLEAN:
        labels = data.levels(column) if kind == Kind.CATEGORY else ["false", "true"]
        steps = [(label, x == code) for code, label in enumerate(labels[:MOST_LEVELS])]
        steps.append((f"({len(labels) - MOST_LEVELS:,} others)", x >= MOST_LEVELS))
    else:
        edges = np.unique(x[present])
        if len(edges) > MOST_STEPS:
            count = int(np.clip(present.sum() // 50, 3, MOST_RANGES))
            edges = np.unique(np.quantile(x[present], np.arange(count) / count, method="lower"))
        step = np.where(present, np.searchsorted(edges, x, "right"), 0)
        groups = [step == k + 1 for k in range(len(edges))]
        steps = [(_range_label(x[rows], kind), rows) for rows in groups]
        positions = [float(np.median(x[rows])) for rows in groups] + [np.nan] * (not present.all())
    steps = [(label, rows) for label, rows in [*steps, ("(missing)", ~present)] if rows.any()]
    counts = [int(rows.sum()) for _, rows in steps]
    summary = [_target_summary(data, rows) for _, rows in steps]
    return Profile(
        data.names[column], kind.label, [label for label, _ in steps], counts, summary, positions
    )


def _range_label(values: np.ndarray, kind: Kind) -> str:
    ends = values.min(), values.max()
    if kind == Kind.DATE:
        texts = [
            (datetime(1970, 1, 1) + timedelta(seconds=end)).strftime(
                "%Y-%m-%d" if abs(end) >= 86400 else "%H:%M"
            )
            for end in ends
        ]
    else:
        texts = [f"{end:.6g}" for end in ends]
    return " to ".join(dict.fromkeys(texts))


def _target_summary(data: Dataset, rows: np.ndarray) -> list[float]:
    target, weights = data.target, None if data.weights is None else data.weights[rows]
    if target.n_classes:
        shares = np.bincount(target.response[rows], weights, target.n_classes)
        return (shares / shares.sum()).round(4).tolist()
    return np.quantile(
        target.values[rows], [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf"
    ).tolist()
