"""The score test of Cox's model, for each column alone or beside the ``adjust`` columns."""

from dataclasses import dataclass, replace

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.scanning import pieces
from featsift.kernels.hazards import (
    EXPECTED,
    MASS,
    PULL,
    SHARE,
    level_surprises,
    risk_sets,
    surprises,
)
from featsift.lazy import lazy
from featsift.scores.exchange import Residual, is_plain
from featsift.scores.fitting import standardize, whitening
from featsift.scores.marginal import marginal_log_pvalues
from featsift.scores.partial import EXPLAINED, covariates
from featsift.scores.registry import Statistic, method
from featsift.scores.tails import log_chi2_tail
from featsift.scores.validity import LINE, Check

# Less than this share of a column's information is rounding error.
NOTHING = 1e-10
NEWTON_STEPS, HALVINGS, CONVERGED = 60, 60, 1e-16
MOST_LEVELS, FEWEST_EXPECTED = 100, 2.0


def _is_textbook(data: Dataset) -> bool:
    """Whether the null model is sure to be right. Covariates' hazards may not be proportional."""
    return is_plain(data) and not data.adjust


def _martingale_residuals(data: Dataset) -> list[Residual]:
    """In the textbook case, as if exchangeable: only a skewed column's p-value is raised."""
    return [replace(one, robust=not _is_textbook(data)) for one in LINE.residuals(data)]


def _hold(data: Dataset, log_pvalues: np.ndarray) -> np.ndarray:
    """Raise the p-values that the textbook's assumptions do not support."""
    held = Check(_martingale_residuals, LINE.test)(data, np.where(data.category, 0, log_pvalues))
    held[data.category] = log_pvalues[data.category]
    categories = np.flatnonzero(data.category).tolist()
    if doubted := [j for j in categories if not _is_textbook(data) or _is_thin(data, j)]:
        held[doubted] = np.maximum(held[doubted], marginal_log_pvalues(data.take(columns=doubted)))
    return held


def _is_thin(data: Dataset, column: int) -> bool:
    """Whether the levels' few events swell χ² by a quarter of its standard deviation."""
    codes = data.matrix([column])[:, 0]
    sizes = np.unique(codes[codes >= 0], return_counts=True)[1]
    expected = sizes * (data.target.facts[0] @ data.unit_weights) / data.n_rows
    return bool(np.sum(1 / expected) > 0.25 * np.sqrt(2 * len(sizes)))


@method(
    family="filter",
    scope="moments",
    cost="n",
    kinds=("survival",),
    weights=True,
    adjust=True,
    check=_hold,
    reference="Cox 1972",
)
def cox(data: Dataset) -> Statistic:
    """The χ² of the score test that the column changes the hazard; for a category, log-rank."""
    chi2, freedom, counts, constant = np.hstack(data.scan(_test_block, _Null.of(data)))
    log_p = log_chi2_tail(chi2, freedom)
    undefined = np.flatnonzero(np.isnan(chi2)).tolist()
    return Statistic(
        chi2,
        log_p,
        -log_p,
        notes=dict.fromkeys(undefined, EXPLAINED if data.adjust else "too few events on its rows"),
        counts=counts.astype(np.int64),
        constant=constant > 0,
    )


