"""Scores for dependence of any shape: distance correlation, mutual information and chi-square."""

import numpy as np
from scipy import special

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.errors import require_count
from featsift.kernels import neighbours, tables
from featsift.kernels.distance import distance_sums
from featsift.kernels.sorting import Ranks, rank_dense
from featsift.scores.ranks import class_weights, tie_seeds
from featsift.scores.registry import SORTED, Statistic, method
from featsift.scores.tails import log_chi2_tail
from featsift.scores.validity import skewed_tails

MOST_DISCRETE_LEVELS = 32


@method(
    **SORTED,
    ordered=True,
    categories=False,
    fewest_rows=4,
    inflated=True,
    reference="Székely et al. 2007",
)
def distance_correlation(block: Block, *, corrected: bool = False) -> Statistic:
    """Distance correlation, which is 0 only under independence.

    ``corrected`` gives the bias-corrected form, which is on the squared scale and can be
    negative. The p-value is always that form's chi-square test (Shen and Vogelstein).
    """
    target = block.data.target
    y = target.values.view()
    y.flags.writeable = False
    ab, ab_rows, aa, aa_rows, a, bb, bb_rows, b = distance_sums(
        block.values, block.dense_ranks, y, target.ranks, target.levels
    )
    n = block.counts.astype(float)

    def ratio(row_divisor: np.ndarray, total_divisor: np.ndarray) -> np.ndarray:
        xy = ab - 2 * ab_rows / row_divisor + a * b / total_divisor
        xx = aa - 2 * aa_rows / row_divisor + a * a / total_divisor
        yy = bb - 2 * bb_rows / row_divisor + b * b / total_divisor
        # All values but the two extremes equal: the corrected variance is then exactly 0.
        return np.where((xx <= 1e-13 * aa) | (yy <= 1e-13 * bb), 0.0, xy / np.sqrt(xx * yy))

    unbiased = np.clip(ratio(n - 2, (n - 1) * (n - 2)), -1, 1)
    values = unbiased if corrected else np.sqrt(np.clip(ratio(n, n * n), 0, 1))
    return Statistic(values, skewed_tails(block, n * unbiased + 1))


@method(**SORTED, weights=True, sparse=True, reference="Pearson 1900")
def chi2(block: Block, *, bins: int = 10) -> Statistic:
    """The contingency test of independence. Numbers are first cut into ``bins`` of even size.

    Where cells are too thin for Pearson's p-value, it is the largest of that, the likelihood
    ratio's and the table's own exact probability.
    """
    require_count("bins", bins, 2)
    wanted = np.where(block.category, block.ranks.levels, bins)
    codes, totals = block.once(target_bins, bins)
    values, freedom, g, log_chance = tables.table_statistics(
        block.ranks, wanted, codes, totals, block.data.kernel_weights, False
    )
    values[freedom == 0] = np.nan
    log_p = np.maximum(log_chi2_tail(np.minimum(values, g), freedom), np.minimum(log_chance, 0))
    return Statistic(values, log_p, -log_p)


@method(
    **SORTED,
    sparse=True,
    seeded=True,
    distinct_rows=True,
    fewest_rows=4,
    reference="Kraskov et al. 2004; Ross 2014",
)
def mutual_info(block: Block, *, neighbors: int = 3) -> Statistic:
    """Mutual information in nats, on ranks and corrected for chance, so noise scores about 0.

    Continuous pairs use Kraskov's estimator, mixed pairs Ross's, both with this many
    ``neighbors``. Discrete pairs, and any in which one value fills most rows, use counts.
    """
    require_count("neighbors", neighbors, 1)
    data, ranks, target = block.data, block.ranks, block.data.target
    y_discrete, y_spike, y_bins, y_entropy = block.once(_target_shape)
    discrete, spike, bins = _shape(ranks, block.counts, block.category, data.n_rows)
    counted = spike | y_spike | (discrete & y_discrete)
    values = np.full(data.n_columns, np.nan)
    if counted.any():
        codes, totals = block.once(target_bins, y_bins)
        values = tables.table_statistics(ranks, bins * counted, codes, totals, np.empty(0), True)[0]
    if len(rest := np.flatnonzero(~counted)):
        if block.stored is None:
            ranks = ranks._replace(
                **{field: getattr(ranks, field)[rest] for field in ranks._fields[2:]}
            )
        else:
            ranks = rank_dense(data.source.read(data.columns[rest], data.rows))
        continuous = neighbours.DISCRETE_TARGET if y_discrete else neighbours.BOTH_CONTINUOUS
        pairing = np.where(discrete[rest], neighbours.DISCRETE_COLUMN, continuous)
        values[rest] = neighbours.neighbour_information(
            ranks,
            pairing,
            target.ranks,
            target.levels,
            block.once(tie_seeds),
            block.once(_digamma),
            neighbors,
        )
    return Statistic(np.minimum(values, y_entropy))


def _shape(
    ranks: Ranks, counts: np.ndarray, category: np.ndarray | bool, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which columns are discrete, which mostly hold one value, and their bins if counted."""
    levels = ranks.levels
    discrete = category | (levels <= np.clip(counts // 5, 2, MOST_DISCRETE_LEVELS))
    largest = tables.largest_ties(ranks, n)
    # A few rows off a spike are too few to be told apart, however many zeros surround them.
    discrete &= category | (levels <= np.maximum((counts - largest) // 2, 3))
    bins = np.clip(np.cbrt(levels).round().astype(np.int64) + 1, 3, MOST_DISCRETE_LEVELS)
    return discrete, 2 * largest > counts, np.where(discrete, levels, bins)


def _target_shape(data: Dataset) -> tuple[bool, bool, int, float]:
    target, n = data.target, data.n_rows
    discrete, spike, bins = _shape(target.ranks, np.array([n]), bool(target.n_classes), n)
    entropy = special.entr(np.bincount(target.levels) / n).sum() if discrete[0] else np.inf
    return bool(discrete[0]), bool(spike[0] and not discrete[0]), int(bins[0]), entropy


def target_bins(data: Dataset, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class, or its bin of a numeric target, and the weight of each."""
    target = data.target
    if target.codes is not None:
        return target.codes, class_weights(data)
    codes = tables.level_bins(target.ranks, data.kernel_weights, data.total_weight, bins)[
        target.levels
    ]
    return codes, np.bincount(codes, data.weights).astype(float)


def _digamma(data: Dataset) -> np.ndarray:
    return special.digamma(np.arange(data.n_rows + 1))
