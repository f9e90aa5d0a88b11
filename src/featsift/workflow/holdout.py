"""A later or locked table, scored once by a model of all the first table's rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsift.data.blocks import Bins
from featsift.data.dataset import Dataset
from featsift.data.inputs import open_source
from featsift.data.intake import make_dataset
from featsift.data.kinds import Kind
from featsift.data.sources import CodedSource
from featsift.errors import InputError, listed
from featsift.files import ReadOptions
from featsift.models.crossfit import CrossFit
from featsift.models.folds import FoldFits
from featsift.models.held_out import HeldOut
from featsift.models.steps import needs_declaring
from featsift.records import Estimate
from featsift.workflow.estimate import estimate


def read_test(test: Any, first: Dataset, positive: Any, reading: Any) -> Dataset:
    """The test table, by the first one's rules: its target, its roles and its categories."""
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    # A reader tells words from numbers by itself, so only levels that look like numbers are named.
    source, limit = first.source, first.memory_limit
    categories = np.flatnonzero(source.kinds == Kind.CATEGORY).tolist()
    labels = [source.names[j] for j in categories if needs_declaring(source.levels(j))]
    header = open_source(X, replace(reading or ReadOptions(), categorical=tuple(labels)), limit)[
        0
    ].names
    roles = {role: name for role, name in first.roles if role != "adjust"}
    needed = [*(first.targets if y is None else ()), *map(roles.get, ("event", "exposure"))]
    if absent := [name for name in needed if name and name not in header]:
        raise InputError(
            f"the test table lacks the target {listed(absent)}; add it, or give test=(X, y)"
        )
    exposure = first.target.exposure
    if exposure is not None and np.ptp(exposure) and "exposure" not in roles:
        raise InputError("with test, give exposure as the name of a column that both tables have")
    several = len(first.targets) > 1
    later = make_dataset(
        X,
        y if y is not None else list(first.targets) if several else first.targets[0],
        task=first.target.kind,
        positive=positive,
        categorical=[name for name in labels if name in header and name not in first.targets],
        random_state=first.seed,
        memory_limit=first.memory_limit,
        reading=reading,
        **{role: name for role, name in roles.items() if name in header},
    )
    return later.with_target(later.target.like(first.target))


def score_test(
    crossfit: CrossFit, kept: np.ndarray, covariates: np.ndarray, later: Dataset
) -> Estimate:
    """The scores of a model of the ``kept`` columns, and of all if the test table has them all."""
    data, known = crossfit.data, set(later.names)
    if absent := [data.names[j] for j in kept.tolist() if data.names[j] not in known]:
        raise InputError(f"the test table lacks the kept columns {listed(absent, 100)}")
    whole = known.issuperset(crossfit.pooled.names)
    pool = crossfit.pool if whole else kept
    train = crossfit.pooled.take(columns=np.searchsorted(crossfit.pool, pool))
    later = _as_seen_by(train, later)
    fits, rows = FoldFits(crossfit.model, train, later, pool), np.arange(later.n_rows)
    scorer = HeldOut(later, [(rows, rows)], crossfit.metric, fewest=1)
    nothing = float(scorer.values([fits.predictions(covariates)])[0])
    everything = [fits.predictions(pool)] if whole else None
    return estimate(scorer, [fits.predictions(kept)], everything, nothing)


def _as_seen_by(train: Dataset, later: Dataset) -> Dataset:
    """The training columns in the test table, with the training rows' own levels and bins."""
    positions = {name: j for j, name in enumerate(later.names)}
    own = later.take(columns=[positions[name] for name in train.names])
    matrix, labels = own.matrix(), {}
    codes = np.empty((train.n_columns, later.n_rows), np.uint8)
    for j, (name, kind) in enumerate(zip(train.names, train.kinds.tolist(), strict=True)):
        values, named = matrix[:, j], own.kinds[j] in (Kind.CATEGORY, Kind.ORDINAL)
        if kind in (Kind.CATEGORY, Kind.ORDINAL) and (named or own.kinds[j] == Kind.BOOLEAN):
            labels[j] = list(dict.fromkeys([*train.levels(j), *own.levels(j)]))
            code = {label: k for k, label in enumerate(labels[j])}
            recoded = np.array([*map(code.get, own.levels(j)), np.nan], float)
            values[:] = recoded[np.nan_to_num(values, nan=-1).astype(np.int64)]
        elif (named or (kind == Kind.DATE) != (own.kinds[j] == Kind.DATE)) and not np.isnan(
            values
        ).all():
            was, now = Kind(kind).label, Kind(own.kinds[j]).label
            raise InputError(f"{name!r} is a {was} in the table, but a {now} in the test table")
        elif kind != Kind.NUMBER and kind != Kind.DATE:
            labels[j] = train.levels(j)
        codes[j] = _binned_like(train.matrix([j])[:, 0], train.bins.codes[j], values, kind)
    seen = own.on(CodedSource(matrix, train.names, train.kinds, labels))
    seen = replace(seen, rows=None)
    seen.keep_bins(Bins(codes, train.bins.counts, train.bins.category))
    return seen


def _binned_like(known: np.ndarray, bins: np.ndarray, values: np.ndarray, kind: int) -> np.ndarray:
    """The bins that these values would have had. A new level gets one that no row has."""
    levels, first = np.unique(known, return_index=True)
    levels, bins = levels[bins[first] > 0], bins[first][bins[first] > 0]
    if not len(levels):
        return np.zeros(len(values), np.uint8)
    place = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
    new = (kind == Kind.CATEGORY) & (levels[place] != values)
    return np.where(np.isnan(values), 0, np.where(new, min(int(bins.max()) + 1, 255), bins[place]))
