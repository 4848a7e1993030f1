"""The text of a CSV file's rows, made with NumPy: Python's formatting is four times slower.

Each cell is some words of four bytes, which are looked up by their digits and padded with zeros.
The zeros are dropped at the end.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from kinesic.io.table import Column

_FORMULA_STARTS = ("=", "+", "-", "@")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")
_NEEDS_QUOTES = re.compile('[,;"\t\r\n]')
_GROUP = 10_000
_MOST_EXACT = 1e15


def rows_text(columns: Sequence["Column"]) -> bytes:
    """UTF-8, with NaN as an empty cell. It is quickest for some thousand rows at a time."""
    words: list[np.ndarray] = []
    for number, column in enumerate(columns):
        separator = "," if number else ""
        if column.values.dtype == object:
            words += _text_words(column.values.tolist(), separator, column.name)
        else:
            words += _number_words(column.values, separator, column.decimals)
    words.append(_table(["\n"]).repeat(len(words[0])))
    return np.array(words).T.tobytes().translate(None, b"\0")


def looks_like_formula(text: str) -> bool:
    is_risky = text.lstrip().startswith(_FORMULA_STARTS) or text[:1].isspace()
    return is_risky and not _NEGATIVE_NUMBER.fullmatch(text)


def escaped(text: str, column: str = "") -> str:
    """A cell that every spreadsheet takes for this text."""
    if looks_like_formula(text):
        # Stop spreadsheets from running it as a formula. With "./", a path stays valid.
        text = f"./{text}" if column.endswith("file") else f"'{text}"
    return quoted(text)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _table(texts: Sequence[str]) -> np.ndarray:
    """The words of each text, one text after another."""
    encoded = np.array([text.encode(errors="backslashreplace") for text in texts], bytes)
    return encoded.astype(f"S{-(-encoded.itemsize // 4) * 4}").view(np.uint32)


def _text_words(cells: list[str], separator: str, column: str | None) -> Iterator[np.ndarray]:
    """Without a `column`, the cells are written as they are."""
    codes = {text: code for code, text in enumerate(dict.fromkeys(cells or [""]))}
    table = _table([separator + (t if column is None else escaped(t, column)) for t in codes])
    index = np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))
    yield from table.reshape(len(codes), -1)[index].T


@functools.cache
def _whole_words() -> np.ndarray:
    """Four digits: for within a number, for its start, and for its start where 0 is left out."""
    leading = list(map(str, range(_GROUP)))
    return _table([*(text.zfill(4) for text in leading), *leading, "", *leading[1:]])


@functools.cache
def _fraction_words(digits: int, point: str) -> np.ndarray:
    """The last is empty."""
    return _table([*(f"{point}{value:0{digits}d}" for value in range(10**digits)), ""])


def _number_words(values: np.ndarray, separator: str, decimals: int) -> Iterator[np.ndarray]:
    scaled = np.abs(values, dtype=float) * 10.0**decimals
    is_empty = np.isnan(scaled)
    scaled[is_empty] = 0
    if scaled.max(initial=0) > _MOST_EXACT:
        cells = [f"{value:.{decimals}f}".replace("nan", "") for value in values.tolist()]
        yield from _text_words(cells, separator, None)
        return
    rounded = np.rint(scaled)
    if values.dtype == np.float64:
        # Scaling may have rounded a number that is nearly a tie onto the tie.
        for row in np.flatnonzero(np.abs(scaled - rounded) == 0.5).tolist():
            rounded[row] = int(f"{abs(values[row]):.{decimals}f}".replace(".", ""))
    yield _table([separator, separator + "-"]).take(np.signbit(values) & ~is_empty)
    rest = rounded.astype(np.int64)
    whole = rest // 10**decimals
    rest -= whole * 10**decimals
    for power in range((len(str(whole.max(initial=0))) - 1) // 4, -1, -1):
        upper = whole // _GROUP**power
        above = upper // _GROUP
        index = upper - above * _GROUP + (above == 0) * (2 * _GROUP if power else _GROUP)
        index[is_empty] = 2 * _GROUP
        yield _whole_words().take(index)
    for left in range(decimals, 0, -3):
        unit = 10 ** max(left - 3, 0)
        index = rest // unit
        rest -= index * unit
        index[is_empty] = -1
        yield _fraction_words(min(left, 3), "." if left == decimals else "").take(index)
