from datetime import UTC, date, datetime, time

import polars as pl
import pytest

from featsift.errors import InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12.0]),
        (["1.234,5", "12"], [1234.5, 12.0]),
        (["1\xa0234,5", "1'000"], [1234.5, 1000.0]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["12,34,567.5", "1"], [1234567.5, 1.0]),
        (["12.3%", "5 %", "0"], [0.123, 0.05, 0.0]),
        (["$1,200.50", "($3)", "-$4"], [1200.5, -3.0, -4.0]),
        (["−1", "2-", "１２"], [-1, -2, 12]),
        (["70 kg", "81 kg"], [70, 81]),
        (["1e3", "inf", "NA"], [1000.0, float("inf"), None]),
        (["1", "None", "-", " ", "#DIV/0!"], [1, None, None, None, None]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        ([" Yes", "yes ", "NO", "?"], [True, True, False, None]),
        (["True", "False", "None"], [True, False, None]),
        (["Y", "n"], [True, False]),
        (["Setosa", "setosa", "Setosa ", "Other"], ["Setosa", "Setosa", "Setosa", "Other"]),
        (["Yes", "YES", "No", "no", "Maybe"], ["Yes", "Yes", "No", "No", "Maybe"]),
        ([">50K", ">50K", ">50K."], [">50K"] * 3),
        (["2026-03-04", "-"], [date(2026, 3, 4), None]),
        (["3/4/2026", "13/4/2026"], [date(2026, 4, 3), date(2026, 4, 13)]),
        (["3/4/26", "3/14/99"], [date(2026, 3, 4), date(1999, 3, 14)]),
        (["03.04.2026"], [date(2026, 4, 3)]),
        (["4-Mar-26", "March 4, 2026", "2026年3月4日", "2026/3/4"], [date(2026, 3, 4)] * 4),
        (["2026-03-04T01:02:03.5"], [datetime(2026, 3, 4, 1, 2, 3, 500000)]),
        (["3/14/2026 1:02 PM", "3/14/2026"], [datetime(2026, 3, 14, 13, 2), datetime(2026, 3, 14)]),
        (
            ["2026-03-04T06:30+05:30", "2026-03-04 01:00Z"],
            [datetime(2026, 3, 4, 1, tzinfo=UTC)] * 2,
        ),
        (["18.00.00", "9:05", "1:30 pm"], [time(18), time(9, 5), time(13, 30)]),
    ],
)
def test_cells_are_read_as_they_were_meant(column, cells, values):
    found = column(cells).to_list()
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120"],
        ["12345678901234567890123", "1"],
        ["None", "Stone", "Na"],
        ["Yes", "No", "None"],
        ["F", "F"],
        ["AA", "Aa", "aa"],
        ["aB3x", "Ab3X", "ab3x"],
        ["0", "1", "2", "3+", "3+"],
        ["1 year", "2 years"],
        ["1.2.10", "2.1.11"],
        ["10.0.0.1", "192.168.100.200"],
    ],
)
def test_codes_and_levels_stay_as_they_are(column, cells):
    assert column(cells).to_list() == cells


@pytest.mark.parametrize(
    ("cells", "delimiter", "option", "value"),
    [
        (["1,234", "12"], ",", {"decimal": "."}, 1234),
        (["1,234", "12"], ";", {"decimal": ","}, 1.234),
        (["1.234", "12"], ";", {"decimal": ","}, 1234),
        (["03/04/2026"], ",", {"date_order": "dmy"}, date(2026, 4, 3)),
        (["03/04/2026"], ",", {"date_order": "mdy"}, date(2026, 3, 4)),
    ],
)
def test_ambiguous_column_names_the_option_that_settles_it(column, cells, delimiter, option, value):
    flag = next(iter(option)).replace("_", "-")
    with pytest.raises(InputError, match=f"column 'v', row 1: '{cells[0]}' .*--{flag}"):
        column(cells, delimiter)
    assert column(cells, delimiter, **option)[0] == value


