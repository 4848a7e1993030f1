"""Writing CSV files."""

from collections.abc import Sequence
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
    name: str
    values: np.ndarray
    """Numbers, flags, or texts as objects."""
    decimals: int = 0


def write_table(path: Path, columns: list[Column], above: Sequence[Sequence[str]] = ()) -> None:
    """What is NaN is left empty. `above` holds header rows that come before the names."""
    texts = [column for column in columns if column.values.dtype == object]
    numbers = [column for column in columns if column.values.dtype != object]
    line = (
        ",".join("{}" if c.values.dtype == object else f"%.{c.decimals}f" for c in columns) + "\n"
    )
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(",".join(row) + "\n" for row in [*above, [c.name for c in columns]])
        for rows in blocks(len(columns[0].values), _ROWS_AT_ONCE):
            block = np.column_stack([column.values[rows] for column in numbers])
            text = (line * len(block) % tuple(block.ravel().tolist())).replace("nan", "")
            cells = ([_cell(c.name, value) for value in c.values[rows]] for c in texts)
            file.write(text.format(*(cell for row in zip(*cells, strict=True) for cell in row)))


def check_table(path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
    if path.suffix.lower() != ".csv":
        raise KinesicError(f"cannot write {path}: its name must end in .csv")
    check_output(path, overwrite, inputs)


def save_table(path: Path, columns: list[Column], overwrite: bool) -> None:
    with atomic_output(path, overwrite) as partial:
        write_table(partial, columns)


def _is_risky(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS) or text[:1].isspace()


def _cell(column: str, text: str) -> str:
    if _is_risky(text):
        # No longer a formula to a spreadsheet, and a path is still the same path.
        text = f"./{text}" if column.endswith("file") else f"'{text}"
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\t\r\n') else text


def file_of_cell(cell: str) -> str:
    return cell[2:] if cell.startswith("./") and _is_risky(cell[2:]) else cell
