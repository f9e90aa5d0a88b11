"""What in a table could make a selection wrong."""

import re
from collections import defaultdict

import numpy as np

from featsift.checks.leaks import find_leaks, unqualified
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.errors import listed
from featsift.records import Finding
from featsift.scores.marginal import marginal_log_pvalues
from featsift.tasks import Task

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
        alone = marginal_log_pvalues(unqualified(sample))
        suspects = sample.take(columns=np.sort(np.argsort(alone, kind="stable")[:LEAK_SUSPECTS]))
    return [
        *_sentinels(sample),
        *find_leaks(suspects.in_memory()),
        *_copied_rows(data),
        *_rare_classes(data),
    ]


def _sentinels(data: Dataset) -> list[Finding]:
    holders = defaultdict(list)
    found = [values for part in data.scan(_block_sentinels, dense=False) for values in part]
    numbers = [target for _, target in data.target.aspects if not target.n_classes]
    found += [_sentinel_values(target.values) for target in numbers]
    for name, values in zip(data.names + [target.name for target in numbers], found, strict=True):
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
        _sentinel_values(block.column(j)) if yes and any(map(_is_code, extremes[:, j])) else []
        for j, yes in enumerate(suspect.tolist())
    ]


def _is_code(value: float) -> bool:
    return not value % 1 and bool(SENTINEL.fullmatch(str(int(value))))


def _sentinel_values(values: np.ndarray) -> list[int]:
    """The extremes that are spelt like a code, recur, and stand apart from the rest."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    found = []
    for ordered, count in (
        ((levels, counts[0]), (levels[::-1], counts[-1])) if len(levels) > 4 else ()
    ):
        value, rest = ordered[0], ordered[1:]
        if not _is_code(value):
            continue
        gap, span = abs(rest[0] - value), np.ptp(rest[:-1])
        step = np.median(np.abs(np.diff(rest[:8])))
        if gap > 10 * span or (count >= 3 and gap > 10 * step and gap > 0.05 * span):
            found.append(int(value))
    return found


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
    """Too few rows of a class, of events, or with a count above zero."""
    findings = []
    for rows, target in data.target.aspects:
        if not target.n_classes:
            continue
        weights = data.take(rows).weights if data.repeated else None
        sizes = np.bincount(target.response, weights, target.n_classes).astype(int)
        rare = (sizes < 5) | ((sizes < RARE_CLASS_ROWS) & (sizes < sizes.max() / 4))
        if target is data.target or rows is not None:
            names = listed(np.array(target.class_names)[rare].tolist())
            what, advice = f"as few as {sizes.min()} rows of class {names}", _merging(target)
        else:
            # Nothing is amiss if few times are censored, or few counts zero.
            rare[0], what, advice = False, f"only {sizes[1]} rows in which it holds", "Add rows"
        if rare.any():
            message = (
                f"{target.name!r} has {what}, too few to score well. {advice}; "
                "folds are set by cv (--cv)."
            )
            findings.append(Finding("rare_class", [target.name], message))
    return findings


def _merging(target: Task) -> str:
    amounts = ", or use task='regression' or task='count' (--task) if they are amounts"
    return "Merge or remove rare classes" + amounts * (target.numeric and target.n_classes > 2)
