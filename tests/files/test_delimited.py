import csv
import datetime
import io
import random

import polars as pl
import pytest

from featsift.errors import InputError
from featsift.files import load, read_table

CLEAN = {"a": [1, 3], "b": [2.5, 4.5], "c": ["x, y", "z"]}
MANY = 1200  # more rows than the types are guessed from


@pytest.mark.parametrize(
    "text",
    [
        'a,b,c\n1,2.5,"x, y"\n3,4.5,z',
        "a;b;c\r\n1;2,5;x, y\r\n3;4,5;z\r\n",
        "a\tb\tc\r1\t2.5\tx, y\r3\t4.5\tz\r",
        "\ufeffa|b|c\n1|2.5|x, y\n3|4.5|z\n",
        'a, b, c\n1, 2.5, "x, y"\n3, 4.5, z\n',
        "sep=;\na;b;c\n1;2.5;x, y\n3;4.5;z\n",
        "a ;b ; c\n\n 1 ;2.5 ; x, y \n;;\n  \n3;4.5;z\n\n",
        ";a;b;c;\n;1;2.5;x, y;\n;3;4.5;z;\n",
        "a;b;c;\n1;2.5;x, y\n3;4.5;z\n",
        "a;b;c\n1;2.5;x, y;\n3;4.5;z;\n",
        "a;b;c\r\r\n1;2.5;x, y\r\r\n3;4.5;z\r\r\n",
        "a;b;c\n1;2.5;x, y\n3;4.5;z\nTotal;7;\n",
    ],
)
def test_dialect_does_not_change_the_table(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        'a    b  c\n 1  2.5  "x, y"  \n 3  4.5  z\n',
        'a b c\r\n1 2,5 "x, y"\r\n3 4,5 z\r\n',
        'a   b\tc\n1   2.5\t"x, y"\n3   4.5\tz\n',
    ],
)
def test_columns_may_be_aligned_with_spaces(read, text):
    assert read(text) == CLEAN


def test_spaces_inside_a_lone_column_do_not_split_it(read):
    assert read("city\nNew York\nOslo\nRome\n") == {"city": ["New York", "Oslo", "Rome"]}


def test_quote_inside_a_plain_cell_is_text(read):
    assert read('a,b\n5" nail,1\n3" screw,2\n')["a"] == ['5" nail', '3" screw']


@pytest.mark.parametrize("before", [3, MANY])
@pytest.mark.parametrize("row", ["1.5,2", "1.5,2,3,4", "1.5,2,3,", "oops", "NA,NA"])
def test_ragged_row_is_named_by_its_line(read, before, row):
    with pytest.raises(InputError, match=f"line {before + 2} has"):
        read("a,b,c\n" + "1.5,2,3\n" * before + row + "\n1.5,2,3\n")


def test_line_numbers_count_titles_and_breaks_inside_cells(read):
    with pytest.raises(InputError, match="line 7 has 1 cell "):
        read('Title\n\na,b\n1,"x\ny"\n2,z\n3\n4,z\n5,z\n')


def test_unclosed_quote_is_named_by_its_line(read):
    with pytest.raises(InputError, match="line 3: a quoted cell"):
        read('a,b\n1,x\n2,"y\n3,z\n')


@pytest.mark.parametrize("floats", [0, 9])
@pytest.mark.parametrize(
    ("late", "first", "last"),
    [("2.5", 1.0, 2.5), ("007", "1", "007"), ("NA", 1, None), ("2 ", 1, 2), ("nan", 1, None)],
)
def test_last_cell_has_a_say_in_the_type(read, floats, late, first, last):
    header = ",".join(["v", "w", *(f"f{n}" for n in range(floats))])
    rest = ",5" + ",0.5" * floats + "\n"
    values = read(header + "\n" + ("1" + rest) * MANY + late + rest)["v"]
    assert (values[0], values[-1], type(values[0])) == (first, last, type(first))


def test_late_nan_among_floats_is_null(read):
    assert read("a,b\n" + "0.5,0.5\n" * MANY + "NaN,0.5\n")["a"][-1] is None


