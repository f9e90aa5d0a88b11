"""The matrix as a table again, for an estimator that names columns or reads their text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from featsift.data.columns import text_of
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.models.design import dense
from featsift.models.own.columns import distinct


@dataclass(frozen=True)
class Field:
    """How one column of the matrix reads in the caller's table.

    ``labels`` are those of its codes, and ``blank`` stands for a missing one. ``form`` is "float",
    "int", "bool", "date", "text", "category" or "ordinal".
    """

    name: str
    form: str
    labels: Sequence[Any] = ()
    blank: Any = np.nan

    def like(self, original: Field) -> Field:
        """In the original's form, with each label as the value there that it is the text of."""
        typed = {text_of(label): label for label in original.labels}
        labels = [typed.get(text_of(label), label) for label in self.labels]
        return replace(original, labels=labels)


def fields_of(data: Dataset) -> list[Field]:
    """Each column as the caller had it, as far as the Dataset's source still knows."""
    fields = []
    for j, (name, kind) in enumerate(zip(data.names, data.kinds.tolist(), strict=True)):
        column = data.source.column(data.columns[j])
        if kind in (Kind.ORDINAL, Kind.CATEGORY):
            declared = "category" if column.labels and not column.is_text else "text"
            own = np.unique(column.values).tolist() if column.labels is None else column.labels
            form = "ordinal" if kind == Kind.ORDINAL else declared
            fields.append(Field(name, form, data.levels(j)).like(Field(name, form, own)))
        else:
            number = "int" if column.values.dtype.kind in "iu" else "float"
            fields.append(Field(name, {Kind.DATE: "date", Kind.BOOLEAN: "bool"}.get(kind, number)))
    return fields


def for_catboost(fields: list[Field], categories: set[int]) -> list[Field]:
    """CatBoost takes numbers, and for its categories text or whole numbers with no gaps."""
    return [
        replace(each, form="text", labels=list(map(str, each.labels)), blank="")
        if j in categories
        else Field(each.name, "float")
        for j, each in enumerate(fields)
    ]


@dataclass(frozen=True)
class Frame:
    """Makes a pandas table of a matrix, or a polars one if there is no pandas."""

    fields: list[Field]

    def __call__(self, matrix: np.ndarray) -> Any:
        names = distinct([each.name for each in self.fields])
        cells = dict(zip(names, map(_cells, self.fields, dense(matrix).T), strict=True))
        if find_spec("pandas") is None:
            import polars as pl

            for name, values in cells.items():
                if values.dtype == object:
                    cells[name] = [cell if cell == cell else None for cell in values]
            return pl.DataFrame(cells)
        import pandas as pd

        for name, each in zip(names, self.fields, strict=True):
            if each.form in ("category", "ordinal"):
                cells[name] = pd.Categorical(cells[name], each.labels, each.form == "ordinal")
        return pd.DataFrame(cells)


def _cells(field: Field, values: np.ndarray) -> Any:
    gaps = np.isnan(values)
    if field.labels:
        words = not isinstance(field.labels[0], int | float)
        labels = [*field.labels, field.blank] if gaps.any() else field.labels
        return np.array(labels, object if words else None)[np.where(gaps, -1, values).astype(int)]
    if field.form == "text":
        return np.where(gaps, field.blank, values.astype(str)).astype(object)
    if field.form == "date":
        stamps = (np.nan_to_num(values) * 1e6).round().astype("datetime64[us]")
        return np.where(gaps, np.datetime64("NaT"), stamps)
    if field.form in ("int", "bool") and not (values % 1).any():
        return values.astype(field.form)
    return values
