"""A later or locked table, scored once by a model of all the first table's rows."""

from dataclasses import replace

import numpy as np

from featsift.checks.screen import Screened
from featsift.checks.units import infer_units
from featsift.data.dataset import Dataset
from featsift.data.frequencies import written_out
from featsift.data.units import Units
from featsift.errors import InputError, listed
from featsift.kernels.clusters import FEWEST_UNITS
from featsift.models.crossfit import CrossFit
from featsift.models.folds import FoldFits
from featsift.models.held_out import HeldOut
from featsift.models.scoring import Metric
from featsift.records import Estimate, Finding
from featsift.results import Selection
from featsift.scores.drift import make_baselines, measure_drift
from featsift.workflow.estimate import estimate
from featsift.workflow.second_table import as_seen_by, mismatch
from featsift.workflow.setting import Setting


class Holdout:
    """A test table. Whatever is sure to stop it from being scored is refused before the search."""

    def __init__(self, later: Dataset, setting: Setting, units: Units, metric: Metric) -> None:
        self.setting, self.units = setting, units
        self.places = np.array([later.positions.get(name, -1) for name in setting.data.names])
        self.later = written_out(_with_units(later, setting, self.places[self.places >= 0]))
        if (self.places[: len(units.owner)] < 0).all():
            raise InputError(f"the test table lacks every column: {listed(setting.data.names)}")
        self._require(units.columns(units.forced))
        rows = np.arange(self.later.n_rows)
        try:
            self.scorer = HeldOut(self.later, [(rows, rows)], metric, fewest=1)
        except InputError as error:
            raise InputError(
                f"{metric.name} cannot be computed on the test table; it may lack a class"
            ) from error

    def score(self, crossfit: CrossFit, kept: np.ndarray) -> Estimate:
        """The scores of a model of these units, and of all columns if the test table has them."""
        columns = self.units.columns(kept)
        self._require(columns)
        whole = not self._fault(crossfit.pool)
        pool = crossfit.pool if whole else columns
        train = crossfit.pooled.take(columns=np.searchsorted(crossfit.pool, pool))
        test = as_seen_by(train, self.later.take(columns=self.places[pool]))
        fits = FoldFits(crossfit.model, train, test, pool)
        nothing = float(self.scorer.values([fits.predictions(self.units.covariates)])[0])
        everything = [fits.predictions(pool)] if whole else None
        return estimate(self.scorer, [fits.predictions(columns)], everything, nothing)

    def added_to(self, result: Selection, scored: Estimate, pool: np.ndarray) -> Selection:
        """The result with these scores, and with the drift of the columns that models saw."""
        seen = self.setting.screened.usable[np.setdiff1d(pool, self.units.covariates)]
        drifts = measure_drift(make_baselines(self.setting.table.take(columns=seen)), self.later)
        index = {drift.name: drift.index for drift in drifts}
        moved = [drift for drift in drifts if drift.sentence and drift.name in result.kept]
        message = " ".join(f"{str(drift.sentence).rstrip('.')}." for drift in moved)
        found = [Finding("drift", [drift.name for drift in moved], message)] if moved else []
        return replace(
            result,
            estimate=replace(result.estimate, test=scored),
            findings=result.findings + found,
            columns=[
                replace(column, drift=index[column.name]) if column.name in index else column
                for column in result.columns
            ],
        )

    def _require(self, columns: np.ndarray) -> None:
        if fault := self._fault(columns):
            raise InputError(fault)

    def _fault(self, columns: np.ndarray) -> str | None:
        """Why a model of these columns could not predict the test table."""
        data, places = self.setting.data, self.places
        if absent := [data.names[j] for j in columns[places[columns] < 0].tolist()]:
            return f"the test table lacks {listed(absent, 100)}, which the list's model needs"
        faults = (mismatch(data, j, self.later, places[j]) for j in columns.tolist())
        return next(filter(None, faults), None)


def _with_units(later: Dataset, setting: Setting, usable: np.ndarray) -> Dataset:
    """The test table with its own groups or time, if the first table has any.

    A few have no spread to speak of, so the interval is then the rows'.
    """
    if setting.table.groups is not None or setting.table.time is not None:
        later = infer_units(later, Screened(usable, usable[:0], {}))[0]
    if later.resampler.n_units < FEWEST_UNITS:
        later = later.changed(time=None)
    return later if later.resampler.n_units >= FEWEST_UNITS else later.changed(groups=None)
