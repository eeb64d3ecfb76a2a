import pytest

from svmnum import DataError

TRAIN = "a,kind,b\n1,cat,2\n3,dog,4\n"


@pytest.mark.parametrize(
    ("content", "y"),
    [
        ("a,kind,b\n5,dog,6\n", 1),
        ("b,a\n6,5\n", 0),
        ("Kind;note; B ;A\ncat;seen twice;6;5\n", -1),
        (",a,b\n0,5,6\n", 0),
        ("a,b,kind\n5,6,\n", 0),
        ("a,b,kind\n5,6,eel\n", 0),
        ("Title\n\nid,name,town,b,a\nx1,Rex,Leeds,6,5\n", 0),
        ("5,6\n", 0),
        ("5,dog,6\n", 1),
        ("5,?,6\n", 0),
        ("dog 1:5 2:6\n", 1),
    ],
)
def test_columns_are_matched_to_the_model(read, content, y):
    data = read(content, read(TRAIN, label="kind"))
    assert ((data.X @ [[1, 0], [0, 1]]).tolist(), data.y.tolist()) == ([[5, 6]], [y])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,c\n5,6\n", "lacks 1 column of the model: 'b'"),
        ("a,b,a\n5,6,7\n", "more than one column is named 'a'"),
        ("5\n", "has 1 column, but the model has 2 features"),
        ("5,6,7,8\n", "has 4 columns, but the model has 2 features"),
        ("101,5,6\n102,7,8\n", "not the model's labels; .* --label"),
        ("b,a\n6,\n", r"line 2, column 2 \('a'\): the value is missing"),
    ],
)
def test_columns_that_do_not_match_are_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content, read(TRAIN, label="kind"))


def test_label_names_the_column_to_leave_out(read):
    content = "".join(f"{k},5,6\n" for k in range(2000))
    assert read(content, read(TRAIN, label="kind"), label="1").X.tolist() == [[5, 6]] * 2000


def test_names_that_differ_only_in_case_or_not_at_all_stay_apart(read):
    assert read("X,x\n6,5\n", read("x,X,y\n1,2,a\n3,4,b\n")).X.tolist() == [[5, 6]]
    assert read("y,x,x\na,5,6\n", read("x,x,y\n1,2,a\n3,4,b\n")).X.tolist() == [[5, 6]]


def test_names_that_are_numbers_are_known_again(read):
    train = read("2019,2020,won\n1,2,0\n3,4,1\n", header=True)
    assert read("2020,2019\n6.5,5\n", train).X.tolist() == [[5, 6.5]]


def test_a_row_of_data_is_not_taken_for_numbered_names(read):
    train = read("0,1,label\n5,6,a\n7,8,b\n")
    assert read("1,0,a\n1,1,b\n", train).X.tolist() == [[1, 0], [1, 1]]
    with pytest.raises(DataError, match="--header or --no-header"):
        read("0,1\n1,1\n", train)
    assert read("0,1\n1,1\n", train, header=False).X.tolist() == [[0, 1], [1, 1]]
    assert read("0,1\n1,1\n", train, header=True).X.tolist() == [[1, 1]]
    assert read("1,0,label\n6,5,a\n", train).X.tolist() == [[5, 6]]


@pytest.mark.parametrize("content", ["x\n1.5\n2.5\n", "1.5\n2.5\n", "Sizes, new\nx\n1.5\n2.5\n"])
def test_one_column(read, content):
    assert read(content, read("x,y\n1,a\n2,b\n")).X.tolist() == [[1.5], [2.5]]


@pytest.mark.parametrize("content", ["1,5\n2,5\n", "x\n1,5\n2,5\n"])
def test_one_column_with_decimal_commas_needs_the_flag(read, content):
    train = read("x;y\n1;a\n2;b\n")
    with pytest.raises(DataError, match="--decimal comma"):
        read(content, train)
    assert read(content, train, decimal=",").X.tolist() == [[1.5], [2.5]]
