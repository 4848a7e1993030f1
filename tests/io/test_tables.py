import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic import KinesicError
from kinesic.io.read_table import read_table, read_table_blocks
from kinesic.io.table import Column, write_table

AS_SAVED = {
    "clean": "file,nose_x\na.jpg,1.5\nb.jpg,\n",
    "spreadsheet": "\ufeffFile;Nose X;\r\na.jpg;1,5;\r\n;;\r\nb.jpg;;\r\n",
    "titled": "Results, by file\n\nFILE\tNOSE_X\n\na.jpg\t1.5\nb.jpg\n",
    "quoted": '"file", "nose_x"\n"a.jpg", "1,5"\n"b.jpg", NaN',
    "joined": "file,nose_x\na.jpg,1.5\nfile,nose_x\nb.jpg,NA\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_tables_as_people_save_them(tmp_path, form):
    (tmp_path / "a.csv").write_bytes(AS_SAVED[form].encode())
    table = read_table(tmp_path / "a.csv", ["file", "nose_x"])
    assert table.texts("file") == ["a.jpg", "b.jpg"]
    np.testing.assert_array_equal(table.numbers("nose_x"), [1.5, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,nose_x\na.jpg,1,5\n", "line 2: there are more cells"),
        ("file;nose_x\na.jpg;1.234,5\n", "line 2: nose_x is '1.234,5'"),
        ("file,nose_x,Nose_X\na.jpg,1,2\n", "two columns named nose_x"),
        ("a.jpg,1\n", "no header"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(KinesicError, match=cause):
        read_table(tmp_path / "a.csv", ["file", "nose_x"]).numbers("nose_x")


@given(st.text('=+-@ \t,;"\n{}%nan1é', min_size=1))
def test_file_names_stay_text(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(path, [Column("file", np.array([name], object)), Column("x", np.array([np.nan]))])
    with open(path, newline="", encoding="utf-8") as file:
        _, (cell, empty) = csv.reader(file)
    assert cell.removeprefix("./") == name
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert empty == ""


@given(st.integers(1, 60))
def test_blocks_end_between_rows_and_keep_their_line_numbers(tmp_path_factory, characters):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_text('Title\nfile,nose_x\n"a\n,b",1\n\n"c ""d""",2\ne,3')
    tables = read_table_blocks(path, ["file", "nose_x"], characters)
    assert [row for table in tables for row in table.rows] == [
        (4, ["a\n,b", "1"]),
        (6, ['c "d"', "2"]),
        (7, ["e", "3"]),
    ]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "1", "-2,5", "1e3", "NA", " 7", '"8"']), min_size=3, max_size=3
        ),
        max_size=4,
    ),
    st.booleans(),
)
def test_every_parser_gives_the_same_numbers(tmp_path_factory, rows, with_arrow):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_text("\n".join(map(";".join, ["abc", *rows])))
    table = read_table(path, "abc")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kinesic.io.read_table._LEAST_FOR_ARROW", 0 if with_arrow else 1000)
        np.testing.assert_array_equal(table.columns("ca"), [table.numbers("c"), table.numbers("a")])
