import pytest

from sparsenmf import InputError
from sparsenmf.data.delimited import DelimitedText


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return DelimitedText(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        "1234.5,2\n3,0.25",
        '"1,234.5",2\r3,.25\r',
        "1.234,5;2\n3;0,25",
        "1 234,5\t2\n3\t2,5E-1",
        "  1234,5  2\n     3  0,25\n",
        "sep=|\n1234.5|2\n\n3|0.25",
        "My table;;\n;;\n1234.5;2;\n3;0.25;\n",
    ],
)
def test_one_table_in_many_spellings(tmp_path, text):
    read = table(tmp_path, text)
    values = [[read.number(cell) for cell in cells] for _, cells in read.rows()]
    assert values == [[1234.5, 2], [3, 0.25]]


def test_rows_keep_line_numbers_gaps_and_quoted_separators(tmp_path):
    read = table(tmp_path, 'Title\n\n,"a;b",c\nx y,1,\n')
    assert list(read.rows()) == [(3, ["", "a;b", "c"]), (4, ["x y", "1", ""])]


@pytest.mark.parametrize("text", ["1\t2\n1,234\t5", "1;2\n1.234;5"])
def test_a_mark_that_may_be_either_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"line 2: 1.234 may be a fraction"):
        table(tmp_path, text).number("1")


@pytest.mark.parametrize("cell", ["", "a", "1_0", "1.2.3", "12 3", "5%"])
def test_what_is_not_a_number(tmp_path, cell):
    assert table(tmp_path, "1,2").number(cell) is None


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="not UTF-8"):
        table(tmp_path, "é,1", encoding)
