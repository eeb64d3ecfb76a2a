"""What other programs put into a table beside its data."""

import pytest

from svmnum import DataError

X = [[1.5, 2], [1, 1.5], [2, 1.25], [4.5, 5], [5, 4.25], [3, 4.5]]
ROWS = [f"{u},{v},{kind}" for (u, v), kind in zip(X, "000111", strict=True)]
BODY = "".join(f"{row}\n" for row in ROWS)
WORDS = "red,small,a\nred,large,a\nblue,small,b\n"
KEEL = "@attribute kind{a,b}\n@attribute u real[1.0,5.0]\n@attribute v integer [1, 9]\n{}@data\na,1,2\nb,3,4\n"


def with_column(name, values, last=False):
    pairs = zip([name, *values], ["u,v,kind", *ROWS], strict=True)
    return "".join(f"{row},{cell}\n" if last else f"{cell},{row}\n" for cell, row in pairs)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("name", ["id", "PassengerId", "Sl. No.", "userid", "RowNumber", "index", "UUID"])
@pytest.mark.parametrize("values", ["123456", [907, 12, 55, 3, 80, 41], ["a1", "7", "c", "d-4", "", "f"]], ids=str)
def test_an_identifier_is_left_out_and_reported(read, name, values, last):
    data = read(with_column(name, values, last))
    assert (data.X.tolist(), data.columns.label_name) == (X, "kind")
    assert "which is an identifier" in data.report[-1]
    assert read(with_column(name, values, last).partition("\n")[2], data).X.tolist() == X


@pytest.mark.parametrize(
    ("name", "values"),
    [("id", "123455"), ("hours", "123456"), ("valid", "192837"), ("heat_index", "192837"), ("NO", [0.5, *"23456"])],
)
def test_what_only_resembles_an_identifier_is_fitted(read, name, values):
    assert read(with_column(name, values)).X.shape == (6, 3)


def test_an_identifier_that_repeats_far_down_is_fitted(read):
    assert read("id,u,y\n" + "".join(f"{k % 1500},{k % 7},{k % 2}\n" for k in range(1501))).columns.count == 2


@pytest.mark.parametrize("last", [False, True])
def test_keep_fits_an_identifier_and_predict_needs_it(read, last):
    text = with_column("id", "123456", last)
    data = read(text, keep=["id"])
    assert (data.X.shape, data.columns.label_name) == ((6, 3), "kind")
    assert read(text, data).X.tolist() == read(text.partition("\n")[2], data).X.tolist() == data.X.tolist()
    with pytest.raises(DataError, match="lacks 1 column of the model: 'id'"):
        read("u,v\n1,2\n", data)
    with pytest.raises(DataError, match="--keep is for features"):
        read(text, keep=["id"], ignore=["id"])


def test_an_identifier_alone_is_no_data(read):
    with pytest.raises(DataError, match="--keep id"):
        read("id,y\n1,a\n2,b\n")


@pytest.mark.parametrize("text", ["id,u,v\n7,9,2\n4,8,3\n", "u,v,ID\n9,2,1\n8,3,0\n", "id,u,v,y\n1,9,2,0\n2,8,3,1\n"])
def test_a_model_without_names_leaves_out_a_named_identifier(read, text):
    assert read(text, read(BODY)).X.tolist() == [[9, 2], [8, 3]]


@pytest.mark.parametrize(
    "text", ["id,u,v\n5,9,1\n2,8,0\n", "1,9,1\n2,8,0\n3,1,0\n", "70,9,1\n20,8,0\n33,1,4\n", "9,0,2\n9,0,2\n7,1,1\n"]
)
def test_a_column_that_may_be_a_feature_is_not_taken_for_the_label(read, text):
    train = read(BODY)
    with pytest.raises(DataError, match="--label"):
        read(text, train)
    assert read(text, train, ignore=["1"]).labels is None


def test_not_any_column_is_the_rest(read):
    with pytest.raises(DataError, match="not the model's labels"):
        read("7,1,0.5\n7,2,1.5\n", read(BODY + "1,1,2\n", positive="1"))


