"""A table made ready for models: screened, split by independent unit, sampled and binned."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsift.checks.findings import examine
from featsift.checks.screen import Screened
from featsift.checks.units import infer_units
from featsift.data.dataset import Dataset
from featsift.data.frequencies import written_out
from featsift.data.resampling import Fold, is_count
from featsift.errors import InputError, require_count
from featsift.models.folds import held
from featsift.models.learner import Model
from featsift.records import Finding, Run
from featsift.search.shortlist import MODEL_CELLS

FEWEST_ROWS = 10
# The folds are repeated until about this many rows have been scored, but not without end.
ROWS_SCORED, MOST_REPEATS = 1500, 3


@dataclass(frozen=True)
class Setting:
    """``data`` has the usable columns of ``table``, and then the covariates."""

    table: Dataset
    screened: Screened
    data: Dataset
    folds: list[Fold]
    findings: list[Finding]
    run: Run


def set_up(
    table: Dataset, screened: Screened, run: Run, cv: Any, max_rows: int, model: Model | None
) -> Setting:
    """Everything before the first model. On few rows, folds are repeated for a quick ``model``."""
    require_count("max_rows", max_rows, 100)
    by_count = is_count(cv)
    if table.n_rows >= FEWEST_ROWS:
        table, screened = infer_units(table, screened, cv)
    usable = written_out(screened.dataset(table), cv, max_rows)
    if (n_rows := usable.n_rows) < FEWEST_ROWS:
        raise InputError(f"folds need at least {FEWEST_ROWS} rows, not {n_rows} (n_samples)")
    sampled = usable.sample(max_rows) if by_count else usable
    data = replace(
        sampled, columns=np.append(sampled.columns, sampled.covariates.columns), adjust=()
    )
    if data.n_rows * data.n_columns <= MODEL_CELLS:
        data = held(data)
    repeat = getattr(model, "restrained", False)
    repeats = min(-(-ROWS_SCORED // data.n_rows), MOST_REPEATS) if repeat and cv is None else 1
    folds = data.resampler.folds(cv, repeats)
    if not by_count and any(np.isin(test, train).any() for train, test in folds):
        raise InputError("cv scores rows that it also trains on, so nothing would be held out")
    notes = list(run.notes)
    if data.n_rows < n_rows:
        n_rows = table.n_rows if n_rows == table.n_rows else int(table.total_weight)
        notes.append(f"fitted on a sample of {data.n_rows:,} of {n_rows:,} rows (--max-rows)")
    else:
        usable = data.take(columns=slice(usable.n_columns))
    run = replace(run, split=data.resampler.describe(folds, cv), notes=notes)
    return Setting(table, screened, data, folds, examine(usable) + screened.findings, run)
