import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import featsift as fs
from featsift.data.picking import column_names, pick_names, pick_positions

VALUES = np.random.default_rng(0).normal(size=(80, 3))
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])
TABLES = [
    lambda t: t,
    pl.from_pandas,
    lambda t: pl.from_pandas(t).lazy(),
    pa.table,
    lambda t: t.to_records(index=False),
]


@pytest.mark.parametrize("convert", TABLES)
def test_columns_come_in_the_fitted_order_as_the_same_kind_of_table(convert):
    table = convert(FRAME.iloc[:, ::-1])
    picked = pick_names(table, ["c", "a"], ["a", "b", "c"])
    assert type(picked) is type(table) and column_names(picked) == ["a", "c"]


@pytest.mark.parametrize("convert", [lambda t: t, pl.from_pandas, pa.table])
def test_picking_no_column_keeps_the_rows(convert):
    assert pick_positions(convert(FRAME), []).shape == (80, 0)


@pytest.mark.parametrize(
    "labels",
    [
        [2001, 2002, 2003],
        [0, 1, 2],
        pd.MultiIndex.from_product([["t"], [1, 2, 3]]),
        [0.5, 1.5, 2.5],
    ],
)
def test_labels_that_are_not_text_name_columns(labels):
    table = pd.DataFrame(VALUES, columns=labels)
    selector = fs.ScoreSelector("pearson", k=1).fit(table, table.columns[2])
    best = selector.transform(table)
    assert best.equals(selector.transform(table.iloc[:, ::-1])) and best.shape == (80, 1)
    if labels[0] != 0:
        assert selector.get_feature_names_out().tolist() == [str(best.columns.tolist()[0])]


def test_labels_that_pandas_made_up_are_positions():
    selector = fs.ScoreSelector("pearson", k=1).fit(pd.DataFrame(VALUES), VALUES[:, 1])
    assert selector.transform(FRAME).columns.tolist() == ["b"]
