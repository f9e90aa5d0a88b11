import gc
import gzip
import io
import json
import random
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from featsift.errors import InputError
from featsift.files import ReadOptions, load, read_table

FRAME = pl.DataFrame({"n": [1, 2], "v": [0.5, None], "word": ["a", "b"]})


@pytest.mark.parametrize(
    "format", ["csv", "parquet", "ipc", "ipc_stream", "ndjson", "json", "excel"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_format_is_known_by_its_content(save, monkeypatch, temporary, format, pack):
    out = io.BytesIO()
    getattr(FRAME, f"write_{format}")(out)
    assert_frame_equal(read_table(save(pack(out.getvalue()), "表 [1].dat")), FRAME)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(pack(out.getvalue()))))
    assert_frame_equal(read_table("-"), FRAME)
    assert not list(temporary.iterdir())


def test_typed_format_keeps_its_types_and_takes_missing(tmp_path):
    frame = pl.DataFrame(
        {
            "small": pl.Series([-99.9, 1, float("nan")], dtype=pl.Float32),
            "byte": pl.Series([9, 1, 2], dtype=pl.UInt8),
            "money": [Decimal("-99.9"), Decimal("1.5"), None],
            "code": ["12", "13 ", "gone"],
            "label": pl.Series(["gone", "a", "b"], dtype=pl.Categorical),
            "list": [[1], [2], [3]],
        }
    )
    frame.write_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", missing=[-99.9, 9, "gone"])
    assert table.schema == frame.schema
    assert table.rows() == [
        (None, None, None, "12", None, [1]),
        (1, 1, Decimal("1.5"), "13", "a", [2]),
        (None, 2, None, None, "b", [3]),
    ]


def test_json_lines_as_python_writes_them(read):
    records = [{"v": float("nan"), "t": "a NaN"}, {"v": 1.5, "t": "b", "late": 1}]
    text = "\n".join(map(json.dumps, records))
    assert read(text) == {"v": [None, 1.5], "t": ["a NaN", "b"], "late": [None, 1]}
    with pytest.raises(InputError, match="line 3 is not valid JSON"):
        read(text + '\n{"v": ,}')


def test_large_table_equals_the_loaded_one_and_cleans_up(save, temporary):
    rows = "".join(f"{n:05};{n},5;{'Yes' if n % 2 else 'no'};-200\n" for n in range(3000))
    path, options = save("code;v;flag;w\n" + rows + "\n"), ReadOptions(missing=("-200",))
    scanned, loaded = load(path, options, 10_000), load(path, options)
    assert scanned.frame.collect().row(2999) == ("02999", 2999.5, True, None)
    assert_frame_equal(scanned.frame.collect(), loaded.frame)
    assert scanned.notes == loaded.notes
    del scanned
    gc.collect()
    assert not list(temporary.iterdir())


def test_failed_large_read_leaves_nothing(save, temporary):
    with pytest.raises(InputError, match="line 1502 has"):
        load(save("a,b\n" + "1,2\n" * 1500 + "3\n"), memory_limit=10_000)
    assert not list(temporary.iterdir())


def test_size_is_that_of_the_loaded_table(save, tmp_path):
    text = "a,b\n" + "1,2\n" * 10_000  # 160,000 bytes as Int64
    pl.read_csv(text.encode()).write_parquet(tmp_path / "t.parquet")
    for path in save(text), save(gzip.compress(text.encode()), "t.gz"), tmp_path / "t.parquet":
        assert isinstance(load(path, memory_limit=120_000).frame, pl.LazyFrame)
        assert isinstance(load(path, memory_limit=200_000).frame, pl.DataFrame)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n \n",
        b"a,b\n",
        b"PAR1 cut short",
        b"ARROW1 cut short",
        b"PK\x03\x04 cut short",
        b"\xd0\xcf\x11\xe0 cut short",
        gzip.compress(b"a,b\n1,2\n" * 99)[:30],
        b'[{"a": 1},',
        b'{"a": {"0": 1, "1": 2}}',
        random.Random(0).randbytes(5000),
    ],
    ids=range(11),
)
def test_broken_file_is_an_input_error(read, content):
    with pytest.raises(InputError):
        read(content)


def test_absent_file_and_bare_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "option", [{"decimal": ";"}, {"date_order": "x"}, {"delimiter": "ab"}, {"encoding": "x"}]
)
def test_bad_option_is_named(option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


def test_input_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="limit of 250,000 columns"):
        read("a," * 250_001 + "\n")
    for rows in 1, 1500:
        with pytest.raises(InputError, match="limit of 1,000,000 characters"):
            read("a,b\n" + "1,x\n" * rows + "2," + "x" * 1_000_001)
    monkeypatch.setattr("featsift.files.limits.UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpack it first"):
        read(gzip.compress(b"0" * 1_000_000))


@pytest.mark.parametrize(
    ("name", "shape", "column", "dtype", "nulls"),
    [
        ("air-quality.csv", (9357, 15), "C6H6(GT)", pl.Float64, 0),
        ("ames.csv", (1460, 81), "MasVnrType", pl.String, 8),
        ("bankloan.xls", (700, 9), "违约", pl.Int64, 0),
        ("bike.csv", (17379, 17), "hr", pl.Int64, 0),
        ("boston.csv", (506, 14), "medv", pl.Float64, 0),
        ("telco.csv", (7043, 21), "TotalCharges", pl.Float64, 11),
        ("titanic.csv", (891, 12), "Age", pl.Float64, 177),
        ("wine-red.csv", (1599, 12), "quality", pl.Int64, 0),
    ],
)
def test_public_table_reads_right(shared, name, shape, column, dtype, nulls):
    table = read_table(shared / "data" / name)
    assert (table.shape, table[column].dtype, table[column].null_count()) == (shape, dtype, nulls)


def test_csv_spectrum_cells_match(shared):
    paths = list((shared / "data" / "csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        cells = read_table(path).cast(pl.String).fill_null("").to_dicts()
        assert cells == json.loads(path.with_suffix(".json").read_bytes()), path.name


def test_booleans_keep_the_words_they_were_typed_in(save):
    path = save("a,b,c\nYes,n,1\nyes ,y,2\nYes,y,3\nNo,-,4\n")
    for table in load(path), load(path, memory_limit=1):
        assert table.spellings == {"a": ("No", "Yes"), "b": ("n", "y")}


def test_table_is_read_in_a_forked_worker(save, monkeypatch):
    monkeypatch.setattr("featsift.forks._inherited_polars", True)
    assert read_table(save("a,b\n1,2\n")).rows() == [(1, 2)]
