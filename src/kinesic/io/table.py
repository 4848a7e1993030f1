"""Writing CSV files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output, check_output

_ROWS_AT_ONCE = 512
_FORMULA_STARTS = ("=", "+", "-", "@")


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
            file.writelines(_lines(columns))


def _lines(columns: list[Column]) -> Iterable[bytes]:
    texts = [column for column in columns if column.values.dtype == object]
    numbers = [column for column in columns if column.values.dtype != object]
    line = (
        ",".join("{}" if c.values.dtype == object else f"%.{c.decimals}f" for c in columns) + "\n"
    )
    for rows in blocks(len(columns[0].values), _ROWS_AT_ONCE):
        block = np.column_stack([column.values[rows] for column in numbers])
        text = (line * len(block) % tuple(block.ravel().tolist())).replace("nan", "")
        cells = ([_escape(c.name, value) for value in c.values[rows]] for c in texts)
        text = text.format(*(cell for row in zip(*cells, strict=True) for cell in row))
        yield text.encode(errors="backslashreplace")


def check_table(path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Raise a KinesicError unless `path` is a `.csv` file that may be written."""
    if path.suffix.lower() != ".csv":
        raise KinesicError(f"cannot write {path}: its name must end in .csv")
    check_output(path, overwrite, inputs)


def save_table(path: Path, columns: list[Column], overwrite: bool) -> None:
    """`write_table`, atomically."""
    with atomic_output(path, overwrite) as partial:
        write_table(partial, columns)


def _looks_like_formula(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS) or text[:1].isspace()


def _escape(column: str, text: str) -> str:
    if _looks_like_formula(text):
        # Stop spreadsheets from running it as a formula. With "./", a path stays valid.
        text = f"./{text}" if column.endswith("file") else f"'{text}"
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\t\r\n') else text


def file_of_cell(cell: str) -> str:
    """The file name in a cell, without the escape that `write_table` added."""
    return cell[2:] if cell.startswith("./") and _looks_like_formula(cell[2:]) else cell
