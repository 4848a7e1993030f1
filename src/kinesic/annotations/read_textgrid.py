"""Reading Praat's TextGrid, in its long or its short text form."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from kinesic.annotations.coding import Annotation, OwnTier, plain_label
from kinesic.core.errors import KinesicError

_TOKEN = re.compile(r'"((?:[^"]|"")*)"|![^\n]*|\[[^\]\n]*\]|(?<![^\s=])([-+.\d][^\s!]*)')
"""As for Praat, only texts and numbers count. The long form's names and indices are comments."""


def read_textgrid(path: Path) -> list[OwnTier]:
    """An interval without text is the space between annotations."""
    data = path.read_bytes()
    if data.startswith(b"ooBinaryFile") or b"chronological" in data[:60].replace(b"\0", b""):
        raise KinesicError(f'{path} is in another of Praat\'s forms: use "Save as text file"')
    try:
        tokens = _Tokens(_decoded(data).replace("\r\n", "\n").replace("\r", "\n"))
        if not (tokens.text().startswith("ooTextFile") and tokens.text() == "TextGrid"):
            raise ValueError("it holds something else")
        tokens.number(), tokens.number()
        tiers = [] if tokens.is_done else [_tier(tokens) for _ in range(tokens.count())]
        if not tokens.is_done:
            raise ValueError("it holds more than its sizes say")
        return tiers
    except ValueError as error:
        raise KinesicError(f"{path} is not a whole TextGrid: {error}") from error


def _decoded(data: bytes) -> str:
    """Praat writes UTF-16, UTF-8 or Latin-1, by a preference, and marks only the first."""
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (m for m in _TOKEN.finditer(text) if m.lastindex)
        self._next = next(self._tokens, None)

    @property
    def is_done(self) -> bool:
        return self._next is None

    def _take(self, group: int, pattern: str, kind: str) -> str:
        if (token := self._next) is None:
            raise ValueError(f"it ends where {kind} should follow")
        if token.lastindex != group or not re.fullmatch(pattern, token[group], re.DOTALL):
            line = 1 + self._text.count("\n", 0, token.start())
            raise ValueError(f"line {line} has {token[0][:20]!r} where {kind} belongs")
        self._next = next(self._tokens, None)
        return token[group]

    def text(self) -> str:
        return self._take(1, ".*", "a text").replace('""', '"')

    def number(self) -> float:
        return float(self._take(2, r"[-+]?(\d{1,12}\.?\d*|\.\d+)([eE][-+]?\d\d?)?", "a number"))

    def count(self) -> int:
        return int(self._take(2, r"\d{1,9}", "a count"))


def _tier(tokens: _Tokens) -> OwnTier:
    kind, name = tokens.text(), tokens.text()
    if kind not in ("IntervalTier", "TextTier"):
        raise ValueError(f"it has a tier of the unknown class {kind[:20]!r}")
    tokens.number(), tokens.number()
    annotations = []
    for _ in range(tokens.count()):
        start = tokens.number()
        end = tokens.number() if kind == "IntervalTier" else start
        if end < start:
            raise ValueError(f"an interval ends at {end} s, before it starts")
        if (label := plain_label(tokens.text())) or kind == "TextTier":
            annotations.append(Annotation(label, start, end))
    return OwnTier(name, sorted(annotations, key=lambda annotation: annotation.start))
