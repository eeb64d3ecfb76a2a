import datetime
import gzip
import io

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
    with pytest.raises(DataError, match="damaged xlsx"):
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
