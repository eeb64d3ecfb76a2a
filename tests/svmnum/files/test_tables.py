import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmnum import DataError
from svmnum.files import tables
from svmnum.files.datasets import read_for_fit
from svmnum.files.records import Options

HEADER = "größe,weight,kind\n"
BODY = "1.5,1250.25,café\n1.7,-61.5,dog\n0.25,3400.5,café\n2.125,80,dog\n"
CLEAN = HEADER + BODY
X = [[1.5, 1250.25], [1.7, -61.5], [0.25, 3400.5], [2.125, 80]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

WITH_HEADER = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(GERMAN.encode("utf-16")),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": "".join(f'"{line}"\n'.replace(";", '","') for line in GERMAN.splitlines()),
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.25", '"1,250.25"'),
    "quotes and spaces": "".join(f' "{line}" \n'.replace(",", '" , "') for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , "),
    "single quotes": CLEAN.replace("dog", "'dog'"),
    "typographic minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("80", "８０"),
    "split accent": CLEAN.replace("café", "cafe\u0301", 1),
    "padded with NUL": CLEAN.replace("dog", "dog\0\0", 1),
    "title": "Pets, as weighed in 2024\n\n" + CLEAN,
    "title as wide as the table": "Pets, Leeds, spring\n" + CLEAN,
    "padded title": "Pets,,\n,,\n" + CLEAN,
    "export details": "# Exported: 12:30\nRows:,4\nsep=,\n" + CLEAN,
    "title with commas above semicolons": "Pets, Leeds, 2024\n" + GERMAN,
    "group names": "body,body,\n" + CLEAN,
    "header as numpy writes it": "# " + CLEAN.replace(",", " "),
    "line break in a name": CLEAN.replace("weight", '"weight\n"'),
    "empty rows": HEADER + "\n" + BODY.replace("dog\n", "dog\n\n  \n,,\n,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on some rows": CLEAN.replace("dog\n", "dog,,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "row numbers from pandas": pd.read_csv(io.StringIO(CLEAN)).set_axis([7, 0, 3, 2]).to_csv(),
    "row names from R": pd.read_csv(io.StringIO(CLEAN)).set_axis(list("abcd")).to_csv(quoting=csv.QUOTE_NONNUMERIC),
}
WITHOUT_HEADER = {
    "clean": BODY,
    "bom": BODY.encode("utf-8-sig"),
    "title": "Pets\n" + BODY,
    "title with a comma": "Pets, Leeds\n\n" + BODY,
    "title with a year": "Pets, 2024\n" + BODY,
    "sentence above spaces": "Pets that we weighed\n" + BODY.replace(",", " "),
    "decimal commas": GERMAN.partition("\n")[2],
    "trailing separators": BODY.replace("\n", ",\n"),
}


@pytest.mark.parametrize(
    ("content", "names"),
    [pytest.param(content, ("größe", "weight"), id=name) for name, content in WITH_HEADER.items()]
    + [pytest.param(content, None, id=f"bare, {name}") for name, content in WITHOUT_HEADER.items()],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content, names):
    data = read(content)
    assert data.X.tolist() == X
    assert data.y.tolist() == [-1, 1, -1, 1]
    assert data.classes.labels == ("café", "dog")
    assert data.columns.names == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (b"\xef\xbb\xbf \r\n", "the file is empty"),
        (",,\n,,\n", "only empty cells"),
        (HEADER, "no rows of data"),
        ("1\n2\n3\n", "one column only"),
        (CLEAN + "1,cat\n", "line 6 has 2 cells, but the header on line 1 has 3"),
        (CLEAN + "1,2,dog,4\n", "line 6 has 4 cells"),
        ("a,kind\n" + BODY, "line 2 has 3 cells, but the header on line 1 has 2"),
        ("a,b,c,kind\n" + BODY, "line 2 has 3 cells, but the header on line 1 has 4"),
        ("1,2\n" + BODY, "line 1 has 2 cells, but the other rows have 3"),
        ("1,2,3,dog\n" + BODY, "line 1 has 4 cells"),
        ("abc,2,dog\n" + BODY, "line 1, column 1: 'abc' is not a number"),
        ("abc,def,dog\n" + BODY, "line 1, column 1: 'abc' is not a number"),
        ("?,?,dog\n" + BODY, "line 1, column 1: the value is missing"),
        ("?,NA,eel\n" + BODY, "line 1, column 1: the value is missing"),
        (",,dog\n" + BODY, "line 1, column 1: the value is missing"),
        (HEADER + "abc,def,dog\n" + BODY, "line 2, column 1"),
        ("Pets\n\n" + CLEAN + "\n1,2x,dog\n", r"line 9, column 2 \('weight'\): '2x' is not a number"),
        ('a,"b\nc",kind\n' + BODY + "1,2x,dog\n", "line 7, column 2"),
        (CLEAN + "1,10²,dog\n", "'10²' is not a number"),
        (CLEAN + "1,1_0,dog\n", "'1_0' is not a number"),
        (CLEAN + '1,"2,5",dog\n', "'2,5' is not a number in a file with a decimal point"),
        (GERMAN + "1;2.5;dog\n", "'2.5' is not a number in a file with a decimal comma"),
        (CLEAN + "1,inf,dog\n", "line 6, column 2 .* not a finite number"),
        (CLEAN + "1,1e999,dog\n", "line 6, column 2 .* not a .*number"),
        (CLEAN + "1,,dog\n", "line 6, column 2 .* missing; --drop-missing"),
        (CLEAN + "1,2,\n", "line 6, the label in column 3 .* missing; --drop-missing"),
        ("".join(f"1,{k / 4}\n" for k in range(6)), "6 labels in 6 rows: these are measurements.*--label"),
        ("".join(f"1,{k % 20 / 4}\n" for k in range(200)), "20 labels in 200 rows: these are measurements"),
        ("".join(f"1,{k}\n" for k in range(2000)), "column 2 holds 2,000 different values.*--label"),
        ("1," * 100_001, "line 1 is past the limit of 100,000 columns"),
        ("1,2,a\n3,4,a\n", "one class only, 'a'"),
        (CLEAN.replace("café", '"café'), "line 2, column 3: the quote is not closed"),
        (CLEAN + '1,2,"dog\n', "line 6: a quote is never closed"),
        (CLEAN + "1,2\0005,dog\n", "line 6 holds a NUL"),
        (CLEAN + "\0" * 50, "line 6 holds a NUL"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged.*gzip"),
        (CLEAN.encode("utf-16")[:-1], "is damaged"),
        (b"\xd0\xcf\x11\xe0\0\0", "save it as xlsx"),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_a_fault_is_named_with_its_file_and_place(read, tmp_path, content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(content)
    assert str(caught.value).startswith(f"{tmp_path / 'data'}: ")


def test_the_report_tells_all_that_was_left_out(read):
    data = read("Pets\n" + HEADER + "1,?,dog\n\n" + BODY + "1,2,NA\n", drop_missing=True)
    assert data.X.tolist() == X
    assert data.lines.tolist() == [5, 6, 7, 8]
    assert data.report == [
        "read 4 rows and 2 feature columns (with a header); the label is column 3 ('kind')",
        "the positive class is 'dog' (2 rows), the negative 'café' (2 rows)",
        "skipped the text above the table (line 1)",
        "skipped 1 empty row (line 4)",
        "dropped 2 rows with missing values (lines 3, 9)",
    ]


@pytest.mark.parametrize("row", ["1,abc,dog", "1,dog", "1,inf,dog"])
def test_drop_missing_excuses_no_other_fault(read, row):
    with pytest.raises(DataError, match="line 6"):
        read(f"{CLEAN}{row}\n", drop_missing=True)


def test_the_column_that_leaves_no_row_is_named(read):
    with pytest.raises(DataError, match="leaves none; 'b' lacks 2 of them, and --ignore"):
        read("a,b,y\n1,?,p\n?,?,q\n", drop_missing=True)


def test_a_comma_that_may_be_either_mark_needs_the_flag(read):
    text = "1,234\ta\n5\tb\n"
    with pytest.raises(DataError, match=r"line 1, column 1: '1,234' may have .* --decimal"):
        read(text)
    assert read(text, decimal=",").X.tolist() == [[1.234], [5]]
    assert read(text, decimal=".").X.tolist() == [[1234], [5]]
    assert "'1,234' is read as 1234" in read(text, decimal=".").report[-1]
    assert read(text.replace("\t", ";")).X.tolist() == [[1.234], [5]]


def test_the_decimal_mark_may_first_show_far_down(read):
    data = read("1.250;a\n2;b\n" * 500 + "0,5;a\n")
    assert data.X[[0, -1], 0].tolist() == [1250, 0.5]


def test_a_header_of_numbers(read):
    rows = "5,6,0\n7,8,1\n9,3,1\n"
    assert read("0,1,label\n" + rows).columns.names == ("0", "1")
    assert read("age,2020,won\n" + rows).columns.names == ("age", "2020")
    assert read("400,402,target\n" + rows).columns.names == ("400", "402")
    assert read("2019,2020,won\n" + rows, label="won").columns.names == ("2019", "2020")
    assert read("7,3,2\n" + rows, header=True).X.tolist() == [[5, 6], [7, 8], [9, 3]]
    with pytest.raises(DataError, match="line 1, column 1"):
        read(CLEAN, header=False)


@pytest.mark.parametrize("label", ["cat", "target"])
def test_a_first_row_with_the_only_label_of_its_class_is_data(read, label):
    assert read(f"1,2,{label}\n3,4,wolf\n5,6,wolf\n").y.tolist() == [-1, 1, 1]


def test_an_unnamed_first_column_of_measurements_is_kept(read):
    assert read(",b,kind\n" + BODY).X.tolist() == X


@pytest.mark.parametrize("label", ["kind", " KIND", "2"])
def test_the_label_goes_by_name_or_position(read, label):
    data = read("a,kind,b\n1,x,2\n3,y,4\n", label=label)
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], [-1, 1])


@pytest.mark.parametrize("label", ["sort", "0", "4", "-1"])
def test_an_unknown_label_column_gets_the_choices(read, label):
    with pytest.raises(DataError, match="'kind', or a position from 1 to 3"):
        read(CLEAN, label=label)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "9"], ("9", "10")),
        (["+1", "-1", "1.0", "1", "-1e0"], ("-1", "+1")),
        (["9", "10a"], ("10a", "9")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
        (["NA", "EU"], ("EU", "NA")),
        (["-", "+"], ("+", "-")),
        (["True", "False"], ("False", "True")),
    ],
)
def test_the_greater_label_is_positive(read, labels, classes):
    data = read("x,y\n" + "".join(f"{k},{label}\n" for k, label in enumerate(labels)))
    assert data.classes.labels == classes


