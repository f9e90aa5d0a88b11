import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.data.kinds import Kind
from featsift.files import ReadOptions

FRAME = pd.DataFrame(
    {
        "number": pd.array([1, None, 3, 4], "Int64"),
        "flag": pd.array([True, False, None, True], "boolean"),
        "day": pd.to_datetime(["1970-01-02", None, "1970-01-01", "1970-01-03"]),
        "level": ["b", "a", None, "a"],
        "code": pd.Categorical([7, 7, 5, None]),
    }
)
VALUES = [
    [1, 1, 86400, 1, 0],
    [np.nan, 0, np.nan, 0, 0],
    [3, np.nan, 0, np.nan, 1],
    [4, 1, 172800, 0, np.nan],
]


@pytest.mark.parametrize(
    "convert",
    [lambda frame: frame, pl.from_pandas, pa.table, lambda frame: pl.from_pandas(frame).lazy()],
)
def test_every_kind_of_table_gives_the_same_columns(convert):
    data = make_dataset(convert(FRAME), categorical="code")
    assert [Kind(kind).label for kind in data.kinds] == [
        "number",
        "boolean",
        "date",
        "category",
        "category",
    ]
    assert_array_equal(data.matrix(), VALUES)


def test_lists_of_mixed_cells_keep_their_kinds():
    day = datetime.date(1970, 1, 2)
    assert_array_equal(
        make_dataset([[1, "a", day], [2.5, None, None]]).matrix(),
        [[1, 0, 86400], [2.5, np.nan, np.nan]],
    )


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([0.5, 1.5] * 15, "classification"),
        (list("abc") * 10, "classification"),
        ([3, 4, 5] * 10, "classification"),
        ([0.5, 1, 1.5] * 10, "regression"),
        (range(30), "regression"),
    ],
)
def test_the_task_is_inferred(y, task):
    assert make_dataset(np.eye(30), list(y)).target.kind == task


def test_the_target_is_paired_by_position_and_rows_without_one_are_left_out():
    data = make_dataset(
        pd.DataFrame({"x": [1, 2, 3]}), pd.Series(["u", None, "v"], index=[7, 8, 9])
    )
    assert data.matrix().ravel().tolist() == [1, 3] and data.target.labels.tolist() == ["u", "v"]
    assert "1 rows" in data.notes[0]


def test_numbers_kept_as_text_are_numbers_and_a_stray_word_is_named():
    cells = [f"{n / 4}" for n in range(40)]
    assert_array_equal(
        make_dataset(pd.DataFrame({"x": [*cells, " "]})).matrix().ravel(),
        [*np.arange(40) / 4, np.nan],
    )
    with pytest.raises(fs.InputError, match="'x', row 41: 'forty'"):
        make_dataset(pd.DataFrame({"x": [*cells, "forty"]}))


def test_a_dropped_column_cannot_stop_a_file_from_being_read(tmp_path):
    rows = "".join(f"{n % 7},{'forty' if n == 30 else n * 1.5},{n % 3}\n" for n in range(60))
    (tmp_path / "table.csv").write_text("x,age,y\n" + rows)
    with pytest.raises(fs.InputError, match="forty"):
        fs.rank(tmp_path / "table.csv", "y", ["chi2"])
    assert fs.rank(tmp_path / "table.csv", "y", ["chi2"], drop="age").names == ["x", "age"]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), [0, 1], "'a' appear more than once"),
        (np.arange(3), [0, 1, 0], "1 dimension"),
        (np.eye(3), [0, 1], "2 values, but the table has 3 rows"),
        (np.eye(3), np.zeros((3, 2, 2)), "one column"),
        (np.eye(3), list("abc"), "3 classes in 3 rows"),
    ],
)
def test_bad_input_names_its_cause(X, y, message):
    with pytest.raises(fs.InputError, match=message):
        make_dataset(X, y)


def test_iso_dates_kept_as_text_are_dates():
    assert make_dataset(pd.DataFrame({"day": ["1970-01-02", "1970-01-03"]})).matrix().tolist() == [
        [86400],
        [172800],
    ]


def test_columns_that_the_reading_options_call_labels_are_labels(tmp_path):
    (path := tmp_path / "table.csv").write_text("code,x\n1,0.5\n2,1.5\n")
    data = make_dataset(path, reading=ReadOptions(categorical=("code",)))
    assert data.category.tolist() == [True, False]