@dataclass(frozen=True)
class _Null:
    """The model without the tested column, on rows sorted from the longest time to the shortest.

    ``last`` marks the last row of each time. ``weights`` has one row, or one for each tested column
    with zeros where it is missing.
    """

    order: np.ndarray
    last: np.ndarray
    events: np.ndarray
    weights: np.ndarray
    terms: np.ndarray
    raw: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> "_Null":
        events, steps = data.target.facts
        order = np.argsort(np.arange(data.n_rows) - steps.astype(np.int64) * data.n_rows)
        last, raw = np.diff(steps[order], append=-1) != 0, np.zeros(data.n_rows)
        weights = np.ones(data.n_rows) if data.weights is None else data.weights[order]
        terms = covariates(data, "values").terms[1:] if data.adjust else np.empty((0, data.n_rows))
        terms = terms.take(order, axis=1)
        return cls(order, last, events[order], weights[np.newaxis], terms, raw).fitted()

    def fitted(self) -> "_Null":
        """The model at the best coefficients of its terms, by Newton's method.

        A skewed term can take raw scores past where the Task's own gradients stop growing.
        """
        model = self
        for _ in range(NEWTON_STEPS * (len(self.terms) > 0)):
            mixes, basis = model.basis
            gradient = basis @ model.sets[0][PULL, 0]
            if gradient @ gradient < CONVERGED * self.weights.sum():
                break
            change, before = gradient @ mixes @ self.terms, model
            for halvings in range(HALVINGS):
                model = replace(before, raw=before.raw + change / 2**halvings)
                if model.sets[1] >= before.sets[1] - NOTHING * abs(before.sets[1]):
                    break
        return model

    @lazy
    def sets(self) -> tuple[np.ndarray, float]:
        return risk_sets(self.raw, self.weights, self.events, self.last)

    @lazy
    def basis(self) -> tuple[np.ndarray, np.ndarray]:
        """Mixes of the terms whose information is the identity, and their surprises."""
        rows = self.sets[0]
        d = surprises(self.terms, rows[SHARE])
        information = (d * rows[MASS]) @ d.T
        # Once an outlier's row is fitted, the rest of its term is tiny beside the other terms.
        units = np.sqrt(information.diagonal()) + 1e-100
        mixes = whitening(information / np.outer(units, units), NOTHING) / units
        return mixes, mixes @ d

    def test_numbers(self, x: np.ndarray) -> np.ndarray:
        """For each row of x: the χ² and its degrees of freedom."""
        rows = self.sets[0]
        d, floor = surprises(x, rows[SHARE]), 0.0
        if len(self.terms):
            weighted, basis = d * rows[MASS], self.basis[1]
            # Where the terms put the events in order, they leave no mass for any column.
            ordered = rows[MASS].sum() < NOTHING * rows[EXPECTED].sum()
            floor = np.inf if ordered else NOTHING * np.einsum("ji,ji->j", weighted, d)
            d -= np.dot(np.dot(weighted, basis.T), basis)
        information = np.einsum("ji,ji,ji->j", d, d, rows[MASS])
        information[~(information > floor)] = np.nan
        scores = np.einsum("ji,ji->j", d, rows[PULL])
        return np.array([np.square(scores) / information, np.ones(len(x))])

    def test_levels(self, codes: np.ndarray) -> np.ndarray:
        """The same for one category. Levels in which few events are expected count as one."""
        share, pull, mass, expected = self.sets[0][:, 0]
        expected = np.bincount(codes, expected)
        order = np.argsort(-expected, kind="stable")
        count = min(max(1, int(np.count_nonzero(expected >= FEWEST_EXPECTED))), MOST_LEVELS)
        codes, basis = np.argsort(order)[codes], self.basis[1] if len(self.terms) else self.terms
        means, information = np.zeros(count), np.zeros((count, count))
        others = np.vstack([pull - np.dot(np.dot(basis, pull), basis) * mass, basis * mass])
        products = np.zeros((len(others), count))
        for span in pieces(len(codes), count):
            d = level_surprises(codes[span], share[span], means)
            products += np.dot(others[:, span], d)
            d *= np.sqrt(mass[span, np.newaxis])
            information += np.dot(d.T, d)
        information -= products[1:].T @ products[1:]
        z = whitening(information, NOTHING * expected.sum()) @ products[0]
        return np.array([z @ z, len(z)] if len(z) else [np.nan, 1.0])


@np.errstate(all="ignore")
def _test_block(block: Block, null: _Null) -> np.ndarray:
    x = block.values.take(null.order, axis=1)
    present, found = ~np.isnan(x), np.full((2, len(x)), np.nan)
    varies, complete = standardize(x) > 0, present.all(axis=1)
    numbers = varies & ~block.category
    found[:, numbers & complete] = null.test_numbers(x[numbers & complete])
    singly = varies & block.category
    if len(null.terms):
        singly |= numbers & ~complete
    elif (gappy := numbers & ~complete).any():
        own = replace(null, weights=null.weights * present[gappy])
        found[:, gappy] = own.test_numbers(x[gappy])
    for j in np.flatnonzero(singly):
        own = null if complete[j] else replace(null, weights=null.weights * present[j]).fitted()
        if block.category[j]:
            codes = np.nan_to_num(block.values[j, null.order])
            found[:, j] = own.test_levels(codes.astype(np.int64))
        else:
            found[:, j] = own.test_numbers(x[j : j + 1])[:, 0]
    return np.vstack([found, present.sum(axis=1), ~varies])
