"""Reading a CSV file as people save it: any separator or letter case, a title, empty rows."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_number

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_BLOCK_CHARACTERS = 1 << 22
_LEAST_FOR_ARROW = 1 << 22
"""Characters. NumPy parses fewer in the time that it takes to import PyArrow."""
_WORDS = dict.fromkeys(("", "nan", "na", "n/a", "#n/a", "null", "none", "-"), math.nan)
_WORDS |= {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Table:
    """Rows of a CSV file. Column names are in lower case, with underscores between words."""

    path: Path
    names: list[str]
    separator: str
    head: list[str]
    """The file's lines down to the one with the column names."""
    text: str
    """The rows."""
    lines_before: int

    @cached_property
    def rows(self) -> list[tuple[int, list[str]]]:
        """Each data row's line number and cells. Empty rows and repeated headers are skipped."""
        rows, count = [], len(self.names)
        names = _cells(self.path, self.head[-1:], self.separator)[0][1]
        for line, cells in _cells(self.path, self.text.split("\n"), self.separator):
            if not any(cells) or cells == names:
                continue
            if any(cells[count:]):
                where = f"{self.path}, line {self.lines_before + line}"
                raise KinesicError(f"{where}: there are more cells than column names")
            rows.append((self.lines_before + line, cells + [""] * (count - len(cells))))
        return rows

    def row_above(self, first_cell: str) -> list[str]:
        """The row above the header that starts with `first_cell`, or an empty list."""
        above = _cells(self.path, self.head[:-1], self.separator)
        return next((row for _, row in above if row and _normalised(row[0]) == first_cell), [])

    def texts(self, name: str) -> list[str]:
        """One column's cells."""
        index = self._column_index(name)
        return [cells[index] for _, cells in self.rows]

    def numbers(self, name: str) -> np.ndarray:
        """One column as (rows,) floats, NaN where it is empty. A comma is a decimal mark."""
        values = []
        for (line, _), text in zip(self.rows, self.texts(name), strict=True):
            try:
                word = text.lower()
                values.append(_WORDS[word] if word in _WORDS else parse_number(word))
            except ValueError:
                raise KinesicError(
                    f"{self.path}, line {line}: {name} is {text!r}, which is not a number"
                ) from None
        return np.array(values)

    def columns(self, names: Sequence[str]) -> list[np.ndarray]:
        """Like `numbers` for several columns, and many times faster if all cells are numbers."""
        indices = list(map(self._column_index, names))
        text = self.text if self.separator == "," else self.text.replace(",", ".")
        is_worth_arrow = len(text) >= _LEAST_FOR_ARROW and find_spec("pyarrow") is not None
        for parse in (_parse_in_arrow, _parse_in_numpy) if is_worth_arrow else (_parse_in_numpy,):
            with suppress(ValueError):
                return list(map(parse(text, self.separator, len(self.names)).__getitem__, indices))
        return list(map(self.numbers, names))

    @cached_property
    def _indices(self) -> dict[str, int | None]:
        """None for a name that several columns have."""
        counts = Counter(self.names)
        return {name: at if counts[name] == 1 else None for at, name in enumerate(self.names)}

    def _column_index(self, name: str) -> int:
        if (index := self._indices.get(name)) is None:
            count = "no column" if name not in self.names else "two columns named"
            raise KinesicError(f"{self.path} has {count} {name}")
        return index


def read_table(path: Path, known: Collection[str]) -> Table:
    """Read a CSV file. Its header is the first line with two or more of the `known` names."""
    (table,) = read_table_blocks(path, known, -1)
    return table


def read_table_blocks(
    path: Path, known: Collection[str], characters: int = _BLOCK_CHARACTERS
) -> Iterator[Table]:
    """Read it as one or more tables, each with the rows in about this many characters."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            head, separator = _head(path, file, known)
            names = list(map(_normalised, _cells(path, head[-1:], separator)[0][1]))
            while not names[-1]:
                names.pop()
            lines_before, text = len(head), _whole_rows(file, characters)
            while True:
                yield Table(path, names, separator, head, text, lines_before)
                lines_before += text.count("\n")
                if not (text := _whole_rows(file, characters)):
                    return
    except UnicodeDecodeError as error:
        raise KinesicError(f"{path} is not a CSV file in UTF-8: save it as one") from error


def _whole_rows(file: TextIO, characters: int) -> str:
    pieces = [file.read(characters), file.readline()]
    # A cell in quotes may have several lines.
    quotes = sum(piece.count('"') for piece in pieces if '"' in piece)
    while quotes % 2 and pieces[-1]:
        pieces.append(file.readline())
        quotes += pieces[-1].count('"')
    return "".join(pieces)


def _parse_in_numpy(text: str, separator: str, count: int) -> np.ndarray:
    """(count, rows). Raises a ValueError unless each row is that many numbers or empty cells."""
    empty, nan = separator * 2, f"{separator}nan{separator}"
    lines = (line + separator for line in text.split("\n") if line.strip(separator))
    filled = [(s.replace(empty, nan).replace(empty, nan) if empty in s else s)[:-1] for s in lines]
    values = np.loadtxt(filled or ["?"], delimiter=separator, comments=None, ndmin=2)
    return values.reshape(len(values), count).T


def _parse_in_arrow(text: str, separator: str, count: int) -> np.ndarray:
    """The same, about three times as fast."""
    import pyarrow
    from pyarrow import csv as arrow_csv

    names, data = list(map(str, range(count))), text.encode()
    # Its own pool keeps what each thread has freed.
    pool = pyarrow.system_memory_pool()
    table = arrow_csv.read_csv(
        pyarrow.py_buffer(data),
        arrow_csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, "float64"), null_values=[""]),
        memory_pool=pool,
    )
    (batch,) = table.combine_chunks(pool).to_batches()
    values = batch.to_tensor(null_to_nan=True, row_major=False, memory_pool=pool).to_numpy().T
    if np.isnan(values[0]).any():
        raise ValueError("a row may be empty")
    return values


def _cells(path: Path, lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise KinesicError(f"{path} is not a CSV file: {error}") from error


def _head(path: Path, file: TextIO, known: Collection[str]) -> tuple[list[str], str]:
    """The lines down to the header, and its separator."""
    lines = []
    for _ in range(_HEADER_WITHIN_LINES):
        lines.append(line := file.readline().removesuffix("\n"))
        for separator in _SEPARATORS:
            if len({_normalised(cell) for cell in line.split(separator)}.intersection(known)) >= 2:
                return lines, separator
    raise KinesicError(f"{path} has no header with columns such as {', '.join(list(known)[:3])}")


def _normalised(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", name.strip().strip("\"'").strip().casefold())
