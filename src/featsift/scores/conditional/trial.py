"""The test of one column: does what is new in it follow what is left of the target?"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from featsift import parallel
from featsift.data.scanning import spans_of
from featsift.kernels.stepwise import ALIASED, stepwise
from featsift.scores.conditional.model import Fit, Search, largest
from featsift.scores.conditional.parted import Parted, orthonormal
from featsift.scores.conditional.terms import NOBODY, Shape
from featsift.scores.tails import log_normal_tail

CANDIDATES = 60
LEADING_TERMS = 3
PRIOR_COUNTS = np.array([3.0, 1.0, 0.5])
"""How many columns' worth of belief a line, another shape and an interaction start with."""
MOST_LEAN = 0.98
TYPICAL_Z = 4.0
KIN_BAR = 6.0
TERMS_AT_ONCE, FEWEST_TASKS = 48, 16


class Outcome(NamedTuple):
    """``determined`` says that other columns fix its line; a dummy may have had a ``reference``."""

    log_p: float
    determined: bool
    reference: int | None = None


class Trials:
    """Tests of single columns, which share one model of the target on all of them."""

    def __init__(self, search: Search, fit: Fit) -> None:
        self.search, self.terms, self.fit, self.room = search, search.terms, fit, search.room(fit)
        self.chance, self.factors = search.chances(fit, self.room), self.terms.factors
        self.partners = self.terms.values[self.factors].astype(np.float32)
        self.squares = np.square(self.partners)

    def own_terms(self, column: int) -> np.ndarray:
        terms = self.terms
        return np.flatnonzero((terms.owners[0] == column) & (terms.shape < Shape.STEP))

    def test_all(self, jobs: dict[int, list[int]]) -> dict[int, Outcome]:
        """`test` for each column that has terms. A few at a time share one pass over all terms."""
        owned = {j: own for j in jobs if len(own := self.own_terms(j))}
        columns, most = list(owned), max(map(len, owned.values()), default=1)

        def test_some(span: slice) -> dict[int, Outcome]:
            values, own = self.terms.values, [owned[j] for j in columns[span]]
            products = np.dot(values[np.concatenate(own)], values.T)
            parts = np.split(products, np.cumsum([len(each) for each in own])[:-1])
            return {
                j: self.test(j, np.array(jobs[j]), part)
                for j, part in zip(columns[span], parts, strict=True)
            }

        width = max(1, min(TERMS_AT_ONCE // most, len(columns) // FEWEST_TASKS))
        spans = spans_of(len(columns), width) if columns else []
        found = parallel.run(test_some, spans, label="Testing columns", local=True)
        return {j: outcome for some in found for j, outcome in some.items()}

    def test(self, column: int, left_out: np.ndarray, products: np.ndarray) -> Outcome:
        """Test a column given all but those ``left_out``, of which it is one.

        ``products`` are those of its own terms with all terms.
        """
        terms, own, barred = self.terms, self.own_terms(column), self.terms.owned_by(left_out)
        fit = self.search.improve(self.fit, barred, self.room)
        chance = self.chance if fit is self.fit else self.search.chances(fit, self.room)
        fit, near = self.search.hedged(fit, np.where(barred, 0, chance), self.room)
        given = self._conditioning(own, products, barred, fit, near)
        parted = self._part(own, given, fit)
        has_line = terms.shape[own[0]] == Shape.LINE
        shares = self._shares(fit) * [has_line, len(own) > has_line, 1]
        tests = np.zeros(3)
        left = np.square(parted.new[0]) @ parted.curvature
        if left <= ALIASED and (reference := self._reference(own, given)) is not None:
            outcome = self.test(column, np.append(left_out, reference), products)
            return outcome._replace(reference=reference)
        if has_line and left > ALIASED:
            tests[0] = parted.log_pvalue(parted.new[:1])
            if len(parted.residual) == 1:
                tests[0] -= np.log(2 * self._lean(own[0], fit, parted))
        if len(own) > has_line:
            tests[1] = parted.log_pvalue(parted.new, curves=has_line)
        tests[2] = self._interactions(own, barred, parted)
        tried = shares > 0
        # The weighted harmonic mean (Wilson 2019), which in the tail is a p-value itself.
        log_p = -np.logaddexp.reduce(np.log(shares[tried] / shares.sum()) - tests[tried])
        return Outcome(min(float(log_p), 0.0), has_line and left <= ALIASED)

    def _reference(self, own: np.ndarray, given: np.ndarray) -> int | None:
        """If the column is one of a full set of dummies, the commonest that the model lacks."""
        terms = self.terms
        if len(own) > 1:
            return None
        slopes = np.abs(np.linalg.lstsq(terms.values[given].T, terms.values[own[0]])[0])
        members, slopes = given[slopes > 1e-6], slopes[slopes > 1e-6]
        owners = terms.owners[0, members]
        if len(members) < 2 or any(j == NOBODY or len(self.own_terms(j)) > 1 for j in owners):
            return None
        return int(owners[np.lexsort((-slopes, np.isin(members, self.fit.active)))[0]])

    def _shares(self, fit: Fit) -> np.ndarray:
        """How to share the level among the three tests: as the other columns' effects are."""
        terms, chosen = self.terms, fit.active[self.terms.forced :]
        shape, simplest = terms.shape[chosen], np.full(terms.owners.max() + 2, 3)
        test = np.where(shape == Shape.PRODUCT, 2, shape != Shape.LINE)
        for owner in terms.owners[:, chosen]:
            np.minimum.at(simplest, owner, test)
        return np.bincount(simplest, minlength=3)[:3] + PRIOR_COUNTS

    def _conditioning(
        self, own: np.ndarray, products: np.ndarray, barred: np.ndarray, fit: Fit, near: np.ndarray
    ) -> np.ndarray:
        """The fit's terms, and those that predict the column's: Belloni's double selection.

        A term that may well bear on the target needs less of a link to the column to be taken.
        """
        terms, n = self.terms, len(fit.curvature)
        kin = terms.owned_by(terms.owners[:, fit.active[terms.forced :]].ravel())
        kin[near] = True
        bars = np.where(kin, KIN_BAR, 2 * np.log(len(kin))) + 2 * np.log(len(own))
        bars = np.where(barred, np.inf, bars * self.search.crowding(terms.values[own]))
        links = np.square(products) / (n * bars)
        close = largest(np.where(kin, 0.5, 1) * links[0], min(CANDIDATES, n // 20), 1)
        given = np.union1d(fit.active, close)
        link = links.max(axis=0)
        link[given] = 0
        pool = np.append(given, largest(link, CANDIDATES, 0.5))
        design, inside = terms.values[np.append(pool, own)], np.zeros(len(pool), bool)
        bars[given] = -np.inf
        gram = np.dot(design, design.T)
        stepwise(gram, len(given), bars[pool], len(given) + n // 5, float(n), inside)
        return pool[inside]

    def _part(self, own: np.ndarray, given: np.ndarray, fit: Fit) -> Parted:
        curvature = fit.curvature / fit.curvature.sum()
        basis = orthonormal(self.terms.values[given], curvature)
        mine, weighted = self.terms.values[own], basis * curvature
        residual = fit.residual - fit.residual @ basis.T @ weighted
        return Parted(
            mine - np.dot(mine, weighted.T) @ basis,
            self.search.whitener(residual) @ residual,
            curvature,
            basis,
            np.einsum("ji,ji->i", basis, weighted),
            self.search.units,
            self.search.known_white is None or bool(np.ptp(self.search.weights)),
        )

    def _lean(self, line: int, fit: Fit, parted: Parted) -> float:
        """The share of the level that goes to the side on which the line's slope fell.

        If the column matters, its close neighbours lean its way. That is known without the
        column, so it may tilt the two tails.
        """
        values, curvature = self.terms.values, parted.curvature
        basis = orthonormal(values[fit.active], curvature)
        foreseen = values[line] - parted.new[0]
        foreseen -= basis @ (foreseen * curvature) @ basis
        white = (fit.white @ fit.residual)[0]
        spread = np.sqrt(np.square(parted.new[0]) @ fit.curvature)
        evidence = np.sign(parted.new[0] @ white) * (foreseen @ white) / spread
        return float(np.clip(special.expit(2 * TYPICAL_Z * evidence), 1 - MOST_LEAN, MOST_LEAN))

    def _interactions(self, own: np.ndarray, barred: np.ndarray, parted: Parted) -> float:
        """Bonferroni's log p-value for the best product with another column's line or level."""
        leading = self.terms.shape[own] != Shape.CURVE
        new = parted.new[leading][:LEADING_TERMS]
        new = new[np.square(new) @ parted.curvature > ALIASED]
        allowed = ~barred[self.factors]
        if not (len(new) and allowed.any()):
            return 0.0
        flows = (new[:, np.newaxis] * parted.residual).reshape(-1, new.shape[1])
        flows = (flows - flows.mean(axis=1, keepdims=True)).astype(np.float32)
        even = np.square(new) * parted.curvature / parted.noise
        variance = np.maximum(
            np.dot(np.square(flows), self.squares.T),
            np.repeat(
                np.dot(even.astype(np.float32), self.squares.T), len(parted.residual), axis=0
            ),
        )
        gains = np.square(np.dot(flows, self.partners.T)) / (variance + 1e-30) * allowed
        flow, partner = np.unravel_index(np.argmax(gains), gains.shape)
        log_p = np.log(2) + float(log_normal_tail(np.sqrt(gains[flow, partner])))
        tries = np.log(len(flows) * allowed.sum())
        if log_p + tries > -1:
            return min(log_p + tries, 0.0)
        product = new[flow // len(parted.residual)] * self.partners[partner]
        product -= parted.basis @ (product * parted.curvature) @ parted.basis
        return max(log_p, parted.log_pvalue(product[np.newaxis])) + tries
