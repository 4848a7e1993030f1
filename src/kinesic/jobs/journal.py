"""Finished chunks on disk, so that a run can go on where it stopped.

SQLite makes each entry whole or absent whenever the process dies, and its lock keeps a second run
out. Entries carry checksums, in case the machine itself goes down.
"""

import io
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from kinesic.core.errors import KinesicError
from kinesic.io.archive import Packed, read_archive, write_archive
from kinesic.io.atomic import hidden_beside

_VERSION = 2
_KEY = "key"


class Journal:
    def __init__(self, output: Path, key: str) -> None:
        """What was kept under another `key` is thrown away."""
        self.output, self.path = output, hidden_beside(output, ".work")
        self._lock, self._is_kept = threading.Lock(), False
        with self._errors():
            try:
                self._open(f"{_VERSION} {key}".encode())
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                self._remove()
                self._open(f"{_VERSION} {key}".encode())

    def _open(self, key: bytes) -> None:
        self._database = sqlite3.connect(
            self.path, 0.2, isolation_level=None, check_same_thread=False
        )
        self._database.executescript(
            """PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA cache_size = 32;
            BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS work (name BLOB PRIMARY KEY, value BLOB);
            COMMIT"""
        )
        if self._read(_KEY) != key:
            self._database.execute("DELETE FROM work")
            self._write(_KEY, key)
        self.resumed = self._database.execute("SELECT count(*) FROM work").fetchone()[0] > 1

    def get(self, key: str) -> Packed | None:
        with suppress(KinesicError, sqlite3.DatabaseError):
            return read_archive(stored) if (stored := self._read(key)) else None
        return None

    def put(self, key: str, result: Packed) -> None:
        write_archive(stored := io.BytesIO(), *result)
        with self._errors():
            self._write(key, stored.getvalue())

    def keep(self) -> None:
        """Say that the input was sound, so that the work outlives whatever goes wrong next."""
        self._is_kept = True

    def _read(self, name: str) -> bytes | None:
        with self._lock:
            rows = self._database.execute("SELECT value FROM work WHERE name = ?", [ascii(name)])
            return next((value for (value,) in rows.fetchall()), None)

    def _write(self, name: str, value: bytes) -> None:
        with self._lock:
            self._database.execute("REPLACE INTO work VALUES (?, ?)", [ascii(name), value])

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise KinesicError(f"another run is writing {self.output}") from error
            # Not the input's fault, so what is done is kept.
            raise OSError(f"cannot keep work beside {self.output}: {error}") from error

    def _remove(self) -> None:
        self._database.close()
        for path in (Path(f"{self.path}-journal"), self.path):
            path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Keep the work only if another try could succeed: after a kill, but not bad input."""
        if kind is None or (issubclass(kind, KinesicError) and not (self.resumed or self._is_kept)):
            self._remove()
        else:
            self._database.close()
