"""Errors that are the user's to fix. Their message is one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_FLAG = re.compile(r"(?<!\S)--([a-z-]+)(?: (accurate|cuda))?(?=[ ,:]|$)")
_SWITCHES = ("overwrite", "stills", "hands", "face")
_KEYWORD_FOR_FLAG = {"offset": "offsets="} | {flag: f"{flag}=True" for flag in _SWITCHES}


class KinesicError(Exception):
    """Bad input, a bad option or a missing extra."""


class DamagedRecordingWarning(UserWarning):
    """Part of a recording could not be read. The tracks hold the rest."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that need one of our extras, so that a missing library says which."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KinesicError(
            f"this needs {error.name}: install the [{extra}] extra, "
            f"with pip install '.[{extra}]' in kinesic's folder"
        ) from error


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Decorate the Python API, so that its errors say `depth_unit=` for `--depth-unit`."""

    def keyword(match: re.Match[str]) -> str:
        flag, value = match[1], f'"{match[2]}"' if match[2] else ""
        return _KEYWORD_FOR_FLAG.get(flag, f"{flag.replace('-', '_')}={value}")

    try:
        yield
    except KinesicError as error:
        error.args = (_FLAG.sub(keyword, str(error)),)
        raise
