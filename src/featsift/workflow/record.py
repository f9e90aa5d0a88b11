"""The record of a run: what reproduces it."""

import dataclasses
import datetime
import functools
import inspect
import os
import platform
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from featsift._version import __version__
from featsift.data.dataset import Dataset
from featsift.records import Run

# These change how a run goes, or are recorded elsewhere, but not what it finds.
UNRECORDED = ("X", "y", "random_state", "n_jobs", "progress", "reading")
LISTS = ("keep", "drop", "categorical", "adjust", "feature_groups", "methods", "missing", "weights")
MAPPINGS = ("weights", "families", "costs", "lists")


def _given_options(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call that were not left at their defaults, as plain values."""
    parameters = inspect.signature(function).parameters
    given = {name: arguments.get(name) for name in parameters if name not in UNRECORDED}
    given |= given.pop("options", None) or {}
    plain = {name: _plain(name, value) for name, value in given.items()}
    return {
        name: value
        for name, value in plain.items()
        if name not in parameters or value != parameters[name].default
    }


def describe_run(data: Dataset, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Run:
    """The record of a public call with these arguments, of which any that is absent was None."""
    target, options = data.target, _given_options(function, arguments)
    X, reading = arguments.get("X"), arguments.get("reading")
    source = os.fspath(X) if isinstance(X, str | os.PathLike) and os.fspath(X) != "-" else None
    if source and not data.targets:
        options |= {"y": {"object": "values"}}
    for key in options.keys() & {"keep", "adjust"}:  # sentences speak of names, not of positions
        if not isinstance(options[key], str):
            options[key] = data.named(arguments[key], key)
    read_with = {} if reading is None else dataclasses.asdict(reading)
    return Run(
        target.name,
        target.kind,
        data.n_rows,
        data.n_columns + len({name for _, name in data.roles}),
        data.seed,
        classes=target.class_names,
        source=source,
        notes=list(data.notes),
        options=options,
        reading={
            name: _plain(name, value)
            for name, value in read_with.items()
            if value not in (None, ())
        },
        versions=dict(_versions()),
        positive=target.positive,
        targets=list(target.names),
        assumed=list(target.assumed),
    )


def _plain(name: str, value: Any) -> Any:
    """JSON's own values stay. Anything else is described, and never by its contents."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in MAPPINGS and hasattr(value, "items"):
        return {str(key): _plain("keep", item) for key, item in value.items()}
    if name in LISTS and isinstance(value, Iterable):
        items = sorted(value, key=str) if isinstance(value, set) else value
        return [_plain("keep", i) if name == "feature_groups" else _label_of(i) for i in items]
    if name in LISTS or name == "positive":
        return str(value)
    described = repr(value) if hasattr(value, "get_params") else type(value).__name__
    return {"object": " ".join(re.sub(r" at 0x\w+", "", described).split())}


def _label_of(label: Any) -> Any:
    return str(label) if isinstance(label, tuple | datetime.date) else _plain("", label)


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {}
    for name in ("numpy", "numba", "lightgbm", "scikit-learn", "polars"):
        with suppress(PackageNotFoundError):
            libraries[name] = version(name)
    return {"featsift": __version__, "python": platform.python_version(), **libraries}
