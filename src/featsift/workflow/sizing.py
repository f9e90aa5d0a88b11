"""Choosing among the candidates from their scores, which are compared fold by fold."""

from dataclasses import dataclass

import numpy as np

from featsift.workflow.trials import OWN_SIZE

DEFAULT_TOLERANCE = 0.01
# A list is risky if, three standard errors down, it loses this share of the gain over no columns.
RISK = 0.1
MOST_KEPT_IN_DOUBT = 50


@dataclass(frozen=True)
class Scoreboard:
    """Folds x candidates, which ascend by size and then by rival, and each fold's baselines."""

    scores: np.ndarray
    sizes: np.ndarray
    nothing: np.ndarray
    everything: np.ndarray
    evident: np.ndarray

    def without(self, fold: int) -> "Scoreboard":
        """What the other folds say."""
        fields = {
            name: np.delete(value, fold, axis=0)
            for name, value in vars(self).items()
            if name != "sizes"
        }
        return Scoreboard(sizes=self.sizes, **fields)

    @property
    def merits(self) -> np.ndarray:
        """Mean scores, less a standard error for those that must earn their place.

        A rival must beat its size's first, and keeping every column must beat the next size down.
        """
        below_all = self.sizes.max(where=self.sizes < self.sizes[-1], initial=self.sizes[0])
        incumbent = np.searchsorted(self.sizes, np.minimum(self.sizes, max(below_all, 1)))
        doubt = standard_error(self.scores - self.scores[:, incumbent])
        return np.nan_to_num(self.scores.mean(axis=0) - doubt, nan=-1e300)

    def best_of(self, size: int) -> int:
        return int(np.argmax(np.where(self.sizes == size, self.merits, -np.inf)))

    def choose(self, k: int | None, tolerance: float | None) -> int:
        """The best candidate of the size asked for, or of the smallest within the tolerance."""
        if k is not None or OWN_SIZE in self.sizes:
            return self.best_of(OWN_SIZE if k is None else min(k, self.sizes.max()))
        merits = self.merits
        if tolerance is None:
            gain = max(merits.max() - self.nothing.mean(), 0)
            tolerance = DEFAULT_TOLERANCE * gain
            # With few rows some short list always wins by luck. Unless the folds can show that
            # informative columns are dispensable, they stay.
            lead = self.scores - self.everything[:, np.newaxis]
            risky = lead.mean(axis=0) - 3 * standard_error(lead) < -RISK * gain
            floor = min(np.median(self.evident), MOST_KEPT_IN_DOUBT)
            merits = np.where(risky & (self.sizes < floor), -np.inf, merits)
        return self.best_of(self.sizes[merits >= merits.max() - tolerance].min())


def standard_error(by_fold: np.ndarray) -> np.ndarray:
    return by_fold.std(axis=0) / np.sqrt(max(len(by_fold) - 1, 1))
