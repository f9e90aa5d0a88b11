"""The columns that describe rows: the target, groups, time, weights and their kin."""

from __future__ import annotations

import itertools
import numbers
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from featsift.data.base import Source
from featsift.data.columns import Column, column_of, text_of
from featsift.data.inputs import frame_of
from featsift.data.kinds import Kind, without_infinities
from featsift.data.labels import names_columns
from featsift.data.resampling import renumber
from featsift.data.text import iso_dates
from featsift.errors import InputError
from featsift.tasks import Response

SORTS_AS_TIME = re.compile(r"\d{4}(-\d\d|-?Q\d|-W\d\d)")
AMOUNTS = ("sample_weight", "repeats", "exposure")
UNNAMED = {"target": "y"}
SPOKEN = {"sample_weight": "sample_weight (--weights)", "repeats": "repeats (--repeats)"}


class Role(NamedTuple):
    """A value for each of the table's rows: its keyword, the name that it goes by, and the values.

    ``position`` is that of the table's column, if it was given by name, and ``index`` holds the row
    labels of pandas values.
    """

    role: str
    name: str
    column: Column
    position: int | None = None
    index: Any = None


def read_role(source: Source, value: Any, role: str, name: str | None = None) -> Role:
    """A role that was given as a column's name, or as values."""
    if source.is_label(value):
        # A bare number could as well be meant as every row's value, so it is never a position.
        if not isinstance(value, str | tuple) and (
            role in AMOUNTS or str(value) not in source.positions
        ):
            raise _neither(role, value)
        [j] = source.locate(value, f"{role} column")
        return Role(role, source.names[j], source.column(j), j)
    own_name = getattr(value, "name", None)
    name = name or (UNNAMED.get(role, role) if own_name in (None, "") else str(own_name))
    value = _sized(value, role)
    shape: tuple[int, ...] = getattr(value, "shape", (len(value),))
    if len(shape) == 2 and shape[1] == 1:
        name, value = _columns(value, name)[0]
    elif len(shape) != 1:
        raise InputError(f"{role} must be one column, but its shape is {shape}")
    if len(value) != source.n_rows:
        raise InputError(
            f"{role} has {len(value):,} values, but the table has {source.n_rows:,} rows"
        )
    return Role(role, name, column_of(value), index=value.index if hasattr(value, "iloc") else None)


def require_one_order(indexes: Mapping[str, Any]) -> None:
    """Refuse pandas inputs that have the same row labels in different orders.

    Rows are paired by position, while pandas would pair these by label.
    """
    labelled = [(name, index) for name, index in indexes.items() if index is not None]
    for (name, index), (other, own) in itertools.combinations(labelled, 2):
        if index.nlevels != own.nlevels or index.equals(own):
            continue
        if index.isin(own).all() and own.isin(index).all():
            raise InputError(
                f"{name} and {other} have the same index labels in different orders. To pair their "
                f"rows by label, reindex {other} with the index of {name}; to pair them by "
                f"position, pass {other}.to_numpy()"
            )


def read_outcome(source: Source, y: Any, event: Any) -> tuple[list[Role], Role | None]:
    """The targets, and the event of censored times, which a structured ``y`` may hold."""
    fields: tuple[str, ...] = getattr(getattr(y, "dtype", None), "names", None) or ()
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
    if isinstance(y, str) and y not in source.positions:  # as in --target a,b
        parts = [part.strip() for part in y.split(",")]
        y = parts if names_columns(parts, source.names, -1) else y
    if source.is_label(y):
        return [(None, y)]
    if isinstance(y, list | tuple) and names_columns(y, source.names, source.n_rows):
        return [(None, name) for name in y]
    y = _sized(y, "target")
    return [*_columns(y, "y")] if len(getattr(y, "shape", ())) == 2 else [(None, y)]


def _sized(value: Any, role: str) -> Any:
    if not hasattr(value, "__len__") and hasattr(value, "__array__"):
        value = np.asarray(value)
    is_scalar = not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0
    if is_scalar or isinstance(value, dict | set):
        raise _neither(role, value)
    if isinstance(value, list | tuple) and len(value) and np.ndim(value[0]):
        return np.array(value, object)
    return value


