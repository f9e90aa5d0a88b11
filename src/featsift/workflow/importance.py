"""Permutation importance for a model that is already fitted."""

from __future__ import annotations

from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.inputs import is_sparse
from featsift.data.intake import dataset_of
from featsift.data.memory import require_memory
from featsift.data.picking import column_names, opened, pick_positions, pick_rows
from featsift.data.queries import collected
from featsift.errors import InputError, listed, require_count
from featsift.models.design import Design
from featsift.models.estimator import Scorer, scoring_function, task_of, weights_of
from featsift.models.linear.gram import Rows
from featsift.models.permutation import shuffled_scores
from featsift.models.replay import with_positive
from featsift.models.threads import native_threads
from featsift.results import Scores
from featsift.search.options import require_number
from featsift.tasks import REGRESSION

ROWS_FOR_CORRELATION = 5000


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    n_repeats: int = 5,
    feature_groups: Any = None,
    correlated: float | None = None,
    positive: Any = None,
    event: Any = None,
    exposure: Any = None,
    sample_weight: Any = None,
    repeats: Any = None,
    groups: Any = None,
    time: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Scores:
    """How much of a fitted model's score is lost when each column is shuffled.

    Pass rows that the model was not fitted on: on its training rows, memorised noise counts too.

    Parameters
    ----------
    model : fitted estimator
        It sees ``X`` as the same kind of table, without the columns named as ``y`` or in a role.
    X : array, sparse matrix, table or path
    y : str or array-like
    scoring : str or callable, optional
        A scikit-learn scorer. By default, the model's own.
    n_repeats : int
        The number of shuffles.
    feature_groups : list of lists, optional
        Columns to shuffle together. Each gets its group's importance.
    correlated : float, optional
        Also shuffle together the columns linked by a Spearman correlation of at least this size,
        since each hides the importance of the others.
    positive, event, exposure
        As in `featsift.select`. With ``exposure`` the model predicts a rate, and with ``event`` it
        is scored on a structured array of events and times.
    sample_weight, repeats, groups, time, random_state, n_jobs, progress
        As in `featsift.select`. Groups change places whole, and time is rotated.

    Returns
    -------
    Scores
        ``values`` is the mean loss. ``errors`` is the standard deviation that it would have if
        the column were unrelated to the target: that of the shuffles, times √(1 + 1/n_repeats).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = Ridge().fit(X[:300], y[:300])
    >>> sorted(permutation_importance(model, X[300:], y[300:]).top(2))
    ['bmi', 's5']
    """
    require_count("n_repeats", n_repeats, least=1)
    with parallel.session(n_jobs, progress), native_threads(1):
        roles = {"y": y, "event": event, "exposure": exposure, "groups": groups, "time": time}
        roles |= {"sample_weight": sample_weight, "repeats": repeats}
        table, roles = _in_memory(X, roles)
        made_for = REGRESSION if task_of(model) == REGRESSION else None
        data = dataset_of(locals() | roles, X=table, estimator_task=made_for, weights_as_given=True)
        sets = _column_sets(data, feature_groups)
        if correlated is not None:
            sets = _join_correlated(data, sets, require_number("correlated", correlated, 0, 1))
        scorer = _scorer(scoring, data, positive)
        if data.n_columns < len(data.source.kinds):
            table = pick_positions(table, data.columns)
        table = table if data.rows is None else pick_rows(table, data.rows)

        baseline = scorer(model, table)
        if not np.isfinite(baseline):
            raise InputError(f"the model's score on these rows is {baseline}; see scoring")
        donors = [data.resampler.donors(data.rng("shuffle", k)) for k in range(n_repeats)]
        size = -(-len(sets) // (8 * parallel.workers()))
        batches = [sets[first : first + size] for first in range(0, len(sets), size)]
        scores = parallel.run(
            shuffled_scores, batches, model, table, scorer, donors, label="Shuffling"
        )
    return _scores(data, sets, baseline - np.concatenate(scores))


def _in_memory(X: Any, roles: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The table as the model is to see it, and the values that go with its rows."""
    table, roles = collected(opened(X), roles)
    return table if is_sparse(table) or column_names(table) else np.asanyarray(table), roles


def _scorer(scoring: Any, data: Dataset, positive: Any) -> Scorer:
    function = scoring_function(scoring)
    told = with_positive(function, data.target)
    if positive is not None and told is function:
        raise InputError("positive has no use with this scoring, which names no positive class")
    return Scorer(told, data.target.labels, weights_of(data))


def _column_sets(data: Dataset, feature_groups: Any) -> list[np.ndarray]:
    """The given groups of columns, and each other column alone."""
    if isinstance(feature_groups, dict):
        feature_groups = feature_groups.values()
    given = () if feature_groups is None else feature_groups
    groups = [np.sort(data.find(group, "feature_groups")) for group in given]
    uses = np.bincount(np.concatenate([np.empty(0, int), *groups]), minlength=data.n_columns)
    if len(twice := np.flatnonzero(uses > 1)):
        raise InputError(f"feature_groups lists {listed(data.names[j] for j in twice)} twice")
    alone = np.flatnonzero(uses == 0)[:, np.newaxis]
    return sorted([*filter(len, groups), *alone], key=lambda group: group[0])


def _join_correlated(data: Dataset, sets: list[np.ndarray], bar: float) -> list[np.ndarray]:
    from scipy.sparse.csgraph import connected_components
    from scipy.stats import rankdata

    sample = data.sample(ROWS_FOR_CORRELATION)
    design, matrix = Design.learn(sample, standardize=True)
    require_memory(40 * len(design.owner) ** 2, f"correlating {data.n_columns:,} columns")
    if not data.is_sparse:
        matrix = rankdata(matrix, axis=0) / len(matrix) - 0.5
    rows = Rows.of([matrix], np.empty((sample.n_rows, 0)), sample.unit_weights)
    close = np.abs(rows.standardized().products) >= bar - 1e-9
    linked = np.zeros((data.n_columns, data.n_columns), bool)
    linked[*(design.owner[places] for places in np.nonzero(close))] = True
    for columns in sets:
        linked[columns[0], columns] = True
    count, component = connected_components(linked, directed=False)
    return [np.flatnonzero(component == k) for k in range(count)]


def _scores(data: Dataset, sets: list[np.ndarray], losses: np.ndarray) -> Scores:
    values, errors = np.full((2, data.n_columns), np.nan)
    notes, repeats = [""] * data.n_columns, losses.shape[1]
    for columns, lost in zip(sets, losses, strict=True):
        values[columns] = lost.mean()
        if repeats > 1:
            errors[columns] = lost.std(ddof=1) * np.sqrt(1 + 1 / repeats)
        for j in columns.tolist():
            if np.isnan(values[j]):
                notes[j] = "the score is NaN when it is shuffled"
            elif len(columns) > 1:
                notes[j] = f"shuffled with {listed(data.names[k] for k in columns if k != j)}"
    counts, task = np.full(data.n_columns, data.n_rows), data.target.kind
    return Scores("permutation", data.names, values, values, notes, counts, None, errors, task)
