"""What the caller's estimator needs, worked out once, to be built for any of the columns."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.sources import SparseFrameSource
from featsift.models.design import EVERY_LEVEL, Design, dense
from featsift.models.own.columns import Columns
from featsift.models.own.constraints import declare_categories, takes_categories, text_columns
from featsift.models.own.frames import Field, Frame, fields_of, for_catboost
from featsift.models.own.narrowing import depends_on_columns, narrowed
from featsift.models.own.nesting import (
    cores,
    everything_in,
    fresh,
    is_catboost,
    is_column_transformer,
    is_histogram_booster,
    is_pipeline,
    tags_of,
)

ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


class Blueprint:
    """An estimator's needs, and the table that its options were written for.

    The columns reach it in one of three forms. If it ``reads_table``, they are as the caller had
    them. If it is ``native``, a booster, each category is a column of codes. Otherwise a category
    is a column for each level.
    """

    def __init__(self, estimator: Any, data: Dataset) -> None:
        self.estimator, direct = estimator, cores(estimator, through_steps=False)
        catboosts = list(filter(is_catboost, direct))
        alone = len(catboosts) == len(direct)
        # Beside other models, a CatBoost gets its categories only if they all get the table.
        shared = not alone and any(map(text_columns, catboosts))
        table, tags = shared or _reads_table(estimator, data), tags_of(estimator)
        # A sparse matrix has no names or gaps, so a table stays one only if they would go unused.
        plain = tags and tags.input_tags.sparse and not (table or _takes_missing(estimator))
        self.fills_in = isinstance(data.source, SparseFrameSource) and not plain
        sparse = data.is_sparse and not self.fills_in
        self.reads_table = table and not sparse
        self.catboost = alone and not (table or sparse)
        native = not self.reads_table and all(map(takes_categories, direct))
        self.native = self.catboost if catboosts else native
        self.old_sparse = sparse and bool(catboosts)
        self.fields: dict[str, Field] = {}
        self.before = self._written_for(data) if depends_on_columns(estimator) else None

    def settle(self, data: Dataset) -> Blueprint:
        """Check the options against the whole table, and keep what will not be known later."""
        if self.reads_table:
            self.fields = {each.name: each for each in fields_of(data)}
        if self.before is not None:
            narrowed(self.estimator, self.before, self._written_for(data))
            self.before.forget_rows()
        return self

    def design(self, data: Dataset, standardize: bool) -> tuple[Design, Any]:
        """The design for these training rows, and their matrix."""
        data = data.in_memory() if self.fills_in else data
        if self.reads_table or self.catboost:
            return Design.as_given(data)
        estimator, tags = self.estimator, tags_of(self.estimator)
        bins = [core.max_bins for core in cores(estimator) if is_histogram_booster(core)]
        return Design.learn(
            data,
            standardize=standardize
            and not self.native
            and not (tags and tags.input_tags.positive_only),
            center=getattr(estimator, "fit_intercept", True),
            impute=data.is_sparse or not _takes_missing(estimator),
            most_codes=min(bins, default=EVERY_LEVEL) if self.native else None,
        )

    def fields_for(self, data: Dataset) -> list[Field]:
        """How each column reads in a table, if the estimator may need one."""
        if not (self.reads_table or self.catboost):
            return []
        return [each.like(self.fields.get(each.name, each)) for each in fields_of(data)]

    def build(
        self, template: Any, design: Design, names: list[str], fields: list[Field], rows: Any
    ) -> tuple[Any, Callable[[Any], Any] | None]:
        """An unfitted estimator for a design's columns, and what makes its X, if anything must.

        ``names`` and ``fields`` go by those columns, and ``rows`` is their matrix and the target.
        """
        frame = Frame(fields) if self.reads_table else None
        if self.before is None:
            model = fresh(template)
        else:
            table = functools.cache(lambda: (frame(rows[0]), rows[1]) if frame else rows)
            after = Columns([names[j] for j in design.owner.tolist()], table)
            model = narrowed(template, self.before, after)
        if self.native and (design.levels or self.before is not None):
            # A stack's final estimator gets the others' predictions, and not these columns.
            boosters = list(filter(takes_categories, everything_in(model, but="final_estimator")))
            for booster in boosters:
                declare_categories(booster, list(design.levels), len(names))
            if self.catboost and (text := {j for each in boosters for j in text_columns(each)}):
                frame = Frame(for_catboost(fields, text))
        if self.old_sparse:  # CatBoost takes SciPy's matrices, but not its arrays
            from scipy.sparse import csc_matrix

            return model, csc_matrix
        return model, frame or (dense if self.fills_in else None)

    def _written_for(self, data: Dataset) -> Columns:
        """The caller's table less its outcome, which no model is given."""
        outcome = {*data.targets, *(name for role, name in data.roles if role == "event")}
        names = [name for name in (data.given or data.source).names if name not in outcome]
        roles = [name for role, name in data.roles if role not in ("adjust", "event")]

        def rows() -> tuple[Any, Any]:
            places = np.array([data.source.positions[name] for name in names])
            whole = replace(data, columns=places, adjust=())
            if self.reads_table:
                X = Frame(fields_of(whole))(Design.as_given(whole)[1])
            else:  # a category counts as one column
                design, matrix = self.design(whole, standardize=False)
                X = matrix[:, np.searchsorted(design.owner, np.arange(len(names)))]
            return X, None if data.known_target is None else data.target.labels

        at_hand = data.source.positions.keys() >= set(names)
        return Columns(names, rows if at_hand else None, roles)


def _reads_table(estimator: Any, data: Dataset) -> bool:
    """Whether it picks or encodes columns itself, or has a step that may well do so."""
    named = data.source.given_names is not None
    for part in everything_in(estimator):
        if is_column_transformer(part) or type(part).__name__ in ENCODERS:
            return True
        steps = part.steps[:-1] if is_pipeline(part) else ()
        modules = [type(step).__module__ for _, step in steps if hasattr(step, "transform")]
        if named and not all(module.startswith("sklearn") for module in modules):
            return True
    return False


def _takes_missing(estimator: Any) -> bool:
    if not is_pipeline(estimator):
        inner = [core for core in cores(estimator, through_steps=False) if core is not estimator]
        if inner:
            return all(map(_takes_missing, inner))
        return bool((tags := tags_of(estimator)) and tags.input_tags.allow_nan)
    for _, step in estimator.steps:
        if type(step).__name__.endswith("Imputer"):
            break
        if step not in (None, "passthrough") and not _takes_missing(step):
            return False
    return True
