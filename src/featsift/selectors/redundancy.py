"""Selectors that weigh columns against each other."""

from dataclasses import dataclass

import numpy as np

from featsift.data.dataset import Dataset
from featsift.search.choice import Choice
from featsift.search.mrmr import run_mrmr
from featsift.search.redundancy import drop_redundant
from featsift.selectors.base import Selector, by_input_column


@dataclass(eq=False, repr=False)
class MRMR(Selector):
    """Pick columns one at a time for what they add to those already picked.

    Parameters
    ----------
    k : int, default 10
    criterion : {"fcq", "mid", "jmi", "cmim"}, default "fcq"
        FCQ is the F statistic over the mean correlation with the picks. The others count
        information on up to ten bins: MID is relevance less mean redundancy, and JMI and CMIM
        the mean and the least information that remains given one pick.
    task, categorical, random_state, n_jobs, progress
        As in `select`.

    Attributes
    ----------
    order_ : ndarray of int
        The picks' positions, first pick first.
    relevance_ : ndarray
        Each column's merit alone.

    Examples
    --------
    >>> import numpy as np
    >>> from featsift import MRMR
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> MRMR(k=2).fit(np.column_stack([a, a + noise / 5, b]), 2 * a + b).order_.tolist()
    [0, 2]
    """

    k: int = 10
    criterion: str = "fcq"

    def _choose(self, data: Dataset) -> Choice:
        choice, relevance = run_mrmr(data, self.k, self.criterion)
        self.order_, self.relevance_ = data.columns[choice.order], by_input_column(data, relevance)
        return choice


@dataclass(eq=False, repr=False)
class RedundancyFilter(Selector):
    """Of columns that repeat each other, keep the more relevant and fuller one.

    The target is optional. Neither the columns' order nor their names affect the result.
    Constant and empty columns and identifiers are dropped too.

    Parameters
    ----------
    threshold : float, optional
        The association, or the variance inflation factor, that is allowed: by default 0.9 or 10.
    method : {"pearson", "spearman", "vif"}, default "pearson"
        Categories are compared by the correlation ratio and Cramér's V. "vif" keeps them all.
    task, categorical, random_state, n_jobs, progress
        As in `select`.

    Attributes
    ----------
    stand_ins_ : dict
        For each redundant column's name, the names of the kept columns that stand in for it.

    Examples
    --------
    >>> from featsift import RedundancyFilter
    >>> X = [[1, 1, 2], [1, -1, 0], [-1, 1, 0], [-1, -1, -2]]
    >>> RedundancyFilter(0.6).fit(X).get_support().tolist()
    [True, True, False]
    """

    threshold: float | None = None
    method: str = "pearson"

    def _choose(self, data: Dataset) -> Choice:
        kept, stand_ins = drop_redundant(data, self.method, self.threshold)
        self.stand_ins_ = {
            data.names[j]: [data.names[i] for i in by] for j, by in stand_ins.items()
        }
        return Choice(np.array(kept, np.int64), len(kept))

    def _needs_target(self) -> bool:
        return False
