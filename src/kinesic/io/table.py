"""Writing CSV files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Column:
    name: str
    values: np.ndarray
    """Numbers, flags, or file names as objects."""
    decimals: int = 0


def write_table(path: Path, columns: list[Column]) -> None:
    """What is NaN is left empty."""
    texts = [column for column in columns if column.values.dtype == object]
    numbers = [column for column in columns if column.values.dtype != object]
    line = (
        ",".join("{}" if c.values.dtype == object else f"%.{c.decimals}f" for c in columns) + "\n"
    )
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(",".join(column.name for column in columns) + "\n")
        for first in range(0, len(columns[0].values), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            block = np.column_stack([column.values[rows] for column in numbers])
            text = (line * len(block) % tuple(block.ravel().tolist())).replace("nan", "")
            names = zip(*(column.values[rows] for column in texts), strict=True)
            file.write(text.format(*(_file_cell(name) for row in names for name in row)))


def _file_cell(name: str) -> str:
    if name.lstrip().startswith(("=", "+", "-", "@")) or name[:1].isspace():
        # Still the same path, and no longer a formula to a spreadsheet.
        name = f"./{name}"
    return '"' + name.replace('"', '""') + '"' if set(name) & set(',;"\t\r\n') else name
