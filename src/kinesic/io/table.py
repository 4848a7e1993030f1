"""Writing CSV files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import check_output
from kinesic.io.csv_text import looks_like_formula, rows_text


@dataclass(frozen=True)
class Column:
    """One column of a CSV file, written with a fixed number of `decimals`."""

    name: str
    values: np.ndarray
    """(rows,): numbers, booleans, or strings with the dtype `object`."""
    decimals: int = 0


def write_table(path: Path, columns: list[Column], above: Sequence[Sequence[str]] = ()) -> None:
    """Write a CSV file, with NaN as an empty cell. `above` holds header rows before the names."""
    write_table_blocks(path, [columns], above)


def write_table_blocks(
    path: Path, tables: Iterable[list[Column]], above: Sequence[Sequence[str]] = ()
) -> None:
    """Write the rows of several tables with the same columns as one."""
    with open(path, "wb") as file:
        for count, columns in enumerate(tables):
            for row in () if count else [*above, [column.name for column in columns]]:
                file.write((",".join(row) + "\n").encode(errors="backslashreplace"))
            for rows in blocks(len(columns[0].values)):
                file.write(rows_text([Column(c.name, c.values[rows], c.decimals) for c in columns]))


def check_table(path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Raise a KinesicError unless `path` is a `.csv` file that may be written."""
    if path.suffix.lower() != ".csv":
        raise KinesicError(f"cannot write {path}: its name must end in .csv")
    check_output(path, overwrite, inputs)


def file_of_cell(cell: str) -> str:
    """The file name in a cell, without the escape that `write_table` added."""
    return cell[2:] if cell.startswith("./") and looks_like_formula(cell[2:]) else cell
