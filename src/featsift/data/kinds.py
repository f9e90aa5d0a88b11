"""Column kinds, and how values of any size become floats."""

import math
import sys
from enum import IntEnum

import narwhals.stable.v2 as nw
import numpy as np

EXACT_INTEGERS = 2**53


class Kind(IntEnum):
    """What a column holds. Every kind before CATEGORY has an order.

    An ordinal column is a category whose levels have an order, and its values are their ranks.
    """

    NUMBER = 0
    BOOLEAN = 1
    DATE = 2
    ORDINAL = 3
    CATEGORY = 4
    OTHER = 5

    @property
    def label(self) -> str:
        return self.name.lower()


def kind_of(dtype: nw.dtypes.DType) -> Kind:
    """The kind of a table's type. The unknown one is that of a column of nulls."""
    if dtype.is_numeric() or dtype in (nw.Duration, nw.Unknown):
        return Kind.NUMBER
    if dtype.is_temporal():
        return Kind.DATE
    if dtype == nw.Boolean:
        return Kind.BOOLEAN
    if dtype == nw.Enum:
        return Kind.ORDINAL
    return Kind.CATEGORY if dtype in (nw.String, nw.Categorical) else Kind.OTHER


def as_floats(values: np.ndarray, origins: np.ndarray | None = None) -> np.ndarray:
    """One column, or columns x rows, as float64. Dates and durations count seconds.

    For only some of the rows, give the ``origins`` of the whole columns.
    """
    if values.dtype.kind in "Mm":
        spans = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
        return spans / np.timedelta64(1, "s")
    floats = np.asarray(values, np.float64)
    origins = origins_of(values) if origins is None else origins
    for j in origins.nonzero()[0]:
        np.atleast_2d(floats)[j] = (np.atleast_2d(values)[j] - origins[j]).view(np.uint64)
    return floats


def origins_of(values: np.ndarray) -> np.ndarray:
    """What each column is measured from: 0, or the least of integers that float64 would merge."""
    columns = values if values.ndim == 2 else values[np.newaxis]
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return np.zeros(len(columns), int)
    origins = np.zeros(len(columns), values.dtype)
    if max(values.max(), -int(values.min())) >= EXACT_INTEGERS:
        for j, ordered in enumerate(map(np.sort, columns)):
            merged = (np.diff(ordered) != 0) & (np.diff(ordered.astype(float)) == 0)
            origins[j] = ordered[0] if merged.any() else 0
    return origins


def infinite_stand_ins(values: np.ndarray) -> tuple[float, float]:
    """What a column's infinities become: one mean gap below and above its finite values."""
    finite = np.unique(values[np.isfinite(values)])
    if not len(finite):
        return -1.0, 1.0
    low, high, gaps = float(finite[0]), float(finite[-1]), len(finite) - 1
    gap = high / gaps - low / gaps if gaps else abs(high) or 1.0
    below = min(low - gap, math.nextafter(low, -math.inf))
    above = max(high + gap, math.nextafter(high, math.inf))
    return max(below, -sys.float_info.max), min(above, sys.float_info.max)


def without_infinities(values: np.ndarray) -> np.ndarray:
    """One column, with stand-ins for its infinities."""
    if values.dtype.kind != "f" or not np.isinf(values).any():
        return values
    return np.clip(values.astype(float), *infinite_stand_ins(values))
