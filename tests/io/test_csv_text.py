import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic.io.csv_text import rows_text
from kinesic.io.growing_table import growing_table
from kinesic.io.table import Column

NUMBERS = st.floats(-1e9, 1e9) | st.sampled_from([np.nan, np.inf, 1e20, 0.0005, 2.675, -0.0, 1e4])


@given(st.lists(NUMBERS, max_size=6), st.integers(0, 7), st.sampled_from(["f4", "f8"]))
def test_numbers_are_written_as_python_writes_them(numbers, decimals, kind):
    values = np.array(numbers, kind)
    columns = [Column("a", np.arange(len(values)) > 1), Column("b", values, decimals)]
    lines = (f"{row > 1:d},{value:.{decimals}f}\n" for row, value in enumerate(values.tolist()))
    assert rows_text(columns).decode() == "".join(lines).replace("nan", "")


def test_text_stays_text_and_a_negative_number_stays_a_number():
    cells = np.array(["", 'é, "a"\nb', "=1+1", "-1.5", "-1+1", "nan"], object)
    assert rows_text([Column("a", cells)]).decode() == (
        '\n"é, ""a""\nb"\n\'=1+1\n-1.5\n\'-1+1\nnan\n'
    )


def test_a_growing_table_has_every_column_and_nothing_of_what_failed(tmp_path):
    def block(**cells):
        return [Column(name, np.array([cell], object)) for name, cell in cells.items()]

    with growing_table(tmp_path / "a.csv", False) as table:
        table.add(block(a="1\n,", c="2"))
        with pytest.raises(KeyError), table.all_or_nothing():
            table.add(block(z="9"))
            raise KeyError
        table.add(block(a="3", b="4", c="5"))
        table.add(block(d="6", a="7"))
    with open(tmp_path / "a.csv", newline="") as file:
        assert list(csv.reader(file)) == [
            list("abcd"), ["1\n,", "", "2", ""], ["3", "4", "5", ""], ["7", "", "", "6"],
        ]  # fmt: skip
