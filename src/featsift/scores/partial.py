"""What is left of columns and of the target once the ``adjust`` columns are held fixed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.memory import require_memory
from featsift.errors import InputError, listed
from featsift.lazy import lazy
from featsift.scores.entries import quantiles
from featsift.scores.fitting import standardize, whitening
from featsift.scores.registry import Statistic
from featsift.scores.tails import log_f_tail

# Less than this share of a sum of squares is rounding error, in a fit by normal equations.
NOTHING = 1e-11
ROWS_A_CURVE = 30
EXPLAINED = "the adjusted columns leave nothing of it"


@dataclass(frozen=True)
class Covariates:
    """A linear model's terms x rows, of which the first is constant, with the rows' weights."""

    terms: np.ndarray
    weights: np.ndarray

    @lazy
    def _gram(self) -> np.ndarray:
        return (self.terms * self.weights) @ self.terms.T

    def shrinkage(self, residual: np.ndarray, repeated: bool) -> float:
        """How far fitting lowers a column's squares, on the rows where this residual is large.

        For even leverage h it is 1 / (1 - h). Rows with more than the rest count as in HC3.
        """
        weights, each = self.weights, 1.0 if repeated else self.weights
        left = np.maximum(1 - np.square(self.basis @ self.terms).sum(axis=0) * each, 0.1)
        typical = np.average(left, weights=weights / each)
        return float(typical * np.average(left**-2, weights=weights * each * np.square(residual)))

    def unit_shrinkage(self, residual: np.ndarray, unit: np.ndarray) -> float:
        """The same for whole units, by each one's leverage along its own residuals."""
        pulls = residual * self.weights
        sizes = np.bincount(unit, residual * pulls)
        fitted = np.square(self.basis @ [np.bincount(unit, term * pulls) for term in self.terms])
        left = np.maximum(1 - fitted.sum(axis=0) / (sizes + 1e-300), 0.1)
        return float(np.average(left**-2, weights=sizes))

    @lazy
    def basis(self) -> np.ndarray:
        """The mixes of the terms that are orthonormal on all the rows."""
        return whitening(self._gram, NOTHING * self.weights.sum())

    def bases(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The columns that have the same rows, their weights, and a whitening of the terms."""
        missing, floor = np.isnan(values), NOTHING * self.weights.sum()
        alike: dict[bytes, list[int]] = {}
        for j, pattern in enumerate(np.packbits(missing, axis=1)):
            alike.setdefault(pattern.tobytes(), []).append(j)
        for columns in alike.values():
            absent = missing[columns[0]]
            lost = self.terms[:, absent]
            gram = self._gram - (lost * self.weights[absent]) @ lost.T
            yield np.array(columns), self.weights * ~absent, whitening(gram, floor)

    def less_fit(self, values: np.ndarray, weights: np.ndarray, basis: np.ndarray) -> np.ndarray:
        """Each row of ``values`` standardised, less its fit. Rounding error becomes 0."""
        standardize(left := np.array(values, float, order="C"))
        whole = np.square(left) @ weights
        left -= (left * weights) @ self.terms.T @ basis.T @ basis @ self.terms
        return left * (np.square(left) @ weights > NOTHING * whole)[:, np.newaxis]

    def remove(self, values: np.ndarray) -> np.ndarray:
        """`less_fit` for columns x rows, each on the rows that it has."""
        left = np.empty(values.shape)
        for columns, weights, basis in self.bases(values):
            found = self.less_fit(values[columns], weights, basis)
            left[columns] = np.where(weights > 0, found, np.nan)
        return left


def covariates(data: Dataset, form: str) -> Covariates:
    """Numbers as "values", as "ranks", or as "curves" of both; categories and blanks as 0 or 1."""
    given, n = data.covariates, data.n_rows
    block, terms = Block(given), [np.ones(n)]
    width = int(np.where(block.category, block.ranks.levels, 1).sum())
    if width + 3 > n:
        raise InputError(
            f"adjusting for {listed(given.names)} takes {width:,} terms, which leaves nothing of "
            f"{n:,} rows to test; for a column that names the rows' units, use groups (--groups)"
        )
    require_memory(16 * n * width, f"adjusting for {width:,} terms")
    powers = (1, 2, 3) if n >= ROWS_A_CURVE * given.n_columns else (1,)
    for category, values, rank in zip(block.category, block.values, quantiles(block), strict=True):
        if category:
            terms += [values == level for level in np.unique(values[values >= 0])[1:]]
        if not category and form != "ranks":
            terms.append(values)
        if not category and form != "values":
            terms += [(2 * rank - 1) ** k for k in (powers if form == "curves" else (1,))]
        if np.isnan(values).any():
            terms.append(np.isnan(values))
    matrix = np.array(terms, float)
    standardize(matrix[1:])
    return Covariates(matrix, np.ones(n) if data.weights is None else data.weights)


@np.errstate(all="ignore")
def partial_statistic(
    fixed: Covariates, values: np.ndarray, others: np.ndarray, as_f: bool
) -> Statistic:
    """Each row of ``values`` fitted by the rows of ``others``, with the covariates held fixed.

    The score is F, or the multiple correlation with the sign of the first slope.
    """
    r, above, below = np.full((3, len(values)), np.nan)
    for columns, weights, basis in fixed.bases(values):
        x, y = (fixed.less_fit(part, weights, basis) for part in (values[columns], others))
        gram = (y * weights) @ y.T
        mixes, cross = whitening(gram, NOTHING * np.trace(gram)), (x * weights) @ y.T
        share = np.square(cross @ mixes.T).sum(axis=1) / (np.square(x) @ weights)
        r[columns] = np.copysign(np.sqrt(np.where(share > 1 - NOTHING, 1, share)), cross[:, 0])
        above[columns] = len(mixes)
        below[columns] = weights.sum() - len(basis) - len(mixes)
    r[(above <= 0) | (below <= 0)] = np.nan
    f = below / above * np.square(r) / ((1 - r) * (1 + r))
    return Statistic(
        f if as_f else r,
        log_f_tail(f, above, below),
        notes=dict.fromkeys(np.flatnonzero(np.isnan(r)).tolist(), EXPLAINED),
        counts=np.count_nonzero(~np.isnan(values), axis=1),
        constant=~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)),
    )
