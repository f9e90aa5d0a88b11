import datetime

import openpyxl
import pytest

from featsift.errors import InputError
from featsift.files import load, read_table


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_cells_keep_their_values_below_a_title(workbook):
    day, noon = datetime.date(2026, 3, 4), datetime.datetime(2026, 3, 4, 12, 30)
    rows = [
        (1e-20, 1, "007", True, day, noon, datetime.time(9, 5), 1.234),
        (0.123456789012, 2, "012", False, day, noon, datetime.time(18), 2.345),
    ]
    path = workbook(Data=[[], ["Report"], [], list("abcdefgh"), rows[0], [], rows[1]])
    assert read_table(path).rows() == rows


def test_number_beside_a_word_keeps_every_digit(workbook):
    path = workbook(Data=[["a", "b"], [0.123456789012, -200], ["-", 5]])
    assert read_table(path, missing=-200).rows() == [(0.123456789012, None), (None, 5)]


def test_numbers_stored_as_text_follow_the_rules_for_text(workbook):
    path = workbook(Data=[["text", "commas", "number"], ["1.234", "2,5", 1.234]])
    assert read_table(path).rows() == [(1234, 2.5, 1.234)]


def test_sheet_is_the_first_table_unless_named(workbook):
    path = workbook(Notes=[["Read me"]], Old=[["a", "b"], [1, 2]], New=[["a", "b"], [3, 4]])
    assert load(path).notes == ("sheet 'Old' of 3",)
    for sheet in "New", 3, "3":
        assert read_table(path, sheet=sheet).rows() == [(3, 4)]
    with pytest.raises(InputError, match="did you mean 'New'"):
        read_table(path, sheet="new")


def test_far_corner_cell_is_refused_before_it_fills_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match=r"XFD1000000 is past the limit"):
        read_table(tmp_path / "far.xlsx")


def test_workbook_past_the_unpacked_size_is_refused(workbook, monkeypatch):
    monkeypatch.setattr("featsift.files.limits.WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes unpacked"):
        read_table(workbook(Data=[["a", "b"], [1, 2]]))


@pytest.mark.parametrize("layout", ["[h]:mm:ss", "h:mm"])
def test_durations_go_past_a_day(tmp_path, layout):
    hours = [0.5, 12, 24, 36.25, 500]
    book = openpyxl.Workbook()
    book.active.append(["stay", "n"])
    for row, value in enumerate(hours, 2):
        book.active.append([value / 24, row])
        book.active.cell(row, 1).number_format = layout
    book.save(tmp_path / "t.xlsx")
    assert (read_table(tmp_path / "t.xlsx")["stay"].dt.total_minutes() / 60).to_list() == hours
