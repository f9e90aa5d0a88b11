"""What every search hands back."""

from dataclasses import dataclass, field

import numpy as np

from featsift.records import Trace


@dataclass(frozen=True)
class Choice:
    """Columns or units, best first. ``order`` need not hold them all.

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
