"""Raising a textbook p-value where its assumptions fail.

Each score names the `Check` that asks its question in a way that holds. The larger p-value
stands. With independent, unweighted rows that happens only where a skewed column meets a skewed
target or a rare class, so other columns keep the textbook's p-value and cost nothing more.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.sums import SMALLEST
from featsift.data.view import View
from featsift.kernels.moments import sum_powers
from featsift.kernels.saddlepoint import SUSPECT, is_lopsided
from featsift.scores import marginal
from featsift.scores.entries import dense_entries, quantile_entries, target_quantiles, value_entries
from featsift.scores.exchange import Residual, Tests, is_dependent, is_plain, simes
from featsift.scores.partial import covariates
from featsift.scores.tails import log_chi2_tail
from featsift.tasks.regression import Regression

# Beyond this no correction for the number of columns changes a verdict.
CERTAIN = np.log(1e-9)
WORTH_A_PASS = 16


@dataclass(frozen=True)
class Check:
    """``test(block, residuals)`` gives log p-values that hold, or -inf to let the others stand.

    ``of_values`` says that the test is of the columns' own values, and not their ranks.
    """

    residuals: Callable[[Dataset], list[Residual]]
    test: Callable[[Block, list[Residual]], np.ndarray]
    of_values: bool = False

    def __call__(self, data: Dataset, log_pvalues: np.ndarray) -> np.ndarray:
        # Where rows are dependent most p-values can be far too small, and elsewhere only the tail.
        doubted = np.flatnonzero(log_pvalues < (np.inf if is_dependent(data) else np.log(SUSPECT)))
        with np.errstate(all="ignore"):
            residuals = self.residuals(data) if len(doubted) else []
        if not any(residual.lopsidedness or not residual.plain for residual in residuals):
            return log_pvalues
        if self.of_values and is_plain(data) and data.weights is None and not data.adjust:
            doubted = doubted[~_seem_normal(data, doubted)]
        if not len(doubted):
            return log_pvalues
        part = data.take(columns=doubted)
        found = np.concatenate(part.scan(self._on_block, residuals, dense=bool(data.adjust)))
        if residuals[0].plain:
            found[found < CERTAIN] = -np.inf
        raised = log_pvalues.copy()
        raised[doubted] = np.maximum(raised[doubted], found)
        return raised

    def _on_block(self, block: Block, residuals: list[Residual]) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.test(block, residuals)


def _seem_normal(data: Dataset, columns: np.ndarray) -> np.ndarray:
    """Columns that one pass along the rows clears, where gathering them would cost several."""
    if data.row_major is None or len(columns) < WORTH_A_PASS:
        return np.zeros(len(columns), bool)
    with np.errstate(all="ignore"):
        mean, second, third, fourth = (
            sum_powers(data.row_major, data.columns[columns]) / data.n_rows
        )
        variance = second - mean**2
        skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
        kurtosis = (
            fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
        ) / variance**2 - 3
    known = np.isfinite(skewness + kurtosis) & (fourth > SMALLEST)
    return known & ~is_lopsided(float(data.n_rows), skewness, kurtosis)


def skewed_tails(block: Block, chi2: np.ndarray) -> np.ndarray:
    """The log p-values of χ²₁, raised as a squared correlation's would be for these columns."""
    log_p = log_chi2_tail(chi2, 1.0)
    for residual in block.once(_numbers):
        if residual.lopsidedness and (log_p < np.log(SUSPECT)).any():
            entries, z = dense_entries(block.values), np.sqrt(chi2.clip(0))
            mended = np.maximum(*(residual.skewed_tails(entries, sign * z) for sign in (1, -1)))
            log_p = np.where(mended > np.maximum(log_p, CERTAIN), mended, log_p)
    return log_p


def _outputs(data: Dataset) -> list[Residual]:
    """The target's own numbers or classes, less the straight-line fit of any covariates."""
    outputs = data.target.indicators().T
    if data.adjust:
        outputs = covariates(data, "values").remove(outputs)
    return Residual.each(data, outputs, robust=data.target.kind == "survival")


def _as_numbers(data: Dataset) -> Dataset:
    target = data.target
    return data.with_target(Regression(target.name, target.values)) if target.n_classes else data


def _numbers(data: Dataset) -> list[Residual]:
    return _outputs(_as_numbers(data))


def _ranks(data: Dataset) -> list[Residual]:
    return marginal.null_residuals(_as_numbers(data))


def _shapes(data: Dataset) -> list[Residual]:
    """The null residuals and, for a number, how far it is from the middle."""
    if is_plain(data):
        return []
    residuals = marginal.null_residuals(data)
    if data.target.kind == "regression" and not data.adjust and data.target.ranks.levels[0] > 2:
        residuals += Residual.each(data, np.square(target_quantiles(data) - 0.5))
    return residuals


def _line(block: Block, residuals: list[Residual]) -> np.ndarray:
    if block.data.adjust:
        entries = dense_entries(block.once(covariates, "values").remove(block.values))
    else:
        entries = value_entries(block)
    found = [residual.tests(entries) for residual in residuals]
    return _over_outputs(block.data, found, residuals)


def _rank_line(block: Block, residuals: list[Residual]) -> np.ndarray:
    return _over_outputs(block.data, marginal.line_tests(block, residuals), residuals)


def _means(block: Block, residuals: list[Residual]) -> np.ndarray:
    if block.data.target.n_classes:
        return _line(block, residuals)
    found = residuals[0].tests(quantile_entries(block), cuts=np.where(block.category, 0, 8))
    return np.where(found.skewed | (not residuals[0].plain), found.cells, -np.inf)


def _over_outputs(data: View, found: list[Tests], residuals: list[Residual]) -> np.ndarray:
    """One p-value from a line's test for each output, or -inf where the textbook's holds."""
    lines = np.array([tests.line for tests in found])
    if not residuals[0].plain:
        return simes(lines)
    # A class has no residual, and so no line, if it has no rows or the adjusted columns fix it.
    target = data.target
    sizes = np.bincount(target.response, data.weights) if target.n_classes else np.empty(0)
    if 2 < len(lines) == np.count_nonzero(sizes):
        # Between classes χ² = Σ (1 - share) z², here with the normal z that has each p-value.
        shares = sizes[sizes > 0] / sizes.sum()
        statistic = (1 - shares) @ np.square(special.ndtri_exp(lines - np.log(2)))
        lines = log_chi2_tail(statistic, len(lines) - 1)[np.newaxis]
    return np.where(np.any([tests.skewed for tests in found], axis=0), simes(lines), -np.inf)


LINE = Check(_outputs, _line, of_values=True)
"""A straight line through the column's values, for each class or other output of the target."""
CORRELATION = Check(_numbers, _line, of_values=True)
MEANS = Check(_outputs, _means, of_values=True)
RANK_CORRELATION = Check(_ranks, _rank_line)
RANKS_BY_CLASS = Check(marginal.null_residuals, _rank_line)
ANY_LINK = Check(_shapes, marginal.any_link)
"""For a score whose own p-value holds on independent rows of any shape."""
