"""`rank`: several methods side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.checks.findings import examine
from featsift.checks.screen import screen
from featsift.checks.units import infer_units
from featsift.data.dataset import Dataset
from featsift.data.intake import dataset_of
from featsift.records import Run
from featsift.results import Ranking
from featsift.scores.consensus import Consensus, consensus, grades, scaled_strength
from featsift.search.catalogue import METHODS
from featsift.workflow.evidence import summarise
from featsift.workflow.record import describe_run


def rank(
    X: Any,
    y: Any,
    methods: Sequence[str] | None = None,
    *,
    weights: Any = None,
    keep: Any = None,
    drop: Any = None,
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
    reading: Any = None,
) -> Ranking:
    """Score the columns by several methods, and order them by the rank-sum ratio (秩和比).

    This is a view for people, with no held-out score. To choose columns, use `select`.

    Parameters
    ----------
    X : array, sparse matrix, table or path
    y : str, list of str or values
    methods : list of str, optional
        By default linear, monotone, nonlinear and model-based scores that suit the task.
    weights : list or dict, optional
        How much each method counts. By default all count alike.
    keep, drop : str or list of str, optional
        Columns to score though they look like identifiers, and columns to leave out.
    adjust : str or list of str, optional
        Columns to hold fixed. They are not ranked, and the default methods are those that can.
    task, positive, event, exposure, groups, time, sample_weight, repeats, categorical
        As in `select`.
    random_state, n_jobs, progress, memory_limit
        As in `select`.
    reading : ReadOptions, optional
        How to read ``X`` if it is a path.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> import featsift as fs
    >>> X, y = [[5, 1], [3, 2], [6, 4], [2, 3], [4, 5]], [1.5, 2.5, 3.5, 4.5, 5.5]
    >>> ranking = fs.rank(X, y, ["pearson", "kendall"])
    >>> ranking.names, ranking.rsr
    (['x1', 'x0'], [1.0, 0.5])
    """
    arguments = dict(locals())
    with parallel.session(n_jobs, progress):
        data = dataset_of(arguments, unread=drop)
        data, screened = infer_units(data, screen(data, keep, drop, duplicates=False))
        usable = screened.dataset(data)
        found = consensus(usable, methods, weights)
        ranking = tabulate(usable, found, describe_run(data, rank, arguments))
        left_out = sorted(screened.reasons)
        blank = [np.nan] * len(left_out)
        return replace(
            ranking,
            names=ranking.names + [data.names[j] for j in left_out],
            scaled={name: values + blank for name, values in ranking.scaled.items()},
            statistics={name: values + blank for name, values in ranking.statistics.items()},
            rsr=ranking.rsr + blank,
            grades=ranking.grades + [""] * len(left_out),
            notes=ranking.notes + [f"excluded: {screened.reasons[j]}" for j in left_out],
            findings=examine(usable) + screened.findings,
            evidence=summarise(usable, found.order),
        )


def tabulate(data: Dataset, found: Consensus, run: Run) -> Ranking:
    """A consensus as a Ranking, best first."""
    order = np.argsort(-found.rsr, kind="stable")
    return Ranking(
        [data.names[j] for j in order.tolist()],
        {scores.method: scaled_strength(data, scores)[order].tolist() for scores in found.scores},
        found.rsr[order].tolist(),
        grades(found.rsr)[order].tolist(),
        [_note(found, j) for j in order.tolist()],
        found.agreement,
        run,
        statistics={scores.method: scores.values[order].tolist() for scores in found.scores},
        meanings={scores.method: METHODS[scores.method].summary for scores in found.scores},
    )


def _note(found: Consensus, column: int) -> str:
    speakers: dict[str, list[str]] = {}
    for scores in found.scores:
        if scores.notes[column]:
            speakers.setdefault(scores.notes[column].partition("; use")[0], []).append(
                scores.method
            )
    return "; ".join(f"{', '.join(methods)}: {note}" for note, methods in speakers.items())