def test_another_column_settles_an_ambiguous_one(read):
    assert read("a;b\n1.234;2,5\n")["a"] == [1234]
    assert read("a;b\n1,234;2.5\n")["a"] == [1234]
    assert read("a,b\n03/04/2026,03/14/2026\n")["a"] == [date(2026, 3, 4)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2.5", "3,5"], "row 3: '3,5' does not fit the decimal mark"),
        (["0.5", "5%"], "row 2: '5%' has a unit"),
        (["$5", "€5"], "row 2: '€5' has a unit"),
        (["13/01/2026", "14/01/2026", "01/15/2026"], "row 3: '01/15/2026' is not a date"),
        ([*range(30), *["unknown"] * 70], "row 31: 'unknown' is not a number"),
    ],
)
def test_cell_that_does_not_fit_its_column_is_named(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_stray_word_is_an_error_until_an_option_settles_it(column):
    cells = [*range(3000), "forty"]
    with pytest.raises(InputError, match=r"'v', row 3001: 'forty' .*--missing.*--categorical v"):
        column(cells)
    assert column(cells, missing="forty").to_list() == [*range(3000), None]
    assert column(cells, categorical="v").dtype == pl.String


def test_numeric_spelling_of_missing_matches_by_value(column):
    assert column(["-200,0", "-200", "2,5"], ";", missing=-200).to_list() == [None, None, 2.5]
    assert column(["-200.0", "-1", "2.5"], missing=["-200,0", -1]).to_list() == [None, None, 2.5]


def test_categorical_column_is_only_trimmed(column):
    assert column(["1.50 ", "Yes", "yes"], categorical=["v"]).to_list() == ["1.50", "Yes", "yes"]
    with pytest.raises(InputError, match="--categorical column 'V' not found; did you mean 'v'"):
        column([1], categorical="V")


def test_columns_left_unread_raise_nothing_but_settle_the_decimal_mark(loaded, save):
    path = save("a\tb\tday\n1.234\t2,5\t03/04/2026\n")
    assert loaded(path, only=("a", "absent")).to_dict(as_series=False) == {"a": [1234]}


@pytest.mark.parametrize(
    ("cells", "code", "expected"),
    [
        ("0,125 125 2,5", "0,125", [None, 125, 2.5]),
        ("-9,9990 -9999 2,5", "-9,999", [None, -9999, 2.5]),
        ("-9.999 -9999 2.5", "-9,999", [-9.999, None, 2.5]),
        ("-99,90 999 2,5", "-99.9", [None, 999, 2.5]),
    ],
)
def test_a_code_for_missing_has_the_files_decimal_mark(read, cells, code, expected):
    text = "a;b\n" + "".join(f"{cell};1\n" for cell in cells.split())
    assert read(text, missing=code)["a"] == expected


@pytest.mark.parametrize("year", [2021, 1995])
@pytest.mark.parametrize("layout", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"])
def test_a_short_year_in_front_is_not_taken_for_the_day(column, year, layout):
    days = [date(year, month, day) for month in (3, 4) for day in range(1, 29)]
    cells = [day.strftime(layout) for day in days]
    with pytest.raises(InputError, match="could be year first"):
        column(cells)
    assert column(cells, date_order="ymd").to_list() == days
    assert column([day.strftime("%d-%m-%y") for day in days]).to_list() == days


@pytest.mark.parametrize("others", [[], ["none"], ["-88", "8"]])
def test_a_code_with_a_decimal_comma_is_not_split_into_two(column, others):
    cells = ["2,5", "-200,0", "0", "7"]
    with pytest.raises(InputError, match=r"write -200\.0 for one, or -200,0\.0 for two"):
        column(cells, ";", missing=[*others, "-200", "0"])
    assert column(cells, ";", missing="-200.0").to_list() == [2.5, None, 0, 7]
    assert column(cells, ";", missing=["-200", "0.0"]).to_list() == [2.5, None, None, 7]
    assert column(cells, ";", missing=["-200", "7"]).to_list() == [2.5, None, 0, None]
