"""The user's sheet of conditions, with a row for each recording or for each person in one."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.io.pairing import folded
from kinesic.io.sources import BAG_SUFFIXES, VIDEO_SUFFIXES
from kinesic.io.table import Column

_FILE_HEADINGS = ("file", "filename", "recording", "video", "videofile", "clip", "path")
_SUFFIXES = {*VIDEO_SUFFIXES, *BAG_SUFFIXES, ".npz", ".csv", ".parquet", ".pose", ".eaf"}
_SEPARATORS, _HEADER_WITHIN_ROWS = ",;\t|", 50
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


@dataclass(frozen=True)
class _Row:
    line: int
    file: str
    cells: list[str]


class Conditions:
    def __init__(self, path: Path, names: Sequence[str]) -> None:
        """`names` are those of the study's recordings."""
        self.path, (self.headings, rows) = path, _read(path)
        self._rows: dict[str, list[_Row]] = defaultdict(list)
        self.unused = self._match(rows, names)
        """The files that the sheet names, but that the study does not have."""
        if not self._rows:
            raise KinesicError(
                f"{path} names none of the recordings: they are called {names[0]} and so on"
            )
        repeated = [own for own in self._rows.values() if len({tuple(r.cells) for r in own}) > 1]
        self._person = self._person_column(repeated) if repeated else None

    def _match(self, rows: list[_Row], names: Sequence[str]) -> list[str]:
        """A row's path and a recording's may each have more folders before those they share."""
        by_stem, unused = defaultdict(list), []
        for name in names:
            by_stem[_parts(name)[-1]].append(name)
        for row in rows:
            parts = _parts(row.file)
            shared = {
                name: (count, folded(row.file).endswith(folded(name)))
                for name in by_stem[parts[-1]]
                if parts[-(count := min(len(parts), len(_parts(name)))) :] == _parts(name)[-count:]
            }
            best = [name for name in shared if shared[name] == max(shared.values())]
            if len(best) > 1:
                raise KinesicError(
                    f"{self.path}, line {row.line}: {row.file} may be {best[0]} or {best[1]}: "
                    "write one of those"
                )
            (self._rows[best[0]].append(row) if best else unused.append(row.file))
        return unused

    def _person_column(self, repeated: list[list[_Row]]) -> int:
        """A recording has several rows only if each is for another of its people."""
        at = next((i for i, name in enumerate(self.headings) if folded(name) == "person"), None)
        for own in repeated:
            people = {row.cells[at] for row in own} if at is not None else set()
            if len(people) < len(own) or not all(map(str.isdecimal, people)):
                raise KinesicError(
                    f"{self.path}, lines {own[0].line} and {own[1].line}: {own[0].file} has two "
                    "rows: leave one, or add a column person with kinesic's numbers"
                )
        assert at is not None
        return at

    def look_alikes(self) -> Iterator[str]:
        """Values of one column that statistics would keep apart, but that may be one mistyped."""
        for at, heading in enumerate(self.headings):
            spellings = defaultdict(set)
            for cell in (row.cells[at] for rows in self._rows.values() for row in rows):
                spellings[folded(unicodedata.normalize("NFKC", cell)).rstrip(".")].add(cell)
            for cells in (cells for cells in spellings.values() if len(cells) > 1):
                yield f"{heading} is {' and '.join(sorted(cells))}"

    def has(self, name: str) -> bool:
        return name in self._rows

    def columns(self, name: str, people: np.ndarray) -> list[Column]:
        """For rows of these people in this recording. Without a row in the sheet, all is empty."""
        cells = np.full((len(self.headings), len(people)), "", object)
        for row in self._rows.get(name, []):
            person = "" if self._person is None else row.cells[self._person]
            chosen = people == int(person) if person.isdecimal() else np.s_[:]
            cells[:, chosen] = np.array(row.cells, object)[:, None]
        columns = map(Column, self.headings, cells)
        return [column for at, column in enumerate(columns) if at != self._person]


def _parts(file: str) -> list[str]:
    *folders, name = re.split(r"[/\\]+", folded(file).rstrip("/\\"))
    while (suffix := Path(name).suffix) in _SUFFIXES:
        name = name.removesuffix(suffix)
    return [*(folder for folder in folders if folder != "."), name]


def _read(path: Path) -> tuple[list[str], list[_Row]]:
    """The headings and the rows, both without the column that names the file."""
    (_, header), *below = lines = _lines_from_header(path)
    key, rows = _file_column(header), []
    width = max(len(cells) for _, cells in lines)
    kept = [at for at, heading in enumerate(header) if heading and at != key]
    unnamed = set(range(width)) - {*kept, key} - ({0} if not header[0] else set())
    for line, cells in below:
        cells = cells + [""] * (width - len(cells))
        if key is None or not cells[key] or cells[: len(header)] == header:
            continue
        if any(cells[at] for at in unnamed):
            raise KinesicError(f"{path}, line {line}: there is a cell under no heading")
        rows.append(_Row(line, cells[key], [cells[at] for at in kept]))
    for at in range(len(kept)):
        _mend_decimal_commas(rows, at)
    return [header[at] for at in kept], rows


def _lines_from_header(path: Path) -> list[tuple[int, list[str]]]:
    """Each row's line number and cells. A title may stand above the header."""
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        text = re.sub("\N{MINUS SIGN}(?=[0-9])", "-", text)
        found = []
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
            for at, (_, cells) in enumerate(lines[:_HEADER_WITHIN_ROWS]):
                if (count := sum(map(bool, cells))) > 1 and _file_column(cells) is not None:
                    found.append((count, lines[at:]))
                    break
    except (UnicodeDecodeError, csv.Error) as error:
        raise KinesicError(f"{path} is not a CSV file in UTF-8: save it as one") from error
    if not found:
        raise KinesicError(f"{path} needs a header with the column file, and others beside it")
    return max(found, key=lambda candidate: candidate[0])[1]


def _file_column(header: list[str]) -> int | None:
    plain = [re.sub(r"[\W_]", "", folded(heading)) for heading in header]
    return next((plain.index(name) for name in _FILE_HEADINGS if name in plain), None)


def _mend_decimal_commas(rows: list[_Row], at: int) -> None:
    """In a column of numbers, unless each comma might as well mark thousands."""
    cells = [row.cells[at] for row in rows if re.search(r"\d", row.cells[at])]
    with_comma = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    are_numbers = all(re.fullmatch(r"[-+]?\d+(,\d+)?", cell) for cell in cells)
    if are_numbers and not all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", c) for c in with_comma):
        for row in rows:
            if _DECIMAL_COMMA.fullmatch(row.cells[at]):
                row.cells[at] = row.cells[at].replace(",", ".")
