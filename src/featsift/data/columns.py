"""One column of any library's making, as NumPy arrays."""

from __future__ import annotations

import datetime
import numbers
import sys
from decimal import Decimal
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from featsift.data.kinds import Kind, as_floats, kind_of

ARRAY_KINDS = {"b": Kind.BOOLEAN, "M": Kind.DATE} | dict.fromkeys("fium", Kind.NUMBER)
PLAIN_INTEGERS = {f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
BEYOND_NUMPY = (nw.Decimal, nw.Int128, nw.UInt128)
UNUSABLE = (list, dict, set, np.ndarray, complex)


class Column(NamedTuple):
    """A column's values in their own type, or with ``labels`` each row's index among those.

    ``missing`` marks the rows whose value means nothing, where the type has no NaN. ``is_text``
    says that the labels are plain strings, which nobody has declared to be a category.
    """

    kind: Kind
    values: np.ndarray
    missing: np.ndarray | None = None
    labels: list[Any] | None = None
    is_text: bool = False

    def numbers(self) -> np.ndarray:
        """The values as float64, with NaN for missing."""
        floats = as_floats(self.values)
        return floats if self.missing is None else np.where(self.missing, np.nan, floats)

    def coded(self) -> tuple[np.ndarray, list[str]]:
        """Level numbers, commonest first so that labels never matter, and the labels as text."""
        present = ~np.isnan(self.numbers())
        codes, labels = self.values[present], self.labels
        if labels is None:
            distinct, codes = np.unique(codes, return_inverse=True)
            first = np.full(len(distinct), len(codes))  # return_index would need a stable sort
            np.minimum.at(first, codes, np.arange(len(codes)))
            labels, codes = list(distinct[np.argsort(first)]), np.argsort(np.argsort(first))[codes]
        sizes = np.bincount(codes, minlength=len(labels))
        order = np.argsort(-sizes, kind="stable")
        numbered = np.full(len(present), np.nan)
        numbered[present] = np.argsort(order)[codes]
        return numbered, [text_of(labels[j]) for j in order[: np.count_nonzero(sizes)].tolist()]

    def spread(self, codes: np.ndarray) -> Column:
        """The column whose rows have these of this one's values, and none where the code is -1."""
        if not len(self.values):
            return self._replace(values=np.zeros(len(codes), int), missing=codes < 0)
        missing = codes < 0 if self.missing is None else (codes < 0) | self.missing[codes]
        return self._replace(values=self.values[codes], missing=missing if missing.any() else None)


def text_of(label: object) -> str:
    return str(label).lower() if isinstance(label, bool | np.bool_) else str(label)


def column_of(values: Any) -> Column:
    """Any one-dimensional collection as a Column. Numbers are not copied if that can be avoided."""
    if np.ma.is_masked(values):
        return column_of(values.compressed()).spread(_places(~np.ma.getmaskarray(values)))
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in ARRAY_KINDS:
        array = np.asarray(values)
        if dtype.kind == "M" and np.datetime_data(dtype)[0] in "YM":
            array = array.astype("M8[D]")
        return Column(ARRAY_KINDS[dtype.kind], array)
    if hasattr(dtype, "fill_value"):  # pandas' sparse type
        return column_of(np.asarray(values))
    if hasattr(values, "isna") and not hasattr(values, "iloc"):  # a pandas Index or array
        values = sys.modules["pandas"].Series(
            values.values if hasattr(values, "levels") else values
        )
    elif hasattr(values, "__arrow_c_array__") and "pyarrow" in sys.modules:
        values = sys.modules["pyarrow"].chunked_array([values])
    if str(dtype).startswith("period["):
        return column_of(values.dt.to_timestamp())
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return from_series(series)
    array = np.asarray(values)
    if array.dtype.kind in ARRAY_KINDS:
        return column_of(array)
    if array.dtype.kind == "S":
        return _from_cells(np.strings.decode(array, "utf-8", "backslashreplace").tolist())
    return _from_cells(np.asarray(values, object).tolist())  # as text, a NaN would be a word


def from_polars(series: Any) -> Column:
    """Plain numbers go past narwhals, whose 30 µs a column would make wide tables 8x as slow."""
    dtype = series.dtype
    if dtype.is_float() or (type(dtype).__name__ in PLAIN_INTEGERS and not series.has_nulls()):
        return Column(Kind.NUMBER, series.to_numpy())
    return column_of(series)


def from_series(series: nw.Series[Any]) -> Column:
    """A dataframe's column. It runs no polars query, so that it works after a fork."""
    dtype = series.dtype
    kind, is_pandas = kind_of(dtype), series.implementation.is_pandas_like()
    if dtype in (nw.Enum, nw.Categorical):
        return _from_categories(series)
    if dtype == nw.String or (is_pandas and dtype in (nw.Object, nw.Unknown)):
        try:
            codes, distinct = _factorize(series)
        except TypeError:  # lists or dictionaries in the cells
            return _unusable(len(series))
        return _from_distinct(distinct).spread(codes)
    if kind == Kind.OTHER:
        return _unusable(len(series))
    if series.null_count() and not dtype.is_float():
        present = ~series.is_null().to_numpy()
        rest = from_series(series[np.flatnonzero(present)]) if present.any() else column_of([])
        return rest.spread(_places(present))._replace(kind=kind)
    array = (series.cast(nw.Float64) if dtype in BEYOND_NUMPY else series).to_numpy()
    return column_of(array)._replace(kind=kind)


def _from_categories(series: nw.Series[Any]) -> Column:
    native = series.to_native()
    if hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):  # narwhals takes it for pandas'
        return column_of(native.array.__arrow_array__())
    codes, labels = _factorize(series)
    if not nw.is_ordered_categorical(series):
        return _labelled(labels).spread(codes)
    levels = series.cat.get_categories().to_list()
    rank = {level: j for j, level in enumerate(levels)}
    ranks = np.array([rank[label] for label in labels], np.int32)
    return Column(Kind.ORDINAL, ranks, labels=levels).spread(codes)