def test_row_of_missing_values_is_kept_and_a_blank_one_is_not(read):
    assert read("a,b\n1.5,2.5\nNA,NA\n\n3.5,4.5\n")["a"] == [1.5, None, 3.5]


def test_clean_file_is_parsed_once(save, monkeypatch):
    calls, scan_csv = [], pl.scan_csv
    monkeypatch.setattr(pl, "scan_csv", lambda *a, **k: calls.append(k) or scan_csv(*a, **k))
    read_table(save("a,b\n" + "0.5,1\n" * MANY))
    assert [call["schema"] for call in calls] == [{"a": pl.Float64, "b": pl.Int64}]


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), ("\t", ",")])
def test_wide_file_is_read(save, delimiter, mark):
    values = [[random.Random(n * k).randrange(9999) / 8 for n in range(600)] for k in range(1, 9)]
    lines = [[f"g{n}" for n in range(600)]] + [[str(v) for v in row] for row in values]
    text = "\n".join(delimiter.join(c.replace(".", mark) for c in line) for line in lines)
    assert read_table(save(text)).rows() == [tuple(row) for row in values]


def test_names_that_look_like_patterns_are_just_names(read):
    assert read("*,^a.*$,ab,cell\n1 ,yes,x ,2\n3,no,y,4\n") == {
        "*": [1, 3],
        "^a.*$": [True, False],
        "ab": ["x", "y"],
        "cell": [2, 4],
    }


def test_notes_say_what_was_assumed(save):
    notes = load(save("Ozone\n年龄;收入\n1;2,5\n3;4,5\n".encode("gbk"))).notes
    assert notes == (
        "gb18030 text",
        "semicolon-separated",
        "skipped a title line",
        "decimal commas",
    )


@pytest.mark.parametrize("seed", range(80))
def test_random_table_in_a_random_dialect_reads_back(save, seed):
    rng = random.Random(seed)
    mark, group = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")])
    layout = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
    truth = rng.choice([("No", "Yes"), ("FALSE", "TRUE"), ("n", "y")])
    words = ["red", "dark, blue", 'a "b"', "x;y", "two\nlines", "None", "it's", "年龄收入"]
    kinds = [
        (lambda: rng.randint(-999, 999), str),
        (
            lambda: rng.randint(-(10**7), 10**7) / 100,
            lambda v: f"{v:_.2f}".replace(".", mark).replace("_", group),
        ),
        (
            lambda: datetime.date(rng.randint(1990, 2030), rng.randint(1, 12), rng.randint(13, 28)),
            lambda v: v.strftime(layout),
        ),
        (lambda: rng.choice(words), str),
        (lambda: f"{rng.randrange(100):03}", str),
        (lambda: rng.random() < 0.5, truth.__getitem__),
    ]
    chosen = [kinds[0], *rng.choices(kinds, k=rng.randint(1, 6))]
    rows = [
        tuple(None if n and rng.random() < 0.1 else make() for n, (make, _) in enumerate(chosen))
        for _ in range(rng.randint(15, 40))
    ]
    names = [f"col {n}" for n in range(len(chosen))]
    gap, pad = rng.choice(["", "NA", "n/a", "NULL"]), rng.choice(["", "", " "])

    out = io.StringIO()
    writer = csv.writer(
        out,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows([["Monthly report"], []] * rng.randint(0, 1) + [names])
    for row in rows:
        cells = zip(row, chosen, strict=True)
        writer.writerow((gap if v is None else spell(v)) + pad for v, (_, spell) in cells)
        writer.writerows([[]] * (rng.random() < 0.05))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])

    table = read_table(save(out.getvalue().encode(encoding)))
    assert (table.columns, table.rows()) == (names, rows)


def test_spaces_in_every_line_do_not_outweigh_a_delimiter(read):
    text = "Sales report 2026\nfull name,home town\nJo Smith,New York\nAnn Lee,San Jose\n"
    assert read(text)["home town"] == ["New York", "San Jose"]
