"""Scores that need one pass over each column."""

import operator
from typing import Any

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.memory import require_memory
from featsift.data.sums import ROUNDING, Sums, column_sums, on_unit_scale
from featsift.scores.partial import covariates, partial_statistic
from featsift.scores.registry import Statistic, joined, method
from featsift.scores.tails import correlation_test, log_chi2_tail, log_f_tail
from featsift.scores.validity import CORRELATION, LINE, MEANS

ONE_PASS: dict[str, Any] = {
    "family": "filter",
    "scope": "moments",
    "cost": "n",
    "weights": True,
    "sparse": True,
}
LINEAR: dict[str, Any] = {
    **ONE_PASS,
    "ordered": True,
    "categories": False,
    "adjust": True,
    "check": CORRELATION,
}


@method(**ONE_PASS, kinds=(), categories=False, fewest_rows=2, reference="scikit-learn")
def variance(data: Dataset, *, scaled: bool = False) -> Statistic:
    """The column's variance, or with ``scaled`` that of the column rescaled to 0...1."""
    sums = column_sums(data)
    unit = sums.unit
    if scaled:
        low, high = _extremes(data)
        unit = unit / (high - low)
    return _from(sums, sums.xx / sums.weight * unit * unit)


@method(**LINEAR, signed=True, reference="Pearson 1895")
def pearson(data: Dataset) -> Statistic:
    """Linear correlation with the target."""
    if data.adjust:
        return _partial(data, as_f=False)
    sums = column_sums(data, data.target.values)
    r = correlation(sums.xy, sums.xx, sums.yy)
    return _from(sums, r, correlation_test(r, sums.weight)[1])


@method(**LINEAR, reference="scikit-learn")
def f_regression(data: Dataset) -> Statistic:
    """The F statistic of a straight line through the column and the target."""
    if data.adjust:
        return _partial(data, as_f=True)
    sums = column_sums(data, data.target.values)
    return _from(sums, *correlation_test(correlation(sums.xy, sums.xx, sums.yy), sums.weight))


@method(**ONE_PASS, adjust=True, check=MEANS, reference="Fisher 1925")
def anova(data: Dataset) -> Statistic:
    """The one-way F statistic: a number by the classes, or a numeric target by a category."""
    if data.target.n_classes:
        if data.adjust:
            result = _partial(data, as_f=True, by_class=True)
        else:
            sums = column_sums(data, by_class=True)
            result = _from(sums, *_one_way(*sums.by_class(), sums.xx))
        wrong, note = data.category, "a category against classes has no F; use chi2"
    else:
        sums = column_sums(data)
        wrong = ~(data.category | (data.kinds == Kind.BOOLEAN))
        note = "not a category; use f_regression"
        result = _from(sums, *np.full((2, data.n_columns), np.nan))
        if len(grouping := np.flatnonzero(~wrong)):
            by_levels = _adjusted_by_levels if data.adjust else _target_by_levels
            found = np.hstack(data.take(columns=grouping).scan(by_levels))
            result.values[grouping], result.log_pvalues[grouping] = found  # type: ignore[index]
    result.values[wrong] = np.nan
    result.notes |= dict.fromkeys(np.flatnonzero(wrong).tolist(), note)
    result.strength = -result.log_pvalues  # type: ignore[operator]
    return result


@method(
    **ONE_PASS, kinds=("classification",), categories=False, check=LINE, reference="scikit-learn"
)
def chi2_counts(data: Dataset) -> Statistic:
    """scikit-learn's chi2: each class's share of a column of counts against its share of rows."""
    sums = column_sums(data, by_class=True)
    excess, weights = sums.by_class()
    present = weights > 0
    values = np.sum(np.square(excess) / weights, axis=0, where=present) / sums.mean * sums.unit
    wrong = data.category
    at_hand = data.compressed.data if data.is_sparse and not wrong.any() else data.row_major
    if at_hand is None or not at_hand.min(initial=0) >= 0:
        wrong = wrong | (_extremes(data)[0] < 0)
    values[wrong | (present.sum(axis=0) < 2)] = np.nan
    # The test takes the variance to be the mean, as for Poisson counts, unless it is clearly more.
    dispersion = sums.xx / (sums.weight - 1) / sums.mean * sums.unit
    dispersion = np.where(dispersion > 1 + 2 * np.sqrt(2 / sums.weight), dispersion, 1)
    result = _from(sums, values, log_chi2_tail(values / dispersion, present.sum(axis=0) - 1))
    result.notes = dict.fromkeys(np.flatnonzero(wrong).tolist(), "not counts; use chi2")
    return result


def correlation(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
    """r from centred sums. Within rounding error of ±1 it is exactly that."""
    r = xy / (np.sqrt(xx) * np.sqrt(yy))
    return np.where(np.abs(r) > 1 - ROUNDING / 10, np.sign(r), r)


def _one_way(
    excess: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """F and its log p-value, from groups x columns of sums about the mean and of weights."""
    present = weights > ROUNDING * weights.sum(axis=0)
    between = np.sum(np.square(excess) / weights, axis=0, where=present)
    within = np.where(total - between > ROUNDING * total, total - between, 0.0)
    groups = present.sum(axis=0)
    above = np.where(groups > 1, groups - 1.0, np.nan)
    below = np.maximum(weights.sum(axis=0) - groups, 0)
    f = (between / above) / (within / below)
    return f, log_f_tail(f, above, below)


def _target_by_levels(block: Block) -> np.ndarray:
    data = block.data
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    results, target = [], on_unit_scale(data.target.values)
    with np.errstate(all="ignore"):
        for column in block.values:
            rows = np.isfinite(column)
            level, w, y = column[rows].astype(np.int64), weights[rows], target[rows]
            y = y - y[:1]
            y -= (w * y).sum() / w.sum()
            sums = np.bincount(level, w * y, 1)[:, None], np.bincount(level, w, 1)[:, None]
            results.append(_one_way(*sums, np.sum(w * y * y, keepdims=True)))
    return np.hstack(results)


def _partial(data: Dataset, as_f: bool, by_class: bool = False) -> Statistic:
    return Statistic(**joined(data.scan(_partial_block, as_f, by_class)))


def _partial_block(block: Block, as_f: bool, by_class: bool) -> Statistic:
    target = block.data.target
    outputs = target.indicators().T if by_class else target.values[np.newaxis]
    return partial_statistic(block.once(covariates, "values"), block.values, outputs, as_f)


def _adjusted_by_levels(block: Block) -> np.ndarray:
    fixed, results = block.once(covariates, "values"), []
    for column in block.values:
        levels = np.unique(column[column >= 0])
        if not 1 < len(levels) < np.count_nonzero(column >= 0):
            results.append(np.full((2, 1), np.nan))
            continue
        require_memory(32 * len(levels) * len(column), f"adjusting {len(levels):,} levels")
        y = np.where(column >= 0, block.data.target.values, np.nan)[np.newaxis]
        found = partial_statistic(fixed, y, column == levels[1:, np.newaxis], as_f=True)
        results.append(np.array([found.values, found.log_pvalues]))
    return np.hstack(results)


def _extremes(data: Dataset) -> np.ndarray:
    return np.hstack(data.scan(operator.attrgetter("extremes"), dense=False))


def _from(sums: Sums, values: np.ndarray, log_pvalues: np.ndarray | None = None) -> Statistic:
    return Statistic(values, log_pvalues, counts=sums.counts, constant=sums.constant)