def _neither(role: str, value: Any) -> InputError:
    return InputError(f"{role} must be a column name or one value for each row, not {value!r}")


def _columns(table: Any, stem: str) -> list[tuple[str, Any]]:
    """The names and values of a table's columns."""
    if isinstance(frame := frame_of(table), nw.DataFrame):
        return [(str(name), frame.get_column(name).to_native()) for name in frame.columns]
    array = table.toarray() if hasattr(table, "toarray") else np.asanyarray(table)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    if not array.shape[1]:
        raise InputError(f"{stem} has no columns")
    alone = array.shape[1] == 1
    return [(stem if alone else f"{stem}{j}", values) for j, values in enumerate(array.T)]


def response_of(role: Role, source: Source) -> Response:
    """A part of the outcome on all rows: numbers, or each row's index among the labels."""
    name, column = role.name, role.column
    if column.kind == Kind.OTHER:
        raise InputError(f"Unknown label type: the {role.role} holds neither numbers nor text")
    if column.kind == Kind.ORDINAL:
        return Response(name, column.numbers(), _own_type(column.labels or []), ordered=True)
    if column.labels is not None:
        codes = np.nan_to_num(column.numbers(), nan=-1).astype(int)
        labels = _own_type(column.labels)
        if labels.dtype != object:  # a category of numbers is those numbers
            return response_of(role._replace(column=column_of(labels).spread(codes)), source)
        labels, place = np.unique(labels, return_inverse=True)
        place = np.append(np.where(labels[place] == "", np.nan, place), np.nan)
        return Response(name, place[codes], labels)
    whole = column.missing is None and column.values.dtype.kind in "biuf"
    values = without_infinities(column.values if whole else column.numbers())
    if column.kind != Kind.BOOLEAN:
        return Response(name, values)
    typed = None if role.position is None else source.spellings.get(name)
    return Response(name, values, typed=typed)


def on_rows(response: Response, role: Role, pick: Any) -> Response:
    """The response on the rows that are used. Booleans that have lost their gaps are so again."""
    values = response.values[pick]
    whole = role.column.kind == Kind.BOOLEAN and not np.isnan(values).any()
    return response._replace(values=values.astype(bool) if whole else values)


def _own_type(labels: list[Any]) -> np.ndarray:
    """Labels as numbers if they all are, and otherwise as text."""
    if all(isinstance(label, numbers.Real) for label in labels):
        return np.array(labels)
    return np.array([text_of(label) for label in labels], object)


def ordered_values(role: Role) -> np.ndarray:
    """The values of a role that needs an order, with NaN for missing."""
    column, is_time = role.column, role.role == "time"
    if column.kind < Kind.ORDINAL or (is_time and column.kind == Kind.ORDINAL):
        return column.numbers()
    codes, labels = column.coded()
    if is_time and labels and (times := iso_dates(labels) or _periods(labels)):
        return times.spread(np.nan_to_num(codes, nan=-1).astype(int)).numbers()
    example = f", not text such as {labels[0]!r}" if labels else ""
    raise InputError(f"{role.role} must hold {'dates or ' * is_time}numbers{example}")


def _periods(labels: list[str]) -> Column | None:
    """The ranks of words such as 2026-Q1, which sort as time if they differ only in digits."""
    layouts = {re.sub(r"\d", "0", label) for label in labels}
    if len(layouts) > 1 or not SORTS_AS_TIME.match(labels[0]):
        return None
    return column_of(renumber(np.array(labels)))


def complete_values(role: Role, pick: Any) -> np.ndarray:
    """Groups or time as numbers, on the rows that are used, each of which must have one."""
    column = role.column
    if role.role == "groups" and column.missing is None and column.values.dtype.kind in "iu":
        return column.values[pick]  # as floats, long keys could merge
    values = (column.numbers() if role.role == "groups" else ordered_values(role))[pick]
    if np.isnan(values).any():
        row = np.arange(len(column.values))[pick][np.isnan(values)][0]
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
