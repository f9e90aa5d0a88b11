"""The score test of some terms, once they and the target have lost what other terms explain."""

from dataclasses import dataclass

import numpy as np

from featsift.kernels.deviance import tail_ratio
from featsift.kernels.stepwise import ALIASED
from featsift.scores.conditional.units import Units
from featsift.scores.fitting import whitening
from featsift.scores.tails import log_f_tail


@dataclass(frozen=True)
class Parted:
    """A column's terms and the target's residual, each less what the conditioning terms explain.

    ``basis`` spans those terms, and is orthonormal under ``curvature``, which sums to 1.
    ``residual`` is orthonormal, outputs x rows. ``uneven`` says that its variance may differ
    from what the curvature implies.
    """

    new: np.ndarray
    residual: np.ndarray
    curvature: np.ndarray
    basis: np.ndarray
    leverage: np.ndarray
    units: list[Units]
    uneven: bool

    @property
    def freedom(self) -> int:
        return len(self.curvature) - len(self.basis)

    @property
    def noise(self) -> float:
        """The share of pure noise's variance that the basis would leave."""
        return float(self.curvature @ (1 - self.leverage))

    def log_pvalue(self, new: np.ndarray, curves: bool = False) -> float:
        """The log p-value of the score test of some terms.

        It is the F test, made weaker in so far as long tails, uneven variance or dependent rows
        make the sum along the fitted direction vary more than that test supposes.
        """
        new = orthonormal(new, self.curvature) * np.sqrt(self.noise)
        residual, sums = self.residual, self.residual @ new.T
        statistic, tested = float(np.square(sums).sum()), sums.size
        whole = self.freedom * len(residual)
        if not (statistic > 0 and tested < whole):
            return 0.0
        direction = sums @ new / np.sqrt(statistic)
        weakened = statistic
        if statistic > tested:
            outputs, sizes, axes = np.linalg.svd(sums, full_matrices=False)
            drawn, fixed = axes[0] @ new, outputs[:, 0] @ residual
            weakened *= tail_ratio(drawn, self.curvature, fixed, sizes[0])
        left = max((whole - weakened) / (whole - tested), 1e-12)
        log_p = _log_f(weakened / tested / left, tested, whole - tested)
        if self.uneven:
            # A rare level's effect must not count as variance. But curves bend to fit the few
            # rows that vary most, so what they fit is left in.
            rest = residual if curves else residual - sums @ new * self.curvature / self.noise
            leverage = np.square(new).sum(axis=0) * self.curvature / self.noise
            rise, freedom = _unevenness(direction, rest, self.leverage + leverage * (not curves))
            if rise > 1.001:
                freedom = min(freedom, whole - tested)
                log_p = max(log_p, _log_f(statistic / tested / rise, tested, freedom))
        for units in self.units:
            leverage = np.square(units.sums(self.basis * self.curvature)).sum(axis=0)
            free = np.maximum(1 - leverage / units.sums(self.curvature), 0.05)
            flows = units.sums((direction * residual).sum(axis=0))
            variance = np.square(flows - flows.mean()) @ (1 / free)
            longest = np.argmax(np.square(sums).sum(axis=1))
            carried = units.carry_over(direction[longest], residual[longest])
            count = max(free.sum() / carried, 1.5)
            ratio = statistic / tested / (variance * carried * count / (count - 1) + 1e-300)
            log_p = max(log_p, _log_f(ratio, tested, count - 1))
        return log_p


def orthonormal(terms: np.ndarray, curvature: np.ndarray | float) -> np.ndarray:
    """Terms with the same span that are orthonormal under these weights."""
    return whitening(weighted_gram(terms, curvature), ALIASED) @ terms


def weighted_gram(terms: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """BLAS does half the work for a matrix times itself, and `np.dot` always frees the GIL."""
    rooted = terms * np.sqrt(weights)
    return np.dot(rooted, rooted.T)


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
