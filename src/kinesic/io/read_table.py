"""Reading a CSV file as people save it: any separator or letter case, a title, empty rows."""

import csv
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_NOTHING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    rows: list[tuple[int, list[str]]]
    """Line numbers, and cells."""

    def texts(self, name: str) -> list[str]:
        if self.names.count(name) != 1:
            count = "no column" if name not in self.names else "two columns named"
            raise KinesicError(f"{self.path} has {count} {name}")
        at = self.names.index(name)
        return [cells[at] for _, cells in self.rows]

    def numbers(self, name: str) -> np.ndarray:
        """NaN where a cell is empty. A comma is a decimal mark."""
        values = []
        for (line, _), text in zip(self.rows, self.texts(name), strict=True):
            try:
                clean = text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
                values.append(math.nan if text.lower() in _NOTHING else float(clean))
            except ValueError:
                raise KinesicError(
                    f"{self.path}, line {line}: {name} is {text!r}, which is not a number"
                ) from None
        return np.array(values)


def read_table(path: Path, known: Collection[str]) -> Table:
    """The header is the first line that has at least two of the `known` column names."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        start, separator = _find_header(path, lines, known)
        reader = csv.reader(
            (f"{line}\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True
        )
        names = [_plain(cell) for cell in next(reader)]
        numbered = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise KinesicError(f"{path} is not a CSV file in UTF-8: save it as one") from error
    while not names[-1]:
        names.pop()
    rows = []
    for line, cells in numbered:
        if not any(cells) or [_plain(cell) for cell in cells[: len(names)]] == names:
            continue
        if any(cells[len(names) :]):
            raise KinesicError(f"{path}, line {line}: there are more cells than column names")
        rows.append((line, cells + [""] * (len(names) - len(cells))))
    return Table(path, names, rows)


def _find_header(path: Path, lines: list[str], known: Collection[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in _SEPARATORS:
            if sum(_plain(cell) in known for cell in line.split(separator)) >= 2:
                return number, separator
    raise KinesicError(f"{path} has no header with columns such as {', '.join(list(known)[:3])}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", name.strip().strip("\"'").strip().casefold())
