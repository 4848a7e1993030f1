"""The thresholds of all events, which a TOML file can set."""

import difflib
import re
import tomllib
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from kinesic.analysis.contact import ContactThresholds
from kinesic.analysis.expression import ExpressionThresholds
from kinesic.analysis.gestures import GestureThresholds
from kinesic.analysis.handshape_changes import HandshapeThresholds
from kinesic.analysis.loudness import LoudnessThresholds
from kinesic.analysis.movements import MovementThresholds
from kinesic.analysis.nods import NodThresholds
from kinesic.analysis.rest import RestThresholds
from kinesic.core.errors import KinesicError
from kinesic.core.version import __version__, check_version

VERSION = 1
_MOST = 1e6


@dataclass(frozen=True)
class Thresholds:
    """Each field is a table of the file, and a frozen dataclass of numbers above 0."""

    movements: MovementThresholds = field(default_factory=MovementThresholds)
    rest: RestThresholds = field(default_factory=RestThresholds)
    gestures: GestureThresholds = field(default_factory=GestureThresholds)
    nods: NodThresholds = field(default_factory=NodThresholds)
    handshape: HandshapeThresholds = field(default_factory=HandshapeThresholds)
    contact: ContactThresholds = field(default_factory=ContactThresholds)
    expression: ExpressionThresholds = field(default_factory=ExpressionThresholds)
    loudness: LoudnessThresholds = field(default_factory=LoudnessThresholds)

    @classmethod
    def read(cls, path: Path | None) -> "Thresholds":
        """What the file leaves out keeps its default."""
        defaults = cls()
        if path is None:
            return defaults
        try:
            tables = _plain_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
            if not tables:
                raise ValueError("it is empty")
            version = _number("version", tables.pop("version", VERSION), VERSION)
            check_version(int(version), VERSION, path)
            _check_placed(tables, asdict(defaults))
            _check_names(tables, vars(defaults), "table")
            changed = {name: _set(name, getattr(defaults, name), tables[name]) for name in tables}
        except UnicodeDecodeError as error:
            raise KinesicError(f"{path} is not text in UTF-8: save it as such") from error
        except (ValueError, RecursionError) as error:
            raise KinesicError(f"cannot read the thresholds in {path}: {error}") from error
        return replace(defaults, **changed)

    def as_toml(self) -> str:
        """All of them, so that the file gives the same events after a default has changed."""
        lines = [f"# The thresholds that kinesic {__version__} used.", f"version = {VERSION}"]
        for name, table in asdict(self).items():
            lines += ["", f"[{name}]", *(f"{key} = {value!r}" for key, value in table.items())]
        return "\n".join(lines) + "\n"


DEFAULTS = Thresholds()


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain = {re.sub(r"[\s-]+", "_", key.strip().lower()): value for key, value in table.items()}
    if len(plain) < len(table):
        raise ValueError("a name stands twice, in different spellings")
    return plain


def _check_placed(names: Collection[str], tables: dict[str, dict[str, float]]) -> None:
    for table, keys in tables.items():
        for name in (name for name in names if name in keys):
            raise ValueError(f"{name} belongs under the line [{table}]")


def _check_names(names: Collection[str], known: Collection[str], kind: str) -> None:
    for name in (name for name in names if name not in known):
        close = difflib.get_close_matches(name, list(known), 1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
        raise ValueError(f"there is no {kind} {name!r}: {hint}")


def _set(name: str, defaults: Any, table: object) -> Any:
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table, under the line [{name}]")
    table, known = _plain_keys(table), asdict(defaults)
    _check_names(table, known, f"[{name}] threshold")
    return replace(defaults, **{key: _number(key, table[key], known[key]) for key in table})


def _number(key: str, value: object, default: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _MOST:
        raise ValueError(f"{key} takes a number above 0, without quotes, such as {default}")
    if isinstance(default, int) and value != int(value):
        raise ValueError(f"{key} takes a whole number, such as {default}")
    return type(default)(value)
