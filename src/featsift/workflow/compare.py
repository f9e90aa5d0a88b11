"""`compare`: named lists of columns on the same folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from featsift import parallel
from featsift.checks.screen import Screened
from featsift.data.intake import dataset_of
from featsift.data.units import first_of_each
from featsift.errors import InputError
from featsift.models.catalogue import make_model
from featsift.models.crossfit import CrossFit
from featsift.models.estimator import task_of
from featsift.models.scoring import make_metric
from featsift.models.threads import native_threads
from featsift.records import Entry
from featsift.results import Comparison
from featsift.workflow.record import describe_run
from featsift.workflow.setting import set_up


def compare(
    X: Any,
    y: Any,
    lists: Mapping[str, Any],
    *,
    adjust: Any = None,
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
) -> Comparison:
    """Score named lists of columns on the same folds, each against the first.

    A list that was chosen on these very rows is flattered here; compare it on other rows.

    Parameters
    ----------
    X : array, sparse matrix, table or path
    y : str or values
    lists : dict
        Two or more lists of columns, by name. A list may be empty, or a `Selection`.
    adjust, model, scoring, cv, max_rows, task, positive, event, exposure, groups, time
        As in `select`.
    sample_weight, repeats, categorical, random_state, n_jobs, progress, memory_limit, reading
        As in `select`.

    Returns
    -------
    Comparison
        Each list's score, and its paired difference from the first with a 95% interval.

    Examples
    --------
    >>> import numpy as np
    >>> import featsift as fs
    >>> X = np.random.default_rng(0).normal(size=(400, 3))
    >>> lists = {"current": ["x0"], "proposed": ["x0", "x2"]}
    >>> fs.compare(X, X[:, 0] + X[:, 2], lists).table["difference_low"][1] > 0.3
    True
    """
    if not isinstance(lists, Mapping) or len(lists) < 2:
        raise InputError("lists must map two or more names to lists of columns")
    lists = {str(name): getattr(own, "kept", own) for name, own in lists.items()}
    if unset := [name for name, own in lists.items() if own is None]:
        raise InputError(f"list {unset[0]!r} is None; give its columns, or [] for none")
    arguments = dict(locals())
    with parallel.session(n_jobs, progress), native_threads(1):
        table = dataset_of(arguments, estimator_task=task_of(model))
        found = {name: table.find(own, f"list {name!r}") for name, own in lists.items()}
        if not len(used := np.sort(first_of_each(*found.values()))):
            raise InputError("every list is empty, so there is nothing to compare")
        learner, metric = make_model(model, table), make_metric(scoring, table.target)
        run = describe_run(table, compare, arguments)
        setting = set_up(table, Screened(used, used[:0], {}), run, cv, max_rows, learner)
        crossfit = CrossFit(learner, setting.data, setting.folds, metric)
        # A key that became the groups is in no model: held-out rows have only new values of it.
        usable = setting.screened.usable
        covariates = np.arange(len(usable), setting.data.n_columns)
        sets = [
            np.append(np.flatnonzero(np.isin(usable, own)), covariates) for own in found.values()
        ]
        scores = [crossfit.scores(made) for made in crossfit.predictions(sets, "Comparing")]
    entries = [
        Entry(
            name,
            [table.names[j] for j in columns],
            own.mean,
            crossfit.interval(own, metric.ceiling),
            (own - scores[0]).mean,
            *([0.0, 0.0] if own is scores[0] else crossfit.interval(own - scores[0])),
        )
        for (name, columns), own in zip(found.items(), scores, strict=True)
    ]
    return Comparison(metric.name, entries, setting.run, setting.findings)
