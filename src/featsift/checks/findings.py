"""What in a table could make a selection wrong."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from featsift.checks.leaks import find_leaks
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.resampling import renumber
from featsift.errors import listed
from featsift.records import Finding
from featsift.scores.marginal import marginal_log_pvalues

ROWS_EXAMINED = 20_000
LEAK_SUSPECTS = 300
RARE_CLASS_ROWS = 20
SENTINEL = re.compile(
    r"-?9+|-?9+[78]|-1|-\d00+|-?8888+|-7777+|-32768|32767|65535|-2147483648|2147483647"
)


def examine(data: Dataset) -> list[Finding]:
    """The findings about these columns and their target, causes before their symptoms."""
    sample = data.sample(ROWS_EXAMINED)
    suspects = sample
    if data.n_columns > LEAK_SUSPECTS:
        suspects = sample.take(
            columns=np.sort(np.argsort(marginal_log_pvalues(sample), kind="stable")[:LEAK_SUSPECTS])
        )
    return [
        *_sentinels(sample),
        *find_leaks(replace(suspects, weights=None).in_memory()),
        *_time_order(data),
        *_copied_rows(data),
        *_rare_classes(data),
    ]


def _sentinels(data: Dataset) -> list[Finding]:
    holders = defaultdict(list)
    found = [values for part in data.scan(_block_sentinels, dense=False) for values in part]
    if not data.target.n_classes:
        found.append(_sentinel_values(data.target.values))
    for name, values in zip([*data.names, data.target.name], found, strict=False):
        for value in values:
            holders[value].append(name)
    return [
        Finding(
            "sentinel",
            names,
            f"{value} lies far from the other values of {listed(names)}, like a code for missing. "
            f"If it is one, use missing={value} in read_table (--missing={value}).",
        )
        for value, names in holders.items()
    ]


def _block_sentinels(block: Block) -> list[list[int]]:
    extremes, data = block.extremes, block.data
    suspect = (
        np.isfinite(extremes)
        & (np.floor(extremes) == extremes)
        & ((extremes < 0) | (extremes > 90))
    ).any(axis=0)
    suspect &= data.kinds == Kind.NUMBER
    return [
        _sentinel_values(data.matrix([j])[:, 0]) if yes else [] for j, yes in enumerate(suspect)
    ]


def _sentinel_values(values: np.ndarray) -> list[int]:
    """The extremes that are spelt like a code, recur, and stand apart from the rest."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    found = []
    for ordered, count in (
        ((levels, counts[0]), (levels[::-1], counts[-1])) if len(levels) > 4 else ()
    ):
        value, rest = ordered[0], ordered[1:]
        if value % 1 or not SENTINEL.fullmatch(str(int(value))):
            continue
        gap, span = abs(rest[0] - value), np.ptp(rest[:-1])
        step = np.median(np.abs(np.diff(rest[:8])))
        if gap > 10 * span or (count >= 3 and gap > 10 * step and gap > 0.05 * span):
            found.append(int(value))
    return found


def _time_order(data: Dataset) -> list[Finding]:
    if data.time is not None or data.n_rows < 50:
        return []
    advice = "so shuffled folds let the model see the future and flatter it"
    for j in np.flatnonzero(data.kinds == Kind.DATE)[:5]:
        if _persistence(data, np.argsort(data.matrix([j])[:, 0], kind="stable")) > 0.1:
            name = data.names[j]
            message = (
                f"Rows close in {name!r} have similar targets, {advice}. "
                f"To score forecasts, give {name!r} as time (--time)."
            )
            return [Finding("time_order", [name], message)]
    changes = np.count_nonzero(np.diff(data.target.values))
    ordered = (
        changes < 2 * data.target.n_classes
        or len(set(np.sign(np.diff(data.target.values))) - {0}) == 1
    )
    if data.groups is None and not ordered and _persistence(data, np.arange(data.n_rows)) > 0.5:
        message = (
            f"Neighbouring rows have similar values of {data.target.name!r}, {advice}. If rows "
            "follow time, or come in groups, name that column in time (--time) or groups."
        )
        return [Finding("time_order", [data.target.name], message)]
    return []


def _persistence(data: Dataset, sequence: np.ndarray) -> float:
    """How far each target resembles the one before: 0 for chance, or if chance could explain it."""
    if data.copies is not None:
        sequence = sequence[np.sort(np.unique(data.copies[sequence], return_index=True)[1])]
    y = renumber(data.target.values)[sequence]
    if data.target.n_classes:
        chance = np.square(np.bincount(y) / len(y)).sum()
        alike = (np.mean(y[1:] == y[:-1]) - chance) / (1 - chance)
    else:
        alike = 1 - np.mean(np.square(np.diff(y.astype(float)))) / (2 * y.var())
    return float(alike) if alike > 5 / np.sqrt(len(y)) else 0.0


def _copied_rows(data: Dataset) -> list[Finding]:
    if data.copies is None:
        return []
    extra = data.n_rows - len(np.unique(data.copies))
    handling = "Copies stay in one fold" if data.groups is None else "The groups decide the folds"
    message = (
        f"{extra:,} of {data.n_rows:,} rows repeat an earlier one in all but its keys, more "
        f"than chance explains. {handling}; remove them if they are mistakes, or say what they "
        "share with groups (--groups)."
    )
    return [Finding("duplicate_rows", [], message)]


def _rare_classes(data: Dataset) -> list[Finding]:
    target = data.target
    if target.classes is None:
        return []
    sizes = np.bincount(target.response, minlength=target.n_classes)
    rare = np.flatnonzero((sizes < 5) | ((sizes < RARE_CLASS_ROWS) & (sizes < sizes.max() / 4)))
    if not len(rare):
        return []
    regression = (
        ", or use task='regression' (--task) if they are amounts"
        if target.numeric and len(sizes) > 2
        else ""
    )
    message = (
        f"{target.name!r} has as few as {sizes[rare].min()} rows of class "
        f"{listed(target.classes[rare])}, too few to score well. Merge or remove rare "
        f"classes{regression}; folds are set by cv (--cv)."
    )
    return [Finding("rare_class", [target.name], message)]
