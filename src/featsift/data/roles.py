"""The columns that describe rows: the target, groups, time, weights and their kin."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from featsift.data.inputs import as_series
from featsift.data.kinds import Kind, as_floats, codes_of, kind_of, numbers_of, without_infinities
from featsift.data.sources import Source
from featsift.errors import InputError
from featsift.tasks import Response

SPOKEN = {"sample_weight": "sample_weight (--weights)", "repeats": "repeats (--repeats)"}


class Role(NamedTuple):
    """A value for each of the table's rows: a numeric array, or else a polars Series.

    ``position`` is that of the table's column, if it was given by name.
    """

    role: str
    name: str
    values: Any
    position: int | None = None


def read_role(source: Source, value: Any, role: str, name: str | None = None) -> Role:
    """A role that was given as a column's name, or as values."""
    if source.is_label(value):
        [j] = source.locate(value, f"{role} column")
        return Role(role, source.names[j], source.series(j), j)
    own_name = getattr(value, "name", None)
    name = name or (role if own_name in (None, "") else str(own_name))
    value = _sized(value, role)
    shape = value.shape if hasattr(value, "shape") else np.shape(value)
    if len(shape) == 2 and shape[1] == 1:
        name, value = _columns(value, name)[0]
    elif len(shape) != 1:
        raise InputError(f"{role} must be one column, but its shape is {shape}")
    if len(value) != source.n_rows:
        raise InputError(
            f"{role} has {len(value):,} values, but the table has {source.n_rows:,} rows"
        )
    if role == "target" and not getattr(getattr(value, "dtype", None), "ordered", True):
        value = np.asarray(value)  # pandas' categories keep their own type as labels
    numeric = isinstance(getattr(value, "dtype", None), np.dtype) and value.dtype.kind in "fiub"
    if numeric and not np.ma.is_masked(value):
        return Role(role, name, np.asarray(value))
    return Role(role, name, as_series(value, name))


def read_outcome(source: Source, y: Any, event: Any) -> tuple[list[Role], Role | None]:
    """The targets, and the event of censored times, which a structured ``y`` may hold."""
    fields = getattr(getattr(y, "dtype", None), "names", None) or ()
    if len(fields) == 2 and y.dtype[0].kind == "b" and y.dtype[1].kind in "fiu":
        if event is not None:
            raise InputError(f"y has its own event, {fields[0]!r}, so event cannot also be given")
        happened, when = fields
        targets = [read_role(source, y[when], "target", when)]
        return targets, read_role(source, y[happened], "event", happened)
    parts = [(field, y[field]) for field in fields] or _several(source, y)
    targets = [read_role(source, values, "target", name) for name, values in parts]
    return targets, None if event is None else read_role(source, event, "event")


def _several(source: Source, y: Any) -> list[tuple[str | None, Any]]:
    if source.is_label(y):
        return [(None, y)]
    if _lists_names(source, y):
        return [(None, name) for name in y]
    own_name = getattr(y, "name", None)
    y = _sized(y, "target")
    if len(y.shape if hasattr(y, "shape") else np.shape(y)) == 2:
        return [*_columns(y, "y")]
    return [("y" if own_name in (None, "") else None, y)]


def _lists_names(source: Source, y: Any) -> bool:
    """Whether ``y`` lists columns. A list with a word for each row may do so too, or be classes."""
    if not isinstance(y, list | tuple) or not 0 < len(y) <= len(source.kinds):
        return False
    known = [source.is_label(name) and str(name) in source.positions for name in y]
    if len(y) != source.n_rows:
        return all(known) or (any(known) and all(isinstance(name, str) for name in y))
    return all(known) and all(isinstance(name, str) for name in y) and len(set(y)) == len(y)


def _sized(value: Any, role: str) -> Any:
    if not hasattr(value, "__len__") and hasattr(value, "__array__"):
        value = np.asarray(value)
    if not hasattr(value, "__len__") or isinstance(value, dict | set):
        raise InputError(f"{role} must be a column name or one value for each row, not {value!r}")
    return value


