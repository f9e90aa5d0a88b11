"""The test of one column: does what is new in it follow what is left of the target?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from featsift.kernels.deviance import tail_ratio
from featsift.kernels.stepwise import ALIASED, stepwise
from featsift.scores.conditional.model import Fit, Search, largest
from featsift.scores.conditional.terms import Shape
from featsift.scores.tails import log_f_tail, log_normal_tail

CANDIDATES = 60
LEADING_TERMS = 3
PRIOR_COUNTS = np.array([3.0, 1.0, 0.5])
"""How many columns' worth of belief a line, another shape and an interaction start with."""
MOST_LEAN = 0.98
TYPICAL_Z = 4.0
KIN_BAR = 6.0


@dataclass(frozen=True)
class Parted:
    """A column's terms and the target's residual, each less what the conditioning terms explain.

    ``basis`` spans those terms, and is orthonormal under ``curvature``, which sums to 1.
    ``residual`` is orthonormal, outputs x rows.
    """

    new: np.ndarray
    residual: np.ndarray
    curvature: np.ndarray
    basis: np.ndarray
    leverage: np.ndarray

    @property
    def freedom(self) -> int:
        return len(self.curvature) - len(self.basis)

    @property
    def noise(self) -> float:
        """The share of pure noise's variance that the basis would leave."""
        return float(self.curvature @ (1 - self.leverage))


