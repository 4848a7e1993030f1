"""Names and text: what the user may type, and what an axis then says."""

import difflib
import re
from collections.abc import Iterable, Sequence

from kinesic.analysis.event_table import UNITS
from kinesic.core.errors import KinesicError

_MOST_LISTED = 16

_LONGEST_LABEL = 40
_PART_BY_WORDS = {
    "hands": "thumb|index|middle|ring|little|hand_base|handshape|palm|fingers|(left|right)_spread",
    "face": r"face_\d|yaw|pitch|roll|eye_closure|brow|frown|mouth|blinks|tilts",
}


def unit_of(column: str) -> str:
    """Of the columns that `kinesic measure` writes. Empty for counts, shares and other columns."""
    endings = [ending for ending in UNITS if f"_{column}".endswith(f"_{ending}")]
    return UNITS[max(endings, key=len)] if endings else ""


def parts_for(names: Iterable[str]) -> list[str]:
    """Those that must be tracked for points, curves or tiers of these names."""
    keys = " ".join(map(key_of, names))
    return [part for part, words in _PART_BY_WORDS.items() if re.search(words, keys)]


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def plain(text: str) -> str:
    """A user's text on one line, without the control characters that SVG cannot hold."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def shortened(text: str, letters: int = _LONGEST_LABEL) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "\N{HORIZONTAL ELLIPSIS}"


def words_of(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def with_unit(words: str, unit: str, separator: str = " ") -> str:
    return f"{words}{separator}({unit})" if unit else words


def one_of(name: str, known: Iterable[str], kind: str) -> str:
    """The known name that differs from this one at most in its case and its separators."""
    by_key = {key_of(candidate): candidate for candidate in known}
    if key_of(name) in by_key:
        return by_key[key_of(name)]
    keys = list(by_key)
    if len(keys) > _MOST_LISTED:
        keys = difflib.get_close_matches(key_of(name), keys, 5) or keys[:_MOST_LISTED]
    raise KinesicError(f"there is no {kind} {name!r}: try {', '.join(by_key[k] for k in keys)}")


def key_of(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", name.strip().casefold())