def test_a_feature_may_count_the_rows(read):
    text = "1,5,0\n2,4,0\n3,9,1\n4,7,1\n"
    assert read(text, read(text)).places.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "row",
    [
        "{} {},a",
        "a,{} {}",
        "{} {}\ta",
        "{};{},a",
        "{},{};a",
        '"[{}, {}]",a',
        "[{}, {}],a",
        "[{} {}],a",
        '"({}, {})",a',
        '"array([{}, nan, {}], dtype=float32)",a',
        '"[np.float64({}), np.float64({})]",a',
    ],
)
def test_several_numbers_in_a_cell_are_refused(read, row):
    text = "".join(
        row.replace(",a", f",{kind}").format(u + 0.125, v) + "\n" for (u, v), kind in zip(X, "aaabbb", strict=True)
    )
    with pytest.raises(DataError, match="several values in one cell"):
        read(text, header=False)


def test_bins_and_declared_categories_may_hold_two_numbers(read):
    assert read('age,y\n"(0, 10]",a\n"(10, 20]",b\n').columns.features == 2
    assert read("size,y\n2 4,a\n4 8,b\n", categorical=["size"]).columns.features == 2


@pytest.mark.parametrize("again", ["u,v,kind", '"u","v","kind"', "\ufeffU, V, Kind"])
def test_a_repeated_header_is_skipped(read, again):
    data = read("\n".join(["u,v,kind", *ROWS[:2], again, *ROWS[2:], again]))
    assert (data.X.tolist(), data.lines.tolist()) == (X, [2, 3, 5, 6, 7, 8])
    assert data.report[2:] == ["skipped the header where it comes again (lines 4, 9)"]


def test_a_repeated_header_among_words_is_no_class(read):
    text = f"colour,size,kind\n{WORDS}" * 2
    with pytest.raises(DataError, match="line 1 may be column names or data"):
        read(text)
    for data in (read(text, header=True), read(text, label="kind"), read(text.replace("kind", "class"))):
        assert (data.classes.labels, data.X.shape) == (("a", "b"), (6, 4))
    assert read(WORDS * 2).X.shape == (6, 4)


@pytest.mark.parametrize(
    ("values", "named"), [("555999", True), ("pppqqq", True), ("555959", False), ("555555", False)]
)
def test_a_column_that_restates_the_label_is_named(read, values, named):
    assert ("('code') only restates the label" in read(with_column("code", values)).report[-1]) == named


def test_keel_says_what_the_columns_are_for(read):
    data = read(KEEL.replace("{}", "@inputs u, v\n@outputs Kind\n"))
    assert (data.X.tolist(), data.classes.labels) == ([[1, 2], [3, 4]], ("a", "b"))
    assert read(KEEL.replace("{}", "@input v\n@output kind\n")).X.tolist() == [[2], [4]]
    assert read(KEEL.replace("{}", "@inputs u, v\n")).classes.labels == ("a", "b")
    assert read(KEEL.replace("{}", "@outputs kind, v\n"), label="kind").X.tolist() == [[1], [3]]
    for lines, message in [("@outputs kind, v\n", "declares 2 outputs"), ("@inputs w\n", "line 4: 'w' is none")]:
        with pytest.raises(DataError, match=message):
            read(KEEL.replace("{}", lines))


def test_doubled_tabs_align_unless_they_hold_a_missing_cell(read):
    text = BODY.replace(",", "\t")
    assert read("u\t\tv\tkind\n" + text).X.tolist() == X
    assert read(text * 50 + "\t7\t\t\t8\t1\n").X[-1].tolist() == [7, 8]
    with pytest.raises(DataError, match="line 7, column 2: the value is missing"):
        read(text + "7\t\t1\n")


@pytest.mark.parametrize("top", ["6,2,low,high", "6,2", "6 3", "6", "6,2,2,0", "6,2,2", '"6","2"', "6,2\nu,v,kind"])
def test_a_first_line_of_counts_is_skipped(read, top):
    data = read(f"{top}\n{BODY}")
    assert (data.X.tolist(), data.report[2]) == (X, "skipped line 1, which counts the rows and columns")


def test_counts_must_be_right_and_unlike_a_row(read):
    assert len(read("6,2,1\n" + BODY).X) == 7
    assert len(read("2,3,low,high\n1,2,3,0\n4,5,6,1\n").X) == 2
    with pytest.raises(DataError, match="line 1 has 2 cells"):
        read("7,2\n" + BODY)
