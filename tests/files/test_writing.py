import csv
import datetime
import gzip
import sys

import openpyxl
import polars as pl
import pytest

from featsift.errors import InputError
from featsift.files import ReadOptions, copy_columns, write_csv

TEXT = (
    "code,price,note,id,day,y\n"
    "007,1.50,NA,9007199254740993,2026-03-04,Yes\n"
    "012,-200,=1+1,2,NA,no \n"
)
NAMES = ["code", "price", "note", "id", "day", "y"]
TYPED = [
    ("007", 1.5, "NA", 9007199254740993, datetime.date(2026, 3, 4), "Yes"),
    ("012", -200, "=1+1", 2, None, "no "),
]


@pytest.fixture(params=["in memory", "streamed"])
def source(request, save, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr("featsift.files.writing._MEMORY_LIMIT", 1)
    return save(TEXT)


def test_text_is_copied_verbatim(source, tmp_path):
    copy_columns(source, tmp_path / "out.csv", NAMES, ReadOptions(missing=("-200",)))
    assert (tmp_path / "out.csv").read_text() == TEXT
    copy_columns(source, tmp_path / "out.TSV.gz", NAMES)
    assert gzip.decompress((tmp_path / "out.TSV.gz").read_bytes()).decode() == TEXT.replace(
        ",", "\t"
    )


def test_columns_come_in_the_order_asked_for(source, tmp_path):
    written = copy_columns(source, tmp_path / "out.csv", ["id", "code"], optional=["absent", "y"])
    assert written == (2, ["id", "code", "y"])
    assert (tmp_path / "out.csv").read_text().startswith("id,code,y\n")


def test_parquet_gets_real_types(source, tmp_path):
    copy_columns(source, tmp_path / "out.parquet", NAMES, ReadOptions(missing=("-200",)))
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == TYPED


def test_workbook_loses_no_digit_and_holds_no_formula(source, tmp_path):
    copy_columns(source, tmp_path / "out.xlsx", NAMES)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [
        tuple(NAMES),
        ("007", 1.5, "NA", "9007199254740993", datetime.datetime(2026, 3, 4), "Yes"),
        TYPED[1],
    ]
    assert sheet["C3"].data_type == "s"


def test_doubtful_column_is_copied_as_text(save, tmp_path):
    copy_columns(save("a,b\n03/04/2026,1\n"), tmp_path / "out.parquet", ["a", "b"])
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [("03/04/2026", 1)]


def test_parquet_is_copied_untouched(tmp_path):
    frame = pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Int8), "b": [" x", "NA"], "c": 0})
    frame.write_parquet(tmp_path / "in.parquet")
    copy_columns(tmp_path / "in.parquet", tmp_path / "out.parquet", ["a", "b"])
    copied = pl.read_parquet(tmp_path / "out.parquet")
    assert (copied.dtypes, copied.rows()) == ([pl.Int8, pl.String], [(1, " x"), (2, "NA")])


def test_empty_cell_of_a_lone_column_keeps_its_row(save, tmp_path):
    copy_columns(save("a,b\n1,\n2,x\n"), tmp_path / "out.csv", ["b"])
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [["b"], [""], ["x"]]


def test_every_absent_column_is_named(save, tmp_path):
    with pytest.raises(InputError, match=r"lacks 'p', 'q', .*'y1';"):
        copy_columns(save(TEXT), tmp_path / "out.csv", [*"pqrstuvwx", "code", "y1"])


def test_input_is_never_overwritten(save):
    path = save(TEXT)
    with pytest.raises(InputError, match="is an input"):
        copy_columns(path, path, ["code"])
    assert path.read_text() == TEXT


def test_failure_leaves_the_old_output(save, tmp_path):
    source, out = save("a,b\n1,x\n2," + "x" * 40_000), save("old", "out.xlsx")
    with pytest.raises(InputError, match="column 'b', row 2 is past the limit"):
        copy_columns(source, out, ["b"])
    assert (out.read_text(), set(tmp_path.iterdir())) == ("old", {source, out})


def test_unknown_suffix_and_absent_extra_are_named(save, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"must end in '\.csv'"):
        copy_columns(save(TEXT), tmp_path / "out.doc", NAMES)
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(InputError, match=r"`xlsx` extra"):
        copy_columns(save(TEXT), tmp_path / "out.xlsx", NAMES)


def test_result_table_opens_right_in_excel(tmp_path):
    write_csv(pl.DataFrame({"@name": ["=1+1", "年龄"], "r": [-0.5, None]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "\ufeff'@name,r\n'=1+1,-0.5\n年龄,\n".encode()
