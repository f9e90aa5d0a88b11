import pytest

from featsift.errors import InputError


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("年龄,收入,违约", "gbk"),
        ("Temp °C,Cost £,c", "cp1252"),
        ("£20,µg,c", "cp1252"),
        ("Âge,b,c", "cp1252"),
        ("Größe,b,c", "cp1252"),
        ("恒春,價格,數量", "cp950"),
        ("나이,성별,소득", "cp949"),
        ("ηλικία,φύλο,τιμή", "cp1253"),
        ("年齡,收入,違約", "big5"),
        ("年齢,収入,名前", "cp932"),
        ("âge,café,prix", "cp1252"),
        ("возраст,доход,цель", "cp1251"),
        ("年龄,é,c", "utf-16"),
        ("℃,µm,№", "utf-8"),
        ("é,b,c", "utf-8-sig"),
    ],
)
def test_names_above_many_numbers_are_decoded(read, names, encoding):
    assert list(read((names + "\n" + "1,2,7\n" * 500).encode(encoding))) == names.split(",")


def test_encoding_can_be_given(read):
    assert list(read("나이,b\n1,2\n".encode("cp949"), encoding="cp949")) == ["나이", "b"]


def test_wrong_encoding_is_named_by_its_line(read):
    with pytest.raises(InputError, match=r"line 1502 .*--encoding"):
        read(("a,b\n" + "1,x\n" * 1500 + "2,é\n").encode("cp1252"), encoding="utf-8")


def test_utf16_is_known_by_its_mark(read):
    assert read(("a,b\n" + "1,😀\n" * 3000).encode("utf-16"))["b"] == ["😀"] * 3000


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("温度,b,c", "gbk"),
        ("price(岁),b,c", "gbk"),
        ("가격,b,c", "cp949"),
        ("yaş,b,c", "cp1254"),
        ("âge,café,prix", "mac_roman"),
        ("Größe,Gewicht,Länge", "cp850"),
    ],
)
def test_doubtful_guess_is_an_error(read, names, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read((names + "\n" + "1,2,7\n" * 50).encode(encoding))
