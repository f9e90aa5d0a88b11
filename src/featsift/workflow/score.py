"""`score`: one method's verdict on every column."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.intake import dataset_of
from featsift.results import Scores
from featsift.scores.engine import compute, find_method
from featsift.search import catalogue  # noqa: F401


def score(
    X: Any,
    y: Any = None,
    method: str = "mutual_info",
    *,
    task: str | None = None,
    positive: Any = None,
    event: Any = None,
    exposure: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    repeats: Any = None,
    adjust: Any = None,
    categorical: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory_limit: int | str | None = None,
    **options: Any,
) -> Scores:
    """Score every column against the target.

    Parameters
    ----------
    X : array, sparse matrix, table or path
    y : str or values
        The target: a column of ``X`` by name, or one value for each row.
    method : str
        Any name that ``featsift methods`` lists.
    task, positive, event, exposure, groups, time, sample_weight, repeats, categorical
        As in `select`. P-values allow for ``groups`` and ``time``, and need 6 groups or more.
    adjust : str or list of str, optional
        Columns to hold fixed, for the methods that can. They are not scored.
    random_state, n_jobs, progress, memory_limit
        As in `select`.
    **options
        The method's own options.

    Returns
    -------
    Scores
        A column that the method cannot score has NaN and a note.

    Examples
    --------
    >>> import featsift as fs
    >>> scores = fs.score([[1, 7], [2, 7], [4, 7], [3, 7]], [1.5, 2.5, 3.5, 4.5], "spearman")
    >>> scores.values.round(2).tolist(), scores.notes
    ([0.8, nan], ['', 'constant'])
    """
    find_method(method).check_options(options)
    with parallel.session(n_jobs, progress):
        return compute(dataset_of(locals()), method, **options)


def score_func(method: str, **options: Any) -> Callable[[Any, Any], Any]:
    """A score as the ``score_func`` of scikit-learn's SelectKBest, SelectFdr and their kin.

    It returns each column's strength, so a strong negative correlation ranks high, with the
    p-values where the method has them. ``options`` are those of `score`.

    Examples
    --------
    >>> import featsift as fs
    >>> from sklearn.feature_selection import SelectKBest
    >>> X, y = [[4, 1], [3, 2], [2, 1], [1, 2]], [1.5, 2.5, 3.5, 4.5]
    >>> SelectKBest(fs.score_func("kendall"), k=1).fit(X, y).get_support().tolist()
    [True, False]
    """
    find_method(method)
    return functools.partial(_strengths, method=method, **options)


def _strengths(X: Any, y: Any = None, **options: Any) -> Any:
    scores = score(X, y, **options)
    if scores.pvalues is None:
        return scores.strength
    return scores.strength, np.nan_to_num(scores.pvalues, nan=1.0)
