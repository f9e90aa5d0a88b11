"""The record of a run: what reproduces it."""

import dataclasses
import functools
import inspect
import os
import platform
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from featsift._version import __version__
from featsift.data.dataset import Dataset
from featsift.records import Run

# These change how a run goes, or are recorded elsewhere, but not what it finds.
UNRECORDED = ("X", "y", "random_state", "n_jobs", "progress", "reading")


def given_options(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call that were not left at their defaults, as plain values."""
    parameters = inspect.signature(function).parameters
    given = {name: arguments[name] for name in parameters if name not in UNRECORDED}
    given |= given.pop("options", {})
    plain = {name: _plain(name, value) for name, value in given.items()}
    return {
        name: value
        for name, value in plain.items()
        if name not in parameters or value != parameters[name].default
    }


def describe_run(data: Dataset, X: Any, options: dict[str, Any], reading: Any) -> Run:
    target = data.target
    is_file = isinstance(X, str | os.PathLike) and os.fspath(X) != "-"
    if is_file and target.name not in data.source.positions:
        options = options | {"y": {"object": "values"}}
    read_with = {} if reading is None else dataclasses.asdict(reading)
    return Run(
        target.name,
        target.kind,
        data.n_rows,
        data.n_columns + len(data.roles),
        data.seed,
        classes=[]
        if target.classes is None
        else [_label(label) for label in target.classes.tolist()],
        source=os.fspath(X) if is_file else None,
        notes=list(data.notes),
        options=options,
        reading={
            name: _plain(name, value)
            for name, value in read_with.items()
            if value not in (None, ())
        },
        versions=dict(_versions()),
    )


def _label(label: object) -> str:
    return f"{label:g}" if isinstance(label, float) and label.is_integer() else str(label)


def _plain(name: str, value: Any) -> Any:
    """JSON's own values stay. Anything else is described, and never by its contents."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if name == "weights" and isinstance(value, Mapping):
        return {key: float(weight) for key, weight in value.items()}
    if name in ("keep", "drop", "categorical", "methods", "missing", "weights"):
        return [_plain("", item) for item in (sorted(value) if isinstance(value, set) else value)]
    return {
        "object": " ".join(repr(value).split())
        if hasattr(value, "get_params")
        else type(value).__name__
    }


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {
        name: version(name) for name in ("numpy", "numba", "lightgbm", "scikit-learn", "polars")
    }
    return {"featsift": __version__, "python": platform.python_version(), **libraries}
