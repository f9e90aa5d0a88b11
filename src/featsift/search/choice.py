"""What `select` asks of a search, and what every search hands back."""

from dataclasses import dataclass, field

import numpy as np

from featsift.records import Trace


@dataclass(frozen=True)
class Goal:
    """The sizes to be scored, ascending; the columns that all must hold; the size asked for."""

    sizes: list[int]
    forced: np.ndarray
    k: int | None

    @property
    def refined_up_to(self) -> int:
        """The largest size at which single columns matter enough to be searched one by one."""
        spare = 12 if self.k is None or self.k > 20 else max(12, self.k + 2)
        return min(len(self.forced) + spare, self.sizes[-1])


@dataclass(frozen=True)
class Choice:
    """Column positions, best first. ``order`` need not hold them all.

    A method that settles its own size sets ``size``; otherwise `select` finds one by held-out
    score. ``subsets`` holds, best first, the sets that are not simply the front of the order.
    """

    order: np.ndarray
    size: int | None = None
    subsets: dict[int, np.ndarray] = field(default_factory=dict)
    trace: Trace | None = None

    def best(self, size: int) -> np.ndarray:
        """The best ``size`` columns, or as many as there are."""
        return self.subsets.get(size, self.order[:size])
