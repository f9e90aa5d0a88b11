"""Scores that need one pass over each column."""

import operator
from typing import Any

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.scores.registry import Statistic, method
from featsift.scores.sums import ROUNDING, Sums, column_sums
from featsift.scores.tails import log_chi2_tail, log_f_tail

ONE_PASS: dict[str, Any] = {
    "family": "filter",
    "scope": "moments",
    "cost": "n",
    "weights": True,
    "sparse": True,
}


@method(**ONE_PASS, kinds=(), categories=False, fewest_rows=2, reference="scikit-learn")
def variance(data: Dataset, *, scaled: bool = False) -> Statistic:
    """The column's variance, or with ``scaled`` that of the column rescaled to 0...1."""
    sums = column_sums(data)
    values = sums.xx / sums.weight
    if scaled:
        low, high = _extremes(data)
        values /= np.square(high - low)
    return _from(sums, values)


@method(**ONE_PASS, ordered=True, categories=False, signed=True, reference="Pearson 1895")
def pearson(data: Dataset) -> Statistic:
    """Linear correlation with the target."""
    sums = column_sums(data, data.target.values)
    r = correlation(sums.xy, sums.xx, sums.yy)
    return _from(sums, r, correlation_test(r, sums.weight)[1])


@method(**ONE_PASS, ordered=True, categories=False, reference="scikit-learn")
def f_regression(data: Dataset) -> Statistic:
    """The F statistic of a straight line through the column and the target."""
    sums = column_sums(data, data.target.values)
    return _from(sums, *correlation_test(correlation(sums.xy, sums.xx, sums.yy), sums.weight))


@method(**ONE_PASS, reference="Fisher 1925")
def anova(data: Dataset) -> Statistic:
    """The one-way F statistic: a number by the classes, or a numeric target by a category."""
    if data.target.n_classes:
        sums = column_sums(data, by_class=True)
        result = _from(sums, *_one_way(*sums.by_class(), sums.xx))
        wrong, note = data.category, "a category against classes has no F; use chi2"
    else:
        sums = column_sums(data)
        wrong = ~(data.category | (data.kinds == Kind.BOOLEAN))
        note = "not a category; use f_regression"
        result = _from(sums, *np.full((2, data.n_columns), np.nan))
        if len(grouping := np.flatnonzero(~wrong)):
            found = np.hstack(data.take(columns=grouping).scan(_target_by_levels))
            result.values[grouping], result.log_pvalues[grouping] = found  # type: ignore[index]
    result.values[wrong] = np.nan
    result.notes = dict.fromkeys(np.flatnonzero(wrong).tolist(), note)
    result.strength = -result.log_pvalues  # type: ignore[operator]
    return result


@method(**ONE_PASS, kinds=("classification",), categories=False, reference="scikit-learn")
def chi2_counts(data: Dataset) -> Statistic:
    """scikit-learn's chi2: each class's share of a column of counts against its share of rows."""
    sums = column_sums(data, by_class=True)
    excess, weights = sums.by_class()
    present = weights > 0
    values = np.sum(np.square(excess) / weights, axis=0, where=present) / sums.mean
    wrong = data.category
    at_hand = data.compressed.data if data.is_sparse and not wrong.any() else data.row_major
    if at_hand is None or not at_hand.min(initial=0) >= 0:
        wrong = wrong | (_extremes(data)[0] < 0)
    values[wrong] = np.nan
    result = _from(sums, values, log_chi2_tail(values, present.sum(axis=0) - 1))
    result.notes = dict.fromkeys(np.flatnonzero(wrong).tolist(), "not counts; use chi2")
    return result


def correlation(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
    """r from centred sums. Within rounding error of ±1 it is exactly that."""
    r = xy / (np.sqrt(xx) * np.sqrt(yy))
    return np.where(np.abs(r) > 1 - ROUNDING / 10, np.sign(r), r)


def correlation_test(r: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F = (n - 2) r² / (1 - r²), and its log p-value."""
    f = (n - 2) * np.square(r) / ((1 - r) * (1 + r))
    return f, log_f_tail(f, 1.0, n - 2)


def _one_way(
    excess: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """F and its log p-value, from groups x columns of sums about the mean and of weights."""
    present = weights > ROUNDING * weights.sum(axis=0)
    between = np.sum(np.square(excess) / weights, axis=0, where=present)
    within = np.where(total - between > ROUNDING * total, total - between, 0.0)
    groups = present.sum(axis=0)
    above, below = np.where(groups > 1, groups - 1.0, np.nan), weights.sum(axis=0) - groups
    f = (between / above) / (within / below)
    return f, log_f_tail(f, above, below)


def _target_by_levels(block: Block) -> np.ndarray:
    data = block.data
    weights = np.ones(data.n_rows) if data.weights is None else data.weights
    results = []
    with np.errstate(all="ignore"):
        for column in block.values:
            rows = np.isfinite(column)
            level, w, y = column[rows].astype(np.int64), weights[rows], data.target.values[rows]
            y = y - y[:1]
            y -= (w * y).sum() / w.sum()
            sums = np.bincount(level, w * y, 1)[:, None], np.bincount(level, w, 1)[:, None]
            results.append(_one_way(*sums, np.sum(w * y * y, keepdims=True)))
    return np.hstack(results)


def _extremes(data: Dataset) -> np.ndarray:
    return np.hstack(data.scan(operator.attrgetter("extremes"), dense=False))


def _from(sums: Sums, values: np.ndarray, log_pvalues: np.ndarray | None = None) -> Statistic:
    return Statistic(values, log_pvalues, counts=sums.counts, constant=sums.constant)
