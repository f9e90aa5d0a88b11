"""Rows that belong together, as a group or a stretch of time, and so count as one observation."""

import numpy as np

MOST_CARRIED = 0.95


class Units:
    """``labels`` numbers each row's unit from 0, in time order if they are ``serial``."""

    def __init__(self, labels: np.ndarray, serial: bool) -> None:
        from scipy.sparse import csr_array

        self.sizes, self.serial = np.bincount(labels), serial
        self._members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """From anything x rows to anything x units."""
        return (self._members @ values.T).T

    def likeness(self, values: np.ndarray) -> np.ndarray:
        """The correlation between two rows of a unit, for each of some centred variables."""
        squares, pairs = np.einsum("ji,ji->j", values, values), max(self.others, 1e-9)
        excess = np.square(self.sums(values)).sum(axis=1) / np.maximum(squares, 1e-300) - 1
        return np.clip(excess / pairs, 0, 1)

    @property
    def others(self) -> float:
        """How many other rows share a row's unit, on average."""
        return float(self.sizes @ self.sizes / self.sizes.sum() - 1)

    def carry_over(self, first: np.ndarray, second: np.ndarray) -> float:
        """The rise in the variance of Σ first·second if each unit follows on from the last.

        It is Bartlett's, for two autoregressions. Kendall's correction undoes the bias of each.
        """
        if not self.serial:
            return 1.0
        sums = self.sums(np.array([first, second]))
        lagged = (sums[:, 1:] * sums[:, :-1]).sum(axis=1) / (np.square(sums).sum(axis=1) + 1e-300)
        both = np.clip(lagged + (1 + 3 * lagged) / len(self.sizes), 0, MOST_CARRIED).prod()
        return float((1 + both) / (1 - both))
