"""Writing a file whole or not at all, and never over one that should stay."""

import os
import re
import secrets
import shutil
import tempfile
import zlib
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
    partial = path.absolute().with_name(f"{_prefix(path)}{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        with open(partial, "r+b") as written:
            os.fsync(written.fileno())
        check_output(path, overwrite)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_folder(path: Path, overwrite: bool, ours: str) -> None:
    """A folder is replaced only if every name in it matches `ours`, a regular expression."""
    if not path.absolute().parent.is_dir():
        raise KinesicError(f"the folder {path.parent} does not exist")
    if path.exists() and not path.is_dir():
        raise KinesicError(f"{path} is a file: give a folder's name")
    for held in path.rglob("*"):
        if not overwrite:
            raise KinesicError(f"{path} is not empty: pass --overwrite to replace it")
        if not re.fullmatch(ours, held.relative_to(path).as_posix()):
            raise KinesicError(f"{path} holds {held.name}, which is not ours to replace")


@contextmanager
def atomic_folder(
    path: Path, overwrite: bool, ours: str, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` if all goes well."""
    check_folder(path, overwrite, ours)
    target = path.resolve()
    if any(source.resolve().is_relative_to(target) for source in inputs):
        raise KinesicError(f"{path} holds an input, and is never replaced")
    with tempfile.TemporaryDirectory(prefix=_prefix(target), dir=target.parent) as scratch:
        (partial := Path(scratch, "new")).mkdir()
        yield partial
        check_folder(path, overwrite, ours)
        if target.exists():
            target.rename(Path(scratch, "old"))
        partial.rename(target)


def hidden_beside(path: Path, ending: str) -> Path:
    """A name for work towards `path`, which is short enough whatever its own is."""
    return path.absolute().with_name(f"{_prefix(path)[:-1]}{ending}")


def remove_leftovers(path: Path) -> None:
    """What a killed writer of `path` left. The caller must be its only writer now."""
    for partial in path.absolute().parent.glob(f"{_prefix(path)}*"):
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


def _prefix(path: Path) -> str:
    return f".kinesic-{zlib.crc32(os.fsencode(path.name)):08x}-"
