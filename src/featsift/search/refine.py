"""Improving small subsets by adding, removing and swapping columns, under a quick stand-in loss."""

from collections.abc import Callable, Iterable

import numpy as np

from featsift import parallel
from featsift.search.choice import Choice, Goal

Subset = frozenset[int]
Loss = Callable[[np.ndarray], float]


def refine(loss: Loss, pool: np.ndarray, order: np.ndarray, goal: Goal, thorough: bool) -> Choice:
    """The best subsets of ``pool`` that a local search finds, starting from the front of ``order``.

    ``pool`` is ascending, and ``loss`` takes positions in it. Unless ``thorough``, swaps are spent
    on the size that was asked for.
    """
    top, fewest = goal.refined_up_to, len(goal.forced)
    front = np.searchsorted(pool, order[:top]).tolist()
    search = _Refiner(loss, len(pool), front[:fewest])
    search.offer(frozenset(front[:size]) for size in range(fewest + 1, top + 1))
    for size in range(top, fewest + 1, -1):
        search.shrunk(search.best[size])
    for size in range(fewest, top if thorough else min(fewest + 5, top)):
        search.grown(search.best[size])
    for size in goal.sizes:
        if size <= top and (thorough or size == goal.k):
            search.swap(size, breadth=3 if thorough or size < 8 else 1)
    # A column is the better the sooner it appears.
    soonest = {j: size for size in sorted(search.best, reverse=True) for j in search.best[size]}
    subsets = {
        size: pool[sorted(best, key=lambda j: (soonest[j], j))]
        for size, best in search.best.items()
    }
    return Choice(order, subsets=subsets)


class _Refiner:
    """Remembers every subset's loss, and the best subset of each size."""

    def __init__(self, loss: Loss, width: int, forced: list[int]) -> None:
        self._loss, self._pool, self._forced = loss, range(width), frozenset(forced)
        self._losses: dict[Subset, float] = {}
        self.best: dict[int, Subset] = {len(self._forced): self._forced}

    def offer(self, subsets: Iterable[Subset]) -> list[Subset]:
        """Try these subsets, and return them from the best."""
        subsets = list(subsets)
        for subset in subsets:
            if subset not in self._losses:
                parallel.checkpoint()
                loss = self._losses[subset] = self._loss(np.array(sorted(subset), np.int64))
                if loss < self._losses.get(self.best.get(len(subset), frozenset()), np.inf):
                    self.best[len(subset)] = subset
        return sorted(subsets, key=self._losses.__getitem__)

    def grown(self, subset: Subset) -> list[Subset]:
        return self.offer(subset | {j} for j in self._pool if j not in subset)

    def shrunk(self, subset: Subset) -> list[Subset]:
        return self.offer(subset - {j} for j in sorted(subset - self._forced))

    def swap(self, size: int, breadth: int, rounds: int = 3) -> None:
        """Replace one of the best subset's ``breadth`` weakest columns, while that helps."""
        for _ in range(rounds if size > max(len(self._forced), 1) else 0):
            start = self.best[size]
            for smaller in self.shrunk(start)[:breadth]:
                self.grown(smaller)
            if self.best[size] == start:
                return