def _factorize(series: nw.Series[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each row's index among the distinct values, -1 for missing, and those in order of appearance.

    narwhals has no such call. Its unique and replace_strict are a query in polars, which hangs
    after a fork, and a merge in pandas.
    """
    native = series.to_native()
    if series.implementation.is_pandas_like():
        codes, distinct = native.factorize()
        return codes, distinct.tolist()
    if series.implementation.is_pyarrow():
        plain = native.cast(getattr(native.type, "value_type", native.type))
        encoded = plain.combine_chunks().dictionary_encode()
        return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()
    import polars as pl

    numbered = (native.cast(pl.Categorical) if native.dtype == pl.String else native).to_physical()
    first = numbered.arg_unique().to_numpy()
    ids = np.nan_to_num(numbered.to_numpy(), nan=-1).astype(np.int64)
    first = first[ids[first] >= 0]
    place = np.full(ids.max(initial=0) + 2, -1, np.int32)
    place[ids[first]] = np.arange(len(first))
    return place[ids], native.gather(first).to_list()


def _from_cells(cells: list[Any]) -> Column:
    seen: dict[Any, int] = {}
    try:
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.int64)
    except TypeError:
        return _unusable(len(cells))
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    present = np.array([not (c is None or c is absent or c != c) for c in seen], bool)
    distinct = [cell for cell, known in zip(seen, present, strict=True) if known]
    return _from_distinct(distinct).spread(_places(present)[codes])


def _from_distinct(cells: list[Any]) -> Column:
    """Python objects, none missing, as the kind that they all are, or else as text."""
    types = set(map(type, cells))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if any(issubclass(each, UNUSABLE) for each in types):
        return _unusable(len(cells))
    if all_are(numbers.Real, Decimal, np.bool_, np.datetime64):
        array = np.array(cells)
        if array.dtype == object:  # decimals, or integers of more than 64 bits
            array = (array - array.min() if types == {int} else array).astype(float)
        return column_of(array)
    if all_are(datetime.date) or all_are(datetime.time):
        return Column(Kind.DATE, np.array([seconds_of(cell) for cell in cells]))
    if all_are(datetime.timedelta):
        return Column(Kind.NUMBER, np.array([cell.total_seconds() for cell in cells]))
    if types == {str}:
        return _labelled(cells)._replace(is_text=True)
    return _from_cells([str(cell) for cell in cells])


def seconds_of(moment: datetime.date | datetime.time) -> float:
    """Seconds since 1970, or since midnight. A time without a zone is taken to be in UTC."""
    if isinstance(moment, datetime.time):
        moment = datetime.datetime.combine(datetime.date(1970, 1, 1), moment)
    elif not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def _labelled(labels: list[Any]) -> Column:
    return Column(Kind.CATEGORY, np.arange(len(labels), dtype=np.int32), labels=labels)


def _unusable(n_rows: int) -> Column:
    return Column(Kind.OTHER, np.broadcast_to(np.nan, n_rows))


def _places(present: np.ndarray) -> np.ndarray:
    """Each row's position among the present ones, and -1 for the others."""
    return np.where(present, np.cumsum(present) - 1, -1)
