"""Result records to plain JSON values and back."""

import dataclasses
import functools
import json
import math
import types
import typing
from typing import Any

import numpy as np


def to_plain(value: Any) -> Any:
    """Dictionaries, lists, text and numbers. NaN becomes null, and infinity "inf"."""
    if value is None or isinstance(value, str):
        return value
    if fields := getattr(value, "__dataclass_fields__", None):
        return {name: to_plain(getattr(value, name)) for name in fields}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def to_json(value: Any) -> str:
    return json.dumps(to_plain(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def from_plain(shape: Any, value: Any) -> Any:
    """Rebuild a value of the annotated type ``shape``. Raises TypeError where it does not fit."""
    origin, inner = typing.get_origin(shape), typing.get_args(shape)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else from_plain(inner[0], value)
    if shape is float:
        return math.nan if value is None else float(value)
    if shape is Any:
        return value
    is_record = dataclasses.is_dataclass(shape)
    if not isinstance(value, dict if is_record else origin or shape):
        raise TypeError(f"expected {getattr(shape, '__name__', shape)}, found {value!r:.40}")
    if is_record:
        fields = _field_types(shape)
        return shape(**{key: from_plain(fields[key], value[key]) for key in fields if key in value})
    if origin is list:
        return [from_plain(inner[0], item) for item in value]
    if origin is dict:
        return {key: from_plain(inner[1], item) for key, item in value.items()}
    return value


_field_types = functools.cache(typing.get_type_hints)
