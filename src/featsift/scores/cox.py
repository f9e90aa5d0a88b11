"""The score test of Cox's model, for each column alone or beside the ``adjust`` columns."""

from dataclasses import dataclass, replace

import numpy as np

from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.sums import ROUNDING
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
NEWTON_STEPS, LONGEST_STEP = 50, 5.0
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

    A row is at risk from its ``step`` on, and step k has the first ``ends[k] + 1`` rows at risk.
    ``weights`` may have a row for each tested column, with zeros where it is missing.
    """

    order: np.ndarray
    step: np.ndarray
    ends: np.ndarray
    events: np.ndarray
    weights: np.ndarray
    terms: np.ndarray
    raw: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> "_Null":
        events, steps = data.target.facts
        order = np.argsort(-steps, kind="stable")
        _, step, sizes = np.unique(-steps[order], return_inverse=True, return_counts=True)
        weights = np.ones(data.n_rows) if data.weights is None else data.weights[order]
        terms = covariates(data, "values").terms[1:] if data.adjust else np.empty((0, data.n_rows))
        ends, raw = np.cumsum(sizes) - 1, np.zeros(data.n_rows)
        return cls(order, step, ends, events[order], weights, terms[:, order], raw).fitted()

    def fitted(self) -> "_Null":
        """The model at the best coefficients of its terms, by Newton's method.

        A skewed term can take raw scores past where the Task's own gradients stop growing.
        """
        model = self
        for _ in range(NEWTON_STEPS * (len(self.terms) > 0)):
            gradient = model.scores(model.basis)
            if gradient @ gradient < NOTHING**2 * self.weights.sum():
                break
            change, before = gradient @ model.basis, model
            change /= max(1.0, np.abs(change).max() / LONGEST_STEP)
            for shrink in 0.5 ** np.arange(8):
                model = replace(before, raw=before.raw + shrink * change)
                if model.likelihood >= before.likelihood - NOTHING * abs(before.likelihood):
                    break
        return model

    @lazy
    def risks(self) -> np.ndarray:
        return self.weights * np.exp(self.raw - self.raw.max())

    @lazy
    def at_risk(self) -> np.ndarray:
        return np.maximum(self.risks.cumsum(axis=-1)[..., self.ends], 1e-300)

    @lazy
    def hazard(self) -> np.ndarray:
        """Breslow's baseline hazard at each step."""
        seen = (self.weights * self.events).cumsum(axis=-1)[..., self.ends]
        return np.diff(seen, prepend=0) / self.at_risk

    @lazy
    def cumulative_hazard(self) -> np.ndarray:
        return self.while_at_risk(self.hazard)

    @lazy
    def likelihood(self) -> float:
        shares = self.raw - self.raw.max() - np.log(self.at_risk)[self.step]
        return float(self.weights * self.events @ shares)

    @lazy
    def basis(self) -> np.ndarray:
        """Terms with the same span whose information is the identity."""
        information = self.terms @ self.expected(self.terms).T
        # Where the terms put the events in order, all of the information is rounding error.
        floor = max(NOTHING * information.trace(), ROUNDING * self.weights @ self.events)
        return whitening(information, floor) @ self.terms

    @lazy
    def projection(self) -> np.ndarray:
        return self.expected(self.basis)

    def while_at_risk(self, by_step: np.ndarray) -> np.ndarray:
        """For each row, the sum over the steps at which it is at risk."""
        return by_step[..., ::-1].cumsum(axis=-1)[..., ::-1][..., self.step]

    def means(self, x: np.ndarray) -> np.ndarray:
        """Each column's mean over those at risk at each step."""
        return (x * self.risks).cumsum(axis=-1)[..., self.ends] / self.at_risk

    def expected(self, x: np.ndarray) -> np.ndarray:
        """Each row's expected share of a column's score. Its product with x is the information."""
        passed = self.while_at_risk(self.hazard * self.means(x))
        return self.risks * (self.cumulative_hazard * x - passed)

    def less_terms(self, x: np.ndarray) -> np.ndarray:
        return x - x @ self.projection.T @ self.basis if len(self.terms) else x

    def scores(self, x: np.ndarray) -> np.ndarray:
        martingale = self.weights * self.events - self.risks * self.cumulative_hazard
        return (x * martingale).sum(axis=1)

    def test_numbers(self, x: np.ndarray) -> np.ndarray:
        """For each row of x: the χ² and its degrees of freedom."""
        whole = (np.square(x) * (self.risks * self.cumulative_hazard)).sum(axis=1)
        x = self.less_terms(x)
        information = (x * self.expected(x)).sum(axis=1)
        information[~(information > NOTHING * whole)] = np.nan
        return np.array([np.square(self.scores(x)) / information, np.ones(len(x))])

    def test_levels(self, codes: np.ndarray) -> np.ndarray:
        """The same for one category. Levels in which few events are expected count as one."""
        expected = np.bincount(codes, self.risks * self.cumulative_hazard)
        levels = np.argsort(-expected, kind="stable")[:MOST_LEVELS]
        levels = levels[: max(1, np.count_nonzero(expected[levels] >= FEWEST_EXPECTED))]
        x = self.less_terms((codes == levels[:, np.newaxis]).astype(float))
        z = whitening(x @ self.expected(x).T, NOTHING * expected.sum()) @ self.scores(x)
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
