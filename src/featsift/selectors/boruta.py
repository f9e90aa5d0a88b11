"""The Boruta selector."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.scores.engine import usable_columns
from featsift.search.boruta import REJECTED, STATUS_NAMES, TENTATIVE, run_boruta
from featsift.search.choice import Choice
from featsift.selectors.base import Selector, by_input_column


@dataclass(eq=False, repr=False)
class Boruta(Selector):
    """Keep every column that bears on the target, redundant or not.

    In each round a column scores a hit if it is more important than the best of the shuffled
    copies. It is confirmed or rejected once its hits differ from a fair coin's.

    Parameters
    ----------
    estimator : estimator, optional
        Anything with ``feature_importances_`` or ``coef_``. By default featsift's own forest.
    alpha : float, default 0.01
        The level of the two tests, which Bonferroni's correction spreads over the columns.
    max_iter : int, default 100
        The most rounds. A column still undecided is tentative, and is not selected.
    task, categorical, random_state, n_jobs, progress
        As in `select`.

    Attributes
    ----------
    status_ : ndarray of str
        "confirmed", "tentative" or "rejected".
    support_, support_weak_ : ndarray of bool
        The confirmed columns, and the tentative ones.
    ranking_ : ndarray of int
        1 if confirmed, 2 if tentative, then the rejected by falling importance.
    history_ : ndarray, rounds x columns
        Each round's importances; NaN once a column is rejected.
    shadow_history_ : ndarray
        Each round's best shadow.
    hits_ : ndarray of int
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from featsift import Boruta
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> Boruta().fit(X, X[:, 0] + X[:, 2] > 0).status_.tolist()
    ['confirmed', 'rejected', 'confirmed', 'rejected']
    """

    estimator: Any = None
    _: KW_ONLY
    alpha: float = 0.01
    max_iter: int = 100

    _resamples = True

    def _choose(self, data: Dataset) -> Choice:
        usable = usable_columns(data, bins=self.estimator is None)
        if not len(usable):
            raise InputError("no column varies: each is constant, empty or an identifier")
        data = data.take(columns=usable)
        found = run_boruta(data, self.estimator, self.alpha, self.max_iter)
        status = by_input_column(data, found.status, REJECTED)
        self.status_ = np.array([STATUS_NAMES[code] for code in status.tolist()])
        self.support_weak_ = status == TENTATIVE
        ranks = np.argsort(found.order) - np.sum(found.status != REJECTED) + 3
        ranks = np.where(found.status == REJECTED, ranks, 2 - found.status)
        self.ranking_ = by_input_column(data, ranks, max(ranks.max(), 2) + 1)
        self.history_, self.shadow_history_ = by_input_column(data, found.history), found.bars
        self.hits_, self.n_iter_ = by_input_column(data, found.hits, 0), len(found.bars)
        choice = found.choice(data.names)
        return Choice(usable[choice.order], choice.size, trace=choice.trace)
