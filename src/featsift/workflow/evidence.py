"""Summaries of the top columns, for the pictures."""

import numpy as np

from featsift.data.dataset import LABELLED, Dataset
from featsift.data.kinds import Kind
from featsift.records import Association, Evidence, Profile, Trace
from featsift.scores.association import Associations

ROWS_SUMMARISED = 50_000
PROFILED, ASSOCIATED = 12, 20
SLIVER = 0.02
POINTS, CURVES = (24, 12, 10), (5, 4, 4)
"""The most values, ranges and levels in a profile, whose steps are drawn as points or as curves."""


def summarise(data: Dataset, top: np.ndarray, trace: Trace | None = None) -> Evidence:
    """Evidence about these columns, which are given best first."""
    if not len(top):
        return Evidence(trace=trace)
    shown = data.take(columns=top[:ASSOCIATED]).sample(ROWS_SUMMARISED).in_memory()
    profiles = [_profile(shown, j) for j in range(min(PROFILED, shown.n_columns))]
    association = _association(shown) if len(top) > 1 else None
    return Evidence([p for p in profiles if p.counts], association, trace, shown.target.times)


def _association(data: Dataset) -> Association:
    from scipy.cluster.hierarchy import leaves_list, linkage

    matrix = Associations(data.with_ticks(), ranked=True).between(np.arange(data.n_columns))
    np.fill_diagonal(matrix, 1)
    order = leaves_list(linkage(1 - matrix[np.triu_indices(len(matrix), 1)].round(9), "average"))
    return Association(
        [data.names[j] for j in order], matrix[np.ix_(order, order)].round(4).tolist()
    )


def _profile(data: Dataset, column: int) -> Profile:
    x, kind, target = data.matrix([column])[:, 0], Kind(data.kinds[column]), data.target
    most_steps, most_ranges, most_levels = CURVES if target.times else POINTS
    present = ~np.isnan(x)
    levels = data.levels(column) if kind in LABELLED else []
    by_level = kind in LABELLED and (kind != Kind.ORDINAL or len(levels) <= most_steps)
    if by_level:
        shown = (
            most_levels if kind == Kind.CATEGORY and len(levels) > most_levels + 1 else len(levels)
        )
        labels = [*levels[:shown], f"({len(levels) - shown:,} others)"]
        step, positions = np.minimum(x, shown), None
    else:
        ordered = np.sort(x[present])
        edges = np.unique(ordered)
        if len(edges) > most_steps:
            count = int(np.clip(len(ordered) // 50, 3, most_ranges))
            edges = np.unique(ordered[np.arange(count) * (len(ordered) - 1) // count])
            edges = _without_slivers(ordered, edges)
        ranges = np.split(ordered, np.searchsorted(ordered, edges))[1:]
        labels = [_range_label(values[[0, -1]], kind, levels) for values in ranges]
        middles = [values[[(len(values) - 1) // 2, len(values) // 2]] for values in ranges]
        positions = [float(low / 2 + high / 2) for low, high in middles]
        positions += [np.nan] * (not present.all())
        step = np.searchsorted(edges, x, "right") - 1
    step = np.where(present, step, len(labels)).astype(np.int8)
    members = np.split(np.argsort(step, kind="stable"), np.cumsum(np.bincount(step)))
    steps = [pair for pair in zip([*labels, "(missing)"], members, strict=False) if len(pair[1])]
    weights = data.unit_weights
    return Profile(
        data.names[column],
        kind.label,
        [label for label, _ in steps],
        [len(rows) for _, rows in steps],
        [target.summary(rows, weights) for _, rows in steps],
        positions,
    )


def _without_slivers(ordered: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Ties can leave a range of a few rows, whose summary is noise. It joins the next."""
    starts = [0]
    for start in np.searchsorted(ordered, edges).tolist():
        if min(start - starts[-1], len(ordered) - start) >= SLIVER * len(ordered):
            starts.append(start)
    return ordered[starts]


def _range_label(ends: np.ndarray, kind: Kind, levels: list[str]) -> str:
    if kind == Kind.ORDINAL:
        texts = [levels[int(end)] for end in ends]
    elif kind == Kind.DATE:
        # The last instant of 9999 often stands for never, and rounds to beyond Python's datetime.
        stamps = [str(np.datetime64(round(end * 1e6), "us")).split("T") for end in ends]
        texts = [
            day if abs(end) >= 86400 else time[:5]
            for end, (day, time) in zip(ends, stamps, strict=True)
        ]
    else:
        texts = [f"{end:z.6g}" for end in ends]
    return " to ".join(dict.fromkeys(texts))
