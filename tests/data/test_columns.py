import datetime
import decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import featsift as fs
from featsift.data.intake import make_dataset

NAN = np.nan
DAY = datetime.date(1970, 1, 2)
GRADES = ["poor", "fair", "good"]
ARROW = {
    "whole": (pa.array([3, None, 5]), "number", [3, NAN, 5]),
    "money": (pa.array([decimal.Decimal("1.5"), None, 2]), "number", [1.5, NAN, 2]),
    "flag": (pa.array([True, None, False]), "boolean", [1, NAN, 0]),
    "day": (pa.array([DAY, None, DAY]), "date", [86400, NAN, 86400]),
    "zoned": (pa.array([0, None, 60], pa.timestamp("s", "Asia/Tokyo")), "date", [0, NAN, 60]),
    "clock": (pa.array([datetime.time(0, 1), None, datetime.time(1)]), "date", [60, NAN, 3600]),
    "span": (pa.array([1500, None, 0], pa.duration("ms")), "number", [1.5, NAN, 0]),
    "word": (pa.array(["b", None, "a"]), "category", [0, NAN, 1]),
    "level": (pa.array(["b", None, "a"]).dictionary_encode(), "category", [0, NAN, 1]),
    "nothing": (pa.nulls(3), "number", [NAN] * 3),
    "gaps": (pa.nulls(3, pa.int64()), "number", [NAN] * 3),
    "lists": (pa.array([[1], None, [2]]), "other", [NAN] * 3),
}
LIBRARIES = {
    "arrow": lambda table: table,
    "polars": pl.DataFrame,
    "lazy": lambda table: pl.DataFrame(table).lazy(),
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("name", ARROW)
def test_a_type_reads_alike_in_every_library(library, name):
    cells, kind, values = ARROW[name]
    data = make_dataset(LIBRARIES[library](pa.table({name: cells, "x": [1, 2, 3]})))
    assert_array_equal(data.matrix()[:, 0], values)
    assert fs.data.kinds.Kind(data.kinds[0]).label == kind


def ordered(library, ranks):
    if library == "polars":
        return pl.DataFrame({"grade": pl.Series(np.take(GRADES, ranks), dtype=pl.Enum(GRADES))})
    frame = pd.DataFrame({"grade": pd.Categorical.from_codes(ranks, GRADES, ordered=True)})
    return {"pandas": frame, "arrow": pa.table(frame), "dask": dd.from_pandas(frame, 2)}[library]


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow", "dask"])
def test_an_ordered_category_keeps_its_order_as_a_column_and_as_the_target(library):
    rng = np.random.default_rng(0)
    ranks = rng.integers(0, 3, 60)
    x, table = ranks + rng.normal(size=60), ordered(library, ranks)
    expected = stats.spearmanr(ranks, x).statistic
    assert make_dataset(table).levels(0) == GRADES
    assert_allclose(fs.score(table, x, "spearman").values, expected)
    assert_allclose(fs.score(x[:, None], table["grade"], "spearman").values, expected)


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_infinities_are_the_largest_and_smallest_values_in_every_view(convert):
    column = [1, np.inf, 3, -np.inf, 0, NAN, 2]
    data = make_dataset(convert(np.c_[column, np.arange(7)]))
    assert_array_equal(data.matrix()[:, 0], [1, 4, 3, -1, 0, NAN, 2])
    assert_array_equal(data.take(np.array([0, 1, 3])).matrix()[:, 0], [1, 4, -1])


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_rank_scores_of_infinite_columns_and_targets_equal_scipys(method):
    rng = np.random.default_rng(0)
    x = rng.normal(size=100)
    y = x + rng.normal(size=100)
    x, y = np.where(abs(x) > 1, x * np.inf, x), np.where(y > 1.5, np.inf, y)
    peer = stats.spearmanr if method == "spearman" else stats.kendalltau
    assert_allclose(fs.score(x[:, None], y, method).values, peer(x, y).statistic)


def test_huge_integers_are_shifted_only_where_floats_would_merge_them():
    close, far = 2**60 + np.array([0, 1, 2]), 2**60 + np.array([0, 1, 2]) * 2**20
    assert_array_equal(make_dataset(np.c_[close, far]).matrix().T, [[0, 1, 2], far])
    gapped = make_dataset(pl.DataFrame({"id": [2**60 + 1, None, 2**60]}))
    assert_array_equal(gapped.matrix()[:, 0], [1, NAN, 0])


def test_periods_are_dates_and_tuples_are_labels():
    table = pd.DataFrame({"month": pd.period_range("1970-01", periods=2, freq="M")})
    data = make_dataset(table, groups=pd.MultiIndex.from_arrays([[1, 1], [1, 2]]))
    assert data.matrix().ravel().tolist() == [0, 31 * 86400] and data.groups.tolist() == [0, 1]


def test_a_masked_cell_is_missing_wherever_it_is():
    masked = np.ma.masked_equal([[1, 9], [9, 2], [3, 4]], 9)
    assert_array_equal(make_dataset(masked).matrix(), [[1, NAN], [NAN, 2], [3, 4]])
    words = np.ma.masked_equal(["a", "?", "b"], "?")
    assert make_dataset(np.eye(3), words).target.labels.tolist() == ["a", "b"]
    for role in ("groups", "time", "sample_weight"):
        with pytest.raises(fs.InputError, match="row 2"):
            make_dataset(np.eye(3), **{role: masked[:, 0]})


def test_ticks_and_blanks_are_two_values_where_a_method_asks():
    table = pd.DataFrame(
        {"one": [1, NAN, 1], "zero": [0, 0, NAN], "x": ["x", None, None], "two": [1, NAN, 2]}
    )
    data = make_dataset(table)
    for view in (data.with_ticks(), data.in_memory().with_ticks(), data.with_ticks().in_memory()):
        assert_array_equal(view.matrix().T, [[1, 0, 1], [0, 0, 1], [0, 1, 1], [1, NAN, 2]])
        assert view.levels(2) == ["x", "(blank)"]
    assert np.isnan(data.matrix()).sum() == 5


def test_bytes_are_utf8_text():
    assert make_dataset(np.array([["é".encode()], [b"a"]])).levels(0) == ["é", "a"]


def test_integers_of_128_bits_are_numbers():
    table = pl.DataFrame({"a": pl.Series([1, 2**100], dtype=pl.UInt128)})
    assert make_dataset(table).matrix().ravel().tolist() == [1, 2.0**100]
