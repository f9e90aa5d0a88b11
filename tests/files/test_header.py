import pytest

from featsift.errors import InputError

BODY = "1,2.5,x\n3,4.5,y\n5,6.5,x\n7,8.5,x\n9,0.5,y\n"


@pytest.mark.parametrize(
    "top",
    [
        "Sales report\n\na,b,c\n",
        "Sales report,,\n,,\na,b,c\n",
        "# Exported: today\n# Source: shop, north\na,b,c\n",
        "Details,,Values\na,b,c\n",
        "Exported,2026-01-05\na,b,c\n",
        "a,b,c\nkg,cm,\n",
        "a,b,c\n$,,\n",
        "a,b,c\n-,-,\n",
        "a,b,c\n----,---,---\n",
        "a,b,c\nkg,cm,text\n",
        "A,B,C\na,b,c\n",
        "a,b,c\n,kg,\n",
        "a,b,c\n(n),[m/s],(label)\n",
        "X1,X2,Y\na,b,c\n",
        "Q1,Q2,Q3\na,b,c\n%,%,\n",
        "Money,,c\na,b,\n",
        "Money,Money,Kind\na,b,c\n",
    ],
)
def test_lines_around_the_header_are_skipped(read, top):
    assert read(top + BODY) == read("a,b,c\n" + BODY)
    assert read(top + BODY)["a"] == [1, 3, 5, 7, 9]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (BODY, [1, 3, 5, 7, 9]),
        ("1,2,3\n4,5,6\n", [1, 4]),
        ("NA,2.5\n1,3.5\n2,4.5\n", [None, 1, 2]),
        ("1,,,\n2,3,4,5\n6,7,8,9\n", [1, 2, 6]),
        ("p,x\np,y\ne,x\ne,y\np,y\ne,x\n", list("ppeepe")),
    ],
)
def test_file_without_a_header_keeps_its_first_row(read, text, first):
    assert read(text)["x0"] == first


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n0.5,0.1,0.7\n0.2,0.9,0.3\n",
        "country,2024,2025\nPeru,5,9\nChad,7,3\n",
        "country,1/22/20,1/23/20\nPeru,5,9\nChad,7,3\n",
        "colour,size\nred,big\nblue,small\nred,big\nred,small\nblue,big\n",
    ],
)
def test_unusual_names_are_a_header(read, text):
    assert list(read(text)) == text.split("\n")[0].split(",")


def test_doubtful_first_row_names_the_options(read):
    text = "10,7,kind\n" + BODY
    with pytest.raises(InputError, match="--header or --no-header"):
        read(text)
    assert list(read(text, header=True)) == ["10", "7", "kind"]
    assert read(text, header=False)["x2"][0] == "kind"


def test_title_above_a_file_without_a_header_is_not_guessed(read):
    with pytest.raises(InputError, match="--no-header"):
        read("Sales\n" + BODY)
    assert read("Sales\n" + BODY, header=False)["x0"] == [1, 3, 5, 7, 9]


def test_blank_name_gets_its_position(read):
    assert read(",a\n0,5\n1,7\n") == {"x0": [0, 1], "a": [5, 7]}


def test_repeated_names_are_listed(read):
    with pytest.raises(InputError, match="repeats 'a', 'b'"):
        read("a,b,a ,b,c\n1,2,3,4,5\n")


def test_names_repeated_under_groups_take_their_titles(read):
    names = read("id,Before,,After,\n,mean,sd,mean,sd\n" + "1,2,3,4,5\n" * 5)
    assert list(names) == ["id", "Before mean", "Before sd", "After mean", "After sd"]


def test_first_row_with_dashes_for_gaps_is_data(read):
    assert read("q1,q2,q3,q4,q5\n-,-,Al,Bo,Cy\n" + "1,2,x,y,z\n" * 9)["q3"][0] == "Al"


def test_stray_word_in_the_first_row_is_not_a_unit(read):
    with pytest.raises(InputError, match="row 1: 'forty'"):
        read("a,b\nforty,\n" + "1,2\n" * 20)


@pytest.mark.parametrize("mark", [" ", ",", "\t", ";"])
def test_header_of_r_has_one_name_too_few(read, mark):
    lines = [['"a"', '"b c"'], ['"1"', "2.5", '"x y"'], ['"2"', "NA", r'"a \"z\" b"']]
    text = "".join(mark.join(line) + "\n" for line in lines)
    assert read(text) == {"x0": [1, 2], "a": [2.5, None], "b c": ["x y", 'a "z" b']}
