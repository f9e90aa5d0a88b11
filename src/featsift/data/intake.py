"""From the arguments of a public call to a checked Dataset."""

from __future__ import annotations

import numbers
import os
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.data.inputs import as_series, is_instance, open_source
from featsift.data.kinds import Kind, as_floats, codes_of, kind_of, numbers_of
from featsift.data.memory import parse_limit
from featsift.data.sources import FrameSource, Source
from featsift.errors import InputError, unknown
from featsift.kernels.compile import on_first_compilation
from featsift.progress import remark
from featsift.tasks import Response, make_task

if TYPE_CHECKING:
    from featsift.files import ReadOptions


def _announce_compilation() -> bool:
    if showing := parallel.showing_progress():
        remark("Compiling featsift's kernels for this machine; later runs start at once.")
    return showing


on_first_compilation.append(_announce_compilation)


def make_dataset(
    X: Any,
    y: Any = None,
    *,
    task: str | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    categorical: Any = None,
    random_state: Any = 0,
    memory_limit: int | str | None = None,
    reading: ReadOptions | None = None,
    unread: Any = None,
) -> Dataset:
    """Check the input and build its Dataset.

    Columns named as the target or in a role are not features. Rows without a target or with no
    weight are left out, and ``notes`` says so. Columns in ``unread`` are about to be dropped, so
    they are taken as text if they cannot be read otherwise.
    """
    limit = parse_limit(memory_limit)
    declared = name_list(categorical)
    source, notes = _open(X, reading, limit, declared, name_list(unread))
    everything = Dataset(source, np.arange(len(source.kinds)))
    source.kinds[everything.find(declared, "categorical")] = Kind.CATEGORY
    given = {"target": y, "groups": groups, "time": time, "sample_weight": sample_weight}
    roles = {role: value for role, value in given.items() if isinstance(value, str)}
    for role, name in roles.items():
        if name not in source.positions:
            raise unknown(f"{role} column", name, source.names)
    if "target" in roles and roles["target"] in (roles.get("groups"), roles.get("time")):
        raise InputError(f"{y!r} is the target, so it cannot also be groups or time")
    columns = np.delete(everything.columns, [source.positions[name] for name in roles.values()])
    if not source.n_rows or not len(columns):
        raise InputError(
            f"the table has {source.n_rows} sample(s) and {len(columns)} feature(s) "
            f"(shape=({source.n_rows}, {len(columns)})) while a minimum of 1 is required."
        )
    if isinstance(source, FrameSource):
        left_alone = [
            *declared,
            *name_list(unread),
            *([roles["groups"]] if "groups" in roles else []),
        ]
        source.parse_text(np.setdiff1d(everything.columns, everything.find(left_alone, "drop")))

    values = {
        role: _column(source, value, role) for role, value in given.items() if value is not None
    }
    usable = np.ones(source.n_rows, bool)
    if y is not None:
        response, labels = _target_values(values["target"])
        usable &= np.isfinite(response)
        if not usable.all():
            notes.append(f"left out {(~usable).sum():,} rows that have no target")
    weights = None if sample_weight is None else _weights(values["sample_weight"], usable)
    if weights is not None:
        usable &= weights > 0
    if not usable.any():
        raise InputError(
            "no row has both a target (y is all NaN or infinity) and a weight above zero"
        )
    rows = None if usable.all() else np.flatnonzero(usable)
    pick = slice(None) if rows is None else rows
    target = None
    if y is not None:
        if usable.sum() == 1:
            raise InputError("the table has 1 sample (n_samples=1), so it has one class only")
        name = roles.get("target") or str(getattr(y, "name", None) or "y")
        target = make_task([Response(name, response[pick], labels)], task)
    return Dataset(
        source,
        columns,
        rows,
        target,
        weights=None if weights is None else _as_counts(weights[pick]),
        groups=None if groups is None else _complete(values["groups"], pick, "groups"),
        time=None if time is None else _complete(values["time"], pick, "time"),
        seed=_seed(random_state),
        memory_limit=limit,
        notes=tuple(notes),
        roles=tuple((role, name) for role, name in roles.items() if name != roles.get("target")),
    )


