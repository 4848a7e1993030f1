"""Writing a file or folder completely or not at all, without replacing one that must stay."""

import os
import re
import secrets
import shutil
import socket
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from kinesic.core.errors import KinesicError

_LOCK = ".lock"


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise a KinesicError if `path` cannot be written, or is one of `inputs`."""
    if path.is_dir():
        raise KinesicError(f"{path} is a folder: give a file name")
    check_parent(path)
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise KinesicError(f"{path} is an input, and is never replaced")
        if not overwrite:
            raise KinesicError(f"{path} exists: pass --overwrite to replace it")
        if sys.platform == "win32":
            _check_not_in_use(path)


def check_parent(path: Path) -> None:
    if not path.parent.is_dir():
        raise KinesicError(f"the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise KinesicError(f"the folder {path.parent} is not writable")


def _check_not_in_use(path: Path) -> None:
    """Windows replaces no file that is open or read-only, and renames none that is open."""
    if not os.access(path, os.W_OK):
        raise KinesicError(f"{path} is read-only")
    try:
        path.rename(path)
    except PermissionError as error:
        raise KinesicError(f"{path} is open in another program: close it there") from error


@contextmanager
def atomic_output(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which is renamed to `path` on success."""
    check_output(path, overwrite, inputs)
    with _temporary_beside(path, path.suffix) as partial:
        yield partial
        with open(partial, "r+b") as written:
            os.fsync(written.fileno())
        check_output(path, overwrite)
        partial.replace(path)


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
    with _temporary_beside(target) as scratch_dir:
        (partial := scratch_dir / "new").mkdir(parents=True)
        yield partial
        check_folder(path, overwrite, replaceable)
        if target.exists():
            target.rename(scratch_dir / "old")
        partial.rename(target)


def hidden_beside(path: Path, ending: str) -> Path:
    """A hidden name beside `path` for its temporary data. Its length is fixed."""
    return path.absolute().with_name(f"{_prefix(path)[:-1]}{ending}")


def remove_leftovers(path: Path) -> None:
    """Delete the temporary files of a killed writer. Nobody else may be writing `path`."""
    for partial in path.absolute().parent.glob(f"{_prefix(path)}*"):
        _remove(partial)


@contextmanager
def _temporary_beside(path: Path, suffix: str = "") -> Iterator[Path]:
    """A free name. While it is in use, a lock says that its writer is alive."""
    folder, stem = path.absolute().parent, f"{_prefix(path)}{_host()}{secrets.token_hex(6)}"
    _remove_abandoned(folder)
    lock, partial = folder / f"{stem}{_LOCK}", folder / f"{stem}-new{suffix}"
    try:
        with open(lock, "wb") as held:
            # Some network file systems have no locks. Nothing there is ever taken for abandoned.
            with suppress(OSError):
                _lock(held)
            yield partial
    finally:
        _remove(partial)
        lock.unlink(missing_ok=True)


@cache
def _remove_abandoned(folder: Path) -> None:
    """Delete what killed writers left. Only this machine's, as others' locks may not show here."""
    with suppress(OSError):
        for lock in list(folder.glob(f".kinesic-*-{_host()}*{_LOCK}")):
            with suppress(OSError):
                with open(lock, "r+b") as file:
                    _lock(file)
                lock.unlink()
                for partial in folder.glob(f"{lock.stem}-new*"):
                    _remove(partial)


def _lock(file: BinaryIO) -> None:
    """Raise an OSError if somebody holds it. On Windows, an open file cannot be deleted anyway."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"


def _prefix(path: Path) -> str:
    return f".kinesic-{zlib.crc32(os.fsencode(path.name)):08x}-"
