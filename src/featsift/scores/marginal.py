"""The score test of each column alone, for any kind of column and target."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.scanning import pieces
from featsift.kernels.exchange import Entries
from featsift.scores.entries import (
    binned_entries,
    dense_entries,
    quantile_entries,
    target_quantiles,
)
from featsift.scores.exchange import Residual, Tests, simes
from featsift.scores.null_model import null_model
from featsift.scores.partial import NOTHING
from featsift.scores.registry import EVERY_KIND, SORTED, Statistic, method

GRADIENTS: dict[str, Any] = {
    **SORTED,
    "kinds": EVERY_KIND,
    "weights": True,
    "adjust": True,
    "sparse": True,
    "dependent_rows": True,
    "distinct_rows": True,
    "reference": "Rao 1948",
}


@method(**GRADIENTS, categories=False, signed=True)
def trend(block: Block) -> Statistic:
    """How steadily the target rises or falls with the column, in standard errors.

    With more than two classes, or several targets, it is the root mean square over them.
    """
    if not (found := line_tests(block, block.once(null_residuals))):
        return _untested(block)
    z = np.array([tests.z for tests in found])
    values = z[0] if len(z) == 1 else np.sqrt(np.square(z).mean(axis=0))
    return Statistic(values, simes([tests.line for tests in found]))


@method(**GRADIENTS, learns_blanks=True)
def score_test(block: Block) -> Statistic:
    """The evidence of any link, from a trend, a curve, levels or blanks, as -log10 of its p-value.

    It is the test by which `select` screens columns.
    """
    if not (residuals := block.once(null_residuals)):
        return _untested(block)
    log_p = any_link(block, residuals)
    return Statistic(np.abs(log_p) / np.log(10), log_p)


def _untested(block: Block) -> Statistic:
    blank = np.full(block.data.n_columns, np.nan)
    why = "the adjusted columns leave nothing of the target"
    return Statistic(blank, blank, notes=dict.fromkeys(range(len(blank)), why))


def marginal_log_pvalues(data: Dataset) -> np.ndarray:
    """`score_test`'s log p-values, from the bins if they are made. A useless column gets 0.

    They allow for weights, groups, time, copies and ``adjust``, so with few groups none is small.
    """
    data = data if data.repeated else data.without_copies()
    with np.errstate(all="ignore"):
        residuals = null_residuals(data)
    if not (residuals and data.n_columns):
        return np.zeros(data.n_columns)
    if not data.has_bins:
        return np.concatenate(data.scan(any_link, residuals, dense=bool(data.adjust)))
    shared: dict[Any, Any] = {}

    def from_bins(span: slice) -> np.ndarray:
        part = data.take(columns=span)
        entries = binned_entries(part.bins, data.kernel_weights)
        return any_link(Block(part, shared), residuals, entries)

    spans = pieces(data.n_columns, data.n_rows)
    return np.concatenate(parallel.run(from_bins, spans, local=True))


@np.errstate(all="ignore")
def any_link(block: Block, residuals: list[Residual], entries: Entries | None = None) -> np.ndarray:
    """The log p-value of the better of a trend and a difference between cells, doubled."""
    entries = quantile_entries(block) if entries is None else entries
    cuts = np.where(block.category, 0, 4 if block.data.n_rows < 500 else 8)
    line, found = _less_covariates(entries, residuals), []
    for residual in residuals:
        tests = residual.tests(line, entries, cuts)
        either = np.minimum(tests.line, tests.cells) + np.log(2)
        found.append(np.where(block.category, tests.cells, either))
    return simes(found)


def line_tests(block: Block, residuals: list[Residual]) -> list[Tests]:
    """The tests of a line through ranks, for each residual."""
    line = _less_covariates(quantile_entries(block), residuals)
    return [residual.tests(line) for residual in residuals]


def _less_covariates(entries: Entries, residuals: list[Residual]) -> Entries:
    if not residuals or (fixed := residuals[0].fixed) is None:
        return entries
    return dense_entries(fixed.remove(entries.values.reshape(-1, len(fixed.weights))))


def null_residuals(data: Dataset) -> list[Residual]:
    """What the model on the ``adjust`` columns alone leaves of each output. Numbers are ranked."""
    target, weights = data.target, data.unit_weights
    if target.kind == "regression":
        target = replace(target, values=target_quantiles(data)[0])
    whole = target.null_gradients(weights)[0].T / weights
    if not data.adjust:
        # Exposure and follow-up set a row's variance, and may go with a column.
        return Residual.each(data, whole, robust=target.kind in ("count", "survival"))
    fixed, left = null_model(data, target)
    real = np.square(left) @ weights > NOTHING * np.square(whole) @ weights
    found = Residual.each(data, fixed.remove(left[real]), robust=True)
    return [replace(one, fixed=fixed) for one in found]
