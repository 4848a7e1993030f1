"""Reading a CSV file as people save it: any separator or letter case, a title, empty rows."""

import csv
import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_number

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_WORDS = dict.fromkeys(("", "nan", "na", "n/a", "#n/a", "null", "none", "-"), math.nan)
_WORDS |= {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Table:
    """A CSV file's text. Column names are in lower case, with underscores between words."""

    path: Path
    names: list[str]
    separator: str
    lines: list[str]
    header: int
    """The index of the line with the column names."""

    @cached_property
    def rows(self) -> list[tuple[int, list[str]]]:
        """Each data row's line number and cells. Empty rows and repeated headers are skipped."""
        rows, count = [], len(self.names)
        (_, names), *below = _cells(self.path, self.lines[self.header :], self.separator)
        for line, cells in below:
            if not any(cells) or cells == names:
                continue
            if any(cells[count:]):
                where = f"{self.path}, line {self.header + line}"
                raise KinesicError(f"{where}: there are more cells than column names")
            rows.append((self.header + line, cells + [""] * (count - len(cells))))
        return rows

    def row_above(self, first_cell: str) -> list[str]:
        """The row above the header that starts with `first_cell`, or an empty list."""
        above = _cells(self.path, self.lines[: self.header], self.separator)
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
        """Like `numbers` for several columns, and ten times faster if all cells are numbers."""
        indices, sep = list(map(self._column_index, names)), self.separator
        lines = (line for line in self.lines[self.header + 1 :] if line.strip(sep))
        if sep != ",":
            lines = (line.replace(",", ".") for line in lines)
        empty, nan = sep * 2, f"{sep}nan{sep}"
        filled = [f"{line}{sep}".replace(empty, nan).replace(empty, nan)[:-1] for line in lines]
        with suppress(ValueError):
            values = np.loadtxt(filled or ["?"], delimiter=sep, comments=None, ndmin=2)
            if values.shape[1] == len(self.names):
                return [values[:, index] for index in indices]
        return list(map(self.numbers, names))

    def _column_index(self, name: str) -> int:
        if self.names.count(name) != 1:
            count = "no column" if name not in self.names else "two columns named"
            raise KinesicError(f"{self.path} has {count} {name}")
        return self.names.index(name)


def read_table(path: Path, known: Collection[str]) -> Table:
    """Read a CSV file. Its header is the first line with two or more of the `known` names."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise KinesicError(f"{path} is not a CSV file in UTF-8: save it as one") from error
    start, separator = _find_header(path, lines, known)
    names = list(map(_normalised, _cells(path, lines[start : start + 1], separator)[0][1]))
    while not names[-1]:
        names.pop()
    return Table(path, names, separator, lines, start)


def _cells(path: Path, lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise KinesicError(f"{path} is not a CSV file: {error}") from error


def _find_header(path: Path, lines: list[str], known: Collection[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in _SEPARATORS:
            if len({_normalised(cell) for cell in line.split(separator)}.intersection(known)) >= 2:
                return number, separator
    raise KinesicError(f"{path} has no header with columns such as {', '.join(list(known)[:3])}")


def _normalised(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", name.strip().strip("\"'").strip().casefold())
