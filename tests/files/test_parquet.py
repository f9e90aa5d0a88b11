import datetime

import pandas as pd
import polars as pl
import pytest

from featsift.errors import InputError
from featsift.files import copy_columns, load

TABLE = pd.DataFrame({"a": [1.5, 2.5, 3.5], "k": ["p", "q", "r"]}, index=[7, 2, 4])


def part(path, **columns):
    pl.DataFrame(columns).write_parquet(path, mkdir=True)


@pytest.mark.parametrize(("index", "columns"), [(None, ["a", "k"]), ("k", ["a"])])
def test_pandas_index_is_no_column(loaded, tmp_path, index, columns):
    (TABLE.set_index(index, append=True) if index else TABLE).to_parquet(tmp_path / "t.parquet")
    assert loaded(tmp_path / "t.parquet").columns == loaded(tmp_path).columns == columns


def test_unnamed_index_of_a_feather_file_is_no_column(loaded, tmp_path):
    TABLE.to_feather(tmp_path / "t.feather")
    assert loaded(tmp_path / "t.feather").columns == ["a", "k"]


def test_a_feather_file_is_read_as_a_parquet_file_is(loaded, tmp_path):
    grades = pd.Categorical(["good", "poor", "best"], ["poor", "good", "best"], ordered=True)
    table = TABLE.assign(grade=grades).set_index("k")
    table.to_feather(tmp_path / "t.feather")
    found = loaded(tmp_path / "t.feather")
    assert found.columns == ["a", "grade"]
    assert found["grade"].dtype == pl.Enum(["poor", "good", "best"])


def test_parts_come_in_order_whatever_their_suffix(loaded, tmp_path):
    for number, name in enumerate(["part.2.parquet", "part.10.parquet", "part.11_0"]):
        part(tmp_path / name, n=[number])
    part(tmp_path / "_temporary" / "0.parquet", n=[9])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.txt").write_text("made on Monday")
    assert loaded(tmp_path)["n"].to_list() == [0, 1, 2]


def test_parts_may_differ_in_their_columns_and_types(loaded, tmp_path):
    part(tmp_path / "0", n=[1], note=[None])
    part(tmp_path / "1", note=["x"], n=[2.5], late=[True])
    assert loaded(tmp_path).rows() == [(1.0, None, None), (2.5, "x", True)]


def test_only_folders_inside_the_table_are_partitions(loaded, tmp_path):
    table = tmp_path / "n=9" / "run=3"
    part(table / "day=2026-03-04" / "_city=S%C3%A3o" / "0.parquet", n=[1])
    part(table / "day=2026-03-05" / "_city=__HIVE_DEFAULT_PARTITION__" / "0.parquet", n=[2])
    assert loaded(table).to_dict(as_series=False) == {
        "n": [1, 2],
        "day": [datetime.date(2026, 3, 4), datetime.date(2026, 3, 5)],
        "_city": ["São", None],
    }
    copy_columns(table, tmp_path / "out.csv", ["_city", "n"])
    assert (tmp_path / "out.csv").read_text() == "_city,n\nSão,1\n,2\n"


@pytest.mark.parametrize(
    ("name", "log"), [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json")]
)
@pytest.mark.parametrize("named", ["", "t", "t/data"])
def test_table_with_a_log_is_refused_by_name(loaded, tmp_path, name, log, named):
    part(tmp_path / "t" / "data" / "0.parquet", n=[1])
    part(tmp_path / "t" / log, n=[1])
    with pytest.raises(InputError, match=name):
        loaded(tmp_path / named)


def test_large_file_is_read_where_it_is(tmp_path, temporary):
    TABLE.to_parquet(tmp_path / "t.parquet")
    table = load(tmp_path / "t.parquet", memory_limit=1)
    assert table.frame.collect().shape == (3, 2)
    assert not list(temporary.iterdir())


def test_ordered_category_keeps_its_order(loaded, tmp_path):
    levels = ["poor", "fair", "good", "best"]
    grades = pd.Categorical(["good", "poor", "best"], levels, ordered=True)
    TABLE.assign(grade=grades).to_parquet(tmp_path / "t.parquet")
    grade = loaded(tmp_path / "t.parquet")["grade"]
    assert (grade.dtype, grade.to_list()) == (pl.Enum(levels), ["good", "poor", "best"])