def _open(
    X: Any, reading: ReadOptions | None, limit: int, labels: list[Any], unread: list[Any]
) -> tuple[Source, list[str]]:
    if not isinstance(X, str | os.PathLike):
        return open_source(X, None, limit)
    from featsift.files import ReadOptions

    def with_text(names: list[Any]) -> tuple[Source, list[str]]:
        text = tuple(name for name in names if isinstance(name, str))
        return open_source(X, replace(reading or ReadOptions(), categorical=text), limit)

    if unread and os.path.isfile(X):
        with suppress(InputError):
            return with_text(labels)
    return with_text(labels + unread * (not os.path.isdir(X)))


def name_list(names: Any) -> list[Any]:
    """None, one name or several, as a list."""
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def _column(source: Source, value: Any, role: str) -> Any:
    """A role's values: a numeric array if that is what they are, and otherwise a polars Series."""
    if isinstance(value, str):
        return source.series(source.positions[value])
    if is_instance(value, "dask.dataframe", "Series"):
        value = value.compute()
    if not hasattr(value, "__len__") and hasattr(value, "__array__"):
        value = np.asarray(value)
    if not hasattr(value, "__len__"):
        raise InputError(f"{role} must be a column name or one value for each row, not {value!r}")
    shape = value.shape if hasattr(value, "shape") else np.shape(value)
    if len(shape) == 2 and shape[1] == 1:
        value = np.asarray(value)[:, 0]
    elif len(shape) != 1:
        raise InputError(f"{role} must be one column, but its shape is {shape}")
    if len(value) != source.n_rows:
        raise InputError(
            f"{role} has {len(value):,} values, but the table has {source.n_rows:,} rows"
        )
    if role == "target" and hasattr(value, "cat") and hasattr(value, "iloc"):
        value = np.asarray(value)  # pandas' categories keep their own type as labels
    if isinstance(getattr(value, "dtype", None), np.dtype) and value.dtype.kind in "fiub":
        return np.asarray(value)
    return as_series(value, role)


def _target_values(column: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Numbers, or for text the index of each row's label among the sorted labels."""
    if isinstance(column, np.ndarray):
        return column, None
    kind = kind_of(column.dtype)
    if kind == Kind.OTHER:
        raise InputError(f"Unknown label type: the target holds {column.dtype} values")
    if kind != Kind.CATEGORY:
        whole = not column.has_nulls() and (kind == Kind.BOOLEAN or column.dtype.is_integer())
        return column.to_numpy() if whole else numbers_of(column), None
    codes, levels = codes_of(column)
    labels, place = np.unique(np.array(levels, object), return_inverse=True)
    place = np.append(np.where(labels[place] == "", np.nan, place), np.nan)
    return place[np.nan_to_num(codes, nan=-1).astype(int)], labels


def _ordered(column: Any, role: str) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return as_floats(column)
    if kind_of(column.dtype) < Kind.CATEGORY:
        return numbers_of(column)
    # Only ISO dates sort rightly as text.
    if role == "time" and column.cast(str).str.contains(r"^\d{4}-(\d\d|Q\d|W\d\d)").all():
        return numbers_of(column.cast(str).rank("dense"))
    what = "dates or numbers" if role == "time" else "numbers"
    raise InputError(f"{role} must hold {what}, not text such as {column.drop_nulls()[0]!r}")


def _complete(column: Any, pick: Any, role: str) -> np.ndarray:
    coded = role == "groups" and not isinstance(column, np.ndarray)
    values = (codes_of(column)[0] if coded else _ordered(column, role))[pick]
    if np.isnan(values).any():
        row = np.arange(len(column))[pick][np.isnan(values)][0]
        raise InputError(f"{role} is missing in row {row + 1}; fill it in or remove the row")
    return values


def _weights(column: Any, usable: np.ndarray) -> np.ndarray:
    weights = _ordered(column, "sample_weight")
    bad = np.flatnonzero(usable & ~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        raise InputError(
            f"sample_weight (--weights) is {weights[bad[0]]} in row {bad[0] + 1}; "
            "every weight must be zero or more"
        )
    return weights


def _as_counts(weights: np.ndarray) -> np.ndarray:
    """Whole weights count rows. Others are relative, and sum to Kish's effective sample size."""
    if not (weights % 1).any():
        return np.array(weights)
    relative = weights / weights.max()
    return relative * (relative.sum() / np.square(relative).sum())


def _seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.Generator | np.random.RandomState
    ):
        import copy

        stream = np.random.default_rng() if random_state is None else copy.deepcopy(random_state)
        return int.from_bytes(stream.bytes(4)) >> 1
    raise InputError(f"random_state (--seed) must be a whole number from 0, not {random_state!r}")
