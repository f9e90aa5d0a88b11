"""`select`: the main job."""

from typing import Any

from featsift import parallel
from featsift.data.intake import dataset_of
from featsift.models.estimator import task_of
from featsift.results import Selection
from featsift.workflow.procedure import carry_out
from featsift.workflow.record import describe_run
from featsift.workflow.request import Request


def select(
    X: Any,
    y: Any = None,
    *,
    method: Any = "auto",
    k: int | None = None,
    tolerance: float | None = None,
    fdr: float | None = None,
    keep: Any = None,
    drop: Any = None,
    adjust: Any = None,
    families: Any = None,
    costs: Any = None,
    budget: float | None = None,
    test: Any = None,
    model: Any = "boosting",
    scoring: Any = None,
    cv: Any = None,
    max_rows: int = 50_000,
    task: str | None = None,
    positive: Any = None,
    event: Any = None,
    exposure: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    repeats: Any = None,
    categorical: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory_limit: int | str | None = None,
    reading: Any = None,
    **options: Any,
) -> Selection:
    """Choose the columns that matter, and say on held-out rows what dropping the rest costs.

    Parameters
    ----------
    X : array, sparse matrix, table or path
        NumPy, SciPy, pandas, polars, Arrow or Dask. An array's columns are named x0, x1, ...
    y : str or values
        The target: a column of ``X`` by name, or one value for each row. Several names, or a
        column of values for each, give one list for all of them.
    method : str or selector, default "auto"
        Also any score's name, "consensus", "boruta", "rfe", "rfecv", "forward", "backward",
        "stability", "mrmr", "jmi", "cmim", or a scikit-learn selector.
    k : int, optional
        How many columns to keep. By default, the fewest that score within ``tolerance`` of the
        best, and none if there is no signal.
    tolerance : float, optional
        The score that may be given up, in its own units. By default 1% of the gain over a model
        with no columns.
    fdr : float, optional
        Keep what passes this false discovery rate, with a method that has p-values, such as
        "conditional".
    keep, drop : str or list of str, optional
        Columns to keep whatever the evidence, and columns to leave out.
    adjust : str or list of str, optional
        Covariates, which are in every model and are never candidates.
    families : dict, optional
        Columns that are kept or dropped whole, by name: a list, or a pattern such as "race_*".
        ``k`` counts a family as one.
    costs : dict, optional
        The cost of each family or column; the others are free. The list is then the cheapest
        within the tolerance.
    budget : float, optional
        The most that the list may cost.
    test : table, path or (X, y), optional
        A later or locked table with the target. It is scored once, and cannot change the list.
    model : "boosting", "lightgbm", "linear", "scorecard" or estimator, default "boosting"
        The model that the list is for, and whose score is reported.
    scoring : str or scorer, optional
        Any of scikit-learn's. By default AUC for classes and R² for numbers.
    cv : int, splitter or list of index pairs, optional
        By default five folds, which honour ``groups``, ``time`` and copied rows.
    max_rows : int, default 50,000
        A taller table is sampled down to about this many rows, and the result says so.
    task : {"classification", "regression", "count"}, optional
        By default it is inferred from the target, and stated in the result.
    positive : label, optional
        Of two classes, the one that counts as yes. By default 1 or True, or else the rarer.
    event, exposure : str or values, optional
        Whether a time ended in the event, and for how long a count was at risk.
    groups, time, sample_weight : str or values, optional
        Rows of a group stay in one fold. With ``time``, no model sees a later row than it scores.
        By default both are inferred, and stated; False turns that off. Weights are relative.
    repeats : str or values, optional
        How many identical rows each row stands for.
    categorical : str or list of str, optional
        Columns whose numbers are really labels.
    random_state : int, default 0
    n_jobs : int, optional
        By default every core, or one inside another library's worker. It never changes the result.
    progress : bool, optional
        By default on in a terminal or a notebook.
    memory_limit : int or str, optional
        How much of a table on disk is read at a time, such as "2GB". By default 1 GB.
    reading : ReadOptions, optional
        How to read ``X`` if it is a path.
    **options
        The method's own options.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import numpy as np
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(400, 6))
    >>> fs.select(X, 2 * X[:, 4] + X[:, 1] ** 2).kept
    ['x4', 'x1']
    """
    arguments = dict(locals())
    request = Request.of(arguments)
    with parallel.session(n_jobs, progress):
        data = dataset_of(arguments, estimator_task=task_of(model), unread=drop)
        return carry_out(data, request, describe_run(data, select, arguments), reading)
