"""Scores that depend only on the order of the values."""

import functools
from typing import Any

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.kernels import concordance
from featsift.kernels.saddlepoint import TOLERANCE, atoms_of
from featsift.scores.entries import quantiles, target_quantiles
from featsift.scores.moments import correlation
from featsift.scores.partial import covariates, partial_statistic
from featsift.scores.registry import SORTED, Statistic, method
from featsift.scores.tails import (
    correlation_test,
    log_chi2_tail,
    log_count_tail,
    log_factorial,
    log_normal_tail,
)
from featsift.scores.validity import RANK_CORRELATION, RANKS_BY_CLASS

MONOTONE: dict[str, Any] = {
    **SORTED,
    "ordered": True,
    "categories": False,
    "signed": True,
    "check": RANK_CORRELATION,
}
EXACT_KENDALL_ROWS = 33
DOMINANT = 2 / 3


@method(**MONOTONE, weights=True, adjust=True, sparse=True, reference="Spearman 1904")
def spearman(block: Block) -> Statistic:
    """Rank correlation: Pearson's on mid-ranks, so ties are right."""
    data = block.data
    if data.adjust:
        fixed, target = block.once(covariates, "ranks"), block.once(target_quantiles)
        return partial_statistic(fixed, quantiles(block), target, as_f=False)
    xy, xx, yy, n = concordance.spearman_sums(
        block.ranks,
        data.target.ranks,
        *block.once(_target_ranks),
        data.kernel_weights,
        data.total_weight,
    )
    rho = correlation(xy, xx, yy)
    # The t approximation gives a perfect order p = 0, though 2 of the n! orders are perfect.
    log_p = np.where(np.abs(rho) == 1, np.log(2) - log_factorial(n), correlation_test(rho, n)[1])
    return Statistic(rho, log_p)


@method(**MONOTONE, sparse=True, reference="Kendall 1945")
def kendall(block: Block) -> Statistic:
    """Kendall's tau-b: concordant less discordant pairs, allowing for ties."""
    target = block.data.target
    surplus, t1, t2, t3, u1, u2, u3 = concordance.kendall_sums(
        block.ranks, target.ranks, target.levels, block.once(_target_ranks)[0]
    )
    n = block.counts.astype(float)
    m = n * (n - 1)
    tau = np.clip(2 * surplus / np.sqrt((m - t1) * (m - u1)), -1, 1)
    variance = (m * (2 * n + 5) - t3 - u3) / 18 + t1 * u1 / (2 * m) + t2 * u2 / (9 * m * (n - 2))
    log_p = np.log(2) + log_normal_tail(np.abs(surplus) / np.sqrt(variance))
    fewer = (m / 2 - np.abs(surplus)) / 2
    for j in np.flatnonzero((t1 + u1 == 0) & (n > 1) & ((n <= EXACT_KENDALL_ROWS) | (fewer <= 1))):
        log_p[j] = _exact_kendall(int(n[j]), int(fewer[j]))
    return Statistic(tau, log_p)


@method(
    **SORTED,
    ordered=True,
    categories=False,
    seeded=True,
    distinct_rows=True,
    reference="Chatterjee 2021",
)
def xi(block: Block) -> Statistic:
    """Chatterjee's xi: how nearly the target is a function of the column, of any shape."""
    values, variance = concordance.xi_sums(
        block.dense_ranks, block.data.target.ranks, block.once(tie_seeds)[0]
    )
    z = values * np.sqrt(block.counts / variance)
    log_p = log_normal_tail(z)
    if skewness := block.once(_xi_skewness):
        # With a rare value, xi counts the few times that two such rows are neighbours.
        counted = log_count_tail(z, skewness / np.sqrt(block.counts))
        log_p = np.where(counted > log_p + np.log(TOLERANCE), counted, log_p)
    return Statistic(values, log_p)


@method(
    **SORTED,
    kinds=("classification",),
    categories=False,
    weights=True,
    sparse=True,
    check=RANKS_BY_CLASS,
    reference="Mann and Whitney 1947",
)
def auc(block: Block) -> Statistic:
    """The column's own area under the ROC curve, averaged over each class against the rest.

    With more than two classes each area is first folded to 0.5...1, and the test is Kruskal and
    Wallis's.
    """
    data = block.data
    sums, squares = concordance.class_rank_sums(
        block.ranks, data.target.response, block.once(class_weights), data.kernel_weights
    )
    excess, weights = sums[..., 0], sums[..., 1]
    n, present = weights.sum(axis=1), weights > 0
    classes = present.sum(axis=1)
    lift = excess / (weights * (n[:, np.newaxis] - weights))
    if data.target.n_classes == 2:
        values = 0.5 + lift[:, 1]
        excess = np.maximum(np.abs(excess) - 0.5, 0)  # the continuity correction
    else:
        values = 0.5 + np.sum(np.abs(lift), axis=1, where=present) / classes
    values[classes < 2] = np.nan
    statistic = (n - 1) * np.sum(np.square(excess) / weights, axis=1, where=present) / squares
    return Statistic(values, log_chi2_tail(statistic, classes - 1), np.abs(values - 0.5))


def _xi_skewness(data: Dataset) -> float:
    """The skewness of one pair of neighbours' term in xi, or 0 unless a value fills most rows."""
    sizes = np.bincount(data.target.levels)
    if sizes.max() < DOMINANT * data.n_rows:
        return 0.0
    ranks, shares = atoms_of(sizes.cumsum().astype(float), sizes.astype(float))
    terms = -np.abs(ranks[:, np.newaxis] - ranks)
    terms -= terms @ shares
    terms -= (terms @ shares)[:, np.newaxis]
    return float(shares @ terms**3 @ shares / (shares @ terms**2 @ shares) ** 1.5)


def tie_seeds(data: Dataset) -> tuple[int, ...]:
    """The seeds from which the columns' ties are broken, and the target's."""
    return tuple(data.rng("ties").integers(2**62, size=2).tolist())


def class_weights(data: Dataset) -> np.ndarray:
    return np.bincount(data.target.response, data.weights, data.target.n_classes).astype(float)


def _target_ranks(data: Dataset) -> tuple[np.ndarray, float]:
    ranks = data.target.ranks
    return concordance.centred_ranks(ranks.order, ranks.level, data.kernel_weights, data.n_rows)


@functools.lru_cache(maxsize=4096)
def _exact_kendall(n: int, inversions: int) -> float:
    """The two-sided log p-value of at most this many inversions among n untied values."""
    orders = np.array([1.0, n - 1.0])
    if inversions > 1:
        orders = functools.reduce(np.convolve, [np.ones(k) for k in range(1, n + 1)])
    return min(0.0, float(np.log(2 * orders[: inversions + 1].sum()) - log_factorial(np.array(n))))
