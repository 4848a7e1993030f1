"""Writing a file or folder completely or not at all, without replacing one that must stay."""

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
    """Raise a KinesicError if `path` cannot be written, or is one of `inputs`."""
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
    """Yield a temporary path with the same suffix, which is renamed to `path` on success."""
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


def check_folder(path: Path, overwrite: bool, replaceable: str) -> None:
    """Raise a KinesicError unless every name in the folder matches the regex `replaceable`."""
    if not path.absolute().parent.is_dir():
        raise KinesicError(f"the folder {path.parent} does not exist")
    if path.exists() and not path.is_dir():
        raise KinesicError(f"{path} is a file: give a folder's name")
    for entry in path.rglob("*"):
        if not overwrite:
            raise KinesicError(f"{path} is not empty: pass --overwrite to replace it")
        if not re.fullmatch(replaceable, entry.relative_to(path).as_posix()):
            raise KinesicError(f"{path} holds {entry.name}, which is not ours to replace")


@contextmanager
def atomic_folder(
    path: Path, overwrite: bool, replaceable: str, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a temporary folder, which is renamed to `path` on success. See `check_folder`."""
    check_folder(path, overwrite, replaceable)
    target = path.resolve()
    if any(source.resolve().is_relative_to(target) for source in inputs):
        raise KinesicError(f"{path} holds an input, and is never replaced")
    with tempfile.TemporaryDirectory(prefix=_prefix(target), dir=target.parent) as scratch_dir:
        (partial := Path(scratch_dir, "new")).mkdir()
        yield partial
        check_folder(path, overwrite, replaceable)
        if target.exists():
            target.rename(Path(scratch_dir, "old"))
        partial.rename(target)


def hidden_beside(path: Path, ending: str) -> Path:
    """A hidden name beside `path` for its temporary data. Its length is fixed."""
    return path.absolute().with_name(f"{_prefix(path)[:-1]}{ending}")


def remove_leftovers(path: Path) -> None:
    """Delete the temporary files of a killed writer. Nobody else may be writing `path`."""
    for partial in path.absolute().parent.glob(f"{_prefix(path)}*"):
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


def _prefix(path: Path) -> str:
    return f".kinesic-{zlib.crc32(os.fsencode(path.name)):08x}-"
