"""A CSV file that is written a block of rows at a time, by sources that may differ or fail."""

import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from kinesic.core.blocks import blocks
from kinesic.io.atomic import atomic_output
from kinesic.io.csv_text import escaped, quoted, rows_text
from kinesic.io.table import Column


class GrowingTable:
    """It has every column that any block has. A block's cells are empty in those that it lacks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._sections: list[tuple[tuple[str, ...], int]] = []
        """The names of the columns, from a position in the file on."""

    def add(self, columns: Sequence[Column]) -> None:
        names = tuple(column.name for column in columns)
        if not self._sections:
            self._file.write(_header(names))
        if not self._sections or self._sections[-1][0] != names:
            self._sections.append((names, self._file.tell()))
        for rows in blocks(len(columns[0].values)):
            self._file.write(
                rows_text([Column(c.name, c.values[rows], c.decimals) for c in columns])
            )

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back what was added, if this fails."""
        position, sections = self._file.tell(), len(self._sections)
        try:
            yield
        except Exception:
            self._file.truncate(self._file.seek(position))
            del self._sections[sections:]
            raise

    def align(self, scratch_dir: Path) -> None:
        """Write the file again with all the columns, if its sections differ."""
        if len(self._sections) < 2:
            return
        fullest_first = sorted((names for names, _ in self._sections), key=len, reverse=True)
        everything = tuple(dict.fromkeys(itertools.chain(*fullest_first)))
        ends = [*(start for _, start in self._sections[1:]), self._file.tell()]
        with TemporaryFile(dir=scratch_dir) as aligned:
            aligned.write(_header(everything))
            for (names, start), end in zip(self._sections, ends, strict=True):
                lines = self._lines(start, end)
                aligned.writelines(
                    lines if names == everything else _moved(lines, names, everything)
                )
            aligned.seek(self._file.seek(0))
            self._file.writelines(aligned)
            self._file.truncate()

    def _lines(self, start: int, end: int) -> Iterator[bytes]:
        self._file.seek(start)
        while start < end:
            yield (line := self._file.readline())
            start += len(line)


def _header(names: Iterable[str]) -> bytes:
    return (",".join(map(escaped, names)) + "\n").encode(errors="backslashreplace")


def _moved(lines: Iterator[bytes], names: Sequence[str], wanted: Sequence[str]) -> Iterator[bytes]:
    order = [names.index(name) if name in names else -1 for name in wanted]
    for cells in csv.reader(map(bytes.decode, lines)):
        cells.append("")
        yield (",".join(quoted(cells[index]) for index in order) + "\n").encode()


@contextmanager
def growing_table(path: Path, overwrite: bool) -> Iterator[GrowingTable]:
    """The file appears whole or not at all."""
    with atomic_output(path, overwrite) as partial, open(partial, "w+b") as file:
        yield (table := GrowingTable(file))
        table.align(partial.parent)


def beside(ours: Iterable[Column], theirs: Iterable[Column], prefix: str) -> Iterator[Column]:
    """The user's columns, with a prefix on any name that one of ours has."""
    taken = {"file", *(column.name for column in ours)}
    for column in theirs:
        name = column.name
        while name.lower() in taken:
            name = prefix + name
        taken.add(name.lower())
        yield Column(name, column.values, column.decimals)
