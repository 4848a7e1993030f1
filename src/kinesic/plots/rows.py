"""A table to plot, from a CSV file or from a DataFrame."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.io.read_table import read_table
from kinesic.io.sources import existing_paths
from kinesic.plots.names import key_of, one_of

_USUAL_COLUMNS = ("file", "person", "tier", "label", "start", "end")


class Rows:
    def __init__(
        self, table: str | os.PathLike[str] | Mapping[str, Any], wanted: Sequence[str]
    ) -> None:
        """A file's header is the line that holds some of the `wanted` columns, or of ours."""
        self._file, self._columns = None, {}
        if isinstance(table, str | os.PathLike):
            (path,) = existing_paths(Path(table))
            self._file = read_table(path, [*map(key_of, wanted), *_USUAL_COLUMNS])
        else:
            self._columns = {key_of(str(name)): table[name] for name in table}
        self.names = self._file.names if self._file else list(self._columns)

    def column(self, name: str) -> str:
        return one_of(name, self.names, "column")

    def texts(self, column: str) -> np.ndarray:
        if self._file:
            return np.array(list(map(_unescaped, self._file.texts(column))), object)
        cells = (str(cell).strip() for cell in self._columns[column])
        return np.array(["" if cell in ("nan", "None", "<NA>") else cell for cell in cells], object)

    def numbers(self, column: str) -> np.ndarray:
        if self._file:
            return self._file.numbers(column)
        try:
            return np.array(self._columns[column], float)
        except (TypeError, ValueError):
            raise KinesicError(f"the column {column} holds more than numbers") from None

    def having(self, column: str, value: str) -> np.ndarray:
        """A flag for each row. Some row must have the value, in any letter case."""
        cells = self.texts(column)
        flags = np.array([cell.casefold() == value.strip().casefold() for cell in cells], bool)
        if not flags.any():
            known = ", ".join(list(dict.fromkeys(cells))[:20])
            raise KinesicError(f"no row has the {column} {value!r}: there are {known or 'none'}")
        return flags


def _unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking "+gesture" for a formula."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in tuple("=+-@") else cell