class Trials:
    """Tests of single columns, which share one model of the target on all of them."""

    def __init__(self, search: Search, fit: Fit) -> None:
        self.search, self.terms, self.fit, self.room = search, search.terms, fit, search.room(fit)
        self.uneven = search.known_white is None or bool(np.ptp(search.weights))
        self.factors = self.terms.factors
        self.partners = self.terms.values[self.factors].astype(np.float32)
        self.squares = np.square(self.partners)

    def own_terms(self, column: int) -> np.ndarray:
        terms = self.terms
        return np.flatnonzero((terms.owners[0] == column) & (terms.shape < Shape.STEP))

    def log_pvalue(self, column: int, left_out: np.ndarray) -> tuple[float, bool]:
        """Test a column given all but those ``left_out``; and say if the rest determine it."""
        terms, own, barred = self.terms, self.own_terms(column), self.terms.owned_by(left_out)
        fit = self.search.improve(self.fit, barred, self.room)
        fit, near = self.search.hedged(fit, barred, self.room)
        given = self._conditioning(own, barred, fit, near)
        parted = self._part(own, given, fit)
        has_line = terms.shape[own[0]] == Shape.LINE
        shares = self._shares(fit) * [has_line, len(own) > has_line, 1]
        tests = np.zeros(3)
        left = np.square(parted.new[0]) @ parted.curvature
        if has_line and left > ALIASED:
            tests[0] = self._together(parted.new[:1], parted)
            if len(parted.residual) == 1:
                tests[0] -= np.log(2 * self._lean(own[0], fit, parted))
        if len(own) > has_line:
            tests[1] = self._together(parted.new, parted, curves=has_line)
        tests[2] = self._interactions(own, barred, parted)
        tried = shares > 0
        # The weighted harmonic mean (Wilson 2019), which in the tail is a p-value itself.
        log_p = -np.logaddexp.reduce(np.log(shares[tried] / shares.sum()) - tests[tried])
        return min(float(log_p), 0.0), left <= ALIASED

    def _shares(self, fit: Fit) -> np.ndarray:
        """How to share the level among the three tests: as the other columns' effects are."""
        terms, chosen = self.terms, fit.active[self.terms.forced :]
        simplest = dict.fromkeys(terms.owners[:, chosen].ravel().tolist(), 2)
        for owner, shape in zip(
            terms.owners[0, chosen].tolist(), terms.shape[chosen].tolist(), strict=True
        ):
            if shape != Shape.PRODUCT:
                simplest[owner] = min(simplest[owner], shape, 1)
        return np.bincount(list(simplest.values()), minlength=3) + PRIOR_COUNTS

    def _conditioning(
        self, own: np.ndarray, barred: np.ndarray, fit: Fit, near: np.ndarray
    ) -> np.ndarray:
        """The fit's terms, and those that predict the column's: Belloni's double selection.

        A term that may well bear on the target needs less of a link to the column to be taken.
        """
        terms, n = self.terms, len(fit.curvature)
        mine = terms.values[own]
        kin = terms.owned_by(terms.owners[:, fit.active[terms.forced :]].ravel())
        kin[near] = True
        bars = np.where(kin, KIN_BAR, 2 * np.log(len(kin))) + 2 * np.log(len(own))
        bars = np.where(barred, np.inf, bars * self.search.crowding(mine))
        links = np.square(mine @ terms.values.T) / (n * bars)
        close = largest(np.where(kin, 0.5, 1) * links[0], min(CANDIDATES, n // 20), 1)
        given = np.union1d(fit.active, close)
        link = links.max(axis=0)
        link[given] = 0
        pool = np.append(given, largest(link, CANDIDATES, 0.5))
        design, inside = terms.values[np.append(pool, own)], np.zeros(len(pool), bool)
        bars[given] = -np.inf
        stepwise(design @ design.T, len(given), bars[pool], len(given) + n // 5, float(n), inside)
        return pool[inside]

    def _part(self, own: np.ndarray, given: np.ndarray, fit: Fit) -> Parted:
        curvature = fit.curvature / fit.curvature.sum()
        basis = _orthonormal(self.terms.values[given], curvature)
        mine, weighted = self.terms.values[own], basis * curvature
        residual = fit.residual - fit.residual @ basis.T @ weighted
        return Parted(
            mine - mine @ weighted.T @ basis,
            self.search.whitener(residual) @ residual,
            curvature,
            basis,
            np.einsum("ji,ji->i", basis, weighted),
        )

    def _together(self, new: np.ndarray, parted: Parted, curves: bool = False) -> float:
        """The log p-value of the score test of some terms.

        It is the F test, made weaker in so far as long tails, uneven variance or dependent rows
        make the sum along the fitted direction vary more than that test supposes.
        """
        new = _orthonormal(new, parted.curvature) * np.sqrt(parted.noise)
        residual, sums = parted.residual, parted.residual @ new.T
        statistic, tested = float(np.square(sums).sum()), sums.size
        whole = parted.freedom * len(residual)
        if not (statistic > 0 and tested < whole):
            return 0.0
        direction = sums @ new / np.sqrt(statistic)
        weakened = statistic
        if statistic > tested:
            outputs, sizes, axes = np.linalg.svd(sums, full_matrices=False)
            drawn, fixed = axes[0] @ new, outputs[:, 0] @ residual
            weakened *= tail_ratio(drawn, parted.curvature, fixed, sizes[0])
        left = max((whole - weakened) / (whole - tested), 1e-12)
        log_p = _log_f(weakened / tested / left, tested, whole - tested)
        if self.uneven:
            # A rare level's effect must not count as variance. But curves bend to fit the few
            # rows that vary most, so what they fit is left in.
            rest = residual if curves else residual - sums @ new * parted.curvature / parted.noise
            leverage = np.square(new).sum(axis=0) * parted.curvature / parted.noise
            rise, freedom = _unevenness(direction, rest, parted.leverage + leverage * (not curves))
            if rise > 1.001:
                freedom = min(freedom, whole - tested)
                log_p = max(log_p, _log_f(statistic / tested / rise, tested, freedom))
        for units in self.search.units:
            leverage = np.square(units.sums(parted.basis * parted.curvature)).sum(axis=0)
            free = np.maximum(1 - leverage / units.sums(parted.curvature), 0.05)
            flows = units.sums((direction * residual).sum(axis=0))
            variance = np.square(flows - flows.mean()) @ (1 / free)
            longest = np.argmax(np.square(sums).sum(axis=1))
            carried = units.carry_over(direction[longest], residual[longest])
            count = max(free.sum() / carried, 1.5)
            ratio = statistic / tested / (variance * carried * count / (count - 1) + 1e-300)
            log_p = max(log_p, _log_f(ratio, tested, count - 1))
        return log_p

    def _lean(self, line: int, fit: Fit, parted: Parted) -> float:
        """The share of the level that goes to the side on which the line's slope fell.

        If the column matters, its close neighbours lean its way. That is known without the
        column, so it may tilt the two tails.
        """
        values, curvature = self.terms.values, parted.curvature
        basis = _orthonormal(values[fit.active], curvature)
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
            np.square(flows) @ self.squares.T,
            np.repeat(even.astype(np.float32) @ self.squares.T, len(parted.residual), axis=0),
        )
        gains = np.square(flows @ self.partners.T) / (variance + 1e-30) * allowed
        flow, partner = np.unravel_index(np.argmax(gains), gains.shape)
        log_p = np.log(2) + float(log_normal_tail(np.sqrt(gains[flow, partner])))
        tries = np.log(len(flows) * allowed.sum())
        if log_p + tries > -1:
            return min(log_p + tries, 0.0)
        product = new[flow // len(parted.residual)] * self.partners[partner]
        product -= parted.basis @ (product * parted.curvature) @ parted.basis
        return max(log_p, self._together(product[np.newaxis], parted)) + tries


def _orthonormal(terms: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Terms with the same span that are orthonormal under these weights."""
    from scipy.linalg import lapack

    gram = (terms * curvature) @ terms.T
    if gram.diagonal().max() <= ALIASED:
        return terms[:0]
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=ALIASED, lower=1)
    inverse = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=1)[0])
    return inverse @ terms[pivots[:rank] - 1]


def _unevenness(
    direction: np.ndarray, rest: np.ndarray, leverage: np.ndarray
) -> tuple[float, float]:
    """The sandwich variance (HC3) over the F test's, less what chance alone would show.

    With it come Satterthwaite's degrees of freedom, which are few if few rows make the excess.
    """
    rest = rest / np.maximum(1 - leverage, 0.1)
    flows = np.square((direction * rest).sum(axis=0))
    squares, reach = np.square(rest).mean(axis=0), np.square(direction).sum(axis=0)
    even = squares.mean() * reach.sum() + 1e-300
    excess = flows.sum() / even - 1
    if excess <= 0:
        return 1.0, np.inf
    chance = np.var(squares) * np.square(reach - reach.mean()).sum() / even**2
    rise = 1 + max(excess - min(chance, 0.1) / excess, 1e-9)
    return rise, float(flows.sum() ** 2 / (flows @ flows) * 3 / (1 - 1 / rise) ** 2)


def _log_f(ratio: float, above: float, below: float) -> float:
    with np.errstate(divide="ignore"):
        return float(log_f_tail(np.array([ratio]), above, np.array([below], float))[0])