def test_positive_chooses_the_class_and_joins_the_rest(read):
    assert read(CLEAN, positive="café").y.tolist() == [1, -1, 1, -1]
    data = read(CLEAN + "1,2,eel\n", positive="dog")
    assert (data.y.tolist(), data.classes.labels[0]) == ([-1, 1, -1, 1, -1], "not dog")
    assert "the negative class joins 'café', 'eel'" in data.report
    with pytest.raises(DataError, match="'cow' is none of the labels"):
        read(CLEAN, positive="cow")


def test_more_than_two_classes(read):
    data = read("x,y\n1,10\n2,9\n3,+2\n4,2.0\n5,9\n6,10\n")
    assert (data.classes.labels, data.places.tolist()) == (("+2", "9", "10"), [2, 1, 0, 0, 1, 2])
    assert data.report[1] == "there are 3 classes: '+2' (2 rows), '9' (2 rows), '10' (2 rows)"
    assert read("x,y\n1,soft\n2,hard\n3,none\n").classes.labels == ("hard", "none", "soft")


def test_a_third_class_that_may_be_a_slip_gets_a_note(read):
    report = "\n".join(read(CLEAN + "1,2,Dog\n").report)
    assert "slip of the pen: 'Dog' (only on line 6)" in report
    assert "'Dog' and 'dog' differ in letter case only" in report
    with pytest.raises(DataError, match=r"3 labels, and --exact needs two: 'Dog' \(only on line 6\).*--positive"):
        read(CLEAN + "1,2,Dog\n", two_classes_for="--exact")


def test_truth_values_are_features(read):
    assert read("a,b,y\nTrue,FALSE,p\nFalse,1,q\n").X.tolist() == [[1, 0], [0, 1]]


def test_lines_and_values_hold_across_chunks(read, monkeypatch):
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 1)
    text = "".join(f"{k},{'b' if k > 2400 else 'a'}\n" for k in range(2500))
    data = read(text)
    assert (data.X[:, 0].tolist(), data.y.sum()) == (list(range(2500)), 99 - 2401)
    with pytest.raises(DataError, match="line 2223, column 1"):
        read(text.replace("2222", "x"))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.integers(1, 3).flatmap(
        lambda p: st.lists(
            st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=p, max_size=p), min_size=2, max_size=5
        )
    ),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([("no", "yes"), (0, 1)]),
    st.booleans(),
)
def test_every_float_comes_back_to_the_bit(tmp_path_factory, rows, marks, quoting, labels, header):
    frame = pd.DataFrame(rows).add_prefix("x").assign(kind=np.resize(labels, len(rows)))
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], quoting=quoting, header=header, index=False)
    assert read_for_fit(path, Options()).X.tolist() == rows
