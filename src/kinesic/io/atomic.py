"""Writing a file whole or not at all, and never over one that should stay."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinesic.core.errors import KinesicError


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a bad destination before any work is spent on it."""
    if path.is_dir():
        raise KinesicError(f"{path} is a folder: give a file name")
    if not path.parent.is_dir():
        raise KinesicError(f"the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise KinesicError(f"the folder {path.parent} is not writable")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise KinesicError(f"{path} is an input, and is never replaced")
        if not overwrite:
            raise KinesicError(f"{path} exists: pass --overwrite to replace it")


@contextmanager
def atomic_output(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if all goes well."""
    check_output(path, overwrite, inputs)
    partial = path.absolute().with_name(f".kinesic-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        with open(partial, "r+b") as written:
            os.fsync(written.fileno())
        check_output(path, overwrite)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
