"""Permutation importance: how much of a fitted model's score is lost when columns are shuffled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from featsift import parallel
from featsift.data.inputs import is_sparse
from featsift.models.estimator import Scorer


def shuffled_scores(
    column_sets: Sequence[np.ndarray],
    model: Any,
    table: Any,
    scorer: Scorer,
    donors: Sequence[np.ndarray],
) -> np.ndarray:
    """Sets x shuffles: the score when each row takes its donor's values in that set's columns."""
    scores = []
    for shuffled in _shuffled_tables(table, column_sets, donors):
        parallel.checkpoint()
        scores.append(scorer(model, shuffled))
    return np.reshape(scores, (len(column_sets), len(donors)))


def _shuffled_tables(
    table: Any, column_sets: Sequence[np.ndarray], donors: Sequence[np.ndarray]
) -> Iterator[Any]:
    if not isinstance(table, np.ndarray):
        yield from (_shuffle(table, columns, rows) for columns in column_sets for rows in donors)
        return
    scratch = table.copy(order="K")
    for columns in column_sets:
        original = table[:, columns]
        for rows in donors:
            scratch[:, columns] = original[rows]
            yield scratch
        scratch[:, columns] = original


def _shuffle(table: Any, columns: np.ndarray, rows: np.ndarray) -> Any:
    if is_sparse(table):
        from scipy.sparse import hstack

        stored, sources = table.tocsc(), np.arange(table.shape[1])
        sources[columns] = len(sources) + np.arange(len(columns))
        both = hstack([stored, stored[:, columns][rows].tocsc()], format="csc")
        return both[:, sources].asformat(table.format)
    frame = nw.from_native(table, eager_only=True)
    names = frame.columns
    moved = [frame.get_column(names[j])[rows] for j in columns.tolist()]
    return frame.with_columns(moved).to_native()
