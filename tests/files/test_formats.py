"""ARFF, libsvm, SPSS, Stata, SAS and packed files."""

import bz2
import datetime
import io
import lzma
import sys
import zipfile

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from featsift.errors import InputError
from featsift.files import copy_columns, load, read_table

ARFF = """% it's a comment
@RELATION 'a test'

@ATTRIBUTE 'body mass'\tREAL % in kg
@attribute grade{1,2,3}
@attribute region { 'NA', "a, b", 'it\\'s'}
@attribute count integer [0, 9]
@DATA
"""
LIBSVM = "# made up\n+1 1:0.5 3:2\n-1\n-1 2:-1e-1 # a remark\n"


def zipped(**members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,1,'NA',0\n% gap\n\n?, 3, 'it\\'s', 4\r\n0 2 \"a, b\" ? % late\n",
        "{0 1.5}\n{0 ?, 1 3, 2 'it\\'s', 3 4}\n{1 2,2 \"a, b\",3 ?}\n",
    ],
    ids=["dense", "sparse"],
)
def test_arff_keeps_its_levels_and_gaps(loaded, save, rows):
    table = loaded(save(ARFF + rows))
    assert table.columns == ["body mass", "grade", "region", "count"]
    assert table.rows() == [(1.5, "1", "NA", 0), (None, "3", "it's", 4), (0, "2", "a, b", None)]


def test_arff_dates_are_dates(read):
    text = "@relation r\n@attribute day date 'dd/MM/yyyy'\n@attribute s string\n@data\n03/04/2026,7"
    assert read(text) == {"day": [datetime.datetime(2026, 4, 3)], "s": ["7"]}


@pytest.mark.parametrize("row", ["1,1,NA", "{4 1}", "{-1 1}", "{0 1", "1,1,NA,0,{2}"])
def test_bad_arff_row_is_named_by_its_line(read, row):
    with pytest.raises(InputError, match="line 9 "):
        read(ARFF + row)


def test_libsvm_columns_are_named_by_their_index(read):
    assert read(LIBSVM) == {
        "label": [1, -1, -1],
        "x1": [0.5, 0, 0],
        "x2": [0, 0, -0.1],
        "x3": [2, 0, 0],
    }
    assert read("2.5 qid:7 0:1 1:3") == {"label": [2.5], "qid": [7], "x0": [1], "x1": [3]}
    with pytest.raises(InputError, match="one label"):
        read("1,2 1:1\n")


def test_libsvm_stays_sparse_for_analysis(save):
    table = load(save(LIBSVM), memory_limit=10**9)
    assert (table.frame.nnz, table.names, table.target) == (6, ["label", "x1", "x2", "x3"], "label")


def test_libsvm_column_that_no_line_mentions_is_copied_as_zeros(save, tmp_path):
    copy_columns(save(LIBSVM), tmp_path / "out.csv", ["x9", "x3"], optional=["label"])
    assert (tmp_path / "out.csv").read_text() == "x9,x3,label\n0,2,1\n0,0,-1\n0,0,-1\n"


def test_few_bytes_cannot_ask_for_a_vast_table(read):
    with pytest.raises(InputError, match="limit of 250,000 columns"):
        read("1 2000000000:1\n")
    with pytest.raises(InputError, match="limit of 100,000,000 cells"):
        read("1 200000:1\n" * 1000)
    attributes = "".join(f"@attribute a{n} real\n" for n in range(20_000))
    with pytest.raises(InputError, match="limit of 100,000,000 cells"):
        read(f"@relation r\n{attributes}@data\n" + "{}\n" * 6000)


def test_spss_labels_and_missing_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"mood": [3, 1, 9], "age": [30, 999, 41], "agree": [1, 3, 5], "s": [*"mf?"]}),
        path := tmp_path / "survey.sav",
        variable_value_labels={
            "mood": {1: "low", 3: "high", 9: "refused"},
            "age": {999: "refused"},
            "agree": {1: "not at all", 5: "fully"},
            "s": {"m": "male", "f": "female"},
        },
        missing_ranges={"mood": [9], "age": [{"lo": 900, "hi": 999}], "s": ["?"]},
        variable_measure={"mood": "ordinal"},
    )
    table = read_table(path)
    assert table.rows() == [
        ("high", 30, 1, "male"),
        ("low", None, 3, "female"),
        (None, 41, 5, None),
    ]
    assert table["mood"].dtype == pl.Enum(["low", "high"])
    copy_columns(path, tmp_path / "out.csv", ["mood", "age"])
    assert (tmp_path / "out.csv").read_text() == "mood,age\nhigh,30\nlow,\n,41\n"


def test_spss_durations_do_not_wrap_around(tmp_path):
    frame, path = pd.DataFrame({"stay": [3600.0, 129600.0]}), tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, variable_format={"stay": "TIME8"})
    assert read_table(path)["stay"].dt.total_hours().to_list() == [1, 36]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels_and_dates(tmp_path, version):
    days = [datetime.date(2026, 3, 4), datetime.date(1950, 1, 2)]
    frame = pd.DataFrame(
        {"sex": pd.Categorical(["f", "m"]), "v": [0.5, None], "day": pd.to_datetime(days)}
    )
    frame.to_stata(tmp_path / "t", write_index=False, version=version, convert_dates={"day": "td"})
    assert read_table(tmp_path / "t").rows() == [("f", 0.5, days[0]), ("m", None, days[1])]


def test_sas_transport_file_is_read(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"A": [1.5, None], "B": ["x", "y"]}), tmp_path / "t")
    assert read_table(tmp_path / "t").rows() == [(1.5, "x"), (None, "y")]


def test_absent_library_is_named_with_its_command(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match="pip install pyreadstat"):
        read("$FL2")


@pytest.mark.parametrize("content", [b"$FL2 cut", b"<stata_dta>cut", b"RDX3\nX\n", b"BZh9 cut"])
def test_unreadable_file_is_an_input_error(read, content):
    with pytest.raises(InputError):
        read(content)


@pytest.mark.parametrize(
    "pack",
    [
        bz2.compress,
        lzma.compress,
        lambda text: zipped(**{"d/": "", "d/t.csv": text, "__MACOSX/._t": "x", "README.txt": "x"}),
    ],
)
def test_packed_table_is_read(loaded, save, pack):
    assert loaded(save(pack(b"a,b\n1,2\n"))).rows() == [(1, 2)]


def test_zip_of_several_tables_or_past_the_limit_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="holds 'train', 'test'"):
        read(zipped(train="a\n1", test="a\n2"))
    monkeypatch.setattr("featsift.files.limits.UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="bytes unpacked"):
        read(zipped(t="0" * 1_000_000))


def test_option_that_the_format_has_no_use_for_is_refused(read):
    with pytest.raises(InputError, match="--sheet is for a workbook"):
        read("a,b\n1,2\n", sheet=2)
