import datetime
import gzip
import io
import re
import zipfile

import openpyxl
import pytest

from svmnum import DataError

TABLE = [["a", "b", "kind"], [1.234, 2, "cat"], [0.1, -4, "dog"], [1e-20, 6, "dog"]]
X = [[1.234, 2], [0.1, -4], [1e-20, 6]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        workbook(data=TABLE),
        gzip.compress(workbook(data=TABLE)),
        workbook(data=[["Pets"], [], *[[None, *row] for row in TABLE[:2]], [], *[[None, *row] for row in TABLE[2:]]]),
        workbook(data=[[str(cell) for cell in row] for row in TABLE]),
        workbook(data=[*TABLE[:2], ["0,1", -4, "dog"], TABLE[3]]),
        workbook(notes=[["Weighed by the vet"], ["Year", 2024]], data=TABLE),
    ],
    ids=["plain", "gzip", "title and offset", "numbers as text", "one typed with a comma", "notes first"],
)
def test_a_workbook_reads_like_the_table(read, content):
    data = read(content)
    assert (data.X.tolist(), data.y.tolist(), data.columns.names) == (X, [-1, 1, 1], ("a", "b"))


def test_other_sheets_are_named(read):
    assert "took the sheet 'first', and not 'second'" in read(workbook(first=TABLE, second=TABLE)).report


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, datetime.date(2024, 1, 2), "cat"], "line 7, column 2 .* not a number"),
        ([1, "#DIV/0!", "cat"], "line 7, column 2 .* missing"),
        ([1, 2], "line 7, the label in column 3 .* missing"),
    ],
)
def test_a_fault_names_the_row_of_the_sheet(read, row, message):
    with pytest.raises(DataError, match=message):
        read(workbook(data=[[], ["Two\nlines"], *TABLE, row]))


def test_a_damaged_or_empty_workbook_is_refused(read):
    with pytest.raises(DataError, match="damaged"):
        read(workbook(data=TABLE)[:2000])
    with pytest.raises(DataError, match="empty"):
        read(workbook(data=[]))


def test_a_stray_cell_far_away_does_not_fill_the_memory(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=TABLE)))
    book.active["XFD100000"] = 1
    saved = io.BytesIO()
    book.save(saved)
    with pytest.raises(DataError, match="limit of 50,000,000 cells"):
        read(saved.getvalue())


def rewritten(content, old, new):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(old, new, source.read(name)))
    return saved.getvalue()


@pytest.mark.parametrize("value", [b"<v/>", b"", b"<v>0</v>"])
@pytest.mark.parametrize("header", [[], [["a", "b", "kind"]]])
def test_formulas_without_saved_values_do_not_vanish(read, header, value):
    content = workbook(data=[*header, *([k, k % 2, f"=A{k}>2"] for k in range(1, 5))])
    with pytest.raises(DataError, match=r"column 3.*the formula has no saved value"):
        read(rewritten(content, rb"<v ?/>|<v></v>", value))
    assert read(content, ignore=["3"]).X.tolist() == [[1], [2], [3], [4]]


def test_formulas_give_their_saved_values(read):
    content = workbook(data=[[1, "=3+4", "a"], [2, "=3+4", "b"]])
    assert read(rewritten(content, rb"<v ?/>|<v></v>", b"<v>7</v>")).X.tolist() == [[1, 7], [2, 7]]
