import polars as pl
import pytest

from featsift.errors import InputError
from featsift.files import ReadOptions, copy_columns, load

GENES = "gene\ts1\ts2\ts3\nTP53\t1.50\t2\tNA\nEGFR\t4\t5\t6.5\n"
UPRIGHT = [("s1", 1.5, 4), ("s2", 2, 5), ("s3", None, 6.5)]
OUTCOMES = "sample,sick\ns3,Yes\ns9,No\ns1 ,No\n"


@pytest.mark.parametrize("text", [GENES, GENES[4:], GENES[5:], "Counts\n" + GENES])
def test_rows_become_columns(loaded, save, text):
    table = loaded(save(text), transpose=True)
    assert (table.columns[1:], table.rows()) == (["TP53", "EGFR"], UPRIGHT)


def test_each_row_gets_a_type_of_its_own(loaded, save):
    text = "class;a;a;b\nsite;north;south;south\nv;1,5;2;3\nzip;007;120;008\n"
    assert loaded(save(text), transpose=True).to_dict(as_series=False) == {
        "class": ["a", "a", "b"],
        "site": ["north", "south", "south"],
        "v": [1.5, 2, 3],
        "zip": ["007", "120", "008"],
    }


def test_repeated_row_names_are_listed(loaded, save):
    with pytest.raises(InputError, match="first column repeats 'TP53'"):
        loaded(save(GENES + "TP53\t1\t2\t3\n"), transpose=True)


def test_rows_are_matched_by_their_first_cell(loaded, save):
    path, options = save(GENES), {"transpose": True, "join": str(save(OUTCOMES, "y.csv"))}
    assert loaded(path, **options)["sick"].to_list() == [False, None, True]
    table = load(path, ReadOptions(**options))
    assert table.spellings == {"sick": ("No", "Yes")}
    assert "matched 2 of 3 rows" in table.notes[-1]


def test_keys_match_across_formats(loaded, save, tmp_path):
    pl.DataFrame({"id": [2.0, 1.0], "y": [5, 6]}).write_parquet(tmp_path / "y")
    assert loaded(save("id,v\n1,0\n2,0\nA3,0\n"), join=str(tmp_path / "y"))["y"].to_list() == [
        6,
        5,
        None,
    ]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("id,y\na,1\na,2\n", r"y\.csv' repeats 'a'"),
        ("id,y\nA,1\nB,2\n", "the table has 'a', 'b' and .* has 'A', 'B'"),
        ("id,v\na,1\nb,2\n", "have 'v'"),
        ("id,y\na,1\nb\nc,2\n", r"y\.csv': line 3"),
    ],
)
def test_tables_that_do_not_fit_together_are_refused(loaded, save, other, message):
    with pytest.raises(InputError, match=message):
        loaded(save("id,v\na,1\nb,2\n"), join=str(save(other, "y.csv")))


def test_copy_is_upright_and_joined_with_cells_as_typed(save, tmp_path):
    options = ReadOptions(transpose=True, join=str(save(OUTCOMES, "y.csv")))
    copy_columns(save(GENES), tmp_path / "out.csv", ["TP53", "sick"], options)
    assert (tmp_path / "out.csv").read_text() == "TP53,sick\n1.50,No\n2,\nNA,Yes\n"
    with pytest.raises(InputError, match="is an input"):
        copy_columns(save(GENES), options.join, ["TP53"], options)


def test_matrix_without_names_loses_no_number(loaded, save):
    assert loaded(save("1.5,9,3\n4,5.5,2\n"), transpose=True).rows() == [(1.5, 4), (9, 5.5), (3, 2)]
