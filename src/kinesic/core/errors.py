"""Errors that are the user's to fix. Their message is one line."""

import importlib
from types import ModuleType


class KinesicError(Exception):
    """Bad input, a bad option or a missing extra."""


class DamagedRecordingWarning(UserWarning):
    """Part of a recording could not be read. The tracks hold the rest."""


def require(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of our extras, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise KinesicError(
            f"this needs {error.name}: install the [{extra}] extra, "
            f"with pip install '.[{extra}]' in kinesic's folder"
        ) from error
