"""Column kinds, and how a column of each kind becomes numbers."""

from __future__ import annotations

import math
import sys
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from featsift.errors import InputError

if TYPE_CHECKING:
    import polars as pl

EXACT_INTEGERS = 2**53
ISO_DATE = r"^\d{4}-\d\d-\d\d"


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


def kind_of(dtype: pl.DataType) -> Kind:
    import polars as pl

    if dtype.is_numeric() or dtype in (pl.Duration, pl.Null):
        return Kind.NUMBER
    if dtype.is_temporal():
        return Kind.DATE
    if dtype == pl.Boolean:
        return Kind.BOOLEAN
    if dtype == pl.Enum:
        return Kind.ORDINAL
    return Kind.CATEGORY if dtype in (pl.String, pl.Categorical) else Kind.OTHER


def infinite_stand_ins(values: np.ndarray) -> tuple[float, float]:
    """What a column's infinities become: one mean gap below and above its finite values."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return -1.0, 1.0
    low, high = float(finite.min()), float(finite.max())
    gaps = len(np.unique(finite)) - 1
    gap = high / gaps - low / gaps if gaps else abs(high) or 1.0
    below = min(low - gap, math.nextafter(low, -math.inf))
    above = max(high + gap, math.nextafter(high, math.inf))
    return max(below, -sys.float_info.max), min(above, sys.float_info.max)


def without_infinities(values: np.ndarray) -> np.ndarray:
    """One column, with stand-ins for its infinities."""
    if values.dtype.kind != "f" or not np.isinf(values).any():
        return values
    return np.clip(values.astype(float), *infinite_stand_ins(values))


def as_floats(values: np.ndarray) -> np.ndarray:
    """Numbers as float64. Integers too large for it are measured from their row's least."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        low, high = values.min(axis=-1, keepdims=True), values.max(axis=-1, keepdims=True)
        huge = (high > EXACT_INTEGERS) | (low.astype(float) < -EXACT_INTEGERS)
        if huge.any():
            return np.where(huge, (values - low).view(np.uint64).astype(float), values)
    return np.asarray(values, np.float64)


def numbers_of(series: pl.Series) -> np.ndarray:
    """An ordered column as float64, with NaN for missing. Dates and times count seconds."""
    import polars as pl

    dtype = series.dtype
    if dtype.is_temporal():
        unit = "day" if dtype == pl.Date else getattr(dtype, "time_unit", "ns")
        seconds = {"day": 86400.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}[unit]
        return series.to_physical().cast(pl.Float64).to_numpy() * seconds
    if dtype == pl.Enum:
        return series.to_physical().cast(pl.Float64).to_numpy()
    if dtype in (pl.Int64, pl.UInt64) and series.null_count() < len(series):
        values = as_floats(series.fill_null(strategy="min").to_numpy())
        if series.has_nulls():
            values[series.is_null().to_numpy()] = np.nan
        return values
    return (series if dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()


def codes_of(series: pl.Series) -> tuple[np.ndarray, list[str]]:
    """A column as level numbers, commonest first so that labels never matter, and the labels."""
    import polars as pl

    series = series.fill_nan(None) if series.dtype.is_float() else series
    counted = series.drop_nulls().to_frame("level").group_by("level", maintain_order=True).len()
    levels = counted.sort("len", descending=True, maintain_order=True)["level"]
    if not len(levels):
        return np.full(len(series), np.nan), []
    codes = series.replace_strict(levels, np.arange(len(levels), dtype=float), default=None)
    return codes.to_numpy(), levels.cast(pl.String).to_list()


def parse_text(series: pl.Series) -> pl.Series | None:
    """A text column's values if they are plainly measurements or ISO dates, and otherwise None."""
    import polars as pl

    def parse(text: pl.Series) -> tuple[pl.Series, pl.Series]:
        text = text.str.strip_chars().replace("", None)
        return text, text.cast(pl.Float64, strict=False)

    if series.drop_nulls().head(1).str.contains(ISO_DATE).any():
        with suppress(pl.exceptions.PolarsError):
            return series.str.to_datetime()
    text, numbers = parse(series.drop_nulls().head(200))
    if numbers.count() <= 0.5 * text.count():
        return None
    text, numbers = parse(series)
    is_code = text.str.contains(r"^0\d|^\d{16,}$").any()
    if is_code or numbers.count() < 0.9 * text.count() or numbers.n_unique() <= 20:
        return None
    stray = (numbers.is_null() & text.is_not_null()).arg_true()
    if len(stray):
        raise InputError(
            f"column {series.name!r}, row {stray[0] + 1}: {text[stray[0]]!r} is not a number, "
            "though most of the column is; make it a missing value, or name the column in "
            "categorical (--categorical)"
        )
    return numbers