def _columns(table: Any, stem: str) -> list[tuple[str, Any]]:
    """The names and values of a table's columns."""
    if hasattr(table, "iloc"):
        return [(str(name), values) for name, values in table.items()]
    if names := getattr(table, "column_names", None) or getattr(table, "columns", None):
        return [(name, table[name]) for name in names]
    array = table.toarray() if hasattr(table, "toarray") else np.asanyarray(table)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    if not array.shape[1]:
        raise InputError(f"{stem} has no columns")
    alone = array.shape[1] == 1
    return [(stem if alone else f"{stem}{j}", values) for j, values in enumerate(array.T)]


def response_of(role: Role, source: Source) -> Response:
    """A part of the outcome on all rows: numbers, or each row's index among the labels."""
    name, column = role.name, role.values
    if isinstance(column, np.ndarray):
        return Response(name, without_infinities(column))
    kind = kind_of(column.dtype)
    if kind == Kind.OTHER:
        raise InputError(f"Unknown label type: the {role.role} holds {column.dtype} values")
    if kind == Kind.ORDINAL:
        return Response(name, numbers_of(column), np.array(column.dtype.categories, object), True)
    if kind == Kind.CATEGORY:
        codes, levels = codes_of(column)
        labels, place = np.unique(np.array(levels, object), return_inverse=True)
        place = np.append(np.where(labels[place] == "", np.nan, place), np.nan)
        return Response(name, place[np.nan_to_num(codes, nan=-1).astype(int)], labels)
    whole = not column.has_nulls() and (kind == Kind.BOOLEAN or column.dtype.is_integer())
    values = column.to_numpy() if whole else without_infinities(numbers_of(column))
    if kind != Kind.BOOLEAN:
        return Response(name, values)
    return Response(
        name, values, typed=None if role.position is None else source.spellings.get(name)
    )


def ordered_values(role: Role) -> np.ndarray:
    """The values of a role that needs an order, with NaN for missing."""
    column = role.values
    if isinstance(column, np.ndarray):
        return as_floats(column)
    if kind_of(column.dtype) < (Kind.CATEGORY if role.role == "time" else Kind.ORDINAL):
        return numbers_of(column)
    # Only ISO dates sort rightly as text.
    if role.role == "time" and column.cast(str).str.contains(r"^\d{4}-(\d\d|Q\d|W\d\d)").all():
        return numbers_of(column.cast(str).rank("dense"))
    what = "dates or numbers" if role.role == "time" else "numbers"
    raise InputError(f"{role.role} must hold {what}, not text such as {column.drop_nulls()[0]!r}")


def complete_values(role: Role, pick: Any) -> np.ndarray:
    """Groups or time as numbers, on the rows that are used, each of which must have one."""
    coded = role.role == "groups" and not isinstance(role.values, np.ndarray)
    values = (codes_of(role.values)[0] if coded else ordered_values(role))[pick]
    if np.isnan(values).any():
        row = np.arange(len(role.values))[pick][np.isnan(values)][0]
        raise InputError(f"{role.role} is missing in row {row + 1}; fill it in or remove the row")
    return values


def checked_weights(role: Role, usable: np.ndarray) -> np.ndarray:
    """Weights or repeats on all rows. Those of the usable rows must be valid."""
    weights, counts = ordered_values(role), role.role == "repeats"
    valid = np.isfinite(weights) & (weights >= 0)
    if counts:
        valid &= np.floor(weights) == weights
    if len(bad := np.flatnonzero(usable & ~valid)):
        rule = (
            "each must be a whole number from 0" if counts else "every weight must be zero or more"
        )
        raise InputError(f"{SPOKEN[role.role]} is {weights[bad[0]]} in row {bad[0] + 1}; {rule}")
    return weights
