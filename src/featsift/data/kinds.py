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


def as_floats(values: np.ndarray) -> np.ndarray:
    """One column, or columns x rows, as float64. Dates and durations count seconds.

    Integers that float64 cannot tell apart are measured from their column's least.
    """
    if values.dtype.kind in "Mm":
        spans = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
        return spans / np.timedelta64(1, "s")
    floats = np.asarray(values, np.float64)
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        whole, rounded = np.atleast_2d(values, floats)
        sizes = np.maximum(rounded.max(axis=1), -rounded.min(axis=1))
        for j in np.flatnonzero(sizes >= EXACT_INTEGERS):
            if len(np.unique(rounded[j])) < len(np.unique(whole[j])):
                rounded[j] = (whole[j] - whole[j].min()).view(np.uint64)
    return floats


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
